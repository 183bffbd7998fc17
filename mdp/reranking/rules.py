"""Turning the constraints that `rerank` is given into those of each user's list."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mdp_problems.checks import one_of
from mdp_problems.compiling.arrays import Array
from mdp_problems.constraints.budgets import Costs, lacks_a_value
from mdp_problems.constraints.constraints import Constraints, InfeasibleError, UndecidedError
from mdp_problems.constraints.counts import EXCLUDED, OPEN, PINNED
from mdp_problems.constraints.deadline import Deadline
from mdp_problems.constraints.relaxing import dropped_slot, relax

from ..tables.items import Items
from .candidates import Candidates
from .notes import Notes
from .options import RerankOptions
from .pairs import Marks, marks_in
from .rule_columns import RuleColumns
from .shown import PageEnds
from .slots import slot_marks

_NO_PRICES = "none of the candidates has a value under a budget"


class _Pins(NamedTuple):
    slots: Array | None  # as in `Constraints`
    lost: dict[int, str]  # by list: the error for a pin that it cannot have
    dropped: dict[int, list[str]]  # by list: the reports of slots that gave way


class Rules:
    """All that is the same for every user."""

    def __init__(self, items: Items, k: int, options: RerankOptions) -> None:
        ways = {way: way for way in ("raise", "skip", "relax")}
        self.k, self.on_infeasible = k, one_of("on_infeasible", options.on_infeasible, ways)
        self.include = marks_in("include", options.include, options.columns, items)
        self.exclude = marks_in("exclude", options.exclude, options.columns, items)
        self.slots = slot_marks(options.slots, k, options.columns, items)
        self.columns = RuleColumns(items, options)

    @property
    def marks(self) -> list[Marks]:
        return [*filter(None, (self.include, self.exclude)), *self.slots.values()]

    def constraints(
        self,
        table: Candidates,
        starts: Array,
        table_rows: Array,
        rows: Array,
        ends: PageEnds | None,
        notes: Notes,
        stop_flag: Array,
    ) -> Constraints | None:
        """With a feasible subset for each list, or else with the list skipped."""
        if not (self.marks or self.columns):
            return None
        users = table.users.iloc[table_rows[starts[:-1]]]
        ids = table.items.iloc[table_rows if self.marks else table_rows[:0]]
        amounts = self.columns.amounts(table, table_rows, rows)
        statuses, emptied = np.full(starts[-1], OPEN, np.int8), {}
        if self.exclude:
            statuses[self.exclude.find(users, ids, starts, notes.others)] = EXCLUDED
        if amounts and self.on_infeasible != "raise":
            is_unpriced = lacks_a_value(amounts) & (statuses != EXCLUDED)
            statuses[is_unpriced], notes.unpriced = EXCLUDED, int(is_unpriced.sum())
            is_emptied = np.logical_or.reduceat(is_unpriced, starts[:-1])
            is_emptied &= np.logical_and.reduceat(statuses == EXCLUDED, starts[:-1])
            emptied = dict.fromkeys(is_emptied.nonzero()[0].tolist(), _NO_PRICES)
        pins = self._pin(statuses, users, ids, starts, notes)
        pins.lost.update(emptied)
        costs = None
        if amounts:
            name_item = partial(_pair_in, table, table_rows)
            costs = Costs.of(self.columns.budgets, amounts, starts, statuses != EXCLUDED, name_item)
        groups, group_rows, shown = self.columns.groups(table, table_rows, rows, ends)
        deadline = Deadline(stop_flag=stop_flag)
        constraints = Constraints.of(
            groups, starts, group_rows, statuses, self.k, deadline, costs, pins.slots, shown
        )
        troubled = sorted({*constraints.unsolved, *pins.lost, *pins.dropped})
        for index, user in zip(troubled, users.iloc[troubled].tolist(), strict=True):
            if stop_flag[0]:
                raise KeyboardInterrupt
            try:
                if report := self._settle(constraints, index, pins, Deadline(stop_flag=stop_flag)):
                    notes.relaxed[user] = report
            except (InfeasibleError, UndecidedError) as error:
                if self.on_infeasible == "raise":
                    raise type(error)(f"user {user!r}: {error}") from None
                notes.infeasible[user] = str(error)
                constraints.skip(index)
        return constraints

    def _settle(self, constraints: Constraints, index: int, pins: _Pins, deadline: Deadline) -> str:
        """Give a list a feasible subset, and say what gave way for that."""
        if index in pins.lost:
            raise InfeasibleError(pins.lost[index])
        if self.on_infeasible != "relax":
            constraints.require(index, deadline)
            return ""
        report = [*pins.dropped.get(index, ()), relax(constraints, index, deadline)]
        return "; ".join(filter(None, report))

    def _pin(
        self,
        statuses: Array,
        users: "pd.Series[Any]",
        ids: "pd.Series[Any]",
        starts: Array,
        notes: Notes,
    ) -> _Pins:
        """Set the status of the items that are included or in slots."""
        pins = _Pins(np.zeros(starts[-1], np.int32) if self.slots else None, {}, {})
        for place, marks in (({0: self.include} if self.include else {}) | self.slots).items():
            is_pinned = marks.find(users, ids, starts, notes.others) & (statuses != EXCLUDED)
            if pins.slots is not None and place:
                is_pinned &= pins.slots == 0
                pins.slots[is_pinned] = place
            statuses[is_pinned] = PINNED
            counts = np.add.reduceat(is_pinned, starts[:-1], dtype=np.int64)
            for index in (counts < marks.counts(users)).nonzero()[0].tolist():
                own = slice(starts[index], starts[index + 1])
                lost = marks.first_absent(users.iloc[[index]], ids.iloc[own][is_pinned[own]])
                if place and self.on_infeasible == "relax":
                    pins.dropped.setdefault(index, []).append(dropped_slot(place, lost))
                elif place:
                    pins.lost[index] = (
                        f"item {lost!r} is for slot {place}, but is also in exclude=, existing= or"
                        " another slot, or lacks a value under a budget"
                    )
                else:
                    pins.lost[index] = (
                        f"item {lost!r} is to be included, but is excluded or no candidate"
                        + ", or lacks a value under a budget" * bool(self.columns.budgets)
                    )
        return pins


def _pair_in(table: Candidates, table_rows: Array, candidate: int) -> str:
    return table.pair_in(table_rows[candidate])
