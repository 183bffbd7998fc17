"""The candidates table: who was recommended what, turned into ranked lists."""

from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.ranking.lists import MISSING
from mdp_problems.ranking.ranking import ADDED, ALL_USUAL, SHOWN, rank, room_for

from ..tables.columns import ORDERS, Table, as_numbers
from ..tables.frames import Frame, is_text, rows_like
from ..tables.groups import group_order
from ..tables.items import Items

# Columns that go with the parts of a table.
CATALOGUE_ROW, IS_ADDED = "mdp: row of the catalogue", "mdp: added for a slot"
SAMPLE_ROWS = 2000
ONLY_USER = 0  # of candidates that name none


class Ranked(NamedTuple):
    """Lists laid end to end."""

    starts: Array
    table_rows: Array
    rows: Array  # of the catalogue
    scores: Array


class Candidates:
    """The table's rows grouped by user, the users in order of first appearance."""

    def __init__(
        self, table: Table, relevance: str | None, further: Sequence[Hashable] = ()
    ) -> None:
        """`further` are the columns that constraints read."""
        self.table, self.renamed = table.frame, table.renamed
        self.relevance, self.further = relevance, further
        self.user, self.item = table.name_of("user"), table.name_of("item")
        self.users, self.items = table.complete("user"), table.complete("item")
        self.order_role, self.sign = table.order(*ORDERS)
        if self.order_role == "rank" and relevance in ("score", "raw"):
            if not (table.has("similarity") or table.has("distance")):
                raise ValueError(
                    f"relevance={relevance!r} needs a score column, and there is only a rank"
                )
            self.order_role, self.sign = table.order("similarity", "distance")
        self.keys = table.column(self.order_role)
        self.order, self.starts = _group(self.users)
        self.catalogue_rows = self.table.get(CATALOGUE_ROW)
        if self.order_role == "score" and table.has("rank") and "score" not in table.renamed:
            self._refuse_opposite(table.column("rank"))

    def own_rows(self, items: Items) -> Candidates:
        """For the table that `items` was made from."""
        self.catalogue_rows = pd.Series(items.owners, name=CATALOGUE_ROW)
        return self

    def essentials(self) -> pd.DataFrame:
        """The users, the items, the column that orders them, and those that constraints read."""
        further = map(self.table.get, [*self.further, IS_ADDED])
        columns = self.users, self.items, self.keys, self.catalogue_rows, *further
        return pd.DataFrame({x.name: x.array for x in columns if x is not None}, copy=False)

    def is_added(self, rows: Array) -> Array:
        """Flags for the rows that slots have added."""
        if IS_ADDED not in self.table:
            return np.zeros(len(rows), bool)
        return np.asarray(self.table[IS_ADDED].to_numpy()[rows])

    def parts(self, rows: int, multiple: int = 1) -> list[slice | Array]:
        """The table's rows in runs of whole users, about so many in each."""
        count = multiple * max(1, round(self.starts[-1] / rows / multiple))
        goals = np.linspace(0, self.starts[-1], count + 1)
        cuts = np.unique(self.starts[np.searchsorted(self.starts, goals)]).tolist()
        spans = [slice(*span) for span in pairwise(cuts)]
        return [span if self.order is None else self.order[span] for span in spans]

    def ranked(self, items: Items) -> Ranked:
        """The users' lists, best first, without masked and repeated items, and none empty."""
        table_rows = np.arange(len(self.keys))
        scores, ids = self._scores(), self.items
        if self.order is not None:
            table_rows, scores, ids = self.order, scores[self.order], ids.iloc[self.order]
        if self.catalogue_rows is None:
            rows = items.known.locate(ids)
        else:
            rows = self.catalogue_rows.to_numpy()[table_rows]
        identities, is_any_missing = rows, rows.min(initial=0) == MISSING
        if is_any_missing and self.catalogue_rows is not None:  # as added for a slot
            identities = ids.factorize()[0]
        elif is_any_missing:  # such items too must be told apart
            identities = rows.copy()
            identities[rows == MISSING] = MISSING - ids[rows == MISSING].factorize()[0]
        return self.reranked(Ranked(self.starts, table_rows, rows, scores), identities)

    def reranked(self, given: Ranked, identities: Array, is_shown: Array | None = None) -> Ranked:
        """The same for lists that may be in any order, and without the items that were shown."""
        starts, table_rows, rows, scores = given
        standings = ALL_USUAL
        if IS_ADDED in self.table or is_shown is not None:
            is_added = self.is_added(table_rows)
            scores, standings = np.where(is_added, -np.inf, scores), np.int8(ADDED) * is_added
            standings[is_shown if is_shown is not None else slice(0)] = SHOWN

        def describe(candidate: int) -> str:
            row = table_rows[candidate]
            return f"{self.cell_in(self.order_role, row)} is {self.keys.iloc[row]}"

        into = room_for(len(rows), len(starts) - 1, int(np.diff(starts).max(initial=0)))
        starts, rows, identities = (
            np.ascontiguousarray(x, np.int64) for x in (starts, rows, identities)
        )
        kept = slice(
            rank(
                into,
                starts,
                rows,
                identities,
                np.ascontiguousarray(scores, np.float64),
                standings,
                describe,
            )
        )
        starts = into.starts[np.append(True, np.diff(into.starts) > 0)]
        return Ranked(starts, table_rows[into.order[kept]], into.rows[kept], into.scores[kept])

    def layout(self) -> dict[Hashable, Hashable | None]:
        """The result's columns and their sources: the ids, the new rank, then the rest."""
        old_rank = "original_rank"
        while old_rank in self.table.columns:
            old_rank = f"original_{old_rank}"
        rest: dict[Any, Any] = {
            old_rank if name == "rank" else name: name for name in self.table.columns
        }
        return {self.user: self.user, self.item: self.item, "rank": None, **rest}

    def chosen(self, given: Frame, rows: Array, ranks: Array) -> Frame:
        """These rows with their new ranks, as the kind of table that was given."""
        if not isinstance(given, pd.DataFrame):
            layout = {new: ranks if old is None else old for new, old in self.layout().items()}
            return rows_like(given, rows, layout)

        def taken(column: pd.Series) -> pd.Series:
            is_plain = isinstance(column.dtype, np.dtype)  # NumPy's own take is much quicker
            values = column.to_numpy().take(rows) if is_plain else column.array.take(rows)
            return pd.Series(values, dtype=column.dtype, copy=False)

        columns = self.layout().items()
        lists = {new: ranks if old is None else taken(self.table[old]) for new, old in columns}
        return pd.DataFrame(lists, copy=False)

    def cell_in(self, column: str, row: int) -> str:
        user, item = self._ids_in(row)
        return f"the {column} of user {user!r} for item {item!r}"

    def pair_in(self, row: int) -> str:
        user, item = self._ids_in(row)
        return f"item {item!r} of user {user!r}"

    def _ids_in(self, row: int) -> list[Any]:
        return [ids.iloc[row : row + 1].tolist()[0] for ids in (self.users, self.items)]

    def _scores(self) -> Array:
        return self.sign * as_numbers(self.keys, partial(self.cell_in, self.order_role))

    def _refuse_opposite(self, ranks: pd.Series) -> None:
        """Scores that only ever rise with the ranks are likely to be distances."""
        if ranks.dtype.kind not in "iuf" or self.keys.dtype.kind not in "iuf":
            return
        count = min(len(ranks), SAMPLE_ROWS)
        rows = np.arange(count) if self.order is None else self.order[:count]
        rank_steps, score_steps = (
            np.diff(as_numbers(x.iloc[rows], str).clip(-1e300, 1e300)) for x in (ranks, self.keys)
        )
        trends = np.sign(rank_steps) * np.sign(score_steps)
        trends[self.starts[(self.starts > 0) & (self.starts < count)] - 1] = 0
        if (trends > 0).any() and not (trends < 0).any():
            raise ValueError(
                f"the columns {self.keys.name!r} and {ranks.name!r} disagree: the best rank has the"
                " lowest score; say which counts with columns= or --column, as"
                f" rank={ranks.name}, score={self.keys.name} or distance={self.keys.name}"
            )


