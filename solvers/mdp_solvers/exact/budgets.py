"""What a proof may cost."""

import math

from mdp_problems.dispersion.distance_problem import DistanceProblem
from mdp_problems.problem import Problem

from ..core.effort import default_moves


def is_tiny(problem: Problem) -> bool:
    """Whether the plainest proof, which is the quickest to compile, fits the default budget."""
    return problem.n <= 100 and math.comb(problem.n, problem.k) <= 10**6


def default_nodes(problem: DistanceProblem) -> int:
    """The swaps of a tabu search, and then two seconds of nodes that each read k rows."""
    return default_moves(problem) + 2 * 10**9 // max(1000, problem.k * problem.distances.row_cost)
