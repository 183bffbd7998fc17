"""Keeping the best few distinct subsets that a run meets."""

from collections.abc import Iterable

import numpy as np

from mdp_problems.compiling import compiled
from mdp_problems.compiling.arrays import Array
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.problem import Problem

from ..core.shortlist import NO_SHORTLIST, Shortlist
from ..operators.elite_pool import ElitePool, new_elite_pool


@compiled
class _BestFew(Shortlist):
    pool: ElitePool
    floor: Array  # one cell: the value to beat for a place

    def is_kept(self) -> bool:
        return True

    def visit(self, state: State, subset: Subset) -> None:
        items = subset.chosen()
        value = state.current_value(subset) if state.gains_are_exact() else state.value(items)
        if value > self.floor[0] and subset.rules.permits(items):
            self.offer(items, value)

    def offer(self, items: Array, value: float) -> None:
        if value > self.floor[0]:
            self.pool.admit(items, value, 0)
            if self.pool.is_full():
                self.floor[0] = np.inf
                for score in self.pool.scores:
                    self.floor[0] = min(self.floor[0], score)

    def subsets(self) -> list[Array]:
        return [self.pool.members[x, : self.pool.lengths[x]] for x in range(self.pool.size[0])]


def new_shortlist(problem: Problem, keep: int) -> Shortlist:
    if keep == 1:
        return NO_SHORTLIST
    return _BestFew(new_elite_pool(problem, keep), np.full(1, -np.inf))


def best_first(problem: Problem, subsets: Iterable[Array]) -> list[tuple[Array, float]]:
    """The distinct subsets, best first, each with its value signed so that higher is better."""
    distinct = {items.tobytes(): items for items in map(np.sort, subsets)}.values()
    rated = [(x, problem.signed(float(problem.value(problem.candidates[x])))) for x in distinct]
    if any(np.isnan(value) for _, value in rated):
        raise ValueError("the problem's value of a subset is NaN")
    return sorted(rated, key=lambda pair: -pair[1])
