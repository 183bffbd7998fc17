"""Re-ranking one list."""

import inspect
from collections.abc import Mapping
from typing import Any, Never

import numpy.typing as npt

from mdp_problems.checks import number, refuse_unknown
from mdp_problems.problem import Quotas, Spacings
from mdp_problems.ranking.objective import MeasureChoice, ObjectiveOptions
from mdp_problems.ranking.single import Reranking
from mdp_solvers.core.result import Result
from mdp_solvers.registry import as_solver
from mdp_solvers.running.solve import solve

_FOR_RULES = 0.5  # of a time limit: the most that checking and relaxing them may take


def diversify(
    scores: npt.ArrayLike | None = None,
    k: int = 10,
    *,
    query: npt.ArrayLike | None = None,
    categories: Any = None,
    vectors: npt.ArrayLike | None = None,
    diversity: float | None = None,
    measure: MeasureChoice = None,
    relevance: str | None = None,
    metric: str | None = None,
    n_categories: int | str | None = None,
    history: Any = None,
    existing: Any = None,
    prices: npt.ArrayLike | None = None,
    include: Any = None,
    exclude: Any = None,
    quotas: Quotas = None,
    spacing: Spacings = None,
    slots: Mapping[int, int] | None = None,
    on_infeasible: str = "raise",
    category_separator: str | None = None,
    solver: Any = "auto",
    seed: int = 0,
    seconds: float | None = None,
    iterations: int | None = None,
    evaluations: int | None = None,
    initial: Any = None,
    order: str = "ranked",
    **unknown: Never,
) -> Result:
    """Choose k of a list's items that are both relevant and varied.

    This is `solve(Reranking(...), solver)`, and those two describe the arguments. A tuned file as
    the solver also sets the objective that it was tuned for.

    Example:
        >>> import mdp
        >>> genres = ["Drama", "Drama", "Drama|War", "Comedy"]
        >>> mdp.diversify([0.9, 0.8, 0.7, 0.6], k=3, categories=genres).selected
        array([0, 2, 3])
    """
    if unknown:
        refuse_unknown("diversify", unknown, inspect.signature(diversify).parameters)
    solver = as_solver(solver)
    given = ObjectiveOptions(diversity, measure, relevance, n_categories, metric)
    diversity, measure, relevance, n_categories, metric = solver.objective_given(given)
    problem = Reranking(
        scores,
        k,
        query=query,
        categories=categories,
        vectors=vectors,
        diversity=diversity,
        measure=measure,
        relevance=relevance,
        metric=metric,
        n_categories=n_categories,
        history=history,
        existing=existing,
        prices=prices,
        include=include,
        exclude=exclude,
        quotas=quotas,
        spacing=spacing,
        slots=slots,
        on_infeasible=on_infeasible,
        category_separator=category_separator,
        seconds=None if seconds is None else _FOR_RULES * number("seconds", seconds, 0),
    )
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
