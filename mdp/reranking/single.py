"""Re-ranking one list that brings its own categories or vectors."""

import inspect
from typing import Any

import numpy.typing as npt

from mdp_problems.checks import number, refuse_unknown
from mdp_problems.distances.vectors import MetricChoice
from mdp_problems.ranking.objective import MeasureChoice, ObjectiveOptions
from mdp_problems.ranking.single import Reranking
from mdp_solvers.core.result import Result
from mdp_solvers.registry import as_solver
from mdp_solvers.running.solve import solve

from ..signatures import listing

_FOR_RULES = 0.5  # of a time limit: the most that checking and relaxing them may take
_OF_THE_PROBLEM = inspect.signature(Reranking).parameters


@listing(_OF_THE_PROBLEM.values())
def diversify(
    scores: npt.ArrayLike | None = None,
    k: int = 10,
    *,
    diversity: float | None = None,
    measure: MeasureChoice = None,
    relevance: str | None = None,
    n_categories: int | str | None = None,
    metric: MetricChoice | None = None,
    solver: Any = "auto",
    seed: int = 0,
    seconds: float | None = None,
    iterations: int | None = None,
    evaluations: int | None = None,
    initial: Any = None,
    order: str = "ranked",
    **options: Any,
) -> Result:
    """Choose k of a list's items that are both relevant and varied.

    This is `solve(Reranking(...), solver)`, and those two describe the arguments. A tuned file as
    the solver also sets the objective that it was tuned for.

    The result has `relaxed` and `explain()`, as a `Page` does.

    Example:
        >>> import mdp
        >>> genres = ["Drama", "Drama", "Drama|War", "Comedy"]
        >>> mdp.diversify([0.9, 0.8, 0.7, 0.6], k=3, categories=genres).selected
        array([0, 2, 3])
    """
    if not options.keys() <= _OF_THE_PROBLEM.keys():
        refuse_unknown("diversify", options, inspect.signature(diversify).parameters)
    solver = as_solver(solver)
    given = solver.objective_given(
        ObjectiveOptions(diversity, measure, relevance, n_categories, metric)
    )
    for_rules = seconds_for_rules(seconds)
    problem = Reranking(scores, k, seconds=for_rules, **given._asdict(), **options)
    return solve(
        problem,
        solver,
        seed=seed,
        seconds=seconds,
        iterations=iterations,
        evaluations=evaluations,
        initial=initial,
        order=order,
        spent=problem.seconds,
    )


def seconds_for_rules(seconds: float | None) -> float | None:
    return None if seconds is None else _FOR_RULES * number("seconds", seconds, 0)
