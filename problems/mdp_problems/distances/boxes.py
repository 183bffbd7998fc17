"""Clearances in few dimensions, where a pick changes only the buckets whose boxes are near it."""

import numpy as np

from ..compiling import Kernel, allocate, compiled, inline, jitable, scratch
from ..compiling.arrays import Array, copy, fill
from ..compiling.intrinsics import (
    BLOCK,
    at_most,
    larger,
    lowest_bit,
    smaller,
    whole_blocks,
    without_lowest_bit,
)
from ..core.constraint_state import NO_ITEM
from ..core.rounding import SUM_NOISE
from .clearances import Clearances, tournament_nodes
from .metric import Metric
from .vectors import Vectors

SLOTS = 2 * BLOCK  # in a bucket
_MOST_AXES, _FEWEST_ITEMS = 8, 2000
_SAMPLES = 15  # by which a cell's axis and median are judged


def suits_boxes(vectors: Vectors) -> bool:
    has_geometry = vectors.traits.suits_boxes and vectors.is_dense
    return has_geometry and vectors.metric.width() <= _MOST_AXES and len(vectors) >= _FEWEST_ITEMS


@compiled
class Buckets:
    """The leaves of a k-d tree. Each has its items in ascending order, and then `NO_ITEM`."""

    items: Array = scratch("count", SLOTS, dtype=np.int32)
    slot_of: Array = scratch("n", dtype=np.int64)  # by item, counted through all buckets
    coordinates: Array  # buckets × axes × slots
    lows: Array = scratch("axes", "room", make=np.zeros)  # the corners of the buckets' boxes
    highs: Array = scratch("axes", "room", make=np.zeros)
    outer_boxes: Array  # for each `BLOCK` of buckets: axes × (low, high)

    @classmethod
    def of(cls, metric: Metric) -> Buckets:
        (n, axes), order = metric.points.shape, np.arange(len(metric.points), dtype=np.int32)
        ends = np.empty(n + 1, np.int32)
        count = _split(metric.points, order, np.empty_like(order), ends, np.empty((2, _SAMPLES)))
        room = whole_blocks(count)
        coordinates = np.empty((count, axes, SLOTS), metric.points.dtype)
        outer_boxes = np.tile([np.inf, -np.inf], (room // BLOCK, axes, 1))
        sizes = {"n": n, "axes": axes, "count": count, "room": room}
        buckets = allocate(cls, coordinates=coordinates, outer_boxes=outer_boxes, **sizes)
        _fill_buckets(metric.points, order, ends, buckets)
        return buckets

    # A total is a metric's sum of terms. To a box, it is that to the box's nearest point.

    @inline
    def total_to_block(self, metric: Metric, row: int, start: int) -> float:
        """To the box around the `BLOCK` buckets from `start`."""
        total = 0.0
        for axis in range(len(self.lows)):
            at, box = metric.at(row, axis), self.outer_boxes[start // BLOCK, axis]
            total = metric.joined(total, metric.term(at, min(max(at, box[0]), box[1])))
        return total

    @inline
    def totals_to_boxes(self, metric: Metric, row: int, start: int, totals: Array) -> None:
        """To each of the `BLOCK` buckets from `start`."""
        for bucket in range(BLOCK):
            totals[bucket] = 0
        for axis in range(len(self.lows)):
            at, lows, highs = (
                metric.at(row, axis),
                self.lows[axis, start:],
                self.highs[axis, start:],
            )
            for bucket in range(BLOCK):
                term = metric.term(at, smaller(larger(at, lows[bucket]), highs[bucket]))
                totals[bucket] = metric.joined(totals[bucket], term)

    @inline
    def totals_to_slots(self, metric: Metric, row: int, bucket: int, totals: Array) -> None:
        fill(totals[:SLOTS], 0)
        for axis in range(len(self.lows)):
            at, own = metric.at(row, axis), self.coordinates[bucket, axis]
            for slot in range(SLOTS):
                totals[slot] = metric.joined(totals[slot], metric.term(at, np.float64(own[slot])))


@Kernel
def _split(points: Array, order: Array, spare: Array, ends: Array, samples: Array) -> int:
    """Halve cells of `order` until each fits a bucket, and count them. The cell that starts at
    i ends at `ends[i]`."""
    start, count, ends[0] = 0, 0, len(order)
    while start < len(order):
        cell = order[start : ends[start]]
        if len(cell) <= SLOTS:
            start, count = ends[start], count + 1
            continue
        axis = _widest_axis(points, cell, samples)
        middle, below, above = samples[0, _SAMPLES // 2], 0, 0
        if middle == samples[0, 0]:  # then cut just above it
            middle = np.nextafter(middle, np.inf)
        for item in cell:  # stable, and without a branch
            is_below = points[item, axis] < middle
            cell[below] = spare[above] = item
            below, above = below + is_below, above + (not is_below)
        copy(spare[:above], cell[below:])
        if not below or not above:  # the sample is all one point, so any cut will do
            below = len(cell) // 2
        ends[start + below], ends[start] = ends[start], start + below
    return count


@jitable
def _widest_axis(points: Array, cell: Array, samples: Array) -> int:
    """The axis along which a sample of the cell is widest. Its values end up in `samples[0]`,
    sorted."""
    widest, best, own = -1.0, 0, samples[1]
    for axis in range(points.shape[1]):
        for count in range(_SAMPLES):
            value, place = points[cell[(2 * count + 1) * len(cell) // (2 * _SAMPLES)], axis], count
            while place and own[place - 1] > value:
                own[place] = own[place - 1]
                place -= 1
            own[place] = value
        if own[-2] - own[1] > widest:
            widest, best = own[-2] - own[1], axis
            copy(own, samples[0])
    return best


@Kernel
def _fill_buckets(points: Array, order: Array, ends: Array, buckets: Buckets) -> None:
    start, items, slot_of = 0, buckets.items, buckets.slot_of
    for bucket in range(len(items)):
        cell, start = order[start : ends[start]], ends[start]
        fill(items[bucket], NO_ITEM)
        for slot, item in enumerate(cell):
            items[bucket, slot], slot_of[item] = item, bucket * SLOTS + slot
        for axis in range(points.shape[1]):
            own, low, high = buckets.coordinates[bucket, axis], np.inf, -np.inf
            for slot in range(SLOTS):
                own[slot] = points[cell[min(slot, len(cell) - 1)], axis]
            for slot in range(SLOTS):
                value = np.float64(own[slot])
                low, high = smaller(low, value), larger(high, value)
            buckets.lows[axis, bucket], buckets.highs[axis, bucket] = low, high
            box = buckets.outer_boxes[bucket // BLOCK, axis]
            box[0], box[1] = min(box[0], low), max(box[1], high)


@compiled
class BoxedClearances(Clearances):
    """A key is the metric's sum of terms to the nearest pick, and is always up to date."""

    buckets: Buckets
    totals: Array = scratch(SLOTS)
    near: Array = scratch("most_picks", dtype=np.int64)

    def reset(self, n: int) -> None:
        self.count[0] = 0
        self.tournament.clear()
        for bucket in range(len(self.buckets.items)):
            items = self.buckets.items[bucket]
            for slot in range(SLOTS):
                self.keys[bucket, slot] = np.inf if items[slot] >= 0 else -np.inf
            self.enter(bucket)

    @inline
    def place_of(self, item: int) -> tuple[int, int]:
        """The item's bucket, and its slot there."""
        return self.buckets.slot_of[item] // SLOTS, self.buckets.slot_of[item] % SLOTS

    @inline
    def enter(self, bucket: int) -> None:
        slot = self.highest_slot(self.keys[bucket, :SLOTS])
        self.tournament.enter(bucket, self.keys[bucket, slot], self.buckets.items[bucket, slot])

    @inline
    def reached(self, row: int, start: int) -> int:
        """A mask of the `BLOCK` buckets from `start` whose box is no farther from a row than
        their highest key. Only there can the row be an item's nearest pick."""
        to_block = self.buckets.total_to_block(self.metric, row, start)
        if to_block > self.tournament.highest_of_block(start):
            return 0
        excess, highest = self.totals, self.tournament.leaves()[start:]
        self.buckets.totals_to_boxes(self.metric, row, start, excess)
        for bucket in range(BLOCK):
            excess[bucket] -= highest[bucket]
        return at_most(excess, 0, 0.0)

    def add(self, row: int) -> None:
        Clearances.add(self, row)
        for start in range(0, len(self.buckets.items), BLOCK):
            reached = self.reached(row, start)
            while reached:
                bucket, reached = start + lowest_bit(reached), without_lowest_bit(reached)
                self.buckets.totals_to_slots(self.metric, row, bucket, self.totals)
                keys = self.keys[bucket]
                for slot in range(SLOTS):
                    keys[slot] = smaller(keys[slot], self.totals[slot])
                self.enter(bucket)

    def pick(self, item: int) -> None:
        self.keys[self.place_of(item)] = -np.inf
        self.add(item)  # which enters the item's own bucket again

    def remove(self, place: int) -> None:
        pick = self.picks[place]
        self.delete(place)
        near = self.picks_near(pick)
        for start in range(0, len(self.buckets.items), BLOCK):
            reached = self.reached(pick, start)
            while reached:
                bucket, reached = start + lowest_bit(reached), without_lowest_bit(reached)
                self.buckets.totals_to_slots(self.metric, pick, bucket, self.totals)
                keys = self.keys[bucket]
                for slot in range(SLOTS):
                    if self.totals[slot] <= keys[slot] * (1 + SUM_NOISE):
                        keys[slot] = self.least_total(self.buckets.items[bucket, slot], near)
                self.enter(bucket)

    def picks_near(self, pick: int) -> Array:
        """The picks that can become the nearest for the items of a removed pick.

        Those items are within c of it, the highest clearance, and so within c + d of the next pick,
        which is at d. So no pick beyond 2c + d can be their nearest.
        """
        covering = self.metric.finish(max(self.tournament.keys[1], 0.0), 0.0, 0.0)
        next_one, count = np.inf, 0
        for other in self.held():
            distance = self.metric.distance(pick, other)
            next_one = min(next_one, distance)
            self.near[count] = other
            count += distance <= (2 * covering + next_one) * (1 + SUM_NOISE)
        return self.near[:count]

    @inline
    def least_total(self, item: int, picks: Array) -> float:
        metric, least = self.metric, np.inf
        self.effort[0] += len(picks)
        for pick in picks:
            total = 0.0
            for axis in range(len(self.buckets.lows)):
                term = metric.term(metric.at(pick, axis), metric.at(item, axis))
                total = metric.joined(total, term)
            least = min(least, total)
        return least

    def set_key(self, item: int, key: float) -> None:
        bucket, slot = self.place_of(item)
        self.keys[bucket, slot] = key
        self.enter(bucket)

    def withdraw(self, item: int) -> None:
        self.set_key(item, -np.inf)

    def restore(self, item: int) -> None:
        self.set_key(item, self.least_total(item, self.held()))

    @inline
    def farthest(self, stop_flag: Array) -> int:
        return int(self.tournament.items[1])

    @inline
    def clearance(self, item: int) -> float:
        key = self.keys[self.place_of(item)]
        return self.metric.finish(key, 0.0, 0.0) if key < np.inf else np.inf


def new_boxed_clearances(metric: Metric, buckets: Buckets, picks: int) -> BoxedClearances:
    count = len(buckets.items)
    sizes = {"bucket_count": count, "slots": SLOTS, "nodes": tournament_nodes(count)}
    return allocate(BoxedClearances, metric=metric, buckets=buckets, most_picks=picks, **sizes)
