"""Measures of how a list's items spread over categories, each item one unit evenly over its own."""

import numpy as np

from ...compiling import compiled, inline
from ...compiling.arrays import Array, fill
from ...compiling.sparse import Rows
from ...core.constraint_state import NO_ITEM
from ...core.subset import Subset
from ..lists import Lists, ListState
from ..measure import Catalogue, CategoryMeasure

_TERMS, _COUNT, _RELEVANCE, _ADDED = range(4)
_HELD_ROWS, _CONTENDERS, _ENTERING = range(3)


class MassMeasure(CategoryMeasure):
    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__(catalogue)
        members = self.categories.distinct()
        starts = np.append(members.starts, members.starts[-1])  # an empty row for MISSING
        self.members = Rows(starts, members.codes.astype(np.uint32), np.empty(0))

    def fields(self, lists: Lists) -> tuple[Lists, Rows, "CategoryMass"]:
        """Those of a `MassState`."""
        n = len(lists.rows)
        categories = len(self.categories.labels)
        mass = CategoryMass(
            held=np.zeros(categories),
            offered=np.zeros(categories),
            scratch=np.zeros(categories),
            rows=np.zeros(n + 1, np.int64),
            twins=np.zeros(n + 1, np.int64),
            contenders=np.zeros(n + 1, np.int64),
            removals=np.empty(n),
            table=np.empty(2 << n.bit_length(), np.int64),
            totals=np.zeros(4),
            counts=np.array([0, 0, NO_ITEM]),
        )
        return lists, self.members, mass


@compiled
class CategoryMass:
    held: Array  # by category: the units that the chosen items put on it
    offered: Array  # the same for the item that may enter
    scratch: Array  # the same for other items; all zero between calls
    rows: Array  # that are in `held`; and last, the one in `offered`
    twins: Array  # by item: the one before it that has the same categories
    contenders: Array
    removals: Array  # by chosen item: what its leaving adds to the terms
    table: Array  # for finding twins
    totals: Array
    counts: Array


