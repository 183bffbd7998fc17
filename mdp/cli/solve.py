"""`mdp solve`."""

import json
import math
from dataclasses import replace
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
from .constraints import (
    AtLeast,
    AtMost,
    Budgets,
    Exclude,
    Include,
    budgets_in,
    has_table_name,
    quota_columns,
    quotas_on,
    table_in,
)
from .messages import say, typed
from .named_items import initial_subset, positions_of
from .options import (
    AsJson,
    Iterations,
    Order,
    Parameters,
    Quiet,
    Seconds,
    Seed,
    SolverName,
    configured_solver,
    instances,
)

_INTERRUPTED = 130
_ON_BITS = "tanimoto", "jaccard", "hamming"


def solve(
    source: Annotated[
        Path,
        Argument(
            help="An instance's name (MDG-a_21), an MDPLIB or TSPLIB file, or a matrix or table"
            " of vectors as text, Parquet, npy, xlsx, JSON, Feather or PHYLIP."
        ),
    ],
    k: Annotated[int | None, Option("-k", "--k", help="How many to choose.")] = None,
    objective: Annotated[
        str | None, Option(help="max-sum, max-min, max-min-sum, min-diff, or a plug-in's name.")
    ] = None,
    solver: SolverName = "auto",
    parameters: Parameters = None,
    seed: Seed = 0,
    seconds: Seconds = None,
    iterations: Iterations = None,
    evaluations: Annotated[
        int | None, Option(help="Stop before more subsets and moves than this are priced.")
    ] = None,
    target: Annotated[float | None, Option(help="Stop at this value.")] = None,
    initial: Annotated[
        list[str] | None,
        Option(
            metavar="ID",
            help="An item to start from. Repeatable; or a file of ids, or of an earlier --json.",
        ),
    ] = None,
    keep: Annotated[int, Option(help="Report this many of the best distinct subsets.")] = 1,
    threads: int = 1,
    metric: Annotated[
        str | None,
        Option(help=f"For vectors: {', '.join(METRICS)}. Default: euclidean, or great-circle."),
    ] = None,
    standardize: Annotated[
        bool, Option("--standardize", help="Give each column the mean 0 and the deviation 1.")
    ] = False,
    packed: Annotated[
        bool | None, Option("--packed/--no-packed", help="The array's bytes hold eight bits each.")
    ] = None,
    existing: Annotated[
        list[str] | None,
        Option(
            metavar="ID", help="An item to keep away from. Repeatable; or a table of such points."
        ),
    ] = None,
    matrix: Annotated[bool, Option("--matrix", help="The table is a distance matrix.")] = False,
    id_column: Annotated[str | None, Option(help="The table's column of ids, or none.")] = None,
    coordinates: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Use only these. Repeatable.")
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Use all but these. Repeatable.")
    ] = None,
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether the first row has names.")
    ] = None,
    spaces: Annotated[
        bool | None, Option("--spaces/--no-spaces", help="Whether spaces separate the columns.")
    ] = None,
    skip_incomplete: Annotated[
        bool, Option("--skip-incomplete", help="Leave out the rows that lack a coordinate.")
    ] = False,
    pairs: Annotated[bool, Option("--pairs", help="Each row is two ids and a distance.")] = False,
    lower_triangle: Annotated[
        bool, Option("--lower-triangle", help="The distances are one list, in RDKit's order.")
    ] = False,
    order: Order = "ranked",
    include: Include = None,
    exclude: Exclude = None,
    at_least: AtLeast = None,
    at_most: AtMost = None,
    budget: Budgets = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> int:
    """Choose the k items that differ the most. Ctrl-C prints the best so far."""
    configured = configured_solver(solver, parameters)
    budgets, labels, rows = budgets_in(budget), None, None
    grouped_by = list(dict.fromkeys(quota_columns(at_least, at_most) + [x.values for x in budgets]))
    for_tables = existing, id_column, coordinates, ignore, pairs, lower_triangle, grouped_by
    for_vectors = metric, standardize, packed
    quotas: list[mdp.Quota | mdp.Budget] = []
    has_table_options = any([*for_tables, *for_vectors, skip_incomplete]) or header is not None
    if spaces is None and not _is_table(source, has_table_options):
        if has_table_options:
            raise ValueError(
                f"{source} is taken for an MDPLIB or TSPLIB instance, which has no columns,"
                " metric or quotas; name a table .csv or .tsv"
            )
        (problem,) = instances([source], k, objective, quiet)
    else:
        import pandas as pd

        from ..tables.points import PointFormat
        from .point_inputs import read_existing, read_points

        are_distances = matrix or pairs or lower_triangle
        if are_distances and (any(for_vectors) or skip_incomplete):
            raise ValueError(
                "--metric, --standardize, --packed and --skip-incomplete cannot go with distances"
            )
        if k is None:
            raise ValueError(f"{source} does not say how many items to choose; give -k")
        layout = PointFormat(
            id_column and typed(id_column),
            list(map(typed, coordinates or ())),
            list(map(typed, ignore or ())),
            True if are_distances else False if any(for_vectors) else None,
            pairs,
            metric,
            header,
            spaces,
            skip_incomplete,
        )
        points, columns, reading = read_points(source, layout, lower_triangle, grouped_by)
        metric = None if points.are_distances else points.metric or metric or "euclidean"
        labels, rows = points.ids, points.rows
        if labels is None and rows is not None:  # options name items by their rows in the file
            labels = pd.Series(rows)
        quotas += quotas_on(lambda name: columns[name].groups(), at_least, at_most)
        quotas += [replace(x, values=columns[x.values].amounts()) for x in budgets]
        vectors = _bits_or_counts(source, points.array, metric, packed)
        owned: Any
        if path := table_in(existing):
            owned = read_existing(path, points, replace(layout, metric=metric))
            reading += f"; {path}: {len(owned):,} existing"
            owned = _bits_or_counts(path, owned, metric, packed)
        else:
            owned = positions_of(existing, labels, len(vectors))
        problem = problem_from_distances(
            objective or "max-sum", vectors, k, metric, standardize, owned
        )
        reading += "; great-circle distances" if metric == "great-circle" else ""
        reading += "; eight bits to a coordinate" if packed else ""
        if not quiet:
            say(f"read {reading}")
    pinned, excluded = (positions_of(ids, labels, problem.n) for ids in (include, exclude))
    problem.constrain(pinned, excluded, quotas or None)
    start = initial_subset(initial, labels, problem.n, problem.k)
    known, code = mdp.best_known(problem), 0
    with progress_bar("Searching", seconds, None) as show:

        def progress(elapsed: float, value: float) -> None:
            gap = _gap(problem, value, known.value if known else None)
            text = f"{elapsed:.0f} s, best {value:.10g}" + (
                "" if gap is None else f", gap {gap:.4%}"
            )
            show(elapsed, text if math.isfinite(value) else "")

        try:
            result = mdp.solve(
                problem,
                configured,
                seed=seed,
                seconds=seconds,
                iterations=iterations,
                evaluations=evaluations,
                target=target,
                initial=start,
                keep=keep,
                threads=threads,
                order=order,
                progress=progress,
            )
        except Interrupted as interruption:
            result, code = interruption.result, _INTERRUPTED
    report = _report(problem, result, labels, rows) | {"seed": seed, "interrupted": bool(code)}
    print(json.dumps(report, default=str) if as_json else printable(_as_text(report)))
    return code


def _is_table(path: Path, has_table_options: bool) -> bool:
    """Whether it is not an MDPLIB or TSPLIB instance, by name or in a file."""
    from ..instances import holds_instance

    if path.is_dir() or has_table_name(path):
        return True
    if not path.is_file():  # a pipe can be read only once
        return path.exists() and has_table_options
    return not holds_instance(path, or_matrix=not has_table_options)


def _bits_or_counts(path: Path, array: Any, metric: str | None, packed: bool | None) -> Any:
    if packed:
        return mdp.PackedBits(array)
    if metric not in _ON_BITS or not could_be_packed(array):
        return array
    if packed is None:
        raise ValueError(
            f"{path} has bytes that could be counts or bits; give --packed or --no-packed"
        )
    return array.astype(np.float32)


def _gap(problem: Problem, value: float, reference: float | None) -> float | None:
    """None if there is no reference that a shortfall could be a share of."""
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
