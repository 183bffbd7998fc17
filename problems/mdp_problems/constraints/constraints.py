"""The constraints of one problem or of many lists, and whether they can be met."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..compiling.arrays import Array
from ..core.tree import new_tree
from .counts import EXCLUDED, GROUP, ITEM, PINNED, QUOTA, TOTALS
from .feasibility import FOUND, UNDECIDED, Feasibility, find_feasible_subsets
from .milp import QUICK_SECONDS, cheapest_choice
from .quotas import Groups

_MILP_SECONDS = 20.0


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
    """Lists laid end to end, as in `RerankingBatch`."""

    groups: Groups
    k: int
    starts: Array
    rows: Array  # each candidate's, in `groups`
    statuses: Array  # each candidate's: open, pinned or excluded
    lengths: Array  # how many items each list is to choose
    feasible_subsets: Array  # one for each list, from the list's start
    unsolved: dict[int, bool] = field(
        default_factory=dict
    )  # lists without one: whether none exists

    @classmethod
    def of(
        cls, groups: Groups, starts: Array, rows: Array, statuses: Array, k: int
    ) -> "Constraints":
        """With a quick search for feasible subsets, after which `require` settles the rest.

        A list that has fewer than k items left after exclusions is to choose them all.
        """
        k = min(k, len(rows))
        lengths = np.minimum(np.add.reduceat(statuses != EXCLUDED, starts[:-1], dtype=np.int64), k)
        found = cls(groups, k, starts, rows, statuses, lengths, np.zeros(len(rows), np.int64))
        outcomes, rules = np.empty(len(lengths), np.int64), found.state()
        find_feasible_subsets.version_for(rules, outcomes, varying=0)(rules, outcomes)
        for index in (outcomes != FOUND).nonzero()[0].tolist():
            found.unsolved[index] = outcomes[index] != UNDECIDED
        return found

    def require(self, index: int, seconds: float | None, stop_flag: Array | None = None) -> None:
        """Make sure that a list has a feasible subset, or raise the error that says why not."""
        seconds = _MILP_SECONDS if seconds is None else seconds
        try:
            if self._is_infeasible(index, seconds, stop_flag):
                raise InfeasibleError(self._reason(index))
        except TimeoutError:
            quotas = " and ".join(map(self.groups.describe, range(len(self.groups.quotas))))
            raise UndecidedError(
                f"no way to meet {quotas} was found in {seconds:.2g} s, though there may be one"
            ) from None

    def skip(self, index: int) -> None:
        """Let a list choose nothing."""
        self.lengths[index] = 0
        self.unsolved.pop(index, None)

    def take(self, lists: Array | slice, candidates: Array | slice, starts: Array) -> "Constraints":
        """Those of some lists, whose candidates and new starts are given."""
        return Constraints(
            groups=self.groups,
            k=self.k,
            starts=starts,
            rows=self.rows[candidates],
            statuses=self.statuses[candidates],
            lengths=self.lengths[lists],
            feasible_subsets=self.feasible_subsets[candidates],
        )

    def state(self) -> Feasibility:
        """A fresh one, for one search."""
        members, limits, totals = self.groups.members, self.groups.limits, self.groups.totals
        n = len(self.rows) if len(self.lengths) == 1 else int(np.diff(self.starts).max())
        entries = n * sum(width for width, _ in totals)
        groups = min(entries, len(limits))
        return Feasibility(
            starts=self.starts,
            all_rows=self.rows,
            all_statuses=self.statuses,
            lengths=self.lengths,
            feasible_subsets=self.feasible_subsets,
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
            tree=new_tree(n),
            spares=np.empty(min(self.k, n), np.int64),
        )

    def _span(self, index: int) -> slice:
        return slice(self.starts[index], self.starts[index + 1])

    def _is_infeasible(self, index: int, seconds: float, stop_flag: Array | None = None) -> bool:
        if index in self.unsolved and not self.unsolved[index]:
            if self._solve_by_milp(index, seconds, stop_flag):
                self.unsolved.pop(index, None)
            else:
                self.unsolved[index] = True
        return index in self.unsolved

    def _reason(self, index: int) -> str:
        """Why a list is infeasible, in terms of as few quotas as are quickly shown to suffice."""
        rows, statuses, k = self.rows[self._span(index)], self.statuses[self._span(index)], self.k
        pins, eligible = (statuses == PINNED).sum(), rows[statuses != EXCLUDED]
        if pins > k:
            return f"{pins} items are to be included, but k is {k}"
        members, limits = self.groups.members, self.groups.limits
        supply = np.bincount(members.take(eligible % len(members)).codes, minlength=len(limits))
        for group in (supply < limits[:, 1]).nonzero()[0]:
            return (
                f"{self.groups.describe(limits[group, 0])} cannot be met:"
                f" {supply[group]} of the candidates have the label {members.labels[group]!r}"
            )
        needed, starts = list(range(len(self.groups.quotas))), np.array([0, len(rows)])
        for quota in needed[::-1]:
            if rest := [other for other in needed if other != quota]:
                eased = Constraints.of(self.groups.only(rest), starts, rows, statuses, k)
                with suppress(TimeoutError):
                    needed = rest if eased._is_infeasible(0, QUICK_SECONDS) else needed
        return (
            f"{' and '.join(map(self.groups.describe, needed))} cannot be met"
            f" by any {min(k, len(eligible))} of the {len(eligible)} candidates"
            + (f" that include the {pins} pinned" if pins else "")
        )

    def _solve_by_milp(self, index: int, seconds: float, stop_flag: Array | None) -> bool:
        from scipy.optimize import Bounds, LinearConstraint

        span, k = self._span(index), int(self.lengths[index])
        rows, statuses = self.rows[span], self.statuses[span]
        members, limits = self.groups.members, self.groups.limits
        has: Any = members.take(rows % len(members)).matrix().T
        is_chosen = cheapest_choice(
            np.zeros(len(rows)),
            seconds,
            stop_flag,
            constraints=[
                LinearConstraint(np.ones(len(rows)), k, k),
                LinearConstraint(has, limits[:, 1], limits[:, 2]),
            ],
            integrality=np.ones(len(rows), int),
            bounds=Bounds(statuses == PINNED, statuses != EXCLUDED),
        )
        if is_chosen is None:
            return False
        chosen = np.flatnonzero(is_chosen)
        pins_first = np.argsort(statuses[chosen] != PINNED, kind="stable")
        self.feasible_subsets[span][:k] = chosen[pins_first]
        return True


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
    listed = [] if given is None else list(given) if np.iterable(given) else [given]
    for position in listed:
        is_whole = isinstance(position, int | np.integer) and not isinstance(position, bool)
        if not is_whole or not 0 <= position < n:
            raise ValueError(f"{name} must be positions from 0 to {n - 1}, not {position!r}")
    return list(set(listed))
