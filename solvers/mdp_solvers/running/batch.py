"""Solving many ranked lists."""

import numpy as np

from mdp_problems.compiling import Kernel
from mdp_problems.compiling.arrays import Array
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.reranking.batch import RerankingBatch

from ..core.budget import Budget
from ..core.solver import BaseSolver, Solver
from .call import CompiledCall
from .ordering import arrange


def solve_lists(
    lists: RerankingBatch, solver: BaseSolver, budget: Budget, reorders: bool = False
) -> tuple[Array, Array]:
    """Solve each list as if it were alone.

    Returns:
        The chosen candidates, as indices into the lists laid end to end, and their ranks from 1.
    """
    solver, count = solver.checked_for(lists), len(lists.sizes)
    selected = np.full((count, lists.k), lists.longest)
    if isinstance(solver, Solver):  # plain Python, which wants to see each list as a problem
        for index in range(count):
            _solve_into(selected[index : index + 1], lists[index], solver, budget)
    else:
        _solve_into(selected, lists, solver, budget)
    selected.sort(axis=1)
    if reorders and lists.k and not budget.stop_flag[0]:
        arrange(lists, solver, lists.sizes, selected)
    owners, places = (selected < lists.longest).nonzero()
    return lists.starts[owners] + selected[owners, places], places + 1


def total_value(lists: RerankingBatch, solver: BaseSolver, budget: Budget) -> float:
    """The sum of the objectives that a solver reaches on these lists."""
    chosen, _ = solve_lists(lists, solver, budget)
    return _total_value(lists.state(), lists.subset(), lists.starts, chosen)


@Kernel
def _total_value(state: State, storage: Subset, starts: Array, chosen: Array) -> float:
    total, done = 0.0, 0
    for index in range(len(starts) - 1):
        subset = storage.opened(index, starts[index + 1] - starts[index])
        if subset.k == 0:
            continue
        state.begin(subset, index)
        for place in range(subset.k):
            subset.items[place] = chosen[done + place] - starts[index]
        total, done = total + state.value(subset.items[: subset.k]), done + subset.k
    return total


def _solve_into(selected: Array, lists: RerankingBatch, solver: BaseSolver, budget: Budget) -> None:
    if budget.stop_flag[0] or not lists.k:
        return
    shapes = lists.sizes * (lists.k + 1) + (lists.constraints.lengths if lists.constraints else 0)
    _, examples, shape_of = np.unique(shapes, return_index=True, return_inverse=True)
    limits = np.array([budget.iterations_for(solver, lists[index]) for index in examples])
    CompiledCall(lists, solver, budget, budget.seed, lists.sizes, limits[shape_of], selected)()
