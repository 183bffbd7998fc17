"""The conformance kit on problems whose size is free."""

import numpy as np
import pytest

import mdp
from mdp.testing import check_problem, check_solver, free_size_problems, optimum

pytestmark = pytest.mark.usefixtures("interpreted")

WORTHS = np.array([3.0, -1, 4, -2, 0.5])
POINTS = np.random.default_rng(1).random((6, 2))


class Sum(mdp.State):
    def value(self, items):
        return WORTHS[items].sum()

    def on_add(self, subset, item):
        return subset.score[0] + WORTHS[item]

    def on_drop(self, subset, item):
        return subset.score[0] - WORTHS[item]


class WrongDrop(Sum):
    def on_drop(self, subset, item):
        return subset.score[0] + WORTHS[item]


class WrongDropGain(Sum):
    def drop_gain(self, subset, item):
        return WORTHS[item]


class WrongAlike(WrongDrop, WrongDropGain):
    pass


class NeverDrops(Sum):
    def best_move(self, subset, random):
        return self.best_swap(subset, random)


class Own(mdp.CompiledProblem):
    n = len(WORTHS)

    def __init__(self, kind=Sum, k=None, min_k=None):
        self.kind, self.k, self.min_k = kind, k, min_k

    def state(self):
        return self.kind()


class Knapsack(mdp.Problem):
    n, k = len(WORTHS), None

    def value(self, selected):
        return WORTHS[selected].sum() if selected.sum() < 4 else -np.inf


@pytest.mark.parametrize(
    "problem",
    [
        *free_size_problems(),
        mdp.Thinning.from_vectors(POINTS, 0.3, existing=[[0.5, 0.5]], exclude=[1]),
        mdp.Covering.from_vectors(POINTS, 0.5, include=[0], exclude=[5]),
        mdp.MaxMean(np.sin(np.arange(10)), include=[0], quotas=[mdp.Budget([1] * 5, at_most=3)]),
        Own(),
        Own(k=2, min_k=0),
        Knapsack(),
    ],
    ids=repr,
)
def test_right_problems_pass(problem):
    check_problem(problem)


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (WrongDrop, r"drop_gain\(\) is .* but on_drop\(\)"),
        (WrongDropGain, r"drop_gain\(\) is .* but on_drop\(\)"),
        (WrongAlike, "the running value"),
        (NeverDrops, r"best_move\(\) gains"),
    ],
)
def test_wrong_states_fail(kind, message):
    with pytest.raises(AssertionError, match=message):
        check_problem(Own(kind))


def test_the_optimum_is_over_all_sizes():
    sizes = (None, None), (2, 1), (None, 4), (5, 5)
    assert [optimum(Own(Sum, *own)) for own in sizes] == [7.5, 7, 6.5, 4.5]
    assert optimum(mdp.Covering.from_vectors([0, 1, 2, 9], 1)) == 2
    assert optimum(mdp.Thinning.from_vectors([0, 1], 5, existing=[2])) == 0
    with pytest.raises(ValueError, match="check a smaller one"):
        optimum(mdp.Thinning.from_vectors(np.arange(17), 1))


@pytest.mark.parametrize(("solver", "count"), [("greedy", 7), ("auto", 7), ("genetic", 0)])
def test_a_solver_meets_free_sizes_if_it_takes_them(monkeypatch, solver, count):
    seen = []
    monkeypatch.setattr("mdp.testing.sample_problems", list)
    monkeypatch.setattr("mdp.testing.optimum", lambda own: seen.append(own) or optimum(own))
    check_solver(solver)
    assert len(seen) == count
