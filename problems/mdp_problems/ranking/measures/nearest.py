"""Each item's two nearest chosen ones, from which a swap's effect follows without a search."""

import numpy as np

from ...compiling import compiled, inline, scratch
from ...compiling.arrays import Array
from ...core.constraint_state import NO_ITEM
from ...core.subset import Subset
from .embedded import VectorState


@compiled
class Nearest:
    first: Array = scratch("n")  # the distance to the nearest chosen item
    second: Array = scratch("n")
    owner: Array = scratch("n", dtype=np.int64)  # the chosen item at the first distance

    @inline
    def reset(self, item: int, distance: float) -> None:
        self.first[item] = self.second[item] = distance
        self.owner[item] = NO_ITEM

    @inline
    def meet(self, item: int, chosen: int, distance: float) -> None:
        first = self.first[item]
        self.owner[item] = chosen if distance < first else self.owner[item]
        self.second[item] = min(self.second[item], max(first, distance))
        self.first[item] = min(first, distance)

    @inline
    def without(self, item: int, leaving: int) -> float:
        return float(self.second[item] if self.owner[item] == leaving else self.first[item])


class NearestState(VectorState):
    """A swap may take away any item's nearest, so it starts afresh from the kept rows."""

    def enter(self, subset: Subset, chosen: int) -> None:
        """Let all items meet a chosen one."""
        raise NotImplementedError

    def settle(self, subset: Subset) -> float:
        """Get ready for the next move, and return the score."""
        raise NotImplementedError

    def on_add(self, subset: Subset, item: int) -> float:
        self.enter(subset, item)
        return self.settle(subset)

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        self.on_clear(subset)
        for item in subset.chosen():
            self.enter(subset, item)
        return self.settle(subset)
