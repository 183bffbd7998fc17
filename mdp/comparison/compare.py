"""Running solvers × problems × seeds under one budget."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from itertools import product
from typing import Any

import pandas as pd

from mdp_problems.checks import whole_number
from mdp_problems.problem import Problem, as_problem
from mdp_solvers.core.solver import BaseSolver
from mdp_solvers.registry import as_solver

from ..instances import load_instance
from ..progress import progress_bar
from ..workers import open_workers
from .format_1 import Format1Runs
from .identity import described, fingerprint, machine, versions
from .references import judged, known_references
from .runs import Limits, Record, at_deadline, failed_run, make_run
from .store import open_store

_COLUMNS = [
    *("problem", "solver", "seed", "value", "optimal", "reference", "gap", "success", "seconds"),
    *("time_to_target", "iterations", "error", "parameters", "versions", "history"),
    *("evaluations", "history_evaluations", "selected", "lower_is_better", "reference_source"),
    *("budget", "clock", "machine"),
]


def compare(
    problems: Any,
    solvers: Any,
    *,
    seeds: int | Iterable[int] = 10,
    seconds: float | None = None,
    iterations: int | None = None,
    evaluations: int | None = None,
    clock: str = "wall",
    references: Mapping[str, float] | str | os.PathLike[str] | None = None,
    store: str | os.PathLike[str] | None = None,
    scheduler: Any = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """A row for each run of each solver on each problem (see docs/comparing.md).

    Runs are timed one at a time and without compiling. One that reaches a published value stops.

    Args:
        problems: Problems or instances' names, or a dict of them by label.
        solvers: Solvers or their names, or a dict of them by label.
        seeds: How many, from 0; or the seeds themselves.
        seconds: For each run; 1 unless `iterations` or `evaluations` is given.
        clock: "wall", or "processor" for the time that all threads of a run spend computing.
        references: Your own values to take gaps from, by the problem's label or in a file with the
            columns problem and reference. They stop no run.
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
    check_free_sizes(problems.values(), solvers.values())
    is_unlimited = seconds is None and iterations is None and evaluations is None
    limits = Limits.checked(1.0 if is_unlimited else seconds, iterations, evaluations, clock)
    runs, known = list(product(_listed(seeds), solvers)), known_references(problems, references)
    rows: list[Record] = []
    # Take the fingerprints now, since a run may change a plug-in's attributes.
    solver_keys = {name: fingerprint(solver) if store else name for name, solver in solvers.items()}
    problem_keys = {name: fingerprint(own) if store else name for name, own in problems.items()}
    with (
        open_store(store) as stored,
        open_workers(scheduler) as workers,
        progress_bar("Comparing", len(problems) * len(runs), progress) as show,
    ):
        for label, problem in problems.items():
            reference = known.get(label)
            published = reference if reference and reference.source == "published" else None
            is_lower = bool(problem.lower_is_better)
            target = published.worst_hit(is_lower) if published else None
            terms = asdict(limits) | {"target": target}
            setting = {"limits": terms, "lower_is_better": is_lower, "published": published}
            old = Format1Runs(stored, problem, terms)
            keys = {
                (seed, name): fingerprint(problem_keys[label], solver_keys[name], seed, terms)
                for seed, name in runs
            }
            records = {
                (seed, name): stored.get(key) or old.get(label, solvers[name], seed) or {}
                for (seed, name), key in keys.items()
            }
            due = [run for run, record in records.items() if not record or record["error"]]
            tasks = ((solvers[name], seed, limits, target) for seed, name in due)
            made = workers.map(_run, workers.share(problem) if due else None, tasks)
            for done, (run, record) in enumerate(zip(due, made, strict=True), 1):
                records[run] = record
                stored.put(keys[run], record | {"problem": label, "solver": run[1]} | setting)
                show(len(rows) + len(runs) - len(due) + done)
            shared = {"problem": label, "budget": str(limits), "clock": clock}
            own = [
                at_deadline(record, limits.seconds) | shared | {"solver": name}
                for (_, name), record in records.items()
            ]
            rows += judged(own, is_lower, reference)
    return pd.DataFrame(
        [[row.get(name) for name in _COLUMNS] for row in rows], columns=_COLUMNS
    ).astype({"evaluations": "Int64"})


def check_free_sizes(problems: Iterable[Problem], solvers: Iterable[BaseSolver]) -> None:
    """Refuse a solver that cannot take a problem of free size, before any run is made."""
    for problem, solver in product(problems, solvers):
        if problem.min_k is not None:
            solver.checked_for(problem)


def _listed(seeds: Any) -> list[int]:
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        return list(range(whole_number("seeds", seeds)))
    listed = [whole_number("a seed", seed, 0) for seed in seeds]
    if not listed:
        raise ValueError("there must be at least one seed")
    if repeated := [seed for seed, count in Counter(listed).items() if count > 1]:
        raise ValueError(f"the seed {repeated[0]} is given twice, and its runs would count twice")
    return listed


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


def _run(problem: Problem, task: tuple[BaseSolver, int, Limits, float | None]) -> Record:
    solver, seed, *_ = task
    what = {"seed": seed, "parameters": described(solver)}
    where = {"versions": versions(), "machine": machine()}
    try:
        return what | where | make_run(problem, *task)
    except Exception as error:  # a plug-in may raise anything
        return what | where | failed_run(error)
