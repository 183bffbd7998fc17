"""Re-ranking: f(S) = (1 − λ) · relevance(S) + λ · diversity(S)."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from . import plugins
from .arrays import Array
from .checks import number, numeric_array, one_of, whole_number
from .coverage import Coverage
from .herfindahl import Herfindahl
from .lists import RELEVANCES, ListState, new_lists
from .mean_distance import MeanDistance
from .measure import BaseMeasure, Catalogue
from .problem import CompiledProblem

MEASURES = {"coverage": Coverage, "herfindahl": Herfindahl, "max-sum": MeanDistance}
MeasureChoice = str | Callable[[Catalogue], BaseMeasure] | None


class BlankItemsWarning(UserWarning):
    """Some candidates have no category or vector, so they can add no diversity."""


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
            if catalogue.categories is None and catalogue.vectors is None:
                raise ValueError("diversity needs categories or vectors")
            measure = "coverage" if catalogue.vectors is None else "max-sum"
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

    def __init__(self, objective: Objective, starts: Array, rows: Array, scores: Array) -> None:
        self.objective, self.starts, self.rows, self.scores = objective, starts, rows, scores
        self.n = self.longest = len(rows) if len(starts) == 2 else int(self.sizes.max())
        self.k = min(objective.k, self.longest)

    @property
    def sizes(self) -> Array:
        return np.diff(self.starts)

    def state(self) -> ListState:
        objective = self.objective
        kind, diversity = objective.relevance_kind, objective.diversity
        lists = new_lists(self.starts, self.rows, self.scores, kind, diversity, self.longest)
        return objective.measure.state(lists)

    def __getitem__(self, index: int) -> "RankedLists":
        span = slice(*self.starts[index : index + 2])
        starts = np.array([0, span.stop - span.start])
        return RankedLists(self.objective, starts, self.rows[span], self.scores[span])


class Reranking(RankedLists):
    """Choose k of a list's items so that they are both relevant and varied.

    Args:
        scores: One for each item, higher first; minus infinity masks an item out.
        k: How many to choose. A shorter list is returned whole.
        categories: Each item's labels, as a collection or as text joined by `|`.
        vectors: A row for each item.
        diversity: λ, from 0 (relevance only) to 1 (diversity only).
        measure: "coverage" or "herfindahl" of categories, "max-sum" of vectors, or a plug-in.
        relevance: "rank", "score" (scaled to 0..1 within the list) or "raw".
        metric: The distance between vectors.
        n_categories: How many the catalogue has, if more than this list does.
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
    ) -> None:
        values = numeric_array("scores", scores).astype(np.float64)
        if values.ndim != 1:
            raise ValueError(f"scores must be one-dimensional, not of shape {values.shape}")
        catalogue = Catalogue.of(len(values), categories, n_categories, vectors, metric)
        objective = Objective.of(catalogue, k, diversity, relevance, measure)
        order = _rank_order(values)
        super().__init__(objective, np.array([0, len(order)]), order, values[order])
        self.n = len(values)
        warn_of_blank_items(objective.measure, order)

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


def warn_of_blank_items(measure: BaseMeasure, rows: Array, missing: int = 0) -> None:
    """Warn once of the blank ones among distinct catalogue `rows`, and of `missing` more."""
    blank = measure.blank_rows()
    count = missing + (0 if blank is None else int(np.count_nonzero(blank[rows])))
    if count:
        cause = f" ({missing} not in the items table)" if missing else ""
        message = f"{count} item(s) have no category or vector{cause} and add no diversity"
        warnings.warn(message, BlankItemsWarning, stacklevel=3)
