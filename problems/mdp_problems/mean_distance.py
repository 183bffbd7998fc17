"""Diversity as the mean distance between a list's items: max-sum with a linear term."""

import numpy as np

from .arrays import Array
from .jit import compiled, inline
from .lists import MISSING, Lists, ListState
from .measure import BaseMeasure, Catalogue
from .metrics import Cosine
from .pairwise import PairwiseState, new_gains
from .subset import Subset


class MeanDistance(BaseMeasure):
    def __init__(self, catalogue: Catalogue) -> None:
        if catalogue.vectors is None:
            raise ValueError("the measure 'max-sum' needs vectors")
        self.vectors = catalogue.vectors

    def blank_rows(self) -> Array | None:
        metric = self.vectors.metric
        return metric.squares == 0 if isinstance(metric, Cosine) else None

    def state(self, lists: Lists) -> ListState:
        distances, gains = self.vectors.reader(lists.rows), new_gains(len(lists.rows))
        return _MeanDistanceState(distances, gains, lists, self.vectors.has_unit, np.empty(1))


@compiled
class _MeanDistanceState(ListState, PairwiseState):
    lists: Lists
    has_unit: bool  # then distances count relative to the longest from the best item
    scale: Array  # one cell: the diversity of a pair at distance 1

    def on_open(self, subset: Subset) -> None:
        self.reset(subset)
        longest = 0.0
        for item in range(subset.n if self.has_unit else 0):
            if self.lists.rows[item] != MISSING:
                for distance in self.distances.row(item)[: subset.n]:
                    longest = max(longest, distance)
                break
        self.scale[0] = 1 / (longest if longest else 1.0) / max(1, subset.k * (subset.k - 1) // 2)

    def diversity(self, items: Array) -> float:
        return float(self.scale[0] * self.total_distance(items))

    def on_clear(self, subset: Subset) -> None:
        for item in range(subset.n):
            self.gains.of[item] = self.lists.relevance[item] * self.lists.weight[0]

    @inline
    def weight(self, distance: float) -> float:
        return float(distance * (self.lists.diversity * self.scale[0]))

    @inline
    def least_weight(self) -> float:
        return 0.0
