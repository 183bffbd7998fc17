import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import mdp
from oracles import pair_optimum, pair_value

POINTS = np.random.default_rng(0).normal(size=(12, 4))
MATRIX = squareform(pdist(POINTS))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "jaccard", "hamming"])
def test_metrics_agree_with_scipy(metric):
    vectors = POINTS > -0.5 if metric in ("jaccard", "hamming") else POINTS
    expected = pdist(vectors[:5], metric.replace("manhattan", "cityblock")).sum()
    assert mdp.MaxSum.from_vectors(vectors, 5, metric).value(range(5)) == pytest.approx(expected)


def test_tanimoto_extends_jaccard_to_counts():
    problem = mdp.MaxSum.from_vectors([[2, 1, 0], [1, 1, 3]], 2, "tanimoto")
    assert problem.value([0, 1]) == pytest.approx(1 - 3 / (5 + 11 - 3))


@pytest.mark.parametrize(
    "distances",
    [MATRIX, pdist(POINTS), MATRIX.tolist(), np.asfortranarray(MATRIX), MATRIX + np.eye(12) * 1e9],
)
def test_forms_of_a_matrix(distances):
    value = mdp.solve(mdp.MaxSum(distances, 4), "tabu").value
    assert value == pytest.approx(pair_optimum(MATRIX, 4))


@pytest.mark.parametrize("shift", [-3, 1e9])
def test_a_shift_of_all_distances_changes_no_choice(shift):
    selected = mdp.solve(mdp.MaxSum(MATRIX / 1000 + shift, 4), "tabu").selected
    assert pair_value(MATRIX, selected) == pytest.approx(pair_optimum(MATRIX, 4))


@pytest.mark.parametrize(
    "vectors",
    [POINTS + 1e9, POINTS * 1e200, (POINTS + 1e4).astype("f4"), (POINTS * 40).astype("i1")],
)
def test_vectors_give_the_float64_answer(vectors):
    scale = float(np.abs(vectors.astype(float) - vectors[0]).max())
    exact = pdist((vectors.astype(float) - vectors[0]) / scale).sum() * scale
    assert mdp.MaxSum.from_vectors(vectors, 12).value(range(12)) == pytest.approx(exact, rel=1e-12)


def test_duplicate_points_are_distinct_items():
    selected = mdp.solve(mdp.MaxSum.from_vectors([0, 0, 1, 1, 5], 4), "tabu").selected.tolist()
    assert selected in ([0, 1, 2, 4], [0, 1, 3, 4])


def test_asymmetry_from_rounding_is_accepted():
    noisy = MATRIX * (1 + np.triu(np.full((12, 12), 2e-16)))
    assert mdp.MaxSum(noisy, 2).value([0, 1]) == pytest.approx(MATRIX[0, 1])


@pytest.mark.parametrize(
    ("distances", "k", "message"),
    [
        (np.triu(MATRIX), 2, r"asymmetric: \[0, 1\]"),
        (MATRIX[:5], 2, "not square"),
        (np.ones(4), 2, "all pairs"),
        (np.where(MATRIX[2, 3] == MATRIX, np.nan, MATRIX), 2, "row 2, column 3 is nan"),
        (MATRIX, 13, "k=13 of only 12"),
        (MATRIX * 1e307, 2, "overflows"),
        (np.broadcast_to(1.0, (10**6, 10**6)), 2, r"would need [\d,.]+ GB"),
    ],
)
def test_bad_matrices_are_named(distances, k, message):
    with pytest.raises(ValueError, match=message):
        mdp.MaxSum(distances, k)
