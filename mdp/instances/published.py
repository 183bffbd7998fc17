"""Best-known values on MDPLIB and TSPLIB. They are for reporting, and no solver reads them."""

import csv
import math
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mdp_problems.core.rounding import LOOSE_NOISE
from mdp_problems.problem import Problem
from mdp_problems.registry import PROBLEMS

from .layouts import Contents


class BestKnown(NamedTuple):
    instance: str
    n: int
    k: int
    objective: str
    value: float
    proven: bool
    source: str

    @property
    def tolerance(self) -> float:
        """How far from the exact value rounding may have put the published one."""
        if self.source.startswith("Contardo"):  # they rounded distances to whole numbers
            return 1.0 if self.source.endswith("rounded up") else 0.5
        if self.source.startswith("Spiers"):  # they used float32, unless coordinates are whole
            return (2e-7 if self.n < 30 else 3e-8) * self.value
        is_float32 = self.instance.startswith("MDG-b") and self.n == 2000
        return 0.05 if is_float32 or self.instance.startswith("GKD") else 0.005


class Namesake(str):
    """The name of a file that is called like a published instance, but holds other numbers."""


def best_known(problem: Problem) -> BestKnown | None:
    """The published value for an instance from `load_instance`, under its k and objective.

    >>> import mdp
    >>> mdp.best_known(mdp.load_instance("MDG-a_1")).value
    7833.83
    """
    if problem.constraints or len(getattr(problem, "owned", ())):
        return None
    if problem.min_k is not None or isinstance(problem.name, Namesake):
        return None
    for known in _by_instance().get(key_of(problem.name), ()):
        is_same_size = (known.n, known.k) == (problem.n, problem.k)
        if is_same_size and type(problem) is PROBLEMS[known.objective]:
            return known
    return None


def differs_from_published(name: str, contents: Contents) -> bool:
    """Whether the instance of this name is known to have other numbers."""
    known = _spreads().get(key_of(name))
    return known is not None and not math.isclose(spread_of(contents), known, rel_tol=LOOSE_NOISE)


def is_published(contents: Contents) -> bool:
    """Whether these are the numbers of a published instance, under whatever name."""
    return bool(np.isclose(spread_of(contents), list(_spreads().values()), LOOSE_NOISE, 0).any())


def spread_of(contents: Contents) -> float:
    """The mean distance, or for points the mean distance to their centre, in any item order."""
    array = contents.array
    with np.errstate(all="ignore"):
        if contents.metric:
            array = np.linalg.norm(array - array.mean(axis=0), axis=1)
        return float(array.mean())


@cache
def _spreads() -> dict[str, float]:
    return {key_of(name): float(spread) for name, spread in _rows("spreads.csv")}


def key_of(name: str) -> str:
    """A key that is the same for `MDG-a_21`, `mdg-a 21` and `MDG-a_21_n2000_m200.txt.gz`."""
    words = re.sub(r"[\W_]+", "_", name.partition(".")[0].casefold())
    return re.sub(r"_n\d+_m\d+$", "", words)


@cache
def published() -> dict[str, BestKnown]:
    """MDPLIB's values, which are for each instance's usual k and objective."""
    return {key_of(known.instance): known for known in _read("best_known.csv")}


@cache
def _by_instance() -> dict[str, list[BestKnown]]:
    found: dict[str, list[BestKnown]] = {}
    for known in *published().values(), *_read("from_proofs.csv"):
        found.setdefault(key_of(known.instance), []).append(known)
    return found


def _rows(file_name: str) -> list[list[str]]:
    with Path(__file__).with_name(file_name).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))[1:]


def _read(file_name: str) -> list[BestKnown]:
    return [
        BestKnown(name, int(n), int(k), objective, float(value), proven == "True", source)
        for name, n, k, objective, value, proven, source in _rows(file_name)
    ]
