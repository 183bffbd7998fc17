"""The budgets of many lists, as rows of the form Σ cost ≤ limit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..compiling.arrays import Array
from ..compiling.sorting import order_within
from .rule import Rule


class Side(NamedTuple):
    """One limit of a budget."""

    rule: Rule
    sign: int  # that makes it an upper one
    limit: float
    description: str


@dataclass(slots=True)
class Costs:
    """For lists laid end to end, with a column for each side."""

    sides: list[Side]
    amounts: Array  # by candidate
    by_amount: Array  # from each list's start, its items from the cheapest on
    limits: Array  # by list; infinite for none

    @classmethod
    def of(cls, sides: list[Side], amounts: Array, starts: Array) -> Costs:
        by_amount = np.empty(amounts.shape, np.int32)
        limits = np.empty((len(starts) - 1, len(sides)))
        for number, side in enumerate(sides):
            by_amount[:, number] = order_within(starts, -amounts[:, number])
            limits[:, number] = side.sign * side.limit
        return cls(sides, amounts, by_amount, limits)

    def take(self, lists: Array | slice, candidates: Array | slice) -> Costs:
        amounts, by_amount = self.amounts[candidates], self.by_amount[candidates]
        return Costs(self.sides, amounts, by_amount, self.limits[lists].copy())

    def only(self, kept: Sequence[int]) -> Costs:
        """With the limits of all other sides lifted."""
        is_kept = np.isin(np.arange(len(self.sides)), kept)
        return replace(self, limits=np.where(is_kept, self.limits, np.inf))
