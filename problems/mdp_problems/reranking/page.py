"""The rules of a single list that only a page has: spacing, slots and a way out."""

import warnings
from typing import Any

import numpy as np

from ..compiling.arrays import Array
from ..compiling.checks import one_of
from ..constraints.constraints import InfeasibleError, listed_positions
from ..constraints.relaxing import RelaxedWarning, relax
from ..constraints.spacing import as_slots, as_spacings
from ..core.problem import Problem, Quotas, Spacings


def slotted_positions(slots: Any, k: int, n: int) -> dict[int, int]:
    """The place of each position that has one."""
    places: dict[int, int] = {}
    for place, position in as_slots(slots, k).items():
        (position,) = listed_positions("the items of slots", [position], n)
        if places.setdefault(position, place) != place:
            raise InfeasibleError(
                f"item {position} is in two slots, {places[position]} and {place}"
            )
    return places


def with_masked(order: Array, scores: Array, positions: list[int]) -> Array:
    """The ranking, and then those of the positions that it lacks. They get its lowest score."""
    masked = [position for position in positions if scores[position] == -np.inf]
    scores[masked] = scores[order[-1]] if len(order) else 0
    return np.append(order, np.array(masked, np.int64))


def constrain_page(
    problem: Problem,
    include: Any,
    exclude: Any,
    quotas: Quotas,
    spacing: Spacings,
    places: dict[int, int],
    on_infeasible: str,
) -> None:
    """`Problem.constrain` with these further rules."""
    relaxes, slots = one_of("on_infeasible", on_infeasible, {"raise": False, "relax": True}), None
    if places:
        include = [*listed_positions("include", include, problem.n), *places]
        by_position = np.zeros(problem.n, np.int32)
        by_position[list(places)] = list(places.values())
        slots = by_position[problem.candidates]
    problem.set_constraints(include, exclude, quotas, as_spacings(spacing), slots)
    if relaxes and problem.constraints and (report := relax(problem.constraints, 0)):
        warnings.warn(f"no list meets the constraints, so {report}", RelaxedWarning, stacklevel=4)
    problem.require_feasible()
