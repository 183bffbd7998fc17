"""The values that runs are judged against."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mdp_problems.compiling.checks import number
from mdp_problems.core.problem import Problem
from mdp_solvers.core.result import relative_gap

from ..instances import best_known
from ..instances.published import key_of
from .runs import Record

_ROUNDING = 1e-11  # relative


class Reference(NamedTuple):
    value: float
    tolerance: float  # for its rounding
    source: str

    def worst_hit(self, problem: Problem) -> float:
        """The worst value that counts as reaching it."""
        return self.value - float(problem.signed(self.tolerance))


def known_references(problems: dict[str, Problem], given: Any) -> dict[str, Reference]:
    """By label: the user's value, or else the published one, for the problems that have either."""
    references = {
        label: Reference(known.value, known.tolerance, "published")
        for label, problem in problems.items()
        if (known := best_known(problem))
    }
    if given is None:
        return references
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
            own[label] = Reference(value, _ROUNDING * abs(value), "given")
    # A table for a whole benchmark is fine, but a spare name beside a missing one is a misspelling.
    if unused and (missing := [label for label in problems if label not in own]):
        raise ValueError(
            f"the reference {unused[0]!r} names no problem, and the problem {missing[0]!r} has none"
        )
    return references | own


def _labels_meant(name: str, problems: Mapping[str, Problem]) -> list[str]:
    """That label, or the one instance that has this name as `load_instance` would spell it."""
    if name in problems:
        return [name]
    alike = [x for x, own in problems.items() if x == own.name and key_of(x) == key_of(name)]
    return alike if len(alike) == 1 else []


def judged(problem: Problem, records: list[Record], known: Reference | None) -> list[Record]:
    """One problem's runs with their gaps. The best run replaces a published value that it beats."""
    values = [record["value"] for record in records if not record["error"]]
    best = max(values, key=problem.signed, default=np.nan)
    reference = known or Reference(best, _ROUNDING * abs(best), "best run")
    lead = problem.signed(best - reference.value)
    if reference.source == "published" and lead > reference.tolerance:
        reference = Reference(best, _ROUNDING * abs(best), "best run")
    least, is_lower = problem.signed(reference.worst_hit(problem)), problem.lower_is_better
    rows = []
    for record in records:
        reached = [when for when, value in record["history"] if problem.signed(value) >= least]
        gap = relative_gap(record["value"], reference.value, is_lower)
        is_beyond = problem.signed(record["value"] - reference.value) > reference.tolerance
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
