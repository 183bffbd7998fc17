"""The concave bound on all items, ahead of a proof or beside a heuristic."""

import numpy as np

from mdp_problems.compiling import allocate, compiled, jitable
from mdp_problems.compiling.arrays import Array, fill, mark
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.core.tree import Tree
from mdp_problems.dispersion.max_sum import MaxSum, MaxSumState
from mdp_problems.problem import Problem

from ...core.run import Run
from ...core.solver import Search
from ...operators.construction import start
from .relaxation import ConcaveRelaxation, new_relaxation
from .scores import linear_terms

_CHEAP = 3 * 10**8  # the most nanoseconds that the bound may take; it mostly takes a third
_SLACK = 1e-7  # the ascent ends once the bound is within this share of the relaxed score


def new_root(problem: MaxSum, state: MaxSumState) -> ConcaveRelaxation:
    return new_relaxation(linear_terms(problem), float(state.offset))


@jitable
def start_root(
    root: ConcaveRelaxation, tree: Tree, state: MaxSumState, subset: Subset, run: Run
) -> bool:
    """Give all shares to the run's subset. False if it was stopped before the slopes were known."""
    fill(root.shares, 0)
    mark(root.shares, run.best, True)
    tree.restart(subset.rules)
    root.follow(tree, subset.rules, subset.k)
    return root.compute_slopes(state.distances, run)


def with_cheap_bound(search: Search, problem: Problem, state: State) -> Search:
    """The same search, which first takes the concave bound if there is one and it costs little."""
    if not (isinstance(problem, MaxSum) and isinstance(state, MaxSumState)):
        return search
    if not problem.distances.traits.is_negative_type:
        return search
    steps = 100 + 3 * problem.k
    rows = min(problem.size, problem.k + 2 * steps)
    cost = rows * problem.size * problem.distances.pair_cost + 8 * steps * problem.size
    if cost > _CHEAP:
        return _Bounded(search, new_relaxation(np.empty(0), 0.0), allocate(Tree, n=0), steps=0)
    return _Bounded(search, new_root(problem, state), allocate(Tree, n=problem.size), steps)


@compiled
class _Bounded(Search):
    heuristic: Search
    root: ConcaveRelaxation
    tree: Tree
    steps: int  # 0 skips the bound, with no other version to compile

    def search(self, state: MaxSumState, subset: Subset, run: Run) -> None:  # type: ignore[override]
        # A subset comes first, in case the time is too short for more.
        is_started = self.steps > 0 and start(state, subset, run)
        if is_started and start_root(self.root, self.tree, state, subset, run):
            bound, _ = self.root.ascend(state.distances, run, 0.0, _SLACK, self.steps)
            run.tighten_bound(state.value_of_score(subset, bound))
        self.heuristic.search(state, subset, run)

    def current_members(self) -> Array:
        return self.heuristic.current_members()
