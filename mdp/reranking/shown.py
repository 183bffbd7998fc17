"""The items that users were shown before, as `existing=` names them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.ranking.existing import Existing
from mdp_problems.ranking.lists import MISSING

from ..tables.columns import Table
from ..tables.items import Items
from .pairs import Marks


class PageEnds(NamedTuple):
    """A row for each list with the items just before it, the last one first, or else MISSING."""

    table_rows: Array  # among the candidates
    rows: Array  # of the catalogue
    own_rows: Array  # in `own`
    own: Table  # the existing items, which may have labels that no other table has for them

    def of_lists(self, lists: Array) -> PageEnds:
        return PageEnds(self.table_rows[lists], self.rows[lists], self.own_rows[lists], self.own)


class Shown:
    """The marked items as rows of the catalogue. The rules look back on `reach` of them."""

    def __init__(self, marks: Marks, items: Items, blank: Array | None, reach: int) -> None:
        self.marks, self.blank = marks, blank
        self.latest = marks.latest(reach) if reach else None
        self.of_all: Existing | None = None
        self.rows = np.full(len(marks.items) + 1, MISSING)  # by code; the last is for MISSING
        if not items.is_by_user:
            ids, is_whole = marks.items.ids.to_series(), items.table.name != "candidates"
            self.rows[:-1] = items.known.match(ids, "existing", required=is_whole)
            owners = np.arange(len(marks.starts) - 1)
            self.of_all = Existing.of(marks.starts, self.rows[marks.codes], owners, blank)

    def existing(self, users: pd.Series, starts: Array, rows: Array, is_shown: Array) -> Existing:
        """For the users' lists, which have these catalogue rows.

        Where an id means another item for each user, only their own candidates say which.
        """
        if self.of_all is not None:
            return self.of_all.take(self.marks.owners(users))
        own_rows = np.where(is_shown, rows, MISSING)
        return Existing.of(starts, own_rows, np.arange(len(users)), self.blank)

    def page_ends(
        self,
        users: pd.Series,
        ids: pd.Series,
        starts: Array,
        table_rows: Array,
        rows: Array,
    ) -> PageEnds | None:
        """The same for rules on the order, given each candidate's id and its row in both tables."""
        if self.latest is None:
            return None
        marks = self.marks
        entries, codes = self.latest[marks.owners(users)], marks.items.locate(ids)
        latest, own_rows = (np.append(x, MISSING)[entries] for x in (marks.codes, marks.table_rows))
        ends = PageEnds(np.full_like(latest, MISSING), self.rows[latest], own_rows, marks.table)
        marked = (codes != MISSING).nonzero()[0]
        lists = np.searchsorted(starts, marked, "right") - 1
        found, behind = (latest[lists] == codes[marked, np.newaxis]).nonzero()
        ends.table_rows[lists[found], behind] = table_rows[marked[found]]
        ends.rows[lists[found], behind] = rows[marked[found]]
        return ends
