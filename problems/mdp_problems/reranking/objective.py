"""The re-ranking objective: f(S) = (1 − λ) · relevance(S) + λ · diversity(S)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..compiling.checks import number, one_of, whole_number
from ..core import plugins
from ..distances.metrics import METRICS
from .lists import BY_TOP, RELEVANCES
from .measure import BaseMeasure, Catalogue, CategoryMeasure
from .measures.calibration import Calibration
from .measures.coverage import Coverage
from .measures.facility_location import FacilityLocation
from .measures.herfindahl import Herfindahl
from .measures.log_det import LogDet
from .measures.mean_distance import MeanDistance
from .measures.min_distance import MinDistance

MEASURES = {
    measure.name: measure
    for measure in (
        *(Coverage, Herfindahl, Calibration),
        *(MeanDistance, MinDistance, LogDet, FacilityLocation),
    )
} | {"dpp": LogDet}
MeasureChoice = str | Callable[[Catalogue], BaseMeasure] | None
DEFAULT_METRIC = "cosine"


class ObjectiveOptions(NamedTuple):
    """An objective as callers and tuned files spell it. None is an option that was not given."""

    diversity: float | None = None
    measure: MeasureChoice = None
    relevance: str | None = None
    n_categories: int | str | None = None
    metric: str | None = None

    def filled_from(self, defaults: "ObjectiveOptions") -> "ObjectiveOptions":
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

    @classmethod
    def of(cls, catalogue: Catalogue, k: int, given: ObjectiveOptions) -> "Objective":
        diversity, measure, relevance, n_categories, metric = given
        if catalogue.vectors is None and metric not in (None, DEFAULT_METRIC):
            one_of("metric", metric, METRICS)
            raise ValueError(f"metric={metric!r} is for vectors, and there are none")
        if measure is None:
            measure = _default_measure(catalogue)
        build = plugins.find("measure", measure, MEASURES) if isinstance(measure, str) else measure
        return cls(
            k=whole_number("k", k),
            diversity=0.5 if diversity is None else number("diversity", diversity, 0, 1),
            relevance_kind=(
                BY_TOP if relevance is None else one_of("relevance", relevance, RELEVANCES)
            ),
            n_categories=0 if n_categories is None else _category_count(n_categories, catalogue),
            measure=build(catalogue),
            catalogue=catalogue,
            given=given,
        )

    @property
    def options(self) -> ObjectiveOptions:
        """With every default spelt out, and None for what plays no part."""
        defaults = ObjectiveOptions(
            self.diversity, _default_measure(self.catalogue), "top", "top", DEFAULT_METRIC
        )
        options = self.given.filled_from(defaults)
        if isinstance(self.measure, CategoryMeasure) or self.catalogue.vectors is None:
            options = options._replace(metric=None)
        if not isinstance(self.measure, Coverage | Herfindahl):
            options = options._replace(n_categories=None)
        return options


def measure_name(measure: MeasureChoice) -> str:
    """The same for a built-in measure however it is given."""
    build: Any = MEASURES.get(measure, measure) if isinstance(measure, str) else measure
    if isinstance(build, str) or build in MEASURES.values():
        return str(getattr(build, "name", build))
    return str(getattr(build, "__name__", type(build).__name__))


def _default_measure(catalogue: Catalogue) -> str:
    if catalogue.tastes is not None:
        return "calibration"
    if catalogue.vectors is not None:
        return "max-sum"
    if catalogue.categories is None:
        raise ValueError("diversity needs categories or vectors")
    return "coverage"


def _category_count(given: int | str, catalogue: Catalogue) -> int:
    labels = 0 if catalogue.categories is None else len(catalogue.categories.labels)
    if isinstance(given, str):
        return one_of("n_categories", given, {"top": 0, "all": max(labels, 1)})
    if whole_number("n_categories", given) < labels:
        raise ValueError(f"n_categories is {given}, but the items have {labels}")
    return int(given)
