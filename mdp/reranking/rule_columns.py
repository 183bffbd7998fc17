"""The columns that rules read, of the items or of the candidates."""

import warnings
from collections.abc import Callable, Hashable, Iterable
from functools import partial

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.constraints.demands import Readings, split_rules
from mdp_problems.constraints.groups import Groups, no_such_label
from mdp_problems.constraints.rule import LabelRule, Rule
from mdp_problems.constraints.rulebook import Rulebook
from mdp_problems.core.categories import Categories
from mdp_problems.core.labels import label_key

from ..tables.columns import Table, as_amounts
from ..tables.items import Items, groups_in
from .candidates import Candidates, Ranked
from .shown import PageEnds

# All of a column of the candidates, in pieces, given its name.
ColumnReader = Callable[[Hashable], Iterable[pd.Series]]


class RuleColumns:
    """A name means a column of the items if they have it, and else one of the candidates.

    Attributes:
        labelled: The rules on labels, with `Categories` by item or the name of such a column.
        budgets: With values by item, and NaN for one that the catalogue lacks; or such a name.
        own: The candidates' columns by those names, once `find_in` has seen them.
    """

    def __init__(self, items: Items, rules: list[Rule]) -> None:
        self.items = items
        self.own: dict[str, Hashable] = {}
        self.all_labels: dict[str, list[Hashable]] = {}
        self.labelled, self.budgets = split_rules([self._bound(rule) for rule in rules])
        is_by_item = not any(isinstance(rule.groups, str) for rule in self.labelled)
        self.by_item = Groups.of(self.labelled, len(items.ids)) if is_by_item else None

    def _bound(self, rule: Rule) -> Rule:
        if isinstance(rule.column, str) and not self.items.table.has_named(rule.column):
            return rule.reading(rule.column)
        if not isinstance(rule, LabelRule):
            return rule.reading(np.append(self.items.amounts(rule.column), np.nan))
        bound = rule.reading(self.items.groups(rule.column))
        if fault := _unknown_label(bound, bound.groups.labels):
            raise ValueError(fault)
        return bound

    def rulebook(self, on_infeasible: str) -> Rulebook:
        """For requests, which have no columns of their own."""
        for name in self._of_candidates():
            self.items.table.named(name)  # which names the column that is missing
        assert self.by_item is not None
        return Rulebook(self.by_item, self.budgets, [x.values for x in self.budgets], on_infeasible)

    def _of_candidates(self) -> list[str]:
        return [x.column for x in (*self.labelled, *self.budgets) if isinstance(x.column, str)]

    def __bool__(self) -> bool:
        return bool(self.labelled or self.budgets)

    def find_in(self, candidates: Table, read: ColumnReader) -> None:
        """Before any part is built, since a quota's "every label" means those of all parts."""
        for name in self._of_candidates():
            if not candidates.has_named(name):
                columns = [list(x.frame.columns)[:20] for x in (self.items.table, candidates)]
                raise ValueError(
                    f"{self.items.table.name} has no column {name!r}; its columns are"
                    f" {columns[0]}, and those of the candidates {columns[1]}"
                )
            self.own[name] = candidates.named(name).name
        for rule in self.labelled:
            if isinstance(rule.groups, str) and rule.needs_all_labels:
                self.all_labels[rule.groups] = labels_in(read(self.own[rule.groups]))
                if fault := _unknown_label(rule, self.all_labels[rule.groups]):
                    warnings.warn(fault, stacklevel=5)  # one day's batch may well lack it

    def readings(self, table: Candidates, ranked: Ranked, ends: PageEnds | None) -> Readings:
        groups, rows, shown = self._groups(table, ranked.table_rows, ranked.rows, ends)
        values = self._amounts(table, ranked.table_rows, ranked.rows)
        return Readings(groups, rows, self.budgets, values, shown)

    def _groups(
        self, table: Candidates, table_rows: Array, rows: Array, ends: PageEnds | None
    ) -> tuple[Groups, Array, Array | None]:
        """With the rows in them of some candidates, and of the items before each page."""
        if self.by_item and (ends is None or not ((ends.rows < 0) & (ends.own_rows >= 0)).any()):
            return self.by_item, rows, ends.rows if ends else None
        count, rules = len(rows), []
        if ends:
            table_rows, rows = np.append(table_rows, ends.table_rows), np.append(rows, ends.rows)
        for rule in self.labelled:
            groups, own_rows = rule.groups, rows
            if isinstance(rule.groups, str):
                groups = groups_in(table.table[self.own[rule.groups]])
                groups.labels = _united(groups.labels, self.all_labels.get(rule.groups, []))
                own_rows = np.where(table.is_added(table_rows), -1, table_rows)
            if ends and rule.least_gap > 1 and rule.name and ends.own.has_named(rule.name):
                spare = np.append(np.full(count, -1), ends.own_rows)
                own_rows = np.where((own_rows < 0) & (spare >= 0), len(groups) + spare, own_rows)
                groups = _followed_by(groups, groups_in(ends.own.named(rule.name)))
            rules.append(rule.reading(_taken(groups, own_rows)))
        shown = np.arange(count, len(rows)).reshape(ends.rows.shape) if ends else None
        return Groups.of(rules, len(rows)), np.arange(count), shown

    def _amounts(self, table: Candidates, table_rows: Array, rows: Array) -> list[Array]:
        """Each budget's values for some candidates."""
        values = []
        for budget in self.budgets:
            if isinstance(budget.values, str):
                cells = table.table[self.own[budget.values]]
                amounts = as_amounts(cells, partial(table.cell_in, budget.values))
                values.append(np.where(table.is_added(table_rows), np.nan, amounts[table_rows]))
            else:
                values.append(budget.values[rows])
        return values


def labels_in(pieces: Iterable[pd.Series]) -> list[Hashable]:
    labels: list[Hashable] = []
    for cells in pieces:
        labels = _united(labels, groups_in(cells).labels)
    return labels


def _united(labels: list[Hashable], others: list[Hashable]) -> list[Hashable]:
    known = set(map(label_key, labels)) if others else set()
    return labels + [label for label in others if label_key(label) not in known]


def _followed_by(first: Categories, second: Categories) -> Categories:
    labels = _united(first.labels, second.labels)
    code_of = {label_key(label): code for code, label in enumerate(labels)}
    codes = np.array([code_of[label_key(label)] for label in second.labels], np.int64)[second.codes]
    starts = np.append(first.starts[:-1], first.starts[-1] + second.starts)
    return Categories(starts, np.append(first.codes, codes), labels)


def _taken(groups: Categories, rows: Array) -> Categories:
    """With no labels for the row -1."""
    starts = np.append(groups.starts, groups.starts[-1])
    return Categories(starts, groups.codes, groups.labels).take(rows)


def _unknown_label(rule: LabelRule, labels: list[Hashable]) -> str:
    absent = rule.labels_beyond(labels)
    return no_such_label(absent[0], rule.title(0), labels) if absent else ""
