"""Variable neighbourhood search."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mdp_problems.checks import number
from mdp_problems.compiling import allocate, compiled, inline, scratch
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
    honours_constraints = counts_evaluations = takes_initial = takes_free_size = True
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
            _Vns if problem.min_k is None else _FreeVns,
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
        largest = min(max(1, int(self.largest_shake * subset.k)), self.most_swaps(subset))
        step = min(max(1, int(self.step * subset.k)), largest)
        score, size, swaps, is_full = -np.inf, 0, 0, start(state, subset, run)
        while is_full and run.next_iteration():
            descend(state, subset, run, self.most_moves)
            has_gained = is_beyond(subset.score[0], score, SUM_NOISE)
            if subset.score[0] >= score:
                score, size = subset.score[0], subset.size[0]
                copy(subset.items[: subset.n], self.incumbent)
            if run.exhausted():
                return
            swaps = step if has_gained or swaps == largest else min(swaps + step, largest)
            is_full = build(state, subset, run, self.shake(subset, run, size, swaps), 0.0)

    @inline
    def most_swaps(self, subset: Subset) -> int:
        return subset.n - subset.k

    def shake(self, subset: Subset, run: Run, size: int, swaps: int) -> Array:
        """The incumbent after random swaps. `build` replaces any item that breaks a constraint."""
        chosen, others = self.incumbent[:size], self.incumbent[size : subset.n]
        run.random.draw_to_front(chosen, swaps)
        run.random.draw_to_front(others, swaps)
        copy(chosen, self.shaken)
        copy(others[:swaps], self.shaken)
        return self.shaken[:size]


@compiled
class _FreeVns(_Vns):
    def most_swaps(self, subset: Subset) -> int:
        return subset.n

    def shake(self, subset: Subset, run: Run, size: int, swaps: int) -> Array:
        """Random numbers of items, up to `swaps` each, leave and enter. Those that enter come
        last, so that they win a conflict."""
        chosen, others = self.incumbent[:size], self.incumbent[size : subset.n]
        added = run.random.below(min(swaps, len(others)) + 1)
        kept = min(max(size - run.random.below(swaps + 1), 0), subset.k - added)
        run.random.draw_to_front(chosen, kept)
        run.random.draw_to_front(others, added)
        copy(chosen[:kept], self.shaken)
        copy(others[:added], self.shaken[kept:])
        return self.shaken[: kept + added]
