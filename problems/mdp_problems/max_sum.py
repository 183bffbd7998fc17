"""The Maximum Diversity Problem: the highest sum of distances."""

import numpy as np

from .arrays import Array
from .distance_problem import DistanceProblem
from .jit import compiled, inline
from .pairwise import PairwiseState, new_gains
from .subset import Subset


class MaxSum(DistanceProblem):
    """Choose k items with the highest sum of distances over their unordered pairs."""

    def state(self) -> "MaxSumState":
        source = self.distances
        largest = max(-source.lowest, source.highest) * (self.k + 1)
        gains = new_gains(self.n, largest if source.is_whole else np.inf)
        narrow = gains.of.dtype.type
        offset = min(max(0.0, source.lowest), source.highest)
        least = source.lowest - offset
        return MaxSumState(source.reader(), gains, narrow(offset), least, source.unit)


@compiled
class MaxSumState(PairwiseState):
    offset: float  # common to all distances; left out of the score, where it would cost digits
    least: float
    unit: float

    @inline
    def weight(self, distance: float) -> float:
        return distance - self.offset

    @inline
    def least_weight(self) -> float:
        return self.least

    def value(self, items: Array) -> float:
        return self.unit * self.total_distance(items)

    @inline
    def value_of_score(self, subset: Subset, score: float) -> float:
        return self.unit * (score + float(self.offset) * (subset.k * (subset.k - 1) // 2))

    @inline
    def current_value(self, subset: Subset) -> float:
        return self.value_of_score(subset, subset.score[0])
