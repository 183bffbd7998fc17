"""What the adapters share: our operators, our evaluation and our budget in another's loop."""

import random
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any, ClassVar

import numpy as np

from mdp_problems.checks import number, whole_number
from mdp_problems.compiling.arrays import Array
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.problem import Problem
from mdp_problems.ranking.lists import ListState, objectives

from ..core.run import UNLIMITED, Run
from ..core.solver import BaseSolver, BudgetSpent, Search
from ..core.space import Between, Range
from ..operators.crossover import Offspring, compile_offspring

_GENERATIONS = 60
_HUGE = 1e150  # in place of infinity; its square is still finite
_global_random = threading.RLock()


@dataclass(frozen=True)
class Adapter(BaseSolver):
    algorithm: Callable[..., Any]
    objectives: int = 1
    mutation: float = 0.6

    counts_evaluations = takes_initial = True
    library: ClassVar[str]  # the module that `drive` needs
    space: ClassVar[dict[str, Range]] = {"mutation": Between(0.0, 0.9)}

    def __post_init__(self) -> None:
        if not callable(self.algorithm):
            raise ValueError(f"the algorithm must be a class or a function, not {self.algorithm!r}")
        if whole_number("objectives", self.objectives) > 2:
            raise ValueError(f"objectives must be 1 or 2, not {self.objectives}")
        number("mutation", self.mutation, 0, 1)

    @abstractmethod
    def drive(self, search: AdaptedSearch) -> None:
        """Run the algorithm until it ends, or the search raises `BudgetSpent`."""

    def default_iterations(self, problem: Problem) -> int:
        return _GENERATIONS

    def round_length(self, problem: Problem) -> None:
        return None  # a second thread would only wait for the global random numbers

    def prepare(self, problem: Problem, state: State) -> Search:
        if self.objectives == 2 and not isinstance(state, ListState):
            raise ValueError(f"only re-ranking has two objectives, and {problem} has one")
        # Now, so that neither counts against a time limit.
        import_module(self.library)
        compile_offspring(state, problem.subset())
        return AdaptedSearch(self, problem.k)

    def __str__(self) -> str:
        function = getattr(self.algorithm, "func", self.algorithm)  # of a partial
        return f"{self.name} {getattr(function, '__name__', type(function).__name__)}"


class AdaptedSearch(Search):
    def __init__(self, solver: Adapter, k: int) -> None:
        self.solver = solver
        self.members: Callable[[], Any] = lambda: [range(k)]  # until `drive` says where they are

    def search(self, state: State, subset: Subset, run: Run) -> None:
        self.state, self.subset, self.run = state, subset, run
        self.offspring = Offspring(state, subset, run, self.solver.mutation)
        with _seeded_globally(run.seed), suppress(BudgetSpent):
            self.solver.drive(self)

    def rate(self, subsets: Any) -> Array:
        """A row of objectives to maximise for each subset."""
        self.require_time()
        subsets = self.checked(subsets)
        priced = self.offspring.afford(subsets)
        values = self.offspring.values(priced)
        self.offspring.offer(priced, values)
        if len(priced) < len(subsets):
            raise BudgetSpent
        if self.solver.objectives == 2 and isinstance(self.state, ListState):
            return objectives(self.state, self.subset, priced)
        return values.clip(-_HUGE, _HUGE)[:, np.newaxis]

    def crossed(self, parents: Any) -> Array:
        """From mothers and fathers, two children of each couple."""
        mothers, fathers = map(self.checked, parents)
        return np.array([self.offspring.children(mothers, fathers, mutates=False) for _ in parents])

    def mutated(self, subsets: Any) -> Array:
        subsets = self.checked(subsets)
        return self.offspring.children(subsets, subsets)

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
        """How many the budget allows, or the default number if it has only a time limit."""
        allowed = min(self.run.limit(), self.offspring.evaluations_left() // children)
        return max(2, allowed if allowed < UNLIMITED // children // 2 else _GENERATIONS)

    def require_time(self) -> None:
        if self.run.stopped():
            raise BudgetSpent

    def end_generation(self) -> None:
        self.run.show_population()
        if not (self.offspring.evaluations_left() and self.run.next_iteration()):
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
