"""A table of candidates as problems."""

from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.lists import MISSING
from mdp_problems.reranking import MeasureChoice, Objective, RankedLists

from ..candidates import Candidates
from ..columns import Renamed, Table
from ..items import Items, no_match_error


class UserLists:
    """Every user's list at once. The arguments are `rerank`'s."""

    def __init__(
        self,
        candidates: pd.DataFrame,
        items: pd.DataFrame,
        k: int = 10,
        diversity: float = 0.5,
        measure: MeasureChoice = None,
        relevance: str = "rank",
        vectors: Any = None,
        metric: str = "cosine",
        columns: Renamed | None = None,
    ) -> None:
        table = Candidates(Table("candidates", candidates, columns), relevance)
        known = Items(items, columns, vectors, metric)
        objective = Objective.of(known.catalogue, k, diversity, relevance, measure)
        if len(table.starts) == 1:
            raise ValueError("candidates has no rows")
        starts, table_rows, rows, scores = table.ranked(slice(0, len(table.starts) - 1), known)
        if (rows == MISSING).all():
            raise no_match_error("candidate", table.items, "items", known.ids)
        self.lists = RankedLists(objective, starts, rows, scores)
        self.users, self._ids = (
            table.users.iloc[table_rows[starts[:-1]]].tolist(),
            table.items.iloc[table_rows],
        )

    def item_ids(self, index: int) -> list[Any]:
        """The ids of one list's items, by their positions in its problem."""
        return self._ids.iloc[slice(*self.lists.starts[index : index + 2])].tolist()


def split_users(
    candidates: pd.DataFrame, columns: Renamed | None, holdout: float, most: int | None, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of at most `most` random users for a study, and of a share that it never sees."""
    table = Table("candidates", candidates, columns)
    codes, users = table.complete("user").factorize()
    if len(users) < 2:
        raise ValueError("tuning needs at least two users, so that one can be held out")
    places = np.random.default_rng(seed).permutation(len(users))[codes]
    held = int(np.clip(round(holdout * len(users)), 1, len(users) - 1))
    studied = (places >= held) & (places < held + (most or len(users)))
    return table.frame[studied], table.frame[places < held]
