"""Tables of users and items beside the candidates: marked items, and history."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from mdp_problems.checks import as_list
from mdp_problems.compiling import Kernel
from mdp_problems.compiling.arrays import Array, for_kernel
from mdp_problems.compiling.sparse import Rows, rows_of
from mdp_problems.ranking.lists import MISSING

from ..tables.columns import Renamed, Table, matching
from ..tables.frames import is_frame, is_text
from ..tables.groups import group_order
from ..tables.ids import KnownIds, Sightings, numbered
from ..tables.items import Items

Seen = dict[tuple[str, str], Sightings]  # by a table's name and a role


class Marks:
    """Items that are marked for every user, or, given a table with `user`, for some."""

    def __init__(self, name: str, given: Any, renamed: Renamed | None, items: Items) -> None:
        if isinstance(given, Mapping):
            given, renamed = pd.DataFrame(given.items(), columns=["user", "item"]), None
        elif isinstance(given, pd.Series) and given.index.name is not None:
            given = given.to_frame(str((renamed or {}).get("item", "item")))
        self.users, self.is_table = None, is_frame(given)
        self.suspects: list[KnownIds] = []  # columns that might name users under another name
        if not self.is_table:
            given, renamed = pd.DataFrame({"item": _ids_in(given)}), None
        table = Table(name, given, renamed)
        cells = table.column("item")
        if cells.dtype.kind == "O" and not is_text(cells) and cells.map(is_list_like).any():
            rows = table.frame.assign(**{str(cells.name): cells.map(_ids_in)}).explode(
                str(cells.name)
            )
            table = Table(name, rows.dropna(subset=str(cells.name)).infer_objects(), renamed)
        codes, distinct = numbered(table.complete("item"))
        self.items = KnownIds("item", name, distinct)
        # An id that the catalogue has is spelt right, whatever others look like it.
        self.is_catalogued = items.known.locate(distinct.to_series()) != MISSING
        owners = np.zeros(len(codes), np.int64)
        # Its users' column may go by a name that we do not know, which is then an error.
        looks_paired = self.is_table and table.frame.shape[1] > 1 and len(self.items) < len(codes)
        if table.has("user") or looks_paired or matching(table.frame.columns, "user", {}):
            owners, distinct = numbered(table.complete("user"))
            self.users = KnownIds("user", name, distinct)
        else:
            self.suspects = [
                KnownIds(str(column), name, numbered(table.frame[column].dropna())[1])
                for column in table.unexplained(items.table.frame.columns)
                if is_text(table.frame[column]) or table.frame[column].dtype.kind in "iu"
            ]
        self.table = table
        pairs, self.table_rows = np.unique(owners * len(self.items) + codes, return_index=True)
        owners, self.codes = np.divmod(pairs, max(len(self.items), 1))
        # With an empty last row, for users who have none.
        self.starts = group_order(owners, int(owners.max(initial=0)) + 2)[1]

    def find(self, users: pd.Series, items: pd.Series, starts: Array, seen: Seen) -> Array:
        """Flags for the marked ones among `items`, which are the users' lists end to end."""
        flags = np.empty(len(items), bool)
        seen_for = np.full(len(self.items) + 1, MISSING, np.int64)
        self.refuse_unnamed_users(users)
        codes = for_kernel(self.items.locate(items), np.int64)
        if not self.is_catalogued.all():
            seen[self.items.key] = self.items.sightings(items, codes)
            seen[self.items.key].met |= self.is_catalogued
        if self.users is not None:
            seen[self.users.key] = self.users.sightings(users, self.users.locate(users))
        starts = for_kernel(starts, np.int64)
        _flag(self.starts, self.codes, self.owners(users), starts, codes, seen_for, flags)
        return flags

    def refuse_unnamed_users(self, users: pd.Series | None) -> None:
        """A column could name them, as far as these users or the table's shape can tell."""
        for column in self.suspects:
            is_pair = self.table.frame.shape[1] == 2
            if is_pair or (users is not None and (column.locate(users) != MISSING).any()):
                raise ValueError(
                    f"{column.table} has no column 'user', but {column.role!r} may name users;"
                    f" name it with columns= or --column user={column.role}, or drop it if the"
                    " items are for everyone"
                )

    def check(self, seen: Seen, are_all_users: bool) -> None:
        """Refuse ids that have missed their match. A sample of the users may well have none."""
        for known in self.users, self.items:
            if known is not None and known.key in seen:
                known.check(seen[known.key], "candidates", required=False)
        own = seen.get(self.users.key) if self.users and are_all_users else None
        if self.users and own and len(own.unknown) and not own.met.any():
            theirs, ours = own.unknown[:3].tolist(), self.users.ids[:3].tolist()
            raise ValueError(
                f"no user of candidates is in {self.users.table}, which would then do nothing: they"
                f" are such as {theirs}, and its own {ours}; write the ids alike, or give it only"
                " the rows of these users, even if there are none"
            )

    def in_order_shown(self) -> Array:
        """The entries of `codes`, owner by owner.

        Items go by their rank or, where a user has one twice, as in two pages, by their rows.
        """
        owners = np.arange(len(self.starts) - 1).repeat(np.diff(self.starts))
        times = self.table_rows
        if self.table.has("rank"):
            ranks = self.table.numbers("rank")[self.table_rows]
            is_repeated = pd.DataFrame({"owner": owners, "rank": ranks}).duplicated().to_numpy()
            times = np.where(np.isin(owners, owners[is_repeated]), times, ranks)
        return np.lexsort((times, owners))

    def latest(self, count: int) -> Array:
        """By owner: its last entries of `codes`, the very last first, or else MISSING."""
        sizes, order = np.diff(self.starts), self.in_order_shown()
        owners = np.arange(len(sizes)).repeat(sizes)
        behind = self.starts[owners + 1] - 1 - np.arange(len(order))
        latest = np.full((len(sizes), min(count, sizes.max())), MISSING, np.int64)
        is_near = behind < latest.shape[1]
        latest[owners[is_near], behind[is_near]] = order[is_near]
        return latest

    def counts(self, users: pd.Series) -> Array:
        counts: Array = np.diff(self.starts)[self.owners(users)]
        return counts

    def first_absent(self, user: pd.Series, items: pd.Series) -> Any:
        """One of the user's marked items that is not among these."""
        row = self.owners(user)[0]
        marked = self.codes[self.starts[row] : self.starts[row + 1]]
        return self.items.ids[np.setdiff1d(marked, self.items.locate(items))].tolist()[0]

    def owners(self, users: pd.Series) -> Array:
        """Each user's row in `starts`."""
        if self.users is None:
            return for_kernel(np.zeros(len(users), np.int64))
        return for_kernel(self.users.locate(users) % (len(self.starts) - 1), np.int64)


