"""From what lists ask for to constraints that each can meet, for one list as for a million."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from ..checks import whole_number
from ..compiling.arrays import Array
from .budgets import Budget, costs_under, lacks_a_value
from .constraints import Constraints, InfeasibleError, count_within
from .counts import EXCLUDED, PINNED
from .deadline import Deadline
from .groups import Groups
from .relaxing import Report, relax
from .rule import LabelRule, Relaxation, Rule

ANYWHERE = 0  # the place of an item that is only included


class Pins(NamedTuple):
    """The items that lists must have in one place."""

    place: int  # from 1, or ANYWHERE
    flags: Array  # by candidate
    counts: Array | int  # by list: how many items it names, be they candidates or not
    first_absent: Callable[[int, Array], Any]  # of a list's, given flags for those that it has


class Readings(NamedTuple):
    """What the rules read about the candidates."""

    groups: Groups
    rows: Array  # each candidate's, in `groups`
    budgets: list[Budget]
    values: list[Array]  # each budget's, by candidate
    shown: Array | None = None  # as in `Constraints`


@dataclass(slots=True)
class Demands:
    """What lists that are laid end to end ask for, and what they have had to give up.

    Attributes:
        name_of: The caller's id for a candidate, and `describe` its name in an error.
        is_unpriced: Flags for the candidates that were left out for want of a value.
        lost: By list, the error for a pin that it cannot have.
    """

    starts: Array
    name_of: Callable[[int], Any]
    describe: Callable[[int], str]
    on_infeasible: str = "raise"
    is_unpriced: Array | None = None
    lost: dict[int, str] = field(default_factory=dict)
    reports: dict[int, Report] = field(default_factory=dict)

    def constraints(
        self, k: int, readings: Readings, is_excluded: Array | None, pins: Sequence[Pins]
    ) -> Constraints:
        """Their feasible subsets are still to be found."""
        groups, rows, budgets, values, shown = readings
        statuses = np.zeros(len(rows), np.int8)
        if is_excluded is not None:
            statuses[is_excluded] = EXCLUDED
        if budgets and self.on_infeasible != "raise":
            self.is_unpriced = lacks_a_value(values) & (statuses != EXCLUDED)
            statuses[self.is_unpriced] = EXCLUDED
        slots = np.zeros(len(rows), np.int32) if any(own.place for own in pins) else None
        is_eligible = statuses != EXCLUDED
        for own in pins:
            is_pinned = own.flags & is_eligible
            if slots is not None and own.place:
                is_pinned &= slots == 0
                slots[is_pinned] = own.place
            statuses[is_pinned] = PINNED
            for index in (count_within(self.starts, is_pinned) < own.counts).nonzero()[0].tolist():
                self._lose(index, own.place, own.first_absent(index, is_pinned), bool(budgets))
        costs = costs_under(budgets, values, self.starts, is_eligible, self.describe)
        return Constraints.of(groups, self.starts, rows, statuses, k, costs, slots, shown)

    @property
    def has_trouble(self) -> bool:
        """Whether there is something to raise, report or warn of, before any search."""
        return bool(
            self.lost or self.reports or (self.is_unpriced is not None and self.is_unpriced.any())
        )

    def troubled(self, constraints: Constraints) -> list[int]:
        """The lists that need `settle`, after a quick search."""
        return sorted({*constraints.unsolved, *self.lost, *self.reports})

    def settle(self, constraints: Constraints, index: int, deadline: Deadline) -> Report | None:
        """Refuse a list that has lost a pin, ease its rules if that is allowed, and report how."""
        if index in self.lost:
            raise InfeasibleError(self.lost[index])
        if self.on_infeasible != "relax":
            return None
        relax(constraints, index, deadline, report := self._report(index))
        return report if report.sentences else None

    def _report(self, index: int) -> Report:
        name_of = partial(_after, self.name_of, self.starts[index])
        return self.reports.setdefault(index, Report(name_of))

    def _lose(self, index: int, place: int, item: Any, has_budgets: bool) -> None:
        if place and self.on_infeasible == "relax":
            text = f"slot {place} is dropped, as item {item!r} is left out or in another slot"
            self._report(index).add(text, Relaxation("slot", item, place, None))
            return
        fault = (
            f"is for slot {place}, but is also in exclude=, existing= or another slot"
            if place
            else "is to be included, but is excluded, masked, existing or no candidate"
        )
        self.lost[index] = (
            f"item {item!r} {fault}" + ", or lacks a value under a budget" * has_budgets
        )


def _after(name_of: Callable[[int], Any], start: int, item: int) -> Any:
    return name_of(start + item)


def split_rules(rules: Sequence[Rule]) -> tuple[list[LabelRule], list[Budget]]:
    on_labels = [rule for rule in rules if isinstance(rule, LabelRule)]
    return on_labels, [rule for rule in rules if isinstance(rule, Budget)]


def as_slots(slots: Any, k: int) -> dict[int, Any]:
    """What goes into each place, in their order, once the places are known to be on the page."""
    if slots is not None and not isinstance(slots, Mapping):
        raise ValueError(f"slots must be a dict of items by place, not {type(slots).__name__}")
    for place in slots or ():
        if whole_number("a slot's place", place) > k:
            raise ValueError(f"there is a slot at place {place}, but k is {k}")
    return {int(place): item for place, item in sorted((slots or {}).items(), key=itemgetter(0))}
