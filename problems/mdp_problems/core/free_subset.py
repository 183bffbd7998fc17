"""A subset whose size is free: k is its capacity, and a move may add or drop."""

from typing import Any, Protocol

import numpy as np

from ..compiling import allocate, compiled, inline, scratch
from ..compiling.arrays import Array
from ..compiling.intrinsics import whole_blocks
from ..compiling.rng import Random
from .constraint_state import EMPTY, NO_ITEM
from .rounding import TINY
from .subset import Subset

_MOST_MOVED = 64


class FreeRules(Protocol):
    """What a free subset asks of its rules, beside the questions of a `ConstraintState`."""

    def are_met(self) -> bool: ...
    def feasible_subset(self) -> Array: ...


@compiled
class FreeSubset(Subset):
    """A state may follow up a move with `take_in` and `take_out`, as by evicting a conflict."""

    rules: Any  # a ConstraintState with FreeRules
    moved: Array = scratch(_MOST_MOVED, dtype=np.int64)  # the first items that the last move moved
    moved_count: Array = scratch(1, dtype=np.int64, make=np.zeros)

    def movable(self) -> tuple[int, int]:
        """An empty place counts on either side."""
        leaving, entering = Subset.movable(self)
        return leaving + 1, entering + 1

    def add(self, state: Any, item: int) -> None:
        if not self.holds(item):
            self.take_in(item)
            self.score[0] = state.on_add(self, item)

    def drop(self, state: Any, item: int) -> None:
        self.take_out(item)
        self.score[0] = state.on_drop(self, item)

    def swap(self, state: Any, leaving: int, entering: int) -> None:
        """Either item may be `EMPTY`."""
        self.moved_count[0] = 0
        if leaving == EMPTY:
            self.add(state, entering)
        elif entering == EMPTY:
            self.drop(state, leaving)
        else:
            self.take_out(leaving)
            self.take_in(entering)
            self.score[0] = state.on_swap(self, leaving, entering)

    def take_in(self, item: int) -> None:
        """Add an item without telling the state."""
        self.change_sides(item, self.size[0])
        self.size[0] += 1
        self.rules.take(item)

    def take_out(self, item: int) -> None:
        self.size[0] -= 1
        self.change_sides(item, self.size[0])
        self.rules.drop(item)

    @inline
    def change_sides(self, item: int, place: int) -> None:
        self.exchange(self.items[place], item)
        self.sides[item] = -self.sides[item]  # so a frozen item stays frozen
        if self.moved_count[0] < _MOST_MOVED:
            self.moved[self.moved_count[0]] = item
            self.moved_count[0] += 1

    @inline
    def flip_of(self, item: int) -> tuple[int, int]:
        """The move that drops a chosen item, or adds another."""
        return (item, EMPTY) if self.holds(item) else (EMPTY, item)

    @inline
    def best_move(self, state: Any, random: Random) -> tuple[int, int, float]:
        move: tuple[int, int, float] = state.best_move(self, random)
        return move

    @inline
    def least_gain(self) -> float:
        return TINY if self.rules.are_met() else -np.inf

    def last_resort(self) -> int:
        return NO_ITEM

    @inline
    def end_construction(self, state: Any) -> None:
        state.make_up(self)

    def mend(self, state: Any) -> None:
        """If it breaks a rule, replace it by the subset that is known to break none."""
        if not self.rules.are_met():
            self.clear(state)
            for item in self.rules.feasible_subset():
                self.add(state, item)


def new_free_subset(n: int, k: int, rules: FreeRules, stop_flag: Array) -> FreeSubset:
    return allocate(FreeSubset, n=n, k=k, blocks=whole_blocks(n), rules=rules, stop_flag=stop_flag)
