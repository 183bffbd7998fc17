"""Re-ranking under limits on exposure, which tie all users' lists together."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_solvers.core.budget import SearchBudget

from ..files.output import check_table_destination
from ..files.scratch import scratch_folder
from ..planning.audience import Audience
from ..planning.limits import ExposureLimits, as_exposures
from ..planning.parts import NOTHING, Assignment, Part, Solving
from ..planning.plan import plan
from ..progress import progress_bar
from ..workers import open_workers
from .builder import ListBuilder
from .job import Job, Picks
from .notes import Notes
from .options import RerankOptions
from .prices import save_prices


class _Origin(NamedTuple):
    """Where a part's candidates are in its table."""

    rows: Array
    starts: Array
    notes: Notes
    size: int


class Planner(Job):
    """If it `spills`, it keeps the lists in temporary files between its rounds."""

    reads_ahead = True

    def __init__(self, builder: ListBuilder, options: RerankOptions, spills: bool) -> None:
        if options.prices is not None:
            raise ValueError("exposure= finds its own prices; give either it or prices=")
        if options.min_k is not None:
            raise ValueError("exposure= shares out k places on each list, so it takes no min_k=")
        super().__init__(builder, options)
        self.exposures, self.spills = as_exposures(options.exposure), spills
        self.prices_file = options.save_prices and Path(options.save_prices)
        if self.prices_file:
            check_table_destination(self.prices_file, [])
        items = builder.items
        ExposureLimits.of(self.exposures, items, items.ids[:0], 0)  # to refuse a wrong one at once

    @contextmanager
    def running(self, rows: int) -> Iterator[Callable[[Iterable[pd.DataFrame]], Iterator[Picks]]]:
        builder = self.builder

        def run(parts: Iterable[pd.DataFrame]) -> Iterator[Picks]:
            origins = []
            for origin, part in workers.map(_prepare, workers.share((builder, self.budget)), parts):
                self.notes.add(origin.notes)
                users = audience.add(*part) if part else slice(0)
                origins.append((origin._replace(notes=self.notes), users))
            builder.report(self.notes)
            lists = self._planned(audience)
            for origin, users in origins:
                yield _picks(origin, lists.take(users))

        with ExitStack() as stack:
            workers = stack.enter_context(open_workers(self.scheduler, self.threads))
            show = stack.enter_context(progress_bar("Re-ranking", None, self.progress))
            folder, rounds = None, itertools.count(1)
            if self.spills:
                folder = stack.enter_context(scratch_folder())
            solving = Solving(builder.setup.objective, self.solver, self.budget, self.reorders)
            audience = Audience(
                solving, builder.items, workers, folder, lambda: show(0, f"round {next(rounds)}")
            )
            stack.callback(self.budget.stop)
            yield run

    def _planned(self, audience: Audience) -> Assignment:
        made = plan(audience, self.exposures)
        self.attrs["prices"] = made.prices
        if made.gap is not None:
            self.attrs["gap"] = made.gap
        if self.prices_file:
            save_prices(made.prices, self.prices_file)
        return made.lists


def job_for(builder: ListBuilder, options: RerankOptions, streams: bool = False) -> Job:
    if as_exposures(options.exposure):
        return Planner(builder, options, spills=streams)
    if options.save_prices is not None:
        raise ValueError("there are prices to save only with limits on exposure")
    return Job(builder, options)


def _prepare(
    job: tuple[ListBuilder, SearchBudget], frame: pd.DataFrame
) -> tuple[_Origin, tuple[Part, pd.Index] | None]:
    builder, budget = job
    table = builder.candidates(frame)
    built = builder.build(table, budget.stop_flag)
    rows = built.table_rows.astype(np.min_scalar_type(len(frame)))
    if built.lists is None:
        return _Origin(rows, np.zeros(1, np.int64), built.notes, len(frame)), None
    origin = _Origin(rows, built.lists.starts, built.notes, len(frame))
    return origin, Part.of(built.lists, table.items.iloc[built.table_rows])


def _picks(origin: _Origin, lists: Assignment) -> Picks:
    users, places = (lists.positions != NOTHING).nonzero()
    chosen = origin.starts[users] + lists.positions[users, places]
    return Picks(origin.rows[chosen].astype(np.int64), places + 1, origin.notes, origin.size)
