"""Re-ranking a table part by part, on threads or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.ranking.measure import Measure
from mdp_solvers.core.budget import SearchBudget
from mdp_solvers.core.solver import BaseSolver, Solver
from mdp_solvers.heuristics.evolution import Evolution
from mdp_solvers.registry import as_solver
from mdp_solvers.running.batch import solve_lists
from mdp_solvers.running.ordering import is_diverse
from mdp_solvers.running.threads import thread_count

from ..progress import progress_bar
from ..workers import open_workers
from .builder import ListBuilder
from .notes import Notes
from .options import RerankOptions

# Threads contend for Python between parts, so those are large, unless the search itself is in
# Python and the progress bar would stand still.
_PART_ROWS, _CLUSTER_PART_ROWS, _SLOW_PART_ROWS = 2**19, 2**16, 2**10


class Picks(NamedTuple):
    rows: Array  # of a part
    ranks: Array
    notes: Notes
    size: int  # of the part


class Job:
    reads_ahead = False  # whether it takes all parts before it gives the first picks

    def __init__(self, builder: ListBuilder, options: RerankOptions) -> None:
        self.budget = SearchBudget(options.seed, iterations=options.iterations)
        self.solver, self.reorders = as_solver(options.solver), is_diverse(options.order)
        self.threads, self.scheduler = thread_count(options.threads), options.scheduler
        self.progress = options.progress
        self.builder = builder
        self.notes = self.builder.no_notes()
        self.attrs: dict[str, Any] = {}  # of the result
        if options.on_infeasible != "raise":
            self.attrs["infeasible"] = self.notes.infeasible
        if options.on_infeasible == "relax":
            self.attrs["relaxed"] = self.notes.relaxed

    @property
    def part_rows(self) -> int:
        measure = self.builder.setup.objective.measure
        if isinstance(self.solver, Solver | Evolution) or isinstance(measure, Measure):
            return _SLOW_PART_ROWS
        return _PART_ROWS if self.scheduler is None else _CLUSTER_PART_ROWS

    @contextmanager
    def running(self, rows: int) -> Iterator[Callable[[Iterable[pd.DataFrame]], Iterator[Picks]]]:
        """Yield a function from parts, each with all rows of its users, to their picks."""
        job = self.builder, self.solver, self.budget, self.reorders

        def run(parts: Iterable[pd.DataFrame]) -> Iterator[Picks]:
            done = 0
            for picks in workers.map(_pick, workers.share(job), parts):
                self.notes.add(picks.notes)
                show(done := done + picks.size)
                yield picks
            self.builder.report(self.notes)

        with (
            open_workers(self.scheduler, self.threads) as workers,
            progress_bar("Re-ranking", rows, self.progress) as show,
        ):
            try:
                yield run
            finally:
                self.budget.stop()


def _pick(job: tuple[ListBuilder, BaseSolver, SearchBudget, bool], part: pd.DataFrame) -> Picks:
    builder, solver, budget, reorders = job
    built = builder.build(builder.candidates(part), budget.stop_flag)
    chosen = ranks = np.empty(0, np.int64)
    if built.lists is not None:
        chosen, ranks, built.notes.unproved, _ = solve_lists(built.lists, solver, budget, reorders)
    return Picks(built.table_rows[chosen], ranks, built.notes, len(part))
