"""The limits on a search."""

from dataclasses import dataclass, field

import numpy as np

from mdp_problems.compiling import stop_interpreting
from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.checks import number, whole_number
from mdp_problems.core.problem import Problem

from .run import UNLIMITED
from .solver import BaseSolver


@dataclass(slots=True)
class Budget:
    """Checked limits, and the flag through which a running search is told to stop."""

    seed: int = 0
    seconds: float | None = None
    iterations: int | None = None
    target: float | None = None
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

    def iterations_for(self, solver: BaseSolver, problem: Problem) -> int:
        if self.iterations is not None:
            return self.iterations
        return int(solver.default_iterations(problem)) if self.seconds is None else UNLIMITED

    @property
    def goal(self) -> float:
        """The value at which to stop: the target, less what rounding may take from a sum."""
        if self.target is None or np.isinf(self.target):
            return self.target or np.inf
        return self.target - 1e-13 * abs(self.target)

    def set_aside(self, seconds: float) -> None:
        """Leave the search this much less of a time limit."""
        if self.seconds is not None:
            self.seconds = max(0.0, self.seconds - seconds)

    def stop(self) -> None:
        self.stop_flag[0] = 1
