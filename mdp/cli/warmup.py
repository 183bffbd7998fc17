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
    budgets: Annotated[bool, Option("--budgets", help="Also for budgets.")] = False,
    spacing: Annotated[bool, Option("--spacing", help="Also for spacing and slots.")] = False,
    relax: Annotated[bool, Option("--relax", help="Also for relaxed constraints.")] = False,
    existing: Annotated[bool, Option("--existing", help="Also for existing items.")] = False,
    sparse: Annotated[bool, Option("--sparse", help="Also for sparse vectors.")] = False,
    prices: Annotated[bool, Option("--prices", help="Also for shadow prices.")] = False,
) -> None:
    """Compile ahead for one use of re-ranking, so that no request has to."""
    from ..warming import warmup

    warmup(
        measure,
        solver=solver,
        metric=metric,
        order=order,
        constraints=constraints,
        budgets=budgets,
        spacing=spacing,
        relax=relax,
        existing=existing,
        sparse=sparse,
        prices=prices,
    )
