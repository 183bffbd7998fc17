"""The rules of a subset whose size is free. Each limit is a row of the form Σ amount ≤ limit."""

from typing import Any

import numpy as np

from ..compiling import Kernel, allocate, compiled, inline, scratch
from ..compiling.arrays import Array, fill
from ..compiling.sparse import Rows
from ..core.constraint_state import ConstraintState
from ..core.meter import new_meter
from .constraints import Constraints, InfeasibleError
from .counts import EXCLUDED, OPEN, PINNED
from .deadline import Deadline, OutOfTimeError
from .deciding import undecided
from .model import permitted_subset
from .rule import UNLIMITED
from .spending import Spending
from .states import state_of

PLAIN_LOOPS = True
_SIZE, _BROKEN = range(2)


@compiled
class Totals(ConstraintState):
    least: int  # items
    most: int
    statuses: Array
    pin_count: int
    feasible: Array  # a permitted subset, with the pins first
    amounts: Rows  # items × rows
    limits: Array
    totals: Array = scratch("rows", dtype=np.int64)  # of the held items
    trial: Array = scratch("rows", dtype=np.int64)
    counts: Array = scratch(2, dtype=np.int64)  # the held items, and the rows over their limit

    @inline
    def binds(self) -> bool:
        return len(self.limits) > 0

    @inline
    def feasible_subset(self) -> Array:
        return self.feasible

    @inline
    def feasible_item(self, place: int) -> int:
        return int(self.feasible[place]) if place < len(self.feasible) else place

    @inline
    def pins(self) -> int:
        return self.pin_count

    @inline
    def is_fixed(self, item: int) -> bool:
        return bool(self.statuses[item] != OPEN)

    @inline
    def are_met(self) -> bool:
        return bool(self.counts[_SIZE] >= self.least and not self.counts[_BROKEN])

    def clear(self) -> None:
        fill(self.totals, 0)
        self.counts[_SIZE] = self.counts[_BROKEN] = 0
        for limit in self.limits:
            self.counts[_BROKEN] += limit < 0

    @inline
    def take(self, item: int) -> None:
        self.count(item, 1)

    @inline
    def drop(self, item: int) -> None:
        self.count(item, -1)

    def count(self, item: int, change: int) -> None:
        """It passes over `EMPTY`."""
        if item < 0:
            return
        self.counts[_SIZE] += change
        if self.binds():
            for entry in range(self.amounts.starts[item], self.amounts.starts[item + 1]):
                row = self.amounts.columns[entry]
                self.counts[_BROKEN] -= self.totals[row] > self.limits[row]
                self.totals[row] += change * self.amounts.values[entry]
                self.counts[_BROKEN] += self.totals[row] > self.limits[row]

    def admits(self, item: int) -> bool:
        """Whether it exceeds no upper limit. The lower ones may yet prove out of reach."""
        if self.binds():
            for entry in range(self.amounts.starts[item], self.amounts.starts[item + 1]):
                row, amount = self.amounts.columns[entry], self.amounts.values[entry]
                if amount > 0 and self.totals[row] + amount > self.limits[row]:
                    return False
        return bool(self.statuses[item] != EXCLUDED)

    def fits(self, item: int) -> bool:
        """While a limit is broken, only the items that help to meet one fit."""
        if not self.counts[_BROKEN]:
            return self.admits(item)
        for row in self.amounts.columns_of(item):
            if self.totals[row] > self.limits[row]:
                return self.admits(item)
        return False

    def allows(self, leaving: int, entering: int) -> bool:
        if (leaving >= 0 and self.is_fixed(leaving)) or (entering >= 0 and self.is_fixed(entering)):
            return False
        self.drop(leaving)
        self.take(entering)
        is_allowed = self.are_met() and self.counts[_SIZE] <= self.most
        self.drop(entering)
        self.take(leaving)
        return bool(is_allowed)

    def permits(self, items: Array) -> bool:
        pinned = excluded = broken = 0
        fill(self.trial, 0)
        for item in items:
            pinned += self.statuses[item] == PINNED
            excluded += self.statuses[item] == EXCLUDED
            if self.binds():
                for entry in range(self.amounts.starts[item], self.amounts.starts[item + 1]):
                    self.trial[self.amounts.columns[entry]] += self.amounts.values[entry]
        for row in range(len(self.limits)):
            broken += self.trial[row] > self.limits[row]
        has_size = self.least <= len(items) <= self.most
        return bool(has_size and pinned == self.pin_count and not excluded and not broken)


