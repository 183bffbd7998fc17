"""Solvers that prove their answer, each for one kind of problem."""

from dataclasses import dataclass

from mdp_problems.coverage import CoverageState
from mdp_problems.problem import Problem
from mdp_problems.state import State

from ..solver import BaseSolver, Search
from . import coverage


@dataclass(frozen=True)
class Exact(BaseSolver):
    """Branch and bound, for category coverage. An iteration is one bound computed.

    If the budget runs out, the result is the best subset found and a valid bound.
    """

    name = "exact"

    def default_iterations(self, problem: Problem) -> int:
        return max(1000, 5_000_000 // max(problem.n, 100))

    def round_length(self, problem: Problem) -> None:
        return None

    def prepare(self, problem: Problem, state: State) -> Search:
        if isinstance(state, CoverageState):
            return coverage.new_search(problem, state)
        raise ValueError(f"the exact solver takes only category coverage, not this {problem}")
