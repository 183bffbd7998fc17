"""Gower's and Hamming's distances skip missing values."""

import json
import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import mdp
from mdp_problems.dispersion.twins import find_twins
from mdp_problems.distances.vectors import Vectors

pytestmark = pytest.mark.usefixtures("interpreted")
RNG = np.random.default_rng(0)
CELLS = np.where(RNG.random((10, 4)) < 0.35, np.nan, RNG.integers(0, 4, (10, 4)))
CELLS[:2] = [[1, np.nan, np.nan, np.nan], [np.nan, 2, 0, 3]]  # nothing in common
WITH_BLANK = np.array([[np.nan, np.nan], [0, 0], [0, 1], [1, 2]])


def textbook(metric):
    differences = np.abs(CELLS[:, None] - CELLS[None])
    ranges = np.nanmax(CELLS, axis=0) - np.nanmin(CELLS, axis=0)
    terms = differences / ranges if metric == "gower" else np.sign(differences)
    return np.ma.masked_invalid(terms).mean(axis=2).filled(0)


@pytest.mark.parametrize("metric", ["gower", "hamming"])
class TestBothMetrics:
    def test_every_spelling_of_a_gap(self, metric):
        frame = pd.DataFrame(CELLS, columns=list("abcd")).astype("Int64")
        lists = np.where(np.isnan(CELLS), None, CELLS).tolist()
        for table in CELLS, lists, frame, pl.from_pandas(frame), pa.table(frame):
            vectors = pickle.loads(pickle.dumps(Vectors.of(table, metric)))
            assert vectors.dense() == pytest.approx(textbook(metric))

    @pytest.mark.parametrize(("kind", "value"), [(mdp.MaxSum, sum), (mdp.MaxMin, min)])
    def test_proofs_are_true(self, metric, kind, value):
        problem, distances = kind.from_vectors(CELLS, 3, metric), textbook(metric)
        traits = problem.distances.traits
        assert (traits.stretch, traits.is_negative_type) == (np.inf, False)
        subsets = combinations(range(10), 3)
        best = max(value(distances[pair] for pair in combinations(x, 2)) for x in subsets)
        assert mdp.solve(problem, "exact").bound == pytest.approx(best)

    def test_a_row_with_nothing_known_comes_last(self, metric):
        for k, expected in (2, [1, 3]), (4, [1, 2, 3, 0]):
            with pytest.warns(mdp.BlankItemsWarning, match="row 0; having no known value"):
                problem = mdp.MaxSum.from_vectors(WITH_BLANK, k, metric)
            assert mdp.solve(problem, "greedy").selected.tolist() == expected
        with pytest.warns(mdp.BlankItemsWarning):
            page = mdp.diversify([4, 3, 2, 1], 2, vectors=WITH_BLANK, metric=metric, diversity=1)
        assert 0 not in page.selected

    def test_an_infinity_is_no_gap(self, metric):
        with pytest.raises(ValueError, match="row 2"):
            Vectors.of([[np.nan], [1], [np.inf]], metric)

    def test_the_command(self, metric, cli, folder):
        np.save("t.npy", CELLS)
        frame = pd.DataFrame(CELLS + 0.5, [f"r{row}" for row in range(10)], list("abcd"))
        frame.to_csv("empty.csv", index_label="id")
        frame.to_csv("na.csv", index_label="id", na_rep="NA")
        for name in "t.npy", "empty.csv", "na.csv":
            out = cli("solve", name, "-k", 10, "--metric", metric, "--json")[1]
            assert json.loads(out)["value"] == pytest.approx(textbook(metric).sum() / 2)


def test_missing_labels_and_dates(cli, folder):
    folder("t.csv", "id,x,pet,day\na,0,none,2020-01-01\nb,1,NA,\nc,4,,2020-01-03\nd,4,cat,\n")
    table = pd.read_csv("t.csv", index_col="id", parse_dates=["day"])
    pairs = [0.25, 1, 1, 0.75, 0.75, 0]
    assert mdp.MaxSum.from_vectors(table, 4, "gower").value(range(4)) == sum(pairs)
    out = cli(
        "solve",
        "t.csv",
        "-k",
        4,
        "--metric",
        "gower",
        "--coordinates",
        "x",
        "--coordinates",
        "pet",
        "--coordinates",
        "day",
        "--json",
    )[1]
    assert json.loads(out)["value"] == sum(pairs)


def test_rows_at_distance_zero_are_no_twins():
    assert find_twins(Vectors.of([[1, np.nan], [np.nan, 1]] * 300, "hamming")) is None
