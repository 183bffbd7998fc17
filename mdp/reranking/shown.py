"""The items that users were shown before, as `existing=` names them."""

from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.reranking.existing import Existing
from mdp_problems.reranking.lists import MISSING

from ..tables.items import Items
from .pairs import Marks


class Shown:
    """The marked items as rows of the catalogue."""

    def __init__(self, marks: Marks, items: Items, blank: Array | None) -> None:
        self.marks, self.blank = marks, blank
        self.of_all: Existing | None = None
        if not items.is_by_user:
            rows = items.known.match(marks.items.ids.to_series(), "existing")[marks.codes]
            owners = np.arange(len(marks.starts) - 1)
            self.of_all = Existing.of(marks.starts, rows.astype(np.int64), owners, blank)

    def existing(
        self, users: "pd.Series[Any]", starts: Array, rows: Array, is_shown: Array
    ) -> Existing:
        """For the users' lists, which have these catalogue rows.

        Where an id means another item for each user, only their own candidates say which.
        """
        if self.of_all is not None:
            return self.of_all.take(self.marks.owners(users))
        own_rows = np.where(is_shown, rows, MISSING)
        return Existing.of(starts, own_rows, np.arange(len(users)), self.blank)
