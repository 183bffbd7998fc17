"""Tabu search."""

from dataclasses import dataclass

import numpy as np

from mdp_problems.arrays import Array, copy
from mdp_problems.checks import whole_number
from mdp_problems.jit import compiled, inline
from mdp_problems.problem import Problem
from mdp_problems.state import NO_ITEM, State
from mdp_problems.subset import Subset

from .run import Run
from .solver import BaseSolver, Search
from .steps import build

_RESTART_SLACK = 0.5


@dataclass(frozen=True)
class Tabu(BaseSolver):
    """Always make the best swap, even downhill, and forbid undoing it for a while (Glover 1989).

    It starts from the greedy subset. An iteration is one swap.

    Args:
        tenure: The most swaps for which a dropped item stays out. An added one stays in for less.
        patience: Swaps without improvement before a restart from part of the best subset.
            By default it grows with k.
    """

    tenure: int = 10
    patience: int | None = None

    name = "tabu"

    def __post_init__(self) -> None:
        whole_number("tenure", self.tenure)
        if self.patience is not None:
            whole_number("patience", self.patience)

    def default_iterations(self, problem: Problem) -> int:
        return problem.default_moves

    def prepare(self, problem: Problem, state: State) -> "TabuSearch":
        patience = self.patience or 3 + problem.k**2 // 20
        return TabuSearch(new_walk(problem, self.tenure, patience))


@compiled
class Walk:
    """One tabu search from a full subset."""

    tenure: int
    hold: int
    patience: int
    best: Array
    frozen: Array  # rows of an item and the move at which it thaws

    def improve(self, state: State, subset: Subset, run: Run) -> float:
        """Walk until patience runs out. Return the best score met; its items are in `best`."""
        # However small the problem, some item on each side stays free.
        out_tenure = min(self.tenure, (subset.n - subset.k) // 2)
        in_tenure = min(self.hold, subset.k // 2)
        copy(subset.chosen(), self.best)
        best_score, best_move, move, frozen = subset.score[0], 0, 0, 0
        while move - best_move < self.patience and run.next_iteration():
            move += 1
            leaving, entering, _ = state.best_swap(subset, run.random)
            if leaving != NO_ITEM:
                subset.swap(state, leaving, entering)
                self.freeze(frozen, leaving, move + self.draw(out_tenure, run))
                self.freeze(frozen + 1, entering, move + self.draw(in_tenure, run))
                frozen += 2
            frozen = self.update_frozen(subset, frozen, move)
            if subset.score[0] > best_score:
                best_score, best_move = subset.score[0], move
                copy(subset.chosen(), self.best)
                run.consider(state, subset)
        return float(best_score)

    @inline
    def draw(self, longest: int, run: Run) -> int:
        return min(longest, 1 + run.random.below(longest))

    @inline
    def freeze(self, row: int, item: int, until: int) -> None:
        self.frozen[row, 0], self.frozen[row, 1] = item, until

    @inline
    def update_frozen(self, subset: Subset, count: int, move: int) -> int:
        """Tell the subset which items are frozen now, and return how many are."""
        kept = 0
        for row in range(count):
            item, until = self.frozen[row, 0], self.frozen[row, 1]
            self.frozen[kept, 0], self.frozen[kept, 1] = item, until
            kept += until > move
            subset.set_frozen(item, until > move)
        return kept


def new_walk(problem: Problem, tenure: int, patience: int, hold=.5) -> Walk:
    frozen = np.empty((4 * min(tenure, problem.n) + 2, 2), np.int64)
    return Walk(int(tenure), int(tenure*hold+.5), int(patience), np.empty(problem.k, np.int64), frozen)


@compiled
class TabuSearch(Search):
    walk: Walk

    def search(self, state: State, subset: Subset, run: Run) -> None:
        start = self.walk.best[: subset.k]
        kept, slack = 0, 0.0
        while build(state, subset, run, start[:kept], slack):
            self.walk.improve(state, subset, run)
            if run.exhausted():
                return
            copy(run.best[: subset.k], start)
            kept, slack = run.random.below(subset.k), _RESTART_SLACK
            run.random.draw_to_front(start, kept)

    def search_for(self, state: State, subset: Subset, run: Run, moves: int) -> None:
        """Search as the first part of another algorithm, with at most `moves` of its budget."""
        limit = run.limit()
        run.set_limit(min(limit, run.iterations() + moves))
        self.search(state, subset, run)
        run.set_limit(limit)
