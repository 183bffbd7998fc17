"""Diversity as the effective number of a list's categories, 1/Σp², over the catalogue's number."""

import numpy as np

from .arrays import Array
from .jit import compiled, inline
from .lists import Lists, ListState
from .measure import Catalogue, CategoryMeasure
from .sparse import Rows, rows_of
from .subset import Subset

_SQUARES, _COUNT, _RELEVANCE = range(3)


class Herfindahl(CategoryMeasure):
    """Each item spreads one unit evenly over its categories, as in the audit of a user."""

    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__(catalogue)
        # An empty last row is the one that MISSING indexes.
        self.members = rows_of(self.categories.matrix(spare_rows=1))

    def state(self, lists: Lists) -> ListState:
        loads, scratch = np.zeros((2, len(self.categories.labels)))
        share = 1 / max(self.categories.count, 1)
        added = np.zeros(len(lists.rows), np.int64), np.zeros(1, np.int64)
        return _HerfindahlState(lists, self.members, share, loads, scratch, np.zeros(3), *added)


@compiled
class _HerfindahlState(ListState):
    lists: Lists
    members: Rows
    share: float  # of the catalogue that one category is
    loads: Array  # by category: the units that the chosen items put on it
    scratch: Array  # the same for other items; all zero between calls
    totals: Array  # the squared loads, the chosen items with a category, and their worth
    loaded: Array  # the rows that are in `loads`
    loaded_count: Array  # one cell

    @inline
    def categories_in(self, row: int) -> Array:
        return self.members.columns_of(row % (len(self.members.starts) - 1))

    @inline
    def spread(self, row: int, loads: Array) -> float:
        """Add an item's unit to `loads`, and return how much their squares grow."""
        categories, growth = self.categories_in(row), 0.0
        for category in categories:
            growth += (2 * loads[category] + 1 / len(categories)) / len(categories)
            loads[category] += 1 / len(categories)
        return growth

    @inline
    def wipe(self, row: int, loads: Array) -> None:
        for category in self.categories_in(row):
            loads[category] = 0

    @inline
    def effective_share(self, squares: float, count: float) -> float:
        return self.share * count * count / squares if count else 0.0

    def diversity(self, items: Array) -> float:
        squares, count = 0.0, 0
        for item in items:
            squares += self.spread(self.lists.rows[item], self.scratch)
            count += len(self.categories_in(self.lists.rows[item])) > 0
        for item in items:
            self.wipe(self.lists.rows[item], self.scratch)
        return self.effective_share(squares, count)

    def on_add(self, subset: Subset, item: int) -> float:
        # From scratch, so that rounding cannot build up.
        for row in self.loaded[: self.loaded_count[0]]:
            self.wipe(row, self.loads)
        squares, count = 0.0, 0
        for place, chosen in enumerate(subset.chosen()):
            row = self.loaded[place] = self.lists.rows[chosen]
            squares += self.spread(row, self.loads)
            count += len(self.categories_in(row)) > 0
        self.loaded_count[0], worth = subset.size[0], self.lists.worth(subset.chosen())
        self.totals[_SQUARES], self.totals[_COUNT], self.totals[_RELEVANCE] = squares, count, worth
        return worth + self.lists.diversity * self.effective_share(squares, count)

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
        return self.exchange_gain(subset, entering, dropped, self.lists.relevance[leaving])

    @inline
    def exchange_gain(self, subset: Subset, entering: int, dropped: Array, lost: float) -> float:
        """The gain of adding an item, and taking out one with these categories and relevance."""
        added, squares = self.categories_in(self.lists.rows[entering]), self.totals[_SQUARES]
        taken, given = 1 / max(len(dropped), 1), 1 / max(len(added), 1)
        for category in dropped:
            squares += taken * (taken - 2 * self.loads[category])
            self.scratch[category] = taken
        for category in added:
            squares += given * (given + 2 * (self.loads[category] - self.scratch[category]))
        for category in dropped:
            self.scratch[category] = 0
        count = self.totals[_COUNT] + (len(added) > 0) - (len(dropped) > 0)
        worth = (
            self.totals[_RELEVANCE] + (self.lists.relevance[entering] - lost) * self.lists.weight[0]
        )
        score = worth + self.lists.diversity * self.effective_share(squares, count)
        return float(score - subset.score[0])
