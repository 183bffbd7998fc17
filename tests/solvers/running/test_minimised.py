import itertools

import numpy as np
import pytest

import mdp
from mdp.testing import check_problem, check_solver
from mdp_solvers.core.result import relative_gap

pytestmark = pytest.mark.usefixtures("interpreted")
NUMBERS = np.array([9.0, 1, 30, 4, 17, 6, 12, 25, 5])
LEAST = min(NUMBERS[list(x)].var() for x in itertools.combinations(range(9), 3))


class Adopted:
    n, k, lower_is_better = 9, 3, True

    def value(self, selected):
        return NUMBERS[selected].var()


class Plain(Adopted, mdp.Problem):
    pass


@mdp.compiled
class MinusVariance(mdp.State):
    numbers: np.ndarray

    def value(self, items):
        return -self.numbers[items].var()

    def upper_bound(self, subset):
        return -0.5


class Compiled(mdp.CompiledProblem):
    n, k, lower_is_better = 9, 3, True

    def state(self):
        return MinusVariance(NUMBERS)


@pytest.mark.parametrize(
    "problem", [Adopted(), Plain(), Compiled()], ids=lambda x: type(x).__name__
)
def test_every_value_has_the_problems_own_sign(problem):
    result = mdp.solve(problem, "tabu", initial=[0, 1, 2], iterations=50, keep=3)
    assert (result.selected.tolist(), result.value) == ([3, 5, 8], pytest.approx(LEAST))
    assert problem.value(result.selected) == pytest.approx(LEAST)
    assert result.bound == (0.5 if isinstance(problem, Compiled) else -np.inf)
    assert not result.optimal
    values = [step.value for step in result.history]
    assert values == sorted(set(values), reverse=True)
    assert (values[0], values[-1]) == (pytest.approx(NUMBERS[:3].var()), result.value)
    assert result.value < result.best_subsets[1][1] <= result.best_subsets[2][1]
    early = mdp.solve(problem, "tabu", initial=[0, 1, 2], iterations=50, target=20)
    assert (LEAST < early.value <= 20, early.iterations) == (True, 1)
    check_problem(problem)
    check_solver("grasp", [problem])


def test_progress_has_it_too():
    seen = []
    mdp.solve(Plain(), "tabu", seconds=0.25, progress=lambda _, value: seen.append(value))
    assert seen
    assert min(seen) >= LEAST - 1e-9


def test_infinity_rules_a_subset_out():
    class Wary(Plain):
        def value(self, selected):
            return np.inf if 8 in selected else super().value(selected)

    assert mdp.solve(Wary(), "tabu", iterations=50).selected.tolist() in ([0, 3, 5], [1, 3, 5])


def test_a_gap_is_positive_for_a_worse_value():
    assert relative_gap(11, 10, lower_is_better=True) == relative_gap(9, 10) == 0.1
