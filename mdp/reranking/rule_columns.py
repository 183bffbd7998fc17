"""The columns that quotas, spacings and budgets read, of the items or of the candidates."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.constraints.quotas import Groups, Quota, as_quotas, no_such_label
from mdp_problems.constraints.spacing import Spacing, as_spacings
from mdp_problems.core.categories import Categories
from mdp_problems.core.labels import label_key

from ..tables.columns import Table, as_amounts
from ..tables.items import Items, groups_in
from .candidates import Candidates
from .options import RerankOptions
from .shown import PageEnds

# All of a column of the candidates, in pieces, given its name.
ColumnReader = Callable[[Hashable], Iterable["pd.Series[Any]"]]


class RuleColumns:
    """A name means a column of the items if they have it, and else one of the candidates.

    Attributes:
        labelled: Quotas and spacings, with `Categories` by item or the name of such a column.
        budgets: With values by item, and NaN for one that the catalogue lacks; or such a name.
        own: The candidates' columns by those names, once `find_in` has seen them.
    """

    def __init__(self, items: Items, options: RerankOptions) -> None:
        quotas, budgets = as_quotas(options.quotas)
        self.items, self.labelled, self.budgets = items, [], []
        self.own: dict[str, Hashable] = {}
        self.all_labels: dict[str, list[Hashable]] = {}
        rules: list[Quota | Spacing] = [*quotas, *as_spacings(options.spacing)]
        for rule in rules:
            name, groups = rule.name or _name_of(rule.groups), rule.groups
            self.labelled.append(replace(rule, name=name))
            if self._is_of_items(groups):
                self.labelled[-1] = replace(rule, groups=items.groups(groups), name=name)
                if fault := _unknown_label(self.labelled[-1], self.labelled[-1].groups.labels):
                    raise ValueError(fault)
        for budget in budgets:
            name, values = budget.name or _name_of(budget.values), budget.values
            if self._is_of_items(values):
                values = np.append(items.amounts(values), np.nan)
            self.budgets.append(replace(budget, values=values, name=name))
        is_by_item = not any(isinstance(rule.groups, str) for rule in self.labelled)
        self.by_item = Groups.of(self.labelled, len(items.ids)) if is_by_item else None

    def __bool__(self) -> bool:
        return bool(self.labelled or self.budgets)

    def find_in(self, candidates: Table, read: ColumnReader) -> None:
        """Before any part is built, since a quota's "every label" means those of all parts."""
        for name in [x.groups for x in self.labelled] + [x.values for x in self.budgets]:
            if isinstance(name, str):
                if not candidates.has_named(name):
                    columns = [list(x.frame.columns)[:20] for x in (self.items.table, candidates)]
                    raise ValueError(
                        f"{self.items.table.name} has no column {name!r}; its columns are"
                        f" {columns[0]}, and those of the candidates {columns[1]}"
                    )
                self.own[name] = candidates.named(name).name
        for rule in self.labelled:
            if not (isinstance(rule, Quota) and isinstance(rule.groups, str)):
                continue
            if rule.at_least is not None or isinstance(rule.at_most, Mapping):
                self.all_labels[rule.groups] = labels_in(read(self.own[rule.groups]))
                if fault := _unknown_label(rule, self.all_labels[rule.groups]):
                    warnings.warn(fault, stacklevel=5)  # one day's batch may well lack it

    def groups(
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
            if ends and isinstance(rule, Spacing) and rule.name and ends.own.has_named(rule.name):
                spare = np.append(np.full(count, -1), ends.own_rows)
                own_rows = np.where((own_rows < 0) & (spare >= 0), len(groups) + spare, own_rows)
                groups = _followed_by(groups, groups_in(ends.own.named(rule.name)))
            rules.append(replace(rule, groups=_taken(groups, own_rows)))
        shown = np.arange(count, len(rows)).reshape(ends.rows.shape) if ends else None
        return Groups.of(rules, len(rows)), np.arange(count), shown

    def amounts(self, table: Candidates, table_rows: Array, rows: Array) -> list[Array]:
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

    def _is_of_items(self, source: Any) -> bool:
        return not isinstance(source, str) or self.items.table.has_named(source)


def labels_in(pieces: Iterable["pd.Series[Any]"]) -> list[Hashable]:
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
    return Categories(starts, groups.codes, groups.labels).take(rows % (len(groups) + 1))


def _name_of(source: Any) -> Any:
    return source if isinstance(source, str) else getattr(source, "name", None)


def _unknown_label(rule: Quota | Spacing, labels: list[Hashable]) -> str:
    if isinstance(rule, Quota) and (absent := rule.labels_beyond(labels)):
        return no_such_label(absent[0], f"quota {rule.name!r}", labels)
    return ""
