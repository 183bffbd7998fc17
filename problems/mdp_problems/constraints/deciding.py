"""Whether a list's constraints can be met, and if not, why."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..compiling.arrays import Array, greatest, least
from .constraints import Constraints, InfeasibleError, UndecidedError
from .counts import EXCLUDED, PINNED
from .deadline import QUICK_SECONDS, Deadline, OutOfTimeError
from .feasibility import UNDECIDED, Feasibility, find_feasible_subsets
from .model import permitted_subset
from .states import new_state

_NEAR_THE_TOP = 20  # candidates for each place


def search_quickly(given: Constraints, rules: Feasibility) -> None:
    """Look for each list's feasible subset in a state of these constraints, and note the others."""
    outcomes = np.empty(len(given.lengths), np.int64)
    search = find_feasible_subsets.version_for(rules, outcomes, varying=0, variant=type(rules))
    search(rules, outcomes)
    failed = outcomes.nonzero()[0].tolist()  # FOUND is 0
    given.unsolved = {index: outcomes[index] != UNDECIDED for index in failed}
    if given.slots is not None and least(given.lengths) < greatest(given.slots):
        is_short = np.maximum.reduceat(given.slots, given.starts[:-1]) > given.lengths
        given.unsolved |= dict.fromkeys(is_short.nonzero()[0].tolist(), True)


def searched(given: Constraints, deadline: Deadline, **changes: Any) -> Constraints:
    """A copy after a quick search of its own, which leaves the rest to `require`."""
    trial = replace(given, feasible_subsets=np.zeros_like(given.feasible_subsets), **changes)
    search_quickly(trial, new_state(trial, deadline.meter()))
    return trial


def require(given: Constraints, index: int, deadline: Deadline) -> None:
    """Make sure that a list has a feasible subset, or raise the error that says why not."""
    try:
        if is_infeasible(given, index, deadline):
            raise InfeasibleError(reason(given.alone(index), deadline))
    except OutOfTimeError:
        raise undecided(given, deadline.seconds) from None


def require_for_now(given: Constraints, deadline: Deadline) -> None:
    """The same for one list. If that takes long, `solve` goes on within its caller's time limit."""
    if given.unsolved:
        with suppress(UndecidedError):
            require(given, 0, deadline.within(QUICK_SECONDS))


def undecided(given: Constraints, seconds: float) -> UndecidedError:
    rules = given.describe(range(len(given.rules)))
    return UndecidedError(
        f"no way to meet {rules} was found in {seconds:.2g} s, though there may be one"
    )


def is_infeasible(given: Constraints, index: int, deadline: Deadline) -> bool:
    """If not, the list has its feasible subset now. It may raise OutOfTimeError."""
    if index in given.unsolved and not given.unsolved[index]:
        chosen = _by_milp(given.alone(index), deadline)
        if chosen is None:
            given.unsolved[index] = True
        else:
            given.set_feasible_subset(index, chosen)
            given.unsolved.pop(index, None)
    return index in given.unsolved


def _by_milp(one: Constraints, deadline: Deadline) -> Array | None:
    """A long list usually has a permitted subset near its top, where the model is far smaller."""
    is_near = np.arange(len(one.rows)) < _NEAR_THE_TOP * one.lengths[0]
    near = (is_near | (one.statuses == PINNED)).nonzero()[0]
    if 2 * len(near) < len(one.rows):
        with suppress(OutOfTimeError):
            chosen = permitted_subset(one.among(near), deadline.within(deadline.left() / 2))
            if chosen is not None:
                return np.asarray(near[chosen])
    return permitted_subset(one, deadline)


def reason(one: Constraints, deadline: Deadline) -> str:
    """Why the only list is infeasible, by as few rules as are quickly shown to suffice."""
    k, eligible = int(one.lengths[0]), one.rows[one.statuses != EXCLUDED]
    if (pins := (one.statuses == PINNED).sum()) > one.k:
        return f"{pins} items are to be included, but k is {one.k}"
    if one.slots is not None and one.slots.max() > k:
        return f"there is a slot at place {one.slots.max()}, but only {k} items for the list"
    supply, limits = one.groups.counts(eligible), one.groups.limits
    for group in (supply < limits[:, 1]).nonzero()[0]:
        return (
            f"{one.describe([limits[group, 0]])} cannot be met: {supply[group]} of the candidates"
            f" have the label {one.groups.members.labels[group]!r}"
        )
    needed = list(range(len(one.rules)))
    least = k if one.leeway is None else int(one.leeway[0, 0]) or k
    for rule in needed[::-1] if least == k else ():  # each length may fail for another rule
        if rest := [other for other in needed if other != rule]:
            with suppress(OutOfTimeError):
                trial = searched(one.only(rest), deadline)
                if is_infeasible(trial, 0, deadline.within(QUICK_SECONDS)):
                    needed = rest
    has_slots = one.slots is not None and one.slots.any()
    count = k if least == k else f"{least} to {k}"
    could_shorten = one.takes_min_k and one.places is None and k > max(pins, 1)
    return (
        f"{one.describe(needed)} cannot be met by any {count} of the {len(eligible)} candidates"
        + (f" that include the {pins} pinned{' or in slots' * bool(has_slots)}" if pins else "")
        + ("" if one.shown is None else " after the existing items")
        + ("; min_k= or --min-k allows a shorter list" if could_shorten else "")
    )
