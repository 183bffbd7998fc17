import numpy as np
import pandas as pd
import pytest

import mdp
from cases import KINDS, random_builder, random_constraints
from mdp.testing import optimum

pytestmark = pytest.mark.usefixtures("interpreted")
POINTS = np.random.default_rng(0).random((30, 3))
PROBLEM = mdp.MaxSum.from_vectors(POINTS, 4)


@pytest.mark.parametrize(
    "solver", ["auto", "tabu", "memetic", "grasp", "annealing", "vns", "tdi-pso", "genetic"]
)
@pytest.mark.parametrize("kind", KINDS)
def test_the_result_is_never_worse_than_the_best_start(solver, kind):
    rng = np.random.default_rng(2)
    problem = random_builder(kind, 14, 4, rng)()
    best = mdp.solve(problem, "tabu", iterations=30)
    starts = [rng.choice(14, 4, replace=False), best]
    for budget in {"iterations": 0}, {"iterations": 2}, {"evaluations": 1}:
        result = mdp.solve(problem, solver, initial=starts, **budget)
        assert result.complete
        assert result.value >= problem.value(best.selected)


@pytest.mark.parametrize("solver", ["tabu", "memetic", "grasp", "drop-add"])
def test_a_local_search_goes_on_from_the_start_and_not_from_greedy(solver):
    line = mdp.MaxMin.from_vectors(np.arange(60.0) ** 1.1, 5)
    solver = mdp.DropAdd(wander=0) if solver == "drop-add" else solver
    result = mdp.solve(
        line, solver, initial=[20, 21, 24, 27, 30], evaluations=1 + 5 * 55, iterations=1
    )
    assert len({20, 21, 24, 27, 30} & set(result.selected)) == 4


@pytest.mark.parametrize("solver", ["genetic", "nsga2", "memetic"])
def test_a_population_takes_in_every_start(solver):
    starts, seen = [[0, 1, 2, 4], [5, 6, 7, 8], [9, 10, 11, 12]], []
    if solver == "memetic":  # whose members are the starts after a search of one swap or more
        solver = mdp.Memetic(patience=1)
        mdp.solve(PROBLEM, solver, initial=starts, iterations=40, watch=seen.append)
        alone = [mdp.solve(PROBLEM, solver, initial=x, iterations=4).value for x in starts]
        assert seen[2].values.max() >= max(alone) - 1e-9
    else:
        mdp.solve(PROBLEM, solver, initial=starts, iterations=0, watch=seen.append)
        assert all(start in seen[0].members.tolist() for start in starts)


@pytest.mark.parametrize("kind", ["coverage", "max-sum", "MaxSum", "MaxMin"])
def test_starts_under_constraints(kind):
    solved = 0
    for seed in range(4):
        rng = np.random.default_rng(seed)
        try:
            problem = random_builder(kind, 11, 4, rng)(**random_constraints(11, 4, rng))
        except mdp.InfeasibleError:
            continue
        subsets = (rng.choice(11, 4, replace=False) for _ in range(3000))
        start = next(filter(problem.permits, subsets))
        for solver in "auto", "tabu", "memetic", "grasp":
            result = mdp.solve(problem, solver, initial=start, iterations=10)
            assert problem.permits(result.selected)
            assert result.value >= problem.value(start)
        assert mdp.solve(problem, initial=start).value == pytest.approx(optimum(problem))
        solved += 1
    assert solved


def test_a_start_deep_in_a_long_list():
    rng = np.random.default_rng(0)
    problem = mdp.Reranking(np.arange(200.0), 3, vectors=rng.normal(size=(200, 4)))
    result = mdp.solve(problem, initial=[0, 1, 2])
    assert result.value == pytest.approx(problem.value(result.selected))
    assert result.value > problem.value([0, 1, 2])


@pytest.mark.parametrize(
    "form", [set, tuple, np.array, pd.Series, iter, lambda x: np.array([x, x])]
)
def test_a_start_in_any_form(form):
    result = mdp.solve(PROBLEM, "tabu", initial=form([7, 3, 9, 5]), iterations=0)
    assert result.selected.tolist() == [3, 5, 7, 9]


@pytest.mark.parametrize(
    ("initial", "message"),
    [
        ([], "initial has 0 items, but k is 4"),
        ([[2, 3, 4, 5], [1, 2]], r"initial\[1\] has 2 items"),
        ([2, 2, 3, 4], "distinct positions from 0 to 29"),
        ([2, 3, 4, 30], "distinct positions from 0 to 29"),
        (list("abcd"), "distinct positions from 0 to 29"),
        ([0, 2, 3, 4], "breaks the problem's pins, exclusions or quotas"),
        (3, "a subset of positions, or several"),
    ],
)
def test_a_bad_start_is_refused(initial, message):
    with pytest.raises(ValueError, match=message):
        mdp.solve(PROBLEM.constrained(exclude=[0]), initial=initial)


def test_a_plain_solver_gets_the_starts_if_it_asks_for_them():
    class Shift(mdp.Solver):
        def search(self, problem, rng, initial=None):
            yield initial[0] + 1

    class Asking(Shift):
        takes_initial = True

    problem = mdp.MaxSum.from_vectors(np.arange(9) ** 2, 2)
    assert mdp.solve(problem, Asking(), initial=[[0, 1], [0, 5]]).selected.tolist() == [1, 6]
    for solver in Shift(), "greedy":
        with pytest.raises(ValueError, match="takes no initial subset"):
            mdp.solve(problem, solver, initial=[0, 1])
