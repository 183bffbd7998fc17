"""What the genetic algorithm and NSGA-II share: their parameters, and their place in `solve`."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import ClassVar

import numpy as np

from mdp_problems.checks import number, whole_number
from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.memory import require_memory
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.problem import Problem

from ..core.effort import affordable
from ..core.run import UNLIMITED, Run
from ..core.solver import BaseSolver, Search
from ..core.space import Between, Range
from ..operators.crossover import Offspring, compile_offspring

Rated = tuple[Array, Array]  # subsets and their values
_BYTES_PER_GENE = 1000  # with all the children bred for its place
_BARREN_GENERATIONS = 100  # without a new child, after which evaluations are left unspent


@dataclass(frozen=True)
class Evolution(BaseSolver):
    """An iteration is one generation.

    Args:
        population: How many subsets survive, and how many children compete with them.
        mutation: The chance that a child has an item replaced, and then each time another.
        generations: The budget when none is given, if it takes a few seconds at most.
    """

    population: int = 40
    mutation: float = 0.6
    generations: int = 60

    counts_evaluations = takes_initial = True
    library: ClassVar[str]  # the module that `evolve` needs
    values_per_place: ClassVar[int] = 2  # subsets rated in a generation
    space: ClassVar[dict[str, Range]] = {"mutation": Between(0.0, 0.9)}

    def __post_init__(self) -> None:
        whole_number("population", self.population, 2)
        number("mutation", self.mutation, 0, 1)
        whole_number("generations", self.generations)

    @abstractmethod
    def evolve(self, state: State, subset: Subset, offspring: Offspring) -> Iterator[Rated]:
        """Yield the founders, and then the survivors of each generation, without end."""

    def default_iterations(self, problem: Problem) -> int:
        children = self.population * self.values_per_place
        return min(self.generations, affordable(children * (problem.value_cost + 50 * problem.k)))

    def prepare(self, problem: Problem, state: State) -> Generations:
        require_memory(_BYTES_PER_GENE * self.population * problem.k, "this population")
        # Now, so that neither counts against a time limit.
        import_module(self.library)
        compile_offspring(state, problem.subset())
        return Generations(self, problem.k)


class Generations(Search):
    def __init__(self, solver: Evolution, k: int) -> None:
        self.solver = solver
        self.survivors = np.arange(k)[np.newaxis]  # of the latest generation

    def search(self, state: State, subset: Subset, run: Run) -> None:
        offspring = Offspring(state, subset, run, self.solver.mutation)
        if not offspring.evaluations_left():
            return
        priced = last_priced = 0
        for generation, values in self.solver.evolve(state, subset, offspring):
            self.survivors = generation
            offspring.offer(generation, values)
            run.show_population()
            if run.evaluations() > priced or run.evaluation_limit() == UNLIMITED:
                priced, last_priced = run.evaluations(), run.iterations()
            if run.iterations() - last_priced >= _BARREN_GENERATIONS:
                return
            if not (offspring.evaluations_left() and run.next_iteration()):
                return

    def current_members(self) -> Array:
        return self.survivors
