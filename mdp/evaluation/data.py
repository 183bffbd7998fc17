"""Lists, test and training pairs on common user and item numbers."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.sparse import Rows, incidence, rows_of

from ..tables.columns import Table
from ..tables.groups import group_order
from ..tables.items import Items, no_match_error, positions_in
from .list_kernels import find_pairs
from .top import top_of


class EvaluationData:
    """Users are those with a list. Items are the catalogue's, followed by any others met.

    Whatever only some metrics need is worked out on first use.
    """

    def __init__(
        self, lists: Table, test: Table, train: Table | None, items: Items, k: int | None
    ) -> None:
        self.test_table, self.train_table, self.items, self.ids = test, train, items, items.ids
        self.k, self.users, order, self.owners, self.places = top_of(lists, k)
        self.lists = self._rows(self.owners, self._item_numbers(lists)[order])
        self.test_pairs = self._pairs(test)
        self.train_pairs = None if train is None else self._pairs(train)
        if (self.found_in(self.lists)[1] < np.diff(self.lists.starts)).any():
            pairs = lists.frame.iloc[order][[lists.name_of("user"), lists.name_of("item")]]
            user, item = pairs[pairs.duplicated()].to_numpy(object)[0]
            raise ValueError(f"the list of user {user!r} has item {item!r} twice")
        self.test = self._rows(*(part[self.test_pairs[0] >= 0] for part in self.test_pairs))
        self.hits, self.test_sizes = self.found_in(self.test)

    def _item_numbers(self, table: Table) -> Array:
        ids = table.complete("item")
        numbers = positions_in(self.ids, ids)
        if (unknown := numbers < 0).any():
            if unknown.all():
                raise no_match_error(f"item of {table.name}", ids, "items", self.items.ids)
            codes, others = ids[unknown].factorize()
            numbers[unknown], self.ids = len(self.ids) + codes, self.ids.append(pd.Index(others))
        return numbers

    def _pairs(self, table: Table) -> tuple[Array, Array]:
        """User and item numbers. A user without a list is -1."""
        ids = table.complete("user")
        users = positions_in(self.users, ids)
        if not (users >= 0).any():
            raise no_match_error(f"user of {table.name}", ids, "lists", self.users)
        return users, self._item_numbers(table)

    def _rows(self, users: Array, items: Array) -> Rows:
        order, starts = group_order(users, len(self.users))
        return Rows(starts, items[order].astype(np.uint32), np.empty(0))

    def found_in(self, pairs: Rows) -> tuple[Array, Array]:
        """Which list entries are among `pairs`, and how many distinct pairs each user has."""
        found, counts = np.empty(len(self.owners), bool), np.zeros(len(self.users), np.int64)
        find_pairs(self.lists, pairs, np.full(len(self.ids), -1), found, counts)
        return found, counts

    def by_user(self, values: Array) -> Array:
        """Sum a number for each list entry over each list."""
        return np.bincount(self.owners, values, len(self.users))

    def matrix(self, users: Array, items: Array) -> csr_array:
        return incidence(users[users >= 0], items[users >= 0], (len(self.users), len(self.ids)))

    def categories_of(self, pairs: csr_array) -> csr_array:
        """Users × categories: 1 where some of these items has the category."""
        reached: csr_array = (pairs @ self.members).sign()
        return reached

    @cached_property
    def members(self) -> csr_array:
        return self.items.categories().matrix(spare_rows=len(self.ids) - len(self.items.ids))

    @cached_property
    def covered(self) -> csr_array:
        return self.categories_of(self.matrix(self.owners, self.lists.columns))

    @property
    def train(self) -> tuple[Table, Array, Array]:
        if self.train_table is None or self.train_pairs is None:
            raise ValueError("this metric needs the training interactions: give train")
        return self.train_table, *self.train_pairs

    def liked(self, table: Table, users: Array, items: Array) -> csr_array:
        """The pairs rated at or above the user's training mean."""
        is_liked = table.numbers("rating") >= self._mean_ratings[users] - 1e-9
        return self.matrix(users[is_liked], items[is_liked])

    @cached_property
    def liked_test(self) -> csr_array:
        return self.liked(self.test_table, *self.test_pairs)

    @cached_property
    def _mean_ratings(self) -> Array:
        table, users, _ = self.train
        means = pd.Series(table.numbers("rating")).groupby(users).mean()
        return means.reindex(range(len(self.users))).to_numpy()

    @cached_property
    def popularity(self) -> tuple[Array, int]:
        """How many training users have each item, and how many there are."""
        table, _, items = self.train
        codes, users = table.complete("user").factorize()
        counts: Any = incidence(codes, items, (len(users), len(self.ids))).sum(axis=0)
        return counts, len(users)

    @cached_property
    def member_rows(self) -> Rows:
        return rows_of(self.members)
