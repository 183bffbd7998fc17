"""One list, from a set-up and a request."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from ..compiling.arrays import Array
from ..compiling.sparse import Rows
from ..constraints.budgets import warn_of_unpriced
from ..constraints.constraints import Constraints
from ..constraints.deadline import Deadline
from ..constraints.demands import Demands
from ..constraints.quotas import Quotas
from ..constraints.relaxing import Report, missed_limits
from ..constraints.rule import Relaxation
from ..constraints.rulebook import Marked, are_among
from ..constraints.shortening import allow_shorter, shorten
from .batch import RerankingBatch
from .existing import Existing
from .explaining import explanation
from .lists import MISSING
from .objective import Objective
from .ranking import ADDED, ALL_USUAL, SHOWN, Ranking, rank, room_for
from .setup import Setup

UNMARKED = Marked()
_ONLY_LIST = np.zeros(1, np.int64)


@dataclass(slots=True)
class Request:
    """What differs from list to list.

    Attributes:
        items: The candidates, numbered as in `Marked`.
        user: A row of `tastes`, or else of the catalogue's.
    """

    items: Array
    scores: Array
    marked: Marked = UNMARKED
    user: int = MISSING
    tastes: Rows | None = None

    def rank(self, into: Ranking | None = None) -> tuple[Ranking, Array, int]:
        """Also the candidates, followed by the items of the slots; and how many are kept."""
        items, scores, standings, marked = self.items, self.scores, ALL_USUAL, self.marked
        if marked.slots or marked.existing:
            standings = np.zeros(len(items) + len(marked.slots), np.int8)
            if marked.slots:
                standings[len(items) :] = ADDED
                items = np.concatenate([items, [*marked.slots.values()]])
                scores = np.concatenate([scores, [-np.inf] * len(marked.slots)])
            if marked.existing:
                standings[are_among(items, np.sort(marked.existing))] = SHOWN
        into = into or room_for(len(items))
        into.starts[0], into.starts[1] = 0, len(items)  # `rank` reads them before it writes
        count = rank(into, into.starts, items, items, scores, standings, self.describe_score)
        return into, items, count

    def describe_score(self, row: int) -> str:
        return f"the score in row {row} is {self.scores[row]}"


class RequestedList(RerankingBatch):
    """A batch of one. If it has constraints, `settle` comes before `solve`.

    Attributes:
        order: Each candidate's index in the request; the items of the slots follow its own.
        report: What `settle` has made give way.
    """

    report: Report | None = None

    def __init__(self, setup: Setup, request: Request, objective: Objective | None = None) -> None:
        objective, marked = objective or setup.objective, request.marked
        ranking, items, count = request.rank()
        rows = ranking.rows[:count]
        self.order = ranking.order[:count]
        self.given = len(request.items)
        objective.catalogue.refuse_gaps(rows)
        existing = constraints = self.demands = None
        if marked.existing:
            shown = np.sort(np.maximum(marked.existing, MISSING))
            objective.catalogue.refuse_gaps(shown)
            existing = Existing.of(np.array([0, len(shown)]), shown, _ONLY_LIST, setup.blank)
        if setup.rulebook is not None and (setup.rulebook or marked.binds):
            self.demands, constraints = setup.rulebook.for_one(
                objective.k, rows, items[self.order], marked
            )
            allow_shorter(constraints, objective.min_k)
        prices = setup.prices_of and setup.prices_of(items[self.order])
        given = ranking.starts, rows, ranking.scores[:count], np.array([request.user], np.int64)
        super().__init__(objective, *given, constraints, existing, prices, request.tastes)

    def settle(self, deadline: Deadline) -> str:
        """Give it a feasible subset, or raise the error that says why not. Say what gave way."""
        demands: Demands | None = self.demands
        found, self.constraints, self.demands = self.constraints, None, None
        if not (demands and found):
            return ""
        if demands.is_unpriced is not None:
            warn_of_unpriced(int(demands.is_unpriced.sum()))
        self.report = self.adopt(demands, found, deadline)
        return str(self.report or "")

    def adopt(self, demands: Demands, found: Constraints, deadline: Deadline) -> Report | None:
        if not found.takes_min_k:  # as from `constrained`
            allow_shorter(found, self.objective.min_k)
        if found.leeway is None or demands.lost:
            return super().adopt(demands, found, deadline)
        relaxes = demands.on_infeasible == "relax"
        shorten(found, lambda: deadline.within(deadline.left() / 3), relaxes)
        report = super().adopt(demands, found, deadline)
        self.k = int(found.lengths[0])
        return report

    def constrained(self, include: Any = None, exclude: Any = None, quotas: Quotas = None) -> Self:
        problem = super().constrained(include, exclude, quotas)
        problem.report = None
        return problem

    def relaxed_in(self, selected: Array) -> list[Relaxation]:
        """The rules that gave way for a list with these positions."""
        if not self.report:
            return []
        given, eased = self.constraints, self.report.relaxations
        if given and given.allowances is not None:
            eased = eased + missed_limits(given, self.items_by_position()[selected])
        return [own._replace(text=own.text + self.report.doubt) for own in eased]

    def explanation(self, selected: Array, name_of: Callable[[int], Any]) -> dict[str, Any]:
        """For a list with these positions. `name_of` gives the caller's id for a position."""
        name_item = partial(_at, name_of, self.candidates)
        return explanation(
            self, self.items_by_position()[selected], name_item, self.order >= self.given
        )


def _at(name_of: Callable[[int], Any], positions: Array, item: int) -> Any:
    return name_of(positions[item])
