"""Items with the same vector, of which a search needs to look at only one at a time."""

import numpy as np

from ..compiling import Kernel, compiled, inline
from ..compiling.arrays import Array
from ..core.constraint_state import NO_ITEM
from ..distances.metric import Metric
from ..distances.reader import Distances
from ..distances.vectors import Vectors

_FEWEST_ITEMS = 500


@compiled
class Twins:
    first: Array  # by item: the first with its vector
    later: Array  # by item: the next with its vector, or NO_ITEM


@compiled
class SharedRows:
    """Distances in which twins have one row."""

    inner: Distances
    first: Array

    def reset(self, n: int) -> None:
        self.inner.reset(n)

    @inline
    def row(self, item: int) -> Array:
        return self.inner.row(self.first[item])

    @inline
    def between(self, one: int, other: int) -> float:
        return self.inner.between(self.first[one], other)


def find_twins(vectors: Vectors) -> Twins | None:
    """None unless there are many items and most repeat another. Some twins may be missed."""
    metric, n = vectors.metric, len(vectors)
    if n < _FEWEST_ITEMS or not _are_mostly_repeats(metric.squares):
        return None
    keys = np.empty(n)
    _fill_keys(metric, keys)
    twins = Twins(first=np.arange(n), later=np.full(n, NO_ITEM, np.int64))
    _link(metric, keys.argsort(kind="stable"), twins)
    return twins if _are_mostly_repeats(twins.first) else None


def _are_mostly_repeats(values: Array) -> bool:
    return bool(2 * np.count_nonzero(np.diff(np.sort(values))) < len(values))


@Kernel
def _fill_keys(metric: Metric, keys: Array) -> None:
    """Give each item a number that its twins share, and other items seldom do."""
    for item in range(len(keys)):
        keys[item] = metric.distance(0, item) + np.pi * metric.distance(len(keys) // 2, item)


@Kernel
def _link(metric: Metric, order: Array, twins: Twins) -> None:
    for place in range(1, len(order)):
        earlier, item = order[place - 1], order[place]
        is_as_long = metric.squares[earlier] == metric.squares[item]
        if is_as_long and metric.distance(earlier, item) == metric.distance(item, item):
            twins.first[item], twins.later[earlier] = twins.first[earlier], item
