"""Proofs for max-sum: by the concave bound where it holds, and else by each item's neighbours."""

from mdp_problems.compiling import compiled
from mdp_problems.core.subset import Subset
from mdp_problems.dispersion.max_sum import MaxSum, MaxSumState
from mdp_problems.distances.matrix import Matrix

from ...core.effort import affordable, default_moves
from ...core.run import Run
from ...core.solver import Search
from ...operators.construction import build
from ..budgets import default_nodes, is_tiny
from . import concave, neighbours
from .scores import linear_terms

_MOST_TESTED = 3000  # items of a matrix; the test takes n³ / 6 steps


def default_iterations(problem: MaxSum) -> int:
    if is_tiny(problem) or not problem.distances.traits.is_negative_type:
        return default_nodes(problem)
    return default_moves(problem) + affordable(200 + 4 * problem.distances.row_cost)


def new_search(problem: MaxSum, state: MaxSumState) -> Search:
    source = problem.distances
    # The concave bound's tolerance is for sums in which nothing cancels.
    may_cancel = min(source.lowest, linear_terms(problem).min()) < 0
    if is_tiny(problem) or may_cancel or problem.k == 1:
        return neighbours.new_search(problem, state)
    if source.traits.is_negative_type:
        return concave.new_search(problem, state)
    if isinstance(source, Matrix) and problem.size <= _MOST_TESTED:
        return _Tested(
            concave.new_search(problem, state),
            neighbours.new_search(problem, state),
            widest=float(source.highest - state.offset),
        )
    return neighbours.new_search(problem, state)


@compiled
class _Tested(Search):
    """For a matrix, which may or may not be of negative type."""

    if_so: concave.ConcaveSearch
    if_not: neighbours.NeighbourSearch
    widest: float  # of the weights

    def search(self, state: MaxSumState, subset: Subset, run: Run) -> None:  # type: ignore[override]
        run.tighten_bound(self.if_not.ceiling)
        if not build(state, subset, run, self.if_so.rounded[:0], 0.0):
            return
        if self.if_so.find_shift(state, subset, run, self.widest):
            self.if_so.prove(state, subset, run)
        else:
            self.if_not.search(state, subset, run)
