"""The constraints of one list as a MILP, for when the quick searches give up.

It has a flag for each item. Each kind of rule adds its rows, and any further variables.
"""

from typing import Any

import numpy as np

from ..compiling.arrays import Array
from ..core.meter import new_meter
from .constraints import Constraints
from .counts import EXCLUDED, PINNED
from .deadline import Deadline, OutOfTimeError
from .milp import cheapest_choice
from .spending import Spending
from .states import state_of

_LEAST_SECONDS, _SECONDS_A_VARIABLE = 0.1, 2e-5  # for building a model and a first answer


def permitted_subset(
    given: Constraints, deadline: Deadline, costs: Array | None = None, least: int | None = None
) -> Array | None:
    """The items of one, in the order of a layout, or None. With `costs`, it is the cheapest.

    With `least`, it may have as few items as that.

    Raises:
        OutOfTimeError: At the deadline, or at once if that is too near.
    """
    is_spaced = given.aparts is not None and (given.aparts > 1).any()
    variables = len(given.rows) * (int(given.lengths[0]) if is_spaced else 1)
    if deadline.left() < max(_LEAST_SECONDS, _SECONDS_A_VARIABLE * variables):
        raise OutOfTimeError
    model = Model(given, least)
    while (items := model.solve(costs, deadline)) is not None:
        if model.spending.overspent_side(items) < 0:
            break
        model.rule_out(items)  # it is over a budget by less than the solver's tolerance
    return items


class Model:
    """`has` is a matrix of groups × items, and `spending` has the budgets in whole numbers."""

    def __init__(self, given: Constraints, least: int | None = None) -> None:
        self.constraints, self.n, self.k = given, len(given.rows), int(given.lengths[0])
        self.has: Any = given.groups.members.take(given.rows).matrix().T.tocsr()
        self.spending = state_of(Spending, given, new_meter())
        self.spending.read_list(0, self.n)
        self.highest = {"items": (given.statuses != EXCLUDED).astype(float)}  # of each variable
        self.rows: list[tuple[Any, Any, dict[str, Any]]] = []
        self.add(self.k if least is None else least, self.k, items=np.ones((1, self.n)))
        for kind in given.rules_by_kind():
            kind.add_rows(self)

    def add_variables(self, name: str, count: int, are_flags: bool = True) -> None:
        """If they are named "places", they are by item and place, and give the result's order."""
        self.highest[name] = np.full(count, 1.0 if are_flags else np.inf)

    def add(self, least: Any, most: Any, **blocks: Any) -> None:
        """Rows of the matrix, from their coefficients for some kinds of variable."""
        self.rows.append((least, most, blocks))

    def rule_out(self, items: Array) -> None:
        signs = np.where(np.isin(np.arange(self.n), items), 1.0, -1.0)
        self.add(-np.inf, len(items) - 1, items=signs[np.newaxis])

    def solve(self, costs: Array | None, deadline: Deadline) -> Array | None:
        from scipy.optimize import Bounds

        if not deadline.left():
            raise OutOfTimeError
        highest = np.concatenate(list(self.highest.values()))
        others = np.zeros(len(highest) - self.n)
        is_set = cheapest_choice(
            np.r_[np.zeros(self.n) if costs is None else costs, others],
            deadline,
            constraints=[self.widened(*row) for row in self.rows],
            integrality=highest < np.inf,
            bounds=Bounds(np.r_[self.constraints.statuses == PINNED, others], highest),
        )
        if is_set is None:
            return None
        ends = np.cumsum([len(own) for own in self.highest.values()])
        flags = dict(zip(self.highest, np.split(is_set, ends[:-1]), strict=True))
        if "places" in flags:
            return np.asarray(flags["places"].reshape(self.n, self.k).argmax(axis=0))
        return np.flatnonzero(flags["items"])

    def widened(self, least: Any, most: Any, blocks: dict[str, Any]) -> Any:
        """With zeros for the other variables."""
        from scipy.optimize import LinearConstraint
        from scipy.sparse import csr_array, hstack

        height = next(iter(blocks.values())).shape[0]
        parts = [csr_array(blocks.get(x, (height, len(own)))) for x, own in self.highest.items()]
        return LinearConstraint(hstack(parts), least, most)
