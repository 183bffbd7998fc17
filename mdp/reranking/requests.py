"""A request as a service has it, by ids, turned into one by the catalogue's rows."""

import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from mdp_problems.checks import BlankItemsWarning, as_list, numeric_array
from mdp_problems.compiling.arrays import Array, least
from mdp_problems.constraints.demands import as_slots
from mdp_problems.constraints.rulebook import Marked, are_among, in_rising_order
from mdp_problems.distances.bits import PackedBits
from mdp_problems.distances.storage import stored
from mdp_problems.distances.vectors import MetricChoice
from mdp_problems.ranking.lists import MISSING
from mdp_problems.ranking.query import Queries
from mdp_problems.ranking.request import Request
from mdp_problems.ranking.single import checked_scores
from mdp_problems.ranking.tastes import as_taste, taste_in

from ..tables.frames import is_frame
from ..tables.lookup import Lookup
from .builder import ListBuilder
from .pairs import Marks

_FLAGS = bool, np.bool_


class _BoundMarks:
    """Items that were marked when the reranker was made: for everyone, or in a table by user."""

    def __init__(self, marks: Marks, items: Lookup) -> None:
        self.name, self.starts = marks.table.name, marks.starts
        self.users = None if marks.users is None else Lookup(marks.users)
        marks.refuse_unnamed_users(None)
        entries = marks.in_order_shown() if self.name == "existing" else slice(None)
        self.ids = marks.items.ids[marks.codes[entries]].tolist()
        self.numbers = items.numbers(marks.items.ids.tolist(), self.name)[marks.codes[entries]]
        self.rising = in_rising_order(self.numbers)

    def span(self, user: Any) -> slice:
        if self.users is None:
            return slice(None)
        owner = _row_of(user, self.users, self.name)
        return slice(0) if owner == MISSING else slice(*self.starts[owner : owner + 2])


