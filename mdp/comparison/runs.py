"""One run under a budget, as a record of plain values."""

import threading
import time
import warnings
from contextlib import nullcontext
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdp_problems.checks import one_of
from mdp_problems.compiling import stop_interpreting
from mdp_problems.problem import Problem
from mdp_solvers.core.budget import SearchBudget
from mdp_solvers.core.result import IncompleteWarning
from mdp_solvers.core.solver import BaseSolver
from mdp_solvers.running.solve import solve

from ..wording import counted

Record = dict[str, Any]
# A search takes a moment to stop, so a run may be late by this share plus these seconds.
_LATE_SHARE, _LATE_SECONDS = 0.1, 0.01
_CLOCKS = {"wall": "s of wall time", "processor": "s of processor time"}
# Processor time is the whole process's, so the runs that count it take turns.
_PROCESSOR = threading.Lock()


@dataclass(frozen=True)
class Limits:
    """What each run may spend."""

    seconds: float | None = None
    iterations: int | None = None
    evaluations: int | None = None
    clock: str = "wall"

    @classmethod
    def checked(
        cls, seconds: Any, iterations: Any, evaluations: Any, clock: str = "wall"
    ) -> Limits:
        one_of("clock", clock, _CLOCKS)
        budget = SearchBudget(seconds=seconds, iterations=iterations, evaluations=evaluations)
        return cls(budget.seconds, budget.iterations, budget.evaluations, clock)

    def __str__(self) -> str:
        counts = {"iteration": self.iterations, "evaluation": self.evaluations}
        parts = [counted(count, unit) for unit, count in counts.items() if count is not None]
        if self.seconds is not None:
            parts.append(f"{self.seconds:g} {_CLOCKS[self.clock]}")
        return " or ".join(parts)


class _ProcessorClock:
    """A clock of processor time. Its readings let us convert a result's wall times."""

    def __init__(self) -> None:
        self.readings = [(time.perf_counter(), time.process_time())]

    def __call__(self) -> float:
        self.readings.append((time.perf_counter(), time.process_time()))
        return self.readings[-1][1]

    def spent_by(self, times: list[float]) -> list[float]:
        """Convert wall seconds since a search began. The last of them must be the present."""
        self()
        wall, processor = np.transpose(self.readings)
        spent = np.interp(wall[-1] - times[-1] + np.array([0, *times]), wall, processor)
        return list((spent[1:] - spent[0]).tolist())


def make_run(
    problem: Problem, solver: BaseSolver, seed: int, limits: Limits, target: float | None = None
) -> Record:
    """Time one run. Its history is empty if the budget was too small for a first subset."""
    stop_interpreting()
    given: dict[str, Any] = {"seed": seed, "seconds": limits.seconds}
    given["evaluations"], is_processor = limits.evaluations, limits.clock == "processor"
    with (
        _PROCESSOR if is_processor else nullcontext(),
        warnings.catch_warnings(action="ignore", category=IncompleteWarning),
    ):
        # A warm-up, for late imports and compiling.
        solve(_unprepared(problem), solver, iterations=1, **given)
        problem = _unprepared(problem)
        if is_processor:
            given["clock"] = _ProcessorClock()
        result = solve(problem, solver, iterations=limits.iterations, target=target, **given)
        steps = result.history if result.complete else []
        times = [*(step.seconds for step in steps), result.seconds]
        if is_processor:
            times = given["clock"].spent_by(times)
    is_counted = result.complete and result.evaluations is not None
    return {
        "value": result.value,
        "optimal": result.optimal,
        "seconds": times[-1],
        "iterations": result.iterations,
        "evaluations": result.evaluations,
        "selected": result.selected.tolist(),
        "history": [[when, step.value] for when, step in zip(times[:-1], steps, strict=True)],
        "history_evaluations": result.history_evaluations if is_counted else None,
        "error": "",
    }


def _unprepared(problem: Problem) -> Problem:
    """A copy if it keeps what it works out ahead, so that no run gains by an earlier one."""
    return problem if type(problem).work_ahead is Problem.work_ahead else copy(problem)


def failed_run(error: Exception) -> Record:
    nothing = dict.fromkeys(("value", "seconds", "iterations"), np.nan)
    return nothing | {"optimal": False, "history": [], "error": f"{type(error).__name__}: {error}"}


def at_deadline(record: Record, seconds: float | None) -> Record:
    """A run as it stood when its time was up."""
    deadline = np.inf if seconds is None else seconds * (1 + _LATE_SHARE) + _LATE_SECONDS
    in_time = [step for step in record["history"] if step[0] <= deadline]
    if record["error"] or (in_time and record["seconds"] <= deadline):
        return record
    late = record | {"history": in_time, "optimal": False}
    if counts := record.get("history_evaluations"):
        late["history_evaluations"] = counts[: len(in_time)]
    if not in_time:
        error = "it had no subset within its budget"
        return late | {"value": np.nan, "selected": None, "error": error}
    if len(in_time) < len(record["history"]):
        late["selected"] = None  # a run keeps only its last subset, and that came too late
    return late | {"value": in_time[-1][1]}
