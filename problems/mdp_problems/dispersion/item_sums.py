"""Gains for any score of the extremes of the chosen items' summed distances to each other."""

import numpy as np

from ..compiling import compiled, inline, scratch
from ..compiling.arrays import Array, copy, keep_highest
from ..compiling.intrinsics import larger
from ..compiling.rng import Random
from ..core.constraint_state import NO_ITEM
from ..core.rounding import CANCELLATION
from ..core.subset import MAY_ENTER, MAY_LEAVE, Subset
from .pairwise import PairwiseState

RANKED = 12  # sums that are kept in order of urgency; pricing a move seldom reads more


@compiled
class ItemSumsState(PairwiseState):
    """The sums are the max-sum gains g. Swapping u for v makes them g[i] + d(i, v) − d(i, u).

    Pricing a move takes the sums nearest to an extreme first, and mostly ends after a few.
    """

    unit: float
    least: float  # of the distances
    to_existing: Array
    urgencies: Array = scratch("n")
    # The `RANKED` most urgent chosen items, and then all chosen items.
    by_urgency: Array = scratch("ranks", dtype=np.int64)

    def score_of(self, lowest: float, highest: float) -> float:
        """The score of sums with these extremes. It may not rise as they move apart."""
        raise NotImplementedError

    def urgency(self, total: float, lowest: float, highest: float) -> float:
        """Higher for a sum that is likelier to decide the score after a move."""
        raise NotImplementedError

    @inline
    def weight(self, distance: float) -> float:
        return float(np.float64(distance))

    def value(self, items: Array) -> float:
        lowest, highest = np.inf, -np.inf
        for item in items:
            total = self.to_existing[item]
            for other in items:
                total += self.distances.between(item, other) if other != item else 0.0
            lowest, highest = min(lowest, total), max(highest, total)
        return self.unit * self.score_of(lowest, highest)

    @inline
    def current_value(self, subset: Subset) -> float:
        return float(self.unit * subset.score[0])

    def is_settled(self, subset: Subset) -> bool:
        return subset.k == subset.n

    def on_clear(self, subset: Subset) -> None:
        copy(self.to_existing, self.gains.of)

    def on_add(self, subset: Subset, item: int) -> float:
        PairwiseState.on_add(self, subset, item)
        return self.rank_sums(subset)

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        """The sums are counted again if huge distances may have left only rounding error."""
        PairwiseState.on_swap(self, subset, leaving, entering)
        lost, largest, smallest = self.distances.row(leaving), 0.0, np.inf
        for item in range(subset.n):
            largest = larger(largest, abs(self.weight(lost[item])) if item != leaving else 0.0)
        for item in subset.chosen():
            smallest = min(smallest, abs(self.gains.of[item]))
        if largest > CANCELLATION * smallest:
            copy(self.to_existing, self.gains.of)
            for item in subset.chosen():
                PairwiseState.on_add(self, subset, item)
        return self.rank_sums(subset)

    def rank_sums(self, subset: Subset) -> float:
        """Find the most urgent items, and return the score."""
        sums, lowest, highest = self.gains.of, np.inf, -np.inf
        for item in subset.chosen():
            lowest, highest = min(lowest, sums[item]), max(highest, sums[item])
        ranked = self.by_urgency[: min(subset.size[0], RANKED)]
        count = 0
        for item in subset.chosen():
            self.urgencies[item] = self.urgency(sums[item], lowest, highest)
            count = keep_highest(ranked, count, item, self.urgencies)
        copy(subset.chosen(), self.by_urgency[count:])
        return self.score_of(lowest, highest)

    @inline
    def score_after(self, subset: Subset, leaving: int, entering: int, floor: float) -> float:
        """The score after a swap, or after an addition if `leaving` is `NO_ITEM`.

        A score below `floor` is only an upper bound.
        """
        sums, distances, is_swap = self.gains.of, self.distances, leaving != NO_ITEM
        lowest = sums[entering] - (distances.between(leaving, entering) if is_swap else 0.0)
        highest = lowest
        for place in range(min(subset.size[0], RANKED) + subset.size[0]):
            if self.score_of(lowest, highest) < floor:
                break
            item = self.by_urgency[place]
            if item != leaving:
                lost = distances.between(leaving, item) if is_swap else 0.0
                total = sums[item] + (distances.between(item, entering) - lost)
                lowest, highest = min(lowest, total), max(highest, total)
        return self.score_of(lowest, highest)

    def gain(self, subset: Subset, item: int) -> float:
        return self.gain_above(subset, item, -np.inf)

    @inline
    def gain_above(self, subset: Subset, item: int, floor: float) -> float:
        score = float(subset.score[0])
        return self.score_after(subset, NO_ITEM, item, score + floor) - score

    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        return self.score_after(subset, leaving, entering, -np.inf) - float(subset.score[0])

    def best_swap(self, subset: Subset, random: Random) -> tuple[int, int, float]:
        best_leaving, best_entering, best, ties = NO_ITEM, NO_ITEM, -np.inf, 0
        for entering in range(subset.n):
            ceiling = subset.score[0] + self.swap_ceiling(subset, entering)
            if subset.sides[entering] != MAY_ENTER or ceiling < best or subset.is_interrupted():
                continue
            for leaving in subset.chosen():
                if subset.sides[leaving] == MAY_LEAVE:
                    score = self.score_after(subset, leaving, entering, best)
                    if score >= best and subset.rules.allows(leaving, entering):
                        ties = 1 if score > best else ties + 1
                        if random.below(ties) == 0:
                            best_leaving, best_entering, best = leaving, entering, score
        return best_leaving, best_entering, best - float(subset.score[0])