class RequestReader:
    """It adds what was bound for everyone, or for the request's user, to the request's own."""

    def __init__(self, builder: ListBuilder, metric: MetricChoice) -> None:
        items, rules, self.metric = builder.items, builder.rules, metric
        self.items, self.id_column = Lookup(items.known), items.table.name_of("item")
        self.include, self.exclude, self.existing = (
            _BoundMarks(marks, self.items) if marks else None
            for marks in (rules.include, rules.exclude, builder.existing)
        )
        self.slots = {place: _BoundMarks(own, self.items) for place, own in rules.slots.items()}
        self.bound_by_k: dict[int, tuple[Marked, list[Any]]] = {}
        self.tasters = None if builder.tasters is None else Lookup(builder.tasters)
        self.has_bound_input = bool(rules.marks or self.existing or self.tasters)
        self.reads_history = builder.setup.objective.measure.reads_history
        self.members = items.categories().distinct() if self.reads_history else None
        has_rows = items.vectors is not None and metric != "gower"  # whose table may hold labels
        if callable(metric) and items.catalogue.vectors is not None:  # and this any objects
            has_rows = not items.catalogue.vectors[:0].dtype.hasobject
        self.vectors: Any = stored(items.vectors, False) if has_rows else None

    def prices_of(self, ids: list[Any], prices: Array) -> Any:
        """For `Setup.prices_of`, from some items' prices."""
        numbers = self.items.numbers(ids, "prices")
        order = numbers.argsort()
        return partial(_prices, numbers[order], prices[order])

    def request(self, ids: Array | list[Any], scores: Any, query: Any) -> Request:
        items = self.items.numbers(ids, "ids")
        if (scores is None) == (query is None):
            raise ValueError("give either scores, or a query with vectors")
        scores = checked_scores(scores) if query is None else self.scores_for(query, items)
        if len(scores) != len(items):
            raise ValueError(f"there are {len(items)} ids, but {len(scores)} scores")
        if len(items) and least(items) < 0:
            _warn("a request has ids that are not in items, and so add no diversity")
        return Request(items, scores)

    def scores_for(self, query: Any, items: Array) -> Array:
        for item in items[items < 0]:
            name = self.items.id_of(item)
            raise ValueError(f"item {name!r} is not in items, and so has no vector for the query")
        vectors = self.vectors
        if isinstance(vectors, PackedBits):
            return Queries(vectors.take(items), query, self.metric).scores()
        return Queries(None if vectors is None else vectors[items], query, self.metric).scores()

    def marked(
        self, k: int, user: Any, include: Any, exclude: Any, slots: Any, existing: Any
    ) -> tuple[Marked, list[Any]]:
        """The request's marks with the bound ones, and the ids of the slots' items."""
        barred = [] if exclude is None else in_rising_order(self._numbers(exclude, "exclude"))
        if bound := self.exclude:
            is_for_all = bound.users is None
            barred += (
                bound.rising if is_for_all else in_rising_order(bound.numbers[bound.span(user)])
            )
        if self.slots and isinstance(slots, Mapping | None):
            own = {place: x.ids[x.span(user)] for place, x in self.slots.items()}
            slots = {place: ids[0] for place, ids in own.items() if ids} | dict(slots or {})
        ids = {place: x for place, x in as_slots(slots, k).items() if x is not None}
        numbers = self.items.numbers([*ids.values()], "slots").tolist() if ids else []
        marked = Marked(
            self._joined(self.include, user, include, "include"),
            barred,
            dict(zip(ids, numbers, strict=True)),
            self._joined(self.existing, user, existing, "existing"),
            self.items.id_of,
        )
        return marked, [*ids.values()]

    def only_bound(self, k: int) -> tuple[Marked, list[Any]]:
        """The same for a request with no user and no marks of its own."""
        if k not in self.bound_by_k:
            self.bound_by_k[k] = self.marked(k, None, None, None, None, None)
        return self.bound_by_k[k]

    def add_taste(self, request: Request, user: Any, history: Any) -> None:
        if history is None:
            request.user = _row_of(user, self.tasters, "history") if self.tasters else MISSING
            return
        if self.members is None:
            raise ValueError('history= is for a Reranker whose measure= has "calibration"')
        if isinstance(history, pd.Series) and history.name != self.id_column:
            raise ValueError(
                "history is a Series of ids or of weights; give its .tolist() or .to_dict()"
            )
        rows = self._numbers(list(history) if isinstance(history, Mapping) else history, "history")
        weights = np.ones(len(rows))
        if isinstance(history, Mapping):
            weights = numeric_array("the weights in history", list(history.values()))
            if weights.ndim != 1 or not ((weights >= 0) & (weights < np.inf)).all():
                raise ValueError("a weight in history must be a finite number from 0")
        units = taste_in(self.members.take(rows[rows >= 0]), weights[rows >= 0])
        request.tastes, request.user = as_taste(units, units.sum())
        if len(rows) and request.user == MISSING:
            _warn("a request's history has no item with a category, so it keeps its top items")

    def _joined(self, bound: _BoundMarks | None, user: Any, own: Any, argument: str) -> list[int]:
        """Each once, and the request's own last."""
        numbers = bound.numbers[bound.span(user)].tolist() if bound else []
        numbers += [] if own is None else self._numbers(own, argument).tolist()
        return list(dict.fromkeys(numbers))

    def _numbers(self, given: Any, argument: str) -> Array:
        ids = as_ids(given if is_list_like(given) else [given], argument)
        return self.items.numbers(ids, argument)


def as_ids(given: Any, argument: str, is_ordered: bool = False) -> Any:
    """As a list or a NumPy array."""
    if not (type(given) is list or (type(given) is np.ndarray and given.ndim == 1)):
        is_flat = is_list_like(given) and not is_frame(given) and getattr(given, "ndim", 1) == 1
        if not is_flat or isinstance(given, Mapping | set if is_ordered else Mapping):
            shape = f" of shape {given.shape}" if hasattr(given, "shape") else ""
            kind = type(given).__name__
            raise ValueError(f"{argument} must be a flat list of ids, not this {kind}{shape}")
        is_numeric = isinstance(given, pd.Series) and given.dtype.kind in "iuf"
        given = np.asarray(given) if is_numeric else as_list(given)
    if len(given) and type(given[0]) in _FLAGS:
        raise ValueError(f"{argument} must be ids, not a mask of True and False")
    return given


def _warn(message: str) -> None:
    """It has no counts or ids, so that Python shows it once and not for each request."""
    warnings.warn(message, BlankItemsWarning, stacklevel=4)


def _row_of(user: Any, users: Lookup, table: str) -> int:
    if user is None:
        raise ValueError(f"{table} is a table by user, so a request needs user=")
    return max(int(users.numbers([user], "the request")[0]), MISSING)


def _prices(rising: Array, prices: Array, items: Array) -> Array:
    if not len(rising):
        return np.zeros(len(items))
    return np.where(
        are_among(items, rising), prices.take(rising.searchsorted(items), mode="clip"), 0
    )