def new_totals(given: Constraints | None, n: int, least: int, most: int) -> Totals:
    statuses = given.statuses if given else np.zeros(n, np.int8)
    none = np.empty(0, np.int64)
    amounts, limits = Rows(none, none, none), none
    if given and given.rules:
        matrix, limits = rows_of(given)
        arrays = matrix.indptr, matrix.indices, matrix.data
        amounts = Rows(*(array.astype(np.int64) for array in arrays))
    return allocate(
        Totals,
        least=least,
        most=most,
        statuses=statuses,
        pin_count=int(np.count_nonzero(statuses == PINNED)),
        feasible=given.feasible_subsets[: given.lengths[0]] if given else np.arange(least),
        amounts=amounts,
        limits=limits,
        rows=len(limits),
    )


def rows_of(given: Constraints) -> tuple[Any, Array]:
    """A sparse matrix of items × rows, and the rows' limits, in whole numbers."""
    from scipy.sparse import csr_array, hstack

    n, spending = len(given.rows), state_of(Spending, given, new_meter())
    spending.read_list(0, n)
    has = given.groups.members.take(given.rows).matrix().astype(np.int64)
    _, lower, upper = given.groups.limits.T
    blocks = has[:, upper < UNLIMITED], -has[:, lower > 0], csr_array(spending.costs[:n])
    limits = upper[upper < UNLIMITED], -lower[lower > 0], spending.sides["limit"]
    return hstack(blocks, format="csr"), np.concatenate(limits)


def find_any_size(given: Constraints, least: int, deadline: Deadline) -> None:
    """Give the only list a feasible subset of `least` to k items, and that subset's length."""
    n, most = len(given.rows), int(given.lengths[0])
    totals = new_totals(given, n, least, most)
    if totals.pin_count > most:
        raise InfeasibleError(f"{totals.pin_count} items are to be included, but k is {most}")
    order = np.lexsort((-_usefulness(given, most), given.statuses != PINNED))
    items: Array | None = order[: _take_in_turn(totals, order)]
    if not totals.are_met():
        try:
            items = permitted_subset(given, deadline, least=least)
        except OutOfTimeError:
            raise undecided(given, deadline.seconds) from None
    if items is None:
        rules, eligible = given.describe(range(len(given.rules))), given.statuses != EXCLUDED
        raise InfeasibleError(
            f"{rules} cannot be met by any {least} to {most} of the {eligible.sum()} candidates"
            + (f" that include the {totals.pin_count} pinned" if totals.pin_count else "")
        )
    given.set_feasible_subset(0, items)
    given.lengths[0] = len(items)


def _usefulness(given: Constraints, most: int) -> Array:
    """Each item's share of the lower limits, over its share of the upper ones."""
    if not given.rules:
        return np.zeros(len(given.rows))
    matrix, limits = rows_of(given)
    per_limit = 1 / np.maximum(np.abs(limits), 1)
    given_up = matrix.maximum(0) @ per_limit + 1 / most
    return np.asarray(-matrix.minimum(0) @ per_limit / given_up)


@Kernel
def _take_in_turn(totals: Totals, order: Array) -> int:
    """Take items until the rules are met. They move to the front of `order`; return how many."""
    taken = 0
    totals.clear()
    for item in order:
        is_wanted = taken < totals.most and not totals.are_met() and totals.fits(item)
        if is_wanted or taken < totals.pin_count:
            totals.take(item)
            order[taken], taken = item, taken + 1
    return taken
