"""Which items could serve which clients, as sparse lists in place of an n × n matrix.

With k picks among n items, a client's nearest pick is usually among its n / k nearest items. So
each client lists a few times that many *servers*, and any other pick counts as just beyond them, at
the client's *horizon*. Where even that is too much, only a sample of the items are clients, and
only those that are central to their neighbours are servers.
"""

from typing import NamedTuple

import numpy as np

from ..compiling import Kernel, compiled
from ..compiling.arrays import Array
from ..compiling.memory import require_memory
from ..distances.blocks import Blocks
from ..distances.cells import Cells, cell_count, servers_to_probe
from ..distances.matrix import Matrix
from ..distances.vectors import Vectors

USUAL, BARRED, NEEDED = range(3)
_PICKS_IN_REACH = 2.5  # how many a client's list would have, were they a random sample
_SHORTEST, _SHORTEST_IN_A_SAMPLE = 32, 12  # lists
_FEWEST_ENTRIES, _ENTRIES_AN_ITEM = 6_000_000, 20  # that all lists together may have
_BEYOND = 0.5  # the horizon is this much farther past the last server than that is past the mean
# A list with under this share of the usual need for picks may end before the nearest one.
_CROWDED, _THINNING = 0.25, 4
_ROUNDS, _TINY = 20, 1e-9


@compiled
class Service:
    unit: float  # of the distances
    weights: Array  # by client; they add up to 1 or less
    horizons: Array
    servers: Array  # a row of items for each client
    to_servers: Array  # their distances
    starts: Array  # by item, in the next two
    clients: Array
    to_clients: Array


class Sizes(NamedTuple):
    clients: int
    servers: int
    length: int  # of a list

    @classmethod
    def of(cls, n: int, eligible: int, k: int, share: float = 1.0) -> Sizes:
        """With this share of the usual entries."""
        most = share * max(_FEWEST_ENTRIES, _ENTRIES_AN_ITEM * n)
        length = min(max(_SHORTEST, round(_PICKS_IN_REACH * eligible / k)), eligible)
        if n * length <= most:
            return cls(n, eligible, length)
        for_each_pick = most / (_PICKS_IN_REACH * k)  # its clients times its servers
        clients = min(n, round(k * max(2 * for_each_pick**0.5, 4)))
        length = min(max(round(most / clients), _SHORTEST_IN_A_SAMPLE), length)
        servers = min(eligible, max(round(length * k / _PICKS_IN_REACH), length))
        return cls(clients, servers, length)

    def cost(self, n: int, blocks: Blocks) -> float:
        """Roughly the nanoseconds that making the lists takes."""
        probed = servers_to_probe(self.clients, self.servers, self.length, blocks)
        pairs = self.clients * probed + 3 * n * cell_count(n)
        return pairs * blocks.pair_cost + 50 * self.clients * self.length


def whole_service(source: Matrix | Vectors, weights: Array, existing: Array) -> Service:
    """Every item serves every other, at the true distance."""
    table, n = source.dense(), len(source)
    horizons = np.minimum(table.max(axis=1), source.unit * existing)
    items = np.tile(np.arange(n, dtype=np.int32), (n, 1))
    return Service(
        1.0, weights, horizons, items, table, n * np.arange(n + 1), items.ravel(), table.ravel()
    )


