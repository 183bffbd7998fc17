"""Solving many ranked lists."""

from typing import NamedTuple

import numpy as np

from mdp_problems.compiling import Kernel
from mdp_problems.compiling.arrays import Array
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.reranking.batch import RerankingBatch

from ..core.budget import Budget
from ..core.solver import BaseSolver, Solver
from ..exact import Exact
from .call import CompiledCall
from .ordering import ordering

_MOST_PADDING = 4  # times the rows, if every list were as long as the longest


class Choices(NamedTuple):
    candidates: Array  # indices into the lists laid end to end, list by list
    ranks: Array  # from 1
    unproved: int  # lists on which an exact solver ran out of budget


def solve_lists(
    lists: RerankingBatch, solver: BaseSolver, budget: Budget, reorders: bool = False
) -> Choices:
    """Solve each list as if it were alone."""
    sizes = lists.sizes
    if lists.longest * len(sizes) > _MOST_PADDING * sizes.sum():
        return _solve_by_length(lists, solver, budget, reorders)
    solver, unproved = solver.checked_for(lists), 0
    selected = np.full((len(sizes), lists.k), lists.longest)
    if isinstance(solver, Solver):  # plain Python, which wants to see each list as a problem
        for index in range(len(sizes)):
            _solve_into(selected[index : index + 1], lists[index], solver, budget)
    else:
        unproved = _solve_into(selected, lists, solver, budget)
    selected.sort(axis=1)
    if reorders and lists.k and not budget.stop_flag[0]:
        ordering(lists, solver, sizes, selected, budget.stop_flag)()
    owners, places = (selected < lists.longest).nonzero()
    chosen = lists.starts[owners] + selected[owners, places]
    return Choices(chosen, places + 1, unproved if isinstance(solver, Exact) else 0)


def _solve_by_length(
    lists: RerankingBatch, solver: BaseSolver, budget: Budget, reorders: bool
) -> Choices:
    """The long lists apart from the short ones, since each costs as much as a batch's longest."""
    is_long = _MOST_PADDING * lists.sizes > lists.longest
    chosen, ranks, unproved = [], [], 0
    for group, indices in lists.where(is_long), lists.where(~is_long):
        own = solve_lists(group, solver, budget, reorders)
        chosen.append(indices[own.candidates])
        ranks.append(own.ranks)
        unproved += own.unproved
    candidates = np.concatenate(chosen)
    order = np.searchsorted(lists.starts, candidates, "right").argsort(kind="stable")
    return Choices(candidates[order], np.concatenate(ranks)[order], unproved)


def _solve_into(selected: Array, lists: RerankingBatch, solver: BaseSolver, budget: Budget) -> int:
    if budget.stop_flag[0] or not lists.k:
        return 0
    shapes = lists.sizes * (lists.k + 1) + (lists.constraints.lengths if lists.constraints else 0)
    _, examples, shape_of = np.unique(shapes, return_index=True, return_inverse=True)
    limits = np.array([budget.iterations_for(solver, lists[index]) for index in examples])
    call = CompiledCall(lists, solver, budget, budget.seed, lists.sizes, limits[shape_of], selected)
    call()
    return call.unproved or 0


def total_value(lists: RerankingBatch, chosen: Array) -> float:
    """The sum of the lists' objectives, given the candidates that `solve_lists` chose."""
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
