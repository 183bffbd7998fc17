"""Diversity as the mean distance between a list's items: max-sum with a linear term."""

from ...compiling import allocate, compiled, inline, scratch
from ...compiling.arrays import Array, fill
from ...compiling.intrinsics import either, larger
from ...core.subset import Subset
from ...dispersion.pairwise import PairwiseState, new_gains
from ..lists import Lists, ListState
from .embedded import COPY_COST, NEAR_COPY, ListDistances, VectorMeasure, VectorState


class MeanDistance(VectorMeasure):
    name = "max-sum"

    def move_cost(self, n: int, k: int) -> int:
        return self.row_cost(n)

    def state(self, lists: Lists) -> ListState:
        gains = new_gains(len(lists.rows))
        distances = self.distances(lists, gains.of)
        return allocate(_MeanDistanceState, distances=distances, gains=gains, lists=lists)


@compiled
class _MeanDistanceState(VectorState, PairwiseState):
    distances: ListDistances
    lists: Lists
    share: Array = scratch(1)  # 1 ÷ the number of pairs, with those that have one existing item
    penalty: Array = scratch(1)  # what a pair of copies counts below 0

    def on_open(self, subset: Subset) -> None:
        self.open_distances(subset)
        self.gains.reach[0] = 0
        k, existing = subset.k, self.lists.existing()
        self.share[0] = 1 / max(1, k * (k - 1) // 2 + k * len(existing))
        # A mean alone would hardly notice one pair.
        self.penalty[0] = COPY_COST / (k * self.share[0]) * self.charges_for_copies(subset)
        if self.lists.may_have_existing():
            self.sum_existing(self.distances.to_existing[: subset.n], existing)

    def sum_existing(self, totals: Array, existing: range) -> None:
        fill(totals, 0)
        for shown in existing:
            row = self.distances.row_in_turn(shown, existing.stop)
            for item in range(len(totals)):
                totals[item] += self.counted(row[item])

    def diversity(self, items: Array) -> float:
        total = 0.0
        for index in range(1, len(items)):
            for earlier in items[:index]:
                total += self.counted(self.distances.between(items[index], earlier))
        for item in items if self.lists.may_have_existing() else items[:0]:
            total += self.distances.to_existing[item]
        return float(self.share[0] * total)

    @inline
    def own_worth(self, item: int) -> float:
        """What an item adds whichever others are chosen."""
        if self.lists.may_have_existing():
            return self.item_worth(item) + self.weighted(self.distances.to_existing[item])
        return self.item_worth(item)

    def greedy_depth(self, subset: Subset) -> int:
        """Further down, no distances can make up for the relevance lost to one of the top k."""
        if self.lists.is_priced():
            return subset.n
        partners, depth = subset.k - 1 + len(self.lists.existing()), subset.k
        most = partners * self.weighted(self.distances.most() + self.penalty[0])
        floor = self.item_worth(subset.k - 1) - most
        while depth < subset.n and not self.item_worth(depth) < floor:
            depth += 1
        return depth

    def on_clear(self, subset: Subset) -> None:
        for item in range(subset.n):
            self.gains.of[item] = self.own_worth(item)

    @inline
    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        # Summed afresh, since a running total would keep the rounding error of a huge raw score.
        PairwiseState.on_swap(self, subset, leaving, entering)
        score = 0.0
        for item in subset.chosen():
            score += (self.own_worth(item) + self.gains.of[item]) / 2
        return score

    @inline
    def counted(self, distance: float) -> float:
        """A pair's distance, less the penalty in so far as they are copies."""
        likeness = larger(1 - distance * (1 / NEAR_COPY), 0.0)
        return float(distance - self.penalty[0] * either(likeness, 0.0, distance > 0))

    @inline
    def weight(self, distance: float) -> float:
        return self.weighted(self.counted(distance))

    @inline
    def weighted(self, counted: float) -> float:
        return float(counted * (self.lists.diversity * self.share[0]))

    @inline
    def least_weight(self) -> float:
        return self.weighted(-self.penalty[0])
