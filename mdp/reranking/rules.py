"""Turning the constraints that `rerank` is given into those of each user's list."""

from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.checks import one_of
from mdp_problems.constraints.constraints import Constraints, InfeasibleError, UndecidedError
from mdp_problems.constraints.counts import EXCLUDED, OPEN, PINNED
from mdp_problems.constraints.relaxing import relax

from ..tables.items import Items
from .candidates import Candidates
from .notes import Notes
from .options import RerankOptions
from .pairs import Marks, marks_in
from .rule_columns import RuleColumns
from .slots import slot_marks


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
        notes: Notes,
        stop_flag: Array,
    ) -> Constraints | None:
        """With a feasible subset for each list, or else with the list skipped."""
        if not (self.marks or self.columns):
            return None
        users = table.users.iloc[table_rows[starts[:-1]]]
        ids = table.items.iloc[table_rows if self.marks else table_rows[:0]]
        statuses, slots, lost_pins = self._statuses(users, ids, starts, notes)
        groups, group_rows = self.columns.groups(table, table_rows, rows)
        costs = self.columns.costs(table, table_rows, rows, starts, statuses != EXCLUDED)
        constraints = Constraints.of(groups, starts, group_rows, statuses, self.k, costs, slots)
        troubled = sorted({*constraints.unsolved, *lost_pins})
        for index, user in zip(troubled, users.iloc[troubled].tolist(), strict=True):
            if stop_flag[0]:
                raise KeyboardInterrupt
            try:
                if index in lost_pins:
                    raise InfeasibleError(lost_pins[index])
                if self.on_infeasible != "relax":
                    constraints.require(index, None, stop_flag)
                elif report := relax(constraints, index, stop_flag):
                    notes.relaxed[user] = report
            except (InfeasibleError, UndecidedError) as error:
                if self.on_infeasible == "raise":
                    raise type(error)(f"user {user!r}: {error}") from None
                notes.infeasible[user] = str(error)
                constraints.skip(index)
        return constraints

    def _statuses(
        self, users: "pd.Series[Any]", ids: "pd.Series[Any]", starts: Array, notes: Notes
    ) -> tuple[Array, Array | None, dict[int, str]]:
        """Each candidate's status and slot, and the error of each list that lacks a pin."""
        statuses, lost_pins = np.full(starts[-1], OPEN, np.int8), {}
        slots = np.zeros(starts[-1], np.int32) if self.slots else None
        if self.exclude:
            statuses[self.exclude.find(users, ids, starts, notes.others)] = EXCLUDED
        pins = ({0: self.include} if self.include else {}) | self.slots
        for place, marks in pins.items():
            is_pinned = marks.find(users, ids, starts, notes.others) & (statuses != EXCLUDED)
            if slots is not None and place:
                is_pinned &= slots == 0
                slots[is_pinned] = place
            statuses[is_pinned] = PINNED
            counts = np.add.reduceat(is_pinned, starts[:-1], dtype=np.int64)
            for index in (counts < marks.counts(users)).nonzero()[0].tolist():
                own = slice(starts[index], starts[index + 1])
                lost = marks.first_absent(users.iloc[[index]], ids.iloc[own][is_pinned[own]])
                lost_pins[index] = (
                    f"item {lost!r} is for slot {place}, but is also in exclude=, existing= or"
                    " another slot"
                    if place
                    else f"item {lost!r} is to be included, but is excluded or no candidate"
                )
        return statuses, slots, lost_pins
