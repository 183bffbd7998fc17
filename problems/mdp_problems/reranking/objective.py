"""The re-ranking objective: f(S) = (1 − λ) · relevance(S) + λ · diversity(S)."""

from collections.abc import Callable
from dataclasses import dataclass

from ..compiling.checks import number, one_of, whole_number
from ..core import plugins
from .lists import RELEVANCES
from .measure import BaseMeasure, Catalogue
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
