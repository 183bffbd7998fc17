"""Gains for any score that is a sum of weights over the chosen pairs."""

import numpy as np

from ..compiling import allocate, compiled, inline, scratch
from ..compiling.arrays import Array, aligned_zeros, fill
from ..compiling.intrinsics import (
    BLOCK,
    at_least,
    at_most,
    either,
    larger,
    lowest_bit,
    smaller,
    whole_blocks,
    without_lowest_bit,
)
from ..compiling.rng import Random
from ..core.constraint_state import NO_ITEM
from ..core.state import State
from ..core.subset import MAY_ENTER, MAY_LEAVE, Subset
from ..distances.reader import Distances

_REACH_DECAY = 0.98
_CEILINGS: dict[type, float] = {np.int16: 2.0**15 - 1, np.int32: 2.0**31 - 1, np.float64: 1e308}


@compiled
class Gains:
    """Each item's summed weight towards the chosen items, and scratch for finding the best swap."""

    of: Array
    ceiling: float  # above any gain, and within their type
    step: float  # the least difference between two gains: 1 for integers, else 0
    hits: Array = scratch("blocks", 2, dtype=np.int64)  # a block's start and a mask of its items
    entering: Array = scratch("room", dtype=np.int32)
    leaving: Array = scratch("room", dtype=np.int32)
    # How far from the extreme gains recent best swaps were.
    reach: Array = scratch(1, make=np.zeros)

    @inline
    def extremes(self, sides: Array) -> tuple[float, float]:
        """The highest gain that may enter and the lowest that may leave."""
        # Without the casts Numba would widen each step, and fewer would fit in a vector.
        narrow = self.of.dtype.type
        low, high = narrow(-self.ceiling), narrow(self.ceiling)
        top, bottom = low, high
        for item in range(len(sides)):
            gain, side = self.of[item], sides[item]
            top = larger(top, either(gain, low, side > 0))
            bottom = smaller(bottom, either(gain, high, side < 0))
        return float(top), float(bottom)

    @inline
    def gather(self, sides: Array, floor: float, ceiling: float) -> tuple[Array, Array]:
        """The items that may enter with a gain from `floor`, or leave with one up to `ceiling`."""
        floor, ceiling = max(floor, -self.ceiling), min(ceiling, self.ceiling)
        # Where the hits are cannot be predicted, so neither loop branches on it.
        blocks = 0
        for start in range(0, len(sides), BLOCK):
            hits = at_least(self.of, start, floor) & at_least(sides, start, MAY_ENTER)
            hits |= at_most(self.of, start, ceiling) & at_most(sides, start, MAY_LEAVE)
            self.hits[blocks, 0], self.hits[blocks, 1] = start, hits
            blocks += hits != 0
        entering = leaving = block = 0
        while block < blocks:
            hits = int(self.hits[block, 1])
            item = self.hits[block, 0] + lowest_bit(hits)
            self.hits[block, 1] = hits = without_lowest_bit(hits)
            block += hits == 0
            self.entering[entering] = self.leaving[leaving] = item
            entering += sides[item] == MAY_ENTER
            leaving += sides[item] == MAY_LEAVE
        return self.entering[:entering], self.leaving[:leaving]

    @inline
    def any_with(self, gain: float, items: Array, random: Random) -> int:
        """A random one of the items that have this gain."""
        ties = 0
        for item in items:
            ties += self.of[item] == gain
        wanted, found = random.below(ties), items[0]
        for item in items:
            found = either(item, found, wanted >= 0)
            wanted -= self.of[item] == gain
        return int(found)


