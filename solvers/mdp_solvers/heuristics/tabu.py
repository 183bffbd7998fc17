"""Tabu search."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mdp_problems.checks import whole_number
from mdp_problems.compiling import compiled, inline
from mdp_problems.compiling.arrays import Array, copy, fill
from mdp_problems.core.constraint_state import NO_ITEM
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.problem import Problem

from ..core.effort import allow, default_moves
from ..core.run import Run, is_beyond
from ..core.solver import BaseSolver, Search
from ..core.space import Between, Range
from ..operators.construction import build, start
from ..operators.descent import descend

_RESTART_SLACK = 0.7
TENURE = 14
_DRIFT = 1e-13  # of a running score; a return to the same subset must not count as a gain
_PHASE = 128  # moves
_WIDEST = 4  # multiple of the tenure


@dataclass(frozen=True)
class Tabu(BaseSolver):
    """Always make the best swap, even downhill, and forbid undoing it for a while (Glover 1989).

    It starts from the greedy subset. An iteration is one swap.

    Args:
        tenure: The most swaps for which a dropped item stays out; an added one stays in for half.
            Long searches multiply it by 1, 2, 1, 4 in turn, as Zhou, Hao and Duval (2017) do.
        patience: Swaps without improvement before a restart from part of the best subset.
            By default it grows with k.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2)
        >>> mdp.solve(problem, mdp.Tabu(tenure=5)).selected
        array([0, 3])
    """

    tenure: int = TENURE
    patience: int | None = None

    name = "tabu"
    honours_constraints = counts_evaluations = takes_initial = True
    space: ClassVar[dict[str, Range]] = {
        "tenure": Between(1, 100, log=True),
        "patience": Between(1, 100_000, log=True),
    }

    def __post_init__(self) -> None:
        whole_number("tenure", self.tenure)
        if self.patience is not None:
            whole_number("patience", self.patience)

    def default_iterations(self, problem: Problem) -> int:
        return default_moves(problem)

    def prepare(self, problem: Problem, state: State) -> TabuSearch:
        return TabuSearch(new_walk(problem, self.tenure, self.patience), free_moves=0)


@compiled
class TabuWalk:
    """One tabu search from a full subset."""

    tenure: int
    patience: int
    best: Array
    first_due: Array  # by move, cyclically: an item that thaws then
    next_due: Array  # by item: another that thaws at the same move

    def improve(self, state: State, subset: Subset, run: Run) -> float:
        """Walk until patience runs out. Return the best score met; its items are in `best`."""
        fill(self.first_due, NO_ITEM)
        copy(subset.chosen(), self.best)
        best_score, best_move, move = subset.score[0], 0, 0
        may_leave, may_enter = subset.movable()
        while move - best_move < self.patience and run.next_iteration():
            if not run.afford(may_leave * may_enter):
                break
            move += 1
            leaving, entering, _ = state.best_swap(subset, run.random)
            if leaving != NO_ITEM:
                subset.swap(state, leaving, entering)
                phase = 1 + move // _PHASE  # whose lowest set bit runs 1, 2, 1, 4, 1, 2, 1, 8
                tenure = self.tenure * min(phase & -phase, _WIDEST)
                # However small the problem, some item on each side stays free.
                self.freeze(subset, leaving, move, min(tenure, (subset.n - subset.k) // 2), run)
                self.freeze(subset, entering, move, min(tenure // 2, subset.k // 3), run)
                may_leave, may_enter = may_leave - 1, may_enter - 1
            inside, outside = self.thaw(subset, move)
            may_leave, may_enter = may_leave + inside, may_enter + outside
            if is_beyond(subset.score[0], best_score, _DRIFT):
                best_score, best_move = subset.score[0], move
                copy(subset.chosen(), self.best)
                run.consider(state, subset)
            else:
                run.visit(state, subset)
        return float(best_score)

    @inline
    def freeze(self, subset: Subset, item: int, move: int, longest: int, run: Run) -> None:
        due = move + longest - run.random.below(3 * longest // 4)
        slot = due & (len(self.first_due) - 1)
        self.first_due[slot], self.next_due[item] = item, self.first_due[slot]
        subset.set_frozen(item, True)

    @inline
    def thaw(self, subset: Subset, move: int) -> tuple[int, int]:
        """Return how many chosen items, and how many others, are free again."""
        slot, inside, thawed = move & (len(self.first_due) - 1), 0, 0
        item, self.first_due[slot] = self.first_due[slot], NO_ITEM
        while item != NO_ITEM:
            subset.set_frozen(item, False)
            inside, thawed = inside + subset.holds(item), thawed + 1
            item = self.next_due[item]
        return inside, thawed - inside


def new_walk(problem: Problem, tenure: int = TENURE, patience: int | None = None) -> TabuWalk:
    n, k, tenure = problem.n, problem.k, int(min(tenure, problem.n))
    cycle = 1 << (tenure * _WIDEST).bit_length()
    return TabuWalk(
        tenure=tenure,
        patience=int(patience or 1 + k * min(k, 160) // 20),
        best=np.empty(k, np.int64),
        first_due=np.empty(cycle, np.int64),
        next_due=np.empty(n, np.int64),
    )


def warm_up_moves(problem: Problem) -> int:
    """For `search_for`, ahead of a proof. With few subsets, the proof itself is quicker."""
    subsets = math.comb(problem.n, min(problem.k, problem.n - problem.k, 8))
    return min(default_moves(problem), 20 + subsets // 100)


@compiled
class TabuSearch(Search):
    walk: TabuWalk
    free_moves: int  # for a first descent, outside the budget

    def search(self, state: State, subset: Subset, run: Run) -> None:
        if start(state, subset, run):
            descend(state, subset, run, self.free_moves)
            self.walk_and_restart(state, subset, run)

    def walk_and_restart(self, state: State, subset: Subset, run: Run) -> None:
        """From a full subset, until the budget is spent."""
        items = self.walk.best[: subset.k]
        while True:
            self.walk.improve(state, subset, run)
            if run.exhausted():
                return
            copy(run.best[: subset.k], items)
            kept = run.random.below(subset.k)
            run.random.draw_to_front(items, kept)
            if not build(state, subset, run, items[:kept], _RESTART_SLACK):
                return

    def search_for(self, state: State, subset: Subset, run: Run, moves: int) -> None:
        """Search as the first part of another algorithm, with at most `moves` of its budget."""
        limit = allow(run, moves)
        self.search(state, subset, run)
        run.set_limit(limit)
