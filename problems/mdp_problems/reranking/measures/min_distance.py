"""Diversity as the smallest distance between two of a list's items."""

from typing import Any

import numpy as np

from ...compiling import compiled, inline
from ...compiling.arrays import Array, fill
from ...core.subset import Subset
from ...distances.reader import smallest_distance
from ..lists import Lists, ListState
from .embedded import ListDistances, VectorMeasure
from .nearest import Nearest, NearestState, new_nearest

# The smallest distance, the most that an item's leaving gains, and the distance worth keeping.
_SMALLEST, _BEST_EXIT, _AIM = range(3)
_GOLDEN_CUT, _TRIALS = 0.382, 9


class MinDistance(VectorMeasure):
    name = "max-min"

    def state(self, lists: Lists) -> ListState:
        return _MinDistanceState(**self._fields(lists))

    def rough_state(self, lists: Lists) -> ListState:
        return _AimedState(**self._fields(lists), picks=np.empty(lists.k, np.int64))

    def _fields(self, lists: Lists) -> dict[str, Any]:
        n, gains = len(lists.rows), np.zeros(len(lists.rows))
        return {
            "lists": lists,
            "distances": self.distances(lists, gains),
            "nearest": new_nearest(n),
            "gains": gains,
            "rest": np.empty(n),
            "cells": np.empty(3),
        }


@compiled
class _MinDistanceState(NearestState):
    lists: Lists
    distances: ListDistances
    nearest: Nearest  # other than the item itself
    gains: Array  # as last asked for
    rest: Array  # by chosen item: the smallest distance among the others
    cells: Array

    def diversity(self, items: Array) -> float:
        return self.rated(smallest_distance(self.distances, items))

    @inline
    def rated(self, smallest: float) -> float:
        return smallest if smallest < np.inf else 0.0

    def on_open(self, subset: Subset) -> None:
        self.open_distances(subset)
        fill(self.gains, 0)
        self.cells[_AIM] = self.aim(subset)

    def aim(self, subset: Subset) -> float:
        return np.inf

    def on_clear(self, subset: Subset) -> None:
        for item in range(subset.n):
            self.nearest.reset(item, np.inf)
        self.cells[_SMALLEST] = np.inf

    @inline
    def enter(self, subset: Subset, chosen: int) -> None:
        self.cells[_SMALLEST] = min(self.cells[_SMALLEST], self.nearest.first[chosen])
        row = self.distances.row(chosen)
        for item in range(subset.n):
            self.nearest.meet(item, chosen, row[item] if item != chosen else np.inf)

    def settle(self, subset: Subset) -> float:
        self.cells[_BEST_EXIT] = -np.inf
        for leaving in subset.chosen() if subset.size[0] == subset.k else subset.items[:0]:
            smallest = np.inf
            for item in subset.chosen():
                if item != leaving:
                    smallest = min(smallest, self.nearest.without(item, leaving))
            self.rest[leaving] = smallest
            hoped = self.change_to(smallest) if subset.k > 2 else np.inf
            self.cells[_BEST_EXIT] = max(self.cells[_BEST_EXIT], hoped - self.item_worth(leaving))
        return self.lists.worth(subset.chosen()) + self.lists.diversity * self.rated(
            self.cells[_SMALLEST]
        )

    @inline
    def change_to(self, smallest: float) -> float:
        return self.lists.diversity * (self.rated(smallest) - self.rated(self.cells[_SMALLEST]))

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        before = min(self.cells[_SMALLEST], self.cells[_AIM])
        after = min(before, self.nearest.first[item])
        change = self.lists.diversity * (self.rated(after) - self.rated(before))
        self.gains[item] = self.item_worth(item) + change
        return float(self.gains[item])

    @inline
    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        smallest = min(self.rest[leaving], self.nearest.without(entering, leaving))
        return self.item_worth(entering) - self.item_worth(leaving) + self.change_to(smallest)

    @inline
    def swap_ceiling(self, subset: Subset, entering: int) -> float:
        return float(self.item_worth(entering) + self.cells[_BEST_EXIT])


@compiled
class _AimedState(_MinDistanceState):
    """An addition's gain counts its distance only up to a target spacing, the aim.

    Without that, greedy gives up relevance for large early distances, which no longer count once
    its last picks set a smaller minimum, and no single swap wins that relevance back.
    """

    picks: Array

    def gains_are_exact(self) -> bool:
        return False

    def aim(self, subset: Subset) -> float:
        """The best spacing that a golden-section search finds."""
        best, low = self.spaced(subset, -1.0)
        high = low
        for item in range(min(subset.n, 4 * subset.k)):
            high = max(high, self.distances.between(0, item))
        aim = low
        for _ in range(_TRIALS):
            trial = aim + _GOLDEN_CUT * ((high if high - aim > aim - low else low) - aim)
            value = self.spaced(subset, trial)[0]
            if value > best:
                aim, trial, best = trial, aim, value
            low, high = (low, trial) if trial > aim else (trial, high)
        return aim

    def spaced(self, subset: Subset, spacing: float) -> tuple[float, float]:
        """The value and the smallest distance of the first items that keep this far apart."""
        count, smallest = 0, np.inf
        for item in range(subset.n):
            nearest = np.inf
            for pick in self.picks[:count]:
                nearest = min(nearest, self.distances.between(pick, item))
                if nearest < spacing:
                    break
            if nearest >= spacing:
                self.picks[count], count, smallest = item, count + 1, min(smallest, nearest)
                if count == subset.k:
                    worth, smallest = self.lists.worth(self.picks[:count]), self.rated(smallest)
                    return worth + self.lists.diversity * smallest, smallest
        return -np.inf, 0.0