def new_gains(n: int, largest_whole: float = np.inf) -> Gains:
    """Gains in the narrowest type for whole numbers up to `largest_whole`, or else in float64."""
    dtype: type[np.number] = np.float64
    if largest_whole < _CEILINGS[np.int32]:
        dtype = np.int16 if largest_whole < _CEILINGS[np.int16] else np.int32
    length, ceiling, step = whole_blocks(n), _CEILINGS[dtype], float(dtype is not np.float64)
    of = aligned_zeros(length, dtype)
    return allocate(Gains, of=of, ceiling=ceiling, step=step, blocks=length // BLOCK, room=n + 1)


@compiled
class PairwiseState(State):
    """Swapping u for v gains g[v] − g[u] − w(u, v), and updates g from two rows."""

    distances: Distances
    gains: Gains

    def weight(self, distance: float) -> float:
        """What a chosen pair at this distance adds to the score."""
        raise NotImplementedError

    def least_weight(self) -> float:
        raise NotImplementedError

    @inline
    def pair_weight(self, one: int, other: int) -> float:
        return self.weight(self.distances.between(one, other))

    def begin(self, subset: Subset, index: int) -> None:
        self.distances.reset(subset.n)
        self.gains.reach[0] = 0

    def is_settled(self, subset: Subset) -> bool:
        return subset.k == subset.n or (subset.k == 1 and not subset.rules.binds())

    def on_clear(self, subset: Subset) -> None:
        fill(self.gains.of, 0)

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        return float(self.gains.of[item])

    @inline
    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        lost = self.pair_weight(leaving, entering)
        return float(self.gains.of[entering]) - float(self.gains.of[leaving]) - lost

    @inline
    def on_add(self, subset: Subset, item: int) -> float:
        gains, narrow, row = self.gains.of, self.gains.of.dtype.type, self.distances.row(item)
        own = gains[item]
        for other in range(subset.n):
            gains[other] += narrow(self.weight(row[other]))
        gains[item] = own
        return float(subset.score[0] + own)

    @inline
    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        gains, narrow = self.gains.of, self.gains.of.dtype.type
        lost, won = self.distances.row(leaving), self.distances.row(entering)
        mutual = self.weight(lost[entering])
        before, after = gains[leaving], gains[entering] - mutual
        for item in range(subset.n):
            gains[item] += narrow(self.weight(won[item])) - narrow(self.weight(lost[item]))
        gains[leaving], gains[entering] = before + mutual, after
        return float(subset.score[0] + (float(after) - float(before)))

    @inline
    def sides_in_play(self, subset: Subset) -> Array:
        """The subset's `sides`, in which a subclass may freeze the items that it need not try."""
        return subset.sides

    def best_swap(self, subset: Subset, random: Random) -> tuple[int, int, float]:
        """Try only pairs near the extreme gains, and reach further if the best could be there."""
        gains, sides = self.gains, self.sides_in_play(subset)
        top, bottom = gains.extremes(sides)
        if top == -gains.ceiling or bottom == gains.ceiling:
            return NO_ITEM, NO_ITEM, -np.inf
        least, reach = self.least_weight(), gains.reach[0] * _REACH_DECAY
        while True:
            ins, outs = gains.gather(sides, top - reach, bottom + reach)
            best_in = gains.any_with(top, ins, random)
            best_out = gains.any_with(bottom, outs, random)
            best = self.swap_gain(subset, best_out, best_in)
            if not subset.rules.allows(best_out, best_in):
                best_out, best_in, best = NO_ITEM, NO_ITEM, -np.inf
            for leaving in outs:
                cost = gains.of[leaving] + least
                for entering in ins if top - cost > best else ins[:0]:
                    if gains.of[entering] - cost > best and subset.rules.allows(leaving, entering):
                        gain = self.swap_gain(subset, leaving, entering)
                        if gain > best:
                            best_out, best_in, best = leaving, entering, gain
            needed = top - bottom - least - best - gains.step
            if needed <= reach:
                gains.reach[0] = reach if reach < np.inf else min(max(needed, 0), gains.ceiling)
                return best_out, best_in, best
            reach = needed

    def total_distance(self, items: Array) -> float:
        if self.least_weight() < 0:
            return self.compensated_total(items)
        total = 0.0
        for index in range(1, len(items)):
            towards_earlier = 0.0
            for earlier in range(index):
                towards_earlier += self.distances.between(items[index], items[earlier])
            total += towards_earlier
        return total

    def compensated_total(self, items: Array) -> float:
        """The total distance by Neumaier's summation, which survives huge terms that cancel."""
        total = lost = 0.0
        for index in range(1, len(items)):
            for earlier in items[:index]:
                distance = self.distances.between(items[index], earlier)
                before, total = total, total + distance
                is_larger = abs(before) >= abs(distance)
                lost += (before - total) + distance if is_larger else (distance - total) + before
        return total + lost
