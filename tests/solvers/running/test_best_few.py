import itertools

import numpy as np
import pytest

import mdp
from cases import random_builder

pytestmark = pytest.mark.usefixtures("interpreted")


@pytest.mark.parametrize("solver", ["tabu", "memetic", "genetic"])
@pytest.mark.parametrize("kind", ["herfindahl", "max-min", "MaxSum", "MaxMin"])
def test_a_long_search_of_a_small_problem_keeps_the_true_best_few(solver, kind):
    problem = random_builder(kind, 7, 3, np.random.default_rng(4))()
    values = sorted(map(problem.value, itertools.combinations(range(7), 3)), reverse=True)
    iterations = 10 if solver == "genetic" else 300
    result = mdp.solve(problem, solver, iterations=iterations, keep=3)
    subsets, kept = zip(*result.best_subsets, strict=True)
    assert kept == pytest.approx(values[:3])
    assert kept == pytest.approx([problem.value(subset) for subset in subsets])
    assert len(set(map(frozenset, subsets))) == 3
    alone = mdp.solve(problem, solver, iterations=iterations)
    assert [x[1:] for x in alone.history] == [x[1:] for x in result.history]
    assert len(alone.best_subsets) == 1


def test_only_permitted_subsets_are_kept_and_no_more_than_there_are():
    problem = mdp.MaxSum.from_vectors([0, 1, 5, 9, 20], 2, include=[0], exclude=[4])
    result = mdp.solve(problem, "tabu", iterations=50, keep=10, initial=[0, 1])
    kept = [(subset.tolist(), value) for subset, value in result.best_subsets]
    assert kept == [([0, 3], 9), ([0, 2], 5), ([0, 1], 1)]


def test_rounds_are_merged_alike_on_any_threads():
    class Brief(mdp.Tabu):
        def round_length(self, problem):
            return 5

    problem = mdp.MaxSum.from_vectors(np.random.default_rng(0).random((20, 3)), 4)
    one, many = (mdp.solve(problem, Brief(), iterations=40, keep=9, threads=t) for t in (1, 3))
    assert repr(one.best_subsets) == repr(many.best_subsets)
    assert (len(one.best_subsets), one.evaluations) == (9, many.evaluations)
