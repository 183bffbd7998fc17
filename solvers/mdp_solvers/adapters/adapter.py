"""What the adapters share: our operators, evaluation and budget for another library's loop."""

import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdp_problems.checks import whole_number
from mdp_problems.compiling.arrays import Array
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.problem import Problem
from mdp_problems.ranking.lists import ListState, objectives

from ..core.run import HUGE, UNLIMITED, Run
from ..core.solver import BudgetSpent, Search
from ..operators.generations import Generational, Generations

_GENERATIONS = 60
_global_random = threading.RLock()


@dataclass(frozen=True)
class Adapter(Generational):
    algorithm: Callable[..., Any]
    objectives: int = 1
    mutation: float = 0.6

    def __post_init__(self) -> None:
        if not callable(self.algorithm):
            raise ValueError(f"the algorithm must be a class or a function, not {self.algorithm!r}")
        if whole_number("objectives", self.objectives) > 2:
            raise ValueError(f"objectives must be 1 or 2, not {self.objectives}")
        super().__post_init__()

    def default_iterations(self, problem: Problem) -> int:
        return _GENERATIONS

    def round_length(self, problem: Problem) -> None:
        return None  # a second thread would only wait for the global random numbers

    def prepare(self, problem: Problem, state: State) -> Search:
        if self.objectives == 2 and not isinstance(state, ListState):
            raise ValueError(f"only re-ranking has two objectives, and {problem} has one")
        return AdaptedSearch(self, problem, state)

    def __str__(self) -> str:
        function = getattr(self.algorithm, "func", self.algorithm)  # of a partial
        return f"{self.name} {getattr(function, '__name__', type(function).__name__)}"


class AdaptedSearch(Generations):
    """For an algorithm of the user's, whose subsets have to be checked."""

    solver: Adapter

    def search(self, state: State, subset: Subset, run: Run) -> None:
        with _seeded_globally(run.seed):
            super().search(state, subset, run)

    def rate(self, subsets: Any) -> Array:
        """A row of objectives to maximise for each subset."""
        self.require_time()
        subsets = self.checked(subsets)
        priced = self.afford(subsets)
        values = self.values(priced)
        self.offer(priced, values)
        if len(priced) < len(subsets):
            raise BudgetSpent
        if self.solver.objectives == 2 and isinstance(self.state, ListState):
            return objectives(self.state, self.subset, priced)
        return values.clip(-HUGE, HUGE)[:, np.newaxis]

    def crossed(self, parents: Any) -> Array:
        """From mothers and fathers, two children of each couple."""
        mothers, fathers = map(self.checked, parents)
        return np.array([self.children(mothers, fathers, mutates=False) for _ in parents])

    def mutated(self, subsets: Any) -> Array:
        subsets = self.checked(subsets)
        return self.children(subsets, subsets)

    def checked(self, subsets: Any) -> Array:
        """Sorted rows of k distinct items. Compiled code would not notice any others."""
        n, k = self.subset.n, self.subset.k
        if all(np.shape(row) == (k,) for row in subsets):
            rows = np.sort(np.reshape(subsets, (-1, k)), axis=1)
            in_range = ((rows >= 0) & (rows < n) & (rows % 1 == 0)).all()
            if in_range and np.diff(rows, axis=1).all():
                return np.ascontiguousarray(rows, np.int64)
        raise ValueError(
            f"{self.solver} made something other than {k} distinct items from 0 to {n - 1}; use the"
            " given operators or, for a pymoo algorithm on real numbers, random_keys=True"
        )

    def planned_generations(self, children: int) -> int:
        """How many generations the budget allows, or the default if only time is limited."""
        allowed = min(self.run.limit(), self.evaluations_left() // children)
        return max(2, allowed if allowed < UNLIMITED // children // 2 else _GENERATIONS)

    def require_time(self) -> None:
        if self.run.stopped():
            raise BudgetSpent

    def current_members(self) -> Array:
        return self.checked(self.members())


@contextmanager
def _seeded_globally(seed: int) -> Iterator[None]:
    """The libraries' operators draw from Python's and NumPy's global generators."""
    with _global_random:
        pythons, numpys = random.getstate(), np.random.get_state()
        random.seed(int(seed))
        np.random.seed(seed % 2**32)
        try:
            yield
        finally:
            random.setstate(pythons)
            np.random.set_state(numpys)
