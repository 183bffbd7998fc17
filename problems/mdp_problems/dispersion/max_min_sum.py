"""Max-min-sum dispersion: the least remote chosen item as far from the others as possible."""

from ..compiling import compiled, inline, scratch
from ..compiling.arrays import Array, copy
from ..compiling.rng import Random
from ..core.subset import Subset
from .equity import EquityProblem, SteeredState
from .item_sums import ItemSumsState
from .pairwise import PairwiseState

_PULL = 1.2  # steering lowers the sums' standard deviation less this many times their mean


class MaxMinSum(EquityProblem):
    """Choose k items so that the smallest of their summed distances to the other chosen ones is
    highest.

    Example:
        >>> import mdp
        >>> result = mdp.solve(mdp.MaxMinSum([[0, 1, 4], [1, 0, 2], [4, 2, 0]], k=2))
        >>> result.selected, result.value
        (array([0, 2]), 4.0)
    """

    is_ruined_by_zeros = True

    def state(self) -> MaxMinSumState:
        return self.allocated(MaxMinSumState)

    def rough_state(self) -> MaxMinSumState:
        return self.allocated(_SteeredInTurns, _PULL) if self.suits_steering else self.state()


@compiled
class MaxMinSumState(ItemSumsState):
    @inline
    def score_of(self, lowest: float, highest: float) -> float:
        return float(lowest)

    @inline
    def urgency(self, total: float, lowest: float, highest: float) -> float:
        return -total

    @inline
    def swap_ceiling(self, subset: Subset, entering: int) -> float:
        """The lowest sum is at most the entering item's own."""
        return float(self.gains.of[entering] - self.least - subset.score[0])


@compiled
class _SteeredInTurns(SteeredState, MaxMinSumState):
    """The variance is the better guide among random distances, and the score among points in
    space, where some sums must be far above the rest. So they take turns, a construction each."""

    is_steered: Array = scratch(1, dtype=bool)

    def begin(self, subset: Subset, index: int) -> None:
        PairwiseState.begin(self, subset, index)
        self.is_steered[0] = True  # so that the first construction turns to the score

    def on_clear(self, subset: Subset) -> None:
        copy(self.to_existing, self.gains.of)
        self.is_steered[0] = not self.is_steered[0]

    def best_swap(self, subset: Subset, random: Random) -> tuple[int, int, float]:
        if self.is_steered[0]:
            return self.best_by_variance(subset)
        return ItemSumsState.best_swap(self, subset, random)
