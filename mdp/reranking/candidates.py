"""The candidates table: who was recommended what, turned into ranked lists."""

from collections.abc import Hashable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.compiling import Kernel
from mdp_problems.compiling.arrays import Array, for_kernel
from mdp_problems.reranking.lists import MISSING

from ..tables.columns import Table, find
from ..tables.groups import group_order
from ..tables.items import Items, positions_in


class Candidates:
    """The table's rows grouped by user, the users in order of first appearance."""

    def __init__(self, table: Table, relevance: str) -> None:
        self.table = table.frame
        self.user, self.item = table.name_of("user"), table.name_of("item")
        self.users, self.items = table.complete("user"), table.complete("item")
        self.order_role, _ = find(self.table.columns, "score or rank", table.renamed, table.name)
        if self.order_role == "rank" and relevance != "rank":
            raise ValueError(
                f"relevance={relevance!r} needs a score column, and there is only a rank"
            )
        self.keys = table.column(self.order_role)
        self.order, self.starts = _group(self.users)

    def essentials(self) -> pd.DataFrame:
        """The users, the items, and their scores or ranks."""
        return pd.DataFrame(
            {x.name: x.array for x in (self.users, self.items, self.keys)}, copy=False
        )

    def parts(self, rows: int, multiple: int = 1) -> "list[slice | Array]":
        """The table's rows in runs of whole users, about so many in each."""
        count = multiple * max(1, round(self.starts[-1] / rows / multiple))
        goals = np.linspace(0, self.starts[-1], count + 1)
        cuts = np.unique(self.starts[np.searchsorted(self.starts, goals)]).tolist()
        spans = [slice(*span) for span in pairwise(cuts)]
        return [span if self.order is None else self.order[span] for span in spans]

    def ranked(self, items: Items) -> tuple[Array, Array, Array, Array]:
        """The users' lists, best first, without masked and repeated items, and none empty.

        Returns:
            Where each list starts; and each candidate's table row, catalogue row and score.
        """
        starts, table_rows = self.starts, np.arange(len(self.keys))
        if not len(table_rows):
            return starts, table_rows, table_rows, np.empty(0)
        keys = self.keys if self.keys.dtype.kind in "biuf" else self._as_numbers(self.keys)
        scores, ids = keys.to_numpy(np.float64, na_value=np.nan, copy=True), self.items
        if self.order is not None:
            table_rows, scores, ids = self.order, scores[self.order], ids.iloc[self.order]
        if self.order_role == "rank":
            np.negative(scores, out=scores)
        if not scores.max() < np.inf:
            raise self._bad_key(table_rows[np.argmin(scores < np.inf)])
        rows = positions_in(items.ids, ids)
        identities, known = rows, len(items.ids)
        if rows.min() == MISSING:  # such items too must be told apart
            identities = rows.copy()
            identities[rows == MISSING] = known + ids[rows == MISSING].factorize()[0]
        if not _is_ranked(starts, scores):
            order = _rank_order(starts, scores)
            table_rows, rows, scores = table_rows[order], rows[order], scores[order]
            identities = identities[order]
        keep, seen_in = np.empty(len(rows), bool), np.zeros(identities.max() + 1, np.int32)
        if _find_eligible(starts, for_kernel(identities), scores, seen_in, keep) < len(rows):
            starts = np.unique(np.append(0, keep.cumsum())[starts])
            table_rows, rows, scores = table_rows[keep], rows[keep], scores[keep]
        return starts, table_rows, rows, scores

    def layout(self) -> dict[Hashable, Hashable | None]:
        """The result's columns and their sources: the ids, the new rank, then the rest."""
        old_rank = "original_rank"
        while old_rank in self.table.columns:
            old_rank = f"original_{old_rank}"
        rest: dict[Any, Any] = {
            old_rank if name == "rank" else name: name for name in self.table.columns
        }
        return {self.user: self.user, self.item: self.item, "rank": None, **rest}

    def chosen(self, rows: Array, ranks: Array) -> pd.DataFrame:
        def taken(column: "pd.Series[Any]") -> "pd.Series[Any]":
            is_plain = isinstance(column.dtype, np.dtype)  # NumPy's own take is much quicker
            values = column.to_numpy().take(rows) if is_plain else column.array.take(rows)
            return pd.Series(values, dtype=column.dtype, copy=False)

        columns = self.layout().items()
        lists = {new: ranks if old is None else taken(self.table[old]) for new, old in columns}
        return pd.DataFrame(lists, copy=False)

    def _as_numbers(self, keys: "pd.Series[Any]") -> "pd.Series[Any]":
        numbers = pd.to_numeric(keys.astype(object), errors="coerce")
        if numbers.hasnans:
            raise self._bad_key(int(numbers.isna().argmax()))
        return numbers

    def _bad_key(self, row: int) -> ValueError:
        user, item, key = (
            ids.iloc[row : row + 1].tolist()[0] for ids in (self.users, self.items, self.keys)
        )
        return ValueError(f"the {self.order_role} of user {user!r} for item {item!r} is {key!r}")


def _group(users: "pd.Series[Any]") -> tuple[Array | None, Array]:
    """The order that groups the rows (None if they are grouped), and where each group starts."""
    values: Any = users.to_numpy() if isinstance(users.dtype, np.dtype) else users.array
    changes = np.flatnonzero(np.asarray(values[1:] != values[:-1], bool)) + 1
    starts = np.concatenate(([0], changes, [len(users)])) if len(users) else np.zeros(1, np.int64)
    if pd.Index(values[starts[:-1]]).is_unique:
        return None, starts
    return group_order(users.factorize()[0])


@Kernel
def _is_ranked(starts: Array, scores: Array) -> bool:
    for index in range(len(starts) - 1):
        for row in range(starts[index] + 1, starts[index + 1]):
            if scores[row] > scores[row - 1]:
                return False
    return True


@Kernel
def _rank_order(starts: Array, scores: Array) -> Array:
    order = np.empty(len(scores), np.int64)
    for index in range(len(starts) - 1):
        start = starts[index]
        for place, row in enumerate(
            np.argsort(-scores[start : starts[index + 1]], kind="mergesort")
        ):
            order[start + place] = start + row
    return order


@Kernel
def _find_eligible(starts: Array, items: Array, scores: Array, seen_in: Array, keep: Array) -> int:
    kept = 0
    for index in range(1, len(starts)):
        for row in range(starts[index - 1], starts[index]):
            keep[row] = seen_in[items[row]] != index and scores[row] > -np.inf
            seen_in[items[row]] = index
            kept += keep[row]
    return kept
