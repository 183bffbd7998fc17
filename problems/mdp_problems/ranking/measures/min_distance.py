"""Diversity as the smallest distance between two of a list's items, or from one of them to an
existing item. Under `min_k`, only the filled places' share of that distance counts."""

import numpy as np

from ...compiling import allocate, compiled, inline, scratch, scratch_record
from ...compiling.arrays import Array, fill
from ...core.rounding import SUM_NOISE
from ...core.subset import Subset
from ...distances.reader import smallest_distance
from ...distances.two_nearest import Nearest
from ..lists import Lists, ListState, well_beyond
from .embedded import COPY_COST, NEAR_COPY, ListDistances, VectorMeasure
from .nearest import NearestState

# The smallest distance, the most that an item's leaving gains, the distance worth keeping, what
# a pair of copies counts below 0, and the share of the places that the search fills.
_SMALLEST, _BEST_EXIT, _AIM, _PENALTY, _FILLED = range(5)
_GOLDEN_CUT, _TRIALS = 0.382, 9
_MOST_NOTED, _UNKNOWN = 1000, -1.0
_NOTED, _AIMED = range(2)  # how many items have noted distances, and how many greedy needs


class MinDistance(VectorMeasure):
    name = "max-min"

    def state(self, lists: Lists) -> ListState:
        return self._allocated(_MinDistanceState, lists)

    def rough_state(self, lists: Lists) -> ListState:
        return self._allocated(_AimedState, lists)

    def _allocated(self, kind: type[ListState], lists: Lists) -> ListState:
        n, k, gains = len(lists.rows), lists.k, np.zeros(len(lists.rows))
        distances, top = self.distances(lists, gains), min(n, 8 * k, _MOST_NOTED)
        return allocate(kind, lists=lists, distances=distances, gains=gains, n=n, k=k, top=top)


@compiled
class _MinDistanceState(NearestState):
    lists: Lists
    distances: ListDistances
    nearest: Nearest = scratch_record(Nearest)  # other than the item itself
    gains: Array  # by item: the gain that it had when last asked
    rest: Array = scratch("n")  # by chosen item: the smallest distance among the others
    cells: Array = scratch(5)

    def diversity(self, items: Array) -> float:
        smallest = smallest_distance(self.distances, items)
        for item in items:
            smallest = min(smallest, self.nearest_existing(item))
        places = self.lists.places[0]
        return self.rated_for(smallest, len(items) / places if places else 1.0)

    @inline
    def rated(self, smallest: float) -> float:
        return self.rated_for(smallest, self.cells[_FILLED])

    @inline
    def rated_for(self, smallest: float, filled: float) -> float:
        penalty = self.cells[_PENALTY] * max(1 - smallest * (1 / NEAR_COPY), 0.0)
        return float(filled * smallest - penalty) if smallest < np.inf else 0.0

    def begin(self, subset: Subset, index: int) -> None:
        self.lists.open(subset, index)
        full = self.lists.at_full_length(subset)
        self.open_distances(full)
        self.find_nearest_existing()
        fill(self.gains, 0)
        self.cells[_PENALTY] = COPY_COST * self.charges_for_copies(full)
        self.cells[_FILLED] = subset.k / full.k
        self.cells[_AIM] = self.aim(subset)

    def aim(self, subset: Subset) -> float:
        return np.inf

    def on_clear(self, subset: Subset) -> None:
        for item in range(subset.n):
            self.nearest.reset(item, self.nearest_existing(item))
        self.cells[_SMALLEST] = np.inf

    @inline
    def enter(self, subset: Subset, chosen: int) -> None:
        self.cells[_SMALLEST] = min(self.cells[_SMALLEST], self.nearest.first[chosen])
        row = self.distances.row(chosen)
        for item in range(subset.n):
            self.nearest.meet(item, chosen, row[item] if item != chosen else np.inf)

    def settle(self, subset: Subset) -> float:
        self.cells[_BEST_EXIT] = -np.inf
        for leaving in subset.chosen() if subset.size[0] == subset.k else subset.items[:0]:
            smallest = np.inf
            for item in subset.chosen():
                if item != leaving:
                    smallest = min(smallest, self.nearest.without(item, leaving))
            self.rest[leaving] = smallest
            hoped = self.change_to(smallest) if subset.k > 2 else np.inf
            self.cells[_BEST_EXIT] = max(self.cells[_BEST_EXIT], hoped - self.item_worth(leaving))
        diversity = self.rated(self.cells[_SMALLEST])
        return self.lists.worth(subset.chosen()) + self.lists.diversity * diversity

    @inline
    def change_to(self, smallest: float) -> float:
        return self.lists.diversity * (self.rated(smallest) - self.rated(self.cells[_SMALLEST]))

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        before = min(self.cells[_SMALLEST], self.cells[_AIM])
        after = min(before, self.nearest.first[item])
        change = self.lists.diversity * (self.rated(after) - self.rated(before))
        self.gains[item] = self.item_worth(item) + change
        return float(self.gains[item])

    @inline
    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        smallest = min(self.rest[leaving], self.nearest.without(entering, leaving))
        return self.item_worth(entering) - self.item_worth(leaving) + self.change_to(smallest)

    @inline
    def swap_ceiling(self, subset: Subset, entering: int) -> float:
        return float(self.item_worth(entering) + self.cells[_BEST_EXIT])


