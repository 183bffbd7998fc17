"""The default search of a ranked list."""

from dataclasses import dataclass

from mdp_problems.compiling import compiled, inline
from mdp_problems.core.state import State
from mdp_problems.core.subset import FROZEN, Subset
from mdp_problems.problem import Problem
from mdp_problems.ranking.lists import ListState

from ..core.effort import affordable, default_moves
from ..core.run import Run
from ..operators.construction import build, start
from ..operators.descent import descend
from .tabu import Tabu, TabuSearch, new_walk

_LIST_EFFORT = 30_000  # divided by the square of a list's length, the default number of moves
_BRIEF = 10  # a search of more moves than this looks at the whole list


@dataclass(frozen=True)
class BriefTabu(Tabu):
    """A descent to a local optimum, and then the budget, which is small for all but short lists.

    In a long ranked list, swaps are dear and a better local optimum is hardly better. Items far
    below the last that greedy picked are not tried.
    """

    def state_for(self, problem: Problem) -> State:
        return problem.rough_state()

    def default_iterations(self, problem: Problem) -> int:
        return min(default_moves(problem), _LIST_EFFORT // max(len(problem.candidates), 1) ** 2)

    def prepare(self, problem: Problem, state: State) -> TabuSearch:
        return _ListSearch(new_walk(problem), affordable(problem.move_cost))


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
