"""Ill-scaled and infinite values: no false proof, no wrong index and no drifted best."""

import math
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.spatial.distance import squareform

import mdp
from cases import VECTOR_MEASURES
from oracles import constrained_optimum, pair_optimum, pair_value

SEARCHES = ["auto", "greedy", "tabu", "memetic", "grasp", "tdi-pso", "genetic", "nsga2"]
SEARCHES += ["annealing", "vns"]


@mdp.compiled
class KnapsackState(mdp.State):
    profits: np.ndarray
    weights: np.ndarray
    limit: float
    penalty: float

    def value(self, items):
        return (
            self.profits[items].sum() if self.weights[items].sum() <= self.limit else self.penalty
        )


class Knapsack(mdp.CompiledProblem):
    n, k = 8, 3

    def __init__(self, seed, limit, penalty=-np.inf):
        self.fields = *np.random.default_rng(seed).random((2, 8)), float(limit), penalty

    def state(self):
        return KnapsackState(*self.fields)


class PlainKnapsack:
    n, k = 8, 3

    def __init__(self, *arguments):
        self.value = Knapsack(*arguments).state().value


def ill_scaled_matrix(seed):
    """Ordinary distances among huge ones of either sign, as big-M penalties and bonuses are."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(4, 9))
    distances = rng.random(n * (n - 1) // 2).round(2)
    huge = rng.choice([[-1], [-1], [1], [-1, 1]][seed % 4], len(distances))
    huge = huge * 10.0 ** rng.choice([9, 15, 18, 30])
    distances = np.where(rng.random(len(distances)) < rng.random() * 0.7, huge, distances)
    return squareform(distances), int(rng.integers(2, n))


def check_matrix(seed):
    distances, k = ill_scaled_matrix(seed)
    for kind, combine in (mdp.MaxSum, math.fsum), (mdp.MaxMin, min):
        best, problem = pair_optimum(distances, k, combine), kind(distances, k)
        proved = mdp.solve(problem, "exact")
        found = pair_value(distances, proved.selected, combine)
        assert (proved.optimal, proved.value, found) == (True, *[pytest.approx(best, 1e-11)] * 2)
        cut = mdp.solve(problem, "exact", iterations=seed % 9)
        assert cut.bound >= best - 1e-11 * abs(best)


def check_knapsack(kind, solver, seed):
    problem = kind(seed, [0.0, 0.8, 1.5][seed % 3])
    result = mdp.solve(problem, solver, seed=seed, iterations=[0, 5, 60][seed // 3 % 3])
    assert len(set(result.selected.tolist()) & set(range(8))) == 3
    assert result.value == pytest.approx(problem.value(result.selected))
    assert result.value <= constrained_optimum(problem, {}) + 1e-12


def check_list(measure, seed):
    rng = np.random.default_rng(seed)
    scores = rng.choice([-np.inf, -1e15, 0, 0, 0, 0], 8) + rng.random(8)
    vectors = rng.normal(size=(8, 4)) * 10.0 ** rng.choice([-150, 0, 0, 150], (8, 1))
    given = {"vectors": vectors} if measure in VECTOR_MEASURES else {"categories": list("abcabcdd")}
    relevance = ["raw", "top", "score"][seed % 3]
    problem = mdp.Reranking(scores, 3, measure=measure, relevance=relevance, **given)
    if problem.k:
        result = mdp.solve(problem, "auto" if measure == "coverage" else "tabu")
        best = max(map(problem.value, combinations(problem.candidates, problem.k)))
        assert result.value == pytest.approx(best, rel=1e-9)


@pytest.mark.usefixtures("interpreted")
class TestInPlainPython:
    @given(st.integers(0, 9999))
    def test_proofs_on_ill_scaled_matrices(self, seed):
        check_matrix(seed)

    @pytest.mark.parametrize("solver", SEARCHES)
    @pytest.mark.parametrize("kind", [Knapsack, PlainKnapsack])
    def test_values_of_minus_infinity(self, kind, solver):
        for seed in range(9):
            check_knapsack(kind, solver, seed)

    @pytest.mark.parametrize("solver", SEARCHES)
    def test_nan_is_an_error(self, solver):
        with pytest.raises(ValueError, match="is NaN"):
            mdp.solve(Knapsack(0, 0.5, np.nan), solver)

    @pytest.mark.parametrize("measure", ["coverage", "herfindahl", *VECTOR_MEASURES])
    @settings(max_examples=10)
    @given(seed=st.integers(0, 9999))
    def test_ill_scaled_lists(self, measure, seed):
        check_list(measure, seed)


@pytest.mark.bounds
class TestCompiledWithEveryIndexChecked:
    def test_ill_scaled_matrices(self):
        for seed in range(1000):
            check_matrix(seed)

    @pytest.mark.parametrize("solver", ["tabu", "grasp", "memetic"])
    def test_values_of_minus_infinity(self, solver):
        for seed in range(200):
            check_knapsack(Knapsack, solver, seed)

    @pytest.mark.parametrize("measure", ["coverage", "max-sum", "facility-location"])
    def test_ill_scaled_lists(self, measure):
        for seed in range(200):
            check_list(measure, seed)


@pytest.mark.parametrize("solver", ["exact", "tabu", "memetic", "grasp"])
def test_a_huge_penalty_does_not_blur_the_best_value(solver):
    huge = -1e15
    result = mdp.solve(mdp.MaxSum([0.38, huge, 0.21, huge, 0.33, huge], 2), solver)
    assert (result.value, result.optimal) == (0.38, solver == "exact")


def test_a_compiled_problem_over_its_limit():
    problem = Knapsack(1, 1.0)
    assert problem.value([0, 1, 2]) == -np.inf or problem.value([5, 6, 7]) == -np.inf
    assert mdp.solve(problem).value == pytest.approx(constrained_optimum(problem, {}))
    with pytest.raises(ValueError, match="is NaN"):
        mdp.solve(Knapsack(1, 1.0, np.nan))


def test_values_from_several_threads_are_those_from_one():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(600, 16))
    problem = mdp.Reranking(rng.random(600), 30, vectors=vectors, measure="facility-location")
    subsets = [rng.permutation(600)[:30] for _ in range(3000)]
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(problem.value, subsets))
    assert together == pytest.approx(list(map(problem.value, subsets)), rel=1e-12)
