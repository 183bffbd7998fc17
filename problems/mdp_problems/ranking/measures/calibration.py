"""Calibration (Steck 2018): how closely a list's categories follow the user's own taste.

It is 1 − KL(p ‖ (1 − α)q + αp), for the shares p of the user's history and q of the list
with any existing items.
"""

import numpy as np

from ...compiling import compiled, inline, scratch
from ...compiling.arrays import Array, fill
from ...core.subset import Subset
from ..lists import MISSING, Lists, ListState
from ..measure import Catalogue
from .category_mass import MassMeasure, MassState

_ALPHA = 0.01
# The mass that stands for αp when p = 1; the rating of an empty list; a bound on losses.
_EVEN_AMOUNT, _BASE, _LEAST_LOSS = range(3)


class Calibration(MassMeasure):
    name = "calibration"
    reads_history = True

    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__(catalogue)
        if catalogue.tastes is None:
            raise ValueError("the measure 'calibration' needs history")

    def state(self, lists: Lists) -> ListState:
        return self.allocated(_CalibrationState, lists)


@compiled
class _CalibrationState(MassState):
    taste: Array = scratch("labels")  # p, by category
    cells: Array = scratch(3)

    def begin(self, subset: Subset, index: int) -> None:
        self.lists.open(subset, index)
        self.find_twins(subset)
        fill(self.taste, 0)
        self.spread_existing()
        even = (self.lists.full_length(subset) + self.existing_units()) * _ALPHA / (1 - _ALPHA)
        self.cells[_EVEN_AMOUNT], self.cells[_BASE] = even, 1
        user = self.lists.users[index]
        if user != MISSING:
            self.cells[_BASE] += np.log(_ALPHA)
            shares = self.lists.tastes.values_of(user)
            for entry, category in enumerate(self.lists.tastes.columns_of(user)):
                share = self.taste[category] = shares[entry]
                if shown := share and self.existing_mass(category):
                    self.cells[_BASE] += share * np.log(1 + shown / (share * even))

    @inline
    def matters(self, category: int) -> bool:
        return bool(self.taste[category] > 0)

    @inline
    def growth(self, category: int, amount: float, change: float) -> float:
        share = self.taste[category]
        floor = share * self.cells[_EVEN_AMOUNT] + self.existing_mass(category)
        return (
            share * np.log((max(amount + change, 0) + floor) / (amount + floor)) if share else 0.0
        )

    @inline
    def overlap(self, category: int, amount: float, added: float, dropped: float) -> float:
        share = self.taste[category]
        floor = share * self.cells[_EVEN_AMOUNT] + self.existing_mass(category)
        product = (max(amount - dropped, 0) + floor) * (amount + added + floor)
        return float(share * np.log(1 + added * dropped / product))

    @inline
    def rating(self, terms: float, count: float) -> float:
        return float(self.cells[_BASE] + terms)

    @inline
    def gain_above(self, subset: Subset, item: int, floor: float) -> float:
        """Gains only fall as items are added."""
        hoped = self.gain_of(subset, self.mass.additions[item], 1, self.item_worth(item))
        return hoped if hoped < floor else self.gain(subset, item)

    def settle(self, subset: Subset) -> float:
        score = MassState.settle(self, subset)
        # An item's leaving costs least if the entering one puts a unit on each category.
        self.cells[_LEAST_LOSS] = np.inf
        for item in subset.chosen() if subset.size[0] == subset.k else subset.items[:0]:
            own, terms = self.categories_of(item), 0.0
            for category in own:
                terms += self.growth(category, self.mass.held[category] + 1, -1 / len(own))
            loss = self.item_worth(item) - self.lists.diversity * terms
            self.cells[_LEAST_LOSS] = min(self.cells[_LEAST_LOSS], loss)
        return score

    @inline
    def swap_ceiling(self, subset: Subset, entering: int) -> float:
        added = self.item_worth(entering) + self.lists.diversity * self.addition(entering)
        return float(added - self.cells[_LEAST_LOSS])
