"""Steps that several algorithms share."""

import numpy as np

from mdp_problems.compiling import jitable
from mdp_problems.compiling.arrays import Array
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset

from ..core.run import Run


@jitable
def build(state: State, subset: Subset, run: Run, given: Array, slack: float) -> bool:
    """Fill the subset with the `given` items and then greedily. False if the run was stopped.

    Pinned items come first, and given ones that the rules do not admit are passed over.
    With `slack` above 0, each pick is random among those within that share of the gains' range.
    """
    rules, k = subset.rules, subset.k
    subset.clear(state)
    for place in range(rules.pins()):
        subset.add(state, rules.witness(place))
    tried = 0
    while subset.size[0] < k:
        if run.stopped():
            # A part made up with any items is better than nothing.
            if run.value[0] == -np.inf and rules.permits(subset.items[:k]):
                run.offer(subset.items[:k], state.value(subset.items[:k]))
            return False
        item = given[tried] if tried < len(given) else pick(state, subset, run, slack)
        tried += 1
        if rules.admits(item):
            subset.add(state, item)
    run.consider(state, subset)
    return True


@jitable
def pick(state: State, subset: Subset, run: Run, slack: float) -> int:
    best, highest, lowest = subset.n, -np.inf, np.inf
    for item in state.contenders(subset):
        if subset.may_add(item):
            gain = state.gain_above(subset, item, -np.inf if slack > 0 else highest)
            lowest = min(lowest, gain)
            if gain > highest or (gain == highest and item < best):
                best, highest = item, gain
    if slack > 0:
        floor, shortlisted = highest - slack * (highest - lowest), 0
        for item in state.contenders(subset):
            if subset.may_add(item) and state.gain(subset, item) >= floor:
                shortlisted += 1
                best = item if run.random.below(shortlisted) == 0 else best
    return best


@jitable
def descend(state: State, subset: Subset, run: Run, most: int) -> None:
    """Make the best swap until none gains. Rounding can make a cycle look uphill, hence `most`."""
    for _ in range(min(most, subset.n)):
        leaving, entering, gain = state.best_swap(subset, run.random)
        if not gain > 0 or run.stopped():
            return
        subset.swap(state, leaving, entering)
        run.consider(state, subset)
