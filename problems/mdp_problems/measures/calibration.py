"""Calibration (Steck 2018): how closely a list's categories follow the user's own taste.

It is 1 − KL(p ‖ (1 − α)q + αp), for the shares p of the user's history and q of the list.
"""

import numpy as np

from ..arrays import Array, fill
from ..jit import compiled, inline
from ..lists import MISSING, Lists, ListState
from ..measure import Catalogue
from ..sparse import Rows
from ..subset import Subset
from .loads import LoadMeasure, LoadState

_ALPHA = 0.01


class Calibration(LoadMeasure):
    name = "calibration"

    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__(catalogue)
        if catalogue.tastes is None:
            raise ValueError("the measure 'calibration' needs history")
        self.tastes = catalogue.tastes

    def state(self, lists: Lists) -> ListState:
        taste = np.empty(len(self.categories.labels))
        return _CalibrationState(*self.fields(lists), self.tastes, taste, np.empty(2))


@compiled
class _CalibrationState(LoadState):
    tastes: Rows
    taste: Array  # p, by category
    cells: Array  # the load that weighs as much as αp does for p = 1, and the rating of no items

    def begin(self, subset: Subset, index: int) -> None:
        self.lists.open(subset, index)
        fill(self.taste, 0)
        self.cells[0], self.cells[1] = subset.k * _ALPHA / (1 - _ALPHA), 1
        user = self.lists.users[index]
        if user != MISSING:
            self.cells[1] += np.log(_ALPHA)
            shares = self.tastes.values_of(user)
            for entry, category in enumerate(self.tastes.columns_of(user)):
                self.taste[category] = shares[entry]

    @inline
    def growth(self, category: int, load: float, change: float) -> float:
        share = self.taste[category]
        floor = share * self.cells[0]
        return share * np.log((max(load + change, 0) + floor) / (load + floor)) if share else 0.0

    @inline
    def rating(self, terms: float, count: float) -> float:
        return float(self.cells[1] + terms)

    @inline
    def swap_ceiling(self, subset: Subset, entering: int) -> float:
        return self.gain(subset, entering) - self.least_worth(subset)
