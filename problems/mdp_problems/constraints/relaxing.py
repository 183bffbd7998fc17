"""Easing the rules of a list that cannot meet them, no further than it needs.

Pins and exclusions hold. Slots beyond the list's end move up. Then the budgets, the spacings and
the quotas are eased in turn, each as little as those before it allow.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..compiling.arrays import Array
from .budgets import Costs
from .constraints import Constraints, InfeasibleError
from .counts import EXCLUDED, PINNED
from .deadline import Deadline, OutOfTimeError
from .model import permitted_subset
from .quotas import Quota

_MOST_SECONDS = 5.0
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


def dropped_slot(place: int, item: object) -> str:
    return f"slot {place} is dropped, as item {item!r} is left out or in another slot"


def relax(constraints: Constraints, index: int, deadline: Deadline) -> str | None:
    """Ease a list's rules in place if it needs that, and say how."""
    easing = _Easing(constraints, index, deadline.within(_MOST_SECONDS))
    if easing.is_feasible(constraints, index):
        return None
    easing.ease()
    del constraints.unsolved[index]
    doubt = " (or by less, which there was no time to rule out)" * easing.has_doubts
    return "; ".join(easing.report) + doubt if easing.report else None


class _Easing:
    """It always holds a subset that keeps the rules so far, so it ends with one at any deadline.

    A trial that is not decided within its share of the time counts as one that failed.
    """

    def __init__(self, constraints: Constraints, index: int, deadline: Deadline) -> None:
        self.constraints, self.index, self.deadline = constraints, index, deadline
        self.report: list[str] = []
        self.kept: list[int] = []  # the rules that are dealt with
        self.has_doubts = False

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
        own, rules = self.own, self.own.groups.quotas
        if (own.statuses == PINNED).sum() > own.k:
            raise InfeasibleError(own.reason(self.deadline))
        self.subset[:] = self.cheapest_subset(np.zeros(len(own.rows)))
        if own.slots is not None:
            self.move_slots_up(own.slots)
        if own.costs and self.constraints.costs:
            for sides in own.costs.sides_by_budget():
                self.ease_budget(own.costs, sides)
            self.constraints.costs.limits[self.index] = own.costs.limits[0]
        quotas = [rule for rule in range(len(rules)) if isinstance(rules[rule], Quota)]
        for rule in range(len(rules)):
            if own.aparts is not None and rule not in quotas:
                self.ease_spacing(own.aparts, rule)
        assert own.allowances is not None
        self.ease_quotas(own.allowances, quotas)

    def next_deadline(self) -> Deadline:
        return self.deadline.within(_TRIAL_SHARE * self.deadline.left())

    def is_feasible(self, trial: Constraints, index: int = 0) -> bool:
        try:
            return not trial.is_infeasible(index, self.next_deadline())
        except OutOfTimeError:
            self.has_doubts = True
            return False

    def adopts(self, trial: Constraints) -> bool:
        """Whether the trial is feasible. If so, its subset becomes the list's."""
        if is_feasible := self.is_feasible(trial):
            self.own.feasible_subsets[:] = trial.feasible_subsets
        return is_feasible

    def keeps_rules_so_far(self) -> bool:
        return self.adopts(self.own.only(self.kept, self.next_deadline()))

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
            self.report.append(f"the slot at place {slots[item]} is moved to {place}")
            slots[item] = place

    def ease_budget(self, costs: Costs, sides: list[int]) -> None:
        """Move the limit on whichever side has the nearest sum that can be had."""
        first_rule, limits = len(self.own.groups.quotas), costs.limits[0]
        self.kept += [first_rule + side for side in sides]
        if self.keeps_rules_so_far():
            return
        wanted = limits.copy()

        def sums(items: Array) -> Array:
            return np.asarray(costs.amounts[items].sum(axis=0))

        lowest = {x: sums(self.cheapest_subset(costs.amounts[:, x]))[x] for x in sides}
        beyond_reach = [side for side in sides if lowest[side] > wanted[side]]
        limits[beyond_reach] = [lowest[side] for side in beyond_reach]
        if not (beyond_reach and self.keeps_rules_so_far()):
            limits[:] = wanted
            nearest = [self.cheapest_under_other_rules(costs, x) for x in beyond_reach or sides]
            best = min(
                [*(items for items in nearest if items is not None), self.subset.copy()],
                key=lambda items: (sums(items) - wanted)[sides].max(),
            )
            limits[sides] = np.maximum(sums(best), wanted)[sides]
            self.own.set_feasible_subset(0, best)
        for side in sides:
            if missed := limits[side] - wanted[side]:
                rule = self.own.describe([first_rule + side])
                self.report.append(f"{rule} is missed by {missed:.10g}")

    def cheapest_under_other_rules(self, costs: Costs, side: int) -> Array | None:
        amounts, deadline = costs.amounts[:, side], self.next_deadline()
        weights = amounts / (np.abs(amounts).max() or 1) * 1e6  # above the solver's tolerances
        others = [rule for rule in self.kept if rule != len(self.own.groups.quotas) + side]
        try:
            return permitted_subset(self.own.only(others, deadline), deadline, weights)
        except OutOfTimeError:
            self.has_doubts = True
            return None

    def ease_spacing(self, aparts: Array, rule: int) -> None:
        own, wanted = self.own, aparts[0, rule]
        self.kept.append(rule)
        widest = min(wanted, own.lengths[0] + (0 if own.shown is None else own.shown.shape[1]))

        def holds(eased_by: int) -> bool:
            aparts[0, rule] = widest - eased_by
            return widest - eased_by <= 1 or self.keeps_rules_so_far()

        eased_by = _least(holds)
        aparts[0, rule] = max(widest - eased_by, 1)
        if eased_by:
            kept = f"eased to {aparts[0, rule]} apart" if aparts[0, rule] > 1 else "lifted"
            self.report.append(f"{own.describe([rule])} is {kept}")

    def ease_quotas(self, allowances: Array, quotas: list[int]) -> None:
        own = self.own

        def holds(allowance: int) -> bool:
            if allowance >= own.groups.miss(own.rows[self.subset]):
                return True
            eased = np.array([allowance], np.int64)
            return self.adopts(own.changed(self.next_deadline(), allowances=eased))

        allowances[0] = _least(holds)
        if allowances[0]:
            verb = "is" if len(quotas) == 1 else "are"
            self.report.append(f"{own.describe(quotas)} {verb} missed by {allowances[0]} item(s)")


def _least(holds: Callable[[int], bool]) -> int:
    """The least number from 0 for which it does, and the last for which it was seen to."""
    low, high = -1, 0
    while not holds(high):
        low, high = high, 2 * high + 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
