"""Min-diff and max-min-sum against their definitions."""

import math
import pickle
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.spatial.distance import cdist, pdist, squareform

import mdp
from cases import random_constraints
from mdp.testing import check_problem
from mdp_problems.compiling.rng import Random
from oracles import meets

OBJECTIVES = {mdp.MinDiff: (np.ptp, min), mdp.MaxMinSum: (min, max)}
SIZES = st.integers(1, 9).flatmap(lambda n: st.tuples(st.just(n), st.integers(1, n)))


def sums(distances, subset, existing=()):
    return [math.fsum(distances[i, j] for j in [*subset, *existing] if j != i) for i in subset]


def brute_force(kind, distances, k, existing=(), **constraints):
    of_sums, best_of = OBJECTIVES[kind]
    subsets = combinations(sorted(set(range(len(distances))) - set(existing)), k)
    permitted = (list(s) for s in subsets if meets(list(s), **constraints))
    return best_of((of_sums(sums(distances, s, existing)) for s in permitted), default=None)


def random_matrix(n, seed):
    """Reals, whole numbers with ties and signs, or some huge penalties. Any diagonal."""
    rng, pairs = np.random.default_rng(seed), n * (n - 1) // 2
    reals = rng.random(pairs)
    penalised = np.where(rng.random(pairs) < 0.15, -1e18, reals)
    matrix = squareform([reals, rng.integers(-3, 4, pairs) * 1.0, penalised][seed % 3])
    np.fill_diagonal(matrix, np.nan)
    return matrix


def walk(problem, state, items):
    subset = problem.subset().opened(0, problem.n)
    state.begin(subset, 0)
    subset.clear(state)
    for item in items:
        subset.add(state, item)
    return subset


