"""Any loop that is written for DEAP as a solver."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from mdp_problems.checks import whole_number

from .adapter import AdaptedSearch, Adapter


@dataclass(frozen=True)
class Deap(Adapter):
    """A DEAP algorithm on subsets, with compiled evaluation.

    An iteration is `population` evaluations. The budget ends the algorithm from within the toolbox.

    Args:
        algorithm: A function of a population and a toolbox, as those in `deap.algorithms` are.
            The toolbox has `mate`, `mutate`, `evaluate` and `select`, which it may replace.
            An individual is a list of items from 0, and its fitness is always maximised.
        objectives: 2 gives it a re-ranking problem's relevance and diversity apart.
        mutation: The chance that `mutate` replaces an item, and then each time another.
        population: How many individuals it starts with.

    Example:
        >>> import mdp
        >>> from deap.algorithms import eaSimple
        >>> def simple(population, toolbox):
        ...     eaSimple(population, toolbox, cxpb=0.8, mutpb=0.5, ngen=10, verbose=False)
        >>> mdp.solve(mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2), mdp.Deap(simple)).selected
        array([0, 3])
    """

    population: int = 40

    name = "deap"
    library = "deap.tools"

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number("population", self.population, 2)

    def drive(self, search: AdaptedSearch) -> None:
        from deap import base, tools

        fitness = type("Highest", (base.Fitness,), {"weights": (1.0,) * self.objectives})
        founders = search.founders(self.population).tolist()
        population = [_Individual(items, fitness()) for items in founders]
        search.members = lambda: population
        toolbox, operators = base.Toolbox(), _Operators(search, self.population)
        for name in "clone", "mate", "mutate", "evaluate", "map":
            toolbox.register(name, getattr(operators, name))
        if self.objectives == 2:
            toolbox.register("select", tools.selNSGA2)
        else:
            toolbox.register("select", tools.selTournament, tournsize=3)
        self.algorithm(population, toolbox)


class _Individual(list[int]):
    def __init__(self, items: list[int], fitness: Any) -> None:
        super().__init__(items)
        self.fitness = fitness


class _Operators:
    def __init__(self, search: AdaptedSearch, population: int) -> None:
        self.search, self.population = search, population
        self.left = population  # the evaluations that this iteration still has

    def clone(self, individual: _Individual) -> _Individual:
        self.search.require_time()
        return _Individual(individual, deepcopy(individual.fitness))

    def mate(self, mother: _Individual, father: _Individual) -> tuple[_Individual, _Individual]:
        mother[:], father[:] = self.search.crossed([[mother], [father]])[:, 0].tolist()
        return mother, father

    def mutate(self, individual: _Individual) -> tuple[_Individual]:
        individual[:] = self.search.mutated([individual])[0].tolist()
        return (individual,)

    def evaluate(self, individual: _Individual) -> tuple[float, ...]:
        return self.evaluate_all([individual])[0]

    def map(self, function: Any, individuals: Any) -> Any:
        """`toolbox.evaluate` takes a whole generation in one call."""
        if getattr(function, "func", None) == self.evaluate:
            return self.evaluate_all(list(individuals))
        return map(function, individuals)

    def evaluate_all(self, individuals: list[_Individual]) -> list[tuple[float, ...]]:
        fitnesses: list[tuple[float, ...]] = []
        while waiting := individuals[len(fitnesses) :]:
            if not self.left:
                self.search.end_generation()
                self.left = self.population
            rated = self.search.rate(waiting[: self.left])
            self.left -= len(rated)
            fitnesses += map(tuple, rated.tolist())
        return fitnesses
