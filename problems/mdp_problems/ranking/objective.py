"""The re-ranking objective: f(S) = (1 − λ) · relevance(S) + λ · diversity(S)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..checks import number, one_of, whole_number
from ..core import plugins
from ..distances.metrics import METRICS
from ..distances.vectors import MetricChoice
from .blend import Blend, as_blend
from .lists import BY_QUERY, BY_TOP, RELEVANCES
from .measure import BaseMeasure, Catalogue, CategoryMeasure
from .measures.blended import Blended
from .measures.calibration import Calibration
from .measures.coverage import Coverage
from .measures.embedded import VectorMeasure
from .measures.facility_location import FacilityLocation
from .measures.herfindahl import Herfindahl
from .measures.log_det import LogDet
from .measures.mean_distance import MeanDistance
from .measures.min_distance import MinDistance
from .measures.nearest_distance import NearestDistance

MEASURES = {
    measure.name: measure
    for measure in (
        *(Coverage, Herfindahl, Calibration),
        *(MeanDistance, MinDistance, NearestDistance, LogDet, FacilityLocation),
    )
} | {"dpp": LogDet}
MeasureChoice = str | Blend | Callable[[Catalogue], BaseMeasure] | None
DEFAULT_METRIC = "cosine"
_LONGEST_SHORT_LIST = 20  # in a longer one, a mean over all pairs hardly notices near neighbours


class ObjectiveOptions(NamedTuple):
    """An objective as callers and tuned files spell it. None is an option that was not given."""

    diversity: float | None = None
    measure: MeasureChoice = None
    relevance: str | None = None
    n_categories: int | str | None = None
    metric: MetricChoice | None = None

    def filled_from(self, defaults: ObjectiveOptions) -> ObjectiveOptions:
        pairs = zip(self, defaults, strict=True)
        values: list[Any] = [default if own is None else own for own, default in pairs]
        return ObjectiveOptions(*values)


PAPERS_OBJECTIVE = ObjectiveOptions(relevance="rank", n_categories="all")


@dataclass(slots=True)
class Objective:
    """All that defines a re-ranking problem except the list."""

    k: int
    diversity: float
    relevance_kind: int
    n_categories: int  # as in `Lists`
    measure: BaseMeasure
    catalogue: Catalogue
    given: ObjectiveOptions
    min_k: int | None = None  # below k; or None, if no list may be shorter

    @classmethod
    def of(
        cls,
        catalogue: Catalogue,
        k: int,
        given: ObjectiveOptions,
        has_query: bool = False,
        min_k: int | None = None,
    ) -> Objective:
        diversity, measure, relevance, n_categories, metric = given
        if metric not in (None, DEFAULT_METRIC) and not catalogue.has_vectors:
            if not callable(metric):
                one_of("metric", metric, METRICS)
            raise ValueError(f"metric={metric!r} is for vectors, and there are none")
        k, diversity = whole_number("k", k), _checked_diversity(diversity, 0.5)
        if measure is None:
            measure = _default_measure(catalogue, k, relevance)
        kind = _relevance_kind(relevance, catalogue, has_query)
        count = 0 if n_categories is None else _category_count(n_categories, catalogue)
        built, min_k = _built(measure, catalogue), _checked_min_k(min_k, k)
        return cls(k, diversity, kind, count, built, catalogue, given, min_k)

    def adjusted(
        self, k: int | None, diversity: float | None, has_query: bool, min_k: int | None = None
    ) -> Objective:
        """For one request. The measure stays, unless it is the default and this k has another."""
        k = self.k if k is None else whole_number("k", k)
        return Objective(
            k,
            _checked_diversity(diversity, self.diversity),
            _relevance_kind(self.given.relevance, self.catalogue, has_query),
            self.n_categories,
            self.measure if k == self.k else self._measure_for(k),
            self.catalogue,
            self.given,
            _checked_min_k(min_k, k),
        )

    def _measure_for(self, k: int) -> BaseMeasure:
        if self.given.measure is not None:
            return self.measure
        name = _default_measure(self.catalogue, k, self.given.relevance)
        is_same = name == _default_measure(self.catalogue, self.k, self.given.relevance)
        return self.measure if is_same else _built(name, self.catalogue)

    @property
    def options(self) -> ObjectiveOptions:
        """With every default spelt out, and None for what plays no part."""
        measure = _default_measure(self.catalogue, self.k, self.given.relevance)
        defaults = ObjectiveOptions(self.diversity, measure, "top", "top", DEFAULT_METRIC)
        options = self.given.filled_from(defaults)
        if isinstance(self.measure, CategoryMeasure) or not self.catalogue.has_vectors:
            options = options._replace(metric=None)
        if not isinstance(self.measure, Coverage | Herfindahl | Blended):
            options = options._replace(n_categories=None)
        return options


def _checked_diversity(given: float | None, default: float) -> float:
    return default if given is None else number("diversity", given, 0, 1)


def _checked_min_k(given: int | None, k: int) -> int | None:
    if given is not None and whole_number("min_k", given) > k:
        raise ValueError(f"min_k is {given}, but k is {k}")
    return None if given is None or given == k else int(given)


def _relevance_kind(given: str | None, catalogue: Catalogue, has_query: bool) -> int:
    kind = BY_TOP if given is None else one_of("relevance", given, RELEVANCES)
    # Only a similarity has a zero that means "unrelated"; a length does not.
    if has_query and kind == BY_TOP and catalogue.vectors and not catalogue.vectors.has_unit:
        return BY_QUERY
    return kind


def measure_name(measure: MeasureChoice) -> str:
    """The same for a built-in measure however it is given."""
    if blend := as_blend(measure):
        return str(blend)
    build: Any = MEASURES.get(measure, measure) if isinstance(measure, str) else measure
    if isinstance(build, str) or build in MEASURES.values():
        return str(getattr(build, "name", build))
    return str(getattr(build, "__name__", type(build).__name__))


def reads_vectors(measure: Any) -> bool:
    """Whether it is a built-in measure of vectors."""
    build = _found(measure)
    return isinstance(build, type) and issubclass(build, VectorMeasure)


def _found(measure: Any) -> Any:
    return plugins.find("measure", measure, MEASURES) if isinstance(measure, str) else measure


def _built(measure: MeasureChoice, catalogue: Catalogue) -> BaseMeasure:
    if isinstance(measure, str) and measure in MEASURES:
        return MEASURES[measure](catalogue)
    if not (blend := as_blend(measure)):
        single: BaseMeasure = _found(measure)(catalogue)
        return single
    own, parts = catalogue.terms or {}, []
    for index, term in enumerate(blend.terms):
        if index in own and _found(term.measure) is Calibration:
            raise ValueError("calibration reads the usual categories, and so takes no of=")
        parts.append(_built(term.measure, own.get(index, catalogue)))
    return Blended(catalogue, parts, [term.weight for term in blend.terms])


def _default_measure(catalogue: Catalogue, k: int, relevance: str | None) -> str:
    """All that is known about the items plays a part."""
    if catalogue.categories is None:
        if catalogue.is_empty:
            raise ValueError("diversity needs categories or vectors")
        is_papers = relevance == PAPERS_OBJECTIVE.relevance  # which is max-sum at any k
        return "max-sum" if k <= _LONGEST_SHORT_LIST or is_papers else "sum-min"
    of_categories = "coverage" if catalogue.tastes is None else "calibration"
    return of_categories if catalogue.vectors is None else f"{of_categories} + max-sum"


def _category_count(given: int | str, catalogue: Catalogue) -> int:
    labels = 0 if catalogue.categories is None else len(catalogue.categories.labels)
    if isinstance(given, str):
        return one_of("n_categories", given, {"top": 0, "all": max(labels, 1)})
    if whole_number("n_categories", given) < labels:
        raise ValueError(f"n_categories is {given}, but the items have {labels}")
    return int(given)
