"""Compiling ahead of the first request."""

import warnings
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import mdp
from mdp_problems.compiling import stop_interpreting

# Compiled code differs by how vectors are stored, and by whether a list has over 64 categories.
_SAMPLES = (np.float32, 1), (np.float64, 40), (np.uint8, 1), (np.bool_, 1)
_ITEMS, _K = 8, 3


def warmup(
    measure: Any = None,
    *,
    solver: Any = "auto",
    metric: str | None = None,
    order: str = "ranked",
    constraints: bool = False,
    budgets: bool = False,
    spacing: bool = False,
    relax: bool = False,
    existing: bool = False,
    sparse: bool = False,
    prices: bool = False,
) -> None:
    """Compile or load all that `diversify` and `rerank` need for one use, so that no call waits.

    That covers lists of any size, and input of any number type, as arrays or as plain lists.

    Args:
        measure: By default, both "coverage" and "max-sum".
        constraints: Whether some calls will have `include`, `exclude` or a `Quota`.
        budgets: Whether some will have a `Budget`, with or without those.
        spacing: Whether some will have `spacing` or `slots`, with or without all of those.
        relax: Whether some will have `on_infeasible="relax"`.
        existing: Whether some will have `existing`.
        sparse: Whether some will have SciPy's sparse rows as vectors.
        prices: Whether some will have `prices`.

    The other arguments are those of the calls to come.

    Example:
        >>> import mdp
        >>> mdp.warmup("coverage")
        >>> mdp.diversify([3, 2, 1], k=2, categories=["a", "a", "b"]).selected.tolist()
        [0, 2]
    """
    stop_interpreting()
    samples: list[tuple[Any, int]] = [
        (np.eye(_ITEMS, dtype=kind), width) for kind, width in _SAMPLES
    ]
    if sparse:
        from scipy.sparse import csr_array

        samples += [(csr_array(vectors), width) for vectors, width in samples]
    for name, (vectors, width), rules, shown, is_priced in product(
        ["coverage", "max-sum"] if measure is None else [measure],
        samples,
        _sample_rules(constraints, budgets, spacing, relax),
        [None, [1]] if existing else [None],
        [False, True] if prices else [False],
    ):
        categories = np.arange(_ITEMS * width).reshape(_ITEMS, width).tolist()
        objective = {"measure": name, "metric": metric, "vectors": vectors}
        marks = {"exclude": None if rules is None else [0], "existing": shown}
        with warnings.catch_warnings(action="ignore", category=mdp.RelaxedWarning):
            _rerank_sample(categories, objective | (rules or {}), marks, solver, order, is_priced)


def _sample_rules(
    constraints: bool, budgets: bool, spacing: bool, relax: bool
) -> list[dict[str, Any] | None]:
    """One of each kind that compiles apart. All but the first go with an excluded item."""
    rows = np.arange(_ITEMS)
    budget, apart = mdp.Budget(rows, at_most=rows.sum()), mdp.Spacing(rows)
    too_few = mdp.Quota(rows * 0, at_most=1)
    kinds: list[tuple[bool, dict[str, Any] | None]] = [
        (True, None),
        (constraints or spacing or relax, {}),
        (constraints, {"quotas": mdp.Quota(rows, at_most=1)}),
        (budgets, {"quotas": budget}),
        (spacing, {"spacing": apart, "quotas": budget, "slots": {1: _ITEMS - 1}}),
        (relax, {"quotas": too_few, "on_infeasible": "relax"}),
    ]
    return [rules for is_wanted, rules in kinds if is_wanted]


def _rerank_sample(
    categories: list[list[int]],
    objective: dict[str, Any],
    marks: dict[str, Any],
    solver: Any,
    order: str,
    is_priced: bool,
) -> None:
    rows = np.arange(_ITEMS)
    prices = pd.Series(rows / _ITEMS) if is_priced else None
    problem = mdp.Reranking(
        rows, _K, categories=categories, history=categories, prices=prices, **objective, **marks
    )
    mdp.Reranking(
        query=objective["vectors"][[0]], vectors=objective["vectors"], metric=objective["metric"]
    )
    # A search that runs out of time before its first step calls `value`.
    problem.value(mdp.solve(problem, solver, order=order).selected)
    # Users in turn and rising scores, so that the rows have to be grouped and sorted.
    table = pd.DataFrame({"user": rows % 2, "item": rows, "score": rows})
    items = pd.DataFrame({"item": rows, "categories": categories})
    history = table[["user", "item"]]
    by_user = {name: own and history.iloc[own] for name, own in marks.items()}
    options = objective | {"history": history, "solver": solver, "order": order, "prices": prices}
    for marked in marks, by_user:
        mdp.rerank(table, items, _K, **options, **marked)
