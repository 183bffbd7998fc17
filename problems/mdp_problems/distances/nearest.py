"""Each item's nearest pick."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ..compiling import Kernel
from ..compiling.arrays import Array
from ..core.parallel import in_threads
from .blocks import ProductBlocks
from .matrix import Matrix
from .proximity import Pairs, Proximity, distances_of
from .vectors import Vectors

_SAMPLE, _COVERED = 200, 0.97  # items, and the share of them that a scan around the picks reaches
_FEWEST_PICKS = 16  # for anything but a look at every pair to pay
_BLOCK = 2**19  # pairs
_STEP_NANOSECONDS = 30_000_000  # between two chances to hear Ctrl-C


def nearest_picks(
    source: Matrix | Vectors, n: int, picks: Array, threads: int = 1
) -> tuple[Array, Array]:
    """For the first n rows: the nearest of some rows, and its distance in the source's own unit.

    A pick is its own nearest. Otherwise the lowest row wins a tie.
    """
    picks = np.sort(picks).astype(np.int64)
    nearest, distances = np.full(n, -1), np.full(n, np.inf)
    if len(picks) >= _FEWEST_PICKS and n > 10 * _SAMPLE:
        for rows, items, found in in_threads(_likely_pairs(source, n, picks), threads):
            _keep_nearest(rows, items, found, nearest, distances)
    own = picks[picks < n]
    nearest[own], distances[own] = own, 0
    _compare_all(source, np.flatnonzero(nearest < 0), picks, nearest, distances)
    return nearest, distances


def _likely_pairs(
    source: Matrix | Vectors, n: int, picks: Array
) -> Iterator[Callable[[], tuple[Array, Array, Array]]]:
    """Tasks that measure pairs of a pick and an item. An item in any is in one with its nearest."""

    def measured(find: Callable[[], Pairs]) -> tuple[Array, Array, Array]:
        rows, items = (own.astype(np.int32, copy=False) for own in find())
        return rows, items, distances_of(source, rows, items)

    if isinstance(source, Vectors) and ProductBlocks.suit(source):
        blocks, step = ProductBlocks(source), max(_BLOCK // len(picks), 128)
        near = partial(_nearly_nearest, blocks, picks, blocks.columns(picks))
        others = np.flatnonzero(np.bincount(picks, minlength=n)[:n] == 0)
        for start in range(0, len(others), step):
            yield partial(measured, partial(near, others[start : start + step]))
        return
    drawn, distances = np.random.default_rng(0).choice(n, _SAMPLE, False), np.full(n, np.inf)
    _compare_all(source, drawn, picks, np.full(n, -1), distances)
    proximity = Proximity(source, n, float(np.quantile(distances[drawn], _COVERED)))
    if proximity.has_index or proximity.products:
        yield from (partial(measured, find) for find in proximity.tasks(picks))


def _nearly_nearest(blocks: ProductBlocks, picks: Array, columns: Array, items: Array) -> Pairs:
    rows = blocks.rows(items)
    keys = blocks.keys(rows, columns)
    is_near = keys <= (keys.min(axis=1) + 2 * blocks.error(rows, columns))[:, np.newaxis]
    places, others = np.divmod(np.flatnonzero(is_near), len(picks))
    return picks[others], items[places]


def _compare_all(
    source: Matrix | Vectors, items: Array, picks: Array, nearest: Array, distances: Array
) -> None:
    step = 1 + _STEP_NANOSECONDS // (1 + len(picks) * source.pair_cost)
    for start in range(0, len(items), step):
        _find_nearest(source.metric, items[start : start + step], picks, nearest, distances)


@Kernel
def _find_nearest(
    metric: Any, items: Array, picks: Array, nearest: Array, distances: Array
) -> None:
    for item in items:
        for pick in picks:
            distance = metric.distance(pick, item)
            if distance < distances[item]:
                nearest[item], distances[item] = pick, distance


@Kernel
def _keep_nearest(
    rows: Array, items: Array, found: Array, nearest: Array, distances: Array
) -> None:
    for pair, item in enumerate(items):
        is_tie = found[pair] == distances[item] and rows[pair] < nearest[item]
        if found[pair] < distances[item] or is_tie:
            nearest[item], distances[item] = rows[pair], found[pair]
