"""The subset that a solver is working on."""

from typing import Any, Protocol

import numpy as np

from ..compiling import allocate, compiled, inline, scratch
from ..compiling.arrays import Array
from ..compiling.intrinsics import read_shared, whole_blocks, with_field
from ..compiling.rng import Random
from .constraint_state import UNCONSTRAINED, ConstraintState
from .meter import NEVER_STOPPED

MAY_LEAVE, FROZEN, MAY_ENTER = -1, 0, 1


class Follower(Protocol):
    """What a subset tells of its changes. It is a `State`."""

    def on_clear(self, subset: Subset) -> None: ...
    def on_add(self, subset: Subset, item: int) -> float: ...
    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float: ...
    def best_swap(self, subset: Subset, random: Random) -> tuple[int, int, float]: ...


@compiled
class Subset:
    """Up to k of the items 0..n-1. It is filled by `add`, then changed by `swap`.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([0, 1, 5], 2)
        >>> state, subset = problem.state(), problem.subset()
        >>> state.begin(subset, 0)
        >>> subset.clear(state)
        >>> subset.add(state, 0)
        >>> subset.add(state, 1)
        >>> subset.swap(state, 1, 2)
        >>> subset.chosen(), subset.score
        (array([0, 2]), array([5.]))
    """

    n: int
    k: int
    items: Array = scratch("n", dtype=np.int64)  # all n, the chosen ones first
    places: Array = scratch("n", dtype=np.int64)  # where each item is in `items`
    sides: Array = scratch("blocks", dtype=np.int8)  # each MAY_LEAVE, FROZEN or MAY_ENTER
    size: Array = scratch(1, dtype=np.int64, make=np.zeros)
    score: Array = scratch(1, make=np.zeros)  # the state's score of the chosen items
    rules: ConstraintState
    stop_flag: Array  # one cell, which another thread sets

    replaceable = "n", "k", "score"

    @inline
    def is_interrupted(self) -> bool:
        """Whether time is up or Ctrl-C was pressed, so that a long step should end early."""
        return read_shared(self.stop_flag) != 0

    @inline
    def chosen(self) -> Array:
        return self.items[: self.size[0]]

    @inline
    def others(self) -> Array:
        return self.items[self.size[0] : self.n]

    @inline
    def holds(self, item: int) -> bool:
        return bool(self.places[item] < self.size[0])

    @inline
    def may_add(self, item: int) -> bool:
        return not self.holds(item) and self.rules.fits(item)

    def movable(self) -> tuple[int, int]:
        """How many items may leave, and how many may enter."""
        leaving = entering = 0
        for item in range(self.n):
            leaving += self.sides[item] == MAY_LEAVE
            entering += self.sides[item] == MAY_ENTER
        return int(leaving), int(entering)

    def clear(self, state: Follower) -> None:
        for item in range(self.n):
            self.items[item] = self.places[item] = item
        for item in range(len(self.sides)):
            self.sides[item] = (
                MAY_ENTER if item < self.n and not self.rules.is_fixed(item) else FROZEN
            )
        self.rules.clear()
        self.size[0] = self.score[0] = 0
        state.on_clear(self)

    def add(self, state: Follower, item: int) -> None:
        self.exchange(self.items[self.size[0]], item)
        self.size[0] += 1
        self.sides[item] = FROZEN if self.rules.is_fixed(item) else MAY_LEAVE
        self.rules.take(item)
        self.score[0] = state.on_add(self, item)

    @inline
    def swap(self, state: Follower, leaving: int, entering: int) -> None:
        self.exchange(leaving, entering)
        self.sides[leaving], self.sides[entering] = MAY_ENTER, MAY_LEAVE
        self.rules.drop(leaving)
        self.rules.take(entering)
        self.score[0] = state.on_swap(self, leaving, entering)

    # A `FreeSubset` replaces the next four.

    @inline
    def best_move(self, state: Follower, random: Random) -> tuple[int, int, float]:
        return state.best_swap(self, random)

    @inline
    def least_gain(self) -> float:
        """What an item must gain to be worth adding."""
        return -np.inf

    def last_resort(self) -> int:
        """Any item that may be added. It is needed when infinite values make every gain NaN."""
        for item in self.others():
            if self.may_add(item):
                return int(item)
        raise ValueError("no item can be added to the subset")

    def end_construction(self, state: Any) -> None:
        pass

    @inline
    def set_frozen(self, item: int, frozen: bool) -> None:
        """Keep an item out of `State.best_swap`, or let it back in."""
        self.sides[item] = (1 - frozen) * (1 - 2 * self.holds(item))  # a side, without a branch

    @inline
    def exchange(self, one: int, other: int) -> None:
        """Let two items trade places without telling the state."""
        here, there = self.places[one], self.places[other]
        self.items[here], self.items[there] = other, one
        self.places[one], self.places[other] = there, here

    @inline
    def opened(self, index: int, n: int) -> Subset:
        """The same storage, for one list of a batch, which has n items."""
        return self.resized(n, self.rules.open(index, n, min(self.k, n)))

    @inline
    def resized(self, n: int, k: int) -> Subset:
        """The same storage, for k of the first n items."""
        return with_field(with_field(self, "n", n), "k", k)

    @inline
    def scored_in(self, score: Array) -> Subset:
        """The same storage with another cell for its score, for a state within a state."""
        return with_field(self, "score", score)


def new_subset(
    n: int, k: int, rules: ConstraintState = UNCONSTRAINED, stop_flag: Array = NEVER_STOPPED
) -> Subset:
    return allocate(Subset, n=n, k=k, blocks=whole_blocks(n), rules=rules, stop_flag=stop_flag)
