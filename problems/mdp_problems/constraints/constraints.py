"""The constraints of one problem or of many lists, and whether they can be met."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..compiling.arrays import Array
from ..core.meter import Meter
from .budgets import Costs
from .counts import EXCLUDED, PINNED
from .deadline import QUICK_SECONDS, Deadline, OutOfTimeError
from .feasibility import FOUND, UNDECIDED, Feasibility, find_feasible_subsets
from .model import permitted_subset
from .quotas import Groups
from .spending import MOST_SUMMANDS
from .states import new_state


class InfeasibleError(ValueError):
    """No subset meets the constraints.

    Example:
        >>> import mdp
        >>> try:
        ...     mdp.MaxSum.from_vectors([1, 2, 3], 2, exclude=[0, 1])
        ... except mdp.InfeasibleError as error:
        ...     print(error)
        cannot choose k=2 of the 1 items not excluded
    """


class UndecidedError(ValueError):
    """The time ran out before it was known whether the constraints can be met."""


@dataclass(slots=True)
class Constraints:
    """Lists laid end to end, as in `RerankingBatch`.

    Its *rules* are numbered through: the quotas and spacings, then the sides of the budgets.
    """

    groups: Groups
    k: int
    starts: Array
    rows: Array  # each candidate's, in `groups`
    statuses: Array  # each candidate's: open, pinned or excluded
    lengths: Array  # how many items each list is to choose
    feasible_subsets: Array  # one for each list, from the list's start
    costs: Costs | None = None
    slots: Array | None = None  # each candidate's place from 1, or 0; those with one are pinned
    aparts: Array | None = None  # each list's row of `groups.aparts()`, if there is a spacing
    allowances: Array | None = None  # by how many items each list may miss its quotas
    shown: Array | None = None  # under spacing, as in `Layout`; -1 where a list has fewer
    # The lists without a feasible subset, and whether it is proved that they have none.
    unsolved: dict[int, bool] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        groups: Groups,
        starts: Array,
        rows: Array,
        statuses: Array,
        k: int,
        deadline: Deadline,
        costs: Costs | None = None,
        slots: Array | None = None,
        shown: Array | None = None,
    ) -> "Constraints":
        """With a quick search for feasible subsets, after which `require` settles the rest.

        A list that has fewer than k items left after exclusions is to choose them all.
        """
        k = min(k, len(rows))
        lengths = np.minimum(np.add.reduceat(statuses != EXCLUDED, starts[:-1], dtype=np.int64), k)
        if costs and lengths.max() > MOST_SUMMANDS:
            raise ValueError(f"under a budget, k may be at most {MOST_SUMMANDS:,}")
        subsets, aparts = np.zeros(len(rows), np.int64), groups.aparts()
        starts, rows = np.asarray(starts, np.int64), np.asarray(rows, np.int64)
        found = cls(groups, k, starts, rows, statuses, lengths, subsets, costs, slots)
        if max(aparts, default=1) > 1:
            found.aparts = np.tile(np.array(aparts, np.int64), (len(lengths), 1))
            found.shown = None if shown is None else np.ascontiguousarray(shown, np.int64)
        found._search(deadline)
        return found

    def changed(self, deadline: Deadline, **fields: Any) -> "Constraints":
        """A copy with some other fields, and a new quick search."""
        subsets = np.zeros_like(self.feasible_subsets)
        changed = replace(self, feasible_subsets=subsets, unsolved={}, **fields)
        changed._search(deadline)
        return changed

    def _search(self, deadline: Deadline) -> None:
        outcomes, rules = np.empty(len(self.lengths), np.int64), self.state(deadline.meter())
        search = find_feasible_subsets.version_for(rules, outcomes, varying=0, variant=type(rules))
        search(rules, outcomes)
        for index in (outcomes != FOUND).nonzero()[0].tolist():
            self.unsolved[index] = outcomes[index] != UNDECIDED
        if self.slots is not None:
            is_short = np.maximum.reduceat(self.slots, self.starts[:-1]) > self.lengths
            self.unsolved |= dict.fromkeys(is_short.nonzero()[0].tolist(), True)

    def require(self, index: int, deadline: Deadline) -> None:
        """Make sure that a list has a feasible subset, or raise the error that says why not."""
        try:
            if self.is_infeasible(index, deadline):
                raise InfeasibleError(self.alone(index).reason(deadline))
        except OutOfTimeError:
            raise self.undecided(deadline.seconds) from None

    def undecided(self, seconds: float) -> UndecidedError:
        rules = self.describe(range(self.rule_count))
        return UndecidedError(
            f"no way to meet {rules} was found in {seconds:.2g} s, though there may be one"
        )

    def is_infeasible(self, index: int, deadline: Deadline) -> bool:
        """If not, the list has its feasible subset now. It may raise OutOfTimeError."""
        if index in self.unsolved and not self.unsolved[index]:
            chosen = permitted_subset(self.alone(index), deadline)
            if chosen is None:
                self.unsolved[index] = True
            else:
                self.set_feasible_subset(index, chosen)
                self.unsolved.pop(index, None)
        return index in self.unsolved

    def set_feasible_subset(self, index: int, items: Array) -> None:
        span = self.span(index)
        pins_first = np.argsort(self.statuses[span][items] != PINNED, kind="stable")
        self.feasible_subsets[span][: len(items)] = items[pins_first]

    def skip(self, index: int) -> None:
        """Let a list choose nothing."""
        self.lengths[index] = 0
        self.unsolved.pop(index, None)

    def take(self, lists: Array | slice, candidates: Array | slice, starts: Array) -> "Constraints":
        """Those of some lists, whose candidates and new starts are given."""
        return Constraints(
            groups=self.groups,
            k=self.k,
            starts=np.asarray(starts, np.int64),
            rows=self.rows[candidates],
            statuses=self.statuses[candidates],
            lengths=self.lengths[lists],
            feasible_subsets=self.feasible_subsets[candidates],
            costs=self.costs and self.costs.take(lists, candidates),
            slots=None if self.slots is None else self.slots[candidates],
            aparts=None if self.aparts is None else self.aparts[lists],
            allowances=None if self.allowances is None else self.allowances[lists],
            shown=None if self.shown is None else self.shown[lists],
        )

    def alone(self, index: int) -> "Constraints":
        span = self.span(index)
        return self.take(slice(index, index + 1), span, np.array([0, span.stop - span.start]))

    def span(self, index: int) -> slice:
        return slice(self.starts[index], self.starts[index + 1])

    def state(self, meter: Meter) -> Feasibility:
        """A fresh one, for one search."""
        return new_state(self, meter)

    @property
    def has_layout(self) -> bool:
        """Whether the order of a list is constrained too."""
        return self.aparts is not None or self.slots is not None

    @property
    def rule_count(self) -> int:
        return len(self.groups.quotas) + (len(self.costs.sides) if self.costs else 0)

    def only(self, rules: Sequence[int], deadline: Deadline) -> "Constraints":
        """With all other rules lifted."""
        quotas = len(self.groups.quotas)
        is_kept = np.isin(np.arange(quotas), rules)
        return self.changed(
            deadline,
            groups=self.groups.only(rules),
            costs=self.costs and self.costs.only([rule - quotas for rule in rules]),
            aparts=None if self.aparts is None else np.where(is_kept, self.aparts, 1),
        )

    def describe(self, rules: Sequence[int]) -> str:
        quotas, costs = len(self.groups.quotas), self.costs
        return " and ".join(
            costs.describe(rule - quotas)
            if costs and rule >= quotas
            else self.groups.describe(rule)
            for rule in rules
        )

    def reason(self, deadline: Deadline) -> str:
        """Why the only list is infeasible, by as few rules as are quickly shown to suffice."""
        k, eligible = int(self.lengths[0]), self.rows[self.statuses != EXCLUDED]
        if (pins := (self.statuses == PINNED).sum()) > self.k:
            return f"{pins} items are to be included, but k is {self.k}"
        if self.slots is not None and self.slots.max() > k:
            return f"there is a slot at place {self.slots.max()}, but only {k} items for the list"
        members, limits = self.groups.members, self.groups.limits
        supply = np.bincount(members.take(eligible % len(members)).codes, minlength=len(limits))
        for group in (supply < limits[:, 1]).nonzero()[0]:
            return (
                f"{self.groups.describe(limits[group, 0])} cannot be met:"
                f" {supply[group]} of the candidates have the label {members.labels[group]!r}"
            )
        needed = list(range(self.rule_count))
        for rule in needed[::-1]:
            if rest := [other for other in needed if other != rule]:
                with suppress(OutOfTimeError):
                    trial = self.only(rest, deadline)
                    if trial.is_infeasible(0, deadline.within(QUICK_SECONDS)):
                        needed = rest
        has_slots = self.slots is not None and self.slots.any()
        return (
            f"{self.describe(needed)} cannot be met by any {k} of the {len(eligible)} candidates"
            + (f" that include the {pins} pinned{' or in slots' * bool(has_slots)}" if pins else "")
            + ("" if self.shown is None else " after the existing items")
        )


def item_statuses(include: Any, exclude: Any, n: int, candidates: Array) -> Array:
    """Each candidate's status, from the positions that a caller listed."""
    statuses, pinned = np.zeros(n, np.int8), listed_positions("include", include, n)
    statuses[pinned] = PINNED
    statuses[listed_positions("exclude", exclude, n)] = EXCLUDED
    statuses = statuses[candidates]
    if np.count_nonzero(statuses == PINNED) < len(pinned):
        lost = min(set(pinned).difference(candidates[statuses == PINNED]))
        raise InfeasibleError(f"item {lost} is to be included, but is excluded, masked or existing")
    return statuses


def listed_positions(name: str, given: Any, n: int) -> list[int]:
    """Each once, in the caller's order."""
    listed = [] if given is None else list(given) if np.iterable(given) else [given]
    for position in listed:
        is_whole = isinstance(position, int | np.integer) and not isinstance(position, bool)
        if not is_whole or not 0 <= position < n:
            raise ValueError(f"{name} must be positions from 0 to {n - 1}, not {position!r}")
    return list(dict.fromkeys(listed))
