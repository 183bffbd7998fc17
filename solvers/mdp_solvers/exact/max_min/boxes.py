"""A k-d tree of points, whose boxes are halved when a search first looks inside them.

Distances here are Euclidean and squared.
"""

import numpy as np

from mdp_problems.compiling import allocate, compiled, inline, scratch
from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.memory import require_memory

ROOT, NO_BOX = 0, -1
_START, _END, _LEFT, _SAMPLE = range(4)


@compiled
class Boxes:
    points: Array
    clearances: Array = scratch("n")  # by item: no subset with it is worth more than this, squared
    order: Array = scratch("n", dtype=np.int64)  # the items, with each box's together
    # By box: its range in `order`, its first half, and its item of most clearance.
    links: Array = scratch("boxes", 4, dtype=np.int64)
    low: Array = scratch("boxes", "axes")  # by box: a corner
    high: Array = scratch("boxes", "axes")
    widths: Array = scratch("boxes")  # by box: its diagonal
    count: Array = scratch(1, dtype=np.int64, make=np.zeros)
    stack: Array = scratch("pairs", 2, dtype=np.int64)  # pairs of boxes

    def restart(self) -> None:
        for item in range(len(self.order)):
            self.order[item] = item
        self.count[0] = 0
        self.add_box(0, len(self.order))

    def add_box(self, start: int, end: int) -> None:
        box, sample = self.count[0], self.order[start]
        self.count[0] += 1
        for axis in range(self.points.shape[1]):
            low, high = np.inf, -np.inf
            for item in self.order[start:end]:
                low, high = min(low, self.points[item, axis]), max(high, self.points[item, axis])
            self.low[box, axis], self.high[box, axis] = low, high
        for item in self.order[start:end]:
            sample = item if self.clearances[item] > self.clearances[sample] else sample
        self.links[box, _START], self.links[box, _END] = start, end
        self.links[box, _LEFT], self.links[box, _SAMPLE] = NO_BOX, sample
        self.widths[box] = self.farthest(box, box)

    @inline
    def halves(self, box: int) -> tuple[int, int]:
        """The two halves of a box, whose width must not be 0."""
        if self.links[box, _LEFT] == NO_BOX:
            self.split(box)
        return self.links[box, _LEFT], self.links[box, _LEFT] + 1

    def split(self, box: int) -> None:
        low, high, order, axis = self.low[box], self.high[box], self.order, 0
        for other in range(len(low)):
            axis = other if high[other] - low[other] > high[axis] - low[axis] else axis
        middle = low[axis] / 2 + high[axis] / 2
        middle = middle if low[axis] <= middle < high[axis] else low[axis]  # for adjacent floats
        start = cut = self.links[box, _START]
        for place in range(start, self.links[box, _END]):
            if self.points[order[place], axis] <= middle:
                order[place], order[cut] = order[cut], order[place]
                cut += 1
        self.links[box, _LEFT] = self.count[0]
        self.add_box(start, cut)
        self.add_box(cut, self.links[box, _END])

    @inline
    def sample(self, box: int) -> int:
        return int(self.links[box, _SAMPLE])

    @inline
    def is_usable(self, box: int, bar: float) -> bool:
        return bool(self.clearances[self.sample(box)] > bar)

    @inline
    def between(self, one: int, other: int) -> float:
        """The distance of two items."""
        total = 0.0
        for axis in range(self.points.shape[1]):
            side = self.points[one, axis] - self.points[other, axis]
            total += side * side
        return total

    @inline
    def farthest(self, one: int, other: int) -> float:
        """The distance of two boxes' farthest corners."""
        low, high, total = self.low, self.high, 0.0
        for axis in range(self.points.shape[1]):
            side = max(high[one, axis] - low[other, axis], high[other, axis] - low[one, axis])
            total += side * side
        return total

    def have_pair_beyond(self, first: int, second: int, bar: float) -> bool:
        """Whether a usable point of one box is farther than the bar from one of the other."""
        stack, size = self.stack, 1
        stack[0, 0], stack[0, 1] = first, second
        while size:
            size -= 1
            wider, other = stack[size, 0], stack[size, 1]
            if self.farthest(wider, other) <= bar:
                continue
            if not (self.is_usable(wider, bar) and self.is_usable(other, bar)):
                continue
            if self.widths[wider] < self.widths[other]:
                wider, other = other, wider
            if (
                self.widths[wider] == 0
                or self.between(self.sample(wider), self.sample(other)) > bar
            ):
                return True
            near, far = self.halves(wider)
            if self.farthest(near, other) > self.farthest(far, other):
                near, far = far, near
            stack[size, 0], stack[size + 1, 0] = near, far
            stack[size, 1] = stack[size + 1, 1] = other
            size += 2
        return False


def new_boxes(points: Array) -> Boxes:
    n, axes = points.shape
    require_memory(n * (130 + 40 * axes), "a tree of this many points")
    points = np.array(points, np.float64, order="C")
    return allocate(Boxes, points=points, n=n, axes=axes, boxes=2 * n, pairs=2 * n + 2)
