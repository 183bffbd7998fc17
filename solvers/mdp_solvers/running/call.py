"""One call into compiled code: a solver on a problem, or on each list of a batch."""

from functools import partial

import numpy as np

from mdp_problems.compiling import Kernel, Record
from mdp_problems.compiling.arrays import Array, copy, for_kernel
from mdp_problems.compiling.markers import is_plug_in
from mdp_problems.core.constraint_state import NO_ITEM
from mdp_problems.core.free_subset import FreeSubset
from mdp_problems.core.meter import UNMETERED, new_meter
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.problem import Problem

from ..core.budget import SearchBudget
from ..core.effort import FOR_RULES
from ..core.run import NO_STARTS, UNLIMITED, Run, new_run
from ..core.shortlist import NO_SHORTLIST, Shortlist
from ..core.solver import BaseSolver, Search

BRIEF_NANOSECONDS = 10**8
TINY = 20  # items, of which a default search usually ends long before its budget does


class CompiledCall:
    """Everything is allocated on construction, and compiled too unless plain Python goes first.

    `sizes` and `iterations` have an entry for each list, and `selected` gets a row for each.
    `values` gets each one's value, and `unproved` counts the lists that end below their bound.
    If it `may_try`, it is a trial, which is interrupted once it has done a moment's work.
    If it `is_timed`, each improvement calls back into Python to read the clock.
    """

    def __init__(
        self,
        problem: Problem,
        solver: BaseSolver,
        budget: SearchBudget,
        seed: int,
        sizes: Array,
        iterations: Array,
        selected: Array,
        initial: Array = NO_STARTS,
        watcher: int = 0,
        shortlist: Shortlist = NO_SHORTLIST,
        may_try: bool = False,
        is_timed: bool = False,
    ) -> None:
        state = solver.state_for(problem)
        search = self.search = solver.prepare(problem, state)
        self.is_compiled = isinstance(search, Record) and isinstance(state, Record)
        # What a step of a plug-in costs is unknown, and plain Python hears Ctrl-C by itself.
        has_plug_in = is_plug_in(type(state)) or is_plug_in(type(search))
        self.is_trial = may_try and self.is_compiled and not has_plug_in
        most, cost = FOR_RULES if budget.is_default else UNMETERED, 0
        if self.is_trial:
            most, cost = BRIEF_NANOSECONDS, 1 + problem.move_cost // (problem.n * problem.k)
        meter = new_meter(most, for_kernel(budget.stop_flag))  # or a restart would clear the flag
        subset = self.subset = problem.subset(meter)
        goal, evaluations = budget.goal_for(problem), budget.evaluations or UNLIMITED
        self.run = new_run(
            problem.k,
            seed,
            goal,
            meter,
            cost,
            is_timed,
            evaluations,
            initial,
            watcher,
            shortlist,
        )
        self.values = self.run.value if len(sizes) == 1 else np.zeros(len(sizes))
        self._arguments = search, state, subset, self.run, sizes, iterations, selected, self.values
        self.unproved: int | None = None  # until it has run
        self.was_interrupted = False
        layout = problem.layout
        variant = layout, type(state), type(subset.rules), type(shortlist)
        varying = 2 if layout is None else 1
        steps = partial(_least_steps, problem, solver, sizes, iterations)
        kernel: Kernel[..., tuple[int, bool]] = (
            _search_each if problem.min_k is None else _search_any_size
        )
        self._kernel = kernel.version_for(
            *self._arguments, varying=varying, variant=variant, steps=steps
        )

    def __call__(self) -> None:
        self.unproved, self.was_interrupted = self._kernel(*self._arguments)

    @property
    def restarted(self) -> float:
        """When it started again compiled, if plain Python was too slow; else 0."""
        return getattr(self._kernel, "restarted", 0.0)


def _least_steps(problem: Problem, solver: BaseSolver, sizes: Array, iterations: Array) -> int:
    """A pass over the candidates for each pick, and for each iteration of a long search."""
    ends_by_itself = solver.round_length(problem) is None or len(sizes) > 1 or problem.n <= TINY
    return int(sizes.sum()) * (problem.k + (0 if ends_by_itself else int(iterations[0])))


@Kernel
def _search_each(
    search: Search,
    state: State,
    storage: Subset,
    run: Run,
    sizes: Array,
    iterations: Array,
    selected: Array,
    values: Array,
) -> tuple[int, bool]:
    unproved = 0
    for index in range(len(sizes)):
        run.meter.reset()
        subset = storage.opened(index, sizes[index])
        if subset.k == 0:
            values[index] = 0
            continue
        state.begin(subset, index)
        run.start(state, subset, iterations[index])
        best = run.best[: subset.k]
        if state.is_settled(subset):
            run.prove()
        else:
            if len(run.initial):
                copy(run.initial[0], best)
                run.offer(best, state.checked_value(best))
            search.search(state, subset, run)
        run.finish(state, best)
        values[index] = run.value[0]
        unproved += run.bound[0] > run.value[0]
        for place in range(subset.k):
            selected[index, place] = best[place]
        if subset.is_interrupted():
            break
    return unproved, run.interrupted()


@Kernel
def _search_any_size(
    search: Search,
    state: State,
    subset: FreeSubset,
    run: Run,
    sizes: Array,
    iterations: Array,
    selected: Array,
    values: Array,
) -> tuple[int, bool]:
    """For one problem, whose result stays in the run."""
    state.begin(subset, 0)
    run.start(state, subset, iterations[0])
    if len(run.initial):
        size = 0
        for item in run.initial[0]:
            run.best[size], size = item, size + (item != NO_ITEM)
        run.offer(run.best[:size], state.checked_value(run.best[:size]))
    search.search(state, subset, run)
    if not run.has_subset():
        state.make_up(subset)
        run.fall_back_on(subset.chosen())
    run.finish(state, run.best[: run.best_size()])
    return int(run.bound[0] > run.value[0]), run.interrupted()
