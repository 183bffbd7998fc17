"""The bars that max-min proofs compare distances with."""

import numpy as np

from mdp_problems.compiling import jitable
from mdp_problems.compiling.arrays import Array
from mdp_problems.core.rounding import DISTANCE_NOISE
from mdp_problems.core.subset import Subset
from mdp_problems.dispersion.max_min import MaxMin, MaxMinState

from ...core.run import Run
from ...operators.construction import build


def clearances_of(problem: MaxMin) -> Array:
    """The most that a subset with each item can be worth, in the state's unit."""
    existing = problem.existing
    return np.full(problem.size, np.inf) if existing is None else np.array(existing, np.float64)


@jitable
def squared_bar(value: float, unit: float) -> float:
    """What a squared distance between points must exceed to be worth more than `value`."""
    distance = value / unit * (1 + DISTANCE_NOISE)
    return distance * distance


def greedy_stretch(problem: MaxMin) -> float:
    """No subset is worth more than this many times the greedy one; infinite if that is not known.

    All items are within its value of one of its first k − 1 picks, so two of any k share one.
    """
    is_plain = not problem.constraints and problem.existing is None
    return problem.distances.traits.stretch if is_plain else np.inf


@jitable
def bound_by_greedy(state: MaxMinState, subset: Subset, run: Run, stretch: float) -> None:
    if build(state, subset, run, run.best[:0], 0.0) and stretch < np.inf:
        run.tighten_bound(stretch * run.best_value())
