"""Easing the rules of a list that cannot meet them, no further than it needs.

Pins and exclusions hold. Slots beyond the list's end move up. Then each kind of rule is eased in
its turn, as little as those before it allow.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..compiling.arrays import Array
from .constraints import Constraints, InfeasibleError
from .counts import EXCLUDED, PINNED
from .deadline import Deadline, OutOfTimeError
from .deciding import is_infeasible, reason, searched
from .model import permitted_subset
from .rule import Relaxation

RELAXING_SECONDS = 5.0
_TRIAL_SHARE = 1 / 3  # of the time that is left


class RelaxedWarning(UserWarning):
    """Some lists break constraints that none could meet, as `on_infeasible="relax"` lets them.

    Example:
        >>> import warnings, mdp
        >>> one_each = mdp.Quota(["A", "A", "A", "B"], at_most=1)
        >>> with warnings.catch_warnings(action="ignore", category=mdp.RelaxedWarning):
        ...     mdp.diversify([4, 3, 2, 1], 3, quotas=[one_each], on_infeasible="relax").selected
        array([0, 1, 3])
    """


@dataclass
class Report:
    """What has given way in one list. Which quotas have is only known once it is chosen."""

    name_of: Callable[[int], Any]  # the caller's id for one of the list's items
    sentences: list[str] = field(default_factory=list)
    relaxations: list[Relaxation] = field(default_factory=list)
    has_doubts: bool = False

    def add(self, text: str, eased: Relaxation | None = None) -> None:
        self.sentences.append(text)
        self.relaxations += [eased._replace(text=text)] if eased else []

    def __str__(self) -> str:
        return "; ".join(self.sentences) + self.doubt

    @property
    def doubt(self) -> str:
        return " (or by less, which there was no time to rule out)" * self.has_doubts


def missed_limits(one: Constraints, items: Array) -> list[Relaxation]:
    """The labels of which a list's chosen items have too few or too many."""
    groups, missed = one.groups, []
    counts, misses = groups.counts(one.rows[items]), groups.misses(one.rows[items])
    for group in misses.nonzero()[0].tolist():
        number, label, got = groups.limits[group, 0], groups.members.labels[group], counts[group]
        rule, asked = groups.rules[number], int(got - misses[group])
        limit = f"at {'most' if got > asked else 'least'} {asked}"
        text = f"{rule.title(number)} asks for {limit} of {label!r}, and the list has {got}"
        missed.append(Relaxation("quota", rule.known_as, asked, int(got), label, text))
    return missed


def relax(constraints: Constraints, index: int, deadline: Deadline, report: Report) -> None:
    """Ease a list's rules in place if it needs that, and report how."""
    easing = Easing(constraints, index, deadline.within(RELAXING_SECONDS), report)
    if not easing.is_feasible(constraints, index):
        easing.ease()
        del constraints.unsolved[index]


class Easing:
    """It always holds a subset that keeps the rules so far, so it ends with one at any deadline.

    A trial that is not decided within its share of the time counts as one that failed.
    """

    def __init__(
        self, constraints: Constraints, index: int, deadline: Deadline, report: Report
    ) -> None:
        self.constraints, self.index, self.deadline = constraints, index, deadline
        self.report = report
        self.kept: list[int] = []  # the rules that are dealt with

    @cached_property
    def own(self) -> Constraints:
        """The one list. Its arrays but for the budgets' limits are views of the batch's."""
        if self.constraints.allowances is None:
            self.constraints.allowances = np.zeros(len(self.constraints.lengths), np.int64)
        return self.constraints.alone(self.index)

    @property
    def subset(self) -> Array:
        return self.own.feasible_subsets[: self.own.lengths[0]]

    def ease(self) -> None:
        own = self.own
        if (own.statuses == PINNED).sum() > own.k:
            raise InfeasibleError(reason(own, self.deadline))
        self.subset[:] = self.cheapest_subset(np.zeros(len(own.rows)))
        if own.slots is not None:
            self.move_slots_up(own.slots)
        for kind, numbers in own.rules_by_kind().items():
            kind.ease(self, numbers)
        if own.costs and self.constraints.costs:
            self.constraints.costs.limits[self.index] = own.costs.limits[0]

    def next_deadline(self) -> Deadline:
        return self.deadline.within(_TRIAL_SHARE * self.deadline.left())

    def is_feasible(self, trial: Constraints, index: int = 0) -> bool:
        try:
            return not is_infeasible(trial, index, self.next_deadline())
        except OutOfTimeError:
            self.report.has_doubts = True
            return False

    def adopts(self, given: Constraints, **changes: Any) -> bool:
        """Whether these constraints can be met. If so, their subset becomes the list's."""
        trial = searched(given, self.next_deadline(), **changes)
        if is_feasible := self.is_feasible(trial):
            self.own.feasible_subsets[:] = trial.feasible_subsets
        return is_feasible

    def keeps_rules_so_far(self) -> bool:
        return self.adopts(self.own.only(self.kept))

    def cheapest_subset(self, amounts: Array) -> Array:
        """Under pins and exclusions alone."""
        statuses = self.own.statuses
        order = np.lexsort((amounts, statuses != PINNED, statuses == EXCLUDED))
        return np.asarray(order[: self.own.lengths[0]])

    def move_slots_up(self, slots: Array) -> None:
        length = self.own.lengths[0]
        beyond = sorted((slots > length).nonzero()[0], key=slots.__getitem__, reverse=True)
        for item in beyond:
            place = max(set(range(1, length + 1)).difference(slots.tolist()))
            moved = Relaxation("slot", self.report.name_of(item), int(slots[item]), place)
            self.report.add(f"the slot at place {slots[item]} is moved to {place}", moved)
            slots[item] = place

    def cheapest_without(self, rule: int, amounts: Array) -> Array | None:
        """The cheapest subset that keeps the other rules so far, if there is time to find it."""
        weights = amounts / (np.abs(amounts).max() or 1) * 1e6  # above the solver's tolerances
        others = [other for other in self.kept if other != rule]
        try:
            return permitted_subset(self.own.only(others), self.next_deadline(), weights)
        except OutOfTimeError:
            self.report.has_doubts = True
            return None


def least_that_holds(holds: Callable[[int], bool]) -> int:
    """The least number from 0 that passes the test. No later call of the test has passed."""
    low, high = -1, 0
    while not holds(high):
        low, high = high, 2 * high + 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
