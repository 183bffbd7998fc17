"""Solving many ranked lists."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mdp_problems.compiling import Kernel
from mdp_problems.compiling.arrays import Array
from mdp_problems.constraints.deadline import Deadline
from mdp_problems.core.constraint_state import NO_ITEM
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.ranking.batch import RerankingBatch

from ..core.budget import SearchBudget
from ..core.solver import BaseSolver, Solver
from ..exact import Exact
from .call import CompiledCall
from .lengths import LengthChoice, Pages
from .ordering import PageOrder

_MOST_PADDING = 4  # times the rows, if every list were as long as the longest


class Choices(NamedTuple):
    candidates: Array  # indices into the lists laid end to end, list by list
    ranks: Array  # from 1
    unproved: int  # lists on which an exact solver ran out of budget
    values: Array  # of each list; 0 for one that is to choose nothing


def solve_lists(
    lists: RerankingBatch, solver: BaseSolver, budget: SearchBudget, reorders: bool = False
) -> Choices:
    """Solve each list as if it were alone."""
    sizes, constraints = lists.sizes, lists.constraints
    if constraints and constraints.leeway is not None:
        return _solve_short(lists, _BatchSearch(solver, budget, reorders))
    if lists.longest * len(sizes) > _MOST_PADDING * sizes.sum():
        # Each list costs as much as a batch's longest.
        return _solve_apart(lists, _MOST_PADDING * sizes > lists.longest, solver, budget, reorders)
    if constraints and constraints.allowances is not None:
        is_relaxed = constraints.allowances > 0  # which takes another kind of search
        if is_relaxed.any() and not is_relaxed.all():
            return _solve_apart(lists, is_relaxed, solver, budget, reorders)
    solver, unproved = solver.checked_for(lists), 0
    selected, values = np.full((len(sizes), lists.k), lists.longest, np.int64), np.zeros(len(sizes))
    if isinstance(solver, Solver):  # plain Python, which wants to see each list as a problem
        for index in range(len(sizes)):
            own = slice(index, index + 1)
            _solve_into(selected[own], values[own], lists[index], solver, budget)
    else:
        unproved = _solve_into(selected, values, lists, solver, budget)
    if lists.k and not budget.stop_flag[0]:
        selected = PageOrder(lists, solver, sizes, selected, reorders, budget.stop_flag)()
    owners, places = (selected < lists.longest).nonzero()
    chosen = lists.starts[owners] + selected[owners, places]
    return Choices(chosen, places + 1, unproved if isinstance(solver, Exact) else 0, values)


@dataclass
class _BatchSearch:
    """For `LengthChoice`. Each length gets the whole budget of a list."""

    solver: BaseSolver
    budget: SearchBudget
    reorders: bool
    unproved: int = 0  # the most in one search, which does not tell which lists they are

    def __call__(self, lists: RerankingBatch, share: float) -> Pages:
        chosen, ranks, unproved, values = solve_lists(
            lists, self.solver, self.budget, self.reorders
        )
        self.unproved = max(self.unproved, unproved)
        items, owners = np.full((len(values), lists.k), NO_ITEM), _owners(lists, chosen)
        items[owners, ranks - 1] = chosen - lists.starts[owners]
        return Pages(items, values, np.full(len(values), np.inf))

    def new_deadline(self) -> Deadline:
        return Deadline(stop_flag=self.budget.stop_flag)

    def is_spent(self) -> bool:
        return bool(self.budget.stop_flag[0])


def _solve_short(lists: RerankingBatch, search: _BatchSearch) -> Choices:
    items, values, _ = LengthChoice(lists, search, search.solver.checked_for(lists))()
    owners, places = (items != NO_ITEM).nonzero()
    chosen = lists.starts[owners] + items[owners, places]
    is_served = (items != NO_ITEM).any(axis=1)
    return Choices(chosen, places + 1, search.unproved, np.where(is_served, values, 0))


def _owners(lists: RerankingBatch, candidates: Array) -> Array:
    return np.searchsorted(lists.starts, candidates, "right") - 1


def _solve_apart(
    lists: RerankingBatch, flags: Array, solver: BaseSolver, budget: SearchBudget, reorders: bool
) -> Choices:
    """The flagged lists as one batch, and the others as another."""
    chosen, ranks, unproved, values = [], [], 0, np.empty(len(flags))
    for is_member in flags, ~flags:
        group, indices = lists.where(is_member)
        own = solve_lists(group, solver, budget, reorders)
        chosen.append(indices[own.candidates])
        ranks.append(own.ranks)
        unproved, values[is_member] = unproved + own.unproved, own.values
    candidates = np.concatenate(chosen)
    order = _owners(lists, candidates).argsort(kind="stable")
    return Choices(candidates[order], np.concatenate(ranks)[order], unproved, values)


def _solve_into(
    selected: Array, values: Array, lists: RerankingBatch, solver: BaseSolver, budget: SearchBudget
) -> int:
    if budget.stop_flag[0] or not lists.k:
        return 0
    shapes = lists.sizes * (lists.k + 1) + (lists.constraints.lengths if lists.constraints else 0)
    _, examples, shape_of = np.unique(shapes, return_index=True, return_inverse=True)
    limits = np.array([budget.iterations_for(solver, lists[index]) for index in examples], np.int64)
    call = CompiledCall(lists, solver, budget, budget.seed, lists.sizes, limits[shape_of], selected)
    call()
    values[:] = call.values
    return call.unproved or 0


def total_value(lists: RerankingBatch, chosen: Array) -> float:
    """The sum of the lists' objectives, given the candidates that `solve_lists` chose."""
    if (given := lists.constraints) and given.leeway is not None:
        lengths = np.bincount(_owners(lists, chosen), minlength=len(given.lengths))
        lists = lists.bound_by(replace(given, lengths=lengths))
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
