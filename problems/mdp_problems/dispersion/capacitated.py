"""Max-min with any number of picks, under rules: capacitated and generalized dispersion.

No two picks may be within the *bar*, which is the best value so far. The search then looks for
such picks that meet the rules, and each subset that does raises the bar.
"""

import numpy as np

from ..compiling import allocate, compiled, inline, scratch
from ..compiling.arrays import Array, copy, fill
from ..compiling.intrinsics import (
    BLOCK,
    at_least,
    either,
    larger,
    lowest_bit,
    whole_blocks,
    without_lowest_bit,
)
from ..compiling.memory import require_memory
from ..compiling.rng import Random
from ..constraints.constraints import Constraints
from ..constraints.totals import rows_of
from ..core.constraint_state import NO_ITEM
from ..core.free_subset import FreeSubset
from ..core.rounding import LOOSE_NOISE
from ..core.state import FlipState, State
from ..core.subset import FROZEN, Subset
from ..distances.reader import Distances
from .smallest_distance import SmallestDistanceState

_RAISE = 1.01  # what the price of a broken limit is multiplied by at each move
_PRICE_RANGE = 1e3
_FAR = 1e295


def new_capacitated_state(
    distances: Distances, unit: float, existing: Array, given: Constraints | None, least: int
) -> State:
    matrix, limits = rows_of(given) if given and given.rules else (None, np.zeros(0))
    if matrix is None or not (limits < 0).any():
        raise ValueError("without k, MaxMin needs a Budget or a Quota with at_least")
    n = len(existing)
    require_memory(24 * n * (len(limits) + 1), "a search with this many limits and no k")
    amounts = matrix.toarray().T.astype(np.float64)
    if least > 1 and (amounts <= limits[:, np.newaxis]).all(axis=0).any():  # one item is too few
        amounts, limits = np.vstack([amounts, -np.ones(n)]), np.append(limits, -least)
    sizes = np.abs(amounts).sum(axis=1) / np.maximum(np.count_nonzero(amounts, axis=1), 1)
    sizes[sizes == 0] = 1
    return allocate(
        _CapacitatedState,
        distances=distances,
        unit=unit,
        existing=existing,
        amounts=np.ascontiguousarray(amounts / sizes[:, np.newaxis]),
        limits=limits / sizes,
        n=n,
        room=whole_blocks(n),
        rows=len(limits),
    )


