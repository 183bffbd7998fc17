"""Solvers that prove their answer, each for one kind of problem."""

from dataclasses import dataclass

from mdp_problems.core.state import State
from mdp_problems.dispersion.max_min import MaxMin, MaxMinState
from mdp_problems.dispersion.max_sum import MaxSum, MaxSumState
from mdp_problems.problem import Problem
from mdp_problems.ranking.measures.coverage import CoverageState

from ..core.solver import BaseSolver, Search
from . import coverage, max_min, max_sum


@dataclass(frozen=True)
class Exact(BaseSolver):
    """Branch and bound, for category coverage, `MaxSum` and `MaxMin`.

    An iteration is one step of a bound, or one move of the search that finds a subset to beat.
    If the budget runs out, the result is the best subset found and a valid bound.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2)
        >>> mdp.solve(problem, mdp.Exact()).optimal
        True
    """

    name = "exact"
    honours_constraints = counts_evaluations = takes_initial = True

    def default_iterations(self, problem: Problem) -> int:
        if isinstance(problem, MaxSum):
            return max_sum.default_iterations(problem)
        if isinstance(problem, MaxMin):
            return max_min.default_iterations(problem)
        return max(1000, 5_000_000 // max(problem.n, 100))

    def round_length(self, problem: Problem) -> None:
        return None

    def prepare(self, problem: Problem, state: State) -> Search:
        if isinstance(state, CoverageState):
            return coverage.new_search(problem, state)
        if isinstance(problem, MaxSum) and isinstance(state, MaxSumState):
            return max_sum.new_search(problem, state)
        if isinstance(problem, MaxMin) and isinstance(state, MaxMinState):
            return max_min.new_search(problem, state)
        raise ValueError(
            f"the exact solver takes only MaxSum, MaxMin and category coverage, not this {problem}"
        )
