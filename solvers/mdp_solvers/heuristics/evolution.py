"""What the genetic algorithm and NSGA-II share: their parameters and their main loop."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from mdp_problems.checks import whole_number
from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.memory import require_memory
from mdp_problems.core.state import State
from mdp_problems.problem import Problem

from ..core.effort import affordable
from ..core.run import UNLIMITED
from ..operators.generations import Generational, Generations

Rated = tuple[Array, Array]  # subsets and their values
_BYTES_PER_GENE = 1000  # for each item of each member, counting the children bred for its place
_BARREN_GENERATIONS = 100  # so many in a row that evaluate nothing end a run on evaluations


@dataclass(frozen=True)
class Evolution(Generational):
    """An iteration is one generation.

    Args:
        population: How many subsets survive, and how many children compete with them.
        mutation: The chance that a child has an item replaced, and then each time another.
        generations: The budget when none is given, if it takes a few seconds at most.
    """

    population: int = 40
    mutation: float = 0.6
    generations: int = 60

    values_per_place: ClassVar[int] = 2  # subsets rated in a generation, for each member

    def __post_init__(self) -> None:
        whole_number("population", self.population, 2)
        super().__post_init__()
        whole_number("generations", self.generations)

    @abstractmethod
    def evolve(self, search: Generations) -> Iterator[Rated]:
        """Yield the founders, and then the survivors of each generation, without end."""

    def default_iterations(self, problem: Problem) -> int:
        children = self.population * self.values_per_place
        return min(self.generations, affordable(children * (problem.value_cost + 50 * problem.k)))

    def prepare(self, problem: Problem, state: State) -> Generations:
        require_memory(_BYTES_PER_GENE * self.population * problem.k, "this population")
        return Generations(self, problem, state)

    def drive(self, search: Generations) -> None:
        if not search.evaluations_left():
            return
        run, evaluations, last_fertile = search.run, 0, 0
        for survivors, values in self.evolve(search):
            search.members = survivors.copy
            search.offer(survivors, values)
            if run.evaluations() > evaluations or run.evaluation_limit() == UNLIMITED:
                evaluations, last_fertile = run.evaluations(), run.iterations()
            search.end_generation(is_last=run.iterations() - last_fertile >= _BARREN_GENERATIONS)
