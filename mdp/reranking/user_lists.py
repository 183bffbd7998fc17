"""The users of a table of candidates, as problems for a study."""

from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.ranking.batch import RerankingBatch

from ..tables.columns import Renamed, Table
from .builder import ListBuilder, items_for
from .options import RerankOptions


class UserLists:
    """Every user's list at once."""

    def __init__(
        self, candidates: pd.DataFrame, items: pd.DataFrame | None, k: int, options: RerankOptions
    ) -> None:
        if options.exposure or options.save_prices:
            raise ValueError("a study solves each list alone, so it takes prices= but no exposure")
        builder = ListBuilder(items_for(candidates, items, options), k, options)
        table = builder.all_candidates(builder.scored(candidates, is_whole=True))
        built = builder.build(table)
        builder.report(built.notes, are_all_users=False)
        if built.lists is None:
            raise ValueError("no user has a candidate")
        self.lists: RerankingBatch = built.lists
        self.users = table.users.iloc[built.table_rows[self.lists.starts[:-1]]].tolist()
        self.skipped = built.notes.infeasible
        self.pairs = table.essentials().iloc[built.table_rows, :2]  # each candidate's user and item

    def item_ids(self, index: int) -> list[Any]:
        """The ids of one list's items, by their positions in its problem."""
        return self.pairs.iloc[slice(*self.lists.starts[index : index + 2]), 1].tolist()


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
