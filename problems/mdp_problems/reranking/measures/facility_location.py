"""Diversity as how well a list stands for all candidates.

It is the mean, over the candidates, of the similarity to the nearest chosen item: one minus their
distance, and at least 0.
"""

import numpy as np

from ...compiling import compiled, inline
from ...compiling.arrays import Array
from ...compiling.memory import TooLargeError
from ...core.constraint_state import NO_ITEM
from ...core.subset import Subset
from ...distances.metrics import vectorised
from ..lists import Lists, ListState
from .embedded import ListDistances, VectorMeasure
from .nearest import Nearest, NearestState, new_nearest

_MOST_CANDIDATES = 4000  # whose distances are all kept


class FacilityLocation(VectorMeasure):
    name = "facility-location"

    def value_cost(self, n: int, k: int) -> int:
        return n * k

    def move_cost(self, n: int, k: int) -> int:
        return super().move_cost(n, k) + 2 * n * n

    def state(self, lists: Lists) -> ListState:
        if (n := len(lists.rows)) > _MOST_CANDIDATES:
            raise TooLargeError(
                f"facility location takes up to {_MOST_CANDIDATES:,} candidates a list, not {n:,}"
            )
        scratch = np.empty(n), np.empty(n), np.empty(n + 1), np.empty(2), np.empty(2, np.int64)
        distances = self.distances(lists, lists.relevance)
        return _FacilityState(lists, distances, new_nearest(n), *scratch)


@compiled
class _FacilityState(NearestState):
    lists: Lists
    distances: ListDistances
    nearest: Nearest
    hopes: Array  # each item's gain when it was last asked for; gains only fall as items are added
    closest: Array  # scratch
    losses: Array  # by chosen item, once the one in `counts` has entered
    cells: Array  # the share of all candidates that one is, and that item's gain
    counts: Array  # of items, and the item that `losses` is for

    def on_open(self, subset: Subset) -> None:
        self.open_distances(subset)
        clients = 0.0
        for item in range(subset.n):
            clients += self.horizon(item)
        self.cells[0], self.counts[0] = 1 / max(clients, 1), subset.n

    @inline
    def horizon(self, item: int) -> float:
        """The distance at which nothing stands for an item."""
        return 0.0 if self.is_blank(item) else 1.0

    def diversity(self, items: Array) -> float:
        closest = self.closest[: self.counts[0]]
        for item in range(len(closest)):
            closest[item] = self.horizon(item)
        for chosen in items:
            if not self.is_blank(chosen):
                row = self.distances.row(chosen)
                for item in range(len(closest)):
                    closest[item] = min(closest[item], row[item])
        return self.served(closest)

    @vectorised
    def served(self, closest: Array) -> float:
        total = 0.0
        for item in range(len(closest)):
            total += self.horizon(item) - closest[item]
        return float(total * self.cells[0])

    def on_clear(self, subset: Subset) -> None:
        for item in range(subset.n):
            self.nearest.reset(item, self.horizon(item))
            self.hopes[item] = np.inf

    @inline
    def enter(self, subset: Subset, chosen: int) -> None:
        row = self.distances.row(chosen)
        for item in range(0 if self.is_blank(chosen) else subset.n):
            self.nearest.meet(item, chosen, row[item])

    @inline
    def settle(self, subset: Subset) -> float:
        self.counts[1] = NO_ITEM
        served = self.served(self.nearest.first[: subset.n])
        return self.lists.worth(subset.chosen()) + self.lists.diversity * served

    @vectorised
    def gain(self, subset: Subset, item: int) -> float:
        row, first, nearer = self.distances.row(item), self.nearest.first, 0.0
        for client in range(0 if self.is_blank(item) else subset.n):
            nearer += max(first[client] - row[client], 0.0)
        self.hopes[item] = self.item_worth(item) + self.lists.diversity * self.cells[0] * nearer
        return float(self.hopes[item])

    @inline
    def gain_above(self, subset: Subset, item: int, floor: float) -> float:
        return float(self.hopes[item]) if self.hopes[item] < floor else self.gain(subset, item)

    @inline
    def swap_ceiling(self, subset: Subset, entering: int) -> float:
        least = np.inf
        for item in subset.chosen():
            least = min(least, self.item_worth(item))
        return self.gain(subset, entering) - least

    @inline
    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        if self.counts[1] != entering:
            self.find_losses(subset, entering)
        lost = self.lists.diversity * self.cells[0] * self.losses[leaving]
        return float(self.cells[1] - self.item_worth(leaving) - lost)

    def find_losses(self, subset: Subset, entering: int) -> None:
        """One pass serves every item that could leave (Whitaker 1983)."""
        nearest, row = self.nearest, self.distances.row(entering)
        self.losses[NO_ITEM] = 0
        for chosen in subset.chosen():
            self.losses[chosen] = 0
        offset = np.inf if self.is_blank(entering) else 0.0
        for item in range(subset.n):
            distance = row[item] + offset
            further = min(nearest.second[item], distance) - min(nearest.first[item], distance)
            self.losses[nearest.owner[item]] += further
        self.cells[1], self.counts[1] = self.gain(subset, entering), entering
