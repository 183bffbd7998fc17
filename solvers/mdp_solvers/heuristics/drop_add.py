"""A local search for large max-min problems."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mdp_problems.checks import number, whole_number
from mdp_problems.compiling import allocate, compiled, scratch
from mdp_problems.compiling.arrays import Array, fill
from mdp_problems.core.constraint_state import NO_ITEM
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.dispersion.farthest_point import FarthestPointState
from mdp_problems.dispersion.max_min import MaxMin
from mdp_problems.problem import Problem

from ..core.effort import affordable, spend
from ..core.run import Run
from ..core.solver import BaseSolver, Search
from ..core.space import Between, Range
from ..operators.construction import start


@dataclass(frozen=True)
class DropAdd(BaseSolver):
    """From the farthest-point picks, drop one of the closest pair and add the farthest item.

    It follows Porumbel, Hao and Glover (2011). An iteration is one such swap, which looks only at
    the items that the dropped one was nearest to. Where those are very many, as among duplicates,
    it counts as several. It takes pins and exclusions, but no quotas.

    Args:
        tenure: For how many swaps a dropped item stays out.
        wander: The share of swaps that move a random pick instead, which makes room elsewhere.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxMin.from_vectors([5, 0, 9, 1], k=2)
        >>> mdp.solve(problem, "greedy").value, mdp.solve(problem, mdp.DropAdd(tenure=1)).value
        (5.0, 9.0)
    """

    tenure: int = 20
    wander: float = 0.4

    name = "drop-add"
    honours_constraints = counts_evaluations = takes_initial = True
    space: ClassVar[dict[str, Range]] = {
        "tenure": Between(1, 100, log=True),
        "wander": Between(0.0, 1.0),
    }

    def __post_init__(self) -> None:
        whole_number("tenure", self.tenure)
        number("wander", self.wander, 0, 1)

    @staticmethod
    def takes(problem: Problem) -> bool:
        return isinstance(problem, MaxMin) and not problem.has_quotas

    def state_for(self, problem: Problem) -> State:
        return problem.greedy_state()

    def default_iterations(self, problem: Problem) -> int:
        cost = problem.drop_cost if isinstance(problem, MaxMin) else problem.move_cost
        return min(problem.default_moves, 1000 + 200 * problem.k, affordable(2 * cost))

    def prepare(self, problem: Problem, state: State) -> Search:
        if not (isinstance(problem, MaxMin) and self.takes(problem)):
            raise ValueError(f"drop-add takes only MaxMin without quotas, not this {problem}")
        cost = 2 * problem.drop_cost // problem.distances.pair_cost
        return allocate(_DropAdd, wander=float(self.wander), tenure=self.tenure, usual_effort=cost)


@compiled
class _DropAdd(Search):
    wander: float
    waiting: Array = scratch("tenure", dtype=np.int64)  # a ring of the items that were dropped last
    usual_effort: int  # the distances that the default budget allows for an iteration

    def search(self, state: FarthestPointState, subset: Subset, run: Run) -> None:  # type: ignore[override]
        spare = 0
        for item in range(subset.n):
            spare += not subset.rules.is_fixed(item)
        spare -= subset.k - subset.rules.pins()
        if not start(state, subset, run) or subset.rules.pins() == subset.k:
            return
        waiting, turn, newest = self.waiting[: min(len(self.waiting), spare)], 0, NO_ITEM
        fill(waiting, NO_ITEM)
        state.take_effort()
        while len(waiting) and run.next_iteration() and run.afford(spare):
            if run.random.uniform() < self.wander:
                leaving = self.any_pick(subset, run)
                state.drop(leaving)
                state.restore(leaving)  # it may stay, so this never lowers the value
            else:
                leaving = self.of_closest_pair(state, subset, run, newest)
                if subset.rules.is_fixed(leaving):  # the closest two are both pinned
                    run.prove()
                    return
                state.drop(leaving)
                if waiting[turn] != NO_ITEM:
                    state.restore(waiting[turn])
                waiting[turn], turn = leaving, (turn + 1) % len(waiting)
            newest = state.farthest(subset)
            if run.interrupted():
                return
            subset.swap(state, leaving, newest)
            run.consider(state, subset)
            spend(run, state.take_effort() // self.usual_effort)

    def any_pick(self, subset: Subset, run: Run) -> int:
        """A random pick that is not pinned. The pinned ones keep the first places."""
        pins = subset.rules.pins()
        return int(subset.items[pins + run.random.below(subset.k - pins)])

    def of_closest_pair(
        self, state: FarthestPointState, subset: Subset, run: Run, newest: int
    ) -> int:
        """The one of the closest two picks to drop. The newest stays if it can, since dropping
        it would only undo the last swap."""
        later, earlier = state.closest_pair()
        if not 0 <= earlier < subset.n or subset.rules.is_fixed(earlier):
            return later
        return earlier if later == newest or run.random.below(2) else later
