"""Scoring a table's candidates by their similarity to each user's query."""

from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.distances.vectors import MetricChoice
from mdp_problems.ranking.lists import MISSING
from mdp_problems.ranking.query import Queries

from ..tables.columns import Renamed, Table
from ..tables.frames import is_frame
from ..tables.ids import KnownIds
from ..tables.items import Items
from ..tables.vectors import vectors_in

SIMILARITY = "query_similarity"  # the column that the candidates get


class UserQueries:
    """From a table of `user` and `vector`, a dict by user, or one vector for all."""

    def __init__(
        self, given: Any, columns: Renamed | None, items: Items, metric: MetricChoice
    ) -> None:
        self.items, self.users = items, None
        if isinstance(given, dict):
            given, columns = pd.DataFrame(given.items(), columns=["user", "vector"]), None
        if is_frame(given):
            table = Table("query", given, columns)
            given = vectors_in(table.column("vector"), lambda row: f"query, row {row}")
            if table.has("user"):
                self.users = KnownIds("user", "query", pd.Index(table.complete("user")))
                for user in self.users.ids[self.users.ids.duplicated()].tolist():
                    raise ValueError(f"query has several rows for user {user!r}")
        self.queries = Queries(items.vectors, given, metric)
        if self.users is None and self.queries.count != 1:
            raise ValueError("several queries need a table that names the user of each")

    def similarities(self, candidates: Table, is_whole: bool = False) -> Array:
        """`is_whole` if the table is the one that the items may have come from."""
        users, ids = candidates.complete("user"), candidates.complete("item")
        is_own = is_whole and self.items.is_by_user
        rows = self.items.owners if is_own else self.items.known.locate(ids)
        queries = self.users.locate(users) if self.users else np.zeros(len(ids), np.int64)
        for item in ids[rows == MISSING][:1].tolist():
            raise ValueError(f"item {item!r} is not in items, and so has no vector for the query")
        for user in users[queries == MISSING][:1].tolist():
            raise ValueError(f"user {user!r} has no query")
        return self.queries.similarities(queries, rows)
