"""`mdp solve`."""

import json
import math
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Argument, Option

import mdp
from mdp_problems.core.problem import Problem
from mdp_problems.core.registry import problem_from_distances
from mdp_solvers.core.result import Interrupted, Result

from ..progress import progress_bar
from .constraints import AtLeast, AtMost, Exclude, Include, quota_columns, quotas_on
from .options import (
    AsJson,
    Iterations,
    Order,
    Parameters,
    Seconds,
    Seed,
    SolverName,
    configured_solver,
)

_INTERRUPTED = 130


def solve(
    source: Annotated[
        Path,
        Argument(
            help="An instance's name (MDG-a_21), an MDPLIB file, or a matrix or table of vectors"
            " as CSV, Parquet or npy."
        ),
    ],
    k: Annotated[int | None, Option("-k", "--k", help="How many to choose.")] = None,
    objective: Annotated[str | None, Option(help="max-sum, max-min, or a plug-in's name.")] = None,
    solver: SolverName = "auto",
    parameters: Parameters = None,
    seed: Seed = 0,
    seconds: Seconds = None,
    iterations: Iterations = None,
    target: Annotated[float | None, Option(help="Stop at this value.")] = None,
    threads: int = 1,
    metric: Annotated[
        str | None,
        Option(
            help="For vectors: euclidean (default), cosine, manhattan, jaccard, tanimoto, hamming."
        ),
    ] = None,
    matrix: Annotated[bool, Option("--matrix", help="The table is a distance matrix.")] = False,
    id_column: Annotated[str | None, Option(help="The table's column of ids, or none.")] = None,
    order: Order = "ranked",
    include: Include = None,
    exclude: Exclude = None,
    at_least: AtLeast = None,
    at_most: AtMost = None,
    as_json: AsJson = False,
) -> int:
    """Choose the k items that differ the most. Ctrl-C prints the best so far."""
    configured = configured_solver(solver, parameters)
    grouped_by = quota_columns(at_least, at_most)
    problem, labels, groups = _load(source, k, objective, metric, matrix, id_column, grouped_by)
    pinned, excluded = (_positions(ids, labels, problem.n) for ids in (include, exclude))
    problem.constrain(pinned, excluded, quotas_on(groups.__getitem__, at_least, at_most))
    known, code = mdp.best_known(problem), 0
    with progress_bar("Searching", seconds, None) as show:

        def progress(elapsed: float, value: float) -> None:
            gap = f", gap {_gap(value, known.value):.4%}" if known else ""
            show(elapsed, f"{elapsed:.0f} s, best {value:.10g}{gap}" if value > -math.inf else "")

        try:
            result = mdp.solve(
                problem,
                configured,
                seed=seed,
                seconds=seconds,
                iterations=iterations,
                target=target,
                threads=threads,
                order=order,
                progress=progress,
            )
        except Interrupted as interruption:
            result, code = interruption.result, _INTERRUPTED
    report = _report(problem, result, labels) | {"seed": seed, "interrupted": bool(code)}
    print(json.dumps(report, default=str) if as_json else _as_text(report))
    return code


def _load(
    source: Path,
    k: int | None,
    objective: str | None,
    metric: str | None,
    is_matrix: bool,
    id_column: str | None,
    grouped_by: list[str],
) -> tuple[Problem, list[Any] | None, dict[str, Any]]:
    from ..files.points import is_distance_matrix, is_table, read_points

    if not is_table(source):
        if metric or id_column or grouped_by:
            raise ValueError("--metric, --id-column and quotas are for CSV, Parquet and npy files")
        return mdp.load_instance(source, k, objective), None, {}
    if is_matrix and metric:
        raise ValueError("--metric is for vectors, so it cannot go with --matrix")
    if k is None:
        raise ValueError(f"{source} does not say how many items to choose; give -k")
    array, labels, groups = read_points(source, id_column, grouped_by)
    if not (metric or is_matrix or is_distance_matrix(array, source)):
        metric = "euclidean"
    return problem_from_distances(objective or "max-sum", array, k, metric), labels, groups


def _positions(ids: list[str] | None, labels: list[Any] | None, n: int) -> list[int] | None:
    """Items by their ids or, in a file that has none, by their positions from 0."""
    if not ids:
        return None
    names = np.array(labels or range(n)).astype(str)
    if len(unknown := np.setdiff1d(ids, names)):
        raise ValueError(f"there is no item {str(unknown[0])!r}; the first is {str(names[0])!r}")
    return np.isin(names, ids).nonzero()[0].tolist()


def _gap(value: float, reference: float) -> float:
    return (reference - value) / (max(abs(reference), abs(value)) or 1)


def _report(problem: Problem, result: Result, labels: list[Any] | None) -> dict[str, Any]:
    known, selected = mdp.best_known(problem), result.selected.tolist()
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
        "optimal": result.optimal,
        "bound": bound,
        "best_known": known and known.value,
        "best_known_source": known and known.source,
        "gap": None if reference is None else _gap(result.value, reference),
        "seconds": result.seconds,
        "iterations": result.iterations,
        "selected": selected,
        "ids": labels and [labels[position] for position in selected],
    }


def _as_text(report: dict[str, Any]) -> str:
    ending = ", interrupted" if report["interrupted"] else ""
    lines = {
        "problem": report["problem"],
        "search": "{solver}, {iterations:,} iterations in {seconds:.2f} s".format(**report)
        + ending,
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
    return "\n".join(f"{name:<11}{text}" for name, text in lines.items())
