"""Measures of how a list's items spread over categories, each item one unit evenly over its own."""

import numpy as np

from ..arrays import Array
from ..jit import compiled, inline
from ..lists import Lists, ListState
from ..measure import Catalogue, CategoryMeasure
from ..sparse import Rows
from ..subset import Subset

_TERMS, _COUNT, _RELEVANCE = range(3)


class LoadMeasure(CategoryMeasure):
    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__(catalogue)
        self.members = self.categories.distinct()

    def fields(self, lists: Lists) -> tuple[Lists, Rows, Array, Array, Array, Array, Array]:
        """Those of a `LoadState`."""
        members, count = self.members, len(self.categories.labels)
        starts = np.append(members.starts, members.starts[-1])  # an empty row for MISSING
        rows = Rows(starts, members.codes.astype(np.uint32), np.empty(0))
        loaded = np.zeros(lists.k, np.int64), np.zeros(1, np.int64)
        return lists, rows, np.zeros(count), np.zeros(count), np.zeros(3), *loaded


@compiled
class LoadState(ListState):
    """Diversity is a function of a sum of terms, one for each category's load."""

    lists: Lists
    members: Rows
    loads: Array  # by category: the units that the chosen items put on it
    scratch: Array  # the same for other items; all zero between calls
    totals: Array  # the terms, the chosen items with a category, and their worth
    loaded: Array  # the rows that are in `loads`
    loaded_count: Array  # one cell

    def growth(self, category: int, load: float, change: float) -> float:
        """What a change of a category's load adds to the sum of terms."""
        raise NotImplementedError

    def rating(self, terms: float, count: float) -> float:
        """The diversity of `count` items that have a category."""
        raise NotImplementedError

    @inline
    def categories_in(self, row: int) -> Array:
        return self.members.columns_of(row if row >= 0 else len(self.members.starts) - 2)

    @inline
    def is_blank(self, item: int) -> bool:
        return len(self.categories_in(self.lists.rows[item])) == 0

    def similarity(self, one: int, other: int) -> float:
        these = self.categories_in(self.lists.rows[one])
        those, shared = self.categories_in(self.lists.rows[other]), 0.0
        for category in these:
            self.scratch[category] = 1
        for category in those:
            shared += self.scratch[category]
        self.wipe(self.lists.rows[one], self.scratch)
        return float(shared / np.sqrt(len(these) * len(those)))

    @inline
    def spread(self, items: Array, loads: Array) -> tuple[float, int]:
        """Add the items' units to `loads`. Return the terms, and how many have a category."""
        terms, count = 0.0, 0
        for item in items:
            categories = self.categories_in(self.lists.rows[item])
            count += len(categories) > 0
            for category in categories:
                terms += self.growth(category, loads[category], 1 / len(categories))
                loads[category] += 1 / len(categories)
        return terms, count

    @inline
    def wipe(self, row: int, loads: Array) -> None:
        for category in self.categories_in(row):
            loads[category] = 0

    def diversity(self, items: Array) -> float:
        terms, count = self.spread(items, self.scratch)
        for item in items:
            self.wipe(self.lists.rows[item], self.scratch)
        return self.rating(terms, count)

    def on_add(self, subset: Subset, item: int) -> float:
        # From scratch, so that rounding cannot build up.
        for row in self.loaded[: self.loaded_count[0]]:
            self.wipe(row, self.loads)
        for place, chosen in enumerate(subset.chosen()):
            self.loaded[place] = self.lists.rows[chosen]
        terms, count = self.spread(subset.chosen(), self.loads)
        self.loaded_count[0], worth = subset.size[0], self.lists.worth(subset.chosen())
        self.totals[_TERMS], self.totals[_COUNT], self.totals[_RELEVANCE] = terms, count, worth
        return worth + self.lists.diversity * self.rating(terms, count)

    def on_clear(self, subset: Subset) -> None:
        self.on_add(subset, 0)

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        return self.on_add(subset, entering)

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        return self.exchange_gain(subset, item, self.members.columns[:0], 0.0)

    @inline
    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        dropped = self.categories_in(self.lists.rows[leaving])
        return self.exchange_gain(subset, entering, dropped, self.item_worth(leaving))

    @inline
    def exchange_gain(self, subset: Subset, entering: int, dropped: Array, lost: float) -> float:
        """The gain of adding an item, and taking out one with these categories and this worth."""
        added, terms = self.categories_in(self.lists.rows[entering]), self.totals[_TERMS]
        taken, given = 1 / max(len(dropped), 1), 1 / max(len(added), 1)
        for category in dropped:
            terms += self.growth(category, self.loads[category], -taken)
            self.scratch[category] = taken
        for category in added:
            terms += self.growth(category, self.loads[category] - self.scratch[category], given)
        for category in dropped:
            self.scratch[category] = 0
        count = self.totals[_COUNT] + (len(added) > 0) - (len(dropped) > 0)
        worth = self.totals[_RELEVANCE] + self.item_worth(entering) - lost
        return float(worth + self.lists.diversity * self.rating(terms, count) - subset.score[0])
