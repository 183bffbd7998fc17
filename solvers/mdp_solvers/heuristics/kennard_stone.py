"""Kennard and Stone's selection."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mdp_problems.compiling import allocate, compiled, inline, scratch, scratch_record
from mdp_problems.compiling.arrays import Array, fill
from mdp_problems.compiling.sorting import order_by_falling
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.dispersion.farthest_point import FarthestPointState
from mdp_problems.dispersion.max_min import MaxMin
from mdp_problems.distances.metric import Metric
from mdp_problems.problem import Problem

from ..core.run import Run
from ..core.solver import BaseSolver, Search
from ..operators.construction import add_pins, build

_TILE = 64  # items, which stay in the cache while many others are compared with them
_CENTRES = 6  # that are tried
_MARGIN = 1e-6  # for rounding, which a square root magnifies


@dataclass(frozen=True)
class KennardStone(BaseSolver):
    """For `MaxMin`: the two items farthest apart, and then always the one farthest from the picks.

    It follows Kennard and Stone (1969), and needs no matrix. The earlier item wins a tie.
    `order="diverse"` gives the picks in the order in which they were made. Pinned or existing
    items take the place of the first pair, and excluded ones play no part in it.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxMin.from_vectors([5, 0, 9, 1], k=3)
        >>> mdp.solve(problem, mdp.KennardStone(), order="diverse").selected
        array([1, 2, 0])
    """

    name = "kennard-stone"
    honours_constraints = counts_evaluations = picks_in_diverse_order = True

    def state_for(self, problem: Problem) -> State:
        state: Any = _checked(problem).greedy_state()
        return _PicksInOrder(*state)

    def prepare(self, problem: Problem, state: State) -> Search:
        spread = _checked(problem)
        source = spread.distances
        return allocate(
            _KennardStone,
            metric=source.metric,
            power=float(max(1, np.log2(source.traits.stretch))),
            pair_cost=source.pair_cost,
            n=spread.size,
        )

    def default_iterations(self, problem: Problem) -> int:
        return 1

    def round_length(self, problem: Problem) -> None:
        return None


def _checked(problem: Problem) -> MaxMin:
    if not isinstance(problem, MaxMin):
        raise ValueError(f"kennard-stone takes only MaxMin, not {problem}")
    return problem


@compiled
class _PicksInOrder(FarthestPointState):
    def is_settled(self, subset: Subset) -> bool:
        """Even if all items are picked, their order is still to be found."""
        return False


@compiled
class _FarthestPair:
    """No two items are farther apart than the sum of their radii, their distances from a centre.
    So pairs are tried from the outside in, until no sum reaches the longest distance yet.

    Radii are the roots of distances that obey the triangle inequality.
    """

    metric: Metric
    power: float  # of those roots; infinite if none is known to obey it
    pair_cost: int
    ends: Array = scratch(2, dtype=np.int64)  # of the best pair, the earlier item first
    longest: Array = scratch(1)
    row: Array = scratch("n")  # distances from one item, by place among the items
    widest: Array = scratch("n")  # by place: the distance to the farthest of some outer items
    radii: Array = scratch("n")
    order: Array = scratch("n", dtype=np.int64)

    def find(self, items: Array, run: Run) -> Array:
        """The pair, unless the run is stopped first. It reorders the items."""
        self.ends[0], self.ends[1], self.longest[0] = items[0], items[1], -np.inf
        count = len(items)
        if self.power < np.inf and count > _TILE:
            count = self.sort_outer_items(items, run)
        else:
            fill(self.radii, np.inf)
        for start in range(0, count, _TILE):
            end = min(start + _TILE, count)
            for place in range(end - 1):
                first = max(start, place + 1)
                if not self.may_reach(self.radii[place] + self.radii[first]):
                    break
                if not self.measure(items[place], items[first:end], run):
                    return self.ends
        return self.ends

    def sort_outer_items(self, items: Array, run: Run) -> int:
        """Put those first that may be in the pair, by falling radius. Return their number."""
        if not self.measure_from_centre(items, run):
            return 0
        row, count = self.row, 0
        outermost = self.root(row[self.farthest_place(len(items))])
        for place in range(len(items)):
            radius = self.root(row[place])
            if self.may_reach(radius + outermost):
                items[count], row[count] = items[place], radius
                count += 1
        order = self.order[:count]
        order_by_falling(row, order)
        for place in range(count):
            self.radii[place], order[place] = row[order[place]], items[order[place]]
        for place in range(count):
            items[place] = order[place]
        return count

    def measure_from_centre(self, items: Array, run: Run) -> bool:
        """Each centre is the item nearest to the items that were farthest from earlier ones."""
        fill(self.widest, 0.0)
        centre = 0
        for _ in range(_CENTRES):
            if not self.measure(items[centre], items, run):
                return False
            if not self.measure(items[self.farthest_place(len(items))], items, run):
                return False
            for place in range(len(items)):
                self.widest[place] = max(self.widest[place], self.row[place])
            for place in range(len(items)):
                centre = place if self.widest[place] < self.widest[centre] else centre
        return self.measure(items[centre], items, run)

    def farthest_place(self, count: int) -> int:
        farthest = 0
        for place in range(count):
            farthest = place if self.row[place] > self.row[farthest] else farthest
        return farthest

    def measure(self, item: int, others: Array, run: Run) -> bool:
        """Fill `row`, and keep any better pair. False if the run is stopped."""
        if run.evaluation_cost:  # a trial; any other meter limits only the work on the rules
            run.meter.charge(len(others) * self.pair_cost)
        if run.interrupted() or not run.afford(len(others)):
            return False
        last = len(others) - 1
        for start in range(0, len(others), 4):
            # The last item is repeated to make four, so that equal pairs round alike.
            a, b = others[start], others[min(start + 1, last)]
            four = a, b, others[min(start + 2, last)], others[min(start + 3, last)]
            for lane, distance in enumerate(self.metric.distances_to(item, four)):
                self.row[min(start + lane, last)] = distance
                if distance >= self.longest[0] and four[lane] != item:
                    self.offer(min(item, four[lane]), max(item, four[lane]), distance)
        return True

    @inline
    def offer(self, earlier: int, later: int, distance: float) -> None:
        ends = self.ends
        is_earlier = earlier < ends[0] or (earlier == ends[0] and later < ends[1])
        if distance > self.longest[0] or is_earlier:
            ends[0], ends[1], self.longest[0] = earlier, later, distance

    @inline
    def root(self, distance: float) -> float:
        return distance if self.power == 1 else float(distance ** (1 / self.power))

    @inline
    def may_reach(self, radii: float) -> bool:
        return radii == np.inf or radii * (1 + _MARGIN) >= self.root(self.longest[0])


@compiled
class _KennardStone(Search):
    pair: _FarthestPair = scratch_record(_FarthestPair)
    items: Array = scratch("n", dtype=np.int64)  # those that may be picked

    def search(self, state: FarthestPointState, subset: Subset, run: Run) -> None:  # type: ignore[override]
        run.next_iteration()
        add_pins(state, subset)
        count, given = 0, self.items[:0]
        for item in range(0 if subset.size[0] or len(state.owned) else subset.n):
            self.items[count] = item
            count += subset.may_add(item)
        if count > 1:
            given = self.pair.find(self.items[:count], run)
        if build(state, subset, run, given, 0.0) and subset.k == subset.n:
            run.prove()
