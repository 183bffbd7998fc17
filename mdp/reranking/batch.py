"""Re-ranking every user's list in a table."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ..tables.columns import Table
from ..tables.frames import Frame, as_frame, collected, through_arrow, with_column
from .builder import ListBuilder, items_for
from .candidates import ONLY_USER, is_one_list
from .options import RerankOptions, lists_rerank_options
from .planner import job_for


@lists_rerank_options
def rerank(candidates: Frame, items: Frame | None = None, k: int = 10, **options: Any) -> Frame:
    """Choose k of each user's candidates that are both relevant and varied.

    Args:
        candidates: `user`, `item`, and `score` or `similarity` (higher first), or `rank` or
            `distance` (lower first). Without `user`, they are one list. Any table may be of
            pandas, Polars or Arrow.
        items: `item` and `categories`, a list or text joined by `|`. Without it, the candidates
            have such a column themselves, or their items are row numbers of `vectors`.
        min_k: Lets a list be as short as this where a quota, budget or spacing holds it back.
        diversity: λ, by default 0.5. A tuned file as the solver brings its λ and its objective.
        threads: By default, all cores. The result does not depend on it.
        iterations: The solver's budget for each list.
        vectors: A row for each row of `items`, or the name of a column there.
        query: In place of scores: a table of `user` and `vector`, a dict by user, or one vector
            for all. The result has each item's `query_similarity`.
        history: For calibration: `user`, `item` and an optional `weight`.
        existing: Items that were shown before, for every user or as a table of `user` and `item`
            such as an earlier result. They are not chosen again, and the lists keep away from them.
        include, exclude: Items to pin or to bar, in the same forms.
        slots: By place from 1, an item or a table of `user` and `item`. It need be no candidate.
        exposure: One `Exposure` or several, which limit all lists together. The result's `attrs`
            have the shadow `"prices"` by item and, if the lists are solved exactly, the `"gap"`.
        prices: Those of an earlier result, or a table of `item` and `shadow_price`, to follow its
            plan without its limits.
        save_prices: A file for that table.
        on_infeasible: "skip" leaves out the users whose constraints cannot be met, with a warning.
            The result's `attrs["infeasible"]` has the reason for each. "relax" gives them the list
            that breaks the constraints least, and `attrs["relaxed"]` says how.
        columns: Your names for columns, such as `{"user": "account"}`.
        scheduler: A Dask scheduler's address, or a client.
        progress: Whether long runs show a bar. By default they do on a terminal.

    The other arguments are those of `Reranking` and `solve`. A rule, such as a `Quota`, names a
    column of `items`, or else of the candidates.

    Returns:
        The chosen rows of `candidates` with their new `rank` from 1, user by user, as the same
        kind of table. Only pandas has `attrs`.

    Example:
        >>> import mdp, pandas as pd
        >>> candidates = pd.DataFrame({"user": "ann", "item": [7, 8, 9], "score": [0.9, 0.8, 0.7]})
        >>> items = pd.DataFrame({"item": [7, 8, 9], "categories": ["Drama", "Drama", "Comedy"]})
        >>> mdp.rerank(candidates, items, k=2)
          user  item  rank  score
        0  ann     7     1    0.9
        1  ann     9     2    0.7
    """
    given = RerankOptions.of("rerank", options)
    return rerank_table(
        candidates, given, lambda frame: ListBuilder(items_for(frame, items, given), k, given)
    )


def rerank_table(
    candidates: Frame, options: RerankOptions, builder_for: Callable[[pd.DataFrame], ListBuilder]
) -> Frame:
    """`builder_for` gets the candidates, which may stand in for the items."""
    candidates = collected(candidates)
    frame, has_query = as_frame("candidates", candidates), options.query is not None
    if is_one_list(Table("candidates", frame, options.columns), has_query, options.further_columns):
        candidates = with_column(candidates, "user", np.full(len(frame), ONLY_USER))
        return _without_users(rerank_table(candidates, options, builder_for))
    job = job_for(builder := builder_for(frame), options)
    if has_query:
        candidates = builder.scored(candidates, is_whole=True)
        frame = as_frame("candidates", candidates)
    table = builder.all_candidates(frame)
    parts, essentials = table.parts(job.part_rows, job.threads), table.essentials()
    rows, ranks = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    with job.running(len(essentials)) as run:
        for part, picks in zip(parts, run(essentials.iloc[part] for part in parts), strict=True):
            rows.append(picks.rows + part.start if isinstance(part, slice) else part[picks.rows])
            ranks.append(picks.ranks)
    lists = table.chosen(candidates, np.concatenate(rows), np.concatenate(ranks))
    if not isinstance(lists, pd.DataFrame):
        return lists
    if job.notes.unproved:
        lists.attrs["unproved"] = job.notes.unproved
    lists.attrs |= job.attrs
    return lists


def _without_users(lists: Frame) -> Frame:
    if isinstance(lists, pd.DataFrame):
        return lists.drop(columns="user")
    return through_arrow(lists, lambda table: table.drop_columns("user"))
