"""Rows with missing values, under the metrics that are a mean over the columns."""

from typing import Any

import numpy as np

from ..compiling import inline
from ..compiling.intrinsics import lanes, summed
from .metric import PairByPair, Traits, vectorised


class WithGaps(PairByPair):
    """`points` has NaN for a missing value. `form_of` joins it with a metric, which has the terms.

    A distance is the mean over the columns that both rows have. Without any it is whichever
    extreme a search does not favour, so that no pair is picked for what is unknown about it.
    """

    unknown: float  # that distance

    prefix = "Gapped"
    # Each pair has its own columns, so neither the triangle inequality nor negative type holds.
    traits = Traits(highest=1.0, has_unit=False, skips_gaps=True, blank="wholly missing")

    @vectorised
    def total(self, one: int, other: int) -> float:
        total = shared = 0.0
        for axis in lanes(self.points.shape[1]):
            here, there = self.at(one, axis), self.at(other, axis)
            weight = np.float64((here == here) & (there == there))
            total += np.fmin(self.term(here, there), weight)  # a term is at most 1, or NaN
            shared += weight
        count = summed(shared)
        return float(summed(total) / count) if count else self.unknown

    @inline
    def finish(self, total: float, one_square: float, other_square: float) -> float:
        return total

    def square(self, row: int) -> float:
        """0 for a row with nothing known. The others get a number of their own, since rows at
        distance 0 with equal squares would be taken for twins."""
        for axis in range(self.points.shape[1]):
            if not np.isnan(self.at(row, axis)):
                return row + 1.0
        return 0.0


def is_missing(cell: Any) -> bool:
    """None, blank text, or what is not equal to itself: NaN, NaT and pandas' NA."""
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or str(cell == cell) != "True"
