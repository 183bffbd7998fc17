"""The gains of medoids. A move touches only the clients that list its two items."""

import numpy as np

from ..compiling import allocate, compiled, inline, scratch, scratch_record
from ..compiling.arrays import Array, copy, fill
from ..compiling.rng import Random
from ..core.constraint_state import NO_ITEM
from ..core.state import State
from ..core.subset import MAY_ENTER, MAY_LEAVE, Subset
from ..distances.clearances import Tournament, tournament_nodes
from ..distances.two_nearest import Nearest
from .service import Service

_FEW_ITEMS = 100  # among which a construction looks at all
_CONTENDERS = 8  # the best item, and others for a randomised construction


def new_medoid_state(service: Service) -> State:
    clients, items = len(service.weights), len(service.starts) - 1
    return allocate(
        _MedoidState,
        service=service,
        base=service.unit * float((service.weights * service.horizons).sum()),
        n=clients,
        clients_and_one=clients + 1,
        items_and_one=items + 1,
        nodes=tournament_nodes(items),
    )


@compiled
class _MedoidState(State):
    """The score is what the picks save on `base`, the cost with every client at its horizon.

    The last cell of an array by item belongs to `NO_ITEM`.
    """

    service: Service
    base: float
    nearest: Nearest = scratch_record(Nearest)  # by client
    is_picked: Array = scratch("items_and_one", dtype=bool)  # quicker to read than the subset
    closest: Array = scratch("n")
    losses: Array = scratch("items_and_one")  # by pick: what it would cost to drop it
    reliefs: Array = scratch("items_and_one", make=np.zeros)  # from an entering item; 0 afterwards
    relieved: Array = scratch("clients_and_one", dtype=np.int64)  # the picks that have any
    cheapest: Array = scratch(1, dtype=np.int64)  # the pick of least loss when last looked for
    least_loss: Array = scratch(1)  # its loss then, or NaN to look again
    # Gains only fall as items are added, so an item's last gain bounds its present one.
    hopes: Tournament = scratch_record(Tournament)
    priced_at: Array = scratch("items_and_one", dtype=np.int32)  # the subset's size then
    contending: Array = scratch(_CONTENDERS, dtype=np.int64)

    @inline
    def entries(self, item: int) -> range:
        return range(self.service.starts[item], self.service.starts[item + 1])

    def value(self, items: Array) -> float:
        service, closest, cost = self.service, self.closest, 0.0
        copy(service.horizons, closest)
        for item in items:
            for entry in self.entries(item):
                client = service.clients[entry]
                closest[client] = min(closest[client], np.float64(service.to_clients[entry]))
        for client, distance in enumerate(closest):
            cost += service.weights[client] * distance
        return -service.unit * cost

    @inline
    def current_value(self, subset: Subset) -> float:
        return float(subset.score[0] - self.base)

    def upper_bound(self, subset: Subset) -> float:
        return 0.0

    def on_clear(self, subset: Subset) -> None:
        for client, horizon in enumerate(self.service.horizons):
            self.nearest.reset(client, horizon)
        fill(self.losses, 0)
        fill(self.is_picked, False)
        fill(self.priced_at, -1)
        self.cheapest[0], self.least_loss[0] = NO_ITEM, np.nan
        self.hopes.clear()
        for item in range(subset.n):
            self.hopes.enter(item, np.inf, item)

    def contenders(self, subset: Subset) -> Array:
        hopes, size, others = self.hopes, subset.size[0], subset.others()
        while subset.n > _FEW_ITEMS and hopes.keys[1] > -np.inf:
            best = hopes.items[1]
            if not subset.may_add(best):
                hopes.enter(best, -np.inf, best)
            elif self.priced_at[best] < size and not subset.is_interrupted():
                self.priced_at[best] = size
                hopes.enter(best, self.gain(subset, best), best)
            else:
                for place in range(_CONTENDERS):
                    self.contending[place] = others[
                        (best + 7919 * place * (size + 1)) % len(others)
                    ]
                self.contending[0] = best
                return self.contending
        return others

    def gain(self, subset: Subset, item: int) -> float:
        service, gain = self.service, 0.0
        for entry in self.entries(item):
            client, distance = service.clients[entry], np.float64(service.to_clients[entry])
            gain += service.weights[client] * self.nearest.saving(client, distance)
        return float(service.unit * gain)

    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        gain, count = self.relieve(entering)
        loss = self.losses[leaving] - self.reliefs[leaving]
        self.forget_reliefs(count)
        return float(self.service.unit * (gain - loss))

    def best_swap_for(self, subset: Subset, entering: int, floor: float) -> tuple[int, float]:
        if subset.sides[entering] != MAY_ENTER or not len(self.entries(entering)):
            return NO_ITEM, -np.inf
        if self.losses[self.cheapest[0]] != self.least_loss[0]:
            self.cheapest[0] = self.of_least_loss(subset, subset.chosen(), NO_ITEM, NO_ITEM)
            self.least_loss[0] = self.losses[self.cheapest[0]]
        gain, count = self.relieve(entering)
        unit = self.service.unit
        leaving = self.of_least_loss(subset, self.relieved[:count], self.cheapest[0], NO_ITEM)
        if leaving != NO_ITEM and not subset.rules.allows(leaving, entering):
            is_hopeful = unit * (gain - self.net_loss(leaving)) >= floor
            leaving = self.of_least_loss(
                subset, subset.chosen()[: subset.k * is_hopeful], NO_ITEM, entering
            )
        gain = -np.inf if leaving == NO_ITEM else unit * (gain - self.net_loss(leaving))
        self.forget_reliefs(count)
        return leaving, gain

    def best_swap(self, subset: Subset, random: Random) -> tuple[int, int, float]:
        best_leaving, best_entering, best_gain = NO_ITEM, NO_ITEM, -np.inf
        self.least_loss[0], entering = np.nan, random.below(subset.n)
        for _ in range(subset.n):
            entering = entering - 1 if entering else subset.n - 1
            if not subset.is_interrupted():
                leaving, gain = self.best_swap_for(subset, entering, best_gain)
                if gain > best_gain:
                    best_leaving, best_entering, best_gain = leaving, entering, gain
        return best_leaving, best_entering, best_gain

    def relieve(self, entering: int) -> tuple[float, int]:
        """Return what an item would save, and of how many picks it would lower the loss."""
        service, nearest, gain, count = self.service, self.nearest, 0.0, 0
        for entry in self.entries(entering):
            client, distance = service.clients[entry], np.float64(service.to_clients[entry])
            if distance < nearest.second[client]:
                weight, owner = service.weights[client], nearest.owner[client]
                gain += weight * nearest.saving(client, distance)
                self.relieved[count] = owner
                count += self.reliefs[owner] == 0
                relief = nearest.setback(client, np.inf) - nearest.setback(client, distance)
                self.reliefs[owner] += weight * relief
        return gain, count

    @inline
    def forget_reliefs(self, count: int) -> None:
        for pick in self.relieved[:count]:
            self.reliefs[pick] = 0

    @inline
    def net_loss(self, pick: int) -> float:
        return float(self.losses[pick] - self.reliefs[pick])

    def of_least_loss(self, subset: Subset, picks: Array, best: int, entering: int) -> int:
        """Among `best` and the picks that may leave, for `entering` if that is an item."""
        least = np.inf if best == NO_ITEM else self.net_loss(best)
        for pick in picks:
            is_better = (
                self.net_loss(pick) < least and pick != NO_ITEM and subset.sides[pick] == MAY_LEAVE
            )
            if is_better and (entering == NO_ITEM or subset.rules.allows(pick, entering)):
                best, least = pick, self.net_loss(pick)
        return best

    def on_add(self, subset: Subset, item: int) -> float:
        service, score, self.is_picked[item] = self.service, subset.score[0], True
        for entry in self.entries(item):
            client, distance = service.clients[entry], np.float64(service.to_clients[entry])
            if distance < self.nearest.second[client]:
                score += self.book(client, -1.0)
                self.nearest.meet(client, item, distance)
                score += self.book(client, 1.0)
        return float(score)

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        service, score = self.service, self.on_add(subset, entering)
        self.is_picked[leaving] = False
        for entry in self.entries(leaving):
            client = service.clients[entry]
            if service.to_clients[entry] <= self.nearest.second[client]:
                score += self.book(client, -1.0)
                self.nearest.reset(client, service.horizons[client])
                servers = service.servers[client]
                for place in range(len(servers)):
                    item = servers[place]
                    if self.is_picked[np.uint32(item)]:
                        self.nearest.meet(
                            client, item, np.float64(service.to_servers[client, place])
                        )
                score += self.book(client, 1.0)
        self.losses[leaving] = 0
        if leaving == self.cheapest[0]:
            self.least_loss[0] = np.nan
        return score

    @inline
    def book(self, client: int, sign: float) -> float:
        """Add a client to its owner's loss or, with -1, take it out. Return the score's change."""
        weight = sign * self.service.weights[client]
        self.losses[self.nearest.owner[client]] += weight * self.nearest.setback(client, np.inf)
        return float(-self.service.unit * weight * self.nearest.first[client])
