"""Running solvers × problems × seeds under one budget."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.compiling import stop_interpreting
from mdp_problems.compiling.checks import whole_number
from mdp_problems.core.problem import Problem, as_problem
from mdp_solvers.core.budget import Budget
from mdp_solvers.core.registry import as_solver
from mdp_solvers.core.result import IncompleteWarning, relative_gap
from mdp_solvers.core.solver import BaseSolver
from mdp_solvers.running.solve import solve

from ..instances import best_known, load_instance
from ..progress import progress_bar
from ..workers import open_workers
from .identity import described, fingerprint, versions
from .store import open_store

_ROUNDING = 1e-11  # relative
_LATE_SHARE, _LATE_SECONDS = 0.1, 0.01  # by which stopping a search can miss its deadline


def compare(
    problems: Any,
    solvers: Any,
    *,
    seeds: int = 10,
    seconds: float | None = None,
    iterations: int | None = None,
    store: str | os.PathLike[str] | None = None,
    scheduler: Any = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """A row for each run of each solver on each problem (see docs/studies.md).

    Runs are timed one at a time and without compiling. One that reaches a published value stops.

    Args:
        problems: Problems or instances' names, or a dict of them by label.
        solvers: Solvers or their names, or a dict of them by label.
        seconds: For each run; 1 unless `iterations` is given.
        store: An SQLite file. Runs that are in it are not made again, unless they failed.
        scheduler: A Dask scheduler's address, or a client. Each of its threads makes runs.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2)
        >>> runs = mdp.compare([problem], ["greedy", "exact"], seeds=1, iterations=100)
        >>> runs[["solver", "value", "success"]].values.tolist()
        [['greedy', 9.0, True], ['exact', 9.0, True]]
    """
    problems, solvers = named_problems(problems), _named(solvers, as_solver, str)
    budget = Budget(0, 1.0 if seconds is None and iterations is None else seconds, iterations)
    limits = {"seconds": budget.seconds, "iterations": budget.iterations}
    total = len(problems) * len(solvers) * whole_number("seeds", seeds)
    rows: list[dict[str, Any]] = []
    # Before any run, which may change a plug-in's attributes.
    solver_keys = {name: fingerprint(solver) if store else name for name, solver in solvers.items()}
    problem_keys = {name: fingerprint(own) if store else name for name, own in problems.items()}
    with (
        open_store(store) as stored,
        open_workers(scheduler) as workers,
        progress_bar("Comparing", total, progress) as show,
    ):
        for label, problem in problems.items():
            runs = [
                (
                    fingerprint(problem_keys[label], solver_keys[name], seed, limits),
                    name,
                    solver,
                    seed,
                )
                for seed, (name, solver) in product(range(seeds), solvers.items())
            ]
            records = {key: stored.get(key) or {"error": "not run"} for key, *_ in runs}
            due = [run for run in runs if records[run[0]]["error"]]
            tasks = ((solver, seed, limits) for _, _, solver, seed in due)
            made = workers.map(_run, workers.share(problem) if due else None, tasks)
            for done, ((key, name, *_), record) in enumerate(zip(due, made, strict=True), 1):
                records[key] = record | {"problem": label, "solver": name, "limits": limits}
                stored.put(key, records[key])
                show(len(rows) + len(runs) - len(due) + done)
            own = [records[key] | {"problem": label, "solver": name} for key, name, *_ in runs]
            rows += _judged(problem, [_at_deadline(run, budget.seconds) for run in own])
    return pd.DataFrame(rows, columns=_COLUMNS)


_COLUMNS = [
    *("problem", "solver", "seed", "value", "optimal", "reference", "gap", "success", "seconds"),
    *("time_to_target", "iterations", "error", "parameters", "versions", "history"),
]


def named_problems(problems: Any) -> dict[str, Problem]:
    def load(source: Any) -> Problem:
        return (
            load_instance(source) if isinstance(source, str | os.PathLike) else as_problem(source)
        )

    return _named(problems, load, lambda problem: problem.name or repr(problem))


def _named(things: Any, convert: Any, name_of: Any) -> dict[str, Any]:
    if isinstance(things, Mapping):
        named = {str(name): convert(thing) for name, thing in things.items()}
    else:
        is_single = isinstance(things, str) or not isinstance(things, Iterable)
        named, seen = {}, Counter[str]()
        for thing in map(convert, [things] if is_single else things):
            seen[name := name_of(thing)] += 1
            named[name if seen[name] == 1 else f"{name} #{seen[name]}"] = thing
    if not named:
        raise ValueError("there must be at least one problem and one solver")
    return named


def _run(problem: Problem, task: tuple[BaseSolver, int, dict[str, Any]]) -> dict[str, Any]:
    (solver, seed, limits), known = task, best_known(problem)
    what = {"seed": seed, "parameters": described(solver), "versions": versions()}
    stop_interpreting()
    try:
        with warnings.catch_warnings(action="ignore", category=IncompleteWarning):
            # Whatever is imported or compiled late.
            solve(problem, solver, seed=seed, iterations=1, seconds=limits["seconds"])
            target = known.value - known.tolerance if known else None
            result = solve(problem, solver, seed=seed, target=target, **limits)
    except Exception as error:  # a plug-in may raise anything
        nothing = dict.fromkeys(("value", "seconds", "iterations"), np.nan)
        cause = f"{type(error).__name__}: {error}"
        return what | nothing | {"optimal": False, "history": [], "error": cause}
    return what | {
        "value": result.value,
        "optimal": result.optimal,
        "seconds": result.seconds,
        "iterations": result.iterations,
        "selected": result.selected.tolist(),
        "history": [[step.seconds, step.value] for step in result.history if result.complete],
        "error": "",
    }


def _at_deadline(record: dict[str, Any], seconds: float | None) -> dict[str, Any]:
    """A run as it stood when its time was up."""
    deadline = np.inf if seconds is None else seconds * (1 + _LATE_SHARE) + _LATE_SECONDS
    in_time = [step for step in record["history"] if step[0] <= deadline]
    if record["error"] or (in_time and record["seconds"] <= deadline):
        return record
    late = record | {"history": in_time, "optimal": False}
    if not in_time:
        return late | {"value": np.nan, "error": "it had no subset within its budget"}
    return late | {"value": in_time[-1][1]}


def _judged(problem: Problem, records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Rate one problem's runs against the published value, or their best if that is higher."""
    known = best_known(problem)
    values = [record["value"] for record in records if not record["error"]]
    reference = max(values, default=np.nan)
    slack = _ROUNDING * abs(reference)
    if known and not reference > known.value + known.tolerance:
        reference, slack = known.value, known.tolerance
    for record in records:
        reached = [seconds for seconds, value in record["history"] if value >= reference - slack]
        gap = 0.0 if reached else relative_gap(record["value"], reference)
        record |= {"reference": reference, "gap": gap, "success": bool(reached)}
        record["time_to_target"] = min(reached, default=np.nan)
    return records
