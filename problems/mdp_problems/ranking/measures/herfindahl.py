"""Diversity as the effective number of a list's categories, 1/Σp²."""

import numpy as np

from ...compiling import compiled, inline, scratch
from ...compiling.arrays import Array
from ...core.rounding import SUM_NOISE
from ...core.subset import Subset
from ..lists import Lists, ListState
from .category_mass import MassMeasure, MassState

# The diversity of one category; the existing items' Σ mass, Σ mass², and effective number.
_SHARE, _EXISTING_MASS, _EXISTING_TERMS, _EXISTING_NUMBER = range(4)


class Herfindahl(MassMeasure):
    """The index that the audit gives a user who visited the list's items."""

    name = "herfindahl"

    def state(self, lists: Lists) -> ListState:
        return self.allocated(_HerfindahlState, lists)


@compiled
class _HerfindahlState(MassState):
    cells: Array = scratch(4)

    def on_open(self, subset: Subset) -> None:
        self.find_twins(subset)
        self.spread_existing()
        labels, distinct, is_seen = 0, 0, self.mass.spare
        for item in range(subset.k):
            for category in self.categories_of(item):
                if not self.existing_mass(category):
                    labels, distinct = labels + 1, distinct + (is_seen[category] == 0)
                    is_seen[category] = 1
        for item in range(subset.k):
            self.put(self.categories_of(item), is_seen, 0.0)
        self.cells[_SHARE] = self.lists.category_share(subset, labels, distinct)
        count, terms = self.existing_units(), 0.0
        for amount in self.mass.existing:
            terms += amount * amount
        self.cells[_EXISTING_MASS], self.cells[_EXISTING_TERMS] = count, terms
        self.cells[_EXISTING_NUMBER] = count * count / terms if terms else 0.0

    @inline
    def growth(self, category: int, amount: float, change: float) -> float:
        return change * (2 * (amount + self.existing_mass(category)) + change)

    @inline
    def overlap(self, category: int, amount: float, added: float, dropped: float) -> float:
        return -2 * added * dropped

    @inline
    def rating(self, terms: float, count: float) -> float:
        if not count:
            return 0.0
        if not self.lists.may_have_existing():
            return float(self.cells[_SHARE] * count * count / terms)
        count, terms = count + self.cells[_EXISTING_MASS], terms + self.cells[_EXISTING_TERMS]
        return float(self.cells[_SHARE] * (count * count / terms - self.cells[_EXISTING_NUMBER]))

    @inline
    def swap_ceiling(self, subset: Subset, entering: int) -> float:
        """A swap gains most if one of its two items has all of the other's categories."""
        added, size, best = self.addition(entering), len(self.categories_of(entering)), -np.inf
        for leaving in subset.chosen():
            other = len(self.categories_of(leaving))
            shared = 2 / max(size, other) if min(size, other) else 0.0
            terms = added + self.mass.removals[leaving] - shared
            if self.terms() + terms < SUM_NOISE:
                return np.inf
            worth = self.item_worth(entering) - self.item_worth(leaving)
            best = max(best, self.gain_of(subset, terms, min(size, 1) - min(other, 1), worth))
        return best + SUM_NOISE
