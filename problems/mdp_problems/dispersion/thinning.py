"""Thinning: as many items as possible, with no two closer than a radius."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import numpy.typing as npt

from ..checks import checked_weights, whole_number
from ..compiling import allocate, compiled, inline, scratch
from ..compiling.arrays import Array, fill
from ..constraints.constraints import ItemError
from ..constraints.counts import EXCLUDED, PINNED
from ..core.constraint_state import NO_ITEM
from ..core.free_subset import FreeSubset
from ..core.rounding import TINY
from ..core.state import FlipState, State
from ..core.subset import Subset
from ..distances.matrix import Matrix
from ..distances.metric import Metric
from ..distances.proximity import Neighbours
from ..distances.vectors import MetricChoice, Vectors
from ..identity import optional_parts
from .radius_problem import RadiusProblem

_FEW_PICKS = 50  # with under one pick in so many items, most close pairs are never needed
_FEW_NEIGHBOURS = 200
_WINDOW = 12  # the contenders among which a randomised construction chooses
_BARRED = 2**30


class Thinning(RadiusProblem):
    """Keep the most items, or the greatest weight, with no two closer than a radius.

    Two picks may be exactly the radius apart.

    Args:
        distances: A symmetric matrix, or a condensed `pdist` vector.
        weights: What each item is worth, from 0; by default 1.
        k: The most items to keep.
        existing: The positions of items that you already have. No pick is closer than the radius.
        include, exclude: Positions that must, or must not, be kept.

    Example:
        >>> import mdp
        >>> mdp.solve(mdp.Thinning.from_vectors([1, 0, 2, 9], radius=2)).selected
        array([1, 2, 3])
    """

    def __init__(
        self,
        distances: npt.ArrayLike | Matrix | Vectors,
        radius: float,
        weights: npt.ArrayLike | None = None,
        k: int | None = None,
        *,
        existing: npt.ArrayLike | None = None,
        include: Any = None,
        exclude: Any = None,
    ) -> None:
        self.set_radius(radius)
        super().__init__(distances, k, existing=existing, include=include, exclude=exclude)
        self.weights = None if weights is None else checked_weights(weights, self.n)

    @classmethod
    def from_vectors(  # type: ignore[override]
        cls,
        vectors: Any,
        radius: float,
        metric: MetricChoice = "euclidean",
        weights: npt.ArrayLike | None = None,
        k: int | None = None,
        existing: Any = None,
        *,
        standardize: bool = False,
        include: Any = None,
        exclude: Any = None,
    ) -> Self:
        """From a row for each item, as `MaxMin.from_vectors`. `existing` has vectors too."""
        return cls._of_vectors(
            lambda rows: cls(rows, radius, weights, k),
            vectors,
            metric,
            existing,
            standardize,
            include,
            exclude,
        )

    def set_size(self, k: int | None) -> None:
        super().set_size(None)
        if k is not None:
            self.k = self._most_picks = min(whole_number("k", k), self.n)

    @property
    def reach(self) -> float:
        apart = max(self.radius - self.rounding, self.radius / 2)
        return float(np.nextafter(apart, -np.inf)) if self.radius else -1.0

    @property
    def worths(self) -> Array:
        """By candidate."""
        return np.ones(self.size) if self.weights is None else self.weights[self.candidates]

    @cached_property
    def is_barred(self) -> Array:
        """Flags for the items that can be in no subset."""
        if not self.constraints:
            return self.is_near_existing
        statuses = self.constraints.statuses
        near_pins = self.proximity.close_to(np.flatnonzero(statuses == PINNED))
        return np.asarray(self.is_near_existing | near_pins | (statuses == EXCLUDED))

    def check_marks(self, statuses: Array) -> None:
        vars(self).pop("is_barred", None)
        if len(clashes := np.flatnonzero(self.is_barred & (statuses == PINNED))):
            raise ItemError(
                int(self.candidates[clashes[0]]),
                f"is to be included, but is closer than {self.radius:g}"
                " to an included or existing item",
            )

    def score_of(self, items: Array) -> float:
        among = self.proximity_in(self.distances.take(items), len(items))
        if self.is_near_existing[items].any() or any(len(ones) for ones, _ in among.each_pair()):
            return -np.inf
        return float(self.worths[items].sum())

    def gains_by_a_list(self, is_for_greedy: bool) -> bool:
        proximity = self.proximity
        if _FEW_PICKS * self.k < self.size:
            return False
        return not is_for_greedy or bool(
            proximity.products and proximity.mean_degree < _FEW_NEIGHBOURS
        )

    @property
    def try_cost(self) -> int:
        return self.scan_cost // 2

    @property
    def move_cost(self) -> int:
        return 4 * self.size + 3 * self.scan_cost

    def state(self) -> State:
        """It builds from the items that are worth most for the room that they take."""
        is_capped = self.k < self.size
        return self._allocated(_ThinningState, self.worths / (1 if is_capped else self.degrees))

    def greedy_state(self) -> State:
        if self.pairs or self.proximity.has_index:
            return self._allocated(_ThinningState, self.worths)
        return self._allocated(_LazyLeaders, self.worths)

    def _allocated(self, kind: type[_Leaders], priorities: Array) -> State:
        is_even = self.weights is None and priorities.min(initial=1) == 1
        worths = self.worths
        return allocate(
            kind,
            worths=worths,
            priorities=np.maximum(priorities, 2 * TINY),  # so that an item worth 0 is added too
            order=np.arange(self.size) if is_even else (-priorities).argsort(kind="stable"),
            is_barred=self.is_barred,
            bound=float(np.sort(worths[~self.is_barred])[::-1][: self.k].sum()),
            neighbours=self.neighbours(),
            metric=self.distances.metric,
            limit=self.proximity.limit,
            n=self.size,
        )

    def identity_parts(self) -> list[Any]:
        return [*super().identity_parts(), *optional_parts(weights=self.weights)]


@compiled
class _Leaders(FlipState):
    """It builds by going down the `order`, and offering the items that are clear of all picks."""

    worths: Array
    priorities: Array
    order: Array  # by falling priority
    is_barred: Array
    bound: float
    cursor: Array = scratch(1, dtype=np.int64)  # in `order`
    window: Array = scratch(_WINDOW, dtype=np.int64)

    def upper_bound(self, subset: Subset) -> float:
        return self.bound

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        return float(self.priorities[item])

    def value(self, items: Array) -> float:
        """Of items that are known to keep the radius, as all that a search holds do."""
        total = 0.0
        for item in items:
            total += self.worths[item]
        return total


@compiled
class _LazyLeaders(_Leaders):
    """For greedy without an index. An item meets the picks only when its turn comes."""

    metric: Metric
    limit: float

    def on_clear(self, subset: Subset) -> None:
        self.cursor[0] = 0

    def on_add(self, subset: Subset, item: int) -> float:
        return float(subset.score[0] + self.worths[item])

    def contenders(self, subset: Subset) -> Array:
        while self.cursor[0] < subset.n and not subset.is_interrupted():
            self.window[0] = item = self.order[self.cursor[0]]
            self.cursor[0] += 1
            if not (self.is_barred[item] or subset.holds(item) or self.is_crowded(subset, item)):
                return self.window[:1]
        return self.window[:0]

    @inline
    def is_crowded(self, subset: Subset, item: int) -> bool:
        for pick in subset.chosen():
            if self.metric.distance(pick, item) <= self.limit:
                return True
        return False


@compiled
class _ThinningState(_Leaders):
    """An item that enters evicts the picks close to it, and then all that this frees enters too."""

    neighbours: Neighbours
    crowds: Array = scratch("n", dtype=np.int32)  # the picks close to each item, or that are it
    loads: Array = scratch("n")  # their worth
    evicted: Array = scratch("n", dtype=np.int32)
    freed: Array = scratch("n", dtype=np.int32)
    lightest: Array = scratch(1, dtype=np.int64)  # of k picks: the one to make room, if any may

    def on_clear(self, subset: Subset) -> None:
        for item in range(subset.n):
            self.crowds[item] = _BARRED * self.is_barred[item]
            self.loads[item] = np.nan if self.is_barred[item] else 0.0
        self.cursor[0] = 0
        fill(self.window, NO_ITEM)

    def contenders(self, subset: Subset) -> Array:
        window, count = self.window, 0
        for item in window:
            if item != NO_ITEM and not self.crowds[item]:
                window[count], count = item, count + 1
        while count < len(window) and self.cursor[0] < subset.n:
            window[count] = self.order[self.cursor[0]]
            count += not self.crowds[window[count]]
            self.cursor[0] += 1
        fill(window[count:], NO_ITEM)
        return window[:count]

    @inline
    def flip_gain(self, subset: FreeSubset, item: int) -> float:
        if subset.holds(item):
            return -float(self.worths[item])
        if subset.size[0] < subset.k or self.crowds[item]:
            return float(self.worths[item] - self.loads[item])
        lightest = self.lightest[0]
        return np.nan if lightest == NO_ITEM else float(self.worths[item] - self.worths[lightest])

    def on_add(self, subset: FreeSubset, item: int) -> float:  # type: ignore[override]
        if self.is_barred[item]:  # as a random child may have
            subset.take_out(item)
            return float(subset.score[0])
        score, evictions, freed = subset.score[0] + self.worths[item], self.enter(subset, item), 0
        if subset.size[0] - evictions > subset.k:
            self.evicted[0], evictions = self.lightest[0], 1
        for pick in self.evicted[:evictions]:
            subset.take_out(int(pick))
            score, freed = score - self.worths[pick], self.leave(int(pick), freed)
        for other in self.freed[:freed]:
            if not self.crowds[other] and subset.size[0] < subset.k:
                subset.take_in(int(other))
                self.enter(subset, int(other))
                score += self.worths[other]
        if subset.size[0] == subset.k:
            self.find_lightest(subset)
        return float(score)

    def on_drop(self, subset: FreeSubset, item: int) -> float:
        self.leave(item, 0)
        return float(subset.score[0] - self.worths[item])

    def enter(self, subset: FreeSubset, item: int) -> int:
        """Return how many picks are close to it. They are in `evicted`."""
        count, worth, is_crowded = 0, self.worths[item], self.crowds[item] > 0
        for other in self.neighbours.around(item):
            self.crowds[other] += 1
            self.loads[other] += worth
            if is_crowded and subset.holds(other) and other != item:
                self.evicted[count], count = other, count + 1
        return count

    def leave(self, item: int, freed: int) -> int:
        """Append the items that are now clear to `freed`, and return their new count."""
        worth = self.worths[item]
        for other in self.neighbours.around(item):
            self.crowds[other] -= 1
            self.loads[other] -= worth
            if not self.crowds[other]:
                self.loads[other], self.freed[freed], freed = 0.0, other, freed + 1
        return freed

    def find_lightest(self, subset: FreeSubset) -> None:
        self.lightest[0], least = NO_ITEM, np.inf
        for pick in subset.chosen():
            if self.worths[pick] < least and not subset.rules.is_fixed(pick):
                self.lightest[0], least = pick, self.worths[pick]