@pytest.mark.parametrize("kind", OBJECTIVES)
@pytest.mark.usefixtures("interpreted")
class TestInPlainPython:
    @settings(max_examples=25)
    @given(SIZES, st.integers(0, 999))
    def test_the_default_solver_equals_brute_force(self, kind, size, seed):
        distances, k = random_matrix(size[0], seed), size[1]
        best = brute_force(kind, distances, k)
        result = mdp.solve(kind(distances, k), target=best)
        found = OBJECTIVES[kind][0](sums(distances, result.selected))
        assert result.value == pytest.approx(best, rel=1e-12) == found

    @settings(max_examples=15)
    @given(st.integers(0, 999))
    def test_constraints_equal_brute_force(self, kind, seed):
        constraints = random_constraints(8, 4, np.random.default_rng(seed))
        distances = random_matrix(8, 3 * seed)
        if (best := brute_force(kind, distances, 4, **constraints)) is not None:
            result = mdp.solve(kind(distances, 4, **constraints), target=best)
            assert meets(result.selected, **constraints)
            assert result.value == pytest.approx(best)

    @pytest.mark.parametrize("k", [1, 3])
    @pytest.mark.parametrize("scale", [1, 1e-100])
    def test_vectors_and_existing_items(self, kind, k, scale):
        points = np.random.default_rng(k).random((10, 3))
        best = brute_force(kind, cdist(points, points), k, existing=[8, 9])
        problem = kind.from_vectors(scale * points[:8], k, existing=scale * points[8:])
        for same in problem, kind(scale * pdist(points), k, existing=[8, 9]):
            result = mdp.solve(pickle.loads(pickle.dumps(same)), iterations=100, order="diverse")
            assert result.value / scale == pytest.approx(best)
            assert same.value(result.selected) / scale == pytest.approx(best)

    @pytest.mark.parametrize("seed", [0, 1])
    def test_gains_equal_recomputed_values(self, kind, seed):
        check_problem(kind(random_matrix(8, seed), 4))

    @pytest.mark.parametrize("solver", ["annealing", "vns", "grasp", "genetic", "tdi-pso"])
    def test_other_solvers_report_the_objective(self, kind, solver):
        distances = random_matrix(9, 0)
        result = mdp.solve(kind(distances, 4), solver, iterations=10)
        assert result.value == pytest.approx(OBJECTIVES[kind][0](sums(distances, result.selected)))

    def test_a_huge_distance_leaves_no_trace_in_the_sums(self, kind):
        distances = random_matrix(6, 0)
        distances[0, 5] = distances[5, 0] = 1e18
        problem = kind(distances, 3)
        subset = walk(problem, state := problem.state(), [0, 1, 2])
        subset.swap(state, 0, 3)
        subset.swap(state, 1, 5)
        expected = OBJECTIVES[kind][0](sums(distances, [2, 3, 5]))
        assert problem.signed(state.current_value(subset)) == pytest.approx(expected)


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e6, 1), (0, 1e-200)])
def test_steering_takes_the_permitted_swap_of_least_variance(offset, scale):
    rng = np.random.default_rng(0)
    distances, groups = squareform(rng.random(70 * 69 // 2)), np.arange(70) % 5
    quotas = [mdp.Quota(groups.tolist(), at_most=2)]
    problem = mdp.MinDiff(offset + scale * distances, 8, include=[0], quotas=quotas)
    subset = walk(problem, state := problem.rough_state(), range(8))
    for _ in range(4):
        chosen = subset.chosen().tolist()
        swapped = {
            (u, v): [v if item == u else item for item in chosen]
            for u, v in product(chosen[1:], subset.others().tolist())
        }
        permitted = [swap for swap, items in swapped.items() if meets(items, quotas=quotas)]
        best = min(permitted, key=lambda swap: np.var(sums(distances, swapped[swap])))
        assert state.best_swap(subset, Random(np.zeros(1, np.uint64)))[:2] == best
        subset.swap(state, *best)
        assert -subset.score[0] / scale == pytest.approx(np.ptp(sums(distances, swapped[best])))


@pytest.mark.usefixtures("interpreted")
def test_equal_sums_are_proved_optimal():
    result = mdp.solve(mdp.MinDiff.from_vectors([[0, 0], [0, 1], [5, 5], [1, 0], [1, 1]], 4))
    assert (result.selected.tolist(), repr(result.value), result.optimal) == (
        [0, 1, 3, 4],
        "0.0",
        True,
    )


@pytest.mark.parametrize(
    ("objective", "kind"), [("min-diff", mdp.MinDiff), ("max-min-sum", mdp.MaxMinSum)]
)
def test_instances_take_the_objective_but_not_the_max_sum_record(objective, kind):
    problem = mdp.load_instance("MDG-a_1", objective=objective)
    assert (type(problem), problem.k, mdp.best_known(problem)) == (kind, 50, None)


@pytest.mark.slow
@pytest.mark.parametrize("objective", ["min-diff", "max-min-sum"])
def test_steering_beats_the_plain_tabu_search(objective):
    problem = mdp.load_instance("MDG-a_20", objective=objective)
    steered, plain = (mdp.solve(problem, x, iterations=5000) for x in ("auto", mdp.Tabu(tenure=4)))
    assert problem.signed(steered.value) > problem.signed(plain.value)
    of_sums = OBJECTIVES[type(problem)][0]
    assert steered.value == pytest.approx(
        of_sums(sums(problem.distances.dense(), steered.selected))
    )


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("kind", OBJECTIVES)
def test_early_exits_find_the_best_swap_among_many_sums(kind):
    distances, chosen = random_matrix(30, 0), set(range(20))
    problem = kind(distances, 20)
    subset = walk(problem, state := problem.state(), chosen)
    gain = state.best_swap(subset, Random(np.zeros(1, np.uint64)))[2]
    of_sums, best_of = OBJECTIVES[kind]
    neighbours = (chosen ^ {u, v} for u, v in product(range(20), range(20, 30)))
    best = best_of(of_sums(sums(distances, items)) for items in neighbours)
    assert problem.signed(subset.score[0] + gain) == pytest.approx(best)
