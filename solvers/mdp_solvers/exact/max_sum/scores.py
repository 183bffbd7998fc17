"""Scores for max-sum proofs: sums of weights, which are distances without their common offset."""

import numpy as np

from mdp_problems.compiling import inline, jitable
from mdp_problems.compiling.arrays import Array
from mdp_problems.core.rounding import DISTANCE_NOISE
from mdp_problems.dispersion.max_sum import MaxSum, MaxSumState

from ...core.run import Run

ILL_SCALED = 1e3  # the rounding of a weight this many times a score shows in its 13th digit


def linear_terms(problem: MaxSum) -> Array:
    """What each item scores on its own."""
    existing = problem.existing
    return np.zeros(problem.size) if existing is None else np.array(existing, np.float64)


@jitable
def score_of(state: MaxSumState, linear: Array, items: Array, run: Run) -> float:
    """The score of these items. It is too low if the run was stopped meanwhile."""
    total = 0.0
    for index, item in enumerate(items):
        if run.interrupted():
            break
        own = linear[item]
        for earlier in items[:index]:
            own += state.pair_weight(item, earlier)
        total += own
    return total


@jitable
@inline
def to_beat(best: float) -> float:
    """What the concave bound must exceed to promise more than a score."""
    return best + 2 * DISTANCE_NOISE * abs(best)
