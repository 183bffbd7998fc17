"""Max-min's value, with a k or without."""

import numpy as np

from ..compiling.arrays import Array
from ..core.state import State
from ..distances.reader import Distances, smallest_distance


class SmallestDistanceState(State):
    distances: Distances
    unit: float
    existing: Array  # each item's distance to the nearest existing one

    def value(self, items: Array) -> float:
        smallest = self.smallest(items)
        return self.unit * smallest if smallest < np.inf else 0.0

    def smallest(self, items: Array) -> float:
        smallest = smallest_distance(self.distances, items)
        for item in items:
            smallest = min(smallest, self.existing[item])
        return float(smallest)
