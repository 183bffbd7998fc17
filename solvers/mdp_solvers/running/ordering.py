"""The order in which chosen items are returned."""

import numpy as np

from mdp_problems.compiling import Kernel
from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.checks import one_of
from mdp_problems.core.problem import Problem
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset

from ..core.solver import BaseSolver, Search

_IS_DIVERSE = {"ranked": False, "diverse": True}


def is_diverse(order: str) -> bool:
    return one_of("order", order, _IS_DIVERSE)


def arrange(problem: Problem, solver: BaseSolver, sizes: Array, selected: Array) -> None:
    """Reorder each list's row of chosen items, so that each adds most to those before it."""
    state = problem.state()
    _arrange_each(solver.prepare(problem, state), state, problem.subset(), sizes, selected)


@Kernel
def _arrange_each(
    search: Search, state: State, storage: Subset, sizes: Array, selected: Array
) -> None:
    guide = search.guide(state)
    for index in range(len(sizes)):
        subset, items = storage.opened(index, sizes[index]), selected[index]
        if subset.k == 0:
            continue
        state.begin(subset, index)
        subset.clear(guide)
        for place in range(subset.k):
            best, highest = place, -np.inf
            for later in range(place, subset.k):
                gain = guide.gain(subset, items[later])
                if gain > highest or (gain == highest and items[later] < items[best]):
                    best, highest = later, gain
            items[place], items[best] = items[best], items[place]
            subset.add(guide, items[place])
