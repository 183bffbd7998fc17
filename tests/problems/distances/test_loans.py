"""Input that is changed in place after a problem is built."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import mdp
from mdp.comparison.identity import fingerprint
from mdp_problems.distances import matrix, vectors

pytestmark = pytest.mark.usefixtures("interpreted")


@pytest.fixture
def points():
    return np.random.default_rng(0).normal(size=(9, 4))


@pytest.fixture
def all_is_large(monkeypatch):
    for module in matrix, vectors:
        monkeypatch.setattr(module, "COPY_UP_TO", 0)


def test_small_input_is_copied(points):
    original, table = points.copy(), squareform(pdist(points, "cosine"))
    problems = mdp.MaxSum.from_vectors(points, 3, "cosine"), mdp.MaxSum(table, 3)
    points *= 3
    table[2, 5] = table[5, 2] = 99
    for result in map(mdp.solve, problems):
        assert result.value == pytest.approx(pdist(original[result.selected], "cosine").sum())


@pytest.mark.usefixtures("all_is_large")
@pytest.mark.parametrize("kind", [mdp.MaxSum, mdp.MaxMin, mdp.MinDiff])
@pytest.mark.parametrize("part", [np.s_[:], np.s_[1], np.s_[:, 2]])
def test_large_input_is_shared_and_a_change_is_refused(points, kind, part):
    problem = kind.from_vectors(points, 3, "cosine")
    assert np.shares_memory(problem.distances.metric.points, points)
    problem.value([0, 1, 2])
    points[part] *= 3
    with pytest.raises(ValueError, match="vectors were changed in place"):
        mdp.solve(problem, "greedy")
    with pytest.raises(ValueError, match="vectors were changed in place"):
        problem.value([0, 1, 2])


@pytest.mark.usefixtures("all_is_large")
def test_a_large_matrix(points):
    problem = mdp.MaxSum(table := squareform(pdist(points)), 3)
    table += 1
    with pytest.raises(ValueError, match="distances were changed in place"):
        mdp.solve(problem)


def test_a_loan_is_no_part_of_an_identity(points):
    lent = vectors.Vectors.of(points, "cosine")
    assert lent.loan is not None
    assert fingerprint(lent) == fingerprint(lent.copied_if_small())


def test_a_list_to_re_rank(points):
    problem = mdp.Reranking(range(9), 3, vectors=points)
    points[7] *= 3
    with pytest.raises(ValueError, match="vectors were changed in place"):
        mdp.solve(problem)