@compiled
class _CapacitatedState(SmallestDistanceState, FlipState):
    """An item that enters evicts the picks within the bar. The score rises with each record, and
    falls with the excess over the limits. Moves are priced by Lagrange multipliers, each of
    which rises for as long as its limit is broken."""

    amounts: Array  # rows × items, each row in units of its mean amount
    limits: Array
    excesses: Array = scratch("rows")  # the totals less the limits
    prices: Array = scratch("rows")
    changes: Array = scratch("rows", "n")  # what flipping an item does to the totals
    fences: Array = scratch("n")  # each item's distance to the nearest pinned or existing one
    clearances: Array = scratch("n")  # to those and to the picks, while a subset is built
    gains: Array = scratch("room")
    contending: Array = scratch("n", dtype=np.int64)
    bar: Array = scratch(1)
    records: Array = scratch(1, dtype=np.int64)
    has_clashes: Array = scratch(1, dtype=bool)  # between picks, since the bar has just risen

    def upper_bound(self, subset: FreeSubset) -> float:  # type: ignore[override]
        return self.unit * self.smallest(subset.rules.feasible_subset()[: subset.rules.pins()])

    def begin(self, subset: Subset, index: int) -> None:
        self.distances.reset(subset.n)
        self.bar[0], self.records[0] = -np.inf, 0
        fill(self.prices, 1)
        copy(self.existing, self.fences)
        for place in range(subset.rules.pins()):
            row = self.distances.row(subset.rules.feasible_item(place))
            for item in range(subset.n):
                if not subset.rules.is_fixed(item):
                    self.fences[item] = min(self.fences[item], row[item])

    def on_clear(self, subset: Subset) -> None:
        self.forget_picks()
        copy(self.fences, self.clearances)
        self.has_clashes[0] = False

    def forget_picks(self) -> None:
        for row in range(len(self.limits)):
            copy(self.amounts[row], self.changes[row])
            self.excesses[row] = -self.limits[row]

    def count(self, item: int, sign: float) -> None:
        """A pick enters or, with the sign -1, leaves."""
        distances, bar = self.distances.row(item), self.bar[0]
        for row in range(len(self.limits)):
            changes, amount = self.changes[row], sign * self.amounts[row, item]
            own = changes[item]
            for other in range(len(changes)):
                changes[other] -= either(amount, 0.0, distances[other] <= bar)
            changes[item] = own - 2 * amount
            self.excesses[row] += amount

    def contenders(self, subset: FreeSubset) -> Array:  # type: ignore[override]
        count = 0
        for item in subset.others()[: 0 if subset.rules.are_met() else subset.n]:
            self.contending[count] = item
            count += self.clearances[item] > self.bar[0]
        return self.contending[:count]

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        return float(min(self.clearances[item], _FAR))

    def on_add(self, subset: FreeSubset, item: int) -> float:  # type: ignore[override]
        if self.fences[item] <= self.bar[0] and not subset.rules.is_fixed(item):
            subset.take_out(item)
            return self.score(subset)
        self.count(item, 1.0)
        row = self.distances.row(item)
        for other in range(subset.n):
            self.clearances[other] = min(self.clearances[other], row[other])
        self.evict_around(subset, item)
        return self.after_move(subset)

    def on_drop(self, subset: FreeSubset, item: int) -> float:
        self.count(item, -1.0)
        return self.after_move(subset)

    def evict_around(self, subset: FreeSubset, item: int) -> None:
        for place in range(subset.size[0] - 1, -1, -1):
            pick = subset.items[place]
            if pick != item and self.distances.between(item, pick) <= self.bar[0]:
                self.evict(subset, pick)

    def evict(self, subset: FreeSubset, pick: int) -> None:
        if not subset.rules.is_fixed(pick):
            subset.take_out(pick)
            self.count(pick, -1.0)

    def after_move(self, subset: FreeSubset) -> float:
        for item in range(subset.n if self.has_clashes[0] else 0):
            if subset.holds(item) and self.fences[item] <= self.bar[0]:
                self.evict(subset, item)
            if subset.holds(item):
                self.evict_around(subset, item)
        self.has_clashes[0] = False
        return self.score(subset)

    def score(self, subset: FreeSubset) -> float:
        if subset.rules.are_met():
            return float(self.records[0] + 1)
        excess = 0.0
        for own in self.excesses:
            excess += max(own, 0.0)
        return float(self.records[0] + 0.5 / (1 + excess))

    def current_value(self, subset: FreeSubset) -> float:  # type: ignore[override]
        """A record counts, and the bar rises, only once the search has asked for its value."""
        if self.has_clashes[0] or not subset.rules.are_met():
            return -np.inf
        smallest = self.smallest(subset.chosen())
        if smallest == np.inf:  # a single item
            return 0.0
        self.bar[0], self.has_clashes[0] = max(self.bar[0], smallest), True
        self.records[0] += 1
        self.forget_picks()
        for pick in subset.chosen():
            self.count(pick, 1.0)
        return self.unit * smallest

    def make_up(self, subset: FreeSubset) -> None:
        if not self.records[0]:
            subset.mend(self)

    def flip_gain(self, subset: FreeSubset, item: int) -> float:
        gain = 0.0
        for row, price in enumerate(self.prices):
            gain -= price * self.changes[row, item]
        return gain if self.fences[item] > self.bar[0] else np.nan

    def best_move(self, subset: FreeSubset, random: Random) -> tuple[int, int, float]:
        """As `best_flip`, in loops that vectorise."""
        self.adapt_prices()
        gains, bar, top = self.gains, self.bar[0], -np.inf
        fill(gains, -np.inf)
        for item in range(subset.n):
            gains[item] = either(
                0.0, -np.inf, (subset.sides[item] != FROZEN) & (self.fences[item] > bar)
            )
        for row, price in enumerate(self.prices):
            changes = self.changes[row]
            for item in range(subset.n):
                gains[item] -= price * changes[item]
        for item in range(subset.n):
            top = larger(top, gains[item])
        if top == -np.inf:
            return NO_ITEM, NO_ITEM, -np.inf
        best = ties = 0
        for start in range(0, len(gains), BLOCK):
            hits = at_least(gains, start, top - LOOSE_NOISE)
            while hits:
                ties += 1
                best = best if random.below(ties) else start + lowest_bit(hits)
                hits = without_lowest_bit(hits)
        leaving, entering = subset.flip_of(best)
        return leaving, entering, float(gains[best])

    def adapt_prices(self) -> None:
        dearest = 0.0
        for row, excess in enumerate(self.excesses):
            self.prices[row] *= _RAISE if excess > 0 else 1.0
            dearest = max(dearest, self.prices[row])
        for row, price in enumerate(self.prices):
            self.prices[row] = max(price / dearest, 1 / _PRICE_RANGE)
