"""`mdp solve`."""

import json
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Argument, Option

import mdp
from mdp_problems.distances.metrics import METRICS
from mdp_problems.distances.storage import could_be_packed
from mdp_problems.problem import Problem
from mdp_problems.registry import problem_from_distances
from mdp_solvers.core.result import Interrupted, Result, relative_gap

from ..progress import progress_bar
from ..terminal import printable
from ..wording import counted
from . import options
from .constraints import ConstraintArgs, has_table_name, table_in
from .messages import say, typed
from .named_items import initial_subset, positions_of
from .options import Texts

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


@dataclass
class _Table:
    """The options for a table of points or distances."""

    metric: Annotated[
        str | None, f"For vectors: {', '.join(METRICS)}. Default: euclidean, or great-circle."
    ] = None
    standardize: Annotated[bool, "Give each column the mean 0 and the deviation 1."] = False
    packed: Annotated[
        bool | None, Option("--packed/--no-packed"), "The array's bytes hold eight bits each."
    ] = None
    existing: Annotated[
        options.Ids, "An item to keep away from. Repeatable; or a table of such points."
    ] = None
    matrix: Annotated[bool, "The table is a distance matrix."] = False
    id_column: Annotated[str | None, "The table's column of ids, or none."] = None
    coordinates: Annotated[Texts, Option(metavar="COLUMN"), "Use only these. Repeatable."] = None
    ignore: Annotated[Texts, Option(metavar="COLUMN"), "Use all but these. Repeatable."] = None
    header: Annotated[
        bool | None, Option("--header/--no-header"), "Whether the first row has names."
    ] = None
    spaces: Annotated[
        bool | None, Option("--spaces/--no-spaces"), "Whether spaces separate the columns."
    ] = None
    skip_incomplete: Annotated[bool, "Leave out the rows that lack a coordinate."] = False
    pairs: Annotated[bool, "Each row is two ids and a distance."] = False
    lower_triangle: Annotated[bool, "The distances are one list, in RDKit's order."] = False

    def rules_out_an_instance(self) -> bool:
        """Whether an option is given that only tables take. An instance may be a `--matrix`."""
        return self.header is not None or any(vars(replace(self, matrix=False)).values())

    def layout(self) -> Any:
        from ..tables.points import PointFormat

        are_distances = self.matrix or self.pairs or self.lower_triangle
        are_vectors = self.metric or self.standardize or self.packed
        if are_distances and (are_vectors or self.skip_incomplete):
            raise ValueError(
                "--metric, --standardize, --packed and --skip-incomplete cannot go with distances"
            )
        return PointFormat(
            self.id_column and typed(self.id_column),
            list(map(typed, self.coordinates or ())),
            list(map(typed, self.ignore or ())),
            True if are_distances else False if are_vectors else None,
            self.pairs,
            self.metric,
            self.header,
            self.spaces,
            self.skip_incomplete,
        )


def solve(
    *,
    source: Annotated[
        Path,
        Argument(
            help="An instance's name (MDG-a_21), an MDPLIB or TSPLIB file, or a matrix or table"
            " of vectors as text, Parquet, npy, xlsx, JSON, Feather or PHYLIP."
        ),
    ],
    k: Annotated[options.K, "How many to choose."] = None,
    objective: Annotated[
        str | None, "max-sum, max-min, max-min-sum, min-diff, or a plug-in's name."
    ] = None,
    search: _Search,
    initial: Annotated[
        options.Ids, "An item to start from. Repeatable; or a file of ids, or of an earlier --json."
    ] = None,
    table: _Table,
    constraints: ConstraintArgs,
    as_json: options.AsJson = False,
    quiet: options.Quiet = False,
) -> int:
    """Choose the k items that differ the most. Ctrl-C prints the best so far."""
    settings, budgets, labels, rows = search.settings(), constraints.budgets(), None, None
    named = [x.groups for x in constraints.quotas()] + [x.values for x in budgets]
    quotas: list[mdp.Quota | mdp.Budget] = []
    has_table_options = bool(named) or table.rules_out_an_instance()
    if table.spaces is None and not _is_table(source, has_table_options):
        if has_table_options:
            raise ValueError(
                f"{source} is taken for an MDPLIB or TSPLIB instance, which has no columns,"
                " metric or quotas; name a table .csv or .tsv"
            )
        (problem,) = options.instances([source], k, objective, quiet)
    else:
        import pandas as pd

        from .point_inputs import read_existing, read_points

        layout, grouped_by = table.layout(), list(dict.fromkeys(named))
        if k is None:
            raise ValueError(f"{source} does not say how many items to choose; give -k")
        points, columns, reading = read_points(source, layout, table.lower_triangle, grouped_by)
        metric = None if points.are_distances else points.metric or table.metric or "euclidean"
        labels, rows = points.ids, points.rows
        if labels is None and rows is not None:  # options name items by their rows in the file
            labels = pd.Series(rows)
        by_name = constraints.quotas(lambda name: columns[name].groups().labels)
        quotas += [replace(x, groups=columns[x.groups].groups()) for x in by_name]
        quotas += [replace(x, values=columns[x.values].amounts()) for x in budgets]
        vectors = _bits_or_counts(source, points.array, metric, table.packed)
        owned: Any
        if path := table_in(table.existing):
            owned = read_existing(path, points, replace(layout, metric=metric))
            reading += f"; {path}: {len(owned):,} existing"
            owned = _bits_or_counts(path, owned, metric, table.packed)
        else:
            owned = positions_of(table.existing, labels, len(vectors))
        problem = problem_from_distances(
            objective or "max-sum", vectors, k, metric, table.standardize, owned
        )
        reading += "; great-circle distances" if metric == "great-circle" else ""
        reading += "; eight bits to a coordinate" if table.packed else ""
        if not quiet:
            say(f"read {reading}")
    marks = constraints.include, constraints.exclude
    pinned, excluded = (positions_of(ids, labels, problem.n) for ids in marks)
    problem.constrain(pinned, excluded, quotas or None)
    settings["initial"] = initial_subset(initial, labels, problem.n, problem.k)
    result, interrupted = _run(problem, settings)
    report = _report(problem, result, labels, rows)
    report |= {"seed": search.seed, "interrupted": interrupted}
    print(json.dumps(report, default=str) if as_json else printable(_as_text(report)))
    return _INTERRUPTED if interrupted else 0


