"""The bookkeeping of a depth-first search that forces an item in, and then bans it."""

import numpy as np

from ..compiling import compiled, inline, plain_loops, scratch
from ..compiling.arrays import Array, fill, keep_highest
from .constraint_state import ConstraintState

FREE, FORCED, BANNED = range(3)
_DEPTH, _FORCED = range(2)


@compiled
class Tree:
    status: Array = scratch("n", dtype=np.int8, make=np.zeros)  # of each item
    trail: Array = scratch("n", dtype=np.int64)  # the items decided, in order
    bounds: Array = scratch("n")  # of the node at which each was forced
    counts: Array = scratch(2, dtype=np.int64, make=np.zeros)
    forced: Array = scratch("n", dtype=np.int64)

    def restart(self, rules: ConstraintState) -> None:
        fill(self.status, FREE)
        fill(self.counts, 0)
        rules.clear()
        for place in range(rules.pins()):
            self.force(rules, rules.feasible_item(place), -np.inf)

    @inline
    def ban_misfits(self, rules: ConstraintState, n: int) -> None:
        for item in range(n if rules.binds() else 0):
            if self.status[item] == FREE and not rules.fits(item):
                self.decide(item, BANNED)

    @inline
    def forced_items(self) -> Array:
        return self.forced[: self.counts[_FORCED]]

    def force(self, rules: ConstraintState, item: int, bound: float) -> None:
        rules.take(item)
        self.bounds[self.counts[_DEPTH]] = bound
        self.forced[self.counts[_FORCED]] = item
        self.counts[_FORCED] += 1
        self.decide(item, FORCED)

    @inline
    def decide(self, item: int, status: int) -> None:
        self.status[item], self.trail[self.counts[_DEPTH]] = status, item
        self.counts[_DEPTH] += 1

    def backtrack(self, rules: ConstraintState, to_beat: float) -> bool:
        """Ban the last forced item whose branch could still win. False if there is none."""
        while self.counts[_DEPTH]:
            self.counts[_DEPTH] -= 1
            item = self.trail[self.counts[_DEPTH]]
            was_forced = self.status[item] == FORCED
            self.status[item] = FREE
            self.counts[_FORCED] -= was_forced
            if was_forced:
                rules.drop(item)
            if was_forced and self.bounds[self.counts[_DEPTH]] > to_beat:
                self.decide(item, BANNED)
                return True
        return False

    def linear_bound(self, constant: float, slopes: Array, picks: Array, to_beat: float) -> float:
        """Fill `picks` with the free items of highest slope, best first, and add up their slopes.

        Items are banned if taking one of them instead could not win.
        """
        bound = constant + self.pick_highest(slopes, picks)
        if bound > to_beat:
            self.ban_below(slopes, slopes[picks[-1]] - (bound - to_beat))
        return bound

    def pick_highest(self, slopes: Array, picks: Array) -> float:
        count = 0
        for item in range(len(self.status)):
            if self.status[item] == FREE:
                count = keep_highest(picks, count, item, slopes)
        total = 0.0 if count == len(picks) else -np.inf
        for item in picks[:count]:
            total += slopes[item]
        return total

    def ban_below(self, slopes: Array, floor: float) -> None:
        for item in range(len(self.status)):
            if self.status[item] == FREE and slopes[item] < floor:
                self.decide(item, BANNED)

    @plain_loops
    def open_bound(self, here: float) -> float:
        """The bound on all that is unexplored, given the bound of the present node."""
        for depth in range(self.counts[_DEPTH]):
            if self.status[self.trail[depth]] == FORCED:
                here = max(here, self.bounds[depth])
        return here
