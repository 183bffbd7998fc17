"""The first k of each user's list."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.checks import whole_number

from ..tables.columns import Table
from ..tables.groups import group_order


class Top(NamedTuple):
    k: int
    users: pd.Index
    rows: Array  # of the table, user by user and best first
    owners: Array  # each row's position in `users`
    places: Array  # from 0


def top_of(lists: Table, k: int | None) -> Top:
    """Ordered by rank, else by score, else as the rows are. Without k, nothing is cut."""
    owners, users = lists.complete("user").factorize()
    if not len(owners):
        raise ValueError("lists has no rows")
    order, starts = group_order(owners)
    if lists.has("rank") or lists.has("score"):
        keys = lists.numbers("rank") if lists.has("rank") else -lists.numbers("score")
        if ((np.diff(keys[order]) < 0) & (np.diff(owners[order]) == 0)).any():
            order = np.lexsort((keys, owners))
    k = int(np.diff(starts).max()) if k is None else whole_number("k", k)
    places = np.arange(len(order)) - starts[owners[order]]
    rows = order[places < k]
    return Top(k, pd.Index(users, name="user"), rows, owners[rows], places[places < k])
