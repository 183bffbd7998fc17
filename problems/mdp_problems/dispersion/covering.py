"""Covering: as few items as possible, with every other within a radius of one of them."""

from typing import Any, Self

import numpy as np
import numpy.typing as npt

from ..compiling import allocate, compiled, inline, scratch
from ..compiling.arrays import Array, fill
from ..constraints.constraints import ItemError
from ..constraints.counts import EXCLUDED
from ..core.free_subset import FreeSubset
from ..core.state import FlipState, State
from ..core.subset import Subset
from ..distances.matrix import Matrix
from ..distances.proximity import Neighbours
from ..distances.vectors import MetricChoice, Vectors
from .radius_problem import RadiusProblem

_CONTENDERS = 24  # of the items that could cover one, so many are compared


class Covering(RadiusProblem):
    """Choose the fewest items such that every other is within a radius of one of them.

    An item at exactly the radius is covered. The value is the number of picks, and is minimised.

    Args:
        distances: A symmetric matrix, or a condensed `pdist` vector.
        existing: The positions of items that you already have. They cover too, and do not count.
        include, exclude: Positions that must, or must not, be chosen. All must be covered.

    Example:
        >>> import mdp
        >>> mdp.solve(mdp.Covering.from_vectors([0, 1, 2, 9], radius=1)).selected
        array([1, 3])
    """

    lower_is_better = True

    def __init__(
        self,
        distances: npt.ArrayLike | Matrix | Vectors,
        radius: float,
        *,
        existing: npt.ArrayLike | None = None,
        include: Any = None,
        exclude: Any = None,
    ) -> None:
        self.set_radius(radius)
        super().__init__(distances, None, existing=existing, include=include, exclude=exclude)

    @classmethod
    def from_vectors(  # type: ignore[override]
        cls,
        vectors: Any,
        radius: float,
        metric: MetricChoice = "euclidean",
        *,
        existing: Any = None,
        standardize: bool = False,
        include: Any = None,
        exclude: Any = None,
    ) -> Self:
        """From a row for each item, as `MaxMin.from_vectors`. `existing` has vectors too."""
        return cls._of_vectors(
            lambda rows: cls(rows, radius), vectors, metric, existing, standardize, include, exclude
        )

    def check_marks(self, statuses: Array) -> None:
        is_lost = (statuses == EXCLUDED) & ~self.is_near_existing
        for excluded, others in self.proximity.pairs_with(np.flatnonzero(is_lost)):
            is_lost[excluded[statuses[others] != EXCLUDED]] = False
        if is_lost.any():
            raise ItemError(
                int(self.candidates[is_lost.argmax()]),
                f"cannot be covered: it is excluded, as are all within {self.radius:g} of it",
            )

    def score_of(self, items: Array) -> float:
        is_covered = self.is_near_existing | self.proximity.close_to(items)
        is_covered[items] = True
        return -len(items) if is_covered.all() else -np.inf

    @property
    def try_cost(self) -> int:
        return 3 * self.scan_cost

    @property
    def move_cost(self) -> int:
        return 2 * self.size * self.scan_cost

    def state(self) -> State:
        return allocate(
            _CoveringState,
            neighbours=self.neighbours(),
            order=self.degrees.argsort(kind="stable"),
            is_near_existing=self.is_near_existing,
            n=self.size,
        )


