"""Measures of how a list's items spread over categories, each item one unit evenly over its own.

Existing items put their units on the categories too.
"""

import numpy as np

from ...compiling import compiled, inline
from ...compiling.arrays import Array, fill
from ...compiling.sparse import Rows
from ...core.constraint_state import NO_ITEM
from ...core.subset import Subset
from ..lists import Lists, ListState, well_beyond
from ..measure import Catalogue, CategoryMeasure

_TERMS, _COUNT, _RELEVANCE = range(3)
_HOLDINGS, _CONTENDERS, _LAST_ADDED, _ENTERING = range(4)
_CATEGORY, _HOLDER, _NEXT = range(3)
_NO_HOLDING = -1
_USUAL_LABELS = 5  # of an item, at most


class MassMeasure(CategoryMeasure):
    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__(catalogue)
        members = self.categories.distinct()
        starts = np.append(members.starts, members.starts[-1])  # an empty row for MISSING
        self.members = Rows(starts, members.codes.astype(np.uint32), np.empty(0))
        self.most_categories = int(members.sizes.max(initial=0))

    def fields(self, lists: Lists) -> tuple[Lists, Rows, CategoryMass]:
        """Those of a `MassState`."""
        n = len(lists.rows)
        categories = len(self.categories.labels)
        mass = CategoryMass(
            held=np.zeros(categories),
            existing=np.zeros(categories if lists.may_have_existing() else 0),
            scratch=np.zeros(categories),
            holdings=np.empty((lists.k * self.most_categories, 3), np.int64),
            first_holding=np.full(categories, _NO_HOLDING, np.int64),
            twins=np.zeros(n + 1, np.int64),
            contenders=np.zeros(n + 1, np.int64),
            additions=np.empty(n),
            removals=np.empty(n),
            swaps=np.empty(n),
            table=np.empty(2 << n.bit_length(), np.int64),
            totals=np.zeros(3),
            counts=np.array([0, 0, NO_ITEM, NO_ITEM], np.int64),
        )
        return lists, self.members, mass


