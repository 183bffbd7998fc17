"""Gains for any score that is a sum of weights over the chosen pairs."""

import numpy as np

from .arrays import Array, fill
from .distances import Distances
from .jit import compiled, inline, options
from .jit.intrinsics import BLOCK, at_least, at_most, lowest_bit, whole_blocks
from .rng import Random
from .state import NO_ITEM, State
from .subset import MAY_ENTER, MAY_LEAVE, Subset

_REACH_DECAY = 0.98
_CEILINGS = {"int16": 2.0**15 - 1, "int32": 2.0**31 - 1, "float64": 1e308}


@compiled
class Gains:
    """Each item's summed weight towards the chosen items, and scratch for finding the best swap."""

    of: Array
    ceiling: float  # above any gain, and within their type
    step: float  # the least difference between two gains: 1 for integers, else 0
    entering: Array
    leaving: Array
    reach: Array  # one cell: how far from the extreme gains recent best swaps were

    @options(fastmath={"nnan", "nsz", "ninf"}, forceinline=True)
    def extremes(self, sides: Array) -> tuple[float, float]:
        """The highest gain that may enter and the lowest that may leave."""
        # Without the casts Numba would widen each step, and fewer would fit in a vector.
        narrow = self.of.dtype.type
        low, high = narrow(-self.ceiling), narrow(self.ceiling)
        top, bottom = low, high
        for item in range(len(sides)):
            gain, side = self.of[item], sides[item]
            if_entering = gain if side > 0 else low
            if_leaving = gain if side < 0 else high
            top = if_entering if if_entering > top else top
            bottom = if_leaving if if_leaving < bottom else bottom
        return float(top), float(bottom)

    @inline
    def gather(self, sides: Array, floor: float, ceiling: float) -> tuple[Array, Array]:
        """The items that may enter with a gain from `floor`, or leave with one up to `ceiling`."""
        floor, ceiling = max(floor, -self.ceiling), min(ceiling, self.ceiling)
        entering = leaving = 0
        for start in range(0, len(sides), BLOCK):
            hits = at_least(self.of, start, floor) & at_least(sides, start, MAY_ENTER)
            hits |= at_most(self.of, start, ceiling) & at_most(sides, start, MAY_LEAVE)
            while hits:
                item = start + lowest_bit(hits)
                hits &= hits - 1
                self.entering[entering] = self.leaving[leaving] = item
                entering += sides[item] == MAY_ENTER
                leaving += sides[item] == MAY_LEAVE
        return self.entering[:entering], self.leaving[:leaving]


def new_gains(n: int, largest_whole: float = np.inf) -> Gains:
    """Gains in the narrowest type for whole numbers up to `largest_whole`, or else in float64."""
    fitting = (kind for kind, limit in _CEILINGS.items() if largest_whole < limit)
    dtype = next(fitting, "float64")
    ceiling, step = _CEILINGS[dtype], float(dtype != "float64")
    scratch = np.empty(n + 1, np.int32), np.empty(n + 1, np.int32), np.zeros(1)
    return Gains(np.zeros(whole_blocks(n), dtype), ceiling, step, *scratch)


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

    def reset(self, subset: Subset) -> None:
        self.distances.reset(subset.n)
        self.gains.reach[0] = 0

    def begin(self, subset: Subset, index: int) -> None:
        self.reset(subset)

    def is_settled(self, subset: Subset) -> bool:
        return subset.k == subset.n or subset.k == 1

    def on_clear(self, subset: Subset) -> None:
        fill(self.gains.of, 0)

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        return float(self.gains.of[item])

    @inline
    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        lost = self.weight(self.distances.between(leaving, entering))
        return float(self.gains.of[entering]) - float(self.gains.of[leaving]) - lost

    def on_add(self, subset: Subset, item: int) -> float:
        return self.add_weights(subset, item)

    @inline
    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        return self.swap_weights(subset, leaving, entering)

    @inline
    def add_weights(self, subset: Subset, item: int) -> float:
        gains, narrow, row = self.gains.of, self.gains.of.dtype.type, self.distances.row(item)
        own = gains[item]
        for other in range(subset.n):
            gains[other] += narrow(self.weight(row[other]))
        gains[item] = own
        return float(subset.score[0] + own)

    @inline
    def swap_weights(self, subset: Subset, leaving: int, entering: int) -> float:
        gains, narrow = self.gains.of, self.gains.of.dtype.type
        lost, won = self.distances.row(leaving), self.distances.row(entering)
        mutual = self.weight(lost[entering])
        before, after = gains[leaving], gains[entering] - mutual
        for item in range(subset.n):
            gains[item] += narrow(self.weight(won[item])) - narrow(self.weight(lost[item]))
        gains[leaving], gains[entering] = before + mutual, after
        return float(subset.score[0] + (float(after) - float(before)))

    def best_swap(self, subset: Subset, random: Random) -> tuple[int, int, float]:
        """Try only pairs near the extreme gains, and reach further if the best could be there."""
        gains = self.gains
        top, bottom = gains.extremes(subset.sides)
        best_leaving, best_entering, best_gain = NO_ITEM, NO_ITEM, -np.inf
        if top == -gains.ceiling or bottom == gains.ceiling:
            return best_leaving, best_entering, best_gain
        least = self.least_weight()
        ideal = top - bottom - least
        reach = gains.reach[0] * _REACH_DECAY
        while True:
            ins, outs = gains.gather(subset.sides, top - reach, bottom + reach)
            # Starting anywhere breaks ties at random.
            first_in, first_out = random.below(len(ins)), random.below(len(outs))
            for out_index in range(-first_out, len(outs) - first_out):
                leaving = int(outs[out_index])
                cost = gains.of[leaving] + least
                for in_index in range(-first_in, len(ins) - first_in):
                    if top - cost <= best_gain:
                        break
                    entering = int(ins[in_index])
                    if gains.of[entering] - cost > best_gain:
                        gain = self.swap_gain(subset, leaving, entering)
                        if gain > best_gain:
                            best_leaving, best_entering, best_gain = leaving, entering, gain
            needed = ideal - best_gain - gains.step
            if needed <= reach:
                gains.reach[0] = reach
                return best_leaving, best_entering, best_gain
            reach = needed

    def total_distance(self, items: Array) -> float:
        total = 0.0
        for index in range(1, len(items)):
            towards_earlier = 0.0
            for earlier in range(index):
                towards_earlier += self.distances.between(items[index], items[earlier])
            total += towards_earlier
        return total