def _run(problem: Problem, settings: dict[str, Any]) -> tuple[Result, bool]:
    """Search under a progress bar. Also return whether Ctrl-C ended the search."""
    known = mdp.best_known(problem)
    with progress_bar("Searching", settings["seconds"], None) as show:

        def progress(elapsed: float, value: float) -> None:
            gap = _gap(problem, value, known.value if known else None)
            ending = "" if gap is None else f", gap {gap:.4%}"
            text = f"{elapsed:.0f} s, best {value:.10g}{ending}"
            show(elapsed, text if math.isfinite(value) else "")

        try:
            return mdp.solve(problem, progress=progress, **settings), False
        except Interrupted as interruption:
            return interruption.result, True


def _is_table(path: Path, has_table_options: bool) -> bool:
    """Whether the path is a table, and not the name or file of an MDPLIB or TSPLIB instance."""
    from ..instances import holds_instance

    if path.is_dir() or has_table_name(path):
        return True
    if not path.is_file():  # a pipe can be read only once
        return path.exists() and has_table_options
    return not holds_instance(path, or_matrix=not has_table_options)


def _bits_or_counts(path: Path, array: Any, metric: str | None, packed: bool | None) -> Any:
    if packed:
        return mdp.PackedBits(array)
    is_for_bits = metric in METRICS and METRICS[metric].traits.is_for_bits
    if not is_for_bits or not could_be_packed(array):
        return array
    if packed is None:
        raise ValueError(
            f"{path} has bytes that could be counts or bits; give --packed or --no-packed"
        )
    return array.astype(np.float32)


def _gap(problem: Problem, value: float, reference: float | None) -> float | None:
    """The shortfall as a share of the reference, or None without a reference to divide by."""
    if reference is None or (reference == 0 and value != 0):
        return None
    return float(relative_gap(value, reference, problem.lower_is_better))


def _report(problem: Problem, result: Result, labels: Any, rows: Any) -> dict[str, Any]:
    def named(selected: Any) -> dict[str, Any]:
        ids = None if labels is None else labels.iloc[selected].tolist()
        return {"selected": (selected if rows is None else rows[selected]).tolist(), "ids": ids}

    known = mdp.best_known(problem)
    bound = result.bound if math.isfinite(result.bound) else None
    reference = bound
    if known:
        reference = (
            result.value if abs(result.value - known.value) <= known.tolerance else known.value
        )
    return {
        "problem": repr(problem),
        "solver": result.solver,
        "value": result.value,
        "lower_is_better": result.lower_is_better,
        "optimal": result.optimal,
        "bound": bound,
        "best_known": known and known.value,
        "best_known_source": known and known.source,
        "gap": _gap(problem, result.value, reference),
        "seconds": result.seconds,
        "iterations": result.iterations,
        "evaluations": result.evaluations,
        **named(result.selected),
        "runners_up": [{"value": value, **named(x)} for x, value in result.best_subsets[1:]],
    }


def _as_text(report: dict[str, Any]) -> str:
    ending = ", interrupted" if report["interrupted"] else ""
    steps = counted(report["iterations"], "iteration")
    search = f"{report['solver']}, {steps} in {report['seconds']:.2f} s"
    if report["evaluations"] is not None:
        search += f" ({counted(report['evaluations'], 'evaluation')})"
    lines = {
        "problem": report["problem"],
        "search": search + ending,
        "value": f"{report['value']:.12g}" + (" (optimal)" if report["optimal"] else ""),
    }
    if report["bound"] is not None and not report["optimal"]:
        lines["bound"] = f"{report['bound']:.12g}"
    if report["best_known"] is not None:
        lines["best known"] = f"{report['best_known']:.12g} ({report['best_known_source']})"
    if report["gap"] is not None:
        lines["gap"] = f"{report['gap']:.4%}"
    lines["selected"] = " ".join(map(str, report["selected"]))
    if report["ids"]:
        lines["ids"] = ", ".join(map(str, report["ids"]))
    for place, other in enumerate(report["runners_up"], 2):
        items = ", ".join(map(str, other["ids"] or other["selected"]))
        lines[f"no. {place}"] = f"{other['value']:.12g}: {items}"
    return "\n".join(f"{name:<11}{text}" for name, text in lines.items())
