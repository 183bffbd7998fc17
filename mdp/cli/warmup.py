"""`mdp warmup`."""

from typing import Annotated

import mdp

from . import options
from .constraints import ConstraintsToWarm


def warmup(
    *,
    measure: Annotated[str | None, "Default: coverage, max-sum and sum-min."] = None,
    solver: options.SolverName = "auto",
    metric: options.Metric = None,
    order: options.Order = "ranked",
    rules: ConstraintsToWarm,
    existing: Annotated[bool, "Also for existing items."] = False,
    sparse: Annotated[bool, "Also for sparse vectors."] = False,
    prices: Annotated[bool, "Also for shadow prices."] = False,
) -> None:
    """Compile ahead for one use of re-ranking, so that no request has to."""
    uses = vars(rules) | {"existing": existing, "sparse": sparse, "prices": prices}
    mdp.warmup(measure, solver=solver, metric=metric, order=order, **uses)
