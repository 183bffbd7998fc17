"""What holds for every solver on every kind of problem, with and without constraints."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import mdp
from cases import KINDS, random_builder, random_constraints
from mdp.testing import check_problem
from oracles import constrained_optimum, meets

CONSTRAINED = ["auto", "greedy", "mmr", "tabu", "grasp", "memetic", "annealing", "vns", "exact"]
FREE_ONLY = ["tdi-pso", "genetic", "nsga2"]
SIZES = st.integers(1, 8).flatmap(lambda n: st.tuples(st.just(n), st.integers(1, min(n, 4))))


def solvers_for(kind, names):
    unfit = {"mmr": ["MaxSum", "MaxMin"], "exact": set(KINDS) - {"coverage", "MaxSum", "MaxMin"}}
    return [name for name in names if kind not in unfit.get(name, ())]


def assert_sound(result, problem, best):
    assert len(set(result.selected.tolist()) & set(range(problem.n))) == problem.k
    assert result.value == pytest.approx(problem.value(result.selected), abs=1e-9)
    assert result.value - 1e-9 <= best <= result.bound + 1e-9
    assert not result.optimal or result.value == pytest.approx(best, abs=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.usefixtures("interpreted")
class TestEveryKind:
    @settings(max_examples=12)
    @given(SIZES, st.integers(0, 999), st.booleans())
    def test_results_are_sound_under_any_budget(self, kind, size, seed, is_awkward):
        problem = random_builder(kind, *size, np.random.default_rng(seed), is_awkward)()
        best = constrained_optimum(problem, {})
        for solver in solvers_for(kind, CONSTRAINED + FREE_ONLY):
            assert_sound(mdp.solve(problem, solver, seed=seed, iterations=seed % 4), problem, best)

    @settings(max_examples=3)
    @given(st.integers(0, 999), st.booleans())
    def test_gains_equal_recomputed_values(self, kind, seed, is_awkward):
        check_problem(random_builder(kind, 7, 3, np.random.default_rng(seed), is_awkward)())

    @settings(max_examples=15)
    @given(SIZES, st.integers(0, 999))
    def test_constraints_are_met_or_truly_infeasible(self, kind, size, seed):
        rng = np.random.default_rng(seed)
        build, constraints = random_builder(kind, *size, rng), random_constraints(*size, rng)
        best = constrained_optimum(build(), constraints)
        if best is None:
            with pytest.raises(mdp.InfeasibleError, match="quota"):
                build(**constraints)
            return
        problem = build(**constraints)
        for solver in solvers_for(kind, CONSTRAINED):
            result = mdp.solve(problem, solver, seed=seed, iterations=[0, 3, 30][seed % 3])
            assert meets(result.selected, **constraints)
            assert_sound(result, problem, best)
