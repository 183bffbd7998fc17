"""Re-ranking one list."""

from typing import Any

import numpy.typing as npt

from mdp_problems.reranking.single import Reranking
from mdp_solvers.core.registry import as_solver, diversity_for
from mdp_solvers.core.result import Result
from mdp_solvers.running.solve import solve


def diversify(
    scores: npt.ArrayLike,
    k: int,
    *,
    diversity: float | None = None,
    solver: Any = "auto",
    seed: int = 0,
    seconds: float | None = None,
    iterations: int | None = None,
    order: str = "ranked",
    **objective: Any,
) -> Result:
    """Choose k of a list's items that are both relevant and varied.

    This is `solve(Reranking(scores, k, **objective))`: give `categories=` or `vectors=`, and any
    other argument of `Reranking`. `diversity` is 0.5 unless it is given or the solver is a tuned
    file.
    """
    solver = as_solver(solver)
    problem = Reranking(scores, k, diversity=diversity_for(solver, diversity), **objective)
    return solve(problem, solver, seed=seed, seconds=seconds, iterations=iterations, order=order)
