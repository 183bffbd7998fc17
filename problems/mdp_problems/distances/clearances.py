"""Finding the item that is farthest from all picks, without a pass over all items.

An item's clearance is its distance to the nearest pick. Items lie in buckets, and a tournament
between the buckets' highest clearances names the farthest one.
"""

from typing import Any

import numpy as np

from ..compiling import allocate, compiled, inline, scratch, scratch_record
from ..compiling.arrays import Array, fill
from ..compiling.intrinsics import (
    BLOCK,
    at_least,
    at_most,
    larger,
    lowest_bit,
    read_shared,
    whole_blocks,
    without_lowest_bit,
)
from ..core.constraint_state import NO_ITEM
from .compressed import SparseRows
from .metric import Four, FourRows, Metric

_KEY_EFFORT = 4  # changing a key takes as long as this many distances
_WIDEST_ROW = 2**22  # sparse rows with more columns are not spread out


@compiled
class Tournament:
    """A binary tree over buckets, whose root has the highest key. The earlier item wins a tie."""

    keys: Array = scratch("nodes")  # node i has the children 2i and 2i + 1; the leaves come last
    items: Array = scratch("nodes", dtype=np.int64)

    def clear(self) -> None:
        fill(self.keys, -np.inf)
        fill(self.items, NO_ITEM)

    @inline
    def leaves(self) -> Array:
        return self.keys[len(self.keys) // 2 :]

    @inline
    def highest_of_block(self, start: int) -> float:
        """The highest key in the `BLOCK` buckets from `start`."""
        return float(self.keys[(len(self.keys) // 2 + start) // BLOCK])

    @inline
    def enter(self, bucket: int, key: float, item: int) -> None:
        node = len(self.keys) // 2 + bucket
        while node and (self.items[node] != item or self.keys[node] != key):
            self.keys[node], self.items[node] = key, item
            rival_key, rival = self.keys[node ^ 1], self.items[node ^ 1]
            loses = (rival_key > key) | ((rival_key == key) & (rival < item))
            key, item = rival_key if loses else key, rival if loses else item
            node >>= 1


def tournament_nodes(buckets: int) -> int:
    return 2 << (whole_blocks(buckets) - 1).bit_length()


@compiled
class Clearances:
    """Picks are rows of `metric`, which may have more rows than there are items."""

    metric: Metric
    tournament: Tournament = scratch_record(Tournament)
    # A key rises with the clearance, and is -inf for a withdrawn item.
    keys: Array = scratch("bucket_count", "slots")
    picks: Array = scratch("most_picks", dtype=np.int64)  # in order
    count: Array = scratch(1, dtype=np.int64, make=np.zeros)  # how many picks there are
    effort: Array = scratch(1, dtype=np.int64, make=np.zeros)  # the work so far, in distances

    def reset(self, n: int) -> None:
        """Start again with no picks, and with no item withdrawn."""
        raise NotImplementedError

    @inline
    def add(self, row: int) -> None:
        self.picks[self.count[0]] = row
        self.count[0] += 1

    def pick(self, item: int) -> None:
        self.withdraw(item)
        self.add(item)

    def remove(self, place: int) -> None:
        """Take a pick away. Its item stays withdrawn."""
        raise NotImplementedError

    def withdraw(self, item: int) -> None:
        """Keep an item from being the farthest."""
        raise NotImplementedError

    def restore(self, item: int) -> None:
        raise NotImplementedError

    def farthest(self, stop_flag: Array) -> int:
        """The first item of highest clearance. If the flag is set, it may be any other."""
        raise NotImplementedError

    def clearance(self, item: int) -> float:
        """An item's clearance. It is only sure to be up to date for the farthest item."""
        raise NotImplementedError

    @inline
    def held(self) -> Array:
        return self.picks[: self.count[0]]

    @inline
    def delete(self, place: int) -> None:
        self.count[0] -= 1
        for later in range(place, self.count[0]):
            self.picks[later] = self.picks[later + 1]

    @inline
    def highest_slot(self, keys: Array) -> int:
        """The first slot that has the highest of a bucket's keys."""
        highest = -np.inf
        for slot in range(len(keys)):
            highest = larger(highest, keys[slot])
        for start in range(0, len(keys), BLOCK):
            hits = at_least(keys, start, highest)
            if hits:
                return start + lowest_bit(hits)
        return 0


@compiled
class LazyClearances(Clearances):
    """A key is an item's distance to the nearest of the picks that it has seen. That is an upper
    bound on its clearance, so it sees more only when it leads the tournament."""

    seen: Array = scratch("room", dtype=np.int32)  # by item: how many picks it has seen
    nearest: Array = scratch("room", dtype=np.int32)  # by item: the pick at its key's distance

    def reset(self, n: int) -> None:
        self.count[0] = 0
        self.tournament.clear()
        fill(self.seen, 0)
        fill(self.nearest, NO_ITEM)
        for bucket in range(len(self.keys)):
            for slot in range(BLOCK):
                self.keys[bucket, slot] = np.inf if bucket * BLOCK + slot < n else -np.inf
            self.set_key(bucket * BLOCK, self.keys[bucket, 0])

    @inline
    def set_key(self, item: int, key: float) -> None:
        bucket = item // BLOCK
        self.keys[bucket, item % BLOCK] = key
        slot = self.highest_slot(self.keys[bucket])
        self.tournament.enter(bucket, self.keys[bucket, slot], bucket * BLOCK + slot)

    def remove(self, place: int) -> None:
        pick = self.picks[place]
        self.delete(place)
        for item in range(len(self.seen)):
            self.seen[item] -= self.seen[item] > place
        for start in range(0, len(self.nearest), BLOCK):
            orphans = at_least(self.nearest, start, pick) & at_most(self.nearest, start, pick)
            while orphans:
                self.restore(start + lowest_bit(orphans))
                orphans = without_lowest_bit(orphans)

    def withdraw(self, item: int) -> None:
        self.nearest[item] = NO_ITEM
        self.set_key(item, -np.inf)

    def restore(self, item: int) -> None:
        self.seen[item], self.nearest[item] = 0, NO_ITEM
        self.set_key(item, np.inf)
        self.effort[0] += _KEY_EFFORT

    def farthest(self, stop_flag: Array) -> int:
        while True:
            item = int(self.tournament.items[1])
            if self.seen[item] == self.count[0] or read_shared(stop_flag):
                return item
            self.set_key(item, self.look_further(item, self.tournament.keys[1]))

    @inline
    def distances_to(self, item: int, picks: FourRows) -> Four:
        return self.metric.distances_to(item, picks)

    @inline
    def look_further(self, item: int, key: float) -> float:
        """Compare an item with more picks, until one is nearer than its key. Return its new key."""
        picks, seen, last, lowest = self.picks, int(self.seen[item]), self.count[0] - 1, key
        while seen <= last and lowest == key:
            # The last pick is repeated to make four, so that equal items round alike.
            a, b = picks[seen], picks[min(seen + 1, last)]
            four = a, b, picks[min(seen + 2, last)], picks[min(seen + 3, last)]
            for lane, distance in enumerate(self.distances_to(item, four)):
                if distance < lowest:
                    lowest, self.nearest[item] = distance, four[lane]
            seen += 4
        self.effort[0] += _KEY_EFFORT + seen - self.seen[item]
        self.seen[item] = min(seen, last + 1)
        return lowest

    @inline
    def clearance(self, item: int) -> float:
        return float(self.keys[item // BLOCK, item % BLOCK])


@compiled
class _SpreadClearances(LazyClearances):
    """For products of sparse rows: an item is spread over one dense row, where a pick's columns
    are looked up several times sooner than two rows are merged."""

    metric: SparseRows
    row: Array = scratch("axes", make=np.zeros)

    @inline
    def look_further(self, item: int, key: float) -> float:
        self.spread(item, 1.0)
        lowest = LazyClearances.look_further(self, item, key)
        self.spread(item, 0.0)
        return lowest

    @inline
    def spread(self, item: int, factor: float) -> None:
        metric = self.metric
        for entry in range(metric.starts[item], metric.starts[item + 1]):
            self.row[metric.columns[entry]] = factor * metric.points[entry]

    @inline
    def distances_to(self, item: int, picks: FourRows) -> Four:
        a, b, c, d = picks
        return self.to(item, a), self.to(item, b), self.to(item, c), self.to(item, d)

    @inline
    def to(self, item: int, pick: int) -> float:
        metric, total = self.metric, 0.0
        for entry in range(np.uint64(metric.starts[pick]), np.uint64(metric.starts[pick + 1])):
            total += self.row[np.uint64(metric.columns[entry])] * metric.points[entry]
        return metric.finish(total, metric.squares[item], metric.squares[pick])


def new_lazy_clearances(metric: Any, n: int, picks: int) -> LazyClearances:
    is_spread = (
        isinstance(metric, SparseRows) and metric.sums_products() and metric.axes <= _WIDEST_ROW
    )
    room = whole_blocks(n)
    return allocate(
        _SpreadClearances if is_spread else LazyClearances,
        metric=metric,
        axes=metric.axes if is_spread else 0,
        room=room,
        bucket_count=room // BLOCK,
        slots=BLOCK,
        nodes=tournament_nodes(room // BLOCK),
        most_picks=picks,
    )
