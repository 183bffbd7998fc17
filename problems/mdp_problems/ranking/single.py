"""One list to re-rank."""

import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import numpy.typing as npt

from ..checks import BlankItemsWarning, number, numeric_array
from ..compiling.arrays import Array
from ..constraints.constraints import listed_positions
from ..constraints.deadline import Deadline
from ..core.categories import Categories
from ..problem import Quotas, Spacings
from .batch import RerankingBatch
from .blend import Term, as_blend
from .existing import Existing
from .lists import MISSING
from .measure import Catalogue
from .objective import DEFAULT_METRIC, MeasureChoice, Objective, ObjectiveOptions, reads_vectors
from .page import Page
from .prices import checked_prices
from .query import Queries
from .tastes import taste_of


class Reranking(RerankingBatch):
    """Choose k of a list's items so that they are both relevant and varied.

    Args:
        scores: One for each item, higher first; minus infinity masks an item out.
        query: In place of scores, a vector. An item's score is then its similarity to that.
        k: How many to choose. A shorter list is returned whole.
        categories: Each item's labels, as a collection or as text joined by `|`.
        vectors: A row for each item.
        diversity: λ, from 0 (relevance only) to 1 (diversity only); by default 0.5.
        measure: Of categories "coverage", "herfindahl" or "calibration"; of vectors "max-sum",
            "max-min", "log-det" or "facility-location"; a `Blend`; or a plug-in.
        relevance: "top" (by position, whatever the list's length), "rank" (the MDSR paper's),
            "score" (scaled to 0..1 within the list) or "raw".
        metric: The distance between vectors; by default the cosine's.
        n_categories: How many count as full diversity: "top" (the labels on the top k items),
            "all" (the paper's: those of all items), or a number.
        history: For calibration, the categories of the user's past items, or a weight by category.
        existing: The positions of items that were shown before, such as on page 1, in that
            order. They are not chosen again, and the list keeps away from them, in its spacing
            too. Their scores play no part.
        prices: A shadow price for each item, from a plan of `Exposure`. A list's value is less
            those of its items.
        include, exclude, quotas: See `constrained`. With any constraint, categories and vectors
            may both be left out, and only relevance counts.
        spacing: One `Spacing` or several.
        slots: An item's position by its place in the result, from 1. A masked item may have one.
        on_infeasible: "relax" eases constraints that cannot be met, with a warning.
        category_separator: What joins the labels in a text, if it is not `|`.
        seconds: The most time to take here for checking and relaxing the constraints.

    Example:
        >>> import mdp
        >>> problem = mdp.Reranking([0.9, 0.8, 0.7], 2, categories=["Drama", "Drama", "War"])
        >>> mdp.solve(problem).selected
        array([0, 2])
    """

    seconds = 0.0  # that the constraints took

    def __init__(
        self,
        scores: npt.ArrayLike | None = None,
        k: int = 10,
        *,
        query: npt.ArrayLike | None = None,
        categories: Any = None,
        vectors: npt.ArrayLike | None = None,
        diversity: float | None = None,
        measure: MeasureChoice = None,
        relevance: str | None = None,
        metric: str | None = None,
        n_categories: int | str | None = None,
        history: Any = None,
        existing: Any = None,
        prices: npt.ArrayLike | None = None,
        include: Any = None,
        exclude: Any = None,
        quotas: Quotas = None,
        spacing: Spacings = None,
        slots: Mapping[int, int] | None = None,
        on_infeasible: str = "raise",
        category_separator: str | None = None,
        seconds: float | None = None,
    ) -> None:
        if query is not None or scores is None:
            scores = _scores_from(query, scores, vectors, metric or DEFAULT_METRIC)
        values = numeric_array("scores", scores).astype(np.float64)
        if values.ndim != 1:
            raise ValueError(f"scores must be one-dimensional, not of shape {values.shape}")
        catalogue = Catalogue.of(
            len(values), categories, vectors, metric or DEFAULT_METRIC, category_separator
        )
        if measure is not None and (blend := as_blend(measure)):
            read = partial(_own_catalogue, len(values), metric, category_separator)
            catalogue.terms = blend.own_data(read)
        user = MISSING
        if history is not None:
            catalogue.tastes, user = taste_of(history, catalogue.categories, category_separator)
        is_bare = categories is None and vectors is None and not catalogue.terms
        has_marks = include is not None or exclude is not None
        has_rules = has_marks or quotas is not None or spacing is not None or slots is not None
        if is_bare and diversity is None and measure is None and (has_rules or prices is not None):
            diversity = 0
        if is_bare and diversity == 0:  # relevance under constraints
            catalogue.categories = Categories.of([()] * len(values))
        given = ObjectiveOptions(diversity, measure, relevance, n_categories, metric)
        objective = Objective.of(catalogue, k, given, query is not None)
        blank, shown, listed = objective.measure.blank_rows(), None, []
        if existing is not None and (listed := listed_positions("existing", existing, len(values))):
            values[listed] = -np.inf
            shown = Existing.of(np.array([0, len(listed)]), np.sort(listed), np.array([0]), blank)
        order, page = _rank_order(values), None
        if has_rules or on_infeasible != "raise":
            rules = include, exclude, quotas, spacing, slots
            page = Page.of(values, objective.k, *rules, listed, on_infeasible)
            order = page.with_masked(order, values) if page.places else order
        catalogue.refuse_gaps(order if shown is None else np.append(order, listed))
        starts = np.array([0, len(order)], np.int64)
        users = np.array([user], np.int64)
        super().__init__(objective, starts, order, values[order], users, None, shown)
        self.n = len(values)
        if prices is not None:
            self.prices = checked_prices(prices, self.n)[order]
        if page:
            deadline = Deadline(None if seconds is None else number("seconds", seconds, 0))
            page.constrain(self, deadline)
            self.seconds = deadline.spent()
        if not is_bare:
            warn_of_blank_items(blank, order)

    @property
    def candidates(self) -> Array:
        return self.rows


def _scores_from(query: Any, scores: Any, vectors: Any, metric: str) -> Array:
    if query is None or scores is not None:
        raise ValueError("give either scores, or a query with vectors")
    return Queries(vectors, query, metric).scores()


def _own_catalogue(size: int, metric: str | None, separator: str | None, term: Term) -> Catalogue:
    if isinstance(term.of, str):
        raise ValueError(f"one list has no column {term.of!r}; give the term's labels or vectors")
    categories, vectors = (None, term.of) if reads_vectors(term.measure) else (term.of, None)
    return Catalogue.of(size, categories, vectors, metric or DEFAULT_METRIC, separator)


def _rank_order(scores: Array) -> Array:
    order = (-scores).argsort(kind="stable")  # +inf sorts first, and NaN last
    if len(order) and not (scores[order[0]] < np.inf and scores[order[-1]] > -np.inf):
        if len(invalid := np.flatnonzero(~(scores < np.inf))):
            raise ValueError(f"the score in row {invalid[0]} is {scores[invalid[0]]}")
        return order[: np.count_nonzero(scores > -np.inf)]
    return order


def warn_of_blank_items(
    blank: Array | None, rows: Array, missing: int = 0, is_counted: bool = True
) -> None:
    """Warn once of the blank ones among distinct catalogue `rows`, and of `missing` more."""
    count = missing + (0 if blank is None else int(np.count_nonzero(blank[rows])))
    if count:
        least = "" if is_counted else "at least "
        cause = f" ({least}{missing} not in the items table)" if missing else ""
        message = f"{least}{count} item(s) have no category or vector{cause} and add no diversity"
        warnings.warn(message, BlankItemsWarning, stacklevel=3)