@compiled
class _CoveringState(FlipState):
    """It builds by covering the loneliest uncovered item with the one that covers most others.

    A pick's *wards* are the items that it alone covers. An item that enters evicts the picks that
    it leaves without any.
    """

    neighbours: Neighbours
    order: Array  # by rising number of close items
    is_near_existing: Array
    covers: Array = scratch("n", dtype=np.int32)  # how many picks cover each item
    guardians: Array = scratch("n", dtype=np.int32)  # their XOR, which for a ward is its pick
    wards: Array = scratch("n", dtype=np.int32)  # how many each pick has
    shared: Array = scratch("n", dtype=np.int32, make=np.zeros)  # all 0 between calls
    touched: Array = scratch("n", dtype=np.int32)
    uncovered: Array = scratch(1, dtype=np.int64)
    cursor: Array = scratch(1, dtype=np.int64)  # in `order`
    rivals: Array = scratch(_CONTENDERS, dtype=np.int64)

    def value(self, items: Array) -> float:
        """Of items that are known to cover all, as those that a search offers do."""
        return -float(len(items))

    def current_value(self, subset: Subset) -> float:
        return -np.inf if self.uncovered[0] else -float(subset.size[0])

    def upper_bound(self, subset: Subset) -> float:
        for is_covered in self.is_near_existing:
            if not is_covered:
                return -float(max(subset.rules.pins(), 1))
        return -float(subset.rules.pins())

    def on_clear(self, subset: Subset) -> None:
        fill(self.guardians, 0)
        fill(self.wards, 0)
        self.cursor[0] = self.uncovered[0] = 0
        for item in range(subset.n):
            self.covers[item] = 2 * self.is_near_existing[item]  # so it is never a ward
            self.uncovered[0] += not self.covers[item]

    def contenders(self, subset: Subset) -> Array:
        if not self.uncovered[0]:
            return self.rivals[:0]
        around, count = self.neighbours.around(self.next_uncovered()), 0
        stride = -(-len(around) // _CONTENDERS)
        for first in range(stride):  # a spread sample, and further ones if too many are excluded
            for place in range(first, len(around), stride):
                if count < _CONTENDERS and not subset.rules.is_fixed(around[place]):
                    self.rivals[count], count = around[place], count + 1
        return self.rivals[:count]

    @inline
    def next_uncovered(self) -> int:
        while self.covers[self.order[self.cursor[0]]]:
            self.cursor[0] += 1
        return int(self.order[self.cursor[0]])

    def gain(self, subset: Subset, item: int) -> float:
        """How many items it would newly cover."""
        count = 0
        for other in self.neighbours.around(item):
            count += not self.covers[other]
        return float(count)

    def flip_gain(self, subset: FreeSubset, item: int) -> float:
        if subset.holds(item):
            return np.nan if self.wards[item] else 1.0
        picks = needless = 0
        for other in self.neighbours.around(item):
            if self.covers[other] == 1:
                pick = self.touched[picks] = self.guardians[other]
                picks += not self.shared[pick]
                self.shared[pick] += 1
        for pick in self.touched[:picks]:
            needless += self.shared[pick] == self.wards[pick] and not subset.rules.is_fixed(pick)
            self.shared[pick] = 0
        return needless - 1.0

    def on_add(self, subset: FreeSubset, item: int) -> float:  # type: ignore[override]
        picks = 0
        for other in self.neighbours.around(item):
            if not self.covers[other]:
                self.wards[item] += 1
                self.uncovered[0] -= 1
            elif self.covers[other] == 1:
                pick = self.touched[picks] = self.guardians[other]
                self.wards[pick] -= 1
                picks += not self.wards[pick]
            self.covers[other] += 1
            self.guardians[other] ^= item
        for pick in self.touched[:picks]:
            self.evict_if_needless(subset, int(pick))
        return -float(subset.size[0])

    def evict_if_needless(self, subset: FreeSubset, pick: int) -> None:
        if not (self.wards[pick] or subset.rules.is_fixed(pick)):
            subset.take_out(pick)
            self.on_drop(subset, pick)

    def on_drop(self, subset: FreeSubset, item: int) -> float:
        """It has no wards."""
        for other in self.neighbours.around(item):
            self.covers[other] -= 1
            self.guardians[other] ^= item
            if self.covers[other] == 1:
                self.wards[self.guardians[other]] += 1
        return -float(subset.size[0])

    def make_up(self, subset: FreeSubset) -> None:
        """Items that there was no time for cover themselves, if they may."""
        if not self.uncovered[0]:
            for place in range(subset.size[0] - 1, -1, -1):
                self.evict_if_needless(subset, subset.items[place])
            subset.score[0] = -float(subset.size[0])
            return
        for item in range(subset.n):
            if not self.covers[item]:
                pick = self.stand_in(subset, item)
                if not subset.holds(pick):
                    subset.take_in(pick)

    def stand_in(self, subset: FreeSubset, item: int) -> int:
        """The item itself or, if it is excluded, one that covers it."""
        if subset.rules.is_fixed(item):
            for other in self.neighbours.around(item):
                if not subset.rules.is_fixed(other):
                    return int(other)
        return item
