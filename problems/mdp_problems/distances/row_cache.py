"""Distances computed from vectors as they are needed, with the rows used last kept."""

import numpy as np

from ..compiling import compiled, inline, scratch
from ..compiling.arrays import Array, fill
from ..compiling.memory import require_memory
from .metric import Metric

ABSENT = -1
CACHE_BYTES = 2**27
_FEWEST_USEFUL_ROWS = 32
_BYTES_PER_ITEM = 100  # that a search needs beside the cache
ITEMS, _ASKED, _FILLED = range(3)
_OWNER, _LAST_USED = range(2)


@compiled
class RowCache:
    metric: Metric
    kept: Array = scratch("rows", "n")  # slots × items
    slot_of: Array = scratch("n", dtype=np.int32)
    slots: Array = scratch("rows", 2, dtype=np.int64)  # each one's owner, and when it was last used
    counts: Array = scratch(3, dtype=np.int64)

    def reset(self, n: int) -> None:
        fill(self.slot_of, ABSENT)
        self.counts[ITEMS], self.counts[_ASKED], self.counts[_FILLED] = n, 0, 0

    @inline
    def row(self, item: int) -> Array:
        if self.slot_of[item] == ABSENT:
            self.compute_row(item)
        row: Array = self.kept[self.touch(self.slot_of[item])]
        return row

    @inline
    def between(self, one: int, other: int) -> float:
        slot = self.slot_of[one]
        if slot == ABSENT:
            return self.compute(one + 0, other + 0)  # widened, so that it compiles only once
        return float(self.kept[slot, other])

    @inline
    def compute(self, one: int, other: int) -> float:
        return self.metric.distance(one, other)

    def compute_row(self, item: int) -> None:
        slot = self.claim_slot(item)
        for other in range(self.counts[ITEMS]):
            self.kept[slot, other] = self.compute(item, other)

    @inline
    def touch(self, slot: int) -> int:
        self.counts[_ASKED] += 1
        self.slots[slot, _LAST_USED] = self.counts[_ASKED]
        return slot

    def claim_slot(self, item: int) -> int:
        slots, slot = self.slots, int(self.counts[_FILLED])
        if slot < len(slots):
            self.counts[_FILLED] += 1
        else:
            slot = 0
            for other in range(len(slots)):
                if slots[other, _LAST_USED] < slots[slot, _LAST_USED]:
                    slot = other
            self.slot_of[slots[slot, _OWNER]] = ABSENT
        slots[slot, _OWNER], self.slot_of[item] = item, slot
        return self.touch(slot)


def rows_to_keep(n: int, fewest: int) -> int:
    """How many rows a `RowCache` of n items gets: as many as fit, or else `fewest`."""
    room = CACHE_BYTES // (8 * max(n, 1))
    slots = min(n, room if room >= _FEWEST_USEFUL_ROWS else fewest)
    require_memory(n * (8 * slots + _BYTES_PER_ITEM), "a search of this many vectors")
    return slots
