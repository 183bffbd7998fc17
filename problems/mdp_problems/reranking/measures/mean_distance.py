"""Diversity as the mean distance between a list's items: max-sum with a linear term."""

import numpy as np

from ...compiling import compiled, inline
from ...compiling.arrays import Array, fill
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
    share: Array  # one cell: of all pairs that one is; a pair may have one existing item

    def on_open(self, subset: Subset) -> None:
        self.open_distances(subset)
        self.gains.reach[0] = 0
        k, existing = subset.k, self.lists.existing()
        self.share[0] = 1 / max(1, k * (k - 1) // 2 + k * len(existing))
        if self.lists.may_have_existing():
            self.sum_existing(self.distances.to_existing[: subset.n], existing)

    def sum_existing(self, totals: Array, existing: range) -> None:
        fill(totals, 0)
        for shown in existing:
            row = self.distances.existing_row(shown, existing)
            for item in range(len(totals)):
                totals[item] += row[item]

    def diversity(self, items: Array) -> float:
        total = self.total_distance(items)
        for item in items if self.lists.may_have_existing() else items[:0]:
            total += self.distances.to_existing[item]
        return float(self.share[0] * total)

    @inline
    def own_worth(self, item: int) -> float:
        """What an item adds whichever others are chosen."""
        if self.lists.may_have_existing():
            return self.item_worth(item) + self.weight(self.distances.to_existing[item])
        return self.item_worth(item)

    def greedy_depth(self, subset: Subset) -> int:
        """Further down, no distances can make up for the relevance lost to one of the top k."""
        partners, depth = subset.k - 1 + len(self.lists.existing()), subset.k
        floor = self.item_worth(subset.k - 1) - partners * self.weight(self.distances.most())
        while depth < subset.n and not self.item_worth(depth) < floor:
            depth += 1
        return depth

    def on_clear(self, subset: Subset) -> None:
        for item in range(subset.n):
            self.gains.of[item] = self.own_worth(item)

    @inline
    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        # Summed afresh, since a running total would keep the rounding error of a huge raw score.
        self.swap_weights(subset, leaving, entering)
        score = 0.0
        for item in subset.chosen():
            score += (self.own_worth(item) + self.gains.of[item]) / 2
        return score

    @inline
    def weight(self, distance: float) -> float:
        return float(distance * (self.lists.diversity * self.share[0]))

    @inline
    def least_weight(self) -> float:
        return 0.0
