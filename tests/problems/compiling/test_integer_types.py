"""NumPy 1.26 on Windows makes 32-bit integers by default, and kernels must not notice."""

import sys

import numba
import numpy as np
import pandas as pd

import mdp
from mdp_problems.compiling import Kernel


def with_narrow_default(function):
    def narrowed(*arguments, **options):
        made = function(*arguments, **options)
        given = [*arguments, *options.values()]
        is_stated = any(isinstance(x, np.ndarray | np.dtype | type | pd.Series) for x in given)
        is_ours = sys._getframe(1).f_globals["__name__"].startswith("mdp")
        return (
            made.astype(np.int32) if is_ours and not is_stated and made.dtype == np.int64 else made
        )

    return narrowed


def everyday_calls():
    genres, brands, vectors = list("aabbcdcd"), list("xxyyzzxy"), np.eye(8) + 0.1
    table = pd.DataFrame({"user": [1, 2] * 4, "item": range(8), "score": range(8)})
    items = pd.DataFrame({"item": range(8), "genre": genres, "brand": brands})
    rules = {"quotas": [mdp.Quota(brands, at_most=1), mdp.Budget(range(8), at_most=20)]}
    rules |= {"spacing": mdp.Spacing(brands), "existing": [7], "exclude": [0], "order": "diverse"}
    for measure in "coverage", "calibration", "max-min":
        for own in {}, rules:
            shared = {"k": 2, "vectors": vectors, "measure": measure, **own}
            mdp.diversify(range(8), categories=genres, history=genres, **shared)
            mdp.rerank(table, items, history=table, **shared)
    for problem in mdp.MaxSum, mdp.MaxMin:
        for solver in "auto", "greedy", "tabu", "memetic", "grasp", "annealing", "vns", "tdi-pso":
            own = problem.from_vectors(vectors, 3)
            own.value(mdp.solve(own, solver, iterations=2, order="diverse").selected)


def test_kernels_get_the_same_types_with_either_default(monkeypatch):
    signatures = []

    def note(kernel, *arguments, **_):
        signatures.append((kernel.function.__name__, *map(numba.typeof, arguments)))
        return kernel.function

    monkeypatch.setattr(Kernel, "version_for", note)
    everyday_calls()
    usual, signatures[:] = set(signatures), []
    for name in "array", "asarray", "arange", "full":
        monkeypatch.setattr(np, name, with_narrow_default(getattr(np, name)))
    everyday_calls()
    assert len(usual) > 20
    assert sorted({own[0] for own in set(signatures) - usual}) == []
