"""Each item's nearest pick."""

from typing import Any

import numpy as np

from ..compiling import Kernel
from ..compiling.arrays import Array
from .matrix import Matrix
from .proximity import Proximity, distances_of
from .vectors import Vectors

_SAMPLE, _COVERED = 200, 0.97  # items, and the share of them that a scan around the picks reaches
_FEWEST_PICKS = 64  # for such a scan to pay
_STEP_NANOSECONDS = 30_000_000  # between two chances to hear Ctrl-C


def nearest_picks(source: Matrix | Vectors, n: int, picks: Array) -> tuple[Array, Array]:
    """For the first n rows: the nearest of some rows, and its distance in the source's own unit.

    A pick is its own nearest. Otherwise the lowest row wins a tie.
    """
    picks = np.sort(picks).astype(np.int64)
    nearest, distances = np.full(n, -1), np.full(n, np.inf)
    if len(picks) >= _FEWEST_PICKS and n > 10 * _SAMPLE:
        drawn = np.random.default_rng(0).choice(n, _SAMPLE, replace=False)
        _compare_all(source, drawn, picks, nearest, distances)
        proximity = Proximity(source, n, float(np.quantile(distances[drawn], _COVERED)))
        nearest[drawn], distances[drawn] = -1, np.inf
        if proximity.has_index or proximity.products:
            for rows, items in proximity.pairs_with(picks):
                _keep_nearest(rows, items, distances_of(source, rows, items), nearest, distances)
    own = picks[picks < n]
    nearest[own], distances[own] = own, 0
    _compare_all(source, np.flatnonzero(nearest < 0), picks, nearest, distances)
    return nearest, distances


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