@compiled
class MassState(ListState):
    """Diversity is a function of a sum of terms, one for the mass on each category."""

    lists: Lists
    members: Rows
    mass: CategoryMass

    def growth(self, category: int, amount: float, change: float) -> float:
        """What a change of a category's mass adds to the sum of terms."""
        raise NotImplementedError

    def overlap(self, category: int, amount: float, added: float, dropped: float) -> float:
        """What adding and dropping at once adds to the terms, beyond the two growths."""
        raise NotImplementedError

    def rating(self, terms: float, count: float) -> float:
        """The diversity of `count` items that have a category."""
        raise NotImplementedError

    @inline
    def categories_in(self, row: int) -> Array:
        return self.members.columns_of(row if row >= 0 else len(self.members.starts) - 2)

    @inline
    def categories_of(self, item: int) -> Array:
        return self.categories_in(self.lists.rows[item])

    @inline
    def is_blank(self, item: int) -> bool:
        return len(self.categories_of(item)) == 0

    def similarity(self, one: int, other: int) -> float:
        these, those, shared = self.categories_of(one), self.categories_of(other), 0.0
        self.put(these, self.mass.scratch, 1.0)
        for category in those:
            shared += self.mass.scratch[category]
        self.put(these, self.mass.scratch, 0.0)
        return float(shared / np.sqrt(len(these) * len(those)))

    @inline
    def put(self, categories: Array, mass: Array, amount: float) -> None:
        for category in categories:
            mass[category] = amount

    @inline
    def shift(self, categories: Array, mass: Array, units: float) -> float:
        """What adding some units, spread over these categories, would add to the terms."""
        terms = 0.0
        for category in categories:
            terms += self.growth(category, mass[category], units / len(categories))
        return terms

    @inline
    def spread(self, items: Array, mass: Array) -> tuple[float, int]:
        """Add the items' units to `mass`. Return the terms, and how many have a category."""
        terms, count = 0.0, 0
        for item in items:
            categories = self.categories_of(item)
            terms, count = terms + self.shift(categories, mass, 1.0), count + (len(categories) > 0)
            for category in categories:
                mass[category] += 1 / len(categories)
        return terms, count

    def diversity(self, items: Array) -> float:
        terms, count = self.spread(items, self.mass.scratch)
        for item in items:
            self.put(self.categories_of(item), self.mass.scratch, 0.0)
        return self.rating(terms, count)

    def on_open(self, subset: Subset) -> None:
        self.find_twins(subset)

    def find_twins(self, subset: Subset) -> None:
        """Link items of the same categories through a hash table. Of such twins, the more
        relevant is always the better, unless constraints tell them apart."""
        table, scratch = self.mass.table, self.mass.scratch
        fill(table, NO_ITEM)
        fill(self.mass.twins, NO_ITEM)
        for item in range(0 if subset.rules.binds() else subset.n):
            own, slot = self.categories_of(item), 0
            self.put(own, scratch, 1.0)
            for category in own:
                slot += (int(category) + 1) ** 2 * 40503 % len(table) + int(category)
            while table[slot % len(table)] != NO_ITEM and not self.is_twin(
                table[slot % len(table)], own
            ):
                slot += 1
            self.mass.twins[item], table[slot % len(table)] = table[slot % len(table)], item
            self.put(own, scratch, 0.0)

    @inline
    def is_twin(self, item: int, marked: Array) -> bool:
        own, shared = self.categories_of(item), 0.0
        for category in own if len(own) == len(marked) else own[:0]:
            shared += self.mass.scratch[category]
        return shared == len(own) == len(marked)

    @inline
    def contenders(self, subset: Subset) -> Array:
        return self.mass.contenders[: self.mass.counts[_CONTENDERS]]

    def on_clear(self, subset: Subset) -> None:
        self.recount(subset)

    def on_add(self, subset: Subset, item: int) -> float:
        return self.recount(subset)

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        return self.recount(subset)

    def recount(self, subset: Subset) -> float:
        """From scratch, so that rounding cannot build up."""
        mass, chosen, listed = self.mass, subset.chosen(), 0
        for row in mass.rows[: mass.counts[_HELD_ROWS]]:
            self.put(self.categories_in(row), mass.held, 0.0)
        terms, count = self.spread(chosen, mass.held)
        for place, item in enumerate(chosen):
            mass.rows[place] = self.lists.rows[item]
            if len(chosen) == subset.k:
                mass.removals[item] = self.shift(self.categories_of(item), mass.held, -1.0)
        for item in range(subset.n):
            twin, mass.contenders[listed] = mass.twins[item], item
            listed += twin == NO_ITEM or subset.holds(twin) or len(chosen) == 0
        mass.counts[_HELD_ROWS], mass.counts[_CONTENDERS] = len(chosen), listed
        mass.counts[_ENTERING], worth = NO_ITEM, self.lists.worth(chosen)
        mass.totals[_TERMS], mass.totals[_COUNT], mass.totals[_RELEVANCE] = terms, count, worth
        self.on_recount(subset)
        return worth + self.lists.diversity * self.rating(terms, count)

    @inline
    def on_recount(self, subset: Subset) -> None:
        pass

    @inline
    def terms(self) -> float:
        return float(self.mass.totals[_TERMS])

    @inline
    def gain_of(self, subset: Subset, terms: float, count: int, worth: float) -> float:
        """The gain of adding these to the totals."""
        totals = self.mass.totals
        rating = self.rating(self.terms() + terms, totals[_COUNT] + count)
        return float(totals[_RELEVANCE] + worth + self.lists.diversity * rating - subset.score[0])

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        added = self.shift(self.categories_of(item), self.mass.held, 1.0)
        return self.gain_of(subset, added, int(not self.is_blank(item)), self.item_worth(item))

    @inline
    def offer(self, entering: int) -> float:
        """Put an item's unit in `offered`, and return what it adds to the terms."""
        mass = self.mass
        if mass.counts[_ENTERING] != entering:
            own = self.categories_of(entering)
            self.put(self.categories_in(mass.rows[-1]), mass.offered, 0.0)
            self.put(own, mass.offered, 1 / max(len(own), 1))
            mass.rows[-1], mass.counts[_ENTERING] = self.lists.rows[entering], entering
            mass.totals[_ADDED] = self.shift(own, mass.held, 1.0)
        return float(mass.totals[_ADDED])

    @inline
    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        mass, dropped = self.mass, self.categories_of(leaving)
        terms, unit = self.offer(entering) + mass.removals[leaving], 1 / max(len(dropped), 1)
        for category in dropped:
            if mass.offered[category]:
                terms += self.overlap(category, mass.held[category], mass.offered[category], unit)
        count = int(not self.is_blank(entering)) - int(len(dropped) > 0)
        return self.gain_of(
            subset, terms, count, self.item_worth(entering) - self.item_worth(leaving)
        )