@compiled
class _AimedState(_MinDistanceState):
    """An addition's gain counts its distance only up to a target distance, the aim.

    Without that, greedy gives up relevance for large early distances, which no longer count once
    its last picks set a smaller minimum, and no single swap wins that relevance back.
    """

    picks: Array = scratch("k", dtype=np.int64)  # as places in the order of worth
    noted: Array = scratch("top", "top")  # the top items' distances, which every trial reads again
    depths: Array = scratch(2, dtype=np.int64)

    def gains_are_exact(self) -> bool:
        return False

    def greedy_depth(self, subset: Subset) -> int:
        return subset.n if self.lists.is_priced() else int(self.depths[_AIMED])

    def turn_to_plain_gains(self, subset: Subset, value: float) -> bool:
        is_plain = not subset.rules.binds() and not self.lists.is_priced()
        if is_plain and self.plain_greedy_value(subset) <= value + SUM_NOISE:
            return False
        self.open_distances(self.lists.at_full_length(subset))
        self.cells[_AIM] = np.inf
        return True

    def plain_greedy_value(self, subset: Subset) -> float:
        """The value that greedy reaches without an aim. It skips items that cannot win."""
        smallest, weight = np.inf, self.lists.diversity
        for count in range(subset.k):
            best, highest, best_smallest = 0, -np.inf, smallest
            most = self.rated(smallest) if smallest < np.inf else self.distances.most()
            most = most if count or len(self.lists.existing()) else 0.0
            for item in range(subset.n):
                worth, is_picked = self.item_worth(item), False
                if worth + weight * most <= highest:
                    break
                for pick in self.picks[:count]:
                    is_picked |= pick == item
                if not is_picked:
                    after = min(smallest, self.nearest_pick(item, self.picks[:count], 0.0))
                    if worth + weight * self.rated(after) > highest:
                        best, best_smallest = item, after
                        highest = worth + weight * self.rated(after)
            self.picks[count], smallest = best, best_smallest
        return self.lists.worth(self.picks[: subset.k]) + weight * self.rated(smallest)

    def aim(self, subset: Subset) -> float:
        """The best least distance that a golden-section search finds."""
        self.depths[_NOTED], self.depths[_AIMED] = 0, subset.n
        best, low = self.spaced(subset, -1.0, -np.inf)
        aim, high = low, max(low, self.farthest_from_best(min(subset.n, 4 * subset.k)))
        if 2 * high < self.distances.most():  # the top may be all alike
            farthest = self.farthest_from_best(subset.n)
            high = farthest if farthest > 2 * high else high
        for _ in range(_TRIALS):
            trial = aim + _GOLDEN_CUT * ((high if high - aim > aim - low else low) - aim)
            value = self.spaced(subset, trial, best)[0]
            if value > best:
                aim, trial, best = trial, aim, value
            low, high = (low, trial) if trial > aim else (trial, high)
        return aim

    def farthest_from_best(self, depth: int) -> float:
        farthest = 0.0
        for item in range(1, depth):
            farthest = max(farthest, self.distances.compute(0, item))
        return farthest

    def spaced(self, subset: Subset, gap: float, to_beat: float) -> tuple[float, float]:
        """The value and the smallest distance of the first items that keep this far apart, if that
        value beats another."""
        count, worth, smallest = 0, 0.0, np.inf
        for place in range(subset.n):
            own = self.item_worth(self.lists.by_worth(place))
            if worth + (subset.k - count) * own + self.lists.diversity * smallest < to_beat:
                break
            nearest = self.nearest_pick(place, self.picks[:count], gap)
            if nearest >= gap:
                self.picks[count], count, smallest = place, count + 1, min(smallest, nearest)
                worth += own
                if count == subset.k:
                    value = worth + self.lists.diversity * self.rated(smallest)
                    if not value <= to_beat:
                        self.depths[_AIMED] = well_beyond(self.picks[:count])
                    return value, smallest if smallest < np.inf else 0.0
        return -np.inf, 0.0

    @inline
    def nearest_pick(self, place: int, picks: Array, gap: float) -> float:
        """The distance from the nearest pick, or from any that is nearer than the gap."""
        item, is_noted = self.lists.by_worth(place), place < len(self.noted)
        if is_noted and place == self.depths[_NOTED]:
            fill(self.noted[place, :place], _UNKNOWN)
            self.depths[_NOTED] += 1
        nearest = self.nearest_existing(item)
        for pick in picks:
            if nearest < gap:
                break
            has_note = is_noted and pick < place
            distance = self.noted[place, pick] if has_note else _UNKNOWN
            if distance == _UNKNOWN:
                distance = self.distances.compute(self.lists.by_worth(pick), item)
                if has_note:
                    self.noted[place, pick] = distance
            nearest = min(nearest, distance)
        return nearest
