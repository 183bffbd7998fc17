"""Max-min as seen by farthest-point selection, and by the search that drops and adds."""

import numpy as np

from ..compiling import compiled, inline, scratch
from ..compiling.arrays import Array, copy, fill
from ..compiling.intrinsics import smaller
from ..core.constraint_state import NO_ITEM
from ..core.state import State
from ..core.subset import Subset
from ..distances.clearances import Clearances

_UNKNOWN = -2


@compiled
class FarthestPointState(State):
    """The only contender is the farthest item, and its gain is its clearance.

    The owned items are the first picks. Each later pick keeps its distance to the nearest earlier
    one, its gap, and the smallest gap is the value. A gap to a pick that has since been dropped is
    too small, and is measured again when it is the smallest.
    """

    clearances: Clearances
    owned: Array
    unit: float
    gaps: Array = scratch("picks")  # by place among the picks
    partners: Array = scratch("picks", dtype=np.int64)  # the picks at those gaps, or _UNKNOWN
    is_picked: Array = scratch("n", dtype=bool, make=np.zeros)  # by item
    has_dropped: Array = scratch(1, dtype=bool, make=np.zeros)
    contender: Array = scratch(1, dtype=np.int64)

    def value(self, items: Array) -> float:
        is_held = len(items) == self.clearances.count[0] - len(self.owned)
        for item in items:
            is_held &= self.is_picked[item]
        if is_held:  # which spares k² distances
            return self.rated(self.gaps[self.tightest()])
        return self.rated(self.smallest(items))

    def smallest(self, items: Array) -> float:
        smallest = np.inf
        for place, item in enumerate(items):
            smallest = min(smallest, self.nearest_of(item, items[:place])[0])
            smallest = min(smallest, self.nearest_of(item, self.owned)[0])
        return smallest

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
        first = len(self.owned)
        gaps = self.gaps[first : self.clearances.count[0]]
        while True:
            smallest, place = np.inf, 0
            for index in range(len(gaps)):
                smallest = smaller(smallest, gaps[index])
            while gaps[place] != smallest:
                place += 1
            if not self.has_dropped[0] or self.has_partner(first + place):
                return first + place
            self.measure_gap(first + place)

    @inline
    def has_partner(self, place: int) -> bool:
        partner = self.partners[place]
        if partner == _UNKNOWN:
            return False
        return bool(not 0 <= partner < len(self.is_picked) or self.is_picked[partner])

    def begin(self, subset: Subset, index: int) -> None:
        self.clearances.count[0] = 0

    def upper_bound(self, subset: Subset) -> float:
        pinned = subset.items[: subset.rules.pins()]
        for place in range(len(pinned)):
            pinned[place] = subset.rules.feasible_item(place)
        return self.unit * self.smallest(pinned)

    def gains_are_exact(self) -> bool:
        return False

    def current_value(self, subset: Subset) -> float:
        return self.rated(self.gaps[self.tightest()])

    def on_clear(self, subset: Subset) -> None:
        self.clearances.reset(subset.n)
        fill(self.is_picked, False)
        self.contender[0], self.has_dropped[0] = NO_ITEM, False
        for item in range(subset.n if subset.rules.binds() else 0):
            if subset.rules.is_fixed(item):
                self.clearances.withdraw(item)
        for row in self.owned:
            if row < subset.n:
                self.is_picked[row] = True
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
        self.clearances.pick(item)
        return 0.0

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        """The leaving item has been taken away already, by `drop`."""
        return self.on_add(subset, entering)

    @inline
    def measure_gap(self, place: int) -> None:
        picks = self.clearances.picks
        self.gaps[place], self.partners[place] = self.nearest_of(picks[place], picks[:place])

    def closest_pair(self) -> tuple[int, int]:
        """The two closest picks, the later one first. The earlier one may be an owned row."""
        place = self.tightest()
        if not self.has_partner(place):
            self.measure_gap(place)
        return int(self.clearances.picks[place]), int(self.partners[place])

    def drop(self, item: int) -> None:
        """Take a pick away ahead of a swap. It cannot be the farthest until it is restored."""
        clearances, place = self.clearances, len(self.owned)
        while clearances.picks[place] != item:
            place += 1
        clearances.remove(place)
        self.is_picked[item], self.has_dropped[0] = False, True
        copy(self.gaps[place + 1 : clearances.count[0] + 1], self.gaps[place:])
        copy(self.partners[place + 1 : clearances.count[0] + 1], self.partners[place:])

    def restore(self, item: int) -> None:
        self.clearances.restore(item)

    def take_effort(self) -> int:
        """Roughly how many distances the work since the last call was worth."""
        effort = int(self.clearances.effort[0])
        self.clearances.effort[0] = 0
        return effort
