"""The max-min diversity problem: the closest two chosen items as far apart as possible."""

import numpy as np

from ..compiling import compiled, inline
from ..compiling.arrays import Array, fill
from ..core.subset import Subset
from ..distances.reader import smallest_distance
from .distance_problem import DistanceProblem
from .pairwise import PairwiseState, new_gains

_FAR = 1e295  # beyond any distance, and finite so that gains can be subtracted


class MaxMin(DistanceProblem):
    """Choose k items whose smallest pairwise distance is highest. It is 0 for a single item.

    Example:
        >>> import mdp
        >>> mdp.solve(mdp.MaxMin.from_vectors([0, 1, 5, 9], k=3)).value
        4.0
    """

    @property
    def move_cost(self) -> int:
        return super().move_cost + self.value_cost  # a swap may raise the bar

    def state(self) -> "MaxMinState":
        source, gains = self.distances, new_gains(self.n, self.k + 1)
        return MaxMinState(
            distances=source.reader(),
            gains=gains,
            unit=source.unit,
            clearance=np.empty(self.n),
            bar=np.empty(1),
            just_raised=np.zeros(1, bool),
            credit=np.empty(1),
        )


@compiled
class MaxMinState(PairwiseState):
    """Most swaps leave the smallest distance as it is, so the score counts conflicts instead.

    A conflict is a chosen pair no further apart than the best value yet. A subset with none is a
    new best, and the bar rises to its value. Each rise adds more to the score than any conflicts
    can take, so that scores stay comparable.
    """

    unit: float
    clearance: Array  # at most each item's distance to the nearest chosen one beyond the bar
    bar: Array  # one cell
    just_raised: Array  # one cell: whether the present subset set the bar
    credit: Array  # one cell: the score of a full subset without conflicts

    def value(self, items: Array) -> float:
        return self.unit * smallest_distance(self.distances, items) if len(items) > 1 else 0.0

    @inline
    def distance(self, one: int, other: int) -> float:
        return self.unit * self.distances.between(one, other)

    def upper_bound(self, subset: Subset) -> float:
        """The smallest distance between two pinned items."""
        pinned = subset.items[: subset.rules.pins()]
        for place in range(len(pinned)):
            pinned[place] = subset.rules.feasible_item(place)
        return self.unit * smallest_distance(self.distances, pinned)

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
        return float(self.unit * self.bar[0]) if self.just_raised[0] else -np.inf

    def begin(self, subset: Subset, index: int) -> None:
        self.reset(subset)
        self.bar[0], self.credit[0] = -np.inf, 0

    def on_clear(self, subset: Subset) -> None:
        fill(self.gains.of, 0)
        fill(self.clearance, _FAR)

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        """Any item without a conflict by its clearance, then the others by their conflicts."""
        conflicts = -float(self.gains.of[item])
        return -_FAR * conflicts if conflicts else float(self.clearance[item])

    def on_add(self, subset: Subset, item: int) -> float:
        score = self.add_weights(subset, item)
        self.narrow_clearances(subset, item)
        return self.settle(subset, self.credit[0] + score) if subset.size[0] == subset.k else score

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        score = self.swap_weights(subset, leaving, entering)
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
        bar = self.bar[0] = smallest_distance(self.distances, chosen)
        self.credit[0] += subset.k * subset.k
        for item in range(subset.n):
            if self.clearance[item] <= bar:
                conflicts, clearance = 0, _FAR
                for other in chosen:
                    distance = self.distances.between(other, item) if other != item else np.inf
                    conflicts += distance <= bar
                    clearance = min(clearance, distance if distance > bar else np.inf)
                self.gains.of[item], self.clearance[item] = -conflicts, clearance
        twice = 0
        for item in chosen:
            twice += int(self.gains.of[item])
        return float(self.credit[0] + twice / 2)
