"""The default solver."""

from dataclasses import dataclass

from mdp_problems.core.state import State
from mdp_problems.dispersion.distance_problem import DistanceProblem
from mdp_problems.dispersion.equity import EquityProblem
from mdp_problems.dispersion.max_mean import MaxMean
from mdp_problems.dispersion.max_min import MaxMin
from mdp_problems.dispersion.radius_problem import RadiusProblem
from mdp_problems.medoids.problem import Medoids
from mdp_problems.problem import Problem
from mdp_problems.ranking.batch import RerankingBatch
from mdp_problems.ranking.measures.coverage import Coverage

from .core.solver import BaseSolver, Search
from .exact import Exact
from .exact.budgets import is_tiny
from .exact.max_min import spreads_best
from .exact.max_sum.root import with_cheap_bound
from .heuristics.drop_add import DropAdd
from .heuristics.list_search import BriefTabu
from .heuristics.memetic import Memetic
from .heuristics.sweep import Sweep
from .heuristics.tabu import Tabu

_EQUITY_TENURE = 4  # a swap moves every item's sum, so a walk seldom turns back by itself
_FEW_ITEMS = 100  # among which a memetic search nearly always finds the optimum
_MOST_KEPT = 4096  # items whose distances all fit in a search's cache


@dataclass(frozen=True)
class Auto(BaseSolver):
    """The exact solver for category coverage, for tiny `MaxSum` and `MaxMin` problems and for
    `MaxMin` with few picks in few dimensions; drop-add for other `MaxMin` on over 4,096 items;
    sweep for `Thinning`, `Covering` and `Medoids` on over 100; the memetic one for all other
    problems on distances; and tabu search for all else.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2)
        >>> mdp.solve(problem, mdp.Auto()).solver
        'exact'
    """

    name = "auto"
    honours_constraints = True

    def chosen_for(self, problem: Problem) -> BaseSolver:
        if isinstance(problem, RadiusProblem | Medoids):
            return Memetic() if problem.n <= _FEW_ITEMS else Sweep()
        if problem.min_k is not None:
            return _for_free_size(problem)
        if isinstance(problem, EquityProblem):
            return Memetic(tenure=_EQUITY_TENURE)
        if isinstance(problem, DistanceProblem):
            if is_tiny(problem) or spreads_best(problem):
                return Exact()
            is_large = problem.n > _MOST_KEPT and DropAdd.takes(problem)
            return DropAdd() if is_large else _BoundedMemetic()
        measure = problem.objective.measure if isinstance(problem, RerankingBatch) else None
        if isinstance(measure, Coverage):
            return Exact()
        return Tabu() if measure is None else BriefTabu()

    def prepare(self, problem: Problem, state: State) -> Search:
        return self.chosen_for(problem).prepare(problem, state)


def _for_free_size(problem: Problem) -> BaseSolver:
    n = problem.n
    if isinstance(problem, MaxMin):
        return Memetic(population=10, tenure=20, patience=min(3 * n, 300))
    if isinstance(problem, MaxMean):
        return Memetic(population=10, tenure=5 + n // 60, patience=n)
    return Tabu()


@dataclass(frozen=True)
class _BoundedMemetic(Memetic):
    """It also tells how near to the best a `MaxSum` subset of vectors is, if that costs little."""

    def prepare(self, problem: Problem, state: State) -> Search:
        return with_cheap_bound(super().prepare(problem, state), problem, state)
