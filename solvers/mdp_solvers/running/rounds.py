"""One problem's search, in rounds that threads can share."""

import itertools
import time
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from mdp_problems.compiling import working_clock
from mdp_problems.compiling.arrays import Array
from mdp_problems.core.rounding import SUM_NOISE
from mdp_problems.problem import Problem
from mdp_problems.ranking.batch import RerankingBatch

from ..core.budget import SearchBudget
from ..core.result import Result
from ..core.run import UNLIMITED, Run, is_beyond
from ..core.solver import BaseSolver
from .best_few import best_first, new_shortlist
from .call import BRIEF_NANOSECONDS, TINY, CompiledCall
from .ordering import laid_out
from .starts import Starts
from .watching import Watcher

_ROUND_STRIDE = 0xD1B54A32D192ED03  # between the seeds of rounds


@lru_cache(256)
def _cell(count: int) -> Array:
    """Shared between calls, which only read it."""
    return np.array([count], np.int64)


class Rounds:
    """A budget cut into independent searches, which threads take in turn.

    The cuts and the seeds do not depend on the number of threads, and so neither does the result.

    A thread for the search costs more than most searches of a list. So if it `may_try`, a search
    that could be brief runs in the calling thread first, until its meter shows that it is not.
    """

    def __init__(
        self,
        problem: Problem,
        solver: BaseSolver,
        budget: SearchBudget,
        starts: Starts,
        keep: int,
        watcher: Watcher | None,
        may_try: bool,
    ) -> None:
        self.problem, self.solver, self.budget, self.starts = problem, solver, budget, starts
        self.keep, self.watcher = keep, watcher
        self.total = budget.iterations_for(solver, problem)
        # How many evaluations a round takes is not known ahead, so they cannot be shared out.
        length = solver.round_length(problem) if budget.evaluations is None else None
        self.length = length or UNLIMITED
        self.is_endless = length is not None and self.total == UNLIMITED
        self.indices = itertools.count()  # which is safe to share between threads
        self.runs: dict[int, Run] = {}
        self.sizes = _cell(len(problem.candidates))
        self.may_try = may_try and not watcher and budget.is_default and self.could_be_brief()
        self.first = self.call(0)
        self.created = time.perf_counter()

    @property
    def started(self) -> float:
        return max(self.created, self.first.restarted)

    def could_be_brief(self) -> bool:
        """The meter is read between steps, so those must be short."""
        problem = self.problem
        ends_early = isinstance(problem, RerankingBatch) or problem.n <= TINY
        moves = problem.k if ends_early else max(self.total, problem.k)
        return self.total <= self.length and moves * problem.move_cost < BRIEF_NANOSECONDS

    def finish_unsupervised(self) -> bool:
        """Run a search that hears Ctrl-C by itself, as plain Python does, or is soon over.
        If it returns False, the work is still to be done."""
        if self.first.is_compiled and not self.first.is_trial:
            return False
        self.work()
        if not (self.first.is_trial and self.first.was_interrupted):
            return True
        self.created, self.may_try, self.indices = self.started, False, itertools.count()
        self.first = self.call(0)
        return False

    def call(self, index: int) -> CompiledCall:
        left = UNLIMITED if self.is_endless else self.total - index * self.length
        seed = (self.budget.seed + index * _ROUND_STRIDE) % 2**63
        limits = _cell(min(left, self.length))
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
            self.watcher.address if self.watcher else 0,
            new_shortlist(self.problem, self.keep),
            self.may_try,
            is_timed=True,
        )
        if self.watcher:
            self.watcher.follow(call, self.solver)
        self.runs[index] = call.run
        return call

    def work(self) -> None:
        for index in self.indices:
            in_budget = self.is_endless or index * self.length < self.total
            if index and (not in_budget or self.budget.stop_flag[0] or self.is_decided()):
                return
            call = self.call(index) if index else self.first
            call()
            if self.watcher and self.watcher.error:
                raise self.watcher.error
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
        problem, runs, bound = self.problem, [best], best.bound.item()
        iterations, evaluations, history = best.totals()
        logs = [(0, 0, history)]
        for run in self.later_runs() if len(self.runs) > 1 else ():
            steps, priced, history = run.totals()
            runs.append(run)
            logs.append((iterations, evaluations, history))
            iterations, evaluations = iterations + steps, evaluations + priced
            bound = min(bound, run.best_bound())
            if run.has_subset() and (run.value > best.value or not best.has_subset()):
                best = run
        found, value = best.best, best.value.item()
        if problem.min_k is not None:
            found = found[: best.best_size()]
        items = found.copy()
        if not keeps_order:
            items.sort()
        if is_cut or problem.has_rough_values:
            value = problem.signed(float(problem.value(problem.candidates[items])))
        if problem.has_rough_values:  # the history has only estimates
            logs, seconds = [], self.elapsed()
        if value < self.starts.best_value:  # by rounding
            items, value = self.starts.subsets[0], self.starts.best_value
        runners_up: tuple[tuple[Array, float], ...] = ()
        if self.keep > 1:
            (items, value), *others = self.best_few(runs, items, value)
            runners_up = tuple((self.page_of(x, x), problem.signed(v)) for x, v in others)
        bound = value if value > bound else bound
        complete = bound == value or best.has_subset()
        if problem.lower_is_better:
            value, bound = problem.signed(value), problem.signed(bound)
        stopwatch = working_clock()
        selected = self.page_of(items, found)
        return Result(  # by position, since keywords would take 1% of a small call
            selected,
            value,
            bound,
            seconds + working_clock() - stopwatch,
            iterations,
            str(self.solver),
            (started, logs),
            complete,
            evaluations if self.solver.counts_evaluations else None,
            problem.lower_is_better,
            runners_up,
        )

    def page_of(self, items: Array, found: Array) -> Array:
        """The positions of some items. `found` may be the same ones as the search kept them."""
        return laid_out(self.problem, items, found, self.budget.seconds)

    def best_few(self, runs: list[Run], items: Array, value: float) -> list[tuple[Array, float]]:
        """The search's best stays first, unless inexact gains let it pass a better one by."""
        met = [*self.starts.subsets, *(x for run in runs for x in run.shortlist.subsets())]
        rated = [pair for pair in best_first(self.problem, met) if pair[1] > -np.inf]
        if rated and is_beyond(rated[0][1], value, SUM_NOISE):
            return rated[: self.keep]
        others = [(x, min(v, value)) for x, v in rated if set(x) != set(items)]
        return [(items, value), *others][: self.keep]

    def later_runs(self) -> Iterator[Run]:
        for earlier, index in itertools.pairwise(sorted(self.runs)):
            if self.budget.seconds is None and self.runs[earlier].is_final():
                return  # one thread would have started no later round
            yield self.runs[index]
