"""Each item's two nearest chosen ones, from which a swap's effect follows without a search."""

import numpy as np

from ..compiling import compiled, inline, scratch
from ..compiling.arrays import Array
from ..core.constraint_state import NO_ITEM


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

    # With these, one pass prices an entering item against all that could leave (Whitaker 1983).

    @inline
    def saving(self, item: int, distance: float) -> float:
        """How much nearer an item gets to the chosen ones if one at this distance enters."""
        return float(max(self.first[item] - distance, 0.0))

    @inline
    def setback(self, item: int, distance: float) -> float:
        """How much farther it then gets if its owner leaves."""
        return float(min(self.second[item], distance) - min(self.first[item], distance))
