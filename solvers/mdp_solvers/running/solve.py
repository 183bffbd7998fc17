"""Solving one problem."""

import itertools
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mdp_problems.compiling.checks import whole_number
from mdp_problems.core.problem import Problem, as_problem
from mdp_problems.reranking.batch import RerankingBatch

from ..core.budget import Budget
from ..core.registry import as_solver
from ..core.result import IncompleteWarning, Interrupted, Log, Result
from ..core.run import UNLIMITED, Run
from ..core.solver import BaseSolver
from .call import CompiledCall
from .ordering import is_diverse, is_picked_in_order, ordering_of_one
from .starts import NONE_GIVEN, Starts, checked_starts
from .threads import TICK, supervise

# n · k up to which a default search, or a single pass, is over before anyone could press Ctrl-C.
_SMALL, _SMALL_FOR_ONE_PASS = 20_000, 100_000
_TINY = 20  # items, of which any default search is as brief
_BRIEF_NANOSECONDS = 10**8
_ROUND_STRIDE = 0xD1B54A32D192ED03  # between the seeds of rounds


def solve(
    problem: Any,
    solver: Any = "auto",
    *,
    seed: int = 0,
    seconds: float | None = None,
    iterations: int | None = None,
    evaluations: int | None = None,
    target: float | None = None,
    initial: Any = None,
    threads: int = 1,
    order: str = "ranked",
    progress: Callable[[float, float], object] | None = None,
    clock: Callable[[], float] = time.perf_counter,
) -> Result:
    """Search for the best k of a problem's n items.

    The search ends at the first limit that it meets. With none of `seconds`, `iterations` and
    `evaluations`, the solver's default number of iterations applies. Without `seconds`, the same
    seed gives the same answer on any number of threads.

    Args:
        solver: A name, or an object that carries its parameters.
        evaluations: The most subsets and moves to price.
        target: A value that is good enough.
        initial: A subset or a `Result` to start from, or several. The result is never worse.
        order: "diverse" puts each item where it adds most, so that every prefix is diverse too.
        progress: Called ten times a second with the seconds spent and the best value so far.
        clock: What `seconds` are counted on, such as `time.process_time`. The result's times stay
            wall time.

    Raises:
        Interrupted: On Ctrl-C. It is a KeyboardInterrupt that carries the best result so far.

    Example:
        >>> import mdp
        >>> result = mdp.solve(mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2), "tabu", iterations=10)
        >>> result.selected, result.value
        (array([0, 3]), 9.0)
    """
    problem = as_problem(problem)
    solver = as_solver(solver).checked_for(problem)
    budget = Budget(seed, seconds, iterations, target, evaluations, clock)
    threads, reorders = whole_number("threads", threads), is_diverse(order)
    if problem.k == 0:
        return Result(np.empty(0, np.int64), 0.0, 0.0, 0.0, 0, str(solver), Log(0.0, []))
    if problem.constraints and problem.constraints.unsolved:
        started = time.perf_counter()
        problem.constraints.require(0, budget.seconds)
        budget.set_aside(time.perf_counter() - started)
    starts = NONE_GIVEN if initial is None else checked_starts(initial, problem, solver)
    for_ordering = 0.0
    if reorders and budget.seconds is not None and not is_picked_in_order(problem, solver):
        budget.set_aside(for_ordering := min(budget.seconds / 2, 2e-9 * problem.value_cost))
    rounds = _Rounds(problem, solver, budget, starts)
    is_inline = seconds is None and not progress and rounds.needs_no_supervisor()
    try:
        if is_inline:
            rounds.work()
        else:
            supervise(
                [rounds.work] * threads,
                threads,
                budget,
                on_tick=lambda: progress and progress(rounds.elapsed(), rounds.best_value()),
                may_stop=rounds.has_subset,
            )
    except KeyboardInterrupt:
        raise Interrupted(rounds.result()) from None
    result = rounds.result(reorders)
    if reorders and not is_picked_in_order(problem, solver):
        limit = None if seconds is None else for_ordering + TICK
        _put_in_order(result, problem, solver, Budget(seconds=limit, clock=clock), is_inline)
    if not result.complete and (seconds is not None or evaluations is not None):
        is_short_of_time = seconds is not None and not rounds.first.run.is_spent()
        lack = (
            f"{seconds:g} s was too short"
            if is_short_of_time
            else f"{evaluations:,} evaluations were too few"
        )
        message = f"{lack} for {solver} to choose and order k={problem.k} items"
        warnings.warn(message, IncompleteWarning, stacklevel=2)
    return result


def _put_in_order(
    result: Result, problem: Problem, solver: BaseSolver, budget: Budget, is_inline: bool
) -> None:
    items = np.sort(problem.items_by_position()[result.selected])
    put_in_order = ordering_of_one(problem, solver, items, budget.stop_flag)

    def work() -> None:
        result.complete &= put_in_order()
        result.selected = problem.candidates[items]

    try:
        if is_inline:
            work()
        else:
            supervise([work], 1, budget)
    except KeyboardInterrupt:
        result.complete = False
        raise Interrupted(result) from None


