"""Many ranked lists as one problem."""

from copy import copy

import numpy as np
import numpy.typing as npt

from ..compiling.arrays import Array
from ..constraints.constraints import Constraints
from ..core.problem import CompiledProblem, positions
from .lists import Lists, ListState
from .objective import Objective


class RerankingBatch(CompiledProblem):
    """Lists laid end to end, each best first and none empty, to be solved in one compiled loop.

    Towards a solver that is sizing its workspace, it is a problem as large as the longest list.
    """

    def __init__(
        self,
        objective: Objective,
        starts: Array,
        rows: Array,
        scores: Array,
        users: Array,
        constraints: Constraints | None = None,
    ) -> None:
        self.objective, self.starts, self.rows, self.scores = objective, starts, rows, scores
        self.users, self.constraints = users, constraints
        self.n = self.longest = len(rows) if len(starts) == 2 else int(self.sizes.max())
        self.k = int(constraints.lengths.max()) if constraints else min(objective.k, self.longest)

    @property
    def sizes(self) -> Array:
        return np.diff(self.starts)

    @property
    def move_cost(self) -> int:
        return self.objective.measure.move_cost(self.longest, self.k)

    @property
    def value_cost(self) -> int:
        return self.objective.measure.value_cost(self.longest, self.k)

    @property
    def layout(self) -> object:
        return self.objective.measure.layout

    def value(self, selected: npt.ArrayLike) -> float:
        if len(chosen := positions(selected, self.n)) > self.k:
            raise ValueError(f"a list has at most k={self.k} items, not {len(chosen)}")
        return super().value(chosen)

    def shorten_to(self, eligible: int) -> None:
        self.k = min(self.objective.k, eligible)

    def state(self) -> ListState:
        return self.objective.measure.state(self._lists())

    def rough_state(self) -> ListState:
        return self.objective.measure.rough_state(self._lists())

    def _lists(self) -> Lists:
        objective, n = self.objective, self.longest
        return Lists(
            starts=self.starts,
            all_rows=self.rows,
            all_scores=self.scores,
            users=self.users,
            k=self.k,
            kind=objective.relevance_kind,
            n_categories=objective.n_categories,
            diversity=objective.diversity,
            rows=np.empty(n, np.int64),
            relevance=np.empty(n),
            weight=np.empty(1),
        )

    def __getitem__(self, index: int) -> "RerankingBatch":
        return self.part(index, index + 1)

    def part(self, first: int, end: int) -> "RerankingBatch":
        starts = self.starts[first : end + 1]
        return self._take(slice(first, end), slice(starts[0], starts[-1]), starts - starts[0])

    def where(self, is_kept: Array) -> tuple["RerankingBatch", Array]:
        """Some of the lists, and their candidates' indices here."""
        candidates = is_kept.repeat(self.sizes).nonzero()[0]
        starts = np.append(0, self.sizes[is_kept].cumsum())
        return self._take(is_kept, candidates, starts), candidates

    def under(self, objective: Objective) -> "RerankingBatch":
        """The same lists with another objective."""
        changed = copy(self)
        changed.objective = objective
        return changed

    def _take(
        self, lists: Array | slice, candidates: Array | slice, starts: Array
    ) -> "RerankingBatch":
        return RerankingBatch(
            self.objective,
            starts,
            self.rows[candidates],
            self.scores[candidates],
            self.users[lists],
            self.constraints and self.constraints.take(lists, candidates, starts),
        )
