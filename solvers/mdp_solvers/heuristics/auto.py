"""The default solver."""

import math
from dataclasses import dataclass

from mdp_problems.core.problem import Problem
from mdp_problems.core.state import State
from mdp_problems.dispersion.distance_problem import DistanceProblem
from mdp_problems.reranking.batch import RerankingBatch
from mdp_problems.reranking.measures.coverage import Coverage

from ..core.solver import BaseSolver, Search
from ..exact import Exact
from .drop_add import DropAdd
from .list_search import BriefTabu
from .memetic import Memetic
from .tabu import Tabu

_MOST_KEPT = 4096  # items whose distances all fit in a search's cache


@dataclass(frozen=True)
class Auto(BaseSolver):
    """The exact solver for category coverage and for tiny `MaxSum` and `MaxMin` problems, the
    memetic one for larger ones, drop-add for `MaxMin` on over 4,096 items, and tabu search for
    everything else.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2)
        >>> mdp.solve(problem, mdp.Auto()).solver
        'exact'
    """

    name = "auto"
    honours_constraints = True

    def chosen_for(self, problem: Problem) -> BaseSolver:
        if isinstance(problem, DistanceProblem):
            if _is_tiny(problem):
                return Exact()
            return DropAdd() if problem.n > _MOST_KEPT and DropAdd.takes(problem) else Memetic()
        measure = problem.objective.measure if isinstance(problem, RerankingBatch) else None
        if isinstance(measure, Coverage):
            return Exact()
        return Tabu() if measure is None else BriefTabu()

    def prepare(self, problem: Problem, state: State) -> Search:
        return self.chosen_for(problem).prepare(problem, state)


def _is_tiny(problem: Problem) -> bool:
    """Whether a proof is sure to fit in the exact solver's default budget."""
    return problem.n <= 100 and math.comb(problem.n, problem.k) <= 10**6
