"""Which test items are relevant to which subtopics, for α-nDCG."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.sparse import Rows, incidence, rows_of

from ..tables.columns import Table
from ..tables.frames import as_text, matches
from .data import EvaluationData


class Subtopics(NamedTuple):
    """`lists` and `relevant` name each item by its row in `members`, which has its subtopics."""

    lists: Rows
    relevant: Rows  # each user's relevant items; in a tie, the ideal list takes the first
    members: Rows
    shape: tuple[int, int]  # the rows and columns of `members`


def subtopic_column(test: Table) -> pd.Series | None:
    """The column of subtopics, if there is one.

    The second field of TREC's qrels, which ir_measures calls the iteration, holds subtopics if it
    varies within a query. With fractions, it numbers the rounds of judging instead.
    """
    for name in "subtopic", "subtopic_id":
        if test.has_named(name):
            return test.named(name)
    if not test.has_named("iteration"):
        return None
    cells = test.named("iteration")
    varies = cells.groupby(test.column("user").factorize()[0]).nunique().max() > 1
    return cells if varies and not matches(as_text(cells), r"\d+\.\d*[1-9]\d*").any() else None


def categories_as_subtopics(data: EvaluationData) -> Subtopics:
    relevant = rows_of(data.matrix(*data.test_pairs))  # sorted, so that row order breaks no tie
    return Subtopics(data.lists, relevant, data.member_rows, data.members.shape)


def judged_subtopics(data: EvaluationData, cells: pd.Series) -> Subtopics:
    """An item's subtopics differ from user to user, so each such pair has a row of `members`."""
    users, items = data.test_pairs
    # TREC's ndeval breaks ties in the ideal list by document id, from the last.
    ids = as_text(data.test_table.column("item"))
    rows: Array = pc.array_sort_indices(ids, order="descending").to_numpy().astype(np.int64)
    rows = rows[(users[rows] >= 0) & cells.notna().to_numpy()[rows]]
    pair_of, pairs = pd.factorize(users[rows].astype(np.int64) * data.item_count + items[rows])
    subtopic_of, names = cells.iloc[rows].factorize()
    shape = len(pairs) + 1, len(names)  # the last row is for the items without a subtopic
    listed = pd.Index(pairs).get_indexer(data.owners * data.item_count + data.lists.columns)
    lists = Rows(data.lists.starts, (listed % shape[0]).astype(np.uint32), data.lists.values)
    relevant = incidence(users[rows], pair_of, (len(data.users), shape[0]))
    members = incidence(pair_of, subtopic_of, shape)
    return Subtopics(lists, rows_of(relevant), rows_of(members), shape)
