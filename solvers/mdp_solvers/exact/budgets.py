"""What a proof may cost, and how its phases share one budget."""

import math

from mdp_problems.compiling import jitable
from mdp_problems.core.problem import Problem
from mdp_problems.dispersion.distance_problem import DistanceProblem

from ..core.effort import default_moves
from ..core.run import Run


def is_tiny(problem: Problem) -> bool:
    """Whether the plainest proof, which is the quickest to compile, fits the default budget."""
    return problem.n <= 100 and math.comb(problem.n, problem.k) <= 10**6


def default_nodes(problem: DistanceProblem) -> int:
    """The swaps of a tabu search, and then two seconds of nodes that each read k rows."""
    return default_moves(problem) + 2 * 10**9 // max(1000, problem.k * problem.distances.row_cost)


@jitable
def allow(run: Run, iterations: int) -> int:
    """Let a run make at most so many more iterations. Return the limit to put back afterwards."""
    limit = run.limit()
    run.set_limit(run.iterations() + min(iterations, limit - run.iterations()))
    return limit
