"""Easing the rules of a list that cannot meet them, no further than it needs.

Pins and exclusions hold. Slots beyond the list's end move up. Then the budgets, the spacings and
the quotas are eased in turn, each as little as those before it allow.
"""

from collections.abc import Callable

import numpy as np

from ..compiling.arrays import Array
from .budgets import Costs
from .constraints import Constraints, InfeasibleError
from .counts import EXCLUDED, PINNED
from .milp import MILP_SECONDS
from .model import permitted_subset
from .quotas import Quota


class RelaxedWarning(UserWarning):
    """Some lists break constraints that none could meet, as `on_infeasible="relax"` lets them.

    Example:
        >>> import warnings, mdp
        >>> one_each = mdp.Quota(["A", "A", "A", "B"], at_most=1)
        >>> with warnings.catch_warnings(action="ignore", category=mdp.RelaxedWarning):
        ...     mdp.diversify([4, 3, 2, 1], 3, quotas=[one_each], on_infeasible="relax").selected
        array([0, 1, 3])
    """


def relax(constraints: Constraints, index: int, stop_flag: Array | None = None) -> str | None:
    """Ease a list's rules in place if it needs that, and say how."""
    try:
        if not constraints.is_infeasible(index, MILP_SECONDS, stop_flag):
            return None
        if constraints.allowances is None:
            constraints.allowances = np.zeros(len(constraints.lengths), np.int64)
        easing = _Easing(constraints.alone(index), stop_flag)
        easing.ease()
    except TimeoutError:
        raise constraints.undecided(MILP_SECONDS) from None
    if constraints.costs and easing.own.costs:
        constraints.costs.limits[index] = easing.own.costs.limits[0]
    del constraints.unsolved[index]
    return "; ".join(easing.report)


class _Easing:
    """`own` has one list, and its arrays but for the budgets' limits are views of the batch's."""

    def __init__(self, own: Constraints, stop_flag: Array | None) -> None:
        self.own, self.stop_flag = own, stop_flag
        self.report: list[str] = []
        self.kept: list[int] = []  # the rules that are dealt with

    def ease(self) -> None:
        own, rules = self.own, self.own.groups.quotas
        if (own.statuses == PINNED).sum() > own.k:
            raise InfeasibleError(own.reason())
        if own.slots is not None:
            self.move_slots_up(own.slots)
        for side in range(len(own.costs.sides) if own.costs else 0):
            assert own.costs
            self.ease_budget(own.costs, side)
        quotas = [rule for rule in range(len(rules)) if isinstance(rules[rule], Quota)]
        for rule in range(len(rules)):
            if own.aparts is not None and rule not in quotas:
                self.ease_spacing(own.aparts, rule)
        assert own.allowances is not None
        self.ease_quotas(own.allowances, quotas)

    def is_feasible(self, trial: Constraints) -> bool:
        """If so, its subset becomes the list's."""
        if trial.is_infeasible(0, MILP_SECONDS, self.stop_flag):
            return False
        self.own.feasible_subsets[:] = trial.feasible_subsets
        return True

    def move_slots_up(self, slots: Array) -> None:
        length = self.own.lengths[0]
        beyond = sorted((slots > length).nonzero()[0], key=slots.__getitem__, reverse=True)
        for item in beyond:
            place = max(set(range(1, length + 1)).difference(slots.tolist()))
            self.report.append(f"the slot at place {slots[item]} is moved to {place}")
            slots[item] = place

    def ease_budget(self, costs: Costs, side: int) -> None:
        own, rule = self.own, len(self.own.groups.quotas) + side
        earlier, self.kept = self.kept, [*self.kept, rule]
        if self.is_feasible(own.only(self.kept)):
            return
        amounts, limit = costs.amounts[:, side], costs.limits[0, side]
        cheapest = np.lexsort((amounts, own.statuses != PINNED, own.statuses == EXCLUDED))
        costs.limits[0, side] = max(limit, amounts[cheapest[: own.lengths[0]]].sum())
        if not self.is_feasible(own.only(self.kept)):
            weights = amounts / np.abs(amounts).max() * 1e6  # above the solver's tolerances
            items = permitted_subset(own.only(earlier), MILP_SECONDS, self.stop_flag, weights)
            costs.limits[0, side] = amounts[items].sum()
        missed = costs.limits[0, side] - limit
        self.report.append(f"{own.describe([rule])} is missed by {missed:.10g}")

    def ease_spacing(self, aparts: Array, rule: int) -> None:
        own, wanted = self.own, aparts[0, rule]
        self.kept.append(rule)
        widest = min(wanted, own.lengths[0])

        def holds(eased_by: int) -> bool:
            aparts[0, rule] = widest - eased_by
            return widest - eased_by <= 1 or self.is_feasible(own.only(self.kept))

        eased_by = _least(holds)
        aparts[0, rule] = max(widest - eased_by, 1)
        if eased_by:
            kept = f"eased to {aparts[0, rule]} apart" if aparts[0, rule] > 1 else "lifted"
            self.report.append(f"{own.describe([rule])} is {kept}")

    def ease_quotas(self, allowances: Array, quotas: list[int]) -> None:
        def holds(allowance: int) -> bool:
            return self.is_feasible(self.own.changed(allowances=np.array([allowance])))

        allowances[0] = _least(holds)
        if allowances[0]:
            verb = "is" if len(quotas) == 1 else "are"
            self.report.append(
                f"{self.own.describe(quotas)} {verb} missed by {allowances[0]} item(s)"
            )


def _least(holds: Callable[[int], bool]) -> int:
    """The least number from 0 for which it does, and the last for which it was seen to."""
    low, high = -1, 0
    while not holds(high):
        low, high = high, 2 * high + 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
