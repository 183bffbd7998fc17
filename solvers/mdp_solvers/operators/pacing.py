"""Greedy construction that makes a budget last.

Plain greedy spends it on the first picks and fills up with the cheapest items, which single swaps
cannot mend. So each gain is charged a Lagrange multiplier times the item's cost, and bisection
looks for the least multiplier at which the budget lasts until the final pick.
"""

import numpy as np

from mdp_problems.compiling import jitable
from mdp_problems.core.constraint_state import NO_ITEM
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset

from ..core.run import Run

_HUGE = 1e150  # beyond which squares overflow
_BISECTIONS = 5
_FIRST_RATE, _FIRST_FACTOR = 1.0, 4.0  # in deviations of the gains for one spread of the costs


@jitable
def offer_paced_subsets(state: State, subset: Subset, run: Run) -> None:
    """After `rules.price_spent_budgets`."""
    rate, factor = _FIRST_RATE, _FIRST_FACTOR
    for _ in range(_BISECTIONS):
        lasts = build_at(state, subset, run, rate)
        rate, factor = rate / factor if lasts else rate * factor, np.sqrt(factor)


@jitable
def build_at(state: State, subset: Subset, run: Run, rate: float) -> bool:
    """Return whether no pick but the last had to pass over an item that was too dear."""
    rules, lasts, deviation = subset.rules, True, np.nan
    subset.clear(state)
    for place in range(rules.pins()):
        subset.add(state, rules.feasible_item(place))
    while subset.size[0] < subset.k:
        if not run.afford(subset.n - subset.size[0]) or run.stopped():
            return True
        is_measured = not np.isnan(deviation)
        item, is_best, deviation = charged_pick(
            state, subset, rate * deviation if is_measured else 0.0
        )
        if item == NO_ITEM:
            return True
        if is_measured and rules.admits(item):
            subset.add(state, item)
            lasts &= is_best or subset.size[0] == subset.k
    run.consider(state, subset)
    return lasts


@jitable
def charged_pick(state: State, subset: Subset, multiplier: float) -> tuple[int, bool, float]:
    """The best that fits, whether it beats all that are too dear, and the gains' deviation."""
    rules, best, highest, dearest = subset.rules, NO_ITEM, -np.inf, -np.inf
    count, mean, squares = 0, 0.0, 0.0
    for item in state.contenders(subset):
        fits = subset.may_add(item)
        if not (fits or rules.is_too_dear(item)):
            continue
        gain = state.gain(subset, item)
        charged = gain - multiplier * rules.cost_penalty(item)
        if not fits:
            dearest = max(dearest, charged)
        elif charged > highest:
            best, highest = item, charged
        if abs(gain) < _HUGE:
            count, step = count + 1, gain - mean
            mean += step / count
            squares += step * (gain - mean)
    return best, highest >= dearest, np.sqrt(max(squares, 0.0) / max(count, 1))
