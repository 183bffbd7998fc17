"""Kennard-Stone makes the picks that the whole matrix gives."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import mdp
from mdp_problems.distances.metrics import METRICS
from mdp_problems.distances.vectors import Vectors
from mdp_solvers.heuristics import kennard_stone

pytestmark = pytest.mark.usefixtures("interpreted")
RNG = np.random.default_rng(0)
POINTS, GRID = RNG.normal(size=(40, 2)), RNG.integers(0, 4, (40, 3)) * 1.0


@pytest.fixture(autouse=True)
def _small_tiles(monkeypatch):
    monkeypatch.setattr(kennard_stone, "_TILE", 6)


def textbook(distances, k):
    items = range(len(distances))
    pairs = [(one, other) for one in items for other in items if one < other]
    chosen = list(max(pairs, key=distances.__getitem__))
    while len(chosen) < k:
        others = [item for item in items if item not in chosen]
        chosen.append(max(others, key=lambda item: distances[item, chosen].min()))
    return chosen[:k]


def picks(problem, solver="kennard-stone"):
    return mdp.solve(problem, solver, order="diverse").selected.tolist()


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric(metric):
    distances = Vectors.of(POINTS, metric).dense()
    assert picks(mdp.MaxMin.from_vectors(POINTS, 6, metric)) == textbook(distances, 6)
    if (stretch := METRICS[metric].traits.stretch) < np.inf:  # what the pruning relies on
        roots = distances ** (1 / np.log2(stretch))
        assert (roots <= (roots[:, None] + roots[None]).min(axis=2) + 1e-7).all()


@pytest.mark.parametrize("k", [1, 2, 39, 40])
@pytest.mark.parametrize("metric", ["euclidean", "chebyshev", "hamming"])
def test_ties_go_to_the_earlier_item(metric, k):
    distances = squareform(pdist(GRID, metric))
    assert picks(mdp.MaxMin.from_vectors(GRID, k, metric)) == textbook(distances, k)
    assert picks(mdp.MaxMin(distances - 9, k)) == textbook(distances, k)


def test_rules():
    distances = squareform(pdist(POINTS))
    pair = textbook(distances, 2)
    rest = np.delete(np.arange(40), pair)
    expected = rest[textbook(distances[np.ix_(rest, rest)], 5)].tolist()
    assert picks(mdp.MaxMin.from_vectors(POINTS, 5, exclude=pair)) == expected
    for start in {"include": [7]}, {"existing": POINTS[:2] + 1}:
        problem = mdp.MaxMin.from_vectors(POINTS, 5, **start)
        assert picks(problem) == picks(problem, "greedy")
    quota = mdp.Quota([item in pair for item in range(40)], at_most={True: 1})
    chosen = picks(mdp.MaxMin.from_vectors(POINTS, 5, quotas=[quota]))
    assert (chosen[0], pair[1] in chosen) == (pair[0], False)


def test_a_limit_ends_the_search_for_the_pair():
    with pytest.warns(mdp.IncompleteWarning):
        result = mdp.solve(mdp.MaxMin(pdist(POINTS), 3), "kennard-stone", evaluations=50)
    assert (len(set(result.selected)), result.complete) == (3, False)


def test_other_problems_are_refused():
    with pytest.raises(ValueError, match="takes only MaxMin"):
        picks(mdp.MaxSum.from_vectors(POINTS, 3))
