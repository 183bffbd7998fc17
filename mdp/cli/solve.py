"""`mdp solve`."""

import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import mdp
from mdp_problems.problem import Problem
from mdp_solvers.core.result import Interrupted, Result

from ..progress import progress_bar
from ..terminal import printable
from . import options
from .constraints import ConstraintArgs, table_in
from .named_items import initial_subset
from .solve_inputs import GoalArgs, TableArgs, read_input
from .solve_outputs import OutputArgs
from .solve_report import as_text, gap_of, report_of

_INTERRUPTED = 130


@dataclass
class _Search(options.SearchArgs):
    seconds: options.Seconds = None
    evaluations: Annotated[
        int | None, "Stop before more subsets and moves than this are priced."
    ] = None
    target: Annotated[float | None, "Stop at this value."] = None
    keep: Annotated[int, "Report this many of the best distinct subsets."] = 1
    threads: int = 1
    order: options.Order = "ranked"


def solve(
    *,
    source: Annotated[
        Path,
        Argument(
            help="An instance's name (MDG-a_21), an MDPLIB or TSPLIB file, or a matrix or table"
            " of vectors as text, Parquet, npy, xlsx, JSON, Feather or PHYLIP."
        ),
    ],
    goal: GoalArgs,
    search: _Search,
    initial: Annotated[
        options.Ids, "An item to start from. Repeatable; or a file of ids, or of an earlier --json."
    ] = None,
    table: TableArgs,
    constraints: ConstraintArgs,
    outputs: OutputArgs,
    quiet: options.Quiet = False,
) -> int:
    """Choose the items that differ the most, by k or a radius. Ctrl-C gives the best so far."""
    from ..files.output import write_table

    settings = search.settings()
    outputs.check([source, table_in(table.existing), table_in(initial)])
    given = read_input(source, goal, table, constraints, quiet)
    problem, items = given.problem, given.items
    measured = given.on_distances() if outputs.nearest else None
    settings["initial"] = initial_subset(initial, items.labels, problem)
    result, interrupted = _run(problem, settings)
    report = report_of(problem, result, items) | {"seed": search.seed, "interrupted": interrupted}
    saved_in = None
    try:
        if outputs.output:
            write_table(items.chosen(result.selected), outputs.output)
            saved_in = outputs.output
        if measured:
            write_table(items.nearest(measured, result.selected), outputs.nearest)
    finally:  # a file that cannot be written must not cost the result
        if outputs.as_json:
            print(json.dumps(report, default=str))
        else:
            stream = sys.stderr if outputs.takes_standard_output else sys.stdout
            print(printable(as_text(report, problem, saved_in)), file=stream)
    return _INTERRUPTED if interrupted else 0


def _run(problem: Problem, settings: dict[str, Any]) -> tuple[Result, bool]:
    """Search under a progress bar. Also return whether Ctrl-C ended the search."""
    known = mdp.best_known(problem)
    with progress_bar("Searching", settings["seconds"], None) as show:

        def progress(elapsed: float, value: float) -> None:
            gap = gap_of(problem, value, known.value if known else None)
            ending = "" if gap is None else f", gap {gap:.4%}"
            text = f"{elapsed:.0f} s, best {value:.10g}{ending}"
            show(elapsed, text if math.isfinite(value) else "")

        try:
            return mdp.solve(problem, progress=progress, **settings), False
        except Interrupted as interruption:
            return interruption.result, True
