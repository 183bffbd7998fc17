"""Solving one problem."""

import itertools
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from mdp_problems.compiling.checks import whole_number
from mdp_problems.core.problem import Problem, as_problem

from ..core.budget import Budget
from ..core.registry import as_solver
from ..core.result import Interrupted, Log, Result
from ..core.run import UNLIMITED, Run
from ..core.solver import BaseSolver
from .call import CompiledCall
from .ordering import arrange, is_diverse
from .threads import supervise

# n · k up to which a default search, or a single pass, is over before anyone could press Ctrl-C.
_SMALL, _SMALL_FOR_ONE_PASS = 20_000, 100_000
_ROUND_STRIDE = 0xD1B54A32D192ED03  # between the seeds of rounds


def solve(
    problem: Any,
    solver: Any = "auto",
    *,
    seed: int = 0,
    seconds: float | None = None,
    iterations: int | None = None,
    target: float | None = None,
    threads: int = 1,
    order: str = "ranked",
    progress: Callable[[float, float], object] | None = None,
) -> Result:
    """Search for the best k of a problem's n items.

    The search ends at the first limit that it meets. With neither `seconds` nor `iterations`, the
    solver's default number of iterations applies. Without `seconds`, the same seed gives the same
    answer on any number of threads.

    Args:
        solver: A name, or an object that carries its parameters.
        target: A value that is good enough.
        order: "diverse" puts each item where it adds most, so that every prefix is diverse too.
        progress: Called ten times a second with the seconds spent and the best value so far.

    Raises:
        Interrupted: On Ctrl-C. It is a KeyboardInterrupt that carries the best result so far.
    """
    problem = as_problem(problem)
    solver = as_solver(solver).checked_for(problem)
    budget = Budget(seed, seconds, iterations, target)
    threads, reorders = whole_number("threads", threads), is_diverse(order)
    if problem.k == 0:
        return Result(np.empty(0, np.int64), 0.0, 0.0, 0.0, 0, str(solver), Log(0.0, []))
    rounds = _Rounds(problem, solver, budget)
    small = _SMALL_FOR_ONE_PASS if rounds.total <= 1 else _SMALL
    is_brief = iterations is None and problem.n * problem.k <= small
    try:
        # Plain Python hears Ctrl-C by itself.
        if seconds is None and not progress and (is_brief or not rounds.first.is_compiled):
            rounds.work()
        else:
            on_tick = (
                (lambda: progress(rounds.elapsed(), rounds.best_value())) if progress else None
            )
            supervise([rounds.work] * threads, threads, budget, on_tick)
    except KeyboardInterrupt:
        raise Interrupted(rounds.result(reorders)) from None
    return rounds.result(reorders)


class _Rounds:
    """A budget cut into independent searches, which threads take in turn.

    The cuts and the seeds do not depend on the number of threads, and so neither does the result.
    """

    def __init__(self, problem: Problem, solver: BaseSolver, budget: Budget) -> None:
        self.problem, self.solver, self.budget = problem, solver, budget
        self.total = budget.iterations_for(solver, problem)
        length = solver.round_length(problem)
        self.length = length or UNLIMITED
        self.is_endless = length is not None and self.total == UNLIMITED
        self.indices = itertools.count()  # which is safe to share between threads
        self.runs: dict[int, Run] = {}
        self.sizes = np.array([len(problem.candidates)])
        self.first = self.job(0)
        self.started = time.perf_counter()

    def job(self, index: int) -> CompiledCall:
        left = UNLIMITED if self.is_endless else self.total - index * self.length
        seed = (self.budget.seed + index * _ROUND_STRIDE) % 2**63
        limits = np.array([min(left, self.length)])
        selected = np.empty((1, self.problem.k), np.int64)
        job = CompiledCall(
            self.problem, self.solver, self.budget, seed, self.sizes, limits, selected
        )
        self.runs[index] = job.run
        return job

    def work(self) -> None:
        for index in self.indices:
            in_budget = self.is_endless or index * self.length < self.total
            if index and (not in_budget or self.budget.stop_flag[0] or self.is_decided()):
                return
            job = self.job(index) if index else self.first
            job()
            if self.budget.seconds is not None and self.is_final(job.run):
                self.budget.stop()
            if job.run.iterations() < self.length:
                return  # the budget is spent, or the solver has nothing more to try

    def is_final(self, run: Run) -> bool:
        return bool(run.value.item() >= min(run.target, run.bound.item()))

    def is_decided(self) -> bool:
        return any(map(self.is_final, list(self.runs.values())))

    def elapsed(self) -> float:
        return time.perf_counter() - self.started

    def best_value(self) -> float:
        return max(float(run.value[0]) for run in list(self.runs.values()))

    def result(self, reorders: bool) -> Result:
        seconds, logs, iterations = self.elapsed(), [], 0
        best, bound = self.first.run, np.inf
        for _, run in sorted(self.runs.items()):
            logs.append((iterations, run.improvements().copy()))
            iterations += run.iterations()
            best = run if run.value[0] > best.value[0] else best
            bound = min(bound, run.bound.item())
            if self.budget.seconds is None and self.is_final(run):
                break  # one thread would have started no later round
        best.best.sort()
        if reorders:
            arrange(self.problem, self.solver, self.sizes, best.best[np.newaxis])
        selected, value = self.problem.candidates[best.best], best.value.item()
        if value == -np.inf:  # stopped before it began
            value = float(self.problem.value(selected))
        solver, log = str(self.solver), Log(self.started, logs)
        return Result(selected, value, max(value, bound), seconds, iterations, solver, log)
