"""A memetic algorithm: a population whose every child is improved by tabu search."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mdp_problems.checks import number, whole_number
from mdp_problems.compiling import allocate, compiled, inline, scratch_record
from mdp_problems.compiling.arrays import Array, copy
from mdp_problems.compiling.rng import Random
from mdp_problems.core.rounding import SUM_NOISE
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.problem import Problem

from ..core.effort import default_moves
from ..core.run import Run, is_beyond
from ..core.solver import BaseSolver, Search
from ..core.space import Between, Range
from ..operators.construction import build, load
from ..operators.crossover import Breeder
from ..operators.elite_pool import ElitePool, new_elite_pool
from .tabu import TENURE, Tabu, TabuWalk, new_walk

_ROUND = 100  # a thread starts afresh after this many default budgets
_STALE_GENERATIONS = 4  # after so many without a new best score, the population is replaced


@dataclass(frozen=True)
class Memetic(BaseSolver):
    """A child has the items that two parents share and some of their others, then a tabu search.

    The scheme follows Zhou, Hao and Duval (2017). An iteration is one swap.

    Args:
        population: How many subsets are kept.
        spacing: Subsets that differ in at most this share of their items compete for one place.
        tenure: The most swaps for which a dropped item stays out, as in `Tabu`.
        patience: Swaps without improvement that end a child's search. By default it grows with k.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2)
        >>> mdp.solve(problem, mdp.Memetic(population=4)).selected
        array([0, 3])
    """

    population: int = 16
    spacing: float = 0.02
    tenure: int = TENURE
    patience: int | None = None

    name = "memetic"
    honours_constraints = counts_evaluations = takes_initial = takes_free_size = True
    space: ClassVar[dict[str, Range]] = {
        **Tabu.space,
        "population": Between(2, 100, log=True),
        "spacing": Between(0.0, 0.5),
    }

    def __post_init__(self) -> None:
        whole_number("population", self.population, 2)
        number("spacing", self.spacing, 0, 1)
        Tabu(self.tenure, self.patience)  # checks them

    def state_for(self, problem: Problem) -> State:
        return problem.rough_state()

    def default_iterations(self, problem: Problem) -> int:
        return default_moves(problem)

    def round_length(self, problem: Problem) -> int:
        return _ROUND * max(default_moves(problem), 10_000)

    def prepare(self, problem: Problem, state: State) -> Search:
        return allocate(
            _Memetic if problem.min_k is None else _FreeMemetic,
            niche_share=float(self.spacing),
            walk=new_walk(problem, self.tenure, self.patience),
            pool=new_elite_pool(problem, self.population),
            n=problem.n,
            twice_k=2 * problem.k,
        )


@compiled
class _Memetic(Search):
    niche_share: float  # subsets that differ in at most this share compete for one place
    walk: TabuWalk
    pool: ElitePool
    breeder: Breeder = scratch_record(Breeder)

    def search(self, state: State, subset: Subset, run: Run) -> None:
        pool, population = self.pool, len(self.pool.scores)
        pool.clear()
        given = children = last_record = 0  # with no items given, the first child is greedy
        record, born = -np.inf, 0
        while self.bear(state, subset, run, born, given):
            score, born = self.walk.improve(state, subset, run), born + 1
            if run.exhausted():
                return
            best = self.walk.best[: self.walk.best_size[0]]
            pool.admit(best, score, int(self.niche_share * len(best)))
            run.show_population()
            children += 1
            if is_beyond(score, record, SUM_NOISE):
                record, last_record = score, children
            elif children - last_record > _STALE_GENERATIONS * population:
                pool.clear()
                record, children = -np.inf, 0
            if children < population or pool.size[0] < 2:
                given = self.random_size(subset, run.random)
                run.random.draw_to_front(subset.items[: subset.n], given)
                copy(subset.items[:given], self.breeder.child)
            else:
                given = self.cross(run.random)

    @inline
    def random_size(self, subset: Subset, random: Random) -> int:
        return subset.k

    def bear(self, state: State, subset: Subset, run: Run, born: int, given: int) -> bool:
        """Fill the subset with the next child. The caller's starts come first."""
        if born < len(run.initial):
            return load(state, subset, run, run.initial[born])
        return build(state, subset, run, self.breeder.child[:given], 0.0)

    def current_members(self) -> Array:
        return self.pool.members[: self.pool.size[0]]

    def cross(self, random: Random) -> int:
        members, lengths, size = self.pool.members, self.pool.lengths, self.pool.size[0]
        first = random.below(size)
        second = (first + 1 + random.below(size - 1)) % size
        mother, father = members[first, : lengths[first]], members[second, : lengths[second]]
        return self.breeder.cross(mother, father, random)


@compiled
class _FreeMemetic(_Memetic):
    def random_size(self, subset: Subset, random: Random) -> int:
        """Up to twice the size that the last search ended with."""
        return 1 + random.below(min(2 * subset.size[0] + 1, subset.k))
