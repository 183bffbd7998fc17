"""Distances computed on demand from vectors, with the rows used last kept."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Array, fill, for_kernel
from .checks import numeric_array, one_of, require_memory
from .distances import Distances
from .jit import Kernel, compiled, inline
from .lists import MISSING
from .metrics import METRICS, Cosine, Euclidean, Hamming, Manhattan, Metric, Tanimoto

_ABSENT = -1
_CACHE_BYTES = 2**27
_FEWEST_USEFUL_ROWS = 32
_BYTES_PER_ITEM = 100  # of a search's other arrays
_SAFE_SQUARES = 1e-140, 1e140  # the product of two neither overflows nor vanishes


@dataclass(slots=True)
class Vectors:
    """Checked vectors and their metric. Contiguous float32, float64 and bytes are not copied."""

    metric: Metric
    unit: float = 1.0
    lowest: float = 0.0
    is_whole: bool = False

    @classmethod
    def of(cls, vectors: Any, metric: str) -> "Vectors":
        kind = one_of("metric", metric, METRICS)
        if hasattr(vectors, "toarray"):
            require_memory(8 * np.prod(vectors.shape, dtype=float), "sparse vectors made dense")
        points = numeric_array("vectors", vectors)
        if points.ndim == 1:
            points = points[:, np.newaxis]
        if points.ndim != 2 or points.shape[1] == 0:
            raise ValueError(f"vectors must have a row for each item, not the shape {points.shape}")
        measured = _with_squares(kind, points)
        unit = 1.0
        if _has_extreme_rows(measured) and kind is not Hamming:
            # Powers of two change no digit. Only the cosine allows one for each row.
            axis = 1 if kind is Cosine else None
            exponent = np.frexp(np.abs(points).max(axis=axis, keepdims=True))[1]
            measured = _with_squares(kind, np.ldexp(points, 1 - exponent))
            unit = 2.0 ** (exponent.item() - 1) if kind in (Euclidean, Manhattan) else 1.0
        return cls(_with_squares(kind, points != 0) if metric == "jaccard" else measured, unit)

    def __len__(self) -> int:
        return len(self.metric.points)

    def __getitem__(self, rows: Any) -> Array:
        points: Array = self.metric.points[rows]
        return points

    @property
    def row_cost(self) -> int:
        all_rows_are_kept = 8 * len(self) ** 2 <= _CACHE_BYTES
        return len(self) * (1 if all_rows_are_kept else 8 + self.metric.points.shape[1])

    @property
    def highest(self) -> float:
        """No distance is higher."""
        return np.inf if self.has_unit else 2.0

    @property
    def has_unit(self) -> bool:
        """Whether distances grow with the vectors."""
        return isinstance(self.metric, Euclidean | Manhattan)

    @property
    def stretch(self) -> float:
        """Two items within r of a third are within r times this of each other.

        It is infinite for the cosine with zero vectors, which has no geometry to reason from.
        """
        if isinstance(self.metric, Cosine) and not self.metric.squares.all():
            return np.inf
        return 4.0 if isinstance(self.metric, Cosine | Tanimoto) else 2.0

    def dense(self) -> Array:
        """All distances, as a float64 matrix."""
        require_memory(8 * len(self) ** 2, f"a matrix of {len(self):,} items")
        matrix = np.zeros((len(self), len(self)))
        _fill_matrix(self.metric, self.unit, matrix)
        return matrix

    def reader(self, rows: Array | None = None) -> Distances:
        """Distances among all the vectors, or among `rows`, which may change before a `reset`."""
        n = len(self if rows is None else rows)
        room = _CACHE_BYTES // (8 * max(n, 1))
        slots = min(n, room if room >= _FEWEST_USEFUL_ROWS else 2)
        require_memory(n * (8 * slots + _BYTES_PER_ITEM), f"a search of {n:,} vectors")
        return _OnDemand(
            self.metric,
            np.arange(n) if rows is None else rows,
            np.empty((slots, n)),
            np.empty(n, np.int32),
            np.empty(slots, np.int64),
            np.empty(slots, np.int64),
            np.empty(2, np.int64),
        )


def _with_squares(kind: type[Metric], points: Array) -> Metric:
    points = points.view(np.uint8) if points.dtype == bool else points
    narrow = (dtype for dtype in (np.uint8, np.float32) if np.can_cast(points.dtype, dtype))
    dtype = np.dtype(next(narrow, np.float64))
    if dtype != points.dtype or not points.flags.c_contiguous:
        require_memory(points.size * dtype.itemsize, f"a contiguous {dtype} copy of the vectors")
    metric = kind(for_kernel(points, dtype), np.empty(len(points)))
    _fill_squares(metric)
    return metric


@Kernel
def _fill_squares(metric: Metric) -> None:
    for row in range(len(metric.points)):
        metric.squares[row] = metric.dot(row, row)


@Kernel
def _fill_matrix(metric: Metric, unit: float, matrix: Array) -> None:
    for one in range(len(matrix)):
        for other in range(one):
            matrix[one, other] = matrix[other, one] = unit * metric.distance(one, other)


def _has_extreme_rows(metric: Metric) -> bool:
    least, most = _SAFE_SQUARES
    suspects = (~((metric.squares > least) & (metric.squares < most))).nonzero()[0]
    if not len(suspects):
        return False
    points = metric.points[suspects]
    if len(broken := suspects[~np.isfinite(points).all(axis=1)]):
        raise ValueError(f"the vector in row {broken[0]} has a NaN or an infinity")
    return bool(points.any())


@compiled
class _OnDemand:
    metric: Metric
    rows: Array  # each item's vector
    kept: Array  # slots × items
    slot_of: Array
    owners: Array  # of each slot
    last_used: Array  # of each slot
    counts: Array  # of items, and of rows asked for

    def reset(self, n: int) -> None:
        fill(self.slot_of, _ABSENT)
        fill(self.owners, _ABSENT)
        fill(self.last_used, 0)
        self.counts[0], self.counts[1] = n, 0

    @inline
    def row(self, item: int) -> Array:
        if self.slot_of[item] == _ABSENT:
            self.compute_row(item)
        self.counts[1] += 1
        self.last_used[self.slot_of[item]] = self.counts[1]
        row: Array = self.kept[self.slot_of[item]]
        return row

    def compute_row(self, item: int) -> None:
        slot = 0
        for other in range(len(self.owners)):
            if self.last_used[other] < self.last_used[slot]:
                slot = other
        if self.owners[slot] != _ABSENT:
            self.slot_of[self.owners[slot]] = _ABSENT
        self.owners[slot], self.slot_of[item] = item, slot
        for other in range(self.counts[0]):
            self.kept[slot, other] = self.compute(item, other)

    @inline
    def compute(self, one: int, other: int) -> float:
        if self.rows[one] == MISSING or self.rows[other] == MISSING:
            return 0.0
        return self.metric.distance(self.rows[one], self.rows[other])

    @inline
    def between(self, one: int, other: int) -> float:
        slot = self.slot_of[one]
        return self.compute(one, other) if slot == _ABSENT else float(self.kept[slot, other])
