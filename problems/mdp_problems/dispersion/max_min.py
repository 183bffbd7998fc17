"""The max-min diversity problem: the closest two chosen items as far apart as possible."""

from functools import cached_property
from typing import Any

import numpy as np

from ..compiling import allocate, compiled, inline, scratch
from ..compiling.arrays import Array, fill
from ..core.state import State
from ..core.subset import Subset
from ..distances.boxes import Buckets, new_boxed_clearances, suits_boxes
from ..distances.clearances import Clearances, new_lazy_clearances
from ..distances.vectors import Vectors
from .capacitated import new_capacitated_state
from .distance_problem import DistanceProblem
from .farthest_point import FarthestPointState
from .pairwise import PairwiseState, new_gains
from .smallest_distance import SmallestDistanceState

_FAR = 1e295  # beyond any distance, and finite so that gains can be subtracted


class MaxMin(DistanceProblem):
    """Choose k items whose smallest pairwise distance is highest. It is 0 for a single item.

    With `k=None`, any number from 2 may be chosen, and a `Budget` or `Quota` with `at_least` says
    how much is needed.

    Example:
        >>> import mdp
        >>> mdp.solve(mdp.MaxMin.from_vectors([0, 1, 5, 9], k=3)).value
        4.0
    """

    counts_only_nearest = is_ruined_by_zeros = True
    fewest_if_free = 2

    @property
    def move_cost(self) -> int:
        if self.min_k is not None:
            return 5 * self.distances.row_cost
        return super().move_cost + self.value_cost  # a swap may raise the bar

    @property
    def drop_cost(self) -> int:
        """Roughly the nanoseconds that dropping a pick and adding the farthest item take."""
        looked_at = (
            self.size // 4 if self._buckets is None else self.size // 100 + 40 * self.size // self.k
        )
        return 1000 + (looked_at + 3 * (self.k + len(self.owned))) * self.distances.pair_cost

    def state(self) -> State:
        existing = np.full(self.size, np.inf) if self.existing is None else self.existing
        if self.min_k is not None:
            source = self.distances
            return new_capacitated_state(
                source.reader(), source.unit, existing, self.constraints, self.min_k
            )
        return allocate(
            MaxMinState,
            distances=self.distances.reader(),
            gains=new_gains(self.size, self.k + 2),
            unit=self.distances.unit,
            existing=existing,
            n=self.size,
        )

    def greedy_state(self) -> State:
        if self.min_k is not None:
            return self.state()
        self.distances.require_unchanged()
        metric: Any = self.with_owned.metric
        picks = len(self.owned) + self.k
        clearances: Clearances
        if self._buckets is None:
            clearances = new_lazy_clearances(metric, self.size, picks)
        else:
            clearances = new_boxed_clearances(metric, self._buckets, picks)
        fields = {"clearances": clearances, "owned": self.owned, "unit": self.distances.unit}
        return allocate(FarthestPointState, **fields, n=self.size, picks=picks)

    @cached_property
    def _buckets(self) -> Buckets | None:
        source: Any = self.distances
        is_suited = isinstance(source, Vectors) and suits_boxes(source)
        return Buckets.of(source.metric) if is_suited else None


@compiled
class MaxMinState(SmallestDistanceState, PairwiseState):
    """Most swaps leave the smallest distance as it is, so the score counts conflicts instead.

    A conflict is a chosen item within the best value yet, the bar, of another or of an existing
    one. A subset with none is a new best, and the bar rises to its value. Each rise adds more to
    the score than any conflicts can take, so that scores stay comparable.
    """

    # At most each item's distance to the nearest chosen one beyond the bar.
    clearance: Array = scratch("n")
    bar: Array = scratch(1)
    just_raised: Array = scratch(1, dtype=bool, make=np.zeros)  # by the present subset
    credit: Array = scratch(1)  # the score of a full subset without conflicts

    def is_settled(self, subset: Subset) -> bool:
        is_alone = subset.k == 1 and self.existing[0] == np.inf and not subset.rules.binds()
        return subset.k == subset.n or is_alone

    def upper_bound(self, subset: Subset) -> float:
        """The smallest distance between two pinned items."""
        pinned = subset.items[: subset.rules.pins()]
        for place in range(len(pinned)):
            pinned[place] = subset.rules.feasible_item(place)
        return self.unit * self.smallest(pinned)

    @inline
    def weight(self, distance: float) -> float:
        return -1 if distance <= self.bar[0] else 0

    @inline
    def least_weight(self) -> float:
        return -1.0

    def gains_are_exact(self) -> bool:
        return False

    @inline
    def current_value(self, subset: Subset) -> float:
        if not self.just_raised[0]:
            return -np.inf
        return float(self.unit * self.bar[0]) if self.bar[0] < np.inf else 0.0

    def begin(self, subset: Subset, index: int) -> None:
        PairwiseState.begin(self, subset, index)
        self.bar[0], self.credit[0] = -np.inf, 0

    def on_clear(self, subset: Subset) -> None:
        fill(self.gains.of, 0)
        for item in range(subset.n):
            self.count_existing(item)

    @inline
    def count_existing(self, item: int) -> None:
        distance = self.existing[item]
        self.gains.of[item] = self.weight(distance) if distance < np.inf else 0
        self.clearance[item] = min(distance, _FAR) if distance > self.bar[0] else _FAR

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        """Items without a conflict rank first, by clearance, and the others by fewest conflicts."""
        conflicts = -float(self.gains.of[item])
        return -_FAR * conflicts if conflicts else float(self.clearance[item])

    def on_add(self, subset: Subset, item: int) -> float:
        score = PairwiseState.on_add(self, subset, item)
        self.narrow_clearances(subset, item)
        return self.settle(subset, self.credit[0] + score) if subset.size[0] == subset.k else score

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        score = PairwiseState.on_swap(self, subset, leaving, entering)
        self.narrow_clearances(subset, entering)
        return self.settle(subset, score)

    @inline
    def narrow_clearances(self, subset: Subset, added: int) -> None:
        row, bar, own = self.distances.row(added), self.bar[0], self.clearance[added]
        for item in range(subset.n):
            distance, before = np.float64(row[item]), self.clearance[item]
            self.clearance[item] = distance if (distance > bar) & (distance < before) else before
        self.clearance[added] = own

    def settle(self, subset: Subset, score: float) -> float:
        """Raise the bar if no conflict is left, and count again for the items that it passes."""
        self.just_raised[0] = score == self.credit[0]
        if not self.just_raised[0]:
            return score
        chosen = subset.chosen()
        bar = self.bar[0] = self.smallest(chosen)
        self.credit[0] += subset.k * (subset.k + 1)
        for item in range(subset.n):
            if self.clearance[item] <= bar:
                self.count_existing(item)
                conflicts, clearance = -int(self.gains.of[item]), self.clearance[item]
                for other in chosen:
                    distance = self.distances.between(other, item) if other != item else np.inf
                    conflicts += distance <= bar
                    clearance = min(clearance, distance if distance > bar else np.inf)
                self.gains.of[item], self.clearance[item] = -conflicts, clearance
        twice = 0
        for item in chosen:
            twice += int(self.gains.of[item]) - int(self.existing[item] <= bar < np.inf)
        return float(self.credit[0] + twice / 2)
