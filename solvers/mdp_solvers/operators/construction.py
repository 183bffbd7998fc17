"""Greedy and randomised greedy construction."""

import numpy as np

from mdp_problems.compiling import jitable
from mdp_problems.compiling.arrays import Array
from mdp_problems.core.constraint_state import NO_ITEM
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset

from ..core.run import Run
from .pacing import offer_paced_subsets


@jitable
def start(state: State, subset: Subset, run: Run) -> bool:
    """Fill the subset with the caller's best start, or else greedily. False if stopped."""
    if not len(run.initial):
        is_built = build(state, subset, run, subset.items[:0], 0.0)
        if not (is_built and subset.rules.price_spent_budgets()):
            return is_built
        offer_paced_subsets(state, subset, run)
    return load(state, subset, run, run.initial[0] if len(run.initial) else run.best[: subset.k])


@jitable
def load(state: State, subset: Subset, run: Run, items: Array) -> bool:
    """Fill the subset with items that are permitted and priced already. False if stopped."""
    add_pins(state, subset)
    for item in items:
        if run.stopped():
            return False
        if item != NO_ITEM and not subset.holds(item):
            subset.add(state, item)
    run.consider(state, subset)
    return True


@jitable
def add_pins(state: State, subset: Subset) -> None:
    subset.clear(state)
    for place in range(subset.rules.pins()):
        subset.add(state, subset.rules.feasible_item(place))


@jitable
def build(state: State, subset: Subset, run: Run, given: Array, slack: float) -> bool:
    """Fill the subset with the `given` items and then greedily. False if the run was stopped.

    Pinned items come first, and given ones that the rules do not admit are passed over.
    With `slack` above 0, each pick is random among those within that share of the gains' range.
    Under a free size, it ends once the rules are met and no item gains.
    """
    rules, k = subset.rules, subset.k
    add_pins(state, subset)
    run.afford(min(len(given), 1))  # the given items count as one evaluation
    tried = 0
    while subset.size[0] < k:
        item = given[tried] if tried < len(given) else pick(state, subset, run, slack)
        if run.stopped():
            if rules.permits(subset.items[:k]):
                run.fall_back_on(subset.items[:k])  # the picks so far, then the first other items
            elif not run.has_subset():
                rules.copy_last_page(run.best)
            return False
        if item == NO_ITEM:
            break
        tried += 1
        if rules.admits(item):
            subset.add(state, item)
    subset.end_construction(state)
    run.consider(state, subset)
    if rules.is_sure() or run.has_subset():
        return True
    rules.copy_last_page(run.best)  # no new layout was found, so use the last one that was
    return load(state, subset, run, run.best[:k])


@jitable
def pick(state: State, subset: Subset, run: Run, slack: float) -> int:
    best, highest, lowest = subset.n, subset.least_gain(), np.inf
    if not run.afford(subset.n - subset.size[0]):
        return NO_ITEM
    for item in state.contenders(subset):
        if subset.may_add(item):
            gain = state.gain_above(subset, item, -np.inf if slack > 0 else highest)
            lowest = min(lowest, gain if gain > -np.inf else np.inf)
            if gain > highest or (gain == highest and item < best):
                best, highest = item, gain
    if best == subset.n:
        return subset.last_resort()
    if slack > 0:
        floor, shortlisted = highest - slack * (highest - lowest), 0
        for item in state.contenders(subset):
            if subset.may_add(item) and state.gain(subset, item) >= floor:
                shortlisted += 1
                best = item if run.random.below(shortlisted) == 0 else best
    return best
