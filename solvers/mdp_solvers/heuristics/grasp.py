"""GRASP with path relinking."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mdp_problems.checks import number, whole_number
from mdp_problems.compiling import allocate, compiled, scratch
from mdp_problems.compiling.arrays import Array, copy, mark
from mdp_problems.core.constraint_state import NO_ITEM
from mdp_problems.core.free_subset import FreeSubset
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.problem import Problem

from ..core.effort import affordable
from ..core.run import Run
from ..core.solver import BaseSolver, Search
from ..core.space import Between, Range
from ..operators.construction import build, load
from ..operators.descent import descend
from ..operators.elite_pool import ElitePool, new_elite_pool


@dataclass(frozen=True)
class Grasp(BaseSolver):
    """Greedy randomised construction, descent, then a path to an elite subset (Resende, Ribeiro).

    An iteration is all three. The first construction is purely greedy, and the caller's starts
    take the place of the first ones.

    Args:
        alpha: Each pick is random among those within this share of the gains' range from the best.
        elite: How many subsets are kept to relink with.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2)
        >>> mdp.solve(problem, mdp.Grasp(alpha=0.2)).selected
        array([0, 3])
    """

    alpha: float = 0.4
    elite: int = 10

    name = "grasp"
    honours_constraints = counts_evaluations = takes_initial = takes_free_size = True
    space: ClassVar[dict[str, Range]] = {
        "alpha": Between(0.0, 1.0),
        "elite": Between(1, 50, log=True),
    }

    def __post_init__(self) -> None:
        number("alpha", self.alpha, 0, 1)
        whole_number("elite", self.elite)

    def default_iterations(self, problem: Problem) -> int:
        # Two constructions and descents, and a path on which each step prices up to k² swaps.
        k = max(problem.k, 1)
        cost = 2 * k * problem.move_cost + k * k * max(k, problem.move_cost // problem.n) // 3
        return max(1, min(problem.default_moves // k, affordable(cost)))

    def prepare(self, problem: Problem, state: State) -> Search:
        pool, moves = new_elite_pool(problem, self.elite), affordable(problem.move_cost)
        kind = _Grasp if problem.min_k is None else _FreeGrasp
        return allocate(kind, alpha=float(self.alpha), most_moves=moves, pool=pool, k=problem.k)


@compiled
class _Grasp(Search):
    alpha: float
    most_moves: int  # of a descent
    pool: ElitePool
    waypoint: Array = scratch("k", dtype=np.int64)  # the best subset on a path

    def search(self, state: State, subset: Subset, run: Run) -> None:
        self.pool.clear()
        while self.construct(state, subset, run) and run.next_iteration():
            descend(state, subset, run, self.most_moves)
            elite = self.pool.size[0]
            self.pool.admit(subset.chosen(), subset.score[0], 0)
            if elite:
                member = run.random.below(elite)
                guide = self.pool.members[member, : self.pool.lengths[member]]
                if self.relink(state, subset, run, guide):
                    descend(state, subset, run, self.most_moves)
                    self.pool.admit(subset.chosen(), subset.score[0], 0)
            if run.exhausted():
                return

    def construct(self, state: State, subset: Subset, run: Run) -> bool:
        done = run.iterations()
        if done < len(run.initial):
            return load(state, subset, run, run.initial[done])
        return build(state, subset, run, self.waypoint[:0], self.alpha if done else 0.0)

    def relink(self, state: State, subset: Subset, run: Run, guide: Array) -> bool:
        """Swap towards `guide`, and go back to the best subset on the way, if there is one."""
        mark(self.pool.marks, guide, True)
        best_score, size = -np.inf, 0
        for left in range(self.steps_to(subset, guide), 1, -1):
            if not run.afford(left * left):
                break
            leaving, entering = self.step_towards(state, subset, guide)
            if leaving == NO_ITEM or run.stopped():
                break
            subset.swap(state, leaving, entering)
            if subset.score[0] > best_score:
                best_score, size = subset.score[0], subset.size[0]
                copy(subset.chosen(), self.waypoint)
                run.consider(state, subset)
        mark(self.pool.marks, guide, False)
        return best_score > -np.inf and build(state, subset, run, self.waypoint[:size], 0.0)

    def steps_to(self, subset: Subset, guide: Array) -> int:
        lacking = 0
        for item in guide:
            lacking += not subset.holds(item)
        return lacking

    def step_towards(self, state: State, subset: Subset, guide: Array) -> tuple[int, int]:
        best_leaving, best_entering, best_gain = NO_ITEM, NO_ITEM, -np.inf
        for leaving in subset.chosen():
            if not self.pool.marks[leaving] and not subset.is_interrupted():
                for entering in guide:
                    if not subset.holds(entering) and subset.rules.allows(leaving, entering):
                        gain = state.swap_gain(subset, leaving, entering)
                        if gain > best_gain:
                            best_leaving, best_entering, best_gain = leaving, entering, gain
        return best_leaving, best_entering


@compiled
class _FreeGrasp(_Grasp):
    """Its path adds or drops one item at a time."""

    def steps_to(self, subset: Subset, guide: Array) -> int:
        return int(2 * _Grasp.steps_to(self, subset, guide) + subset.size[0] - len(guide))

    def step_towards(self, state: State, subset: FreeSubset, guide: Array) -> tuple[int, int]:  # type: ignore[override]
        best_leaving, best_entering, best_gain = NO_ITEM, NO_ITEM, -np.inf
        for item in range(subset.n):
            if subset.holds(item) != self.pool.marks[item] and not subset.is_interrupted():
                leaving, entering = subset.flip_of(item)
                gain = state.move_gain(subset, leaving, entering)
                if gain > best_gain:
                    best_leaving, best_entering, best_gain = leaving, entering, gain
        return best_leaving, best_entering
