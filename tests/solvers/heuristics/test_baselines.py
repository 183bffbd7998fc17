"""Simulated annealing and variable neighbourhood search."""

import numpy as np
import pytest

import mdp
from cases import KINDS, random_builder, random_constraints
from mdp.testing import check_solver, optimum
from oracles import constrained_optimum, meets

ENOUGH = {"annealing": 1500, "vns": 25}  # iterations for eight items


class Rugged(mdp.Problem):
    """Every subset has a random value of its own, times a scale."""

    n, k = 9, 4

    def __init__(self, scale=1.0):
        self.values, self.calls = scale * np.random.default_rng(0).random(2**self.n), 0

    def value(self, selected):
        self.calls += 1
        return self.values[(1 << selected).sum()]


@pytest.mark.parametrize("solver", ENOUGH)
@pytest.mark.usefixtures("interpreted")
class TestInPlainPython:
    def test_it_conforms(self, solver):
        check_solver(solver)

    @pytest.mark.parametrize("kind", KINDS)
    def test_it_finds_optima_with_and_without_constraints(self, solver, kind):
        for seed in range(4):
            rng = np.random.default_rng(seed)
            build = random_builder(kind, 8, 3, rng, is_awkward=seed == 1)
            constraints = random_constraints(8, 3, rng) if seed else {}
            if (best := constrained_optimum(build(), constraints)) is not None:
                budget = {"iterations": ENOUGH[solver], "target": best}
                result = mdp.solve(build(**constraints), solver, **budget)
                assert meets(result.selected, **constraints)
                assert result.value == pytest.approx(best)

    def test_it_leaves_local_optima_alike_at_any_scale(self, solver):
        paths = []
        for scale in 2.0**-600, 1.0, 2.0**600:
            result = mdp.solve(Rugged(scale), solver, iterations=2 * ENOUGH[solver])
            assert result.value == optimum(Rugged(scale)) > result.history[0].value
            paths.append([(step.iteration, step.value / scale) for step in result.history])
        assert paths[0] == paths[1] == paths[2]

    def test_it_reaches_a_subset_that_no_swap_leads_to(self, solver):
        quotas = [mdp.Quota(list("aabb"), at_most=1), mdp.Quota(list("xyyx"), at_most=1)]
        problem = mdp.MaxSum([9, 1, 9, 9, 2, 9], 2, quotas=quotas)
        assert mdp.solve(problem, solver, initial=[0, 2], iterations=100).value == 2

    def test_it_goes_on_from_the_initial_subset(self, solver):
        problem = mdp.MaxSum.from_vectors(np.arange(40), 10)
        initial, greedy = range(15, 25), mdp.solve(problem, "greedy").value
        result = mdp.solve(problem, solver, initial=list(initial), evaluations=301)
        assert result.history[0].value == problem.value(initial) < result.value <= greedy

    def test_it_keeps_to_its_evaluations(self, solver):
        problem = Rugged()
        result = mdp.solve(problem, solver, evaluations=500)
        assert 480 <= result.evaluations <= 500
        assert result.evaluations <= problem.calls < 2 * result.evaluations

    def test_it_ends_when_no_swap_is_allowed(self, solver):
        problem = mdp.MaxSum.from_vectors([0, 1, 5, 9], 2, include=[1, 2])
        assert mdp.solve(problem, solver, evaluations=100).selected.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("solver", "name", "value"),
    [
        (mdp.Annealing, "acceptance", 1),
        (mdp.Annealing, "cooling", 1),
        (mdp.Annealing, "growth", 0.5),
        (mdp.Vns, "largest_shake", 2),
        (mdp.Vns, "step", "3"),
    ],
)
def test_bad_parameters_are_named(solver, name, value):
    with pytest.raises(ValueError, match=name):
        solver(**{name: value})


@pytest.mark.slow
@pytest.mark.parametrize(("solver", "iterations"), [("annealing", 3 * 10**7), ("vns", 30_000)])
def test_they_come_near_a_published_value(solver, iterations):
    problem = mdp.load_instance("MDG-b_2")
    target = 0.999 * mdp.best_known(problem).value
    assert mdp.solve(problem, solver, iterations=iterations, target=target).value >= target
