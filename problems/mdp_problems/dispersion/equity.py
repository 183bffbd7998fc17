"""What the equity problems share: they judge each chosen item by its sum of distances to the other
chosen items and to the existing ones (Prokopyev, Kong and Martinez-Torres 2009)."""

import numpy as np

from ..compiling import allocate
from ..compiling.rng import Random
from ..core.constraint_state import NO_ITEM
from ..core.subset import Subset
from .distance_problem import DistanceProblem
from .item_sums import RANKED, ItemSumsState
from .pairwise import new_gains
from .variance import SumVariance, new_sum_variance

_FEWEST_PICKS = 8  # with fewer, the sums can agree too closely for float32 to tell them apart
_FEWEST_PAIRS, _MOST_PAIRS = 500, 2**24  # n · k, each of which takes 8 bytes
_MOST_PRODUCTS = 2**32  # n · k², which a construction computes in about a second


class EquityProblem(DistanceProblem):
    @property
    def move_cost(self) -> int:
        row_cost = self.distances.row_cost  # steering keeps the chosen items' rows
        return 4 * self.k * (self.size if self.suits_steering else row_cost) + row_cost

    @property
    def suits_steering(self) -> bool:
        """Whether a `SteeredState` is worth its cost. On a tiny problem it may miss the optimum."""
        pairs = self.size * self.k
        is_affordable = pairs <= _MOST_PAIRS and pairs * self.k <= _MOST_PRODUCTS
        return is_affordable and pairs >= _FEWEST_PAIRS and self.k >= _FEWEST_PICKS

    def allocated[S: ItemSumsState](self, kind: type[S], pull: float | None = None) -> S:
        """A fresh state. A `SteeredState` needs the `pull` of its `SumVariance`."""
        return allocate(
            kind,
            distances=self.distances.reader(),
            gains=new_gains(self.size),
            unit=self.distances.unit,
            least=self.distances.lowest,
            to_existing=np.zeros(self.size) if self.existing is None else self.existing,
            guide=None if pull is None else new_sum_variance(self.distances, self.k, pull),
            n=self.size,
            ranks=RANKED + self.k,
        )


class SteeredState(ItemSumsState):
    """Its best swap is chosen by the variance of the sums, and its scores are still the true ones.

    An extreme sees one sum and the variance all, so it tells far better which subsets have good
    neighbours.
    """

    guide: SumVariance

    def gains_are_exact(self) -> bool:
        return False

    def on_add(self, subset: Subset, item: int) -> float:
        score = ItemSumsState.on_add(self, subset, item)
        self.guide.add(subset, item, self.distances.row(item))
        return score

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        score = ItemSumsState.on_swap(self, subset, leaving, entering)
        self.guide.swap_in(subset, entering, self.distances.row(entering))
        return score

    def best_swap(self, subset: Subset, random: Random) -> tuple[int, int, float]:
        return self.best_by_variance(subset)

    def best_by_variance(self, subset: Subset) -> tuple[int, int, float]:
        leaving, entering = self.guide.best_swap(subset, self.gains.of)
        if leaving == NO_ITEM:
            return NO_ITEM, NO_ITEM, -np.inf
        return leaving, entering, self.swap_gain(subset, leaving, entering)
