from types import SimpleNamespace

import numpy as np
import pytest

import mdp
from mdp.testing import check_problem, check_solver

pytestmark = pytest.mark.usefixtures("interpreted")


class Total(mdp.Problem):
    n, k = 9, 2

    def __init__(self, lower_is_better=False):
        self.lower_is_better, self.calls = lower_is_better, []

    def value(self, selected):
        self.calls.append(sorted(selected))
        return float(sum(selected))


def solver_of(search):
    members = {"search": staticmethod(search), "honours_constraints": True}
    return type("Plain", (mdp.Solver,), members)()


def test_yielding_none_is_an_error():
    def search(problem, rng):
        yield rng.shuffle(np.arange(problem.k))

    with pytest.raises(ValueError, match="yielded None"):
        check_solver(solver_of(search))


@pytest.mark.parametrize("wrapped", [solver_of, lambda search: SimpleNamespace(search=search)])
@pytest.mark.parametrize("returned", [[0, 1], None])
def test_returning_is_an_error(wrapped, returned):
    with pytest.raises(ValueError, match="yield in place of return"):
        mdp.solve(Total(), wrapped(lambda problem, rng: returned))


@pytest.mark.parametrize(("is_lower", "best", "count"), [(False, [5, 6], 6), (True, [1, 2], 5)])
def test_the_best_permitted_subset_that_was_priced_is_kept(is_lower, best, count):
    def search(problem, rng):
        yield [3, 4]
        for items in [7, 7], [0], [7, 8], [1, 2], [5, 6], [2, 3], [6, 7]:
            problem.value(np.array(items))

    problem = Total(is_lower).constrained(exclude=[8])
    result = mdp.solve(problem, solver_of(search), evaluations=7)
    assert (result.selected.tolist(), result.evaluations) == (best, 7)
    assert result.history_evaluations == [1, count]


def test_what_was_just_priced_is_not_priced_again():
    def search(problem, rng):
        problem.value(np.array([2, 1]))
        yield [1, 2]
        problem.value(np.array([0, 1]))
        yield [1, 2]
        problem.value(np.array([3, 4]))
        problem.value(np.array([0, 2]))
        yield [3, 4]
        yield [5, 6]

    assert mdp.solve(problem := Total(), solver_of(search)).value == 11
    assert problem.calls == [[1, 2], [0, 1], [3, 4], [0, 2], [5, 6], [5, 6]]  # and the result's


def test_clocks_by_name():
    solver = solver_of(lambda problem, rng: iter([[1, 2]]))
    assert mdp.solve(Total(), solver, seconds=5, clock="processor").value == 3
    with pytest.raises(ValueError, match="unknown clock 'cpu'"):
        mdp.solve(Total(), solver, clock="cpu")


def test_a_state_that_forgot_the_minus_is_told_so():
    class Forgetful(Total):
        def state(self):
            return Total().state()

    with pytest.raises(AssertionError, match="wrong sign"):
        check_problem(Forgetful(lower_is_better=True))


def test_pymoo_on_real_numbers_is_pointed_to_random_keys():
    from pymoo.algorithms.soo.nonconvex.brkga import BRKGA
    from pymoo.algorithms.soo.nonconvex.de import DE
    from pymoo.algorithms.soo.nonconvex.ga import GA

    class Failing(Total):
        def value(self, selected):
            raise KeyError("the problem's own")

    for algorithm in DE, BRKGA:
        with pytest.raises(ValueError, match="needs random_keys=True"):
            mdp.solve(Total(), mdp.Pymoo(algorithm))
    with pytest.raises(KeyError):
        mdp.solve(Failing(), mdp.Pymoo(GA))
