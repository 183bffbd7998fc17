"""The options of `rerank`, which `rerank_file`, `tune` and the command line share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

from mdp_problems.core.problem import Quotas
from mdp_problems.reranking.objective import MeasureChoice, ObjectiveOptions
from mdp_solvers.core.registry import as_solver

from ..tables.columns import Renamed

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True, kw_only=True)
class RerankOptions:
    """`rerank` describes them."""

    diversity: float | None = None
    measure: MeasureChoice = None
    relevance: str | None = None
    n_categories: int | str | None = None
    metric: str | None = None
    vectors: Any = None
    history: Any = None
    existing: Any = None
    include: Any = None
    exclude: Any = None
    quotas: Quotas = None
    on_infeasible: str = "raise"
    solver: Any = "auto"
    seed: int = 0
    iterations: int | None = None
    order: str = "ranked"
    columns: Renamed | None = None
    category_separator: str | None = None
    threads: int | None = None
    scheduler: Any = None
    progress: bool | None = None

    @property
    def objective(self) -> ObjectiveOptions:
        """As given, with the rest from the solver if that is a tuned file."""
        given = ObjectiveOptions(*(getattr(self, name) for name in ObjectiveOptions._fields))
        return as_solver(self.solver).objective_given(given)

    def with_objective(self, objective: ObjectiveOptions) -> "RerankOptions":
        return replace(self, **objective._asdict())


def lists_rerank_options(function: F) -> F:
    """Let `help` and editors show each option in place of a function's `**options`."""
    signature = inspect.signature(function)
    *own, _ = signature.parameters.values()
    options = [
        inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=option.default)
        for option in fields(RerankOptions)
    ]
    vars(function)["__signature__"] = signature.replace(parameters=[*own, *options])
    return function