@compiled
class CategoryMass:
    held: Array  # by category: the units that the chosen items put on it
    existing: Array  # the same for the existing items
    scratch: Array  # the same for other items; all zero between calls
    holdings: Array  # a row for each category of each chosen item, linked to the category's next
    first_holding: Array  # by category
    twins: Array  # by item: the one before it that has the same categories
    contenders: Array
    additions: Array  # by item: what its entering added to the terms when last asked
    removals: Array  # by chosen item: what its leaving adds
    swaps: Array  # by chosen item: what swapping it for the entering one adds beyond those two
    table: Array  # for finding twins; its length is a power of two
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

    @inline
    def matters(self, category: int) -> bool:
        """False if the category's term is always 0."""
        return True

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
    def existing_mass(self, category: int) -> float:
        return float(self.mass.existing[category]) if self.lists.may_have_existing() else 0.0

    @inline
    def existing_units(self) -> int:
        units = 0
        for item in self.lists.existing():
            units += not self.is_blank(item)
        return units

    def spread_existing(self) -> None:
        fill(self.mass.existing, 0)
        for item in self.lists.existing():
            categories = self.categories_of(item)
            for category in categories:
                self.mass.existing[category] += 1 / len(categories)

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

    def swap_depth(self, subset: Subset) -> int:
        return well_beyond(subset.chosen())

    def swap_dearness(self, subset: Subset) -> int:
        labels = 0
        for item in subset.chosen():
            labels += len(self.categories_of(item))
        return 1 + labels // (_USUAL_LABELS * subset.k)

    def find_twins(self, subset: Subset) -> None:
        """Link items of the same categories through a hash table. Of such twins, the more
        relevant is always the better, unless constraints tell them apart."""
        table, scratch, last = self.mass.table, self.mass.scratch, len(self.mass.table) - 1
        fill(table, NO_ITEM)
        fill(self.mass.twins, NO_ITEM)
        for place in range(0 if subset.rules.binds() else subset.n):
            item = self.lists.by_worth(place)
            own, slot = self.categories_of(item), 0
            for category in own:
                scratch[category] = 1
                slot += ((int(category) + 1) * 2654435761 >> 13) & last
            while table[slot & last] != NO_ITEM and not self.is_twin(table[slot & last], own):
                slot += 1
            self.mass.twins[item], table[slot & last] = table[slot & last], item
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
        fill(self.mass.additions[: subset.n], np.inf)
        self.recount(subset)

    def on_add(self, subset: Subset, item: int) -> float:
        self.hold(item)
        return self.settle(subset)

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        return self.recount(subset)

    def recount(self, subset: Subset) -> float:
        """From scratch, so that rounding cannot build up."""
        mass = self.mass
        for category in mass.holdings[: mass.counts[_HOLDINGS], _CATEGORY]:
            mass.held[category], mass.first_holding[category] = 0, _NO_HOLDING
        mass.counts[_HOLDINGS] = mass.totals[_TERMS] = mass.totals[_COUNT] = 0
        for item in subset.chosen():
            self.hold(item)
        return self.settle(subset)

    def hold(self, item: int) -> None:
        mass, own = self.mass, self.categories_of(item)
        mass.totals[_TERMS] += self.shift(own, mass.held, 1.0)
        mass.totals[_COUNT] += len(own) > 0
        for place, category in enumerate(own):
            index = mass.counts[_HOLDINGS] + place
            holding = mass.holdings[index]
            holding[_CATEGORY], holding[_HOLDER] = category, item
            if self.matters(category):
                holding[_NEXT], mass.first_holding[category] = mass.first_holding[category], index
            mass.held[category] += 1 / len(own)
        mass.counts[_HOLDINGS] += len(own)

    def settle(self, subset: Subset) -> float:
        """Get ready for the next move, and return the score."""
        mass, chosen, listed = self.mass, subset.chosen(), 0
        for item in chosen if len(chosen) == subset.k else chosen[:0]:
            mass.removals[item] = self.shift(self.categories_of(item), mass.held, -1.0)
        for item in range(subset.n):
            twin, mass.contenders[listed] = mass.twins[item], item
            listed += twin == NO_ITEM or subset.holds(twin) or len(chosen) == 0
        mass.counts[_CONTENDERS] = listed
        mass.counts[_LAST_ADDED] = mass.counts[_ENTERING] = NO_ITEM
        worth = mass.totals[_RELEVANCE] = self.lists.worth(chosen)
        self.on_settle(subset)
        return float(worth + self.lists.diversity * self.rating(self.terms(), mass.totals[_COUNT]))

    @inline
    def on_settle(self, subset: Subset) -> None:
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
    def addition(self, item: int) -> float:
        """What an item's entering adds to the terms."""
        mass = self.mass
        if mass.counts[_LAST_ADDED] != item:
            mass.additions[item] = self.shift(self.categories_of(item), mass.held, 1.0)
            mass.counts[_LAST_ADDED] = item
        return float(mass.additions[item])

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        count = int(not self.is_blank(item))
        return self.gain_of(subset, self.addition(item), count, self.item_worth(item))

    def find_swaps(self, subset: Subset, entering: int) -> None:
        """One pass over an item's categories serves every item that could leave."""
        mass, own = self.mass, self.categories_of(entering)
        for item in subset.chosen():
            mass.swaps[item] = 0
        for category in own:
            index, held = mass.first_holding[category], mass.held[category]
            while index != _NO_HOLDING:
                holder, index = mass.holdings[index, _HOLDER], mass.holdings[index, _NEXT]
                dropped = 1 / len(self.categories_of(holder))
                mass.swaps[holder] += self.overlap(category, held, 1 / len(own), dropped)
        mass.counts[_ENTERING] = entering
        self.addition(entering)

    @inline
    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        mass = self.mass
        if mass.counts[_ENTERING] != entering:
            self.find_swaps(subset, entering)
        terms = mass.additions[entering] + mass.removals[leaving] + mass.swaps[leaving]
        count = int(not self.is_blank(entering)) - int(not self.is_blank(leaving))
        worth = self.item_worth(entering) - self.item_worth(leaving)
        return self.gain_of(subset, terms, count, worth)
