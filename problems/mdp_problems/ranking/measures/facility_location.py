"""Diversity as how well a list stands for the candidates.

It sums, over its clients, the similarity to the nearest chosen item: one minus their distance, and
at least 0. By default the clients are the top 4k candidates, with any that tie with them, and a
client counts as 4 ÷ their number, at most 1 ÷ k. Otherwise it is the mean over all candidates. Only
what a list adds to the existing items counts.
"""

import numpy as np

from ...compiling import allocate, compiled, inline, jitable, scratch, scratch_record
from ...compiling.arrays import Array, fill
from ...compiling.memory import TooLargeError
from ...core.constraint_state import NO_ITEM
from ...core.subset import Subset
from ...distances.metric import vectorised
from ...distances.two_nearest import Nearest
from ..lists import Lists, ListState
from .embedded import NEAR_COPY, ListDistances, VectorMeasure
from .nearest import NearestState

# A gain takes a distance to each client. So many items' distances to so many clients can be kept.
_MOST_CLIENTS = 4000
_CLIENTS = 4  # the top 4k items are the clients, so that a list's length does not count


class FacilityLocation(VectorMeasure):
    name = "facility-location"

    def value_cost(self, n: int, k: int) -> int:
        return min(n, _MOST_CLIENTS) * k

    def move_cost(self, n: int, k: int) -> int:
        return super().move_cost(n, k) + 2 * n * min(n, _MOST_CLIENTS)

    def state(self, lists: Lists) -> ListState:
        if (n := lists.most_candidates()) > _MOST_CLIENTS:
            _refuse_many_clients(lists)
        distances = self.distances(lists, lists.relevance, _MOST_CLIENTS)
        return allocate(_FacilityState, lists=lists, distances=distances, n=n, room=n + 1)


def _refuse_many_clients(lists: Lists) -> None:
    sizes = np.diff(lists.starts)
    for start in lists.starts[:-1][sizes > _MOST_CLIENTS]:
        scores = lists.all_scores[start : start + _MOST_CLIENTS + 1]
        if not lists.is_scaled_by_top():
            cause = 'those are all the candidates unless relevance is "top"'
        elif _count_clients(scores, lists.k) > _MOST_CLIENTS:
            cause = (
                f"those are the top {_CLIENTS * lists.k:,} candidates and any that tie with them"
            )
        else:
            continue
        raise TooLargeError(
            f"facility location stands for up to {_MOST_CLIENTS:,} items a list, and {cause};"
            f" a list has {sizes.max():,}"
        )


@jitable
def _count_clients(scores: Array, k: int) -> int:
    clients = min(len(scores), _CLIENTS * k)
    while clients < len(scores) and scores[clients] == scores[clients - 1]:
        clients += 1
    return clients


