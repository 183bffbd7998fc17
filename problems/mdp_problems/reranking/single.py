"""One list to re-rank."""

import warnings
from typing import Any

import numpy as np
import numpy.typing as npt

from ..compiling.arrays import Array
from ..compiling.checks import numeric_array
from ..core.categories import Categories
from ..core.problem import Quotas
from .batch import RerankingBatch
from .lists import MISSING
from .measure import Catalogue
from .objective import MeasureChoice, Objective
from .tastes import taste_of


class BlankItemsWarning(UserWarning):
    """Some candidates have no category or vector, or some users no history."""


class Reranking(RerankingBatch):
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
