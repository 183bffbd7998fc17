"""`mdp warmup`."""

from typing import Annotated

from typer import Option

from . import options


def warmup(
    measure: Annotated[str | None, Option(help="Default: coverage and max-sum.")] = None,
    solver: options.SolverName = "auto",
    metric: options.Metric = None,
    order: options.Order = "ranked",
    constraints: Annotated[
        bool, Option("--constraints", help="Also for pinned or excluded items and quotas.")
    ] = False,
) -> None:
    """Compile ahead for one use of re-ranking, so that no request has to."""
    from ..warming import warmup

    warmup(measure, solver=solver, metric=metric, order=order, constraints=constraints)
