"""One list to re-rank, whose candidates are the whole catalogue."""

import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import numpy.typing as npt

from ..checks import number, numeric_array, one_of
from ..compiling.arrays import Array
from ..constraints.constraints import listed_positions
from ..constraints.deadline import Deadline
from ..constraints.demands import as_slots
from ..constraints.quotas import Quotas, as_quotas
from ..constraints.relaxing import RelaxedWarning
from ..constraints.rulebook import Marked, in_rising_order
from ..constraints.spacing import Spacings, as_spacings
from ..distances.vectors import MetricChoice
from .blend import Term, as_blend
from .measure import Catalogue
from .objective import DEFAULT_METRIC, MeasureChoice, ObjectiveOptions, reads_vectors
from .query import Queries
from .request import Request, RequestedList
from .setup import Setup
from .tastes import taste_of

_IF_INFEASIBLE = {"raise": "raise", "relax": "relax"}


class Reranking(RequestedList):
    """Choose k of a list's items so that they are both relevant and varied.

    Args:
        scores: One for each item, higher first; minus infinity masks an item out.
        query: In place of scores, a vector. An item's score is then its similarity to that.
        k: How many to choose. A shorter list is returned whole.
        min_k: Lets the list be as short as this where a quota, budget or spacing holds it back.
            An empty place adds nothing to the objective, and the best item stays if it can.
        categories: Each item's labels, as a collection or as text joined by `|`.
        vectors: A row for each item.
        diversity: λ, from 0 (relevance only) to 1 (diversity only); by default 0.5.
        measure: Of categories "coverage", "herfindahl" or "calibration"; of vectors "max-sum",
            "sum-min" (the default above k = 20), "max-min", "log-det" or "facility-location";
            a `Blend`; or a plug-in.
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
        min_k: int | None = None,
        query: npt.ArrayLike | None = None,
        categories: Any = None,
        vectors: npt.ArrayLike | None = None,
        diversity: float | None = None,
        measure: MeasureChoice = None,
        relevance: str | None = None,
        metric: MetricChoice | None = None,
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
        values = checked_scores(scores)
        n = self.n = len(values)
        request = Request(np.arange(n), values)
        catalogue = Catalogue.of(
            n, categories, vectors, metric or DEFAULT_METRIC, category_separator
        )
        if measure is not None and (blend := as_blend(measure)):
            catalogue.terms = blend.own_data(partial(_own_catalogue, n, metric, category_separator))
        if history is not None:
            catalogue.tastes, request.user = taste_of(
                history, catalogue.categories, category_separator
            )
        has_marks = include is not None or exclude is not None or slots is not None
        has_rules = has_marks or quotas is not None or spacing is not None
        given = ObjectiveOptions(diversity, measure, relevance, n_categories, metric)
        is_bound = has_rules or prices is not None
        setup = Setup.of(catalogue, n, k, given, is_bound, query is not None, min_k)
        if has_marks or existing is not None:
            request.marked = _marked(n, k, include, exclude, slots, existing)
        if has_rules or on_infeasible != "raise":
            rules = [*as_quotas(quotas), *as_spacings(spacing)]
            setup.rulebook = self.rulebook(
                rules, one_of("on_infeasible", on_infeasible, _IF_INFEASIBLE)
            )
        if prices is not None:
            setup.prices_of = _checked_prices(prices, n).take
        super().__init__(setup, request)
        self.n = n
        if self.constraints:
            deadline = Deadline(None if seconds is None else number("seconds", seconds, 0))
            if report := self.settle(deadline):
                message = f"no list meets the constraints, so {report}"
                warnings.warn(message, RelaxedWarning, stacklevel=3)
            self.seconds = deadline.spent()
        setup.warn_of_blank_items(self.rows)

    @property
    def candidates(self) -> Array:
        return self.rows


def checked_scores(scores: Any) -> Array:
    values = numeric_array("scores", scores)
    if values.ndim != 1:
        raise ValueError(f"scores must be one-dimensional, not of shape {values.shape}")
    return values.astype(np.float64)  # a copy, which `explain` can read later


def _checked_prices(prices: Any, n: int) -> Array:
    values = numeric_array("prices", prices).astype(np.float64)
    if values.shape != (n,):
        raise ValueError(f"there are {n} items, but prices has the shape {values.shape}")
    if not (is_finite := np.isfinite(values)).all():
        raise ValueError(f"the price in row {is_finite.argmin()} is {values[is_finite.argmin()]}")
    return values


def _marked(n: int, k: int, include: Any, exclude: Any, slots: Any, existing: Any) -> Marked:
    places = as_slots(slots, k).items()
    return Marked(
        listed_positions("include", include, n),
        in_rising_order(listed_positions("exclude", exclude, n)),
        {place: listed_positions("the items of slots", [item], n)[0] for place, item in places},
        listed_positions("existing", existing, n),
    )


def _scores_from(query: Any, scores: Any, vectors: Any, metric: MetricChoice) -> Array:
    if query is None or scores is not None:
        raise ValueError("give either scores, or a query with vectors")
    return Queries(vectors, query, metric).scores()


def _own_catalogue(
    size: int, metric: MetricChoice | None, separator: str | None, term: Term
) -> Catalogue:
    if isinstance(term.of, str):
        raise ValueError(f"one list has no column {term.of!r}; give the term's labels or vectors")
    categories, vectors = (None, term.of) if reads_vectors(term.measure) else (term.of, None)
    return Catalogue.of(size, categories, vectors, metric or DEFAULT_METRIC, separator)
