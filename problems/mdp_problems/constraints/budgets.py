"""Limits on the sum of the chosen items' values."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from itertools import groupby
from typing import Any

import numpy as np

from ..checks import number, numeric_array
from ..compiling.arrays import Array
from .costs import Costs, Side
from .model import Model
from .relaxing import Easing
from .rule import Relaxation, Rule


@dataclass(frozen=True, eq=False)
class Budget(Rule):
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

    field, easing_turn = "values", 0

    def __post_init__(self) -> None:
        if self.at_least is None and self.at_most is None:
            raise ValueError("a budget needs at_least, at_most or both")
        for side, limit in ("at_least", self.at_least), ("at_most", self.at_most):
            given = float(limit) if isinstance(limit, Decimal) else limit
            if given is not None and not np.isfinite(number(side, given)):
                raise ValueError(f"{side} must be finite, not {limit}")

    def title(self) -> str:
        return "the budget" if self.known_as is None else f"budget {self.known_as!r}"

    @property
    def sides(self) -> list[Side]:
        limits = (1, "at most", self.at_most), (-1, "at least", self.at_least)
        return [
            Side(self, sign, float(limit), f"{self.title()} ({words} {float(limit):.13g})")
            for sign, words, limit in limits
            if limit is not None
        ]

    def numbers(self, size: int) -> Array:
        """The values of so many items."""
        values = numeric_array(f"the values of {self.title()}", self.values)
        if values.shape != (size,):
            raise ValueError(
                f"there are {size} items, but {self.title()} has values of shape {values.shape}"
            )
        return as_decimals(values)

    @staticmethod
    def add_rows(model: Model) -> None:
        costs, limits = model.spending.costs[: model.n], model.spending.sides["limit"]
        sizes = np.abs(costs).max(axis=0, initial=1)
        model.add(-np.inf, limits / sizes, items=(costs / sizes).T)

    @staticmethod
    def ease(easing: Easing, numbers: list[int]) -> None:
        costs = easing.own.costs
        assert costs is not None
        for _, sides in groupby(range(len(numbers)), lambda side: id(costs.sides[side].rule)):
            _ease_one(easing, costs, list(sides), numbers[0])


def _ease_one(easing: Easing, costs: Costs, sides: list[int], first_rule: int) -> None:
    """Move the limit on whichever side has the nearest sum that can be had."""
    easing.kept += [first_rule + side for side in sides]
    if easing.keeps_rules_so_far():
        return
    limits, wanted = costs.limits[0], costs.limits[0].copy()

    def sums(items: Array) -> Array:
        return np.asarray(costs.amounts[items].sum(axis=0))

    lowest = {x: sums(easing.cheapest_subset(costs.amounts[:, x]))[x] for x in sides}
    beyond_reach = [side for side in sides if lowest[side] > wanted[side]]
    limits[beyond_reach] = [lowest[side] for side in beyond_reach]
    if not (beyond_reach and easing.keeps_rules_so_far()):
        limits[:] = wanted
        nearest = [
            easing.cheapest_without(first_rule + side, costs.amounts[:, side])
            for side in beyond_reach or sides
        ]
        best = min(
            [*(items for items in nearest if items is not None), easing.subset.copy()],
            key=lambda items: (sums(items) - wanted)[sides].max(),
        )
        limits[sides] = np.maximum(sums(best), wanted)[sides]
        easing.own.set_feasible_subset(0, best)
    for side in sides:
        if missed := limits[side] - wanted[side]:
            rule, sign, asked, description = costs.sides[side]
            eased = Relaxation("budget", rule.known_as, asked, float(sign * limits[side]))
            easing.report.add(f"{description} is missed by {missed:.10g}", eased)


def costs_under(
    budgets: Sequence[Budget],
    values: Sequence[Array],
    starts: Array,
    is_eligible: Array,
    describe: Callable[[int], str],
) -> Costs | None:
    """From each budget's values by candidate. `describe` names a candidate for an error."""
    sides, columns = [], []
    for budget, given in zip(budgets, values, strict=True):
        own = np.where(is_eligible, given, 0)
        if not (is_known := np.isfinite(own)).all():
            raise ValueError(
                f"{budget.title()} has no finite value for {describe(int(is_known.argmin()))};"
                ' give it one, exclude it, or leave out all such items with on_infeasible="relax"'
                " or --relax"
            )
        for side in budget.sides:
            sides.append(side)
            columns.append(own if side.sign > 0 else np.where(is_eligible, -own, 0))
    return Costs.of(sides, np.column_stack(columns), starts) if budgets else None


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
