"""A genetic algorithm on DEAP."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdp_problems.compiling.arrays import Array

from ..operators.generations import Generations
from .evolution import Evolution, Rated


@dataclass(slots=True)
class _Individual:
    items: Array
    fitness: Any


@dataclass(frozen=True)
class Genetic(Evolution):
    """Binary tournaments, and survival of the best among parents and children.

    It uses none of DEAP's operators that draw from the global `random`, and no `creator`, so it
    shares no state with the caller or with other threads. The parameters are `Evolution`'s.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2)
        >>> mdp.solve(problem, mdp.Genetic(generations=5)).selected
        array([0, 3])
    """

    name = "genetic"
    library = "deap.tools"

    def evolve(self, search: Generations) -> Iterator[Rated]:
        from deap import base, tools

        fitness = type("Highest", (base.Fitness,), {"weights": (1.0,)})

        def born(generation: Array) -> list[_Individual]:
            generation = search.afford(generation)
            rated = zip(generation, search.values(generation).tolist(), strict=True)
            return [_Individual(items, fitness((value,))) for items, value in rated]

        def winners() -> Array:
            duels = search.rng.integers(len(population), size=(self.population, 2)).tolist()
            won = (tools.selBest([population[a], population[b]], 1)[0] for a, b in duels)
            return np.array([individual.items for individual in won])

        population = born(search.founders(self.population))
        while True:
            generation = np.array([individual.items for individual in population])
            yield generation, np.array([individual.fitness.wvalues[0] for individual in population])
            children = _novel(search.children(winners(), winners()), generation)
            population = tools.selBest(population + born(children), self.population)


def _novel(children: Array, parents: Array) -> Array:
    """The children without any that repeats a parent or an earlier child."""
    known = {row.tobytes() for row in parents}
    firsts = {row.tobytes(): index for index, row in enumerate(children)}
    return children[[index for key, index in firsts.items() if key not in known]]
