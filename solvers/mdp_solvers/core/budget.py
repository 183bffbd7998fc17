"""The limits on a search."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from mdp_problems.checks import number, whole_number
from mdp_problems.compiling import stop_interpreting
from mdp_problems.compiling.arrays import Array
from mdp_problems.problem import Problem

from .run import UNLIMITED
from .solver import BaseSolver

_TARGET_ROUNDING = 1e-13  # relative; a sum may miss the target by this much and still reach it


@dataclass(slots=True)
class SearchBudget:
    """Checked limits, and the flag through which a running search is told to stop."""

    seed: int = 0
    seconds: float | None = None
    iterations: int | None = None
    target: float | None = None
    evaluations: int | None = None
    clock: Callable[[], float] = time.perf_counter  # what `seconds` are counted on
    stop_flag: Array = field(default_factory=lambda: np.zeros(1, np.int64))

    def __post_init__(self) -> None:
        self.seed = whole_number("seed", self.seed, 0) % 2**63
        if self.seconds is not None:
            self.seconds = number("seconds", self.seconds, 0)
            stop_interpreting()
        if self.iterations is not None:
            self.iterations = min(whole_number("iterations", self.iterations, 0), UNLIMITED)
        if self.target is not None:
            self.target = number("target", self.target)
        if self.evaluations is not None:
            self.evaluations = min(whole_number("evaluations", self.evaluations), UNLIMITED - 1)

    @property
    def is_default(self) -> bool:
        return self.seconds is None and self.iterations is None and self.evaluations is None

    def iterations_for(self, solver: BaseSolver, problem: Problem) -> int:
        if self.evaluations is not None:
            if not solver.counts_evaluations:
                raise ValueError(
                    f"the solver {solver} does not count evaluations; its search must call"
                    " run.afford, and its class set counts_evaluations = True"
                )
            # The iterations are limited too, or a search that evaluates nothing would never end.
            return min(self.evaluations, UNLIMITED if self.iterations is None else self.iterations)
        if self.iterations is not None:
            return self.iterations
        return int(solver.default_iterations(problem)) if self.seconds is None else UNLIMITED

    def goal_for(self, problem: Problem) -> float:
        """The target, signed so that higher is better, less an allowance for rounding."""
        if self.target is None or problem.has_rough_values:
            return np.inf
        target: float = problem.signed(self.target)
        return target if np.isinf(target) else target - _TARGET_ROUNDING * abs(target)

    def set_aside(self, seconds: float) -> None:
        """Leave the search this much less of a time limit."""
        if self.seconds is not None:
            self.seconds = max(0.0, self.seconds - seconds)

    def stop(self) -> None:
        self.stop_flag[0] = 1
