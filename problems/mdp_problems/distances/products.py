"""Ruling out most pairs of long vectors by matrix products in single precision.

The vectors become points whose straight-line distance is at most a known reach for any close pair.
Dense ones are then projected on a few principal axes, which can only bring them nearer.
"""

from typing import Any

import numpy as np

from ..compiling.arrays import Array
from ..core.parallel import serial_products
from ..core.rounding import DISTANCE_NOISE
from .compressed import Bits
from .vectors import Vectors

_FEWEST_ITEMS, _FEWEST_AXES = 500, 9
_SAMPLE, _CHUNK = 320, 2048  # rows
_WIDTHS = 14, 30, 62, 94, 126  # to try projections with; a product has two more columns
_PRODUCT_COST, _TEST_COST, _CHECK_COST = 0.025, 0.4, 30  # nanoseconds for an axis, a pair and a hit
UNDERFLOW = 1e-30  # of a float32 product


class Products:
    points: Any  # a row for each, dense or sparse
    pair_cost: float  # roughly, in nanoseconds

    @staticmethod
    def suit(source: Vectors, limit: float) -> bool:
        traits, metric = source.traits, source.metric
        is_long = metric.width() >= _FEWEST_AXES and len(source) >= _FEWEST_ITEMS
        has_zeros = traits.exceeds_cosine and source.has_zeros
        has_bound = traits.is_euclidean or (traits.exceeds_cosine and limit < 1)
        return is_long and has_bound and not has_zeros and not isinstance(metric, Bits)

    def __init__(self, source: Vectors, limit: float) -> None:
        self.source, self.is_dense = source, source.is_dense
        squares, limit, self.scales = source.metric.squares, max(limit, 0.0), scales_of(source)
        if source.traits.is_euclidean:
            self.squared_reach = min(limit * float(self.scales[0]), 3.0) ** 2
        else:
            self.squared_reach = 2 * (limit + DISTANCE_NOISE)
        if self.is_dense:
            self.points = self._projected()
            squares = np.einsum("ij,ij->i", self.points, self.points, dtype=np.float64)
            width = self.points.shape[1]
            self.pair_cost = _TEST_COST + _PRODUCT_COST * width
        else:
            rows = _compact(source.stored(slice(None)))
            self.points = rows.multiply(self.scales[:, np.newaxis]).tocsr()
            squares, width, self.pair_cost = squares * self.scales**2, 0, 10.0
        # Two points are within reach if their product is at least the sum of their `halves`.
        error = product_error(width)
        self.halves = (squares * (1 - error) - self.squared_reach * (1 + error) / 2 - UNDERFLOW) / 2

    def near(self, rows: Array, items: slice) -> tuple[Array, Array]:
        """Pairs of a row and an item, among which are all that are close."""
        own, theirs = self.halves[rows, np.newaxis], self.halves[items, np.newaxis]
        if self.is_dense:
            left = np.hstack([self.points[rows], -own, np.ones_like(own)], dtype=np.float32)
            right = np.hstack([self.points[items], np.ones_like(theirs), -theirs], dtype=np.float32)
            is_near = left @ right.T >= 0
        else:
            is_near = (self.points[rows] @ self.points[items].T).toarray() >= own + theirs.T
        ones, others = np.divmod(np.flatnonzero(is_near), is_near.shape[1])
        return rows[ones], others + items.start

    def _scaled(self, rows: Any) -> Array:
        return np.asarray(self.source[rows] * self.scales[rows, np.newaxis])

    @serial_products()
    def _projected(self) -> Array:
        """On as many axes as make the search quickest, judging by a sample."""
        n, width = len(self.source), self.source.metric.width()
        drawn = self._scaled(np.random.default_rng(0).choice(n, min(n, 2 * _SAMPLE), replace=False))
        centre = drawn.mean(axis=0)
        taught, tested = drawn[::2] - centre, drawn[1::2] - centre
        weights = np.linalg.eigh(taught @ taught.T)[1][:, ::-1][:, : min(_WIDTHS[-1], width)]
        axes = np.linalg.qr(taught.T @ weights)[0]
        options = [axes[:, :count] for count in _WIDTHS if count < width]
        best = min(
            [*options, None], key=lambda own: self._cost(tested if own is None else tested @ own)
        )
        points = np.empty((n, width if best is None else best.shape[1]), np.float32)
        for start in range(0, n, _CHUNK):
            chunk = self._scaled(slice(start, start + _CHUNK)) - centre
            points[start : start + _CHUNK] = chunk if best is None else chunk @ best
        return points

    def _cost(self, points: Array) -> float:
        squares = (points * points).sum(axis=1)
        is_near = squares + squares[:, np.newaxis] - 2 * points @ points.T <= self.squared_reach
        checks = is_near.mean() * (_CHECK_COST + self.source.pair_cost)
        return float(_PRODUCT_COST * points.shape[1] + checks)


def scales_of(source: Vectors) -> Array:
    """What makes the rows at most 1 long: all alike if they are Euclidean, or else each just so."""
    lengths = np.sqrt(source.metric.squares)
    if source.traits.is_euclidean:  # a power of two changes no digit
        return np.full(len(source), 2.0 ** -int(np.frexp(lengths.max())[1]))
    return np.asarray(1 / lengths)


def product_error(width: int) -> float:
    """A bound on that of a float32 product, as a share of the two squared lengths."""
    return (width + 8) * 2.0**-21


def _compact(rows: Any) -> Any:
    """Without its empty columns, since a product takes memory for each."""
    used, columns = np.unique(rows.indices, return_inverse=True)
    return type(rows)((rows.data, columns, rows.indptr), shape=(rows.shape[0], max(len(used), 1)))
