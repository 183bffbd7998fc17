"""The default search of a ranked list."""

from dataclasses import dataclass

import numpy as np

from mdp_problems.compiling import allocate, compiled, inline, scratch
from mdp_problems.compiling.arrays import Array, fill
from mdp_problems.core.constraint_state import NO_ITEM
from mdp_problems.core.rounding import SUM_NOISE
from mdp_problems.core.state import State
from mdp_problems.core.subset import FROZEN, MAY_ENTER, MAY_LEAVE, Subset
from mdp_problems.problem import Problem
from mdp_problems.ranking.batch import RerankingBatch
from mdp_problems.ranking.lists import ListState
from mdp_problems.ranking.measures.nearest_distance import NearestDistance

from ..core.effort import affordable, default_moves
from ..core.run import Run
from ..operators.construction import build, start
from ..operators.descent import descend
from .tabu import Tabu, TabuSearch, new_walk

_LIST_EFFORT = 30_000  # divided by the square of a list's length, the default number of moves
_BRIEF = 10  # a search of more moves than this looks at the whole list
_PICKS_PER_TRIAL = 3  # more trials of runners-up take time and gain little


@dataclass(frozen=True)
class BriefTabu(Tabu):
    """A descent to a local optimum, and then the budget, which is small for all but short lists.

    In a long ranked list, swaps are dear and a better local optimum is hardly better. Items far
    below the last that greedy picked are not tried. Under "sum-min", a single best swap costs as
    much as all of greedy, so by default only greedy's runners-up are tried.
    """

    def state_for(self, problem: Problem) -> State:
        return problem.rough_state()

    def default_iterations(self, problem: Problem) -> int:
        if _has_dear_swaps(problem):
            return 0
        return min(default_moves(problem), _LIST_EFFORT // max(len(problem.candidates), 1) ** 2)

    def prepare(self, problem: Problem, state: State) -> TabuSearch:
        if _has_dear_swaps(problem):
            return allocate(_RunnersUpSearch, walk=new_walk(problem), free_moves=0, n=problem.n)
        return _ListSearch(new_walk(problem), affordable(problem.move_cost))


def _has_dear_swaps(problem: Problem) -> bool:
    measure = problem.objective.measure if isinstance(problem, RerankingBatch) else None
    return isinstance(measure, NearestDistance)


@compiled
class _ListSearch(TabuSearch):
    def search(self, state: ListState, subset: Subset, run: Run) -> None:  # type: ignore[override]
        is_brief = run.limit() <= _BRIEF and not subset.rules.binds() and not len(run.initial)
        near = self.shortened(state, subset, state.greedy_depth(subset)) if is_brief else subset
        if not start(state, near, run):
            return
        if is_brief:
            run.set_limit(run.limit() // state.swap_dearness(near))
            near = self.shortened(state, near, state.swap_depth(near))
        descend(state, near, run, self.free_moves)
        self.walk_and_restart(state, near, run)
        if run.stopped() or not state.turn_to_plain_gains(subset, run.best_value()):
            return
        if build(state, subset, run, subset.items[:0], 0.0):
            descend(state, subset, run, self.free_moves)

    @inline
    def shortened(self, state: ListState, subset: Subset, depth: int) -> Subset:
        """The subset cut to the first `depth` items. They still hold the first places, since
        greedy moves no item below its last pick."""
        for item in range(depth, subset.n):
            subset.sides[item] = FROZEN
        shorter = subset.resized(min(depth, subset.n), subset.k)
        state.on_shorten(shorter)
        return shorter


@compiled
class _RunnersUpSearch(TabuSearch):
    """Each item that greedy would have picked next gets one chance to replace a pick."""

    is_tried: Array = scratch("n", dtype=np.bool_)

    def search(self, state: ListState, subset: Subset, run: Run) -> None:  # type: ignore[override]
        if not start(state, subset, run):
            return
        is_tried = self.is_tried[: min(state.swap_depth(subset), subset.n)]
        fill(is_tried, False)
        for _ in range(1 + subset.k // _PICKS_PER_TRIAL):
            if not run.afford(len(is_tried) + subset.k) or run.stopped():
                return
            entering = self.runner_up(state, subset, is_tried)
            if entering == NO_ITEM:
                break
            is_tried[entering] = True
            self.swap_in_if_better(state, subset, run, entering)
        self.walk_and_restart(state, subset, run)

    @inline
    def runner_up(self, state: ListState, subset: Subset, is_tried: Array) -> int:
        best, highest = NO_ITEM, -np.inf
        for item in range(len(is_tried)):
            if subset.sides[item] == MAY_ENTER and not is_tried[item]:
                gain = state.gain_above(subset, item, highest)
                if gain > highest:
                    best, highest = item, gain
        return best

    @inline
    def swap_in_if_better(self, state: ListState, subset: Subset, run: Run, entering: int) -> None:
        best, highest = NO_ITEM, SUM_NOISE
        for leaving in subset.chosen():
            if subset.sides[leaving] == MAY_LEAVE:
                gain = state.swap_gain(subset, leaving, entering)
                if gain > highest and subset.rules.allows(leaving, entering):
                    best, highest = leaving, gain
        if best != NO_ITEM:
            subset.swap(state, best, entering)
            run.consider(state, subset)
