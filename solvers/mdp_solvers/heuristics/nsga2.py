"""NSGA-II on pymoo, over relevance and diversity."""

from collections.abc import Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from mdp_problems.compiling.arrays import Array
from mdp_problems.ranking.lists import ListState, objectives

from ..operators.generations import Generations
from .evolution import Evolution, Rated

# A child costs far less to breed and rate than to pass through pymoo, so many are bred for each.
_LITTER = 20
_NEAR_INFINITY = 1e300  # replaces infinite values, so that crowding distances stay finite


@dataclass(frozen=True)
class Nsga2(Evolution):
    """Deb and others (2002). pymoo ranks and selects the survivors; breeding is compiled.

    In `solve` it returns the subset that is best for the problem's λ. A problem with one objective
    is ranked by that alone. The parameters are `Evolution`'s.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2)
        >>> mdp.solve(problem, mdp.Nsga2(generations=5)).selected
        array([0, 3])
    """

    name = "nsga2"
    library = "pymoo.algorithms.moo.nsga2"
    values_per_place = _LITTER + 1

    def evolve(self, search: Generations) -> Iterator[Rated]:
        from pymoo.algorithms.moo.nsga2 import NSGA2
        from pymoo.core.population import Population
        from pymoo.core.problem import Problem
        from pymoo.core.termination import NoTermination
        from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting

        def costs(subsets: Array) -> Array:
            if isinstance(search.state, ListState):
                return -objectives(search.state, search.subset, subsets)
            finite = search.values(subsets).clip(-_NEAR_INFINITY, _NEAR_INFINITY)
            return -finite.repeat(2).reshape(-1, 2)

        def best_new(subsets: Array, known: Array) -> Any:
            """The subsets on the first fronts, with one for each pair of costs not yet `known`."""
            points = costs(subsets := search.afford(subsets))
            distinct, firsts = np.unique(points.view(complex), return_index=True)
            is_new = ~np.isin(distinct, known.view(complex))
            fresh = firsts[is_new] if is_new.any() else firsts[:1]  # with none, pymoo would stop
            fresh = search.rng.permutation(fresh)
            fronts = NonDominatedSorting().do(points[fresh], n_stop_if_ranked=self.population)
            kept = fresh[np.concatenate(fronts)[: self.population]]
            return Population.new(X=subsets[kept], F=points[kept])

        def mate(problem: Any, parents: Any, count: int, **_: Any) -> Any:
            subsets, points, ranks, crowding = parents.get("X", "F", "rank", "crowding")
            standing = np.lexsort((-crowding, ranks))
            duels = search.rng.integers(len(subsets), size=(2, _LITTER * count, 2))
            return best_new(search.children(*subsets[standing[duels.min(axis=2)]]), points)

        founders = search.founders(self.population)
        algorithm = NSGA2(
            self.population, mating=SimpleNamespace(do=mate), eliminate_duplicates=False
        )
        seed = int(search.rng.integers(2**63))
        algorithm.setup(Problem(search.subset.k, n_obj=2), termination=NoTermination(), seed=seed)
        algorithm.tell(best_new(founders, np.empty((0, 2))))
        while True:
            yield (survivors := algorithm.pop.get("X")), search.values(survivors)
            algorithm.tell(algorithm.ask())
