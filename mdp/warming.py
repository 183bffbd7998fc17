"""Compiling ahead of the first request."""

import gc
import warnings
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.compiling import stop_interpreting
from mdp_problems.constraints.budgets import Budget
from mdp_problems.constraints.quotas import Quota
from mdp_problems.constraints.relaxing import RelaxedWarning
from mdp_problems.constraints.spacing import Spacing
from mdp_problems.ranking.single import Reranking
from mdp_solvers.running.solve import solve

from .progress import progress_bar
from .reranking.batch import rerank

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
        measure: By default, "coverage", "max-sum" and "sum-min", which are the usual defaults.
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

        samples += [(csr_array(vectors), width) for vectors, width in samples[:2]]
    # A measure may have other states after existing items, or if only relevance counts.
    settings: list[dict[str, Any]] = [{"prices": np.arange(_ITEMS) / _ITEMS if prices else None}]
    settings += [{"diversity": 0}, *[{"existing": [1]}] * existing]
    measures = ["coverage", "max-sum", "sum-min"] if measure is None else [measure]
    uses = list(product(measures, _sample_rules(constraints, budgets, spacing, relax), samples))
    with (
        progress_bar("Warming up", len(uses), None) as show,
        warnings.catch_warnings(action="ignore", category=RelaxedWarning),
    ):
        for done, (name, rules, (vectors, width)) in enumerate(uses):
            show(done)
            categories = np.arange(_ITEMS * width).reshape(_ITEMS, width).tolist()
            shared = {"measure": name, "metric": metric, "vectors": vectors, **rules}
            for setting in settings:
                _diversify_sample(categories, shared | setting, solver, order)
            _rerank_sample(categories, shared | {"solver": solver, "order": order}, existing)
    gc.collect()  # what the compiler has left, before a server forks


def _sample_rules(
    constraints: bool, budgets: bool, spacing: bool, relax: bool
) -> list[dict[str, Any]]:
    """One of each kind that compiles apart."""
    rows = np.arange(_ITEMS)
    budget, slots = Budget(rows, at_most=int(rows.sum())), {1: _ITEMS - 1}
    kinds: list[tuple[bool, dict[str, Any]]] = [
        (constraints or spacing or relax, {"quotas": Quota(rows, at_most=1)}),
        (budgets or spacing, {"quotas": budget}),
        (spacing, {"spacing": Spacing(rows), "quotas": budget, "slots": slots}),
        (relax, {"quotas": Quota(rows * 0, at_most=1), "on_infeasible": "relax"}),
    ]
    return [{}, *(rules | {"exclude": [0]} for is_wanted, rules in kinds if is_wanted)]


def _diversify_sample(
    categories: list[list[int]], options: dict[str, Any], solver: Any, order: str
) -> None:
    vectors = options["vectors"]
    Reranking(query=vectors[[0]], vectors=vectors, metric=options["metric"])
    problem = Reranking(range(_ITEMS), _K, categories=categories, history=categories, **options)
    problem.value(solve(problem, solver, order=order).selected)  # as `initial=` needs


def _rerank_sample(categories: list[list[int]], options: dict[str, Any], existing: bool) -> None:
    """Users in turn and rising scores, so that the rows have to be grouped and sorted. One thread
    keeps them in one part, since a single list is sorted without a kernel."""
    rows = np.arange(_ITEMS)
    table = pd.DataFrame({"user": rows % 2, "item": rows, "score": rows})
    items = pd.DataFrame({"item": rows, "categories": categories})
    history = table[["user", "item"]]
    rerank(table, items, _K, history=history, existing=[1] * existing, threads=1, **options)
