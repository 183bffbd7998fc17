"""A memetic algorithm: a population whose every child is improved by tabu search."""

from dataclasses import dataclass

import numpy as np

from mdp_problems.arrays import Array
from mdp_problems.checks import number, whole_number
from mdp_problems.jit import compiled
from mdp_problems.problem import Problem
from mdp_problems.state import State
from mdp_problems.subset import Subset

from .pool import Pool, new_pool
from .run import Run
from .solver import BaseSolver, Search
from .steps import build
from .tabu import Walk, new_walk

_ROUND = 100  # default budgets


@dataclass(frozen=True)
class Memetic(BaseSolver):
    """A child keeps the items that two parents share, is filled up, and goes on a tabu search.

    The scheme follows Zhou, Hao and Duval (2017). An iteration is one swap.

    Args:
        population: How many subsets are kept.
        spacing: Subsets that differ in at most this share of their items compete for one place.
        alpha: How random the filling is, as in `Grasp`.
        tenure: As in `Tabu`.
        patience: Swaps without improvement that end a child's search. By default it grows with k.
    """

    population: int = 20
    spacing: float = 0.1
    alpha: float = 0.3
    tenure: int = 10
    patience: int | None = None
    stale: int = 5
    hold: float = .5
    keep: float = 1.

    name = "memetic"

    def __post_init__(self) -> None:
        whole_number("population", self.population, 2)
        number("spacing", self.spacing, 0, 1)
        number("alpha", self.alpha, 0, 1)
        whole_number("tenure", self.tenure)
        if self.patience is not None:
            whole_number("patience", self.patience)

    def default_iterations(self, problem: Problem) -> int:
        return problem.default_moves

    def round_length(self, problem: Problem) -> int:
        return _ROUND * max(problem.default_moves, 10_000)

    def prepare(self, problem: Problem, state: State) -> Search:
        walk = new_walk(problem, self.tenure, self.patience or 3 + problem.k**2 // 20, self.hold)
        pool, child = new_pool(problem, self.population), np.empty(problem.k, np.int64)
        return _Memetic(
            float(self.keep), float(self.spacing), float(self.alpha), self.stale * self.population, walk, pool, child
        )


@compiled
class _Memetic(Search):
    keep: float
    spacing: float
    alpha: float
    most_rejections: int  # in a row, before the population counts as converged and is dropped
    walk: Walk
    pool: Pool
    inherited: Array

    def search(self, state: State, subset: Subset, run: Run) -> None:
        pool, k = self.pool, subset.k
        pool.clear()
        inherited, slack, children, rejections = 0, 0.0, 0, 0
        while build(state, subset, run, self.inherited[:inherited], slack):
            score = self.walk.improve(state, subset, run)
            if run.exhausted():
                return
            admitted = pool.admit(self.walk.best[:k], score, int(self.spacing * k))
            children, rejections = children + 1, 0 if admitted else rejections + 1
            if rejections == self.most_rejections:
                pool.clear()
                children = rejections = 0
            if children < len(pool.scores) or pool.size[0] < 2:
                inherited, slack = 0, 1.0
            else:
                inherited, slack = self.cross(run, k), self.alpha

    def cross(self, run: Run, k: int) -> int:
        """Put the items that two random members share into `inherited`, and count them."""
        pool, size = self.pool, self.pool.size[0]
        first = run.random.below(size)
        second = (first + 1 + run.random.below(size - 1)) % size
        pool.mark(pool.members[first, :k], True)
        shared = 0
        for item in pool.members[second, :k]:
            self.inherited[shared] = item
            shared += pool.marks[item] and run.random.uniform() < self.keep
        pool.mark(pool.members[first, :k], False)
        return shared
