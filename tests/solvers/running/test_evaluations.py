import itertools

import numpy as np
import pytest

import mdp
from cases import KINDS, random_builder

pytestmark = pytest.mark.usefixtures("interpreted")
SEARCHES = ["tabu", "memetic", "annealing", "vns", "grasp", "tdi-pso", "genetic", "nsga2"]
POINTS = np.random.default_rng(0).random((30, 3))


class Counting(mdp.Problem):
    n, k = 40, 6

    def __init__(self):
        self.calls = itertools.count()

    def value(self, selected):
        next(self.calls)
        return float(np.sin(selected @ selected))


class Climber(mdp.Solver):
    def search(self, problem, rng):
        while True:
            subsets = [rng.choice(problem.candidates, problem.k, replace=False) for _ in range(7)]
            yield max(subsets, key=problem.value)


class Guesser(mdp.Solver):
    def search(self, problem, rng):
        while True:
            yield rng.choice(problem.candidates, problem.k, replace=False)


@pytest.mark.parametrize("solver", [*SEARCHES, "greedy", Climber(), Guesser()], ids=str)
def test_the_count_is_near_the_calls_that_a_plain_problem_gets(solver):
    problem = Counting()
    result = mdp.solve(problem, solver, evaluations=3000)
    # Keeping a subset's value up to date takes calls too, and GRASP looks at each addition twice.
    assert result.evaluations <= next(problem.calls) <= 1.25 * result.evaluations


@pytest.mark.parametrize("solver", [*SEARCHES, "exact", Climber(), Guesser()], ids=str)
@pytest.mark.parametrize("budget", [141, 333, 1000])
def test_a_budget_is_spent_to_within_one_step_on_any_threads(solver, budget):
    solver = mdp.TdiPso(particles=200) if solver == "tdi-pso" else solver  # 30 collapse sooner
    problem = mdp.MaxSum.from_vectors(POINTS, 5)
    one, many = (mdp.solve(problem, solver, evaluations=budget, threads=t) for t in (1, 3))
    step = 5 * 25 if solver in ("tabu", "memetic", "grasp", "vns", "exact") else 1
    assert budget - step < one.evaluations == many.evaluations <= budget
    assert [x[1:] for x in one.history] == [x[1:] for x in many.history]
    assert 0 < one.history_evaluations[0] <= one.history_evaluations[-1] <= budget
    assert one.value == pytest.approx(problem.value(one.selected))


def test_fast_steps_count_as_all_the_moves_that_they_choose_from():
    greedy = 30 + 29 + 28 + 27 + 26
    for problem in mdp.MaxSum.from_vectors(POINTS, 5), mdp.MaxMin.from_vectors(POINTS, 5):
        assert mdp.solve(problem, "greedy").evaluations == greedy
        assert mdp.solve(problem, "tabu", iterations=1).evaluations == greedy + 5 * 25
    assert mdp.solve(problem, "drop-add", iterations=1).evaluations == greedy + 25
    fixed = problem.constrained(include=[0], exclude=[1, 2])
    assert mdp.solve(fixed, "tabu", iterations=1).evaluations == greedy - 30 + 4 * 23


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.filterwarnings("ignore::mdp.IncompleteWarning")
def test_a_budget_that_ends_anywhere_leaves_a_true_bound(kind):
    problem = random_builder(kind, 10, 3, np.random.default_rng(1))()
    best = max(problem.value(x) for x in itertools.combinations(range(10), 3))
    for budget in 1, 10, 27, 28, 50, 100, 400:
        result = mdp.solve(problem, evaluations=budget)
        assert result.evaluations <= budget
        assert result.value - 1e-9 <= best <= result.bound + 1e-9


def test_too_few_for_a_first_subset_is_said():
    with pytest.warns(mdp.IncompleteWarning, match="100 evaluations were too few for tabu"):
        result = mdp.solve(mdp.MaxSum.from_vectors(POINTS, 5), "tabu", evaluations=100)
    assert (result.complete, result.evaluations, len(set(result.selected))) == (False, 87, 5)


@pytest.mark.parametrize("solver", ["tdi-pso", "genetic"])
def test_a_population_that_has_nothing_new_to_price_stops(solver):
    result = mdp.solve(mdp.MaxSum.from_vectors(POINTS[:5], 2), solver, evaluations=10**9)
    assert result.evaluations < 1000


def test_a_plain_solver_cannot_swallow_the_end_of_its_budget():
    class Stubborn(mdp.Solver):
        def search(self, problem, rng):
            yield range(problem.k)
            while True:
                try:
                    problem.value(np.arange(problem.k))
                except Exception:
                    continue

    assert mdp.solve(Counting(), Stubborn(), evaluations=50).evaluations == 50


def test_a_compiled_solver_counts_through_the_run_or_says_that_it_does_not():
    class Climb(mdp.Search):
        def search(self, state, subset, run):
            subset.clear(state)
            for item in range(subset.k):
                subset.add(state, item)
            run.consider(state, subset)
            subset.set_frozen(29, True)
            while run.next_iteration():
                run.best_swap(state, subset)

    class Silent(mdp.BaseSolver):
        def prepare(self, problem, state):
            return Climb()

    class Counted(Silent):
        counts_evaluations = True

    problem = mdp.MaxSum.from_vectors(POINTS, 5)
    assert mdp.solve(problem, Counted(), evaluations=400).evaluations == 3 * 5 * 24
    assert mdp.solve(problem, Silent(), iterations=3).evaluations is None
    with pytest.raises(ValueError, match="Silent does not count evaluations"):
        mdp.solve(problem, Silent(), evaluations=400)
