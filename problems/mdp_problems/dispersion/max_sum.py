"""The Maximum Diversity Problem: the highest sum of distances."""

from functools import cached_property

import numpy as np

from ..compiling import compiled, inline
from ..compiling.arrays import Array
from ..core.state import State
from ..core.subset import Subset
from ..distances.matrix import Matrix
from ..distances.vectors import Vectors
from .distance_problem import DistanceProblem
from .pairwise import PairwiseState, new_gains


class MaxSum(DistanceProblem):
    """Choose k items with the highest sum of distances over their unordered pairs."""

    def state(self) -> "MaxSumState":
        return self._state_on(self.distances)

    def rough_state(self) -> State:
        if self._rounded is None:
            return self.state()
        rough = self._state_on(self._rounded)
        fields = rough.distances, rough.gains, rough.offset, rough.least, rough.unit
        return _RoundedState(*fields, self.state(), np.empty(1))

    @cached_property
    def _rounded(self) -> Matrix | None:
        return self.distances.rounded() if isinstance(self.distances, Matrix) else None

    def _state_on(self, source: Matrix | Vectors) -> "MaxSumState":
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


@compiled
class _RoundedState(MaxSumState):
    """It steers by rounded distances, whose rows load faster, and values by the true ones."""

    exact: MaxSumState
    record: Array  # one cell: the highest score

    def begin(self, subset: Subset, index: int) -> None:
        self.reset(subset)
        self.record[0] = -np.inf

    def gains_are_exact(self) -> bool:
        return False

    def value(self, items: Array) -> float:
        return self.exact.value(items)

    @inline
    def current_value(self, subset: Subset) -> float:
        # Two subsets' rounding errors differ by less than k / 3, as a standard deviation.
        self.record[0] = max(self.record[0], subset.score[0])
        is_near = subset.score[0] >= self.record[0] - 2 * subset.k
        return self.value(subset.chosen()) if is_near else -np.inf
