"""All pairs within a limit, by the quickest way that the distances allow."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np

from ..compiling import Kernel, compiled, inline
from ..compiling.arrays import Array, for_kernel
from ..core.parallel import in_threads
from . import bit_columns
from .boxes import Buckets, suits_boxes
from .compressed import Bits
from .matrix import Matrix
from .products import Products
from .scanners import BoxIndex, PlainIndex, Scanner
from .vectors import Vectors

MOST_PAIRS = 60_000_000  # to list; each takes 16 bytes while the list is made, and 8 afterwards
_TASK_NANOSECONDS, _TASK_PAIRS = 30_000_000, 2**22
_TILE = 1024  # rows and items of one matrix product
_SAMPLE = 200  # items, by which the number of pairs is judged
_BUFFER = 2**18  # pairs
Pairs = tuple[Array, Array]


class Neighbours(Protocol):
    """A compiled record: a `Scanner`, or a `PairList`."""

    def around(self, item: int) -> Array:
        """The item, and then the others within the limit. The next call may overwrite it."""


@compiled
class PairList:
    starts: Array
    items: Array

    @inline
    def around(self, item: int) -> Array:
        return self.items[self.starts[item] : self.starts[item + 1]]


class Proximity:
    """Between any of a source's rows and its first n, the items. The limit is in its own unit."""

    def __init__(self, source: Matrix | Vectors, n: int, limit: float) -> None:
        self.source, self.n, self.limit = source, n, limit

    @cached_property
    def index(self) -> PlainIndex:
        source, n = self.source, self.n
        if isinstance(source, Vectors):
            metric = source.metric
            if n and suits_boxes(items := source.take(slice(n))):
                return BoxIndex(metric, n, self.limit, Buckets.of(items.metric))
            if isinstance(metric, Bits) and bit_columns.suit(metric, n):
                return bit_columns.BitIndex(metric, n, self.limit)
        return PlainIndex(source.metric, n, self.limit, source.pair_cost)

    @property
    def has_index(self) -> bool:
        """Whether a scan is far quicker than a look at every item."""
        return type(self.index) is not PlainIndex

    @cached_property
    def products(self) -> Products | None:
        source = self.source
        is_suited = isinstance(source, Vectors) and Products.suit(source, self.limit)
        return Products(source, self.limit) if is_suited else None  # type: ignore[arg-type]

    @cached_property
    def mean_degree(self) -> float:
        """Roughly how many other items are close to one."""
        drawn, count = np.random.default_rng(0).choice(self.n, min(self.n, _SAMPLE), False), 0
        for end in range(_SAMPLE // 4, _SAMPLE + 1, _SAMPLE // 4):
            count += sum(len(ones) for ones, _ in self.pairs_with(drawn[end - _SAMPLE // 4 : end]))
            if count > _TASK_PAIRS:
                break
        return count / max(min(end, len(drawn)), 1)

    @property
    def scan_cost(self) -> int:
        """Roughly the nanoseconds that `around` takes a scanner."""
        return self.index.scan_cost + int(self.mean_degree * (5 + 2 * self.source.pair_cost))

    @property
    def listing_cost(self) -> float:
        return self.n * (self.n * self.products.pair_cost if self.products else self.scan_cost) / 2

    def pairs_with(self, rows: Array, threads: int = 1) -> Iterator[Pairs]:
        """The close pairs of one of these rows and another item, a few million at a time."""
        return in_threads(self.tasks(np.asarray(rows, np.int64)), threads)

    def close_to(self, rows: Array) -> Array:
        """Flags for the items that are close to one of these rows, other than themselves."""
        flags = np.zeros(self.n, bool)
        for _, items in self.pairs_with(rows) if len(rows) else ():
            flags[items] = True
        return flags

    def each_pair(self, threads: int = 1) -> Iterator[Pairs]:
        """Each close pair of items once."""
        return in_threads(self.tasks(None), threads)

    def listed(self, threads: int) -> PairList | None:
        """None if the pairs are too many."""
        chunks, sizes, count = [], np.ones(self.n, np.int64), 0
        for ones, others in self.each_pair(threads):
            if (count := count + len(ones)) > MOST_PAIRS:
                return None
            chunks.append((ones, others))
            _count_pairs(ones, others, sizes)
        pairs = PairList(np.append(0, sizes.cumsum()), np.empty(self.n + 2 * count, np.int32))
        pairs.items[pairs.starts[:-1]], ends = np.arange(self.n), pairs.starts[:-1] + 1
        while chunks:
            _enter_pairs(*chunks.pop(), ends, pairs.items)
        return pairs

    def tasks(self, rows: Array | None) -> Iterator[Callable[[], Pairs]]:
        """Each finds some pairs. Without rows, an item is paired with those after it in `order`."""
        if not self.n:
            return
        order, size = self.index.order, _TILE if self.products else self.index.part_size
        step = _TILE if self.products else self._rows_in_a_task(rows is None or len(rows) > _SAMPLE)
        ranks = np.empty(0, np.int64)
        if rows is None:
            ranks = np.empty_like(order)
            ranks[order] = np.arange(self.n)
        for part, first in enumerate(range(0, self.n, size)):
            own = order[: first + size] if rows is None else rows
            for start in range(0, len(own), step):
                find = self._multiply if self.products else self._scan
                yield partial(find, for_kernel(own[start : start + step]), part, ranks)

    def _rows_in_a_task(self, knows_degree: bool) -> int:
        index = self.index
        share = min(index.part_size / self.n, 1)
        # The sample may have missed a crowd of a hundredth of the items.
        pairs = share * (self.mean_degree + self.n / 100 if knows_degree else self.n)
        return 1 + int(min(_TASK_NANOSECONDS / (share * index.scan_cost + 1), _TASK_PAIRS / pairs))

    def _scan(self, rows: Array, part: int, ranks: Array) -> Pairs:
        scanner, found = self.index.scanner(), []
        buffer = np.empty((2, _BUFFER + scanner.part_size), np.int32)
        steps = len(rows) * min(scanner.part_size, self.n)
        scan = _scan_rows.version_for(scanner, rows, part, ranks, buffer, steps=lambda: steps)
        while len(rows):
            done, count = scan(scanner, rows, part, ranks, buffer)
            rows = rows[done:]
            found.append(buffer[:, :count].copy())
        ones, others = np.concatenate(found, axis=1)
        return ones, others

    def _multiply(self, rows: Array, part: int, ranks: Array) -> Pairs:
        assert self.products is not None
        ones, others = self.products.near(
            rows, slice(part * _TILE, min((part + 1) * _TILE, self.n))
        )
        is_wanted = ones < others if len(ranks) else ones != others
        ones, others = ones[is_wanted].astype(np.int32), others[is_wanted].astype(np.int32)
        is_close = distances_of(self.source, ones, others) <= self.limit
        return ones[is_close], others[is_close]


def distances_of(source: Matrix | Vectors, ones: Array, others: Array) -> Array:
    """Of some pairs of rows, in the source's own unit."""
    distances = np.empty(len(ones))
    _measure_pairs(source.metric, ones, others, distances)
    return distances


@Kernel
def _measure_pairs(metric: Any, ones: Array, others: Array, distances: Array) -> None:
    for pair in range(len(ones)):
        distances[pair] = metric.distance(int(ones[pair]), int(others[pair]))


@Kernel
def _scan_rows(
    scanner: Scanner, rows: Array, part: int, ranks: Array, pairs: Array
) -> tuple[int, int]:
    """Until the pairs fill their room. Return how many rows were scanned, and how many pairs."""
    count = 0
    for done, row in enumerate(rows):
        if count >= _BUFFER:
            return done, count
        for item in scanner.found[: scanner.scan(row, part, scanner.found, 0)]:
            pairs[0, count], pairs[1, count] = row, item
            count += not len(ranks) or ranks[row] < ranks[item]
    return len(rows), count


@Kernel
def _count_pairs(ones: Array, others: Array, sizes: Array) -> None:
    for pair in range(len(ones)):
        sizes[ones[pair]] += 1
        sizes[others[pair]] += 1


@Kernel
def _enter_pairs(ones: Array, others: Array, ends: Array, items: Array) -> None:
    for pair in range(len(ones)):
        one, other = ones[pair], others[pair]
        items[ends[one]], items[ends[other]] = other, one
        ends[one] += 1
        ends[other] += 1
