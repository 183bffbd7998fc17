"""Measures of how a list's items spread over categories, each item one unit evenly over its own.

Existing items put their units on the categories too.
"""

import numpy as np

from ...compiling import allocate, compiled, inline, scratch, scratch_record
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
_USUAL_LABELS = 5  # with this many labels on an item, or more, a swap counts as several


class MassMeasure(CategoryMeasure):
    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__(catalogue)
        members = self.categories.distinct()
        starts = np.append(members.starts, members.starts[-1])  # an empty row for MISSING
        self.members = Rows(starts, members.codes.astype(np.uint32), np.empty(0))
        self.most_categories = int(members.sizes.max(initial=0))

    def allocated(self, kind: type[MassState], lists: Lists) -> MassState:
        n, labels = len(lists.rows), len(self.categories.labels)
        return allocate(
            kind,
            lists=lists,
            members=self.members,
            first_holding=np.full(labels, _NO_HOLDING, np.int64),
            counts=np.array([0, 0, NO_ITEM, NO_ITEM], np.int64),
            n=n,
            room=n + 1,
            labels=labels,
            shown_labels=labels if lists.may_have_existing() else 0,
            most_held=lists.k * self.most_categories,
            hashes=2 << n.bit_length(),  # a power of two
        )


@compiled
class CategoryMass:
    held: Array = scratch("labels", make=np.zeros)  # by category: the chosen items' units
    existing: Array = scratch("shown_labels", make=np.zeros)  # the existing items' units
    spare: Array = scratch("labels", make=np.zeros)  # other items' units; zero between calls
    # A row for each category of each chosen item, linked to the category's next.
    holdings: Array = scratch("most_held", 3, dtype=np.int64)
    first_holding: Array  # by category
    # By item: the one before it that has the same categories.
    twins: Array = scratch("room", dtype=np.int64, make=np.zeros)
    contenders: Array = scratch("room", dtype=np.int64, make=np.zeros)
    additions: Array = scratch("n")  # by item: what its entering added to the terms when last asked
    removals: Array = scratch("n")  # by chosen item: what its leaving adds
    swaps: Array = scratch("n")  # by chosen item: what its swap adds beyond those two
    table: Array = scratch("hashes", dtype=np.int64)  # a hash table, for finding twins
    totals: Array = scratch(3, make=np.zeros)
    counts: Array


@compiled
class MassState(ListState):
    """Diversity is a function of a sum of terms, one for the mass on each category."""

    lists: Lists
    members: Rows
    mass: CategoryMass = scratch_record(CategoryMass)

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
        self.put(these, self.mass.spare, 1.0)
        for category in those:
            shared += self.mass.spare[category]
        self.put(these, self.mass.spare, 0.0)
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
        terms, count = self.spread(items, self.mass.spare)
        for item in items:
            self.put(self.categories_of(item), self.mass.spare, 0.0)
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
        table, spare, last = self.mass.table, self.mass.spare, len(self.mass.table) - 1
        fill(table, NO_ITEM)
        fill(self.mass.twins, NO_ITEM)
        for place in range(0 if subset.rules.binds() else subset.n):
            item = self.lists.by_worth(place)
            own, slot = self.categories_of(item), 0
            for category in own:
                spare[category] = 1
                slot += ((int(category) + 1) * 2654435761 >> 13) & last
            while table[slot & last] != NO_ITEM and not self.is_twin(table[slot & last], own):
                slot += 1
            self.mass.twins[item], table[slot & last] = table[slot & last], item
            self.put(own, spare, 0.0)

    @inline
    def is_twin(self, item: int, marked: Array) -> bool:
        own, shared = self.categories_of(item), 0.0
        for category in own if len(own) == len(marked) else own[:0]:
            shared += self.mass.spare[category]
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
        """Count the chosen items' mass afresh, so that rounding cannot build up."""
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
        return float(worth + self.lists.diversity * self.rating(self.terms(), mass.totals[_COUNT]))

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
