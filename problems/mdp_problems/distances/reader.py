"""What a pairwise objective needs to know about distances, however they are kept."""

from typing import Protocol

import numpy as np

from ..compiling import jitable
from ..compiling.arrays import Array


class Distances(Protocol):
    """A compiled record that one search reads distances from."""

    def reset(self, n: int) -> None:
        """Forget all that was computed; there are n items now."""

    def row(self, item: int) -> Array:
        """The distances from an item to all. The two latest rows stay valid.

        An item's distance from itself may be anything.
        """

    def between(self, one: int, other: int) -> float:
        """One distance. It is quickest when `one` is a chosen item."""


@jitable
def smallest_distance(distances: Distances, items: Array) -> float:
    """Infinite for fewer than two items."""
    smallest = np.inf
    for index in range(1, len(items)):
        for earlier in items[:index]:
            smallest = min(smallest, distances.between(items[index], earlier))
    return smallest
