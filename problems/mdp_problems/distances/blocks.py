"""Blocks of distances in single precision, for ranking items by how near they are.

A block holds *keys*, which rise with the distance.
"""

from typing import Any

import numpy as np

from ..compiling import Kernel, jitable
from ..compiling.arrays import Array, for_kernel
from ..core.parallel import serial_products
from ..core.rounding import DISTANCE_NOISE
from .matrix import Matrix
from .metric import vectorised
from .products import UNDERFLOW, product_error, scales_of
from .vectors import Vectors

_FEWEST_AXES = 9
_SAMPLE = 300  # rows
_WIDEST_SPREAD = 3e4  # the mean squared length over that between neighbours, if float32 is to tell


class Blocks:
    """By the metric itself."""

    def __init__(self, source: Matrix | Vectors) -> None:
        self.source, self.pair_cost = source, float(source.pair_cost)
        first, others = np.zeros(1, np.int64), np.linspace(0, len(source) - 1, _SAMPLE).astype(int)
        self.scale = 1.0  # so that keys are within the range of float32
        self.scale = 1 / (np.abs(self._exact(first, others, np.float64)).max() or 1.0)

    def rows(self, items: Array) -> Array:
        """The items as `keys` takes them, with an entry for each."""
        return items

    def columns(self, items: Array) -> Array:
        return items

    def keys(self, rows: Array, columns: Array) -> Array:
        return self._exact(rows, columns, np.float32)

    def distances(self, keys: Array) -> Array:
        """The distances times `scale`. It may overwrite the keys."""
        return keys

    def _exact(self, rows: Array, columns: Array, dtype: type) -> Array:
        keys: Array = np.empty((len(rows), len(columns)), dtype)
        _fill(
            self.source.metric,
            for_kernel(rows, np.int64),
            for_kernel(columns, np.int64),
            self.scale,
            keys,
        )
        return keys


@Kernel
def _fill(metric: Any, rows: Array, columns: Array, scale: float, keys: Array) -> None:
    for place, row in enumerate(rows):
        for other, column in enumerate(columns):
            keys[place, other] = scale * metric.distance(row, column) if row != column else 0.0


class ProductBlocks(Blocks):
    """By matrix products. A key is the squared distance between two centred and scaled points."""

    source: Vectors

    @staticmethod
    def suit(source: Matrix | Vectors) -> bool:
        if (
            isinstance(source, Matrix)
            or not source.is_dense
            or source.metric.width() < _FEWEST_AXES
        ):
            return False
        traits = source.traits
        is_chord = traits.is_euclidean and traits.degree == 1
        return is_chord or (traits.is_cosine and not source.has_zeros)

    def __init__(self, source: Vectors) -> None:
        self.source, self.scales, self.width = source, scales_of(source), source.metric.width()
        self.pair_cost = 0.3 + 0.025 * self.width
        self.drawn = np.linspace(0, len(source) - 1, min(len(source), _SAMPLE)).astype(int)
        self.centre = (source[self.drawn] * self.scales[self.drawn, np.newaxis]).mean(axis=0)
        self.scale = float(self.scales[0]) if source.traits.is_euclidean else 2.0

    def columns(self, items: Array) -> Array:
        """Each point, then 1 and its squared length."""
        columns = np.empty((len(items), self.width + 2), np.float32)
        _place(
            self.source.metric.points,
            for_kernel(items, np.int64),
            self.scales,
            self.centre,
            columns,
        )
        return columns

    def rows(self, items: Array) -> Array:
        """Each point times -2, then its squared length and 1."""
        rows = self.columns(items)
        squares = rows[:, -1].copy()
        rows *= -2
        rows[:, -2], rows[:, -1] = squares, 1
        return rows

    def keys(self, rows: Array, columns: Array) -> Array:
        return np.asarray(rows @ columns.T)

    def means(self, columns: Array, labels: Array) -> Array:
        """A column for the mean of the points of each label."""
        order = labels.argsort(kind="stable")
        means = np.array(
            [
                columns[x].mean(axis=0)
                for x in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
            ]
        )
        means[:, -1] = (means[:, :-2] ** 2).sum(axis=1)
        return means

    def distances(self, keys: Array) -> Array:
        keys = np.maximum(keys, 0, out=keys)
        return np.sqrt(keys, out=keys) if self.source.traits.is_euclidean else keys

    def error(self, rows: Array, columns: Array) -> Array:
        """A bound on that of each row's keys."""
        squares = rows[:, -2] + columns[:, -1].max()
        noise = UNDERFLOW if self.source.traits.is_euclidean else DISTANCE_NOISE
        return np.asarray(product_error(self.width) * squares + noise)

    @serial_products()
    def are_fine_enough(self) -> bool:
        """False for tight clusters that are far apart."""
        columns = self.columns(self.drawn)
        gaps = np.sort(self.keys(self.rows(self.drawn), columns), axis=1)[
            :, min(len(columns) - 1, 4)
        ]
        return bool(_WIDEST_SPREAD * np.median(gaps) >= columns[:, -1].mean())


@Kernel
def _place(points: Array, items: Array, scales: Array, centre: Array, columns: Array) -> None:
    for place, item in enumerate(items):
        columns[place, -2] = 1
        columns[place, -1] = _place_one(points[item], scales[item], centre, columns[place])


@jitable
@vectorised
def _place_one(point: Array, scale: float, centre: Array, column: Array) -> float:
    square = 0.0
    for axis in range(len(point)):
        at = point[axis] * scale - centre[axis]
        column[axis], square = at, square + at * at
    return square


def blocks_for(source: Matrix | Vectors) -> Blocks:
    if isinstance(source, Vectors) and ProductBlocks.suit(source):
        blocks = ProductBlocks(source)
        if blocks.are_fine_enough():
            return blocks
    return Blocks(source)
