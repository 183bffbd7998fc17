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
_LOADED, _CONTENDERS, _ENTERING = range(3)


class MassMeasure(CategoryMeasure):
    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__(catalogue)
        members = self.categories.distinct()
        starts = np.append(members.starts, members.starts[-1])  # an empty row for MISSING
        self.members = Rows(starts, members.codes.astype(np.uint32), np.empty(0))

    def fields(self, lists: Lists) -> tuple[Lists, Rows, "CategoryMass"]:
        """Those of a `MassState`."""
        n = len(lists.rows)
        held, offered, scratch = np.zeros((3, len(self.categories.labels)))
        rows, twins, contenders = np.zeros((3, n + 1), np.int64)
        table, counts = np.empty(2 << n.bit_length(), np.int64), np.array([0, 0, NO_ITEM])
        loads = CategoryMass(
            held, offered, scratch, rows, twins, contenders, np.empty(n), table, np.zeros(4), counts
        )
        return lists, self.members, loads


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
    """Diversity is a function of a sum of terms, one for each category's load."""

    lists: Lists
    members: Rows
    loads: CategoryMass

    def growth(self, category: int, load: float, change: float) -> float:
        """What a change of a category's load adds to the sum of terms."""
        raise NotImplementedError

    def overlap(self, category: int, load: float, added: float, dropped: float) -> float:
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
        self.put(these, self.loads.scratch, 1.0)
        for category in those:
            shared += self.loads.scratch[category]
        self.put(these, self.loads.scratch, 0.0)
        return float(shared / np.sqrt(len(these) * len(those)))

    @inline
    def put(self, categories: Array, loads: Array, load: float) -> None:
        for category in categories:
            loads[category] = load

    @inline
    def shift(self, categories: Array, loads: Array, units: float) -> float:
        """What adding some units, spread over these categories, would add to the terms."""
        terms = 0.0
        for category in categories:
            terms += self.growth(category, loads[category], units / len(categories))
        return terms

    @inline
    def spread(self, items: Array, loads: Array) -> tuple[float, int]:
        """Add the items' units to `loads`. Return the terms, and how many have a category."""
        terms, count = 0.0, 0
        for item in items:
            categories = self.categories_of(item)
            terms, count = terms + self.shift(categories, loads, 1.0), count + (len(categories) > 0)
            for category in categories:
                loads[category] += 1 / len(categories)
        return terms, count

    def diversity(self, items: Array) -> float:
        terms, count = self.spread(items, self.loads.scratch)
        for item in items:
            self.put(self.categories_of(item), self.loads.scratch, 0.0)
        return self.rating(terms, count)

    def on_open(self, subset: Subset) -> None:
        self.find_twins(subset)

    def find_twins(self, subset: Subset) -> None:
        """Of twins, the more relevant is always the better, unless constraints tell them apart."""
        table, scratch = self.loads.table, self.loads.scratch
        fill(table, NO_ITEM)
        fill(self.loads.twins, NO_ITEM)
        for item in range(0 if subset.rules.binds() else subset.n):
            own, slot = self.categories_of(item), 0
            self.put(own, scratch, 1.0)
            for category in own:
                slot += (int(category) + 1) ** 2 * 40503 % len(table) + int(category)
            while table[slot % len(table)] != NO_ITEM and not self.is_twin(
                table[slot % len(table)], own
            ):
                slot += 1
            self.loads.twins[item], table[slot % len(table)] = table[slot % len(table)], item
            self.put(own, scratch, 0.0)

    @inline
    def is_twin(self, item: int, marked: Array) -> bool:
        own, shared = self.categories_of(item), 0.0
        for category in own if len(own) == len(marked) else own[:0]:
            shared += self.loads.scratch[category]
        return shared == len(own) == len(marked)

    @inline
    def contenders(self, subset: Subset) -> Array:
        return self.loads.contenders[: self.loads.counts[_CONTENDERS]]

    def on_clear(self, subset: Subset) -> None:
        self.recount(subset)

    def on_add(self, subset: Subset, item: int) -> float:
        return self.recount(subset)

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        return self.recount(subset)

    def recount(self, subset: Subset) -> float:
        """From scratch, so that rounding cannot build up."""
        loads, chosen, listed = self.loads, subset.chosen(), 0
        for row in loads.rows[: loads.counts[_LOADED]]:
            self.put(self.categories_in(row), loads.held, 0.0)
        terms, count = self.spread(chosen, loads.held)
        for place, item in enumerate(chosen):
            loads.rows[place] = self.lists.rows[item]
            if len(chosen) == subset.k:
                loads.removals[item] = self.shift(self.categories_of(item), loads.held, -1.0)
        for item in range(subset.n):
            twin, loads.contenders[listed] = loads.twins[item], item
            listed += twin == NO_ITEM or subset.holds(twin) or len(chosen) == 0
        loads.counts[_LOADED], loads.counts[_CONTENDERS] = len(chosen), listed
        loads.counts[_ENTERING], worth = NO_ITEM, self.lists.worth(chosen)
        loads.totals[_TERMS], loads.totals[_COUNT], loads.totals[_RELEVANCE] = terms, count, worth
        self.on_recount(subset)
        return worth + self.lists.diversity * self.rating(terms, count)

    @inline
    def on_recount(self, subset: Subset) -> None:
        pass

    @inline
    def terms(self) -> float:
        return float(self.loads.totals[_TERMS])

    @inline
    def gain_of(self, subset: Subset, terms: float, count: int, worth: float) -> float:
        """The gain of adding these to the totals."""
        totals = self.loads.totals
        rating = self.rating(self.terms() + terms, totals[_COUNT] + count)
        return float(totals[_RELEVANCE] + worth + self.lists.diversity * rating - subset.score[0])

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        added = self.shift(self.categories_of(item), self.loads.held, 1.0)
        return self.gain_of(subset, added, int(not self.is_blank(item)), self.item_worth(item))

    @inline
    def offer(self, entering: int) -> float:
        """Put an item's unit in `offered`, and return what it adds to the terms."""
        loads = self.loads
        if loads.counts[_ENTERING] != entering:
            own = self.categories_of(entering)
            self.put(self.categories_in(loads.rows[-1]), loads.offered, 0.0)
            self.put(own, loads.offered, 1 / max(len(own), 1))
            loads.rows[-1], loads.counts[_ENTERING] = self.lists.rows[entering], entering
            loads.totals[_ADDED] = self.shift(own, loads.held, 1.0)
        return float(loads.totals[_ADDED])

    @inline
    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        loads, dropped = self.loads, self.categories_of(leaving)
        terms, unit = self.offer(entering) + loads.removals[leaving], 1 / max(len(dropped), 1)
        for category in dropped:
            if loads.offered[category]:
                terms += self.overlap(category, loads.held[category], loads.offered[category], unit)
        count = int(not self.is_blank(entering)) - int(len(dropped) > 0)
        return self.gain_of(
            subset, terms, count, self.item_worth(entering) - self.item_worth(leaving)
        )
