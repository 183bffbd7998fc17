"""Budgets as users write them, and as rows of the form Σ cost ≤ limit."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from decimal import Decimal
from itertools import groupby
from typing import Any

import numpy as np

from ..checks import number, numeric_array
from ..compiling.arrays import Array
from ..compiling.sorting import order_within


@dataclass(frozen=True, eq=False)
class Budget:
    """A limit on the sum of the chosen items' values. It goes among the `quotas`.

    Sums are exact in decimals, to 13 digits of the limit, so 0.1 + 0.2 is within 0.3.

    Args:
        values: A number for each item; for `rerank`, a column of `items` or of the candidates.
            Only an item that cannot be chosen may lack one.
        name: For error messages. By default, the column's.

    Example:
        >>> import mdp
        >>> budget = mdp.Budget([60, 50, 40], at_most=100)
        >>> mdp.diversify([3, 2, 1], k=2, quotas=[budget]).selected.tolist()
        [0, 2]
    """

    values: Any
    _: KW_ONLY
    at_least: float | None = None
    at_most: float | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        if self.at_least is None and self.at_most is None:
            raise ValueError("a budget needs at_least, at_most or both")
        for side, limit in ("at_least", self.at_least), ("at_most", self.at_most):
            given = float(limit) if isinstance(limit, Decimal) else limit
            if given is not None and not np.isfinite(number(side, given)):
                raise ValueError(f"{side} must be finite, not {limit}")

    def sides(self) -> list[tuple[int, float]]:
        """Each limit, after the sign that makes it an upper one."""
        sides = (1, self.at_most), (-1, self.at_least)
        return [(sign, float(limit)) for sign, limit in sides if limit is not None]

    def title(self) -> str:
        name = self.name or getattr(self.values, "name", None)
        return "the budget" if name is None else f"budget {name!r}"

    def numbers(self, size: int) -> Array:
        """The values of so many items."""
        values = numeric_array(f"the values of {self.title()}", self.values)
        if values.shape != (size,):
            raise ValueError(
                f"there are {size} items, but {self.title()} has values of shape {values.shape}"
            )
        return as_decimals(values)


def lacks_a_value(values: Sequence[Array]) -> Array:
    """Flags for the items that some budget cannot count, from each budget's values."""
    return np.asarray(~np.isfinite(values).all(axis=0))


def warn_of_unpriced(count: int) -> None:
    if count:
        message = f"{count} candidate(s) have no value under a budget, and are left out"
        warnings.warn(message, stacklevel=5)


def as_decimals(values: Array) -> Array:
    """As 64-bit floats. A narrower 0.1 stays 0.1, where a cast would make it 0.10000000149."""
    if values.dtype.kind != "f" or values.itemsize >= 8:
        return values.astype(np.float64)
    distinct, codes = np.unique(values, return_inverse=True)
    return distinct.astype(str).astype(np.float64)[codes]


@dataclass(slots=True)
class Costs:
    """The budgets of lists laid end to end, with a column for each side of each budget."""

    sides: list[tuple[Budget, int]]  # with the sign
    amounts: Array  # by candidate
    by_amount: Array  # from each list's start, its items from the cheapest on
    limits: Array  # by list; infinite for none

    @classmethod
    def of(
        cls,
        budgets: Sequence[Budget],
        values: Sequence[Array],
        starts: Array,
        is_eligible: Array,
        describe: Callable[[int], str],
    ) -> "Costs":
        """From each budget's values by candidate. `describe` names a candidate for an error."""
        sides, columns, limits = [], [], []
        for budget, own in zip(budgets, values, strict=True):
            if (is_unknown := is_eligible & ~np.isfinite(own)).any():
                item = describe(int(is_unknown.argmax()))
                raise ValueError(
                    f"{budget.title()} has no finite value for {item}; give it one, exclude it, or"
                    ' leave out all such items with on_infeasible="relax" or --relax'
                )
            for sign, limit in budget.sides():
                sides.append((budget, sign))
                columns.append(np.where(is_eligible, sign * own, 0))
                limits.append(sign * limit)
        amounts = np.column_stack(columns)
        by_amount = _sort_each(starts, amounts)
        return cls(sides, amounts, by_amount, np.tile(limits, (len(starts) - 1, 1)))

    def take(self, lists: Array | slice, candidates: Array | slice) -> "Costs":
        amounts, by_amount = self.amounts[candidates], self.by_amount[candidates]
        return Costs(self.sides, amounts, by_amount, self.limits[lists].copy())

    def only(self, kept: Sequence[int]) -> "Costs":
        """With the limits of all other sides lifted."""
        is_kept = np.isin(np.arange(len(self.sides)), kept)
        return replace(self, limits=np.where(is_kept, self.limits, np.inf))

    def sides_by_budget(self) -> list[list[int]]:
        own = groupby(range(len(self.sides)), lambda side: id(self.sides[side][0]))
        return [list(sides) for _, sides in own]

    def describe(self, side: int) -> str:
        budget, sign = self.sides[side]
        limit = dict(budget.sides())[sign]
        return f"{budget.title()} (at {'most' if sign > 0 else 'least'} {limit:.13g})"


def _sort_each(starts: Array, amounts: Array) -> Array:
    by_amount = np.empty(amounts.shape, np.int32)
    for side, own in enumerate(amounts.T):
        by_amount[:, side] = order_within(starts, -own)
    return by_amount
