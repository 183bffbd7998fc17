"""Fresh constraint states. Each kind extends the one before it, and compiles apart from it."""

import numpy as np

from ..compiling import allocate
from ..core.meter import Meter
from .constraints import Constraints
from .counts import QUOTA
from .feasibility import Feasibility
from .layout import Layout
from .spending import Spending
from .tolerance import Tolerance

_NO_AMOUNTS, _NO_ORDER = np.empty((0, 0)), np.empty((0, 0), np.int32)


def new_state(given: Constraints, meter: Meter) -> Feasibility:
    """Of the first kind that can hold these constraints."""
    if given.allowances is not None and given.allowances.any():
        return state_of(Tolerance, given, meter)
    if given.aparts is not None:
        return state_of(Layout, given, meter)
    return state_of(Feasibility if given.costs is None else Spending, given, meter)


def state_of[S: Feasibility](kind: type[S], given: Constraints, meter: Meter) -> S:
    groups, costs, lists = given.groups, given.costs, len(given.lengths)
    n = len(given.rows) if lists == 1 else int(np.diff(given.starts).max())
    entries = n * sum(width for width, _ in groups.totals)
    aparts, slots, shown = given.aparts, given.slots, given.shown
    if issubclass(kind, Layout):
        aparts = np.ones((lists, len(groups.rules)), np.int64) if aparts is None else aparts
        slots = np.zeros(len(given.rows), np.int32) if slots is None else slots
        shown = np.empty((lists, 0), np.int64) if shown is None else shown
    return allocate(
        kind,
        n=n,
        n_and_one=n + 1,
        k=min(given.k, n),
        entries=entries,
        codes=len(groups.limits),
        most_groups=min(entries, len(groups.limits)),
        side_count=len(costs.sides) if costs else 0,
        starts=given.starts,
        all_rows=given.rows,
        all_statuses=given.statuses,
        lengths=given.lengths,
        feasible_subsets=given.feasible_subsets,
        row_starts=groups.members.starts,
        row_codes=groups.members.codes,
        limits=groups.limits,
        quotas=np.array([(width, demand, 0, 0, 0) for width, demand in groups.totals], QUOTA),
        meter=meter,
        amounts=costs.amounts if costs else _NO_AMOUNTS,
        by_amount=costs.by_amount if costs else _NO_ORDER,
        side_limits=costs.limits if costs else _NO_AMOUNTS,
        aparts=aparts,
        all_slots=slots,
        shown=shown,
        allowances=given.allowances,
    )
