"""The first k of each user's list."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mdp_problems.checks import whole_number
from mdp_problems.compiling.arrays import Array

from ..tables.columns import ORDERS, Table
from ..tables.groups import group_order
from ..tables.ids import numbered


class Top(NamedTuple):
    k: int
    users: pd.Index
    rows: Array  # the table's rows that are kept, user by user and best first
    owners: Array  # each row's position in `users`
    places: Array  # each row's place in its list, from 0


def top_of(lists: Table, k: int | None) -> Top:
    """Put each user's list in order and cut it at k. Without k, nothing is cut.

    The order is by rank, else by score, similarity or distance, else that of the rows.
    """
    owners, users = numbered(lists.complete("user"))
    if not len(owners):
        raise ValueError("lists has no rows")
    order, starts = group_order(owners)
    if role := next(filter(lists.has, ("rank", *ORDERS)), None):
        keys = -lists.order(role)[1] * lists.numbers(role)
        if ((np.diff(keys[order]) < 0) & (np.diff(owners[order]) == 0)).any():
            order = np.lexsort((keys, owners))
    k = int(np.diff(starts).max()) if k is None else whole_number("k", k)
    places = np.arange(len(order)) - starts[owners[order]]
    rows = order[places < k]
    return Top(k, users.rename("user"), rows, owners[rows], places[places < k])
