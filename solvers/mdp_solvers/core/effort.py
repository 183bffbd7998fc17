"""Default budgets: counts of steps that take a few seconds at most, whatever the machine's clock
says, so that a seed gives the same answer everywhere."""

from mdp_problems.compiling import jitable
from mdp_problems.problem import Problem

from .run import Run

_NANOSECONDS = 5 * 10**9
FOR_RULES = 2 * 10**9  # nanoseconds on a `Meter` for the rules' steps, whose cost is unforeseeable


def affordable(cost: int) -> int:
    """How many steps of so many nanoseconds fit in a default budget."""
    return _NANOSECONDS // max(cost, 1)


def default_moves(problem: Problem) -> int:
    """How many swaps a local search makes by default."""
    return min(problem.default_moves, affordable(problem.move_cost))


@jitable
def spend(run: Run, iterations: int) -> None:
    """Count a long step as several iterations, as far as the budget has them."""
    for _ in range(iterations):
        run.next_iteration()


@jitable
def allow(run: Run, iterations: int) -> int:
    """Let a run make at most so many more iterations. Return the limit to put back afterwards."""
    limit = run.limit()
    run.set_limit(run.iterations() + min(iterations, limit - run.iterations()))
    return limit
