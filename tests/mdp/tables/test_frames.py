"""Polars and Arrow tables go wherever a DataFrame does, and come back as they came."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import mdp
from mdp.synthetic import recommendations

CANDIDATES, ITEMS = recommendations(users=8, items=40, length=12)
CANDIDATES["time"] = np.arange(len(CANDIDATES))[::-1]
ITEMS["categories"] = ITEMS["categories"].str.split("|")
VECTORS = np.random.default_rng(0).normal(size=(40, 4)).astype(np.float32)
pytestmark = pytest.mark.usefixtures("interpreted")


def measured(candidates, items):
    before, after = (mdp.evaluate(candidates, candidates, items, k=k) for k in (3, 5))
    return mdp.before_after(before, after)


CALLS = {
    "rerank": lambda table, items: mdp.rerank(table, items, 3, history=table, exclude=table[:2]),
    "evaluate": lambda table, items: mdp.evaluate(table, table, items, train=table, k=3),
    "before_after": measured,
    "recommend": lambda table, _: mdp.recommend(table, n=3),
    "split_by_time": lambda table, _: mdp.split_by_time(table).test,
    "split_at_random": lambda table, _: mdp.split_at_random(table).test,
}


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table], ids=["polars", "arrow"])
@pytest.mark.parametrize("name", CALLS)
def test_results_are_of_the_callers_kind(name, convert):
    found = CALLS[name](convert(CANDIDATES), convert(ITEMS))
    expected = CALLS[name](CANDIDATES, ITEMS)
    expected = expected.reset_index(drop=expected.index.name is None)
    assert type(found) is type(convert(ITEMS))
    pd.testing.assert_frame_equal(found.to_pandas(), expected, check_dtype=False)


def test_polars_keeps_its_own_types():
    table = pl.DataFrame(
        {"user": ["u"] * 3, "item": [1, 2, 3], "rank": [1, 2, 3], "genre": list("xxy")},
        schema_overrides={"item": pl.UInt8, "genre": pl.Enum(["x", "y"])},
    )
    expected = table[[0, 2]].rename({"rank": "original_rank"})
    assert mdp.rerank(table.lazy(), k=2).drop("rank").equals(expected)
    assert mdp.rerank(table, k=2).drop("rank").schema == expected.schema


class Tensor:
    def __array__(self, dtype=None, copy=None):
        return VECTORS


FIXED_SIZE = pa.FixedSizeListArray.from_arrays(VECTORS.ravel(), 4)


@pytest.mark.parametrize(
    "vectors",
    [
        pd.Series(list(VECTORS)),
        FIXED_SIZE,
        pa.chunked_array([FIXED_SIZE]),
        pl.Series(VECTORS),
        Tensor(),
    ],
    ids=["column", "fixed-size", "chunked", "polars", "tensor"],
)
def test_vectors_in_any_container(vectors):
    for call in (
        lambda x: mdp.solve(mdp.MaxMin.from_vectors(x, 3), "greedy").selected,
        lambda x: mdp.diversify(-np.arange(40), 3, vectors=x).selected,
        lambda x: mdp.rerank(CANDIDATES, k=3, vectors=x)["item"],
    ):
        assert call(vectors).tolist() == call(VECTORS).tolist()


def test_vectors_and_labels_as_arrow_columns():
    items = pa.table({"item": np.arange(40), "embedding": FIXED_SIZE})
    assert mdp.rerank(CANDIDATES, items, 3).equals(mdp.rerank(CANDIDATES, k=3, vectors=VECTORS))
    for genres in pa.chunked_array([["x", "x", "y"]]), pl.Series([["x"], ["x"], ["y"]]):
        assert mdp.diversify([3, 2, 1], 2, categories=genres).selected.tolist() == [0, 2]
