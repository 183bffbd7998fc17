"""MDPLIB's best-known values. They are for reporting, and no solver reads them."""

import csv
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mdp_problems.core.problem import Problem
from mdp_problems.core.registry import PROBLEMS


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
        is_float32 = self.instance.startswith("MDG-b") and self.n == 2000
        return 0.05 if is_float32 or self.instance.startswith("GKD") else 0.005


def best_known(problem: Problem) -> BestKnown | None:
    """The published value for an instance from `load_instance`, under its usual k and objective.

    >>> import mdp
    >>> mdp.best_known(mdp.load_instance("MDG-a_1")).value
    7833.83
    """
    known = published().get(key_of(problem.name))
    if not known or problem.constraints or type(problem) is not PROBLEMS[known.objective]:
        return None
    return known if (known.n, known.k) == (problem.n, problem.k) else None


def key_of(name: str) -> str:
    """The same for `MDG-a_21`, `mdg-a 21` and `MDG-a_21_n2000_m200.txt.gz`."""
    words = re.sub(r"[\W_]+", "_", name.partition(".")[0].casefold())
    return re.sub(r"_n\d+_m\d+$", "", words)


@cache
def published() -> dict[str, BestKnown]:
    with Path(__file__).with_name("best_known.csv").open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    return {
        key_of(name): BestKnown(name, int(n), int(k), goal, float(value), proven == "True", source)
        for name, n, k, goal, value, proven, source in rows
    }
