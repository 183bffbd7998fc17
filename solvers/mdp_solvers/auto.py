"""The default solver."""

from dataclasses import dataclass

from mdp_problems.coverage import Coverage
from mdp_problems.problem import Problem
from mdp_problems.reranking import RankedLists
from mdp_problems.state import State

from .exact import Exact
from .solver import BaseSolver, Search
from .tabu import Tabu


@dataclass(frozen=True)
class Auto(BaseSolver):
    """The exact solver for category coverage, and tabu search for everything else."""

    name = "auto"

    def chosen_for(self, problem: Problem) -> BaseSolver:
        if isinstance(problem, RankedLists) and isinstance(problem.objective.measure, Coverage):
            return Exact()
        return Tabu()

    def prepare(self, problem: Problem, state: State) -> Search:
        return self.chosen_for(problem).prepare(problem, state)
