"""The constraints of one problem or of many lists, known to be feasible."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..compiling.arrays import Array
from ..core.tree import new_tree
from .completion import FOUND, UNDECIDED, Completion, find_witnesses
from .counts import CAPACITY, EXCLUDED, MASK, PINNED, SPARES, SUPPLY
from .milp import cheapest_choice
from .quotas import Groups

_MILP_SECONDS = 20


class InfeasibleError(ValueError):
    """No subset meets the constraints."""


@dataclass(slots=True)
class Constraints:
    """Lists laid end to end, as in `RerankingBatch`. One that is infeasible has the length 0."""

    groups: Groups
    starts: Array
    rows: Array  # each candidate's, in `groups`
    fates: Array
    lengths: Array  # how many items each list is to choose
    witnesses: Array  # a permitted subset of each
    infeasible: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, groups: Groups, starts: Array, rows: Array, fates: Array, k: int) -> "Constraints":
        """A list that has fewer than k items left after exclusions is to choose them all."""
        lengths = np.minimum(np.add.reduceat(fates != EXCLUDED, starts[:-1], dtype=np.int64), k)
        k = min(k, int((starts[1:] - starts[:-1]).max()))
        found = cls(groups, starts, rows, fates, lengths, np.zeros((len(lengths), k), np.int64))
        outcomes = np.empty(len(lengths), np.int64)
        rules = found.rules()
        find_witnesses.version_for(rules, outcomes, varying=0)(rules, outcomes)
        for index in (outcomes != FOUND).nonzero()[0].tolist():
            if (
                outcomes[index] != UNDECIDED
                or not found.part(index, index + 1)._find_witness_by_milp()
            ):
                found.infeasible.append(index)
                lengths[index] = 0
        return found

    def part(self, first: int, end: int) -> "Constraints":
        starts, own = self.starts[first : end + 1], slice(first, end)
        rows, fates = self.rows[starts[0] : starts[-1]], self.fates[starts[0] : starts[-1]]
        return Constraints(
            self.groups, starts - starts[0], rows, fates, self.lengths[own], self.witnesses[own]
        )

    def rules(self) -> Completion:
        """Fresh ones, for one search."""
        members, limits, totals = self.groups.members, self.groups.limits, self.groups.totals
        n = len(self.rows) if len(self.lengths) == 1 else int(np.diff(self.starts).max())
        entries = n * sum(width for width, _ in totals)
        groups = min(entries, len(limits))
        quotas = np.array([(*own, 0, 0, 0) for own in totals], np.int64).reshape(-1, CAPACITY + 1)
        return Completion(
            self.starts,
            self.rows,
            self.fates,
            self.lengths,
            self.witnesses,
            members.starts,
            members.codes,
            limits,
            np.zeros(len(limits), np.int64),
            np.empty((n + 1, MASK + 1), np.int64),
            np.empty(entries, np.uint32),
            np.empty((groups, SUPPLY + 1), np.int64),
            quotas,
            np.zeros(SPARES + 1, np.int64),
            np.empty(groups),
            new_tree(n),
            np.empty(self.witnesses.shape[1], np.int64),
        )

    def reason(self, index: int) -> str:
        """Why a list is infeasible, in terms of as few quotas as suffice."""
        own, k = self.part(index, index + 1), self.witnesses.shape[1]
        pins, eligible = (own.fates == PINNED).sum(), own.rows[own.fates != EXCLUDED]
        if pins > k:
            return f"{pins} items are to be included, but k is {k}"
        members, limits = self.groups.members, self.groups.limits
        supply = np.bincount(members.take(eligible % len(members)).codes, minlength=len(limits))
        for group in (supply < limits[:, 1]).nonzero()[0]:
            return (
                f"{self.groups.describe(limits[group, 0])} cannot be met:"
                f" {supply[group]} of the candidates have the label {members.labels[group]!r}"
            )
        needed = list(range(len(self.groups.quotas)))
        for quota in needed[::-1]:
            rest = [other for other in needed if other != quota]
            lifted = own.starts, own.rows, own.fates, k
            if rest and Constraints.of(self.groups.only(rest), *lifted).infeasible:
                needed = rest
        return (
            f"{' and '.join(map(self.groups.describe, needed))} cannot be met"
            f" by any {min(k, len(eligible))} of the {len(eligible)} candidates"
            + (f" that include the {pins} pinned" if pins else "")
        )

    def _find_witness_by_milp(self) -> bool:
        from scipy.optimize import Bounds, LinearConstraint

        members, limits, k = self.groups.members, self.groups.limits, int(self.lengths[0])
        has: Any = members.take(self.rows % len(members)).matrix().T
        is_chosen = cheapest_choice(
            np.zeros(len(self.rows)),
            f"no way to meet the quotas was found in {_MILP_SECONDS} s; ease them",
            constraints=[
                LinearConstraint(np.ones(len(self.rows)), k, k),
                LinearConstraint(has, limits[:, 1], limits[:, 2]),
            ],
            integrality=np.ones(len(self.rows), int),
            bounds=Bounds(self.fates == PINNED, self.fates != EXCLUDED),
            options={"time_limit": _MILP_SECONDS},
        )
        if is_chosen is None:
            return False
        chosen = np.flatnonzero(is_chosen)
        self.witnesses[0, :k] = chosen[np.argsort(self.fates[chosen] != PINNED, kind="stable")]
        return True


def fates_of(include: Any, exclude: Any, n: int, candidates: Array) -> Array:
    """Each candidate's fate, from the positions that a caller listed."""
    fates, pinned = np.zeros(n, np.int8), _listed("include", include, n)
    fates[pinned] = PINNED
    fates[_listed("exclude", exclude, n)] = EXCLUDED
    fates = fates[candidates]
    if np.count_nonzero(fates == PINNED) < len(pinned):
        lost = min(set(pinned).difference(candidates[fates == PINNED]))
        raise InfeasibleError(f"item {lost} is to be included, but is excluded or masked")
    return fates


def _listed(name: str, given: Any, n: int) -> list[int]:
    listed = [] if given is None else list(given) if np.iterable(given) else [given]
    for position in listed:
        is_whole = isinstance(position, int | np.integer) and not isinstance(position, bool)
        if not is_whole or not 0 <= position < n:
            raise ValueError(f"{name} must be positions from 0 to {n - 1}, not {position!r}")
    return list(set(listed))