@compiled
class _FacilityState(NearestState):
    lists: Lists
    distances: ListDistances
    nearest: Nearest = scratch_record(Nearest)
    last_gains: Array = scratch("n")  # upper bounds, since gains only fall as items are added
    closest: Array = scratch("n")
    losses: Array = scratch("room")  # by chosen item: what it adds once `entering` is in
    share: Array = scratch(1)  # the diversity of standing wholly for one client
    clients: Array = scratch(1, dtype=np.int64)  # how many of the first candidates are stood for
    entering: Array = scratch(1, dtype=np.int64)
    entering_gain: Array = scratch(1)

    def begin(self, subset: Subset, index: int) -> None:
        self.lists.open(subset, index)
        subset = self.lists.at_full_length(subset)
        self.open_distances(subset)
        if self.lists.is_scaled_by_top():
            start = self.lists.starts[index]
            clients = _count_clients(self.lists.all_scores[start : start + subset.n], subset.k)
            self.clients[0], self.share[0] = clients, _CLIENTS / max(clients, _CLIENTS * subset.k)
        else:
            with_vectors = 0
            for item in range(subset.n):
                with_vectors += not self.is_blank(item)
            self.clients[0], self.share[0] = subset.n, 1 / max(with_vectors, 1)
        self.distances.shorten(self.clients[0])
        self.find_nearest_existing()
        if self.lists.is_scaled_by_top() and not self.lists.is_priced():
            self.level_copies_of_the_best(subset)

    def level_copies_of_the_best(self, subset: Subset) -> None:
        """A copy stands for nothing new, but that costs less than the best item's extra relevance.

        So the copies of one that ties for the best, or of an existing item, count as the k-th.
        """
        relevance, best = self.lists.relevance, self.lists.relevance[0]
        last = 1 - np.sqrt((subset.k - 1) / (2 * subset.k))
        for item in range(min(subset.n, _CLIENTS * subset.k)):
            if relevance[item] < best:
                break
            nearest = self.nearest_existing(item)
            for earlier in range(item):
                if not self.is_blank(earlier):
                    nearest = min(nearest, self.distances.compute(earlier, item))
            if nearest < NEAR_COPY and not self.is_blank(item):
                relevance[item] = last

    @inline
    def horizon(self, item: int) -> float:
        """The distance at which nothing stands for an item, or no better than an existing one."""
        return 0.0 if self.is_blank(item) else min(1.0, self.nearest_existing(item))

    def greedy_depth(self, subset: Subset) -> int:
        """An item far below the clients stands for them no better than they do themselves."""
        return subset.n if self.lists.is_priced() else min(subset.n, _MOST_CLIENTS)

    def on_shorten(self, subset: Subset) -> None:
        """Rows reach just the clients already."""

    @inline
    def distance(self, one: int, other: int) -> float:
        return self.distances.compute(one, other)  # a kept row may end before `other`

    def diversity(self, items: Array) -> float:
        closest = self.closest[: self.clients[0]]
        for item in range(len(closest)):
            closest[item] = self.horizon(item)
        for chosen in items:
            if not self.is_blank(chosen):
                row = self.distances.row(chosen)
                for item in range(len(closest)):
                    closest[item] = min(closest[item], row[item])
        return self.served(closest)

    @vectorised
    def served(self, closest: Array) -> float:
        total = 0.0
        for item in range(len(closest)):
            total += self.horizon(item) - closest[item]
        return float(total * self.share[0])

    def on_clear(self, subset: Subset) -> None:
        for client in range(self.clients[0]):
            self.nearest.reset(client, self.horizon(client))
        fill(self.last_gains[: subset.n], np.inf)

    @inline
    def enter(self, subset: Subset, chosen: int) -> None:
        row = self.distances.row(chosen)
        for item in range(0 if self.is_blank(chosen) else self.clients[0]):
            self.nearest.meet(item, chosen, row[item])

    @inline
    def settle(self, subset: Subset) -> float:
        self.entering[0] = NO_ITEM
        served = self.served(self.nearest.first[: self.clients[0]])
        return self.lists.worth(subset.chosen()) + self.lists.diversity * served

    @vectorised
    def gain(self, subset: Subset, item: int) -> float:
        row, nearer = self.distances.row_in_turn(item, subset.n), 0.0
        for client in range(0 if self.is_blank(item) else self.clients[0]):
            nearer += self.nearest.saving(client, row[client])
        served = self.lists.diversity * self.share[0] * nearer
        self.last_gains[item] = self.item_worth(item) + served
        return float(self.last_gains[item])

    @inline
    def gain_above(self, subset: Subset, item: int, floor: float) -> float:
        if subset.is_interrupted():  # a pick may need every item's distances to the clients
            return -np.inf
        hoped = float(self.last_gains[item])
        return hoped if hoped < floor else self.gain(subset, item)

    @inline
    def swap_ceiling(self, subset: Subset, entering: int) -> float:
        least = np.inf
        for item in subset.chosen():
            least = min(least, self.item_worth(item))
        return self.gain(subset, entering) - least

    @inline
    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        if self.entering[0] != entering:
            self.find_losses(subset, entering)
        lost = self.lists.diversity * self.share[0] * self.losses[leaving]
        return float(self.entering_gain[0] - self.item_worth(leaving) - lost)

    def find_losses(self, subset: Subset, entering: int) -> None:
        nearest, row = self.nearest, self.distances.row(entering)
        self.losses[NO_ITEM] = 0
        for chosen in subset.chosen():
            self.losses[chosen] = 0
        offset = np.inf if self.is_blank(entering) else 0.0
        for item in range(self.clients[0]):
            self.losses[nearest.owner[item]] += nearest.setback(item, row[item] + offset)
        self.entering_gain[0], self.entering[0] = self.gain(subset, entering), entering
