"""A zero vector has no cosine, so it is picked last."""

from itertools import combinations

import numpy as np
import pytest
from pymoo.algorithms.soo.nonconvex.ga import GA
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist

import mdp

pytestmark = pytest.mark.usefixtures("interpreted")
POINTS = np.array([[0, 0], [1, 0], [1, 0.01], [0, 1], [-1, 0]])
KINDS = [mdp.MaxMin, mdp.MaxSum, mdp.MaxMinSum, mdp.MinDiff]


def built(kind, vectors, k, **options):
    with pytest.warns(mdp.BlankItemsWarning, match="zero vector") as caught:
        problem = kind.from_vectors(vectors, k, "cosine", **options)
    assert len(caught) == 1
    return problem


def picks(problem, solver="greedy", **options):
    return mdp.solve(problem, solver, **options).selected.tolist()


@pytest.mark.parametrize("form", [np.array, csr_array])
def test_farthest_points_start_from_a_direction(form):
    problem = built(mdp.MaxMin, form(POINTS), 3)
    assert picks(problem) == [1, 3, 4]
    assert picks(problem, order="diverse") == [1, 4, 3]
    assert (problem.value([1, 3, 4]), problem.value([0, 3, 4])) == (1, 0)


def test_empty_fingerprints():
    assert picks(built(mdp.MaxMin, ["0000", "1100", "1110", "0011"], 2)) == [1, 3]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "solver",
    ["auto", "greedy", "tabu", "memetic", "annealing", "vns", "grasp", "tdi-pso", "genetic", GA],
)
def test_every_search_keeps_to_the_other_items(kind, solver):
    solver = mdp.Pymoo(lambda **operators: GA(6, **operators)) if solver is GA else solver
    points, others = np.zeros((150, 3)), np.array([2, 3, 5, 6, 70, 90, 100, 149])
    points[others] = np.random.default_rng(0).normal(size=(8, 3))
    result = mdp.solve(built(kind, points, 3), solver, iterations=3)
    assert set(result.selected) < set(others)
    assert result.value == pytest.approx(
        kind(pdist(points[result.selected], "cosine"), 3).value([0, 1, 2])
    )


@pytest.mark.parametrize(("kind", "combine"), [(mdp.MaxMin, min), (mdp.MaxSum, sum)])
@pytest.mark.parametrize("solver", ["exact", "auto"])
def test_proofs(kind, combine, solver):
    points = np.zeros((120, 3))
    points[5::10] = np.random.default_rng(0).normal(size=(12, 3))
    best = max(combine(pdist(rows, "cosine")) for rows in combinations(points[5::10], 3))
    result = mdp.solve(built(kind, points, 3), solver)
    assert result.value == pytest.approx(best)
    assert result.optimal or solver == "auto"


@pytest.mark.parametrize("kind", KINDS)
def test_they_fill_the_places_that_are_left(kind):
    problem = built(kind, [[0, 0], [1, 0], [0, 0], [0, 1]], 3)
    assert picks(problem, "auto") == picks(problem, order="diverse") == [1, 3, 0]
    assert picks(problem.constrained(exclude=[0])) == [1, 3, 2]


def test_an_existing_one_keeps_nothing_away():
    problem = mdp.MaxMin.from_vectors(POINTS[1:], 2, "cosine", existing=[[0, 0], [1, 0]])
    assert picks(problem) == picks(problem, "drop-add", iterations=5) == [2, 3]
    assert picks(built(mdp.MaxMin, POINTS, 2, existing=[[1, 0]])) == [3, 4]


def test_constraints_may_ask_for_them():
    assert picks(built(mdp.MaxSum, POINTS, 3, include=[0]), "exact") == [1, 4, 0]
    quota = mdp.Quota(list("abbbb"), at_least=1)
    assert picks(built(mdp.MaxSum, POINTS, 3, quotas=[quota]), "exact") == [1, 4, 0]
    problem = built(mdp.MaxMin, POINTS, 3, include=[2])
    assert picks(problem) == [2, 3, 4]
    with pytest.raises(ValueError, match="item 0 is to be included, but it is a zero vector"):
        problem.constrained(include=[0])


@pytest.mark.filterwarnings("default::mdp.BlankItemsWarning")
def test_the_command(cli, folder):
    np.save("points.npy", POINTS)
    options = "--metric", "cosine", "--objective", "max-min", "--solver", "greedy", "--json"
    code, out, messages = cli(
        "solve", "points.npy", "-k", 2, "--existing", 0, "--existing", 1, *options
    )
    assert (code, '"selected": [3, 4]' in out) == (0, True)
    assert "zero vector" in messages[0]


def test_greedy_orders_the_candidates_when_all_are_picked():
    assert picks(built(mdp.MaxMin, POINTS, 4), order="diverse") == [1, 4, 3, 2]
