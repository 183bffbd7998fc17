"""Recognising the runs and studies that were stored in format 1.

Its keys hashed all of a built-in solver and of a `MaxSum` or `MaxMin`, but only samples of other
input. A key of such input could be another's, so it is not trusted.
"""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from mdp_problems.compiling.markers import is_plug_in
from mdp_problems.dispersion.distance_problem import DistanceProblem
from mdp_problems.distances.matrix import Matrix
from mdp_problems.problem import Problem
from mdp_solvers.core.solver import Adopted, BaseSolver
from mdp_solvers.core.tuned_file import TunedSolver

from ..instances import best_known
from .identity import described
from .runs import Record
from .store import Store

_PROBES = 50


class Format1Runs:
    """Those of one problem, under the limits and target in `terms`."""

    def __init__(self, store: Store, problem: Problem, terms: dict[str, Any]) -> None:
        self.store, self.limits = store, {name: terms[name] for name in ("seconds", "iterations")}
        can_match = (
            store.has_format_1
            and (terms["evaluations"], terms["clock"]) == (None, "wall")
            and (terms["target"] is None) == (best_known(problem) is None)
        )
        self.problem_key = _problem_key(problem) if can_match else None

    def get(self, label: str, solver: BaseSolver, seed: int) -> Record | None:
        if not (self.problem_key and _is_built_in(solver)):
            return None
        record = self.store.get(_key([self.problem_key, described(solver), seed, self.limits]))
        # The name, which decides on a published target, was not hashed.
        return record if record and record["problem"] == label else None


def study_key(
    problems: list[Problem], solver: BaseSolver, iterations: int | None, seed: int
) -> str | None:
    keys = list(map(_problem_key, problems))
    is_whole = all(keys) and _is_built_in(solver)
    return _key([*keys, described(solver), iterations, seed]) if is_whole else None


def _is_built_in(solver: BaseSolver) -> bool:
    return not (is_plug_in(type(solver)) or isinstance(solver, Adopted | TunedSolver))


def _problem_key(problem: Problem) -> str | None:
    if is_plug_in(type(problem)) or not isinstance(problem, DistanceProblem):
        return None
    if problem.min_k is not None:  # format 1 had no free sizes
        return None
    source, rng = problem.distances, np.random.default_rng(0)
    is_dense = isinstance(source, Matrix) or source.is_dense
    if problem.constraints or problem.existing is not None or not is_dense:
        return None
    if problem.size < problem.n:  # zero vectors, which misled the searches of that time
        return None
    probes = (rng.choice(problem.candidates, problem.k, replace=False) for _ in range(_PROBES))
    values = [f"{problem.value(probe):.9g}" for probe in probes]
    data = source.table if isinstance(source, Matrix) else source[:]
    return _key([problem.n, problem.k, values, data])


def _key(parts: list[Any]) -> str:
    hasher = hashlib.sha256()
    for piece in _pieces(parts):
        hasher.update(piece)
    return hasher.hexdigest()[:24]


def _pieces(thing: Any) -> Iterable[Any]:
    if isinstance(thing, list):
        for part in thing:
            yield from _pieces(part)
            yield b"','"
    elif isinstance(thing, np.ndarray):
        yield np.ascontiguousarray(thing).data
    else:
        yield repr(thing).encode()
