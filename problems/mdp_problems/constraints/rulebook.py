"""Rules that have read their columns, and what one list asks for beside them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from ..compiling.arrays import Array
from .budgets import Budget
from .constraints import Constraints
from .demands import ANYWHERE, Demands, Pins, Readings, split_rules
from .groups import Groups
from .rule import Rule


class Marked(NamedTuple):
    """The items that one list names, by their rows. Any other item has a number below 0."""

    include: Sequence[int] = ()
    exclude: Sequence[Array] = ()  # each in rising order
    slots: Mapping[int, int] = MappingProxyType({})  # by place, in rising order
    existing: Sequence[int] = ()  # in the order in which they were shown
    name_of: Callable[[int], Any] = int  # the caller's id for an item

    @property
    def binds(self) -> bool:
        return bool(self.include or self.exclude or self.slots)


@dataclass(slots=True)
class Rulebook:
    """For a catalogue. The row -1 stands for an item that it lacks, without labels or values."""

    groups: Groups
    budgets: list[Budget]
    values: list[Array]  # each budget's, by row
    on_infeasible: str = "raise"

    @classmethod
    def of(cls, rules: Sequence[Rule], size: int, on_infeasible: str = "raise") -> Rulebook:
        on_labels, budgets = split_rules(rules)
        groups = Groups.of(on_labels, size)
        values = [np.append(budget.numbers(size), np.nan) for budget in budgets]
        return cls(groups, budgets, values, on_infeasible)

    def __bool__(self) -> bool:
        return bool(self.groups.rules or self.budgets)

    def for_one(
        self, k: int, rows: Array, items: Array, marked: Marked
    ) -> tuple[Demands, Constraints]:
        """For a list with these rows. `items` are the same, but numbered as in `marked`."""
        name_of, shown = marked.name_of, None
        demands = Demands(
            np.array([0, len(rows)], np.int64),
            lambda candidate: name_of(items[candidate]),
            lambda candidate: f"item {name_of(items[candidate])!r}",
            self.on_infeasible,
        )
        if marked.existing and (reach := reach_of(self.groups.rules)):
            shown = np.maximum([marked.existing[::-1][:reach]], -1)
        values = [own[rows] for own in self.values]
        readings = Readings(self.groups, rows, self.budgets, values, shown)
        is_excluded = None
        for barred in marked.exclude:
            flags = are_among(items, barred)
            is_excluded = flags if is_excluded is None else flags | is_excluded
        wanted = [(ANYWHERE, marked.include)] if marked.include else []
        wanted += [(place, [item]) for place, item in marked.slots.items()]
        pins = [_pins(place, own, items, name_of) for place, own in wanted]
        return demands, demands.constraints(k, readings, is_excluded, pins)


def reach_of(rules: Sequence[Rule]) -> int:
    """How many of the items before a page can be too near to one on it."""
    return max((rule.least_gap - 1 for rule in split_rules(rules)[0]), default=0)


def are_among(items: Array, rising: Array) -> Array:
    """As `np.isin`, in a tenth of its time for a list. `rising` must not be empty."""
    flags: Array = rising.take(rising.searchsorted(items), mode="clip") == items
    return flags


def in_rising_order(items: Any) -> list[Array]:
    """For `Marked.exclude`."""
    return [np.sort(items)] if len(items) else []


def _pins(place: int, wanted: Sequence[int], items: Array, name_of: Callable[[int], Any]) -> Pins:
    flags = items == wanted[0] if len(wanted) == 1 else are_among(items, np.sort(wanted))
    return Pins(place, flags, len(wanted), partial(_first_absent, wanted, items, name_of))


def _first_absent(
    wanted: Sequence[int], items: Array, name_of: Callable[[int], Any], _: int, has: Array
) -> Any:
    return name_of(min(set(wanted).difference(items[has].tolist())))
