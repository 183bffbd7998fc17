"""Diversity as the smallest distance between two of a list's items."""

import numpy as np

from ..arrays import Array, fill
from ..jit import compiled, inline
from ..lists import Lists, ListState
from ..subset import Subset
from .embedded import ListDistances, VectorMeasure
from .nearest import Nearest, NearestState, new_nearest


class MinDistance(VectorMeasure):
    name = "max-min"

    def state(self, lists: Lists) -> ListState:
        n, gains = len(lists.rows), np.zeros(len(lists.rows))
        distances = self.distances(lists, gains)
        return _MinDistanceState(lists, distances, new_nearest(n), gains, np.empty(n), np.empty(2))


@compiled
class _MinDistanceState(NearestState):
    lists: Lists
    distances: ListDistances
    nearest: Nearest  # other than the item itself
    gains: Array  # as last asked for
    rest: Array  # by chosen item: the smallest distance among the others
    cells: Array  # the smallest distance, and the most that an item's leaving gains

    def diversity(self, items: Array) -> float:
        smallest = np.inf
        for index in range(1, len(items)):
            for earlier in items[:index]:
                smallest = min(smallest, self.distances.between(items[index], earlier))
        return self.rated(smallest)

    @inline
    def rated(self, smallest: float) -> float:
        return smallest if smallest < np.inf else 0.0

    def on_open(self, subset: Subset) -> None:
        self.distances.open(self.lists.rows[: subset.n])
        fill(self.gains, 0)

    def on_clear(self, subset: Subset) -> None:
        for item in range(subset.n):
            self.nearest.reset(item, np.inf)
        self.cells[0] = np.inf

    @inline
    def enter(self, subset: Subset, chosen: int) -> None:
        self.cells[0] = min(self.cells[0], self.nearest.first[chosen])
        row = self.distances.row(chosen)
        for item in range(subset.n):
            self.nearest.meet(item, chosen, row[item] if item != chosen else np.inf)

    def settle(self, subset: Subset) -> float:
        self.cells[1] = -np.inf
        for leaving in subset.chosen() if subset.size[0] == subset.k else subset.items[:0]:
            smallest = np.inf
            for item in subset.chosen():
                if item != leaving:
                    smallest = min(smallest, self.nearest.without(item, leaving))
            self.rest[leaving] = smallest
            hoped = self.change_to(smallest) if subset.k > 2 else np.inf
            self.cells[1] = max(self.cells[1], hoped - self.item_worth(leaving))
        return self.lists.worth(subset.chosen()) + self.lists.diversity * self.rated(self.cells[0])

    @inline
    def change_to(self, smallest: float) -> float:
        return self.lists.diversity * (self.rated(smallest) - self.rated(self.cells[0]))

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        change = self.change_to(min(self.cells[0], self.nearest.first[item]))
        self.gains[item] = self.item_worth(item) + change
        return float(self.gains[item])

    @inline
    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        smallest = min(self.rest[leaving], self.nearest.without(entering, leaving))
        return self.item_worth(entering) - self.item_worth(leaving) + self.change_to(smallest)

    @inline
    def swap_ceiling(self, subset: Subset, entering: int) -> float:
        return float(self.item_worth(entering) + self.cells[1])
