"""The values that runs are judged against."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mdp_problems.checks import number
from mdp_problems.problem import Problem
from mdp_solvers.core.result import relative_gap

from ..files.tables import read_table
from ..instances import best_known
from ..instances.published import key_of
from ..tables.columns import Table
from .runs import Record

_ROUNDING = 1e-11  # relative


class Reference(NamedTuple):
    value: float
    tolerance: float  # for its rounding
    source: str

    @classmethod
    def exact(cls, value: float, source: str) -> Reference:
        return cls(value, _ROUNDING * abs(value), source)

    def worst_hit(self, lower_is_better: bool) -> float:
        """The worst value that counts as reaching it."""
        return self.value + (self.tolerance if lower_is_better else -self.tolerance)


def known_references(problems: dict[str, Problem], given: Any) -> dict[str, Reference]:
    """By label: the user's value, or else the published one, for the problems that have either."""
    references = {
        label: Reference(known.value, known.tolerance, "published")
        for label, problem in problems.items()
        if (known := best_known(problem))
    }
    if given is None:
        return references
    if isinstance(given, str | os.PathLike):
        given = _read(Path(given))
    if not hasattr(given, "items"):
        raise ValueError(f"references must map problems' labels to values; got {given!r}")
    own, unused = {}, []
    for name, value in given.items():
        labels = _labels_meant(str(name), problems)
        if not labels:
            unused.append(name)
        for label in labels:
            if label in own:
                raise ValueError(f"there are several references for {label!r}")
            if not np.isfinite(value := number(f"the reference for {label!r}", value)):
                raise ValueError(f"the reference for {label!r} is {value}")
            own[label] = Reference.exact(value, "given")
    # A table for a whole benchmark is fine, but a spare name beside a missing one is a misspelling.
    if unused and (missing := [label for label in problems if label not in own]):
        raise ValueError(
            f"the reference {unused[0]!r} names no problem, and the problem {missing[0]!r} has none"
        )
    return references | own


def _read(path: Path) -> pd.Series:
    roles = {"item": "problem", "score": "reference"}
    try:
        source, _ = read_table(path, tuple(roles), roles)
    except ValueError as error:  # without the advice on --column, which does not reach this file
        raise ValueError(str(error).partition(" (name yours")[0]) from None
    table = Table(source.name, source.frame, roles)
    return pd.Series(table.numbers("score"), table.complete("item"))


def _labels_meant(name: str, problems: Mapping[str, Problem]) -> list[str]:
    """That label, or the one instance that has this name as `load_instance` would spell it."""
    if name in problems:
        return [name]
    alike = [x for x, own in problems.items() if x == own.name and key_of(x) == key_of(name)]
    return alike if len(alike) == 1 else []


def judged(records: list[Record], is_lower: bool, known: Reference | None) -> list[Record]:
    """One problem's runs with their gaps. The best run replaces a published value that it beats."""
    sign = -1 if is_lower else 1
    values = [record["value"] for record in records if not record["error"]]
    best = Reference.exact((min if is_lower else max)(values, default=np.nan), "best run")
    reference = known or best
    lead = sign * (best.value - reference.value)
    if reference.source == "published" and lead > reference.tolerance:
        reference = best
    return against(reference, records, is_lower)


def against(reference: Reference, records: list[Record], is_lower: bool) -> list[Record]:
    sign = -1 if is_lower else 1
    least = sign * reference.worst_hit(is_lower)
    rows = []
    for record in records:
        reached = [when for when, value in record["history"] if sign * value >= least]
        gap = relative_gap(record["value"], reference.value, is_lower)
        is_beyond = sign * (record["value"] - reference.value) > reference.tolerance
        verdict = {
            "reference": reference.value,
            "reference_source": reference.source,
            "lower_is_better": is_lower,
            "gap": 0.0 if reached and not is_beyond else gap,
            "success": bool(reached),
            "time_to_target": min(reached, default=np.nan),
        }
        rows.append(record | verdict)
    return rows
