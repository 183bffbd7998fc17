"""Re-ranking every user's list in a table."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from mdp_problems.arrays import Array
from mdp_problems.lists import MISSING
from mdp_problems.measure import Measure
from mdp_problems.reranking import MeasureChoice, Objective, RankedLists, warn_of_blank_items
from mdp_solvers.batch import solve_lists
from mdp_solvers.budget import Budget
from mdp_solvers.evolution import Evolution
from mdp_solvers.registry import as_solver, diversity_for
from mdp_solvers.solver import Solver
from mdp_solvers.threads import supervise, thread_count

from .candidates import Candidates
from .columns import Renamed, Table
from .items import Items, no_match_error
from .progress import progress_bar

# Threads contend for Python between chunks, so those are large, unless the solver itself is in
# Python and the progress bar would stand still.
_CHUNK_ROWS, _SLOW_CHUNK_ROWS = 2**19, 2**10


def rerank(
    candidates: pd.DataFrame,
    items: pd.DataFrame,
    k: int = 10,
    *,
    diversity: float | None = None,
    solver: Any = "auto",
    seed: int = 0,
    threads: int | None = None,
    iterations: int | None = None,
    measure: MeasureChoice = None,
    relevance: str = "rank",
    vectors: npt.ArrayLike | None = None,
    metric: str = "cosine",
    columns: Renamed | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Choose k of each user's candidates that are both relevant and varied.

    Args:
        candidates: `user`, `item`, and `score` (higher first) or `rank` (lower first).
        items: `item` and `categories`, a list or text joined by `|`.
        diversity: λ. By default 0.5, or a tuned file's if that is the solver.
        threads: By default, all cores. The result does not depend on it.
        iterations: The solver's budget for each list.
        vectors: A row for each row of `items`.
        columns: Your names for columns, such as `{"user": "account"}`.
        progress: Whether long runs show a bar. By default they do on a terminal.

    The other arguments are those of `Reranking` and `solve`.

    Returns:
        The chosen rows of `candidates` with their new `rank` from 1, user by user.
    """
    budget, threads = Budget(seed, iterations=iterations), thread_count(threads)
    table = Candidates(Table("candidates", candidates, columns), relevance)
    known = Items(items, columns, vectors, metric)
    if vectors is None:
        known.categories()  # must be there
    solver = as_solver(solver)
    objective = Objective.of(
        known.catalogue, k, diversity_for(solver, diversity), relevance, measure
    )
    is_slow = isinstance(solver, Solver | Evolution) or isinstance(objective.measure, Measure)
    spans = _chunks(table.starts, _SLOW_CHUNK_ROWS if is_slow else _CHUNK_ROWS, threads)
    chunks: dict[int, _Chunk] = {}
    listed = np.zeros(len(known.ids) + 1, bool)  # the last stands for MISSING

    def work(users: slice) -> None:
        starts, table_rows, rows, scores = table.ranked(users, known)
        listed[rows] = True
        chosen = ranks = np.empty(0, np.int64)
        if len(rows):
            lists = RankedLists(objective, starts, rows, scores)
            chosen, ranks = solve_lists(lists, solver, budget)
        unknown = table_rows[rows == MISSING] if listed[MISSING] else table_rows[:0]
        chunks[users.start] = _Chunk(users.stop - users.start, table_rows[chosen], ranks, unknown)

    with progress_bar("Re-ranking", len(table.starts) - 1, progress) as show:
        tasks = [partial(work, users) for users in spans]
        supervise(tasks, threads, budget, lambda: show(sum(c.users for c in list(chunks.values()))))
    done = [chunks[users.start] for users in spans]
    missing = 0
    if listed[MISSING]:
        if not listed[:-1].any():
            raise no_match_error("candidate", table.items, "items", known.ids)
        missing = table.items.take(_joined(chunk.unknown for chunk in done)).nunique()
    warn_of_blank_items(objective.measure, np.flatnonzero(listed[:-1]), missing)
    return table.chosen(_joined(c.rows for c in done), _joined(c.ranks for c in done))


@dataclass
class _Chunk:
    users: int
    rows: Array  # chosen from the table
    ranks: Array
    unknown: Array  # table rows whose item is not in the catalogue


def _chunks(starts: Array, rows: int, threads: int) -> list[slice]:
    """Runs of users with about equally many rows, as many for each thread."""
    count = threads * max(1, round(starts[-1] / rows / threads))
    cuts = np.unique(np.searchsorted(starts, np.linspace(0, starts[-1], count + 1)))
    return [slice(*span) for span in pairwise(cuts.tolist())]


def _joined(parts: Any) -> Array:
    return np.concatenate([np.empty(0, np.int64), *parts])
