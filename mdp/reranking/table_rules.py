"""The constraints that `rerank` is given, for each user's list in a table."""

from functools import partial
from typing import Any

import pandas as pd

from mdp_problems.checks import one_of
from mdp_problems.compiling.arrays import Array
from mdp_problems.constraints.constraints import (
    Constraints,
    InfeasibleError,
    UndecidedError,
    count_within,
)
from mdp_problems.constraints.deadline import Deadline
from mdp_problems.constraints.deciding import require, searched
from mdp_problems.constraints.demands import ANYWHERE, Demands, Pins
from mdp_problems.constraints.shortening import allow_shorter, shorten
from mdp_problems.ranking.objective import Objective

from ..tables.items import Items
from .candidates import Candidates, Ranked
from .notes import Notes
from .options import RerankOptions
from .pairs import Marks, marks_in
from .rule_columns import RuleColumns
from .shown import PageEnds
from .slots import slot_marks

_NO_PRICES = "none of the candidates has a value under a budget"


class TableRules:
    def __init__(self, items: Items, objective: Objective, options: RerankOptions) -> None:
        ways = {way: way for way in ("raise", "skip", "relax")}
        self.k, self.min_k = objective.k, objective.min_k
        self.on_infeasible = one_of("on_infeasible", options.on_infeasible, ways)
        self.include = marks_in("include", options.include, options.columns, items)
        self.exclude = marks_in("exclude", options.exclude, options.columns, items)
        self.slots = slot_marks(options.slots, self.k, options.columns, items)
        self.columns = RuleColumns(items, options.rules)

    @property
    def marks(self) -> list[Marks]:
        return [*filter(None, (self.include, self.exclude)), *self.slots.values()]

    def constraints(
        self,
        table: Candidates,
        ranked: Ranked,
        ends: PageEnds | None,
        notes: Notes,
        stop_flag: Array,
    ) -> Constraints | None:
        """With a feasible subset for each list, or else with the list skipped."""
        if not (self.marks or self.columns):
            return None
        starts, table_rows = ranked.starts, ranked.table_rows
        users = table.users.iloc[table_rows[starts[:-1]]]
        ids = table.items.iloc[table_rows if self.marks else table_rows[:0]]
        demands = Demands(
            starts,
            lambda candidate: ids.iloc[[candidate]].tolist()[0],
            lambda candidate: table.pair_in(table_rows[candidate]),
            self.on_infeasible,
        )
        is_excluded = self.exclude.find(users, ids, starts, notes.others) if self.exclude else None
        pins = [
            Pins(
                place,
                marks.find(users, ids, starts, notes.others),
                marks.counts(users),
                partial(_first_absent, marks, users, ids, starts),
            )
            for place, marks in (
                ({ANYWHERE: self.include} if self.include else {}) | self.slots
            ).items()
        ]
        found = demands.constraints(
            self.k, self.columns.readings(table, ranked, ends), is_excluded, pins
        )
        if demands.is_unpriced is not None:
            notes.unpriced = int(demands.is_unpriced.sum())
            is_emptied = (count_within(starts, demands.is_unpriced) > 0) & (found.lengths == 0)
            demands.lost |= dict.fromkeys(is_emptied.nonzero()[0].tolist(), _NO_PRICES)
        allow_shorter(found, self.min_k)
        shorten(found, partial(Deadline, stop_flag=stop_flag), self.on_infeasible == "relax")
        constraints = searched(found, Deadline(stop_flag=stop_flag))
        troubled = demands.troubled(constraints)
        for index, user in zip(troubled, users.iloc[troubled].tolist(), strict=True):
            if stop_flag[0]:
                raise KeyboardInterrupt
            try:
                if report := demands.settle(constraints, index, Deadline(stop_flag=stop_flag)):
                    notes.relaxed[user] = str(report)
                require(constraints, index, Deadline(stop_flag=stop_flag))
            except (InfeasibleError, UndecidedError) as error:
                if self.on_infeasible == "raise":
                    raise type(error)(f"user {user!r}: {error}") from None
                notes.infeasible[user] = str(error)
                constraints.skip(index)
        return constraints


def _first_absent(
    marks: Marks,
    users: pd.Series,
    ids: pd.Series,
    starts: Array,
    index: int,
    has: Array,
) -> Any:
    own = slice(starts[index], starts[index + 1])
    return marks.first_absent(users.iloc[[index]], ids.iloc[own][has[own]])
