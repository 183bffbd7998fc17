"""Solving one problem."""

import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mdp_problems.checks import number, one_of, whole_number
from mdp_problems.compiling import working_clock
from mdp_problems.constraints.deadline import Deadline
from mdp_problems.constraints.deciding import require
from mdp_problems.problem import Problem, as_problem
from mdp_problems.ranking.batch import RerankingBatch
from mdp_problems.ranking.request import RequestedList

from ..core.budget import SearchBudget
from ..core.result import IncompleteWarning, Interrupted, Result
from ..core.solver import BaseSolver
from ..heuristics.greedy import Greedy
from ..registry import as_solver
from .ordering import is_diverse, is_picked_in_order, laid_out, ordering_of_one
from .rounds import Rounds
from .short_list import ShortList, refuse_with_min_k
from .starts import NONE_GIVEN, checked_starts
from .threads import TICK, supervise
from .watching import Population, Watcher

_CLOCKS = {"wall": time.perf_counter, "processor": time.process_time}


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
    keep: int = 1,
    threads: int = 1,
    order: str = "ranked",
    progress: Callable[[float, float], object] | None = None,
    watch: Callable[[Population], object] | None = None,
    clock: str | Callable[[], float] = time.perf_counter,
    spent: float = 0.0,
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
        keep: How many distinct subsets to keep for `Result.best_subsets`.
        order: "diverse" puts each item where it adds most, so that every prefix is diverse too.
        progress: Called ten times a second with the seconds spent and the best value so far.
        watch: Called with each `Population` of a solver that has one. It then uses one thread.
        clock: What `seconds` are counted on: "wall", "processor", or a function that tells the
            time. The result's times stay wall time.
        spent: Seconds that are gone already, as on building the problem. They count towards
            `seconds`, and in the result.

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
    clock = clock if callable(clock) else one_of("clock", clock, _CLOCKS)
    budget = SearchBudget(seed, seconds, iterations, target, evaluations, clock)
    threads, reorders = whole_number("threads", threads), is_diverse(order)
    if problem.min_k is not None and (reorders or watch):
        option = "watch=" if watch else 'order="diverse"'
        raise ValueError(f"{option} needs a fixed k, but the size of {problem} is free")
    if problem.k == 0:
        nothing = Result(np.empty(0, np.int64), 0.0, 0.0, 0.0, 0, str(solver), (0.0, []))
        return _told_of(problem, nothing)
    if problem.constraints and problem.constraints.unsolved:
        deadline = Deadline(budget.seconds, spent=spent)
        require(problem.constraints, 0, deadline)
        spent = deadline.spent()
    if type(problem).work_ahead is not Problem.work_ahead:
        started = working_clock()
        problem.work_ahead(threads, budget.seconds, isinstance(solver, Greedy))
        spent += working_clock() - started
    if problem.constraints and problem.constraints.leeway is not None:
        few = None if keep == 1 else keep
        refuse_with_min_k(initial=initial, keep=few, target=target, progress=progress, watch=watch)
        same = {"seed": seed, "iterations": iterations, "threads": threads, "order": order}
        return _solve_short(problem, solver, budget, spent, clock=clock, **same)
    if spent:
        budget.set_aside(number("spent", spent, 0))
    starts = NONE_GIVEN if initial is None else checked_starts(initial, problem, solver)
    for_ordering = 0.0
    if reorders and budget.seconds is not None and not is_picked_in_order(problem, solver):
        budget.set_aside(for_ordering := min(budget.seconds / 2, 2e-9 * problem.value_cost))
    watcher = None if watch is None else Watcher(watch, problem, budget)
    may_try = seconds is None and not progress
    rounds = Rounds(problem, solver, budget, starts, whole_number("keep", keep), watcher, may_try)
    try:
        if not (is_inline := may_try and rounds.finish_unsupervised()):
            supervise(
                [rounds.work] * (1 if watcher else threads),
                threads,
                budget,
                on_tick=lambda: progress and progress(rounds.elapsed(), rounds.best_value()),
                may_stop=lambda: problem.has_quotas or rounds.has_subset(),
            )
    except KeyboardInterrupt:
        raise Interrupted(_told_of(problem, rounds.result())) from None
    result = rounds.result(reorders)
    if spent:
        result.count_earlier(spent)
    if reorders and not is_picked_in_order(problem, solver):
        limit = None if seconds is None else for_ordering + TICK
        _put_in_order(result, problem, solver, SearchBudget(seconds=limit, clock=clock), is_inline)
    if not result.complete and (seconds is not None or evaluations is not None):
        is_short_of_time = seconds is not None and not rounds.first.run.is_spent()
        lack = (
            f"{seconds:g} s was too short"
            if is_short_of_time
            else f"{evaluations:,} evaluations were too few"
        )
        job = f"choose and order k={problem.k} items" if problem.min_k is None else "build a subset"
        message = f"{lack} for {solver} to {job}"
        warnings.warn(message, IncompleteWarning, stacklevel=2)
    return _told_of(problem, result)


def _solve_short(
    one: Problem, solver: BaseSolver, budget: SearchBudget, spent: float, **options: Any
) -> Result:
    assert isinstance(one, RerankingBatch)
    short = ShortList(one, solver, budget, partial(solve, solver=solver, **options), spent)
    result = _told_of(one, short.run())
    if short.was_interrupted:
        raise Interrupted(result)
    return result


def _told_of(problem: Problem, result: Result) -> Result:
    if isinstance(problem, RequestedList):
        result.tell_of(problem)
    return result


def _put_in_order(
    result: Result, problem: Problem, solver: BaseSolver, budget: SearchBudget, is_inline: bool
) -> None:
    page = problem.items_by_position()[result.selected]
    items = np.sort(page)
    put_in_order = ordering_of_one(problem, solver, items, budget.stop_flag)

    def work() -> None:
        started = working_clock()
        result.complete &= put_in_order()
        result.selected = laid_out(problem, items, page, budget.seconds)
        result.seconds += working_clock() - started

    try:
        if is_inline:
            work()
        else:
            supervise([work], 1, budget)
    except KeyboardInterrupt:
        result.complete = False
        raise Interrupted(result) from None