def sparse_service(
    blocks: Blocks,
    sizes: Sizes,
    k: int,
    weights: Array,
    existing: Array,
    roles: Array,
    threads: int,
) -> Service:
    """`roles` tells by item whether it is `BARRED` from being a server, or `NEEDED` as one."""
    require_memory(16 * sizes.clients * sizes.length, "each item's list of near items")
    n, cells, is_server = len(weights), Cells(blocks, threads), roles != BARRED
    is_needed = (roles == NEEDED) | (is_server & (k * weights > 0.5))
    if sizes.servers < np.count_nonzero(is_server):
        is_server = cells.central(is_server, sizes.servers, n // k)
    sampled = _sampled(weights, sizes.clients)
    clients = cells.order[sampled[cells.order] > 0]  # so that those of a pick lie together
    servers, keys = cells.nearest(clients, is_server | is_needed, sizes.length)
    to_servers, to_existing = blocks.distances(keys), blocks.scale * existing[clients]
    lists = _Lists(cells, clients, k, weights, servers, to_servers)
    least = lists.widen_in_crowds(is_server, is_needed, to_existing)
    farthest = to_servers.max(axis=1).astype(np.float64)
    horizons = farthest + _BEYOND * (farthest - to_servers.mean(axis=1))
    horizons = np.minimum(np.maximum(horizons, least + _TINY), to_existing)
    starts = np.zeros(n + 2, np.int64)
    by_server = np.empty(servers.size, np.int32), np.empty(servers.size, np.float32)
    _reverse(servers, to_servers, starts, *by_server)
    unit = blocks.source.unit / blocks.scale
    return Service(unit, sampled[clients], horizons, servers, to_servers, starts[:-1], *by_server)


class _Lists(NamedTuple):
    cells: Cells
    clients: Array  # in the cells' order
    k: int
    weights: Array  # by item
    servers: Array
    to_servers: Array

    def widen_in_crowds(self, is_server: Array, is_needed: Array, to_existing: Array) -> Array:
        """Let lists reach farther where picks will be rare: among near-copies, or light items.

        A place's need for picks goes with its weight times its lists' radius. Where that is low, we
        keep only some of the servers and list again. Return the least horizon for each client, at
        which serving its whole list is worth a pick.
        """
        cells, clients, weights = self.cells, self.clients, self.weights
        masses, radii = weights[clients], self.to_servers.max(axis=1)
        if np.ptp(weights):
            around = [weights[own].mean(axis=1) for own in np.array_split(self.servers, 64)]
            masses = np.maximum(masses, np.concatenate(around))
        needs, length = masses * np.minimum(radii, to_existing), self.servers.shape[1]
        usual = needs.mean()
        for _ in range(_ROUNDS):  # however far out an item lies, it needs only one pick
            usual = np.minimum(needs, usual * len(weights) / self.k).mean()
        # An item that is no client goes with the last one before it.
        client_of = np.maximum(np.isin(cells.order, clients, kind="table").cumsum() - 1, 0)
        is_server, is_crowded = is_server.copy(), radii < to_existing
        while (is_crowded := is_crowded & (masses * radii <= _CROWDED * usual)).any():
            spare = cells.order[is_crowded[client_of] & is_server[cells.order]]
            is_server[spare] = np.arange(len(spare)) % _THINNING == 0
            if len(spare) < _THINNING:
                break
            # A list cannot get shorter, so some stay if too few would be left.
            lacking = max(length - np.count_nonzero(is_server | is_needed), 0)
            is_server[spare[~(is_server | is_needed)[spare]][:lacking]] = True
            own = np.flatnonzero(is_crowded)
            self.servers[own], keys = cells.nearest(clients[own], is_server | is_needed, length)
            self.to_servers[own] = cells.blocks.distances(keys)
            radii[own] = self.to_servers[own].max(axis=1)
            masses[own] *= _THINNING
            if lacking:
                break
        return np.asarray(_CROWDED * usual / masses)


def _sampled(weights: Array, count: int) -> Array:
    """Weights that are 0 but for a systematic sample, in which heavy items are sure to be."""
    if count >= np.count_nonzero(weights):
        return weights
    order, total = np.random.default_rng(0).permutation(len(weights)), weights.sum()
    draws = np.floor(weights[order].cumsum() * (count / total) + 0.5)
    sampled = np.empty(len(weights))
    sampled[order] = np.diff(draws, prepend=0) * (total / count)
    return sampled


@Kernel
def _reverse(
    listed: Array, to_servers: Array, starts: Array, clients: Array, to_clients: Array
) -> None:
    """A counting sort. `starts` has one more cell than it will need."""
    for client in range(len(listed)):
        for item in listed[client]:
            starts[item + 2] += 1
    for item in range(2, len(starts)):
        starts[item] += starts[item - 1]
    for client in range(len(listed)):
        for place, item in enumerate(listed[client]):
            entry = starts[item + 1]
            clients[entry], to_clients[entry] = client, to_servers[client, place]
            starts[item + 1] += 1
