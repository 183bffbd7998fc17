"""Max-min as seen by farthest-point selection, and by the search that drops and adds."""

import numpy as np

from ..compiling import compiled, inline
from ..compiling.arrays import Array, fill
from ..core.constraint_state import NO_ITEM
from ..core.state import State
from ..core.subset import Subset
from ..distances.clearances import Clearances

_UNKNOWN = -2
_ROUNDING = 1e-9


@compiled
class FarthestPointState(State):
    """The only contender is the farthest item, and its gain is its clearance.

    The owned items are the first picks. Each later pick keeps its distance to the nearest earlier
    one, its gap, and the smallest gap is the value.
    """

    clearances: Clearances
    owned: Array
    unit: float
    gaps: Array  # by place among the picks
    partners: Array  # the picks at those distances, or _UNKNOWN until they are asked for
    is_picked: Array  # by item
    contender: Array  # one cell

    def value(self, items: Array) -> float:
        is_held = len(items) == self.clearances.count[0] - len(self.owned)
        for item in items:
            is_held &= self.is_picked[item]
        if is_held:  # which spares k² distances
            return self.rated(self.gaps[self.tightest()])
        smallest = np.inf
        for place, item in enumerate(items):
            smallest = min(smallest, self.nearest_of(item, items[:place])[0])
            smallest = min(smallest, self.nearest_of(item, self.owned)[0])
        return self.rated(smallest)

    @inline
    def rated(self, smallest: float) -> float:
        return self.unit * float(smallest) if smallest < np.inf else 0.0

    def nearest_of(self, item: int, rows: Array) -> tuple[float, int]:
        smallest, nearest = np.inf, NO_ITEM
        for row in rows:
            distance = self.clearances.metric.distance(item, row)
            if distance < smallest:
                smallest, nearest = distance, row
        return smallest, nearest

    def tightest(self) -> int:
        """The place of the pick with the smallest gap."""
        best = len(self.owned)
        for place in range(best, self.clearances.count[0]):
            best = place if self.gaps[place] < self.gaps[best] else best
        return best

    def begin(self, subset: Subset, index: int) -> None:
        self.clearances.count[0] = 0

    def upper_bound(self, subset: Subset) -> float:
        pinned, smallest = subset.items[: subset.rules.pins()], np.inf
        for place in range(len(pinned)):
            pinned[place] = subset.rules.feasible_item(place)
            smallest = min(smallest, self.nearest_of(pinned[place], pinned[:place])[0])
            smallest = min(smallest, self.nearest_of(pinned[place], self.owned)[0])
        return self.unit * smallest

    def gains_are_exact(self) -> bool:
        return False

    def current_value(self, subset: Subset) -> float:
        return self.rated(self.gaps[self.tightest()])

    def on_clear(self, subset: Subset) -> None:
        self.clearances.reset(subset.n)
        fill(self.is_picked, False)
        self.contender[0] = NO_ITEM
        for item in range(subset.n if subset.rules.binds() else 0):
            if subset.rules.is_fixed(item):
                self.clearances.withdraw(item)
        for row in self.owned:
            self.clearances.add(row)

    def contenders(self, subset: Subset) -> Array:
        while not subset.rules.fits(self.farthest(subset)):
            self.clearances.withdraw(self.contender[0])
        return self.contender

    @inline
    def farthest(self, subset: Subset) -> int:
        self.contender[0] = self.clearances.farthest(subset.stop_flag)
        return int(self.contender[0])

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        if item == self.contender[0]:
            return self.clearances.clearance(item)
        return self.nearest_of(item, self.clearances.held())[0]

    def on_add(self, subset: Subset, item: int) -> float:
        place = self.clearances.count[0]
        self.gaps[place], self.partners[place] = self.gain(subset, item), _UNKNOWN
        self.is_picked[item], self.contender[0] = True, NO_ITEM
        self.clearances.withdraw(item)
        self.clearances.add(item)
        return 0.0

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        """After `drop`."""
        return self.on_add(subset, entering)

    def partner(self, place: int) -> int:
        if self.partners[place] == _UNKNOWN:
            self.measure_gap(place)
        return int(self.partners[place])

    @inline
    def measure_gap(self, place: int) -> None:
        picks = self.clearances.picks
        self.gaps[place], self.partners[place] = self.nearest_of(picks[place], picks[:place])

    def closest_pair(self) -> tuple[int, int]:
        """The later pick, and the earlier pick or owned row."""
        place = self.tightest()
        return int(self.clearances.picks[place]), self.partner(place)

    def drop(self, item: int) -> None:
        """Take a pick away ahead of a swap. It cannot be the farthest until it is restored."""
        clearances, place = self.clearances, len(self.owned)
        while clearances.picks[place] != item:
            place += 1
        clearances.remove(place)
        self.is_picked[item] = False
        for later in range(place, clearances.count[0]):
            self.gaps[later], self.partners[later] = self.gaps[later + 1], self.partners[later + 1]
            if self.partners[later] == item or (
                self.partners[later] == _UNKNOWN and self.was_nearest(item, later)
            ):
                self.measure_gap(later)

    @inline
    def was_nearest(self, item: int, place: int) -> bool:
        distance = self.clearances.metric.distance(self.clearances.picks[place], item)
        return bool(distance <= self.gaps[place] + _ROUNDING * abs(distance))

    def restore(self, item: int) -> None:
        self.clearances.restore(item)
