"""Lists, test and training pairs on common user and item numbers."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.sparse import Rows, incidence, rows_of
from mdp_problems.core.rounding import LOOSE_NOISE

from ..tables.columns import Table, plain
from ..tables.groups import group_order
from ..tables.ids import KnownIds, numbered
from ..tables.items import Items
from .list_kernels import find_pairs
from .top import top_of


def grades_in(test: Table) -> Array | None:
    """Each test row's relevance, if the table says. BEIR's qrels call it the score."""
    if test.has("grade"):
        return test.numbers("grade")
    if not test.has("score") or "score" in test.renamed:
        return None
    scores = test.numbers("score")
    if plain(test.name_of("item")) == "corpusid":
        return scores
    if scores.min() == 0 and not (scores % 1).any():
        raise ValueError(
            f"the column {test.name_of('score')!r} of test could be graded relevance, where 0 is"
            " no hit; say so with columns= or --column grade=NAME, or drop it"
        )
    return None


class EvaluationData:
    """The tables of `evaluate`, with users and items as numbers.

    Only users with a list have a number. The catalogue's items come first, then any others.

    Whatever only some metrics need is worked out on first use.
    """

    def __init__(
        self, lists: Table, test: Table, train: Table | None, items: Items, k: int | None
    ) -> None:
        self.test_table, self.train_table, self.items = test, train, items
        self.k, self.users, order, self.owners, self.places = top_of(lists, k)
        self._known_users = KnownIds("user", "lists", self.users)
        self._others: list[KnownIds] = []
        self.item_count = len(items.ids)
        self.lists = self._rows(self.owners, self._item_numbers(lists)[order])
        self.test_pairs = self._pairs(test)
        self.train_pairs = None if train is None else self._pairs(train)
        if (self.found_in(self.lists)[1] < np.diff(self.lists.starts)).any():
            pairs = lists.frame.iloc[order][[lists.name_of("user"), lists.name_of("item")]]
            user, item = pairs[pairs.duplicated()].to_numpy(object)[0]
            raise ValueError(f"the list of user {user!r} has item {item!r} twice")
        users, items_tested = self.test_pairs
        self.users_without_list = test.column("user")[users < 0].nunique()
        self.is_judged = np.bincount(users[users >= 0], minlength=len(self.users)) > 0
        self.grades = grades_in(test)
        if self.grades is not None:  # the user -1 takes an irrelevant item out of the test
            self.test_pairs = np.where(self.grades > 0, users, -1), items_tested
        self.test = self._rows(*(part[self.test_pairs[0] >= 0] for part in self.test_pairs))
        self.hits, self.test_sizes = self.found_in(self.test)

    def _item_numbers(self, table: Table) -> Array:
        ids, first = table.complete("item"), len(self.items.ids)
        numbers = self.items.known.match(ids, table.name, required=False)
        for others in self._others:
            rows = np.flatnonzero(numbers < 0)
            found = others.match(ids.iloc[rows], table.name, required=False)
            numbers[rows[found >= 0]] = first + found[found >= 0]
            first += len(others)
        if (unknown := numbers < 0).any():
            if unknown.all() and not self.items.is_implied:
                self.items.matched_rows(table)  # which shows both kinds of id in its error
            codes, distinct = numbered(ids[unknown])
            numbers[unknown] = first + codes
            self._others.append(KnownIds("item", table.name, distinct))
            self.item_count += len(distinct)
        return numbers

    def _pairs(self, table: Table) -> tuple[Array, Array]:
        """Each row's user and item as numbers. A user without a list is -1."""
        if table.frame.empty:
            raise ValueError(f"{table.name} has no rows")
        users = self._known_users.match(table.complete("user"), table.name)
        return users, self._item_numbers(table)

    def graded_gains(self, grades: Array) -> tuple[Array, Array, Array]:
        """The grade of each list entry; and the user and grade of each test item, best first.

        An item that is judged twice, as for two subtopics, has its highest grade.
        """
        users, items = self.test_pairs
        pairs = (users * self.item_count + items)[users >= 0]
        best = pd.Series(grades[users >= 0]).groupby(pairs).max()
        listed = best.reindex(self.owners * self.item_count + self.lists.columns, fill_value=0)
        owners = best.index.to_numpy() // self.item_count
        order = np.lexsort((-best.to_numpy(), owners))
        return listed.to_numpy(), owners[order], best.to_numpy()[order]

    def _rows(self, users: Array, items: Array) -> Rows:
        order, starts = group_order(users, len(self.users))
        return Rows(starts, items[order].astype(np.uint32), np.empty(0))

    def found_in(self, pairs: Rows) -> tuple[Array, Array]:
        """Which list entries are among `pairs`, and how many distinct pairs each user has."""
        found, counts = np.empty(len(self.owners), bool), np.zeros(len(self.users), np.int64)
        find_pairs(self.lists, pairs, np.full(self.item_count, -1, np.int64), found, counts)
        return found, counts

    def by_user(self, values: Array) -> Array:
        """Sum a number for each list entry over each list."""
        return np.bincount(self.owners, values, len(self.users))

    def matrix(self, users: Array, items: Array) -> csr_array:
        return incidence(users[users >= 0], items[users >= 0], (len(self.users), self.item_count))

    def categories_of(self, pairs: csr_array) -> csr_array:
        """Users × categories: 1 where some of these items has the category."""
        reached: csr_array = (pairs @ self.members).sign()
        return reached

    @cached_property
    def members(self) -> csr_array:
        return self.items.categories().matrix(spare_rows=self.item_count - len(self.items.ids))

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
        is_liked = table.numbers("rating") >= self._mean_ratings[users] - LOOSE_NOISE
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
        return incidence(codes, items, (len(users), self.item_count)).sum(axis=0), len(users)

    @cached_property
    def member_rows(self) -> Rows:
        return rows_of(self.members)