def _ids_in(given: Any) -> list[Any]:
    return as_list(given) if is_list_like(given) else [given]


def marks_in(name: str, given: Any, renamed: Renamed | None, items: Items) -> Marks | None:
    """None if no item is named, which is no constraint."""
    marks = None if given is None else Marks(name, given, renamed, items)
    return marks if marks is not None and len(marks.items) else None


@Kernel
def _flag(
    mark_starts: Array,
    marked: Array,
    rows: Array,
    starts: Array,
    items: Array,
    seen_for: Array,
    flags: Array,
) -> None:
    for index, row in enumerate(rows):
        if index == 0 or row != rows[index - 1]:
            for item in marked[mark_starts[row] : mark_starts[row + 1]]:
                seen_for[item] = row
        for candidate in range(starts[index], starts[index + 1]):
            flags[candidate] = seen_for[items[candidate]] == row


def tastes_in(history: Table, items: Items) -> tuple[KnownIds, Rows]:
    """The users who have visited an item with a category, and each category's share for them."""
    from scipy.sparse import csr_array, diags_array

    owners, users = numbered(history.complete("user"))
    members = items.categories().matrix(spare_rows=1)
    rows = items.matched_rows(history) % members.shape[0]
    visits = csr_array((history.weights(), (owners, rows)), (len(users), members.shape[0]))
    units = visits @ (diags_array(1 / np.maximum(members.sum(axis=1), 1)) @ members)
    totals = units.sum(axis=1)
    kept = np.flatnonzero(totals)
    shares = csr_array(diags_array(1 / totals[kept]) @ units[kept])
    return KnownIds("user", "history", users[kept]), rows_of(shares)
