"""The max-mean dispersion problem: the highest sum of distances for each item chosen."""

from typing import Any, Self

import numpy as np
import numpy.typing as npt

from ..compiling import allocate, compiled, inline, jitable, scratch
from ..compiling.arrays import Array, fill
from ..compiling.intrinsics import BLOCK, either, larger
from ..compiling.rng import Random
from ..constraints.quotas import Quotas
from ..core.constraint_state import NO_ITEM
from ..core.free_subset import FreeSubset
from ..core.rounding import LOOSE_NOISE
from ..core.state import State
from ..core.subset import Subset
from ..distances.matrix import Matrix
from ..distances.metric import vectorised
from ..distances.reader import Distances
from ..distances.vectors import MetricChoice, Vectors
from .distance_problem import DistanceProblem
from .pairwise import PairwiseState, new_gains

_MANY_PICKS = 100  # from which a move's gain is as good as linear in its item's sum
_RECENT = 32


class MaxMean(DistanceProblem):
    """Choose any number of items from 2, with the highest sum of distances over their unordered
    pairs, divided by that number.

    It is meant for distances of both signs, such as affinities. With positive ones it tends to
    choose all items.

    Example:
        >>> import mdp
        >>> result = mdp.solve(mdp.MaxMean([[0, 6, -5], [6, 0, 1], [-5, 1, 0]]))
        >>> result.selected, result.value
        (array([0, 1]), 3.0)
    """

    fewest_if_free = 2

    def __init__(
        self,
        distances: npt.ArrayLike | Matrix | Vectors,
        *,
        include: Any = None,
        exclude: Any = None,
        quotas: Quotas = None,
    ) -> None:
        super().__init__(distances, None, include=include, exclude=exclude, quotas=quotas)

    @classmethod
    def from_vectors(  # type: ignore[override]
        cls,
        vectors: Any,
        metric: MetricChoice = "euclidean",
        *,
        standardize: bool = False,
        **constraints: Any,
    ) -> Self:
        """From a row for each item, as `MaxSum.from_vectors`."""
        return cls(Vectors.of(vectors, metric, standardize), **constraints)

    @property
    def move_cost(self) -> int:
        return 50 + (20 * self.size**2 // 4 if self.has_quotas else self.distances.row_cost)

    @property
    def default_moves(self) -> int:
        return 2000 + self.size**2 // 2

    def state(self) -> State:
        return allocate(_MaxMeanState, **self._fields(self.distances))

    def rough_state(self) -> State:
        if self._rounded is None:
            return self.state()
        fields = self._fields(self._rounded)
        source = self.distances
        fields["offset"] = (source.lowest + source.highest) / 2
        fields["unit"] = (source.highest - fields["offset"]) / self._rounded.highest
        return allocate(_RoundedState, **fields, exact=source.reader(), n=self.size)

    def _fields(self, source: Matrix | Vectors) -> dict[str, Any]:
        largest = max(-source.lowest, source.highest) * (self.size + 1)
        return {
            "distances": source.reader(),
            "gains": new_gains(self.size, 4 * largest + 1 if source.is_whole else np.inf),
            "largest": largest,
            "least": source.lowest,
            "unit": source.unit,
            "offset": 0.0,
        }


@compiled
class _MaxMeanState(PairwiseState):
    """A distance is `offset` plus `unit` times the one that is stored."""

    largest: float  # no item's sum is farther from 0
    least: float
    unit: float
    offset: float
    total: Array = scratch(1)  # of the stored distances between the picks
    peak: Array = scratch(1)
    recent: Array = scratch(_RECENT, dtype=np.int64)  # a ring of the items that moved last
    moves: Array = scratch(1, dtype=np.int64)

    @inline
    def weight(self, distance: float) -> float:
        return distance

    @inline
    def least_weight(self) -> float:
        return self.least

    def value(self, items: Array) -> float:
        return self.mean(self.total_distance(items), len(items))

    @inline
    def mean(self, total: float, size: int) -> float:
        return self.unit * total / size + self.offset * (size - 1) / 2 if size else 0.0

    @inline
    def gain_of(self, subset: Subset, change: float, growth: int) -> float:
        """Of a move that changes the total and the size."""
        return float(self.mean(self.total[0] + change, subset.size[0] + growth) - subset.score[0])

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        return self.gain_of(subset, float(self.gains.of[item]), 1)

    @inline
    def drop_gain(self, subset: FreeSubset, item: int) -> float:
        return self.gain_of(subset, -float(self.gains.of[item]), -1)

    @inline
    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        return self.gain_of(subset, PairwiseState.swap_gain(self, subset, leaving, entering), 0)

    def on_clear(self, subset: Subset) -> None:
        fill(self.gains.of, 0)
        self.total[0], self.peak[0], self.moves[0] = 0, -np.inf, 0

    def on_add(self, subset: Subset, item: int) -> float:
        self.total[0] += self.gains.of[item]
        PairwiseState.on_add(self, subset, item)
        return self.mean(self.total[0], subset.size[0])

    def on_drop(self, subset: FreeSubset, item: int) -> float:
        gains, narrow, row = self.gains.of, self.gains.of.dtype.type, self.distances.row(item)
        own = gains[item]
        for other in range(subset.n):
            gains[other] -= narrow(row[other])
        gains[item] = own
        self.total[0] -= own
        return self.mean(self.total[0], subset.size[0])

    def on_swap(self, subset: FreeSubset, leaving: int, entering: int) -> float:  # type: ignore[override]
        self.on_drop(subset, leaving)
        return self.on_add(subset, entering)

    best_swap = State.best_swap  # since the pairwise one takes the score for a plain sum
    best_of_all_moves = State.best_move

    @inline
    def break_even(self, subset: Subset) -> float:
        """The sum at which an item is as good in as out, among many picks."""
        size = subset.size[0]
        even = self.total[0] / size - self.offset * size / (2 * self.unit)
        return self.gains.of.dtype.type(min(max(even, -self.largest), self.largest))  # type: ignore[no-any-return]

    def contenders(self, subset: FreeSubset) -> Array:  # type: ignore[override]
        floor = lowest = -self.gains.ceiling
        if subset.size[0] >= _MANY_PICKS and not subset.rules.binds():
            floor = self.break_even(subset)
        return self.gains.gather(subset.sides, floor, lowest)[0]

    def best_move(self, subset: FreeSubset, random: Random) -> tuple[int, int, float]:
        """Without quotas, an add and a drop do all that a swap can."""
        if subset.rules.binds():
            return self.best_of_all_moves(subset, random)
        self.peak[0] = max(self.peak[0], subset.score[0])
        if subset.size[0] < _MANY_PICKS:
            return self.best_flip(subset, random)
        even = self.break_even(subset)
        item = self.record_setter(subset, even)
        if item == NO_ITEM:
            item = self.most_misplaced(subset, even)
        if item == NO_ITEM:
            return NO_ITEM, NO_ITEM, -np.inf
        self.recent[self.moves[0] % _RECENT] = item
        self.moves[0] += 1
        leaving, entering = subset.flip_of(item)
        return leaving, entering, self.move_gain(subset, leaving, entering)

    @inline
    def record_setter(self, subset: FreeSubset, even: float) -> int:
        """An item that moved lately may move back, if that beats all subsets of this walk."""
        best, highest = NO_ITEM, (self.peak[0] - subset.score[0]) * subset.size[0] / self.unit
        highest += self.gains.step + LOOSE_NOISE * self.largest
        for item in self.recent[: self.moves[0]]:
            excess = (self.gains.of[item] - even) * (1 - 2 * subset.holds(item))
            if excess > highest:
                best, highest = item, excess
        return best

    @inline
    def most_misplaced(self, subset: FreeSubset, even: float) -> int:
        """The item that is not frozen, and whose sum is farthest on the wrong side of `even`."""
        narrow, sums, sides = self.gains.of.dtype.type, self.gains.of, subset.sides
        # It lifts all such items above 0, which the frozen ones get.
        lift, highest, first = narrow(2 * self.largest + 1), narrow(0), 0
        for start in range(0, len(sides), BLOCK):
            top, own_sums, own_sides = narrow(0), sums[start:], sides[start:]
            for place in range(BLOCK):
                top = larger(top, _lifted(own_sums[place], own_sides[place], even, lift, narrow))
            first, highest = start if top > highest else first, larger(top, highest)
        for item in range(first, first + BLOCK if highest else 0):
            if _lifted(sums[item], sides[item], even, lift, narrow) == highest:
                return item
        return NO_ITEM


@jitable
@inline
def _lifted(total: float, side: int, even: float, lift: float, narrow: Any) -> float:
    return narrow(narrow(total - even + lift * side) * side)  # type: ignore[no-any-return]


@compiled
class _RoundedState(_MaxMeanState):
    """It steers by rounded distances, and values a subset that may be the best by the true ones.

    That takes only the items in which it differs from the one that was valued before.
    """

    exact: Distances
    is_valued: Array = scratch("n", dtype=bool)  # the items of that subset
    true_total: Array = scratch(1)
    record: Array = scratch(1)  # the highest score so far

    def begin(self, subset: Subset, index: int) -> None:
        fill(self.is_valued, False)
        self.true_total[0], self.record[0] = 0.0, -np.inf

    def gains_are_exact(self) -> bool:
        return False

    def value(self, items: Array) -> float:
        total = 0.0
        for index in range(1, len(items)):
            for earlier in items[:index]:
                total += self.exact.between(items[index], earlier)
        return total / len(items)

    def current_value(self, subset: Subset) -> float:
        # Two subsets' rounding errors differ by under a third of a step, as a standard deviation.
        self.record[0] = max(self.record[0], subset.score[0])
        if subset.score[0] < self.record[0] - 2 * self.unit:
            return -np.inf
        for item in range(subset.n):
            if self.is_valued[item] != subset.holds(item):
                self.is_valued[item] = False
                self.true_total[0] += (2 * subset.holds(item) - 1) * self.true_sum(item)
                self.is_valued[item] = subset.holds(item)
        return float(self.true_total[0] / subset.size[0])

    @vectorised
    def true_sum(self, item: int) -> float:
        row, total = self.exact.row(item), 0.0
        for other in range(len(row)):
            total += either(np.float64(row[other]), 0.0, self.is_valued[other])
        return total
