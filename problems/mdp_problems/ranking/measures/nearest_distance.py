"""Diversity as the mean distance from each of a list's items to the nearest other one, existing
items included. A blank item counts as 0 and is nobody's neighbour."""

import numpy as np

from ...compiling import allocate, compiled, inline, jitable, scratch, scratch_record
from ...compiling.arrays import Array, copy, fill
from ...core.constraint_state import NO_ITEM
from ...core.subset import Subset
from ...distances.two_nearest import Nearest
from ..lists import Lists, ListState
from .embedded import ListDistances, VectorMeasure, VectorState

_BOTH_SIDES = 1.5  # a pick near another shortens that one's distance too, more often than not
_STRIP = 4  # distances, which take little longer together than one does


class NearestDistance(VectorMeasure):
    name = "sum-min"

    def move_cost(self, n: int, k: int) -> int:
        return k * self.row_cost(n)

    def state(self, lists: Lists) -> ListState:
        n, distances = len(lists.rows), self.distances(lists, lists.relevance)
        return allocate(_NearestDistanceState, lists=lists, distances=distances, n=n, room=n + 1)


@jitable
@inline
def _or_zero(gap: float) -> float:
    """An item without any neighbour adds nothing."""
    return gap if gap < np.inf else 0.0


@compiled
class _NearestDistanceState(VectorState):
    """A gap is a distance less half the cost of copies. No whole row of distances is computed.

    A swap's gain is exact. An addition's counts only the item's own gap, since later picks will
    shorten the others' anyway. Such gains only fall, so they are updated while they could win.
    """

    lists: Lists
    distances: ListDistances
    members: Array = scratch("n", dtype=np.int64)  # the existing items, and then the chosen ones
    nearest: Nearest = scratch_record(Nearest)  # of the chosen items and of `entering`
    deputies: Array = scratch("n", dtype=np.int64)  # the member at each one's second gap
    to_chosen: Array = scratch("n")  # by place: the gaps from the last item to find its neighbours
    gaps: Array = scratch("n")  # from one item to some others, by their place
    bounds: Array = scratch("n")  # each item's least gap to the members that it was compared with
    compared: Array = scratch("n", dtype=np.int64)  # how many those are
    entering: Array = scratch(1, dtype=np.int64)
    changes: Array = scratch("room")  # by chosen item: to the others' gaps, if `entering` ousts it
    shared_change: Array = scratch(1)  # the part that is the same whichever item leaves
    least: Array = scratch("n")  # by place, for `diversity`
    share: Array = scratch(1)  # 1 ÷ the list's places

    def gains_are_exact(self) -> bool:
        return False

    def on_open(self, subset: Subset) -> None:
        self.open_distances(subset)
        self.share[0] = 1 / subset.k
        for place, shown in enumerate(self.lists.existing()):
            self.members[place] = shown

    def gaps_to(self, item: int, others: Array) -> Array:
        """They are infinite to the item itself and where one is blank. A call overwrites them."""
        gaps = self.gaps[: len(others)]
        self.distances.gather(item, others, gaps)
        for place in range(len(gaps)):
            is_neighbour = gaps[place] > 0 and others[place] != item
            gap = gaps[place] - self.copy_cost(gaps[place]) / 2  # the two copies share it
            gaps[place] = gap if is_neighbour else np.inf
        return gaps

    def least_gap(self, item: int, others: Array) -> float:
        least = np.inf
        for gap in self.gaps_to(item, others):
            least = min(least, gap)
        return least

    def diversity(self, items: Array) -> float:
        least, existing = self.least[: len(items)], self.members[: len(self.lists.existing())]
        for place in range(len(items)):
            least[place] = self.least_gap(items[place], existing)
            for earlier, gap in enumerate(self.gaps_to(items[place], items[:place])):
                least[place], least[earlier] = min(least[place], gap), min(least[earlier], gap)
        total = 0.0
        for gap in least:
            total += _or_zero(gap)
        return float(total * self.share[0])

    @inline
    def members_of(self, subset: Subset) -> Array:
        return self.members[: len(self.lists.existing()) + subset.size[0]]

    @inline
    def weight(self) -> float:
        return float(self.lists.diversity * self.share[0])

    def on_clear(self, subset: Subset) -> None:
        for item in range(subset.n):
            self.bounds[item] = 0.0 if self.is_blank(item) else self.distances.most()
        fill(self.compared[: subset.n], 0)

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        return self.gain_above(subset, item, -np.inf)

    @inline
    def gain_above(self, subset: Subset, item: int, floor: float) -> float:
        worth, weight = self.item_worth(item), _BOTH_SIDES * self.weight()
        count = len(self.lists.existing()) + subset.size[0]
        while not worth + weight * self.bounds[item] < floor and self.compared[item] < count:
            start = self.compared[item]
            end = self.compared[item] = min(start + _STRIP, count)
            least = self.least_gap(item, self.members[start:end])
            self.bounds[item] = min(self.bounds[item], least)
        return worth + weight * _or_zero(self.bounds[item])

    @inline
    def meet(self, item: int, other: int, gap: float) -> None:
        nearest = self.nearest
        if gap < nearest.second[item]:
            self.deputies[item] = nearest.owner[item] if gap < nearest.first[item] else other
            nearest.meet(item, other, gap)

    def find_neighbours(self, subset: Subset, item: int) -> None:
        members = self.members_of(subset)
        gaps = self.gaps_to(item, members)
        self.nearest.reset(item, np.inf)
        self.deputies[item] = NO_ITEM
        for place in range(len(members)):
            self.meet(item, members[place], gaps[place])
        copy(gaps[len(self.lists.existing()) :], self.to_chosen)

    def enter(self, subset: Subset, item: int, has_neighbours: bool) -> None:
        self.members[len(self.lists.existing()) + subset.places[item]] = item
        if not has_neighbours:
            self.find_neighbours(subset, item)
        for place, other in enumerate(subset.chosen()):
            if other != item:
                self.meet(other, item, self.to_chosen[place])

    def on_add(self, subset: Subset, item: int) -> float:
        self.enter(subset, item, False)
        return self.settle(subset)

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        self.enter(subset, entering, self.entering[0] == entering)
        for item in subset.chosen():
            if self.nearest.owner[item] == leaving or self.deputies[item] == leaving:
                self.find_neighbours(subset, item)
        return self.settle(subset)

    def settle(self, subset: Subset) -> float:
        self.entering[0], total = NO_ITEM, 0.0
        for item in subset.chosen():
            total += _or_zero(self.nearest.first[item])
        return self.lists.worth(subset.chosen()) + self.weight() * total

    @inline
    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        if self.entering[0] != entering:
            self.find_changes(subset, entering)
        own = _or_zero(self.nearest.without(entering, leaving))
        change = own + self.shared_change[0] + self.changes[leaving]
        return float(self.item_worth(entering) - self.item_worth(leaving) + self.weight() * change)

    def find_changes(self, subset: Subset, entering: int) -> None:
        """One pass prices an entering item against all that could leave."""
        nearest, shared = self.nearest, 0.0
        self.changes[NO_ITEM] = 0
        for member in self.members_of(subset):
            self.changes[member] = 0
        self.find_neighbours(subset, entering)
        for place, item in enumerate(subset.chosen()):
            gap = self.to_chosen[place]
            after = _or_zero(min(nearest.first[item], gap))
            shared += after - _or_zero(nearest.first[item])
            self.changes[item] -= after
            self.changes[nearest.owner[item]] += _or_zero(min(nearest.second[item], gap)) - after
        self.entering[0], self.shared_change[0] = entering, shared
