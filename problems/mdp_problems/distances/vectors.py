"""Checked vectors, as a source of distances."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ..compiling import Kernel
from ..compiling.arrays import Array, for_kernel
from ..compiling.checks import numeric_array, one_of
from ..compiling.memory import require_memory
from .metrics import METRICS, Cosine, Euclidean, Hamming, Manhattan, Metric, Tanimoto
from .reader import Distances
from .row_cache import CACHE_BYTES, RowCache, new_cache

_SAFE_SQUARES = 1e-140, 1e140  # the product of two neither overflows nor vanishes


@dataclass(slots=True)
class Vectors:
    """Checked vectors and their metric. Contiguous float32, float64 and bytes are not copied."""

    metric: Metric
    has_zeros: bool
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
        measured, extremes = _with_squares(kind, points)
        unit = 1.0
        if extremes and _has_extreme_rows(measured) and kind is not Hamming:
            # Powers of two change no digit. Only the cosine allows one for each row.
            axis = 1 if kind is Cosine else None
            exponent = np.frexp(np.abs(points).max(axis=axis, keepdims=True))[1]
            measured = _with_squares(kind, np.ldexp(points, 1 - exponent))[0]
            unit = 2.0 ** (exponent.item() - 1) if kind in (Euclidean, Manhattan) else 1.0
        if metric == "jaccard":
            measured = _with_squares(kind, points != 0)[0]
        return cls(measured, bool(extremes) and not measured.squares.all(), unit)

    def __len__(self) -> int:
        return len(self.metric.points)

    def __getitem__(self, rows: Any) -> Array:
        points: Array = self.metric.points[rows]
        return points

    @property
    def row_cost(self) -> int:
        all_rows_are_kept = 8 * len(self) ** 2 <= CACHE_BYTES
        return len(self) * (1 if all_rows_are_kept else 8 + self.metric.points.shape[1])

    @property
    def highest(self) -> float:
        """No distance is higher."""
        return np.inf if self.has_unit else 2.0

    @property
    def has_unit(self) -> bool:
        """Whether distances grow with the vectors."""
        return isinstance(self.metric, (Euclidean, Manhattan))

    @property
    def stretch(self) -> float:
        """Two items within r of a third are within r times this of each other.

        It is infinite for the cosine with zero vectors, which has no geometry to reason from.
        """
        if isinstance(self.metric, Cosine) and self.has_zeros:
            return np.inf
        return 4.0 if isinstance(self.metric, Cosine | Tanimoto) else 2.0

    def dense(self) -> Array:
        """All distances, as a float64 matrix."""
        require_memory(8 * len(self) ** 2, f"a matrix of {len(self):,} items")
        matrix = np.zeros((len(self), len(self)))
        _fill_matrix(self.metric, self.unit, matrix)
        return matrix

    def reader(self) -> Distances:
        return RowCache(self.metric, *new_cache(len(self), 2))


def _with_squares(kind: type[Metric], points: Array) -> tuple[Metric, int]:
    """The metric on these points, and how many of their squares are zero, extreme or no number."""
    dtype = _storage_for(points.dtype)
    points = points.view(dtype) if points.dtype.kind == "b" else points
    if dtype != points.dtype or not points.flags.c_contiguous:
        require_memory(points.size * dtype.itemsize, f"a contiguous {dtype} copy of the vectors")
    metric = kind(for_kernel(points, dtype), np.empty(len(points)))
    return metric, _fill_squares.version_for(metric, varying=0, variant=(kind, dtype))(metric)


@cache
def _storage_for(given: np.dtype[Any]) -> np.dtype[Any]:
    narrow = (dtype for dtype in (np.uint8, np.float32) if np.can_cast(given, dtype))
    return np.dtype(next(narrow, np.float64))


@Kernel
def _fill_squares(metric: Metric) -> int:
    extremes = 0
    for row in range(len(metric.points)):
        square = metric.squares[row] = metric.square(row)
        extremes += not _SAFE_SQUARES[0] < square < _SAFE_SQUARES[1]
    return extremes


@Kernel
def _fill_matrix(metric: Metric, unit: float, matrix: Array) -> None:
    for one in range(len(matrix)):
        for other in range(one):
            matrix[one, other] = matrix[other, one] = unit * metric.distance(one, other)


def _has_extreme_rows(metric: Metric) -> bool:
    least, most = _SAFE_SQUARES
    suspects = (~((metric.squares > least) & (metric.squares < most))).nonzero()[0]
    points = metric.points[suspects]
    if len(broken := suspects[~np.isfinite(points).all(axis=1)]):
        raise ValueError(f"the vector in row {broken[0]} has a NaN or an infinity")
    return bool(points.any())
