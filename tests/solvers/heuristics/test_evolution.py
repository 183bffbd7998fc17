import random

import numpy as np
import pytest

import mdp
from mdp.synthetic import recommendations
from mdp.testing import optimum, sample_problems


@pytest.mark.parametrize("solver", ["genetic", "nsga2"])
def test_small_optima_are_found_and_global_random_state_is_untouched(solver):
    before = random.getstate(), np.random.get_state()[1].tolist()
    for problem in sample_problems()[:5]:
        assert mdp.solve(problem, solver).value == pytest.approx(optimum(problem))
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


@pytest.mark.parametrize("solver", ["genetic", "nsga2"])
def test_a_batch_is_the_same_on_any_threads(solver):
    candidates, items = recommendations(users=6, items=100, length=25)
    one, many = (
        mdp.rerank(candidates[15:], items, 5, solver=solver, iterations=4, threads=t)
        for t in (1, 3)
    )
    assert one.equals(many)
    assert one.groupby("user")["item"].nunique().tolist() == [5] * 6
