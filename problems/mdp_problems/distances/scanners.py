"""Finding the items that are within a limit of one row.

A scanner may rule items out by any bound, but only `metric.distance` rules one in. So all scanners
agree exactly.
"""

from typing import Any

import numpy as np

from ..compiling import allocate, compiled, inline, scratch
from ..compiling.arrays import Array
from ..compiling.intrinsics import BLOCK, at_most, lowest_bit, without_lowest_bit
from ..core.rounding import LOOSE_NOISE
from .boxes import SLOTS, Buckets
from .metric import Metric

_PLAIN_PART = 256  # items, which stay in the cache while many rows are compared with them


@compiled
class Scanner:
    """It looks at every item. The items are the first n rows, cut into parts."""

    metric: Metric
    limit: float
    n: int
    part_size: int
    found: Array = scratch("room", dtype=np.int32)

    def around(self, item: int) -> Array:
        """The item, and then the others within the limit. The next call overwrites it."""
        self.found[0], count = item, 1
        for part in range(-(-self.n // self.part_size)):
            count = self.scan(item, part, self.found, count)
        return self.found[:count]

    def scan(self, row: int, part: int, found: Array, count: int) -> int:
        """Append a part's other items within the limit of a row. Return the new count."""
        for item in range(part * self.part_size, min((part + 1) * self.part_size, self.n)):
            count = self.check(row, item, found, count)
        return count

    @inline
    def check(self, row: int, item: int, found: Array, count: int) -> int:
        found[count] = item
        return count + int((self.metric.distance(row, item) <= self.limit) & (item != row))


class PlainIndex:
    """What the scanners of one limit share. `order` has the items, part after part."""

    def __init__(self, metric: Any, n: int, limit: float, pair_cost: int) -> None:
        self.metric, self.n, self.limit = metric, n, limit
        self.order, self.part_size = np.arange(n), _PLAIN_PART
        self.scan_cost = n * pair_cost  # roughly the nanoseconds for all parts, without any hits

    def scanner(self) -> Scanner:
        return self.allocated(Scanner)

    def allocated[S: Scanner](self, kind: type[S], **fields: Any) -> S:
        common = {"metric": self.metric, "limit": self.limit, "part_size": self.part_size}
        return allocate(kind, **common, **fields, n=self.n, room=self.n + 2)


class BoxIndex(PlainIndex):
    """For points in few dimensions. All items are one part."""

    def __init__(self, metric: Metric, n: int, limit: float, buckets: Buckets) -> None:
        super().__init__(metric, n, limit, 0)
        self.buckets, self.most_total = buckets, _total_beyond(metric, limit)
        self.part_size, self.scan_cost = n, 100 * metric.width() + n // 1000

    def scanner(self) -> Scanner:
        return self.allocated(_BoxScanner, buckets=self.buckets, most_total=self.most_total)


def _total_beyond(metric: Metric, limit: float) -> float:
    """A sum of terms that no pair within the limit exceeds. Floats rise with their bits."""
    low, high = 0, int(np.float64(np.inf).view(np.int64))
    while high - low > 1:
        middle = (low + high) // 2
        is_within = metric.finish(float(np.int64(middle).view(np.float64)), 0.0, 0.0) <= limit
        low, high = (middle, high) if is_within else (low, middle)
    return float(np.int64(high).view(np.float64)) * (1 + LOOSE_NOISE)


@compiled
class _BoxScanner(Scanner):
    buckets: Buckets
    most_total: float
    totals: Array = scratch(SLOTS)

    def scan(self, row: int, part: int, found: Array, count: int) -> int:
        buckets = self.buckets
        for start in range(0, len(buckets.items), BLOCK):
            if buckets.total_to_block(self.metric, row, start) > self.most_total:
                continue
            buckets.totals_to_boxes(self.metric, row, start, self.totals)
            reached = at_most(self.totals, 0, self.most_total)
            while reached:
                bucket, reached = start + lowest_bit(reached), without_lowest_bit(reached)
                if bucket < len(buckets.items):
                    count = self.scan_bucket(row, bucket, found, count)
        return count

    @inline
    def scan_bucket(self, row: int, bucket: int, found: Array, count: int) -> int:
        self.buckets.totals_to_slots(self.metric, row, bucket, self.totals)
        items = self.buckets.items[bucket]
        for start in range(0, SLOTS, BLOCK):
            hits = at_most(self.totals, start, self.most_total) & ~at_most(items, start, -1)
            while hits:
                count = self.check(row, int(items[start + lowest_bit(hits)]), found, count)
                hits = without_lowest_bit(hits)
        return count