class _Rounds:
    """A budget cut into independent searches, which threads take in turn.

    The cuts and the seeds do not depend on the number of threads, and so neither does the result.
    """

    def __init__(
        self, problem: Problem, solver: BaseSolver, budget: Budget, starts: Starts
    ) -> None:
        self.problem, self.solver, self.budget, self.starts = problem, solver, budget, starts
        self.total = budget.iterations_for(solver, problem)
        # How many evaluations a round takes is not known ahead, so they cannot be shared out.
        length = solver.round_length(problem) if budget.evaluations is None else None
        self.length = length or UNLIMITED
        self.is_endless = length is not None and self.total == UNLIMITED
        self.indices = itertools.count()  # which is safe to share between threads
        self.runs: dict[int, Run] = {}
        self.sizes = np.array([len(problem.candidates)])
        self.first = self.call(0)
        self.created = time.perf_counter()

    @property
    def started(self) -> float:
        return max(self.created, self.first.restarted)

    def needs_no_supervisor(self) -> bool:
        """Whether the search hears Ctrl-C by itself, as plain Python does, or is soon over."""
        problem = self.problem
        if not self.first.is_compiled:
            return True
        small = _SMALL_FOR_ONE_PASS if self.total <= 1 else _SMALL
        is_default = self.budget.iterations is None and self.budget.evaluations is None
        if not is_default or problem.n * problem.k > small:
            return False
        is_short = isinstance(problem, RerankingBatch) or problem.n <= _TINY
        return is_short or self.total * problem.move_cost < _BRIEF_NANOSECONDS

    def call(self, index: int) -> CompiledCall:
        left = UNLIMITED if self.is_endless else self.total - index * self.length
        seed = (self.budget.seed + index * _ROUND_STRIDE) % 2**63
        limits = np.array([min(left, self.length)])
        selected = np.empty((1, self.problem.k), np.int64)
        call = CompiledCall(
            self.problem,
            self.solver,
            self.budget,
            seed,
            self.sizes,
            limits,
            selected,
            self.starts.items,
        )
        self.runs[index] = call.run
        return call

    def work(self) -> None:
        for index in self.indices:
            in_budget = self.is_endless or index * self.length < self.total
            if index and (not in_budget or self.budget.stop_flag[0] or self.is_decided()):
                return
            call = self.call(index) if index else self.first
            call()
            if self.budget.seconds is not None and call.run.is_final():
                self.budget.stop()
            if self.length == UNLIMITED or call.run.iterations() < self.length:
                return  # the budget is spent, or the solver has nothing more to try

    def is_decided(self) -> bool:
        return any(run.is_final() for run in list(self.runs.values()))

    def has_subset(self) -> bool:
        return any(run.has_subset() for run in list(self.runs.values()))

    def elapsed(self) -> float:
        return time.perf_counter() - self.started

    def best_value(self) -> float:
        return float(self.problem.signed(max(run.best_value() for run in list(self.runs.values()))))

    def result(self, keeps_order: bool = False) -> Result:
        started, best = self.started, self.first.run
        seconds = time.perf_counter() - started
        is_cut = self.first.unproved is None  # by Ctrl-C
        if is_cut and not best.has_subset():
            self.budget.stop()
            self.first()  # which now only finds a feasible subset
        logs, iterations, bound = (
            [(0, 0, best.improvements().copy())],
            best.iterations(),
            best.bound,
        )
        evaluations = best.evaluations()
        for run in self.later_runs() if len(self.runs) > 1 else ():
            logs.append((iterations, evaluations, run.improvements().copy()))
            iterations, bound = iterations + run.iterations(), min(bound, run.bound)
            evaluations += run.evaluations()
            if run.has_subset() and (run.value > best.value or not best.has_subset()):
                best = run
        if not keeps_order:
            best.best.sort()
        problem = self.problem
        selected = problem.candidates[best.best]
        value = problem.signed(float(problem.value(selected))) if is_cut else best.value.item()
        if value < self.starts.best_value:  # by rounding
            selected, value = problem.candidates[self.starts.items[0]], self.starts.best_value
        limit = max(value, bound.item())
        complete = limit == value or best.has_subset()
        if problem.lower_is_better:
            value, limit = problem.signed(value), problem.signed(limit)
        counted = evaluations if self.solver.counts_evaluations else None
        spent = seconds, iterations, str(self.solver), Log(started, logs)
        return Result(selected, value, limit, *spent, complete, counted, problem.lower_is_better)

    def later_runs(self) -> Iterator[Run]:
        for earlier, index in itertools.pairwise(sorted(self.runs)):
            if self.budget.seconds is None and self.runs[earlier].is_final():
                return  # one thread would have started no later round
            yield self.runs[index]
