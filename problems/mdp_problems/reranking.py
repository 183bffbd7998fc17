"""Re-ranking: f(S) = (1 − λ) · relevance(S) + λ · diversity(S)."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from . import plugins
from .arrays import Array
from .categories import Categories
from .checks import number, numeric_array, one_of, whole_number
from .constraints.constraints import Constraints
from .lists import MISSING, RELEVANCES, Lists, ListState
from .measure import BaseMeasure, Catalogue
from .measures.calibration import Calibration
from .measures.coverage import Coverage
from .measures.facility_location import FacilityLocation
from .measures.herfindahl import Herfindahl
from .measures.log_det import LogDet
from .measures.mean_distance import MeanDistance
from .measures.min_distance import MinDistance
from .problem import CompiledProblem, Quotas
from .tastes import taste_of

MEASURES = {
    measure.name: measure
    for measure in (
        *(Coverage, Herfindahl, Calibration),
        *(MeanDistance, MinDistance, LogDet, FacilityLocation),
    )
} | {"dpp": LogDet}
MeasureChoice = str | Callable[[Catalogue], BaseMeasure] | None


class BlankItemsWarning(UserWarning):
    """Some candidates have no category or vector, or some users no history."""


@dataclass(slots=True)
class Objective:
    """All that defines a re-ranking problem except the list."""

    k: int
    diversity: float
    relevance_kind: int
    measure: BaseMeasure

    @classmethod
    def of(
        cls, catalogue: Catalogue, k: int, diversity: float, relevance: str, measure: MeasureChoice
    ) -> "Objective":
        if measure is None:
            if catalogue.tastes is not None:
                measure = "calibration"
            elif catalogue.vectors is not None:
                measure = "max-sum"
            elif catalogue.categories is not None:
                measure = "coverage"
            else:
                raise ValueError("diversity needs categories or vectors")
        build = plugins.find("measure", measure, MEASURES) if isinstance(measure, str) else measure
        return cls(
            whole_number("k", k),
            number("diversity", diversity, 0, 1),
            one_of("relevance", relevance, RELEVANCES),
            build(catalogue),
        )


class RankedLists(CompiledProblem):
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
    def layout(self) -> object:
        return self.objective.measure.layout

    def shorten_to(self, eligible: int) -> None:
        self.k = min(self.objective.k, eligible)

    def state(self) -> ListState:
        objective, n = self.objective, self.longest
        given = self.starts, self.rows, self.scores, self.users
        settings = self.k, objective.relevance_kind, objective.diversity
        scratch = np.empty(n, np.int64), np.empty(n), np.empty(1)
        return objective.measure.state(Lists(*given, *settings, *scratch))

    def __getitem__(self, index: int) -> "RankedLists":
        return self.part(index, index + 1)

    def part(self, first: int, end: int) -> "RankedLists":
        starts, users = self.starts[first : end + 1], self.users[first:end]
        span, own = (
            slice(starts[0], starts[-1]),
            self.constraints and self.constraints.part(first, end),
        )
        return RankedLists(
            self.objective, starts - starts[0], self.rows[span], self.scores[span], users, own
        )


class Reranking(RankedLists):
    """Choose k of a list's items so that they are both relevant and varied.

    Args:
        scores: One for each item, higher first; minus infinity masks an item out.
        k: How many to choose. A shorter list is returned whole.
        categories: Each item's labels, as a collection or as text joined by `|`.
        vectors: A row for each item.
        diversity: λ, from 0 (relevance only) to 1 (diversity only).
        measure: Of categories "coverage", "herfindahl" or "calibration"; of vectors "max-sum",
            "max-min", "log-det" or "facility-location"; or a plug-in.
        relevance: "rank", "score" (scaled to 0..1 within the list) or "raw".
        metric: The distance between vectors.
        n_categories: How many the catalogue has, if more than this list does.
        history: For calibration, the categories of the user's past items, or a weight by category.
        include, exclude, quotas: See `constrained`.
    """

    def __init__(
        self,
        scores: npt.ArrayLike,
        k: int,
        *,
        categories: Any = None,
        vectors: npt.ArrayLike | None = None,
        diversity: float = 0.5,
        measure: MeasureChoice = None,
        relevance: str = "rank",
        metric: str = "cosine",
        n_categories: int | None = None,
        history: Any = None,
        include: Any = None,
        exclude: Any = None,
        quotas: Quotas = None,
    ) -> None:
        values = numeric_array("scores", scores).astype(np.float64)
        if values.ndim != 1:
            raise ValueError(f"scores must be one-dimensional, not of shape {values.shape}")
        catalogue = Catalogue.of(len(values), categories, n_categories, vectors, metric)
        user = MISSING
        if history is not None:
            catalogue.tastes, user = taste_of(history, catalogue.categories)
        is_bare = categories is None and vectors is None
        if is_bare and diversity == 0:  # relevance under constraints
            catalogue.categories = Categories.of([()] * len(values))
        objective = Objective.of(catalogue, k, diversity, relevance, measure)
        order = _rank_order(values)
        super().__init__(
            objective, np.array([0, len(order)]), order, values[order], np.array([user])
        )
        self.n = len(values)
        self.constrain(include, exclude, quotas)
        if not is_bare:
            warn_of_blank_items(objective.measure.blank_rows(), order)

    @property
    def candidates(self) -> Array:
        return self.rows


def _rank_order(scores: Array) -> Array:
    order = (-scores).argsort(kind="stable")  # +inf sorts first, and NaN last
    if len(order) and not (scores[order[0]] < np.inf and scores[order[-1]] > -np.inf):
        if len(invalid := np.flatnonzero(~(scores < np.inf))):
            raise ValueError(f"the score in row {invalid[0]} is {scores[invalid[0]]}")
        return order[: np.count_nonzero(scores > -np.inf)]
    return order


def warn_of_blank_items(blank: Array | None, rows: Array, missing: int = 0) -> None:
    """Warn once of the blank ones among distinct catalogue `rows`, and of `missing` more."""
    count = missing + (0 if blank is None else int(np.count_nonzero(blank[rows])))
    if count:
        cause = f" ({missing} not in the items table)" if missing else ""
        message = f"{count} item(s) have no category or vector{cause} and add no diversity"
        warnings.warn(message, BlankItemsWarning, stacklevel=3)
