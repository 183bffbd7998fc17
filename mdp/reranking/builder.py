"""Turning a table of candidates into problems."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.checks import one_of
from mdp_problems.constraints.constraints import Constraints, InfeasibleError, UndecidedError
from mdp_problems.constraints.counts import EXCLUDED, PINNED
from mdp_problems.constraints.quotas import Groups, Quota, as_quotas
from mdp_problems.core.categories import Categories
from mdp_problems.core.subset import NEVER_STOPPED
from mdp_problems.reranking.batch import RerankingBatch
from mdp_problems.reranking.blend import Term, as_blend
from mdp_problems.reranking.lists import MISSING
from mdp_problems.reranking.measure import Catalogue
from mdp_problems.reranking.objective import DEFAULT_METRIC, Objective, reads_vectors

from ..tables.columns import ORDERS, Renamed, Table
from ..tables.frames import Frame, with_column
from ..tables.ids import Sightings, numbered
from ..tables.items import Items, OwnItems
from .candidates import Candidates
from .notes import Notes
from .options import RerankOptions
from .pairs import Marks, tastes_in
from .prices import ItemPrices
from .queries import SIMILARITY, UserQueries
from .shown import Shown


@dataclass
class Built:
    lists: RerankingBatch | None  # None if no user has a candidate
    table_rows: Array  # of the lists' candidates
    notes: Notes


class ListBuilder:
    """All that is the same for every user."""

    def __init__(self, items: Frame | None, k: int, options: RerankOptions) -> None:
        objective, columns = options.objective, options.columns
        self.relevance = objective.relevance
        self.columns: Any = columns
        self.skips = one_of("on_infeasible", options.on_infeasible, {"raise": False, "skip": True})
        metric = objective.metric or DEFAULT_METRIC
        self.items = Items(
            items,
            columns,
            options.vectors,
            metric,
            options.category_separator,
            options.wants_vectors,
        )
        catalogue, self.tasters = self.items.catalogue, None
        if blend := as_blend(objective.measure):
            catalogue.terms = blend.own_data(partial(_own_catalogue, self.items, metric))
        is_bare = not (catalogue.vectors or catalogue.terms or self.items.has_categories)
        if is_bare and objective.diversity == 0:  # relevance under constraints
            catalogue.categories = Categories.of([()] * len(self.items.ids))
        elif is_bare:
            self.items.categories()  # which names the column that is missing
        if options.history is not None:
            visits = Table("history", options.history, columns)
            self.tasters, catalogue.tastes = tastes_in(visits, self.items)
        self.objective = Objective.of(catalogue, k, objective)
        self.blank = None if is_bare else self.objective.measure.blank_rows()
        self.include = _marks("include", options.include, columns, self.items)
        self.exclude = _marks("exclude", options.exclude, columns, self.items)
        self.existing = _marks("existing", options.existing, columns, self.items)
        self.shown = Shown(self.existing, self.items, self.blank) if self.existing else None
        self.prices = self.queries = None
        if options.prices is not None:
            self.prices = ItemPrices(options.prices, columns, self.items)
        if options.query is not None:
            self.queries = UserQueries(options.query, columns, self.items, metric)
            self.columns = {role: x for role, x in (columns or {}).items() if role not in ORDERS}
            self.columns["score"] = SIMILARITY
        self.groups = None
        if self.include or self.exclude or options.quotas:
            labelled = [self._on_items(quota) for quota in as_quotas(options.quotas)[0]]
            self.groups = Groups.of(labelled, len(self.items.ids))

    def scored(self, frame: Frame, is_whole: bool = False) -> Frame:
        """With each candidate's similarity to its user's query, if there are queries."""
        if self.queries is None:
            return frame
        table = Table("candidates", frame, self.columns)
        return with_column(frame, SIMILARITY, self.queries.similarities(table, is_whole))

    def candidates(self, frame: Frame) -> Candidates:
        return Candidates(Table("candidates", frame, self.columns), self.relevance)

    def all_candidates(self, frame: Frame) -> Candidates:
        """For a whole table, which may be the one that the items came from."""
        table = self.candidates(frame)
        return table.own_rows(self.items) if self.items.is_by_user else table

    def no_notes(self) -> Notes:
        return Notes(Sightings(np.zeros(len(self.items.ids), bool), self.items.ids[:0]))

    def report(self, notes: Notes) -> None:
        """Once all parts are built: refuse ids that have missed their match, and warn."""
        self.items.known.check(notes.items, "candidates")
        if self.tasters is not None and self.tasters.key in notes.others:
            self.tasters.check(notes.others[self.tasters.key], "candidates")
        for marks in filter(None, (self.include, self.exclude, self.existing)):
            marks.check(notes.others)
        notes.warn(self.blank)

    def build(self, table: Candidates, stop_flag: Array = NEVER_STOPPED) -> Built:
        starts, table_rows, rows, scores = table.ranked(self.items)
        notes, is_known = self.no_notes(), rows != MISSING
        if not is_known.all():
            notes.items.unknown = numbered(table.items.iloc[table_rows[~is_known]])[1]
        notes.items.met[rows[is_known] if len(notes.items.unknown) else rows] = True
        if not len(rows):
            return Built(None, table_rows, notes)
        users, existing = table.users.iloc[table_rows[starts[:-1]]], None
        if self.shown:
            marks = self.shown.marks
            is_new = ~marks.find(users, table.items.iloc[table_rows], starts, notes.others)
            existing = self.shown.existing(users, starts, rows, ~is_new)
            notes.with_blank_existing = int((existing.sizes < marks.counts(users)).sum())
            starts = np.append(0, is_new.cumsum())[starts]
            is_left = np.diff(starts) > 0
            users, existing, starts = users[is_left], existing.take(is_left), np.unique(starts)
            table_rows, rows, scores = table_rows[is_new], rows[is_new], scores[is_new]
            if not len(rows):
                return Built(None, table_rows, notes)
        tastes = np.full(len(users), MISSING)
        if self.tasters is not None:
            tastes = self.tasters.locate(users).astype(np.int64)
            notes.others[self.tasters.key] = self.tasters.sightings(users, tastes)
            notes.users, notes.without_taste = len(users), int((tastes == MISSING).sum())
        constraints = None
        if self.groups:
            ids = table.items.iloc[table_rows] if self.include or self.exclude else table.items[:0]
            constraints = self._constraints(self.groups, users, ids, starts, rows, notes, stop_flag)
        lists = RerankingBatch(self.objective, starts, rows, scores, tastes, constraints, existing)
        if self.prices:
            lists = lists.at_prices(self.prices.of(table.items.iloc[table_rows]))
        return Built(lists, table_rows, notes)

    def _constraints(
        self,
        groups: Groups,
        users: "pd.Series[Any]",
        ids: "pd.Series[Any]",
        starts: Array,
        rows: Array,
        notes: Notes,
        stop_flag: Array,
    ) -> Constraints:
        statuses, lacks_pin = np.zeros(len(rows), np.int8), np.zeros(len(users), bool)
        for marks, status in (self.include, PINNED), (self.exclude, EXCLUDED):
            if marks:
                statuses[marks.find(users, ids, starts, notes.others)] = status
        if self.include:
            pins = np.add.reduceat(statuses == PINNED, starts[:-1], dtype=np.int64)
            lacks_pin = pins < self.include.counts(users)
        constraints = Constraints.of(groups, starts, rows, statuses, self.objective.k)
        for index in sorted({*constraints.unsolved, *lacks_pin.nonzero()[0].tolist()}):
            user, own = users.iloc[index : index + 1], slice(starts[index], starts[index + 1])
            if stop_flag[0]:
                raise KeyboardInterrupt
            try:
                if self.include and lacks_pin[index]:
                    pinned = ids.iloc[own][statuses[own] == PINNED]
                    lost = self.include.first_absent(user, pinned)
                    message = f"item {lost!r} is to be included, but is excluded or no candidate"
                    raise InfeasibleError(message)
                constraints.require(index, None, stop_flag)
            except (InfeasibleError, UndecidedError) as error:
                if not self.skips:
                    raise type(error)(f"user {user.tolist()[0]!r}: {error}") from None
                notes.infeasible[user.tolist()[0]] = str(error)
                constraints.skip(index)
        return constraints

    def _on_items(self, quota: Quota) -> Quota:
        """With a label for each item, and no limit on a label that none has."""
        name = (
            quota.groups if isinstance(quota.groups, str) else getattr(quota.groups, "name", None)
        )
        groups = self.items.groups(quota.groups)
        if absent := quota.labels_beyond(groups.labels):
            raise ValueError(
                f"no item has the label {absent[0]!r} of quota {quota.name or name!r};"
                f" its labels are such as {groups.labels[:5]}"
            )
        return replace(quota, groups=groups, name=quota.name or name)


def items_for(candidates: pd.DataFrame, items: Frame | None, options: RerankOptions) -> Any:
    """The candidates stand in for the items, unless those are given or are rows of an array."""
    if items is not None or not (options.vectors is None or isinstance(options.vectors, str)):
        return items
    named = [x.groups for x in as_quotas(options.quotas)[0] if isinstance(x.groups, str)]
    return OwnItems(candidates, named + options.further_columns)


def _own_catalogue(items: Items, metric: str, term: Term) -> Catalogue:
    if not reads_vectors(term.measure):
        return Catalogue(categories=items.groups(term.of))
    is_named = isinstance(term.of, str)
    vectors = items.vectors_in(items.table.named(term.of)) if is_named else term.of
    return Catalogue.of(len(items.ids), None, vectors, metric)


def _marks(name: str, given: Any, columns: Renamed | None, items: Items) -> Marks | None:
    """None if no item is named, which is no constraint."""
    marks = None if given is None else Marks(name, given, columns, items)
    return marks if marks is not None and len(marks.items) else None
