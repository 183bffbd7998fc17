"""Fresh constraint states. Each kind extends the one before it, and compiles apart from it."""

from typing import Any, cast

import numpy as np

from ..compiling import allocate
from ..core.meter import Meter
from ..core.tree import Tree
from .constraints import Constraints
from .counts import GROUP, ITEM, QUOTA, TOTALS
from .feasibility import Feasibility
from .layout import PAGE, Layout
from .spending import SIDE, Spending
from .tolerance import Tolerance


def new_state(given: Constraints, meter: Meter) -> Feasibility:
    """Of the first kind that can hold these constraints."""
    if given.allowances is not None and given.allowances.any():
        return Tolerance(
            **_fields(new_layout(given, meter)),
            allowances=given.allowances,
            excess=np.zeros(1, np.int64),
            cap_slope=np.zeros(1),
        )
    if given.aparts is not None:
        return new_layout(given, meter)
    return (_new_feasibility if given.costs is None else new_spending)(given, meter)


def _new_feasibility(given: Constraints, meter: Meter) -> Feasibility:
    members, limits, totals = given.groups.members, given.groups.limits, given.groups.totals
    n = len(given.rows) if len(given.lengths) == 1 else int(np.diff(given.starts).max())
    entries = n * sum(width for width, _ in totals)
    groups = min(entries, len(limits))
    return Feasibility(
        starts=given.starts,
        all_rows=given.rows,
        all_statuses=given.statuses,
        lengths=given.lengths,
        feasible_subsets=given.feasible_subsets,
        row_starts=members.starts,
        row_codes=members.codes,
        limits=limits,
        group_of=np.zeros(len(limits), np.int64),
        items=np.empty(n + 1, ITEM),
        memberships=np.empty(entries, np.uint32),
        groups=np.empty(groups, GROUP),
        quotas=np.array([(width, demand, 0, 0, 0) for width, demand in totals], QUOTA),
        totals=np.zeros(1, TOTALS),
        multipliers=np.empty(groups),
        meter=meter,
        tree=allocate(Tree, n=n),
        spares=np.empty(min(given.k, n), np.int64),
    )


def new_spending(given: Constraints, meter: Meter) -> Spending:
    base, costs = _new_feasibility(given, meter), given.costs
    sides = len(costs.sides) if costs else 0
    return Spending(
        **_fields(base),
        amounts=costs.amounts if costs else np.empty((0, 0)),
        by_amount=costs.by_amount if costs else np.empty((0, 0), np.int32),
        side_limits=costs.limits if costs else np.empty((0, 0)),
        costs=np.empty((len(base.items), sides), np.int64),
        sides=np.zeros(sides, SIDE),
        tightest=np.zeros(1, np.int64),
        taken=np.empty(len(base.groups), np.int64),
    )


def new_layout(given: Constraints, meter: Meter) -> Layout:
    base, aparts, slots = new_spending(given, meter), given.aparts, given.slots
    k = len(base.spares)
    pages = "slotted", "page", "witness", "last_page"
    by_place = *pages, "held", "free_places", "waiting", "origins", "due"
    scratch: dict[str, Any] = {name: np.empty(k, np.int64) for name in by_place}
    return Layout(
        **_fields(base),
        aparts=np.ones((len(given.lengths), len(base.quotas)), np.int64)
        if aparts is None
        else aparts,
        all_slots=np.zeros(len(given.rows), np.int32) if slots is None else slots,
        shown=np.empty((len(given.lengths), 0), np.int64) if given.shown is None else given.shown,
        layout=np.zeros(1, PAGE),
        openings=np.empty(len(base.groups), np.int64),
        kinds=np.empty(len(base.items), np.int64),
        marks=np.empty(len(base.groups), np.int64),
        **scratch,
    )


def _fields(state: Feasibility) -> dict[str, Any]:
    return dict(cast(Any, state)._asdict())
