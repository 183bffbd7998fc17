"""Each item's near items, found roughly by probing only the nearest cells of a clustering."""

import math
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from ..compiling import Kernel
from ..compiling.arrays import Array, fill
from ..compiling.intrinsics import smaller
from ..core.parallel import in_threads
from .blocks import Blocks, ProductBlocks

_ROUNDS, _TRAINED_A_CELL = 2, 30  # of k-means, and the items that it sees
_PROBED_A_PLACE, _FEWEST_PROBED = 4, 700  # items, for each place on a list and in all
# A cell around a mere item is a poor guide, so there we probe for at least this many nanoseconds.
_WITHOUT_MEANS = 4 * 10**8
_BLOCK, _CHUNK = 2**19, 2**22  # keys of one product, and of the probes that are held at a time
_MOST_VOTERS = 1000


def cell_count(n: int) -> int:
    return math.ceil(1.2 * math.sqrt(n))


def servers_to_probe(rows: int, items: int, length: int, blocks: Blocks) -> int:
    """How many items each row is compared with, for a list of this length."""
    wanted = max(_FEWEST_PROBED, _PROBED_A_PLACE * length)
    if not isinstance(blocks, ProductBlocks) and not blocks.source.traits.suits_boxes:
        wanted = max(wanted, int(_WITHOUT_MEANS / (rows * blocks.pair_cost)))
    return min(items, wanted)


class Cells:
    order: Array  # all items, cell after cell

    def __init__(self, blocks: Blocks, threads: int) -> None:
        self.blocks, self.threads, n = blocks, threads, len(blocks.source)
        count = cell_count(n)
        drawn = np.random.default_rng(0).choice(n, min(n, _TRAINED_A_CELL * count), replace=False)
        self.centres = blocks.columns(drawn[:count])
        if isinstance(blocks, ProductBlocks):
            columns = blocks.columns(drawn)
            for _ in range(_ROUNDS):
                self.centres = blocks.means(columns, self._labels(drawn))
        self.labels = self._labels(np.arange(n))
        self.order = self.labels.argsort(kind="stable")

    def _run[T](self, job: Callable[..., T], arguments: Iterable[object]) -> list[T]:
        return list(in_threads((partial(job, own) for own in arguments), self.threads))

    def _labels(self, items: Array) -> Array:
        def nearest(part: Array) -> Array:
            return np.asarray(self.blocks.keys(self.blocks.rows(part), self.centres).argmin(axis=1))

        parts = np.array_split(items, 1 + len(items) * len(self.centres) // _BLOCK)
        return np.concatenate(self._run(nearest, parts))

    def _members(self, flags: Array) -> list[Array]:
        """The flagged items of each cell."""
        items = self.order[flags[self.order]]
        return np.split(
            items, np.bincount(self.labels[items], minlength=len(self.centres)).cumsum()[:-1]
        )

    def central(self, flags: Array, count: int, depth: int) -> Array:
        """Flags for so many of the flagged items, with the same share of each cell: those that are
        highest among the `depth` nearest of the others there."""
        share, blocks = count / np.count_nonzero(flags), self.blocks
        is_central = np.zeros_like(flags)

        def choose(cell: Array) -> None:
            keys = blocks.keys(blocks.rows(cell), blocks.columns(cell))
            keys -= keys.min()
            last = min(depth, len(cell) // 2)
            limits = np.partition(keys, last, axis=1)[:, [last]]
            votes = (np.maximum(limits - keys, 0) / np.maximum(limits, 1e-30)).sum(axis=0)
            is_central[cell[(-votes).argsort(kind="stable")[: math.ceil(share * len(cell))]]] = True

        cells = [own for own in self._members(flags) if len(own)]
        self._run(
            choose, (x for own in cells for x in np.array_split(own, -(-len(own) // _MOST_VOTERS)))
        )
        return is_central

    def nearest(self, rows: Array, flags: Array, length: int) -> tuple[Array, Array]:
        """For each row, so many near ones of the flagged items, and their keys, in no order."""
        members, count = self._members(flags), int(np.count_nonzero(flags))
        length = min(length, count)
        width = servers_to_probe(len(rows), count, length, self.blocks)
        is_used = np.array([len(own) > 0 for own in members])
        members, centres = [own for own in members if len(own)], self.centres[is_used]
        columns = [self.blocks.columns(own) for own in members]
        sizes = np.array([len(own) for own in members])
        listed = np.empty((len(rows), length), np.int32)
        kept = np.empty((len(rows), length), np.float32)

        def probe(chunk: slice) -> None:
            own = self.blocks.rows(rows[chunk])
            offsets = np.empty((len(members), len(own)), np.int32)
            _plan_probes(self.blocks.keys(own, centres), sizes, width, offsets)
            items = np.empty((len(own), width), np.int32)
            keys = np.empty((len(own), width), np.float32)
            for cell in np.flatnonzero(offsets.min(axis=1) < width):
                probing = np.flatnonzero(offsets[cell] < width)
                block = self.blocks.keys(own[probing], columns[cell][:width])
                _deal_out(block, members[cell], probing, offsets[cell], items, keys)
            lasts = np.partition(keys, length - 1, axis=1)[:, length - 1].copy()
            _collect(items, keys, lasts, listed[chunk], kept[chunk])

        step = max(_CHUNK // width, 1)
        self._run(probe, (slice(start, start + step) for start in range(0, len(rows), step)))
        return listed, kept


@Kernel
def _plan_probes(keys: Array, sizes: Array, width: int, offsets: Array) -> None:
    """Each row takes its nearest cells until it has `width` items. Note where each cell's go among
    them, or `width` if nowhere."""
    for cell in range(len(offsets)):
        fill(offsets[cell], width)
    for row in range(len(keys)):
        own, count = keys[row], 0
        while count < width:
            least = own[0]
            for cell in range(len(own)):
                least = smaller(least, own[cell])
            cell = 0
            while own[cell] != least or offsets[cell, row] < width:
                cell += 1
            own[cell], offsets[cell, row], count = np.inf, count, count + sizes[cell]


@Kernel
def _deal_out(
    block: Array, members: Array, rows: Array, offsets: Array, items: Array, keys: Array
) -> None:
    for place, row in enumerate(rows):
        own_items, own_keys = items[row, offsets[row] :], keys[row, offsets[row] :]
        for column in range(min(len(own_keys), block.shape[1])):
            own_items[column], own_keys[column] = members[column], block[place, column]


@Kernel
def _collect(items: Array, keys: Array, lasts: Array, listed: Array, kept: Array) -> None:
    """For each row, the items whose keys are below its last, and enough that are equal to it."""
    for row in range(len(keys)):
        count, own, last = 0, keys[row], lasts[row]
        for place in range(len(own)):
            listed[row, count], kept[row, count] = items[row, place], own[place]
            count += own[place] < last
        for place in range(len(own)):
            if own[place] == last:
                listed[row, count], kept[row, count], count = items[row, place], last, count + 1
                if count == listed.shape[1]:
                    break
