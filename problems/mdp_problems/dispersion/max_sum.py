"""The Maximum Diversity Problem: the highest sum of distances."""

from functools import cached_property
from typing import Any

import numpy as np

from ..compiling import allocate, compiled, inline, scratch
from ..compiling.arrays import Array, copy, fill
from ..compiling.intrinsics import whole_blocks
from ..core.constraint_state import NO_ITEM
from ..core.rounding import CANCELLATION
from ..core.subset import Subset
from ..distances.matrix import Matrix
from ..distances.vectors import Vectors
from .distance_problem import DistanceProblem
from .pairwise import PairwiseState, new_gains
from .twins import SharedRows, Twins, find_twins


class MaxSum(DistanceProblem):
    """Choose k items with the highest sum of distances over their unordered pairs.

    Example:
        >>> import mdp
        >>> result = mdp.solve(mdp.MaxSum([[0, 1, 4], [1, 0, 2], [4, 2, 0]], k=2))
        >>> result.selected, result.value
        (array([0, 2]), 4.0)
    """

    @property
    def move_cost(self) -> int:
        source = self.distances
        may_cancel = -source.lowest > CANCELLATION * abs(source.highest) and not source.is_whole
        return super().move_cost * (self.k if may_cancel else 1)

    def state(self) -> MaxSumState:
        kind = MaxSumState if self.existing is None else _AfterExisting
        return allocate(kind, **self._fields(self.distances), to_existing=self.existing)

    def rough_state(self) -> MaxSumState:
        if self.existing is not None:
            return self.state()
        if self._rounded is not None:
            return allocate(_RoundedState, **self._fields(self._rounded), exact=self.state())
        if self.constraints or self._twins is None:
            return self.state()
        fields = self._fields(self.distances)
        fields["distances"] = SharedRows(fields["distances"], self._twins.first)
        return allocate(_TwinsState, **fields, twins=self._twins, room=whole_blocks(self.size))

    @cached_property
    def _twins(self) -> Twins | None:
        return find_twins(self.distances) if isinstance(self.distances, Vectors) else None

    def _fields(self, source: Matrix | Vectors) -> dict[str, Any]:
        """The fields of a `MaxSumState` on these distances."""
        largest = max(-source.lowest, source.highest) * (self.k + 1)
        is_whole = source.is_whole and self.existing is None
        gains = new_gains(self.size, largest if is_whole else np.inf)
        offset = min(max(0.0, source.lowest), source.highest)
        least = source.lowest - offset
        return {
            "distances": source.reader(),
            "gains": gains,
            "offset": gains.of.dtype.type(offset),
            "least": least,
            "unit": source.unit,
            "safe_score": 0.0 if gains.step else -least / CANCELLATION,
        }


@compiled
class MaxSumState(PairwiseState):
    offset: float  # common to all distances; left out of the score, where it would cost digits
    least: float
    unit: float
    safe_score: float  # a running score nearer to 0 may be mere rounding error, and is recounted

    @inline
    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        score = PairwiseState.on_swap(self, subset, leaving, entering)
        return self.recount(subset) if abs(score) < self.safe_score else score

    def recount(self, subset: Subset) -> float:
        self.on_clear(subset)
        subset.score[0] = 0
        for item in subset.chosen():
            subset.score[0] = PairwiseState.on_add(self, subset, item)
        return float(subset.score[0])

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
class _AfterExisting(MaxSumState):
    to_existing: Array  # each item's summed distance to the existing items

    def is_settled(self, subset: Subset) -> bool:
        return subset.k == subset.n

    def on_clear(self, subset: Subset) -> None:
        copy(self.to_existing, self.gains.of)

    def value(self, items: Array) -> float:
        total = self.total_distance(items)
        for item in items:
            total += self.to_existing[item]
        return self.unit * total


@compiled
class _TwinsState(MaxSumState):
    """Of the unchosen items with one vector, only the first may enter."""

    twins: Twins
    in_play: Array = scratch("room", dtype=np.int8, make=np.zeros)  # 1 if chosen or free to enter
    sides: Array = scratch("room", dtype=np.int8, make=np.zeros)

    def on_clear(self, subset: Subset) -> None:
        fill(self.gains.of, 0)
        for item in range(subset.n):
            self.in_play[item] = self.twins.first[item] == item

    def on_add(self, subset: Subset, item: int) -> float:
        self.review_twins(subset, item)
        return PairwiseState.on_add(self, subset, item)

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        self.review_twins(subset, leaving)
        self.review_twins(subset, entering)
        return PairwiseState.on_swap(self, subset, leaving, entering)

    def review_twins(self, subset: Subset, item: int) -> None:
        twin, is_offered = self.twins.first[item], False
        while twin != NO_ITEM:
            self.in_play[twin] = subset.holds(twin) or not is_offered
            is_offered |= not subset.holds(twin)
            twin = self.twins.later[twin]

    @inline
    def sides_in_play(self, subset: Subset) -> Array:
        for item in range(len(self.sides)):
            self.sides[item] = subset.sides[item] * self.in_play[item]
        return self.sides


@compiled
class _RoundedState(MaxSumState):
    """It steers by rounded distances, whose rows load faster, and values by the true ones."""

    exact: MaxSumState
    record: Array = scratch(1)  # the highest score so far

    def begin(self, subset: Subset, index: int) -> None:
        PairwiseState.begin(self, subset, index)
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
