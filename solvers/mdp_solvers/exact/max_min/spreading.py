"""A search for well-spread points in few dimensions, which gives a proof its subset to beat.

Two points overlap if they are no farther apart than the best value. Each that overlaps moves to the
point where its weighted overlap is least, and the weight of a pair grows while it overlaps: guided
local search, as Umetani and others (2009) use it for packing shapes.
"""

import numpy as np

from mdp_problems.compiling import compiled, inline, scratch
from mdp_problems.compiling.arrays import Array, fill
from mdp_problems.compiling.intrinsics import either, larger, smaller
from mdp_problems.core.rounding import TINY
from mdp_problems.dispersion.max_min import MaxMinState
from mdp_problems.distances.metric import vectorised

from ...core.effort import spend
from ...core.run import Run
from .boxes import ROOT, Boxes
from .thresholds import squared_bar

_LEAST_OVERLAP = 0.002  # so that a pair that only just touches counts
_GROWTH = 1.06, 1.36  # of an overlapping pair's weight in a sweep; each start draws its own
_DECAY = 0.97
_PATIENCE = 300  # sweeps
_HEAVIEST = 1e30


@compiled
class Spreader:
    items: Array = scratch("k", dtype=np.int64)  # the pinned ones last
    spots: Array = scratch("axes", "movable")  # the movable items' coordinates
    weights: Array = scratch("movable", "movable")  # by pair of movable items
    reaches: Array = scratch("movable")  # from a box to each movable item
    stack: Array = scratch("depth", dtype=np.int64)  # of boxes
    floors: Array = scratch("depth")  # their least overlaps

    def search(self, boxes: Boxes, state: MaxMinState, run: Run) -> None:
        """Spread the points from one random start after another, until the run is exhausted."""
        movable = len(self.weights)
        while run.next_iteration():
            for one in range(movable):
                self.put(boxes, one, run.random.below(len(boxes.points)))
                for other in range(movable):
                    self.weights[one, other] = one != other
            growth = _GROWTH[0] + (_GROWTH[1] - _GROWTH[0]) * run.random.uniform()
            while self.separate(boxes, squared_bar(run.best_value(), state.unit), growth, run):
                run.offer(self.items, state.value(self.items))

    def separate(self, boxes: Boxes, bar: float, growth: float, run: Run) -> bool:
        """Move items until none overlaps. False if patience or the budget runs out first."""
        for _ in range(_PATIENCE):
            if not run.next_iteration():
                break
            for one in range(len(self.weights)):
                overlap = self.overlap_at(boxes, one, bar)
                if overlap > 0 and run.next_iteration():
                    opened = self.move(boxes, one, bar, overlap)
                    spend(run, opened * (40 + self.spots.size) // 1600)
            if not self.reweigh(boxes, bar, growth):
                return True
        return False

    @inline
    def put(self, boxes: Boxes, one: int, item: int) -> None:
        self.items[one] = item
        for axis in range(len(self.spots)):
            self.spots[axis, one] = boxes.points[item, axis]

    def overlap_at(self, boxes: Boxes, one: int, bar: float) -> float:
        item = self.items[one]
        if boxes.clearances[item] <= bar:
            return np.inf
        return self.least_overlap(boxes.points[item], boxes.points[item], one, bar)

    @vectorised
    def least_overlap(self, low: Array, high: Array, one: int, bar: float) -> float:
        """A lower bound on the overlap in a box: no point is farther than the farthest corner."""
        reaches, total, scale = self.reaches, 0.0, 1 / max(bar, TINY)
        fill(reaches, 0)
        for axis in range(len(low)):
            spots, start, end = self.spots[axis], low[axis], high[axis]
            for other in range(len(reaches)):
                side = larger(end - spots[other], spots[other] - start)
                reaches[other] += side * side
        for other in range(len(reaches)):
            overlap = 1 + _LEAST_OVERLAP - smaller(reaches[other], bar) * scale
            weighted = self.weights[one, other] * overlap * overlap
            total += either(weighted, 0.0, reaches[other] <= bar)
        return total

    def move(self, boxes: Boxes, one: int, bar: float, least: float) -> int:
        """Move an item to the point of least overlap. Return how many boxes the search opened."""
        stack, floors, size, best = self.stack, self.floors, 1, self.items[one]
        stack[0], floors[0], opened = ROOT, 0.0, 0
        while size:
            size -= 1
            box = stack[size]
            if floors[size] >= least or not boxes.is_usable(box, bar):
                continue
            if boxes.widths[box] == 0:
                best, least = boxes.sample(box), floors[size]
                continue
            worse, better = boxes.halves(box)
            higher = self.least_overlap(boxes.low[worse], boxes.high[worse], one, bar)
            lower = self.least_overlap(boxes.low[better], boxes.high[better], one, bar)
            if higher < lower:
                worse, better, higher, lower = better, worse, lower, higher
            stack[size], stack[size + 1] = worse, better
            floors[size], floors[size + 1] = higher, lower
            size, opened = size + 2, opened + 1
        self.put(boxes, one, best)
        return opened

    def reweigh(self, boxes: Boxes, bar: float, growth: float) -> bool:
        """Raise the weights of overlapping pairs, and lower the rest. False if none overlaps."""
        weights, any_overlap = self.weights, False
        for one in range(len(weights)):
            any_overlap |= boxes.clearances[self.items[one]] <= bar
            for other in range(one):
                overlaps = boxes.between(self.items[one], self.items[other]) <= bar
                weight = weights[one, other] * (growth if overlaps else _DECAY)
                weights[one, other] = weights[other, one] = min(max(weight, 1.0), _HEAVIEST)
                any_overlap |= overlaps
        return any_overlap
