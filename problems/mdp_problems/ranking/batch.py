"""Many ranked lists as one problem."""

import warnings
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import numpy.typing as npt

from ..compiling.arrays import Array, greatest
from ..compiling.markers import is_plug_in
from ..compiling.sparse import Rows
from ..constraints.constraints import Constraints
from ..identity import optional_parts
from ..problem import CompiledProblem, positions
from .difference import by_difference
from .existing import Existing
from .lists import BY_QUERY, BY_TOP, Lists, ListState
from .objective import Objective
from .tastes import NO_TASTES

_NO_ROWS, _NO_PRICES, _NO_SPAN = np.empty(0, np.int64), np.empty(0), np.zeros(2, np.int64)
_NONE_SHOWN = _NO_ROWS, _NO_ROWS, _NO_ROWS
_NO_PLACES = np.zeros(1, np.int64)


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
        existing: Existing | None = None,
        prices: Array | None = None,
        tastes: Rows | None = None,
    ) -> None:
        """`users` are rows of `tastes`, or else of the catalogue's."""
        self.starts, self.rows = np.asarray(starts, np.int64), np.asarray(rows, np.int64)
        self.objective, self.scores, self.users = objective, scores, np.asarray(users, np.int64)
        self.constraints, self.existing, self.prices = constraints, existing, prices
        self.tastes = tastes
        self.n = self.longest = len(rows) if len(starts) == 2 else int(self.sizes.max())
        self.k = greatest(constraints.lengths) if constraints else min(objective.k, self.longest)

    @property
    def sizes(self) -> Array:
        return np.diff(self.starts)

    @property
    def full_length(self) -> int:
        """The most places on a list. It is k unless `min_k` has let the rules shorten them all."""
        given = self.constraints
        return self.k if given is None or given.places is None else greatest(given.places)

    @property
    def move_cost(self) -> int:
        return self.objective.measure.move_cost(self.longest, self.k)

    @property
    def value_cost(self) -> int:
        return self.objective.measure.value_cost(self.longest, self.k)

    @property
    def layout(self) -> object:
        measure = self.objective.measure
        return measure.layout if self.existing is None or measure.reads_existing else None

    def value(self, selected: npt.ArrayLike) -> float:
        if len(chosen := positions(selected, self.n)) > self.full_length:
            raise ValueError(f"a list has at most k={self.full_length} items, not {len(chosen)}")
        return super().value(chosen)

    def permits(self, selected: npt.ArrayLike) -> bool:
        given, length = self.constraints, len(positions(selected, self.n))
        if given and given.leeway is not None:
            least, most = given.leeway[0]
            if length != self.k and 0 < least <= length <= most:
                fixed = replace(given, lengths=np.array([length], np.int64), leeway=None)
                return self.bound_by(fixed).permits(selected)
        return super().permits(selected)

    def complain_of_absent_label(self, complaint: str) -> None:
        warnings.warn(complaint, stacklevel=6)  # one list may well lack a label

    def shorten_to(self, eligible: int) -> None:
        self.k = min(self.objective.k, eligible)

    def state(self) -> ListState:
        measure = self.objective.measure
        if self.existing is None or measure.reads_existing:
            return measure.state(self._lists(self.full_length))
        return by_difference(measure.state(self._lists(self.full_length + self.existing.most)))

    def rough_state(self) -> ListState:
        measure = self.objective.measure
        if self.existing is None or measure.reads_existing:
            return measure.rough_state(self._lists(self.full_length))
        return self.state()

    def _lists(self, k: int) -> Lists:
        objective, existing, prices = self.objective, self.existing, self.prices
        n = self.longest + (existing.most if existing else 0)
        tastes = self.tastes or objective.catalogue.tastes or NO_TASTES
        given = self.starts, self.rows, self.scores, self.users, tastes
        settings = k, objective.relevance_kind, objective.n_categories, objective.diversity
        shown = (existing.starts, existing.rows, existing.owners) if existing else _NONE_SHOWN
        charged = _NO_PRICES if prices is None else prices
        scratch = np.empty(n, np.int64), np.empty(n), np.empty(1)
        span = np.zeros(2, np.int64) if existing else _NO_SPAN
        order = _NO_ROWS if prices is None else np.empty(n, np.int64)
        existing_starts, existing_rows, owners = shown
        all_places = self.constraints.places if self.constraints else None
        all_places, places = (
            (_NO_ROWS, _NO_PLACES) if all_places is None else (all_places, np.zeros(1, np.int64))
        )
        further = existing_starts, existing_rows, owners, charged, all_places
        return Lists(*given, *settings, *further, *scratch, span, order, places)

    def identity_parts(self) -> list[Any]:
        objective, known = self.objective, self.rows[self.rows >= 0]
        parts = super().identity_parts()
        parts += [self.starts, self.rows, self.scores, objective.options, objective.n_categories]
        if existing := self.existing:
            shown = [existing.rows_of(index) for index in range(len(existing.owners))]
            parts.append(shown)
            known = np.concatenate([known, *shown])
        parts += objective.catalogue.identity_parts(known, self.users[self.users >= 0])
        parts += optional_parts(prices=self.prices, revised=self._is_revised() or None)
        # A measure of the user's may read the whole catalogue.
        return [*parts, objective.measure] if is_plug_in(type(objective.measure)) else parts

    def _is_revised(self) -> bool:
        """Whether a run stored in format 2 may have had another objective for these lists."""
        if self.existing is not None or self.objective.relevance_kind not in (BY_TOP, BY_QUERY):
            return self.existing is not None
        has_ties = bool((self.scores[1:] == self.scores[:-1]).any())
        return has_ties or self.objective.catalogue.has_vectors

    def __getitem__(self, index: int) -> RerankingBatch:
        return self.part(index, index + 1)

    def part(self, first: int, end: int) -> RerankingBatch:
        starts = self.starts[first : end + 1]
        return self._take(slice(first, end), slice(starts[0], starts[-1]), starts - starts[0])

    def where(self, is_kept: Array) -> tuple[RerankingBatch, Array]:
        """Some of the lists, and their candidates' indices here."""
        candidates = is_kept.repeat(self.sizes).nonzero()[0]
        starts = np.append(0, self.sizes[is_kept].cumsum())
        return self._take(is_kept, candidates, starts), candidates

    def arrays(self) -> list[Array | None]:
        """All that differs from list to list, but for the starts."""
        shown = (self.existing.starts, self.existing.rows) if self.existing else (None, None)
        tastes = (self.tastes.starts, self.tastes.values) if self.tastes else (None, None)
        own = [self.rows, self.scores, self.users, self.prices, *shown, *tastes]
        return own + self.constraints.arrays() if self.constraints else own

    def with_room(self, room: int) -> RerankingBatch:
        """For a single list: a copy whose arrays can take any of up to so many candidates, and as
        many existing items, under the same kinds of constraint."""
        only, starts = np.zeros(1, np.int64), np.array([0, room], np.int64)
        roomy = self._take(only, only.repeat(room), starts)
        roomy.k = min(self.objective.k, room)
        if roomy.constraints:
            roomy.constraints.k = roomy.constraints.lengths[0] = roomy.k
        if self.existing:
            roomy.existing = Existing(starts.copy(), only.repeat(room), only.copy())
        roomy.tastes = self.tastes and deepcopy(self.tastes)
        return roomy

    def under(self, objective: Objective) -> RerankingBatch:
        """The same lists with another objective."""
        changed = copy(self)
        changed.objective = objective
        return changed

    def bound_by(self, constraints: Constraints) -> RerankingBatch:
        """The same lists with other constraints."""
        changed = copy(self)
        changed.constraints, changed.k = constraints, greatest(constraints.lengths)
        return changed

    def at_prices(self, prices: Array | None) -> RerankingBatch:
        """The same lists with a price for each candidate."""
        changed = copy(self)
        changed.prices = prices
        return changed

    def _take(
        self, lists: Array | slice, candidates: Array | slice, starts: Array
    ) -> RerankingBatch:
        return RerankingBatch(
            self.objective,
            starts,
            self.rows[candidates],
            self.scores[candidates],
            self.users[lists],
            self.constraints and self.constraints.take(lists, candidates, starts),
            self.existing and self.existing.take(lists),
            None if self.prices is None else self.prices[candidates],
            self.tastes,
        )
