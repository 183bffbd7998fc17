"""The constraints of one list as a MILP, for when the quick searches give up.

Its variables are a flag for each item; under spacing, one for each item and place; and under an
allowance, how far each group is below its lower limit and above its upper one.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..compiling.arrays import Array
from ..core.meter import new_meter
from .counts import EXCLUDED, PINNED
from .deadline import Deadline, OutOfTimeError
from .milp import cheapest_choice
from .states import new_spending

if TYPE_CHECKING:
    from .constraints import Constraints

_LEAST_SECONDS, _SECONDS_A_VARIABLE = 0.1, 2e-5  # for building a model and a first answer


def permitted_subset(
    given: Constraints, deadline: Deadline, costs: Array | None = None
) -> Array | None:
    """The items of one, in the order of a layout, or None. With `costs`, it is the cheapest.

    Raises:
        OutOfTimeError: At the deadline, or at once if that is too near.
    """
    is_spaced = given.aparts is not None and (given.aparts > 1).any()
    variables = len(given.rows) * (int(given.lengths[0]) if is_spaced else 1)
    if deadline.left() < max(_LEAST_SECONDS, _SECONDS_A_VARIABLE * variables):
        raise OutOfTimeError
    model = _Model(given)
    while (items := model.solve(costs, deadline)) is not None:
        if model.spending.overspent_side(items) < 0:
            break
        model.rule_out(items)  # it is over a budget by less than the solver's tolerance
    return items


class _Model:
    def __init__(self, given: Constraints) -> None:
        members, limits = given.groups.members, given.groups.limits
        self.given, self.n, self.k = given, len(given.rows), int(given.lengths[0])
        has: Any = members.take(given.rows % len(members)).matrix().T.tocsr()
        allowance = 0 if given.allowances is None else given.allowances[0]
        aparts = np.ones(len(limits)) if given.aparts is None else given.aparts[0, limits[:, 0]]
        self.widths = {
            "items": self.n,
            "places": self.n * self.k * bool((aparts > 1).any()),
            "misses": 2 * len(limits) * bool(allowance),
        }
        self.rules: list[Any] = []
        self.add(self.k, self.k, items=np.ones((1, self.n)))
        self.add_quotas(has, limits, allowance)
        self.spending = new_spending(given, new_meter())
        if given.costs:
            self.add_budgets()
        if self.widths["places"]:
            self.add_spacing(has, aparts)

    def add(self, least: Any, most: Any, **blocks: Any) -> None:
        """Rows of the matrix, from their coefficients for some kinds of variable."""
        from scipy.optimize import LinearConstraint
        from scipy.sparse import csr_array, hstack

        height = next(iter(blocks.values())).shape[0]
        parts = [csr_array(blocks.get(kind, (height, x))) for kind, x in self.widths.items() if x]
        self.rules.append(LinearConstraint(hstack(parts), least, most))

    def add_quotas(self, has: Any, limits: Array, allowance: int) -> None:
        from scipy.sparse import eye_array

        if not self.widths["misses"]:
            self.add(limits[:, 1], limits[:, 2], items=has)
            return
        shape = len(limits), 2 * len(limits)
        self.add(limits[:, 1], np.inf, items=has, misses=eye_array(*shape))
        self.add(-np.inf, limits[:, 2], items=has, misses=-eye_array(*shape, k=len(limits)))
        self.add(0, allowance, misses=np.ones((1, shape[1])))

    def add_budgets(self) -> None:
        self.spending.read_list(0, self.n)
        costs, limits = self.spending.costs[: self.n], self.spending.sides["limit"]
        sizes = np.abs(costs).max(axis=0, initial=1)
        self.add(-np.inf, limits / sizes, items=(costs / sizes).T)

    def add_spacing(self, has: Any, aparts: Array) -> None:
        from scipy.sparse import eye_array, kron

        n, k, slots = self.n, self.k, self.given.slots
        self.add(0, 0, items=-eye_array(n), places=kron(eye_array(n), np.ones((1, k))))
        self.add(1, 1, places=kron(np.ones((1, n)), eye_array(k)))
        for apart in np.unique(aparts[aparts > 1]).clip(max=k):
            offsets = np.arange(k) - np.arange(k - apart + 1)[:, np.newaxis]
            is_shared = (aparts.clip(max=k) == apart) & (aparts > 1) & (has.sum(axis=1) > 1)
            if is_shared.any():
                windows = (offsets >= 0) & (offsets < apart)
                self.add(0, 1, places=kron(has[is_shared.nonzero()[0]], windows.astype(float)))
        if (is_barred := self.too_near_the_last_page(has, aparts)).any():
            self.add(0, 0, places=is_barred.reshape(1, -1).astype(float))
        if slots is not None and slots.any():
            items = slots.nonzero()[0]
            self.add(1, 1, places=eye_array(n * k, format="csr")[items * k + slots[items] - 1])

    def too_near_the_last_page(self, has: Any, aparts: Array) -> Array:
        """Flags by item and place."""
        members, is_barred = self.given.groups.members, np.zeros((self.n, self.k), bool)
        for behind, row in enumerate(() if self.given.shown is None else self.given.shown[0]):
            for group in members.take(np.array([row % len(members)])).codes:
                is_barred[has[[group]].indices, : max(int(aparts[group]) - 1 - behind, 0)] = True
        return is_barred

    def rule_out(self, items: Array) -> None:
        self.add(0, self.k - 1, items=np.isin(np.arange(self.n), items)[np.newaxis].astype(float))

    def solve(self, costs: Array | None, deadline: Deadline) -> Array | None:
        from scipy.optimize import Bounds

        if not deadline.left():
            raise OutOfTimeError
        statuses, (n, places, misses) = self.given.statuses, self.widths.values()
        others = np.zeros(places + misses)
        is_set = cheapest_choice(
            np.r_[np.zeros(n) if costs is None else costs, others],
            deadline,
            constraints=self.rules,
            integrality=np.arange(n + places + misses) < n + places,
            bounds=Bounds(
                np.r_[statuses == PINNED, others],
                np.r_[statuses != EXCLUDED, np.ones(places), np.full(misses, np.inf)],
            ),
        )
        if is_set is None:
            return None
        if places:
            return np.asarray(is_set[n : n + places].reshape(n, self.k).argmax(axis=0))
        return np.flatnonzero(is_set[:n])
