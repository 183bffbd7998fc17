"""Steps that several algorithms share."""

import numpy as np

from mdp_problems.arrays import Array
from mdp_problems.jit import jitable
from mdp_problems.state import State
from mdp_problems.subset import Subset

from .run import Run


@jitable
def build(state: State, subset: Subset, run: Run, given: Array, slack: float) -> bool:
    """Fill the subset with the `given` items and then greedily. False if the run was stopped.

    With `slack` above 0, each pick is random among those within that share of the gains' range.
    """
    subset.clear(state)
    for index in range(subset.k):
        if run.stopped():
            if run.value[0] == -np.inf:  # a part made up with any items is better than nothing
                run.offer(subset.items[: subset.k], state.value(subset.items[: subset.k]))
            return False
        subset.add(state, given[index] if index < len(given) else pick(state, subset, run, slack))
    run.consider(state, subset)
    return True


@jitable
def pick(state: State, subset: Subset, run: Run, slack: float) -> int:
    best, highest, lowest = subset.n, -np.inf, np.inf
    for item in state.contenders(subset):
        if not subset.holds(item):
            gain = state.gain(subset, item)
            lowest = min(lowest, gain)
            if gain > highest or (gain == highest and item < best):
                best, highest = item, gain
    if slack > 0:
        floor, shortlisted = highest - slack * (highest - lowest), 0
        for item in state.contenders(subset):
            if not subset.holds(item) and state.gain(subset, item) >= floor:
                shortlisted += 1
                best = item if run.random.below(shortlisted) == 0 else best
    return best


@jitable
def descend(state: State, subset: Subset, run: Run) -> None:
    """Make the best swap until none gains."""
    for _ in range(subset.n):  # bounded, since rounding can make a cycle look uphill
        leaving, entering, gain = state.best_swap(subset, run.random)
        if not gain > 0 or run.stopped():
            return
        subset.swap(state, leaving, entering)
        run.consider(state, subset)
