"""Turning a table of candidates into problems."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.checks import BlankItemsWarning
from mdp_problems.compiling.arrays import Array
from mdp_problems.constraints.constraints import count_within
from mdp_problems.constraints.rulebook import reach_of
from mdp_problems.core.meter import NEVER_STOPPED
from mdp_problems.distances.vectors import MetricChoice
from mdp_problems.ranking.batch import RerankingBatch
from mdp_problems.ranking.blend import Term, as_blend
from mdp_problems.ranking.lists import MISSING
from mdp_problems.ranking.measure import Catalogue
from mdp_problems.ranking.objective import DEFAULT_METRIC, reads_vectors
from mdp_problems.ranking.setup import Setup, counts_only_relevance
from mdp_problems.ranking.tastes import NO_TASTES

from ..tables.columns import ORDERS, Table
from ..tables.frames import Frame, as_frame, with_column
from ..tables.ids import Sightings, numbered
from ..tables.items import Items, OwnItems
from .candidates import Candidates
from .notes import Notes
from .options import RerankOptions
from .pairs import marks_in, tastes_in
from .prices import ItemPrices
from .queries import SIMILARITY, UserQueries
from .rule_columns import ColumnReader
from .shown import Shown
from .slots import WithSlots, refuse_unknown_item
from .table_rules import TableRules


@dataclass
class Built:
    lists: RerankingBatch | None  # None if no user has a candidate
    table_rows: Array  # of the lists' candidates
    notes: Notes


class ListBuilder:
    """The `Setup` from tables, with the tables that say something about single users."""

    def __init__(
        self, items: Frame | None, k: int, options: RerankOptions, awaits_history: bool = False
    ) -> None:
        """If it `awaits_history`, each request may bring its own."""
        objective, columns = options.objective, options.columns
        self.relevance = objective.relevance
        self.columns: Any = columns
        metric = objective.metric or DEFAULT_METRIC
        self.items = Items(
            items,
            columns,
            options.vectors,
            metric,
            options.category_separator,
            options.wants_vectors,
            allows_gaps=options.query is None,
        )
        catalogue, self.tasters = self.items.catalogue, None
        if blend := as_blend(objective.measure):
            catalogue.terms = blend.own_data(partial(_own_catalogue, self.items, metric))
        self.names_in_rules, self.has_rules = options.further_columns, options.has_rules
        has_marks = options.include is not None or options.exclude is not None
        is_bound = self.has_rules or has_marks
        if options.history is not None:
            visits = Table("history", options.history, columns)
            self.tasters, catalogue.tastes = tastes_in(visits, self.items)
        elif awaits_history and objective.measure is not None:
            catalogue.tastes = NO_TASTES
        if catalogue.is_empty and not counts_only_relevance(catalogue, objective, is_bound):
            self.items.categories()  # which names the column that is missing
        size, has_query = len(self.items.ids), options.query is not None
        self.setup = Setup.of(catalogue, size, k, objective, is_bound, has_query, options.min_k)
        self.lacks_diversity = self.setup.is_bare and objective.diversity is None
        self.rules = TableRules(self.items, self.setup.objective, options)
        self.existing = marks_in("existing", options.existing, columns, self.items)
        blank, reach = self.setup.blank, reach_of(options.rules)
        self.shown = Shown(self.existing, self.items, blank, reach) if self.existing else None
        if self.shown:
            catalogue.refuse_gaps(self.shown.rows)
        self.prices = self.queries = None
        if options.prices is not None:
            self.prices = ItemPrices(options.prices, columns, self.items)
        if options.query is not None:
            self.queries = UserQueries(options.query, columns, self.items, metric)
            self.columns = {role: x for role, x in (columns or {}).items() if role not in ORDERS}
            self.columns["score"] = SIMILARITY

    def scored(self, frame: Frame, is_whole: bool = False) -> Frame:
        """With each candidate's similarity to its user's query, if there are queries."""
        if self.queries is None:
            return frame
        table = Table("candidates", frame, self.columns)
        return with_column(frame, SIMILARITY, self.queries.similarities(table, is_whole))

    def candidates(self, frame: Frame) -> Candidates:
        further = list(self.rules.columns.own.values())
        return Candidates(Table("candidates", frame, self.columns), self.relevance, further)

    def find_columns(self, heading: Frame, read: ColumnReader) -> None:
        """Those that constraints read in the candidates, before any part of them."""
        candidates = Table("candidates", heading, self.columns)
        self.rules.columns.find_in(candidates, read)
        for marks in self.rules.slots.values():
            refuse_unknown_item(marks, read(candidates.name_of("item")))
        self.point_out_unread_labels(candidates)

    def point_out_unread_labels(self, *candidates: Table) -> None:
        """They may be categories under a name that we do not know."""
        tables = [self.items.table, *candidates] if self.lacks_diversity else []
        unread = [name for table in tables for name in table.unexplained(self.names_in_rules)]
        if unread and not self.has_rules:  # pins and exclusions alone are seldom the whole job
            self.items.table.name_of("categories")  # which names the column that is missing
        if unread:
            message = (
                "only relevance counts, since there are no categories or vectors; if the column"
                f" {unread[0]!r} or another has them, name it with columns= or --column"
                " categories=NAME, and otherwise set diversity to 0"
            )
            warnings.warn(message, BlankItemsWarning, stacklevel=6)

    def with_slots(self, table: Candidates) -> Candidates:
        return (
            WithSlots(table, self.rules.slots) if self.rules.slots and len(table.items) else table
        )

    def all_candidates(self, frame: Frame) -> Candidates:
        """For a whole table, which may be the one that the items came from."""
        self.find_columns(frame, lambda name: [as_frame("candidates", frame)[name]])
        table = self.candidates(frame)
        return self.with_slots(table.own_rows(self.items) if self.items.is_by_user else table)

    def no_notes(self) -> Notes:
        return Notes(Sightings(np.zeros(len(self.items.ids), bool), self.items.ids[:0]))

    def report(self, notes: Notes, are_all_users: bool = True) -> None:
        """Once all parts are built: refuse ids that have missed their match, and warn."""
        if not self.items.is_by_user:
            self.items.known.check(notes.items, "candidates")
        if self.tasters is not None and self.tasters.key in notes.others:
            self.tasters.check(notes.others[self.tasters.key], "candidates")
        for marks in filter(None, (*self.rules.marks, self.existing)):
            marks.check(notes.others, are_all_users)
        notes.warn(self.setup)

    def build(self, table: Candidates, stop_flag: Array = NEVER_STOPPED) -> Built:
        ranked, notes, objective = table.ranked(self.items), self.no_notes(), self.setup.objective
        starts, table_rows, rows, scores = ranked
        objective.catalogue.refuse_gaps(rows)
        is_known = rows != MISSING
        if not is_known.all():
            notes.items.unknown = numbered(table.items.iloc[table_rows[~is_known]])[1]
        notes.items.met[rows[is_known] if len(notes.items.unknown) else rows] = True
        users, existing, ends = table.users.iloc[table_rows[starts[:-1]]], None, None
        if self.shown and len(rows):
            marks, ids = self.shown.marks, table.items.iloc[table_rows]
            is_shown = marks.find(users, ids, starts, notes.others)
            ends = self.shown.page_ends(users, ids, starts, table_rows, rows)
            existing = self.shown.existing(users, starts, rows, is_shown)
            notes.with_blank_existing = int((existing.sizes < marks.counts(users)).sum())
            is_left = count_within(starts, ~is_shown) > 0
            users = users[is_left]
            existing = existing.take(is_left)
            ends = ends and ends.of_lists(is_left)
            starts, table_rows, rows, scores = ranked = table.reranked(ranked, table_rows, is_shown)
        if not len(rows):
            return Built(None, table_rows, notes)
        tastes = np.full(len(users), MISSING)
        if self.tasters is not None:
            tastes = self.tasters.locate(users).astype(np.int64)
            notes.others[self.tasters.key] = self.tasters.sightings(users, tastes)
            notes.users, notes.without_taste = len(users), int((tastes == MISSING).sum())
        constraints = self.rules.constraints(table, ranked, ends, notes, stop_flag)
        lists = RerankingBatch(objective, starts, rows, scores, tastes, constraints, existing)
        if self.prices:
            lists = lists.at_prices(self.prices.of(table.items.iloc[table_rows]))
        return Built(lists, table_rows, notes)


def items_for(candidates: pd.DataFrame, items: Frame | None, options: RerankOptions) -> Any:
    """The candidates stand in for the items, unless those are given or are rows of an array."""
    if items is not None or not (options.vectors is None or isinstance(options.vectors, str)):
        return items
    return OwnItems(candidates, options.further_columns)


def _own_catalogue(items: Items, metric: MetricChoice, term: Term) -> Catalogue:
    if not reads_vectors(term.measure):
        return Catalogue(categories=items.groups(term.of))
    is_named = isinstance(term.of, str)
    vectors = items.vectors_in(items.table.named(term.of)) if is_named else term.of
    return Catalogue.of(len(items.ids), None, vectors, metric)