def is_one_list(table: Table, has_query: bool, known: Iterable[Hashable]) -> bool:
    """Whether candidates name no users. It is an error if they could be several lists.

    `known` are the columns that cannot be the users'.
    """
    if table.has("user") or "user" in table.renamed:
        return False
    # An item may have a row for each category. Other repeats are signs of several lists.
    keys = [table.name_of("item"), *([] if has_query else [table.find(*ORDERS)[1]])]
    distinct = table.frame.drop_duplicates(keys)
    ranks = distinct[table.name_of("rank")] if table.has("rank") else pd.Series([0])
    if not distinct[keys[0]].is_unique or (ranks == ranks.min()).sum() > 1:
        raise ValueError(
            f"{table.name} has no column 'user', but repeats an item or its first rank; name the"
            " column that tells its lists apart with columns= or --column user=NAME"
        )
    for name in table.unexplained(known):
        could_be_ids = is_text(cells := table.frame[name]) or cells.dtype.kind in "iu"
        if could_be_ids and 1 < cells.nunique() < len(cells):
            raise ValueError(
                f"{table.name} has no column 'user', but {name!r} could tell lists apart; name"
                f" it with columns= or --column user={name}, or drop it to get one list"
            )
    return True


def _group(users: pd.Series) -> tuple[Array | None, Array]:
    """The order that groups the rows (None if they are grouped), and where each group starts."""
    values: Any = users.to_numpy() if isinstance(users.dtype, np.dtype) else users.array
    changes = np.flatnonzero(np.asarray(values[1:] != values[:-1], bool)) + 1
    starts = np.concatenate(([0], changes, [len(users)])) if len(users) else np.zeros(1, np.int64)
    if pd.Index(values[starts[:-1]]).is_unique:
        return None, starts.astype(np.int64, copy=False)
    return group_order(users.factorize()[0])
