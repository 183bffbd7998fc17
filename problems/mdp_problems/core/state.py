"""What a solver sees of a problem: values and gains."""

import numpy as np

from ..compiling import inline
from ..compiling.arrays import Array
from ..compiling.rng import Random
from .constraint_state import EMPTY, NO_ITEM
from .free_subset import FreeSubset
from .subset import FROZEN, MAY_ENTER, MAY_LEAVE, Subset


class State:
    """One search's view of a problem, on the items 0..n-1. Higher is always better.

    Only `value` is required. The rest fall back on it, and a state overrides those that it can do
    faster. Decorated with `compiled`, it runs in Numba.

    Solvers steer by a subset's *score*, and gains are changes of the score. It is the value unless
    a state knows a better guide, in which case it overrides `current_value` and `gains_are_exact`.

    Example:
        >>> import mdp, numpy as np
        >>> mdp.MaxSum([[0, 3], [3, 0]], 2).state().value(np.array([0, 1]))
        3.0
    """

    def value(self, items: Array) -> float:
        """The objective of 1 to k distinct items in any order, from scratch."""
        raise NotImplementedError

    def checked_value(self, items: Array) -> float:
        value = float(self.value(items))
        if value != value:
            raise ValueError("the problem's value of a subset is NaN")
        return value

    def change_from(self, score: float, items: Array) -> float:
        """The value of `items` less a score. Between two infinite ones, nothing changes."""
        value = self.checked_value(items)
        return 0.0 if value == score else float(value - score)

    def upper_bound(self, subset: Subset) -> float:
        """A value that no subset exceeds, and at which any search may stop."""
        return np.inf

    def begin(self, subset: Subset, index: int) -> None:
        """Get ready for a search. `index` tells the problems of a batch apart."""

    def is_settled(self, subset: Subset) -> bool:
        """Whether the first k items are known to be optimal without any search."""
        return subset.k == subset.n

    def gains_are_exact(self) -> bool:
        """Whether the score moves in step with the value, so that gains can be checked by it."""
        return True

    def on_clear(self, subset: Subset) -> None:
        """The subset was emptied."""

    def on_add(self, subset: Subset, item: int) -> float:
        """`item` was added. Return the new score."""
        return self.checked_value(subset.chosen())

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        """A swap was made in a full subset. Return the new score."""
        return self.checked_value(subset.chosen())

    def current_value(self, subset: Subset) -> float:
        """The value of a full subset, or anything lower if a subset since `begin` was as good."""
        return float(subset.score[0])

    def contenders(self, subset: Subset) -> Array:
        """The items worth adding. Any that no optimal subset needs may be left out."""
        return subset.others()

    def gain(self, subset: Subset, item: int) -> float:
        """How attractive it is to add `item`."""
        if subset.is_interrupted():
            return -np.inf
        displaced = subset.items[subset.size[0]]
        subset.exchange(displaced, item)
        gain = self.change_from(subset.score[0], subset.items[: subset.size[0] + 1])
        subset.exchange(displaced, item)
        return gain

    @inline
    def gain_above(self, subset: Subset, item: int, floor: float) -> float:
        """The gain or, if that is below `floor`, anything else that is."""
        return self.gain(subset, item)

    def swap_ceiling(self, subset: Subset, entering: int) -> float:
        """No swap that brings this item in gains more."""
        return np.inf

    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        """What a swap would add to the score of a full subset."""
        subset.exchange(leaving, entering)
        gain = self.change_from(subset.score[0], subset.chosen())
        subset.exchange(leaving, entering)
        return gain

    def best_swap(self, subset: Subset, random: Random) -> tuple[int, int, float]:
        """The best (leaving, entering, gain) that is neither frozen nor against the rules.

        Without one, the items are `NO_ITEM`.
        """
        best_leaving, best_entering, best_gain, ties = NO_ITEM, NO_ITEM, -np.inf, 0
        for entering in self.contenders(subset):
            if (
                subset.sides[entering] != MAY_ENTER
                or self.swap_ceiling(subset, entering) < best_gain
            ):
                continue
            for leaving in subset.chosen():
                if subset.is_interrupted():
                    return best_leaving, best_entering, best_gain
                if subset.sides[leaving] == MAY_LEAVE and subset.rules.allows(leaving, entering):
                    gain = self.swap_gain(subset, leaving, entering)
                    ties = 1 if gain > best_gain else ties + (gain == best_gain)
                    if gain >= best_gain and random.below(ties) == 0:
                        best_leaving, best_entering, best_gain = leaving, entering, gain
        return best_leaving, best_entering, best_gain

    def best_swap_for(self, subset: Subset, entering: int, floor: float) -> tuple[int, float]:
        """The best item to leave for this one, or `NO_ITEM`, and the gain. If that is below
        `floor`, it may be anything else that is."""
        best_leaving, best_gain = NO_ITEM, -np.inf
        for leaving in subset.chosen():
            if subset.rules.allows(leaving, entering) and not subset.is_interrupted():
                gain = self.swap_gain(subset, leaving, entering)
                if gain > best_gain:
                    best_leaving, best_gain = leaving, gain
        return best_leaving, best_gain

    # Under a free size, any permitted subset counts as full, and `gain` is what an item adds.

    def on_drop(self, subset: FreeSubset, item: int) -> float:
        """`item` was dropped. Return the new score."""
        return self.checked_value(subset.chosen())

    def drop_gain(self, subset: FreeSubset, item: int) -> float:
        """What dropping a chosen item would add to the score."""
        last = subset.items[subset.size[0] - 1]
        subset.exchange(last, item)
        gain = self.change_from(subset.score[0], subset.items[: subset.size[0] - 1])
        subset.exchange(last, item)
        return gain

    def move_gain(self, subset: FreeSubset, leaving: int, entering: int) -> float:
        """Either item may be `EMPTY`. It is NaN for a move that is against the rules."""
        if not subset.rules.allows(leaving, entering):
            return np.nan
        if leaving == EMPTY:
            return self.gain(subset, entering)
        if entering == EMPTY:
            return self.drop_gain(subset, leaving)
        return self.swap_gain(subset, leaving, entering)

    def random_move(self, subset: FreeSubset, random: Random) -> tuple[int, int]:
        """A flip of a random item or, as often, a swap."""
        size = subset.size[0]
        if random.below(2) or not 0 < size < subset.n:
            return subset.flip_of(random.below(subset.n))
        return subset.items[random.below(size)], subset.items[size + random.below(subset.n - size)]

    def best_move(self, subset: FreeSubset, random: Random) -> tuple[int, int, float]:
        """As `best_swap`, but it may also add or drop."""
        flip, swap = self.best_flip(subset, random), self.best_swap(subset, random)
        return swap if swap[2] > flip[2] or flip[0] == NO_ITEM else flip

    def best_flip(self, subset: FreeSubset, random: Random) -> tuple[int, int, float]:
        """The scan starts at a random item, which breaks ties."""
        best_leaving, best_entering, best_gain = NO_ITEM, NO_ITEM, -np.inf
        item = random.below(subset.n)
        for _ in range(subset.n):
            item = item - 1 if item else subset.n - 1
            if subset.sides[item] != FROZEN and not subset.is_interrupted():
                leaving, entering = subset.flip_of(item)
                gain = self.move_gain(subset, leaving, entering)
                if gain > best_gain or (gain == best_gain and best_leaving == NO_ITEM):
                    best_leaving, best_entering, best_gain = leaving, entering, gain
        return best_leaving, best_entering, best_gain

    def make_up(self, subset: FreeSubset) -> None:
        """A construction has ended, or was cut short. Make the subset a permitted one."""
        subset.mend(self)


class FlipState(State):
    """For a free size: each move adds or drops one item, and `on_add` may evict others."""

    def flip_gain(self, subset: FreeSubset, item: int) -> float:
        """Roughly what the move and its evictions would add to the score; NaN if it is barred."""
        raise NotImplementedError

    def gains_are_exact(self) -> bool:
        return False

    @inline
    def move_gain(self, subset: FreeSubset, leaving: int, entering: int) -> float:
        item = max(leaving, entering)
        return np.nan if subset.rules.is_fixed(item) else self.flip_gain(subset, item)

    def random_move(self, subset: FreeSubset, random: Random) -> tuple[int, int]:
        return subset.flip_of(random.below(subset.n))

    def best_move(self, subset: FreeSubset, random: Random) -> tuple[int, int, float]:
        return self.best_flip(subset, random)

    @inline
    def best_swap_for(self, subset: FreeSubset, entering: int, floor: float) -> tuple[int, float]:  # type: ignore[override]
        return EMPTY, self.move_gain(subset, EMPTY, entering)
