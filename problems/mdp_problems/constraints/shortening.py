"""The lengths that a list may have under `min_k`, and which of them its rules permit."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..compiling.arrays import Array
from .constraints import Constraints, count_within
from .counts import PINNED
from .deadline import Deadline, OutOfTimeError
from .deciding import is_infeasible, searched
from .relaxing import RELAXING_SECONDS, Report, relax
from .rule import Rule

_MOST_RELAXED = 8  # lengths, among which the least miss is sought


class Verdicts(NamedTuple):
    constraints: Constraints  # for the lengths that were tried, with the feasible subsets
    is_feasible: Array  # by list
    is_undecided: Array


def allow_shorter(given: Constraints, min_k: int | None) -> None:
    """For ranked lists at their full length. Pins and exclusions alone never shorten one."""
    given.takes_min_k = True
    if min_k is None or not given.rules or not len(given.rows):
        return
    least = np.maximum(count_within(given.starts, given.statuses == PINNED), min_k)
    if given.slots is not None:
        least = np.maximum(least, np.maximum.reduceat(given.slots, given.starts[:-1]))
    given.places = given.lengths.copy()
    given.leeway = np.column_stack([np.minimum(least, given.places), given.places])


def decide(
    given: Constraints, lengths: Array, new_deadline: Callable[[], Deadline], **changes: Any
) -> Verdicts:
    """Whether each list can have this length. Those with 0 are left out."""
    trial = searched(given, new_deadline(), lengths=lengths, leeway=None, **changes)
    is_feasible, is_undecided = lengths > 0, np.zeros(len(lengths), bool)
    for index in [index for index in trial.unsolved if lengths[index]]:
        try:
            is_feasible[index] = not is_infeasible(trial, index, new_deadline())
        except OutOfTimeError:
            is_feasible[index], is_undecided[index] = False, True
    return Verdicts(trial, is_feasible, is_undecided)


def shorten(given: Constraints, new_deadline: Callable[[], Deadline], relaxes: bool) -> None:
    """Give each list the greatest length at which it is found to meet its rules.

    One that has none is left to fail, or if it `relaxes`, gets the length to be eased at.
    """
    if given.leeway is None:
        return
    least, most = given.leeway.T
    lengths, is_open = given.lengths.copy(), given.lengths > 0
    doubtful = np.zeros_like(lengths)  # the greatest length that was left undecided
    while (is_tried := is_open & (lengths >= least)).any():
        _, is_feasible, is_undecided = decide(given, lengths * is_tried, new_deadline)
        doubtful = np.maximum(doubtful, lengths * is_undecided)
        given.lengths[is_feasible] = lengths[is_feasible]
        most[is_feasible] = np.maximum(lengths, doubtful)[is_feasible]
        is_open &= ~is_feasible
        lengths -= 1
    for index in is_open.nonzero()[0].tolist():
        if relaxes:
            given.lengths[index] = _least_broken_length(given, index, new_deadline())
            given.leeway[index] = 0
        elif doubtful[index]:  # which gets another chance
            given.lengths[index] = given.leeway[index] = doubtful[index]


def _least_broken_length(given: Constraints, index: int, deadline: Deadline) -> int:
    """The longer wins a tie."""
    assert given.leeway is not None
    least, most = given.leeway[index].tolist()
    if least == most:
        return int(most)
    lengths = np.unique(np.linspace(least, most, _MOST_RELAXED).round().astype(int)).tolist()
    seconds = min(deadline.left(), RELAXING_SECONDS) / len(lengths)
    return int(min(lengths[::-1], key=lambda x: _misses(given, index, x, deadline.within(seconds))))


def _misses(given: Constraints, index: int, length: int, deadline: Deadline) -> list[float]:
    """How far each rule gives way at a length, in the order in which they do."""
    one = given.alone(index)
    one = replace(one, aparts=None if one.aparts is None else one.aparts.copy())  # it is a view
    one = searched(one, deadline, lengths=np.array([length], np.int64))
    relax(one, 0, deadline, Report(int))
    limits: dict[Rule, float] = defaultdict(float)
    for side, limit in zip(one.costs.sides, one.costs.limits[0], strict=True) if one.costs else ():
        limits[side.rule] += limit  # a miss on either side counts alike
    gaps = [] if one.aparts is None else (-one.aparts[0]).tolist()
    return [*limits.values(), *gaps, 0 if one.allowances is None else int(one.allowances[0])]
