"""Gower's distance reads each type of column alike in pandas, Polars and Arrow."""

from datetime import time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.spatial.distance import squareform

import mdp

pytestmark = pytest.mark.usefixtures("interpreted")
LEVELS, SIZES = ["S", "M", "L", "XL", "XXL"], ["M", "XXL", "S"]
RANKED = pd.Categorical(SIZES, LEVELS, ordered=True)
HOURS = [timedelta(hours=hours) for hours in (1, 4, 0)]
BY_NUMBER, BY_LABEL = [0.75, 0.25, 1], [1, 1, 1]
COLUMNS = {
    "ordered": (pd.Series(RANKED), BY_NUMBER),
    "enum": (pl.Series(SIZES, dtype=pl.Enum(LEVELS)), BY_NUMBER),
    "ordered dictionary": (pa.array(RANKED), BY_NUMBER),
    "the same in pandas": (pd.Series(pd.arrays.ArrowExtensionArray(pa.array(RANKED))), BY_NUMBER),
    "integer dictionary": (pa.array([1, 4, 0]).dictionary_encode(), BY_LABEL),
    "integer category": (pd.Series([1, 4, 0], dtype="category"), BY_LABEL),
    "spellings": (pd.Series(["red", "Red ", "blue"]), [0, 1, 1]),
    "pandas durations": (pd.Series(HOURS), BY_NUMBER),
    "polars durations": (pl.Series(HOURS), BY_NUMBER),
    "arrow durations": (pa.array(HOURS), BY_NUMBER),
    "times": (pa.array([time(1), time(4), time(0)]), BY_NUMBER),
}


def distances_of(table):
    return squareform(mdp.MaxSum.from_vectors(table, 2, "gower").distances.dense())


@pytest.mark.parametrize(("column", "expected"), COLUMNS.values(), ids=COLUMNS)
def test_a_column_alone_and_in_a_table(column, expected):
    library = {pd.Series: pd.DataFrame, pl.Series: pl.DataFrame}.get(type(column), pa.table)
    assert distances_of(column) == pytest.approx(expected)
    assert 2 * distances_of(library({"x": column, "same": [7] * 3})) == pytest.approx(expected)


def test_a_missing_rank_is_skipped():
    table = pd.DataFrame({"size": pd.Categorical(["S", None, "L"], LEVELS, True), "x": [0, 1, 4]})
    assert distances_of(table) == pytest.approx([0.25, 1, 0.75])


def test_numpys_times_in_rows():
    rows = [[np.timedelta64(hours, "h"), np.datetime64(hours, "D")] for hours in (1, 4, 0)]
    assert distances_of(rows) == pytest.approx(BY_NUMBER)


def test_existing_items_are_ranked_by_the_tables_order():
    table = pa.table({"size": pa.array(RANKED), "colour": ["red"] * 3})
    owned = pa.table({"colour": ["RED"], "size": ["l"]})
    problem = mdp.MaxMin.from_vectors(table, 1, "gower", existing=owned)
    assert [problem.value([item]) for item in range(3)] == [0.125, 0.25, 0.25]
    with pytest.raises(ValueError, match="'XS' is none of the ordered categories of column 'size'"):
        mdp.MaxMin.from_vectors(table, 1, "gower", existing=[["XS", "red"]])


def test_the_command_reads_ranks_and_durations(cli, folder):
    sizes = pl.Series(SIZES, dtype=pl.Enum(LEVELS))
    pl.DataFrame({"id": list("abc"), "size": sizes, "wait": HOURS}).write_ipc("t.feather")
    pd.DataFrame({"id": list("abc"), "size": RANKED, "wait": HOURS}).to_parquet("t.parquet")
    for name in "t.feather", "t.parquet":
        options = "--metric", "gower", "--objective", "max-min", "--json"
        assert '"value": 0.25,' in cli("solve", name, "-k", 3, *options)[1]
