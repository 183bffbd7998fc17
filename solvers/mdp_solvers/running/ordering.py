"""The order in which chosen items are returned."""

from collections.abc import Callable
from functools import partial

import numpy as np

from mdp_problems.checks import one_of
from mdp_problems.compiling import Kernel
from mdp_problems.compiling.arrays import Array, for_kernel
from mdp_problems.constraints.arranging import arrange
from mdp_problems.constraints.deadline import Deadline
from mdp_problems.constraints.layout import Layout
from mdp_problems.constraints.states import state_of
from mdp_problems.core.meter import new_meter
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.dispersion.distance_problem import DistanceProblem
from mdp_problems.problem import Problem

from ..core.solver import BaseSolver, Search
from ..heuristics.greedy import Greedy
from ..heuristics.kennard_stone import KennardStone

_IS_DIVERSE = {"ranked": False, "diverse": True}
_FOR_LAYOUT = 0.1  # of a time limit


def is_diverse(order: str) -> bool:
    return one_of("order", order, _IS_DIVERSE)


def is_picked_in_order(problem: Problem, solver: BaseSolver) -> bool:
    """Whether the solver's own order is the diverse one. With k = n, greedy picks nothing."""
    is_searched = isinstance(problem, DistanceProblem) and problem.k < problem.size
    return solver.picks_in_diverse_order and (is_searched or isinstance(solver, KennardStone))


def laid_out(problem: Problem, items: Array, found: Array, seconds: float | None) -> Array:
    """The positions of some items, as near to their order as the constraints allow.

    `found` is another order, as `arrange` takes it, and `seconds` the limit of the whole call.
    """
    if problem.constraints and problem.constraints.has_layout:
        found = found if set(found.tolist()) == set(items.tolist()) else items
        items, found = np.array([items], np.int64), np.array([found], np.int64)
        deadline = Deadline(None if seconds is None else _FOR_LAYOUT * seconds)
        arrange(problem.constraints, items, found, deadline)
        items = items[0]
    return np.asarray(problem.candidates[items])


class PageOrder:
    """Puts each list's row of chosen items in the order in which it is returned, as often as a
    search fills `found`. A row may end in numbers beyond its list."""

    def __init__(
        self,
        lists: Problem,
        solver: BaseSolver,
        sizes: Array,
        found: Array,
        reorders: bool,
        stop_flag: Array,
    ) -> None:
        self.found, self.selected = found, np.empty_like(found)
        self.constraints, self.stop_flag = lists.constraints, stop_flag
        self.reorder = self.layout = None
        if reorders:
            self.reorder = ordering(lists, solver, sizes, self.selected, stop_flag)
        if self.constraints and self.constraints.has_layout:
            self.layout = state_of(Layout, self.constraints, Deadline(stop_flag=stop_flag).meter())

    def __call__(self) -> Array:
        selected = self.selected
        selected[:] = self.found
        selected.sort()
        if self.reorder:
            self.reorder()
        if self.layout and self.constraints:
            deadline = Deadline(stop_flag=self.stop_flag)
            arrange(self.constraints, selected, self.found, deadline, self.layout)
        return selected


def ordering_of_one(
    problem: Problem, solver: BaseSolver, items: Array, stop_flag: Array
) -> Callable[[], bool]:
    """The same for the items of one problem."""
    if not isinstance(problem, DistanceProblem):
        sizes = np.array([len(problem.candidates)], np.int64)
        return ordering(problem, solver, sizes, items[np.newaxis], stop_flag)
    # The other items play no part, and a row of distances to them all would cost n / k times more.
    places, sizes = np.arange(len(items)), np.array([len(items)], np.int64)
    order_places = ordering(problem.among(items), Greedy(), sizes, places[np.newaxis], stop_flag)

    def order_items() -> bool:
        is_done = order_places()
        items[:] = items[places]
        return is_done

    return order_items


def ordering(
    problem: Problem, solver: BaseSolver, sizes: Array, selected: Array, stop_flag: Array
) -> Callable[[], bool]:
    """A call, compiled by now, that reorders each list's row of chosen items so that each adds
    most to those before it. It returns False if it was stopped first."""
    state, subset = problem.state(), problem.subset(new_meter(stop_flag=for_kernel(stop_flag)))
    arguments = solver.prepare(problem, state), state, subset, sizes, selected
    return partial(_arrange_each.version_for(*arguments), *arguments)


@Kernel
def _arrange_each(
    search: Search, state: State, storage: Subset, sizes: Array, selected: Array
) -> bool:
    guide = search.guide(state)
    for index in range(len(sizes)):
        subset, items = storage.opened(index, sizes[index]), selected[index]
        if subset.k == 0:
            continue
        state.begin(subset, index)
        subset.clear(guide)
        for place in range(subset.k - 1):
            if subset.is_interrupted():
                return False
            best, highest = place, -np.inf
            for later in range(place, subset.k):
                gain = guide.gain(subset, items[later])
                if gain > highest or (gain == highest and items[later] < items[best]):
                    best, highest = later, gain
            items[place], items[best] = items[best], items[place]
            subset.add(guide, items[place])
    return True
