"""Telling whether stored work belongs to the same problems and solvers as a new call."""

import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.constraints.quotas import Quota
from mdp_problems.core.problem import Problem
from mdp_problems.dispersion.distance_problem import DistanceProblem
from mdp_problems.distances.matrix import Matrix
from mdp_problems.reranking.batch import RerankingBatch
from mdp_solvers.core.solver import Adopted, BaseSolver
from mdp_solvers.core.tuned import parameters_of

_PROBES = 50


def fingerprint(*parts: Any) -> str:
    hasher = hashlib.sha256()
    for part in _leaves(parts):
        is_array = isinstance(part, np.ndarray)
        hasher.update(np.ascontiguousarray(part).data if is_array else repr(part).encode())
    return hasher.hexdigest()[:24]


def _leaves(thing: Any) -> Iterator[Any]:
    """All that is in it, since the text of a large array or table leaves most out."""
    if isinstance(thing, pd.DataFrame | pd.Series):
        cells = pd.DataFrame(thing).apply(_plain_cells)
        yield pd.util.hash_pandas_object(cells, index=False).to_numpy()
    elif isinstance(thing, Quota):
        yield from _leaves([thing.groups, thing.at_least, thing.at_most])
    elif isinstance(thing, set | frozenset):
        yield sorted(map(repr, thing))
    elif isinstance(thing, list | tuple) or getattr(thing, "dtype", None) == np.dtype(object):
        for part in thing:
            yield from _leaves(part)
            yield ","
    else:
        yield thing


def _plain_cells(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """With collections as sorted text, since a set's order changes from process to process."""
    if cells.dtype != object:
        return cells
    return cells.map(lambda x: str(sorted(map(str, x)) if isinstance(x, set | frozenset) else x))


def problem_identity(problem: Problem) -> str:
    """Its data where we know it, and always its values on some fixed subsets."""
    rng, candidates = np.random.default_rng(0), problem.candidates
    probes = (
        rng.choice(candidates, problem.k, replace=False) for _ in range(_PROBES * bool(problem.k))
    )
    parts: list[Any] = [problem.n, problem.k, [f"{problem.value(probe):.9g}" for probe in probes]]
    if isinstance(problem, DistanceProblem):
        source = problem.distances
        parts.append(source.table if isinstance(source, Matrix) else source.metric.points)
    elif isinstance(problem, RerankingBatch):
        parts += [problem.rows, problem.scores]
    if given := problem.constraints:
        members = given.groups.members
        parts += [given.fates, given.groups.limits, members.starts, members.codes]
    return fingerprint(*parts)


def described(solver: BaseSolver) -> str:
    """Its class and parameters."""
    inner = solver.original if isinstance(solver, Adopted) else solver
    attributes = getattr(inner, "__dict__", {}).items()
    plain = {name: x for name, x in attributes if isinstance(x, str | int | float | tuple | None)}
    settings = ", ".join(f"{name}={x!r}" for name, x in (parameters_of(inner) or plain).items())
    return f"{type(inner).__name__}({settings})"


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in ("mdp-diversity", "numba", "numpy")}
