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

from ..core.run import HUGE, Run

_BISECTIONS = 5
# At a rate of 1, one spread of the costs is charged one standard deviation of the gains.
_FIRST_RATE, _FIRST_FACTOR = 1.0, 4.0


@jitable
def offer_paced_subsets(state: State, subset: Subset, run: Run) -> None:
    """Build a subset at each rate that bisection tries. Call `rules.price_spent_budgets` first."""
    rate, factor = _FIRST_RATE, _FIRST_FACTOR
    for _ in range(_BISECTIONS):
        lasts = build_at(state, subset, run, rate)
        rate, factor = rate / factor if lasts else rate * factor, np.sqrt(factor)


@jitable
def build_at(state: State, subset: Subset, run: Run, rate: float) -> bool:
    """Build one subset. Return whether the budget lasted: only the final pick may pass over a
    better item for being too dear."""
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
    """The best item that fits, whether it beats all that are too dear, and the standard
    deviation of the gains."""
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
        if abs(gain) < HUGE:
            count, step = count + 1, gain - mean
            mean += step / count
            squares += step * (gain - mean)
    return best, highest >= dearest, np.sqrt(max(squares, 0.0) / max(count, 1))
