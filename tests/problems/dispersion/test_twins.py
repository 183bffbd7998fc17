"""Max-sum on vectors that are mostly repeats."""

from itertools import combinations_with_replacement

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import mdp
from mdp_problems.dispersion.twins import find_twins

pytestmark = pytest.mark.usefixtures("interpreted")


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_optimum_may_take_several_copies(metric):
    rng = np.random.default_rng(0)
    distinct = rng.normal(size=(7, 3))
    problem = mdp.MaxSum.from_vectors(distinct[rng.integers(7, size=500)], 6, metric)
    choices = combinations_with_replacement(range(7), 6)
    best = max(pdist(distinct[list(choice)], metric).sum() for choice in choices)
    assert find_twins(problem.distances) is not None
    assert mdp.solve(problem, iterations=60).value == pytest.approx(best)


def test_vectors_of_one_length_are_not_taken_for_twins():
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (500, 30))
    assert find_twins(mdp.MaxSum.from_vectors(signs, 2).distances) is None
