"""Minimum differential dispersion: every chosen item equally far from the others."""

from ..compiling import compiled, inline
from ..core.subset import Subset
from .equity import EquityProblem, SteeredState
from .item_sums import ItemSumsState


class MinDiff(EquityProblem):
    """Choose k items whose summed distances to the other chosen ones differ least: the value is
    the largest sum minus the smallest, and lower is better.

    Example:
        >>> import mdp
        >>> result = mdp.solve(mdp.MinDiff.from_vectors([0, 4, 5, 7, 20], k=3))
        >>> result.selected, result.value
        (array([1, 2, 3]), 2.0)
    """

    lower_is_better = True

    def state(self) -> MinDiffState:
        return self.allocated(MinDiffState)

    def rough_state(self) -> MinDiffState:
        return self.allocated(_Steered, pull=0.0) if self.suits_steering else self.state()


@compiled
class MinDiffState(ItemSumsState):
    @inline
    def score_of(self, lowest: float, highest: float) -> float:
        return float(lowest - highest)

    @inline
    def urgency(self, total: float, lowest: float, highest: float) -> float:
        return max(lowest - total, total - highest)

    def upper_bound(self, subset: Subset) -> float:
        return 0.0


@compiled
class _Steered(SteeredState, MinDiffState):
    pass
