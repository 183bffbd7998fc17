"""Variable neighbourhood search."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mdp_problems.checks import number
from mdp_problems.compiling import allocate, compiled, scratch
from mdp_problems.compiling.arrays import Array, copy
from mdp_problems.core.rounding import SUM_NOISE
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.problem import Problem

from ..core.effort import affordable
from ..core.run import Run, is_beyond
from ..core.solver import BaseSolver, Search
from ..core.space import Between, Range
from ..operators.construction import build, start
from ..operators.descent import descend


@dataclass(frozen=True)
class Vns(BaseSolver):
    """Shake the incumbent by random swaps, descend, and move there if that is no worse. Shake
    harder after each failure, and gently again after a gain (Mladenović and Hansen 1997).

    It starts from the initial or the greedy subset. An iteration is one descent.

    Args:
        largest_shake: The share of the k items that the hardest shake replaces.
        step: The share by which a shake grows after a failure, and at least one item.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2)
        >>> mdp.solve(problem, mdp.Vns(largest_shake=0.5)).selected
        array([0, 3])
    """

    largest_shake: float = 1.0
    step: float = 0.02

    name = "vns"
    honours_constraints = counts_evaluations = takes_initial = True
    space: ClassVar[dict[str, Range]] = {
        "largest_shake": Between(0.05, 1.0),
        "step": Between(0.001, 0.3, log=True),
    }

    def __post_init__(self) -> None:
        number("largest_shake", self.largest_shake, 0, 1)
        number("step", self.step, 0, 1)

    def default_iterations(self, problem: Problem) -> int:
        k = max(problem.k, 1)  # about as many swaps as an iteration makes
        return max(1, min(4 * problem.default_moves, affordable(problem.move_cost)) // k)

    def prepare(self, problem: Problem, state: State) -> Search:
        return allocate(
            _Vns,
            largest_shake=float(self.largest_shake),
            step=float(self.step),
            most_moves=affordable(problem.move_cost),
            n=problem.n,
            k=problem.k,
        )


@compiled
class _Vns(Search):
    largest_shake: float
    step: float
    most_moves: int  # of a descent
    incumbent: Array = scratch("n", dtype=np.int64)  # all items, the chosen ones first
    shaken: Array = scratch("k", dtype=np.int64)

    def search(self, state: State, subset: Subset, run: Run) -> None:
        largest = min(max(1, int(self.largest_shake * subset.k)), subset.n - subset.k)
        step = min(max(1, int(self.step * subset.k)), largest)
        score, swaps, is_full = -np.inf, 0, start(state, subset, run)
        while is_full and run.next_iteration():
            descend(state, subset, run, self.most_moves)
            has_gained = is_beyond(subset.score[0], score, SUM_NOISE)
            if subset.score[0] >= score:
                score = subset.score[0]
                copy(subset.items[: subset.n], self.incumbent)
            if run.exhausted():
                return
            swaps = step if has_gained or swaps == largest else min(swaps + step, largest)
            is_full = build(state, subset, run, self.shake(subset, run, swaps), 0.0)

    def shake(self, subset: Subset, run: Run, swaps: int) -> Array:
        """The incumbent after random swaps. `build` replaces any item that breaks a constraint."""
        chosen, others = self.incumbent[: subset.k], self.incumbent[subset.k : subset.n]
        run.random.draw_to_front(chosen, swaps)
        run.random.draw_to_front(others, swaps)
        copy(chosen, self.shaken)
        copy(others[:swaps], self.shaken)
        return self.shaken[: subset.k]
