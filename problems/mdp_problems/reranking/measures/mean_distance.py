"""Diversity as the mean distance between a list's items: max-sum with a linear term."""

import numpy as np

from ...compiling import compiled, inline
from ...compiling.arrays import Array
from ...core.subset import Subset
from ...dispersion.pairwise import PairwiseState, new_gains
from ..lists import Lists, ListState
from .embedded import ListDistances, VectorMeasure, VectorState


class MeanDistance(VectorMeasure):
    name = "max-sum"

    def move_cost(self, n: int, k: int) -> int:
        return self.row_cost(n)

    def state(self, lists: Lists) -> ListState:
        gains = new_gains(len(lists.rows))
        return _MeanDistanceState(
            distances=self.distances(lists, gains.of), gains=gains, lists=lists, share=np.empty(1)
        )


@compiled
class _MeanDistanceState(VectorState, PairwiseState):
    distances: ListDistances
    lists: Lists
    share: Array  # one cell: of all pairs that one is

    def on_open(self, subset: Subset) -> None:
        self.open_distances(subset)
        self.gains.reach[0] = 0
        self.share[0] = 1 / max(1, subset.k * (subset.k - 1) // 2)

    def diversity(self, items: Array) -> float:
        return float(self.share[0] * self.total_distance(items))

    def on_clear(self, subset: Subset) -> None:
        for item in range(subset.n):
            self.gains.of[item] = self.item_worth(item)

    @inline
    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        # Summed afresh, since a running total would keep the rounding error of a huge raw score.
        self.swap_weights(subset, leaving, entering)
        score = 0.0
        for item in subset.chosen():
            score += (self.item_worth(item) + self.gains.of[item]) / 2
        return score

    @inline
    def weight(self, distance: float) -> float:
        return float(distance * (self.lists.diversity * self.share[0]))

    @inline
    def least_weight(self) -> float:
        return 0.0
