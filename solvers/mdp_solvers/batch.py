"""Solving many ranked lists."""

import numpy as np

from mdp_problems.arrays import Array
from mdp_problems.jit import Kernel
from mdp_problems.reranking import RankedLists
from mdp_problems.state import State
from mdp_problems.subset import Subset, new_subset

from .budget import Budget
from .job import Job
from .solver import BaseSolver, Solver


def solve_lists(lists: RankedLists, solver: BaseSolver, budget: Budget) -> tuple[Array, Array]:
    """Solve each list as if it were alone.

    Returns:
        The chosen candidates, as ascending indices into the lists laid end to end, and their
        ranks from 1.
    """
    solver, count = solver.chosen_for(lists), len(lists.sizes)
    selected = np.full((count, lists.k), lists.longest)
    if isinstance(solver, Solver):  # plain Python, which wants to see each list as a problem
        for index in range(count):
            single = lists[index]
            _solve_into(selected[index : index + 1], single, solver, budget)
    else:
        _solve_into(selected, lists, solver, budget)
    selected.sort(axis=1)
    owners, places = (selected < lists.longest).nonzero()
    return lists.starts[owners] + selected[owners, places], places + 1


def mean_value(lists: RankedLists, solver: BaseSolver, budget: Budget) -> float:
    """The mean objective that a solver reaches on these lists."""
    chosen, _ = solve_lists(lists, solver, budget)
    storage = new_subset(lists.longest, lists.k)
    return _total_value(lists.state(), storage, lists.starts, chosen) / len(lists.sizes)


@Kernel
def _total_value(state: State, storage: Subset, starts: Array, chosen: Array) -> float:
    total, done = 0.0, 0
    for index in range(len(starts) - 1):
        subset = storage.narrowed(starts[index + 1] - starts[index])
        state.begin(subset, index)
        for place in range(subset.k):
            subset.items[place] = chosen[done + place] - starts[index]
        total, done = total + state.value(subset.items[: subset.k]), done + subset.k
    return total


def _solve_into(selected: Array, lists: RankedLists, solver: BaseSolver, budget: Budget) -> None:
    if budget.stop_flag[0]:
        return
    _, examples, size_of = np.unique(lists.sizes, return_index=True, return_inverse=True)
    limits = np.array([budget.iterations_for(solver, lists[index]) for index in examples])
    Job(lists, solver, budget, budget.seed, lists.sizes, limits[size_of], selected)()
