"""The rules of a single list that only a page has: spacing, slots and a way out."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..checks import one_of
from ..compiling.arrays import Array
from ..constraints.budgets import lacks_a_value, warn_of_unpriced
from ..constraints.constraints import InfeasibleError, listed_positions
from ..constraints.deadline import Deadline
from ..constraints.quotas import as_quotas
from ..constraints.relaxing import RelaxedWarning, dropped_slot, relax
from ..constraints.spacing import as_slots, as_spacings, reach_of
from ..problem import Problem, Quotas, Spacings


@dataclass(slots=True)
class Page:
    """The caller's rules for a list of n items. Positions are the caller's too."""

    include: list[int]
    exclude: list[int]
    quotas: Quotas
    spacing: Spacings
    existing: list[int]  # in the order in which they were shown
    relaxes: bool
    places: dict[int, int]  # by position, for the items in slots
    report: list[str]  # what has given way

    @classmethod
    def of(
        cls,
        scores: Array,
        k: int,
        include: Any,
        exclude: Any,
        quotas: Quotas,
        spacing: Spacings,
        slots: Any,
        existing: list[int],
        on_infeasible: str,
    ) -> "Page":
        relaxes = one_of("on_infeasible", on_infeasible, {"raise": False, "relax": True})
        n = len(scores)
        marked = listed_positions("include", include, n), listed_positions("exclude", exclude, n)
        page = cls(*marked, quotas, spacing, existing, relaxes, {}, [])
        wanted = {
            place: listed_positions("the items of slots", [position], n)[0]
            for place, position in sorted(as_slots(slots, k).items())
        }
        if relaxes:
            page.exclude_unpriced(scores, [x for x in wanted.values() if x not in existing])
        for place, position in wanted.items():
            page.add_slot(place, position)
        return page

    def exclude_unpriced(self, scores: Array, slotted: list[int]) -> None:
        if values := [budget.numbers(len(scores)) for budget in as_quotas(self.quotas)[1]]:
            is_eligible = scores > -np.inf
            is_eligible[slotted], is_eligible[self.exclude] = True, False
            unpriced = (is_eligible & lacks_a_value(values)).nonzero()[0].tolist()
            warn_of_unpriced(len(unpriced))
            self.exclude += unpriced

    def add_slot(self, place: int, position: int) -> None:
        is_barred = position in self.exclude or position in self.existing
        if self.relaxes and (is_barred or position in self.places):
            self.report.append(dropped_slot(place, position))
        elif self.places.setdefault(position, place) != place:
            raise InfeasibleError(
                f"item {position} is in two slots, {self.places[position]} and {place}"
            )

    def with_masked(self, order: Array, scores: Array) -> Array:
        """The ranking, and then the items in slots that it lacks. They get its lowest score."""
        masked = [x for x in self.places if scores[x] == -np.inf and x not in self.existing]
        scores[masked] = scores[order[-1]] if len(order) else 0
        return np.append(order, np.array(masked, np.int64))

    def constrain(self, problem: Problem, deadline: Deadline) -> None:
        """`Problem.constrain` with these further rules."""
        spacings, slots, shown = as_spacings(self.spacing), None, None
        if self.places:
            by_position = np.zeros(problem.n, np.int32)
            by_position[list(self.places)] = list(self.places.values())
            slots = by_position[problem.candidates]
        if self.existing:
            shown = np.array([self.existing[::-1][: reach_of(spacings)]])
        first = deadline.within(deadline.left() / 3)  # which leaves time for relaxing
        pins = [*self.include, *self.places]
        problem.set_constraints(pins, self.exclude, self.quotas, first, spacings, slots, shown)
        if (
            self.relaxes
            and problem.constraints
            and (how := relax(problem.constraints, 0, deadline))
        ):
            self.report.append(how)
        if self.report:
            message = f"no list meets the constraints, so {'; '.join(self.report)}"
            warnings.warn(message, RelaxedWarning, stacklevel=4)
        problem.require_feasible(deadline)
