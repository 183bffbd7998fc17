"""Tables of users and items beside the candidates: marked items, and history."""

from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.compiling import Kernel
from mdp_problems.compiling.arrays import Array, for_kernel
from mdp_problems.compiling.checks import as_list
from mdp_problems.compiling.sparse import Rows, rows_of
from mdp_problems.reranking.lists import MISSING

from ..tables.columns import Renamed, Table, matching
from ..tables.frames import is_frame
from ..tables.groups import group_order
from ..tables.ids import KnownIds, Sightings, numbered
from ..tables.items import Items

Seen = dict[tuple[str, str], Sightings]  # by a table's name and a role


class Marks:
    """Items that are marked for every user, or, given a table with `user`, for some."""

    def __init__(self, name: str, given: Any, renamed: Renamed | None, items: Items) -> None:
        self.users, is_table = None, is_frame(given)
        if not is_table:
            ids = as_list(given) if pd.api.types.is_list_like(given) else [given]
            given, renamed = pd.DataFrame({"item": ids}), None
        table = Table(name, given, renamed)
        codes, distinct = numbered(table.complete("item"))
        self.items = KnownIds("item", name, distinct)
        # An id that the catalogue has is spelt right, whatever others look like it.
        self.is_catalogued = items.known.locate(distinct.to_series()) != MISSING
        owners = np.zeros(len(codes), np.int64)
        # Its users' column may go by a name that we do not know, which is then an error.
        looks_paired = is_table and table.frame.shape[1] > 1 and len(self.items) < len(codes)
        if table.has("user") or looks_paired or matching(table.frame.columns, "user", {}):
            owners, distinct = numbered(table.complete("user"))
            self.users = KnownIds("user", name, distinct)
        pairs = np.unique(owners * len(self.items) + codes)
        owners, self.codes = np.divmod(pairs, max(len(self.items), 1))
        # With an empty last row, for users who have none.
        self.starts = group_order(owners, owners.max(initial=0) + 2)[1]

    def find(
        self, users: "pd.Series[Any]", items: "pd.Series[Any]", starts: Array, seen: Seen
    ) -> Array:
        """Flags for the marked ones among `items`, which are the users' lists end to end."""
        flags, seen_for = np.empty(len(items), bool), np.full(len(self.items) + 1, MISSING)
        codes = for_kernel(self.items.locate(items), np.int64)
        if not self.is_catalogued.all():
            seen[self.items.key] = self.items.sightings(items, codes)
            seen[self.items.key].met |= self.is_catalogued
        if self.users is not None:
            seen[self.users.key] = self.users.sightings(users, self.users.locate(users))
        _flag(self.starts, self.codes, self.owners(users), starts, codes, seen_for, flags)
        return flags

    def check(self, seen: Seen) -> None:
        for known in self.users, self.items:
            if known is not None and known.key in seen:
                known.check(seen[known.key], "candidates", required=False)

    def counts(self, users: "pd.Series[Any]") -> Array:
        counts: Array = np.diff(self.starts)[self.owners(users)]
        return counts

    def first_absent(self, user: "pd.Series[Any]", items: "pd.Series[Any]") -> Any:
        """One of the user's marked items that is not among these."""
        row = self.owners(user)[0]
        marked = self.codes[self.starts[row] : self.starts[row + 1]]
        return self.items.ids[np.setdiff1d(marked, self.items.locate(items))].tolist()[0]

    def owners(self, users: "pd.Series[Any]") -> Array:
        """Each user's row in `starts`."""
        if self.users is None:
            return np.zeros(len(users), np.int64)
        return for_kernel(self.users.locate(users) % (len(self.starts) - 1), np.int64)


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
