"""Tabu search."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mdp_problems.checks import whole_number
from mdp_problems.compiling import allocate, compiled, inline, scratch
from mdp_problems.compiling.arrays import Array, copy, fill
from mdp_problems.core.constraint_state import NO_ITEM
from mdp_problems.core.free_subset import FreeSubset
from mdp_problems.core.state import State
from mdp_problems.core.subset import FROZEN, Subset
from mdp_problems.problem import Problem

from ..core.effort import allow, default_moves
from ..core.run import Run, is_beyond
from ..core.solver import BaseSolver, Search
from ..core.space import Between, Range
from ..operators.construction import build, start
from ..operators.descent import descend

TENURE = 14
_RESTART_SLACK = 0.7  # how random a restart's picks are, as the `slack` of `build`
_SCORE_DRIFT = 1e-13  # relative; a running score drifts, and a revisit must not count as a gain
_PHASE = 128  # the moves after which the tenure changes
_WIDEST = 4  # the largest multiple of the tenure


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
    honours_constraints = counts_evaluations = takes_initial = takes_free_size = True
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
    best: Array = scratch("k", dtype=np.int64)
    best_size: Array = scratch(1, dtype=np.int64)
    # The frozen items, in a linked list for each move at which some of them thaw.
    first_due: Array = scratch("cycle", dtype=np.int64)  # each list's head, by move modulo `cycle`
    next_due: Array = scratch("n", dtype=np.int64)  # the item that follows each one in its list

    def improve(self, state: State, subset: Subset, run: Run) -> float:
        """Walk until patience runs out. Return the best score met; its items are in `best`."""
        fill(self.first_due, NO_ITEM)
        copy(subset.chosen(), self.best)
        best_score, best_move, move, self.best_size[0] = subset.score[0], 0, 0, subset.size[0]
        may_leave, may_enter = subset.movable()
        while move - best_move < self.patience and run.next_iteration():
            if not run.afford(may_leave * may_enter):
                break
            move += 1
            leaving, entering, _ = subset.best_move(state, run.random)
            if leaving != NO_ITEM:
                subset.swap(state, leaving, entering)
                phase = 1 + move // _PHASE  # its lowest set bit runs 1, 2, 1, 4, 1, 2, 1, 8
                tenure = self.tenure * min(phase & -phase, _WIDEST)
                inside, outside = self.forbid_undoing(subset, leaving, entering, move, tenure, run)
                may_leave, may_enter = may_leave - inside, may_enter - outside
            inside, outside = self.thaw(subset, move)
            may_leave, may_enter = may_leave + inside, may_enter + outside
            if is_beyond(subset.score[0], best_score, _SCORE_DRIFT):
                best_score, best_move, self.best_size[0] = subset.score[0], move, subset.size[0]
                copy(subset.chosen(), self.best)
                run.consider(state, subset)
            else:
                run.visit(state, subset)
        return float(best_score)

    @inline
    def forbid_undoing(
        self, subset: Subset, leaving: int, entering: int, move: int, tenure: int, run: Run
    ) -> tuple[int, int]:
        """Return how many chosen items, and how many others, were frozen."""
        # However small the problem, some item on each side stays free.
        self.freeze(subset, leaving, move, min(tenure, (subset.n - subset.k) // 2), run)
        self.freeze(subset, entering, move, min(tenure // 2, subset.k // 3), run)
        return 1, 1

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


@compiled
class _FreeWalk(TabuWalk):
    def forbid_undoing(  # type: ignore[override]
        self, subset: FreeSubset, leaving: int, entering: int, move: int, tenure: int, run: Run
    ) -> tuple[int, int]:
        """It freezes what the state has evicted, too. An item that changed sides was counted on
        the other one."""
        inside = outside = 0
        for item in subset.moved[: subset.moved_count[0]]:
            if subset.sides[item] != FROZEN:
                self.freeze(subset, item, move, min(tenure, subset.n // 3), run)
                inside, outside = inside + (not subset.holds(item)), outside + subset.holds(item)
        return inside, outside


def new_walk(problem: Problem, tenure: int = TENURE, patience: int | None = None) -> TabuWalk:
    n, k, tenure = problem.n, problem.k, int(min(tenure, problem.n))
    cycle = 1 << (tenure * _WIDEST).bit_length()
    patience = int(patience or 1 + k * min(k, 160) // 20)
    kind = TabuWalk if problem.min_k is None else _FreeWalk
    return allocate(kind, tenure=tenure, patience=patience, n=n, k=k, cycle=cycle)


def warm_up_moves(problem: Problem) -> int:
    """How many moves to search before a proof. Few, if there are few subsets to rule out."""
    subsets = math.comb(problem.n, min(problem.k, problem.n - problem.k, 8))
    return min(default_moves(problem), 20 + subsets // 100)


@compiled
class TabuSearch(Search):
    walk: TabuWalk
    free_moves: int  # the most swaps of a first descent, which count as no iterations

    def search(self, state: State, subset: Subset, run: Run) -> None:
        if start(state, subset, run):
            descend(state, subset, run, self.free_moves)
            self.walk_and_restart(state, subset, run)

    def walk_and_restart(self, state: State, subset: Subset, run: Run) -> None:
        """Walk from a full subset, and then from parts of the best, until the budget is spent."""
        while True:
            self.walk.improve(state, subset, run)
            if run.exhausted():
                return
            items = self.walk.best[: run.best_size()]
            copy(run.best[: len(items)], items)
            kept = run.random.below(len(items))
            run.random.draw_to_front(items, kept)
            if not build(state, subset, run, items[:kept], _RESTART_SLACK):
                return

    def search_for(self, state: State, subset: Subset, run: Run, moves: int) -> None:
        """Search as the first part of another algorithm, with at most `moves` of its budget."""
        limit = allow(run, moves)
        self.search(state, subset, run)
        run.set_limit(limit)
