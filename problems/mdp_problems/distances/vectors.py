"""Checked vectors, as a source of distances."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from ..checks import one_of
from ..compiling import Kernel, allocate
from ..compiling.arrays import Array, for_kernel
from ..compiling.memory import require_memory
from .bits import PackedBits
from .compressed import Bits, Compressed, SparseRows, form_of
from .features import standardized
from .gaps import WithGaps
from .loans import COPY_UP_TO, Loan
from .metric import Metric, Traits
from .metrics import METRICS
from .reader import Distances
from .row_cache import CACHE_BYTES, RowCache, rows_to_keep
from .storage import NotFiniteError, Stored, as_dense, require_finite, rescaled, stored_together
from .user_function import DistanceFunction, UserMetric

type MetricChoice = str | DistanceFunction

_SAFE_SQUARES = 1e-140, 1e140  # the product of two neither overflows nor vanishes


@dataclass(slots=True)
class Vectors:
    """Checked vectors and their metric. Contiguous float32, float64 and bytes are not copied."""

    metric: Metric
    has_zeros: bool
    unit: float = 1.0
    lowest: float = 0.0
    is_whole: bool = False
    loan: Loan | None = None  # if the points may be the caller's own

    @classmethod
    def of(
        cls, vectors: Any, metric: MetricChoice, standardize: bool = False, more: Any = None
    ) -> Vectors:
        """The rows of `more` come after the others."""
        kind = UserMetric if callable(metric) else one_of("metric", metric, METRICS)
        traits, tables = kind.traits, [vectors] if more is None else [vectors, more]
        if standardize:
            if not traits.may_standardize:
                raise ValueError(f"standardizing columns makes no sense with the metric {metric!r}")
            tables = [standardized(as_dense(stored_together(tables)))]
        if callable(metric):
            return cls(UserMetric.of(metric, tables), has_zeros=False)
        rows = kind.prepared(tables, metric)
        if (Bits if isinstance(rows, PackedBits) else SparseRows) not in traits.storages:
            rows = as_dense(rows)
        measured, extremes = _with_squares(kind, rows)
        unit = 1.0
        if extremes and WithGaps in traits.storages and np.isnan(measured.squares).any():
            if (is_infinite := np.isinf(measured.points).any(axis=1)).any():
                raise NotFiniteError(is_infinite.argmax())
            measured, extremes = _with_squares(form_of(kind, WithGaps), rows)
        elif extremes and _has_extreme_rows(measured) and traits.degree is not None:
            rows, exponent = rescaled(rows, each_row=traits.needs_direction)
            measured, unit = _with_squares(kind, rows)[0], 2.0 ** (exponent * traits.degree)
        is_own = more is not None or standardize or isinstance(measured, SparseRows)
        loan = None if is_own else Loan.of(measured.points)
        return cls(measured, bool(extremes) and not measured.squares.all(), unit, loan=loan)

    def __len__(self) -> int:
        return len(self.metric.squares)

    def __getitem__(self, rows: Any) -> Array:
        """As a dense array."""
        if isinstance(self.metric, UserMetric):
            return np.asarray(self.metric.caller.items[self.metric.points[rows, 0]])
        if self.is_dense:
            points: Array = self.metric.points[rows]
            return points
        indices = np.arange(len(self))[rows]
        dense = as_dense(self.stored(np.ravel(indices)))
        return dense.reshape(*np.shape(indices), -1)

    def take(self, rows: Array | slice) -> Vectors:
        """Some of the rows. A slice of dense or packed ones is not copied."""
        metric: Any = self.metric
        if isinstance(self.metric, SparseRows):
            metric = _sparse_metric(type(metric), self.stored(rows), metric.squares[rows])
        else:
            points, squares = for_kernel(metric.points[rows]), metric.squares[rows]
            metric = metric._replace(points=points, squares=squares)
        has_zeros = self.has_zeros and not metric.squares.all()
        return replace(self, metric=metric, has_zeros=has_zeros, loan=None)

    def with_unknowns_far(self) -> Vectors:
        """For a use that rewards nearness: rows with no known column in common are far apart."""
        if not isinstance(self.metric, WithGaps):
            return self
        metric: Any = self.metric
        return replace(self, metric=metric._replace(unknown=1.0))

    def copied_if_small(self) -> Vectors:
        metric: Any = self.metric
        if self.loan is None or metric.points.nbytes > COPY_UP_TO:
            return self
        metric = metric._replace(points=for_kernel(metric.points.copy()))
        return Vectors(metric, self.has_zeros, self.unit)

    def require_unchanged(self, rows: Array | slice = slice(None)) -> None:
        if self.loan is not None:
            self.loan.require_unchanged(self.metric.points, rows, "vectors")

    def identity_parts(self) -> list[Any]:
        return [[type(self.metric), self.as_stored()], self.unit]

    def as_stored(self) -> Any:
        """The rows, for hashing. Bits and sparse rows may not fit in memory as dense ones."""
        is_array = self.is_dense and not isinstance(self.metric, UserMetric)
        return self.metric.points if is_array else self.metric

    def blank_rows(self) -> Array | None:
        """Flags for the rows without a direction or with nothing known, if there are any."""
        has_any = self.has_zeros and self.metric.traits.may_have_blanks
        return self.metric.squares == 0 if has_any else None

    def stored(self, rows: Array | slice) -> Any:
        metric: Any = self.metric
        if isinstance(metric, Bits):
            used = -(-metric.axes // 8)
            return PackedBits(metric.points[rows].view(np.uint8)[:, :used], metric.axes)
        from scipy.sparse import csr_array

        arrays = metric.points, metric.columns, metric.starts
        return csr_array(arrays, shape=(len(self), metric.axes))[rows]

    @property
    def is_dense(self) -> bool:
        return not isinstance(self.metric, Compressed)

    @property
    def layout(self) -> object:
        """A key that tells the types of all the metric's fields."""
        return type(self.metric), self.metric.points.dtype

    @property
    def pair_cost(self) -> int:
        """Roughly the nanoseconds that one distance takes."""
        points = self.metric.points
        if isinstance(self.metric, UserMetric):
            return self.metric.caller.pair_cost
        if isinstance(self.metric, SparseRows):
            return 10 + 4 * len(points) // max(len(self), 1)
        return self.metric.traits.finish_cost + int(points.shape[1]) // 4

    @property
    def row_cost(self) -> int:
        all_rows_are_kept = 8 * len(self) ** 2 <= CACHE_BYTES
        # Filling the cache from a slow function would take far longer than a default budget.
        is_slow = isinstance(self.metric, UserMetric) and not self.metric.caller.has_quick_pairs
        return len(self) * (1 if all_rows_are_kept and not is_slow else 2 * self.pair_cost)

    @property
    def traits(self) -> Traits:
        """The metric's traits, less those that blank rows break by being at distance 0 from all."""
        traits = self.metric.traits
        if self.has_zeros and traits.needs_direction:
            return traits._replace(stretch=np.inf, is_negative_type=False)
        return traits

    @property
    def highest(self) -> float:
        return self.metric.traits.highest

    @property
    def has_unit(self) -> bool:
        return self.metric.traits.has_unit

    def dense(self) -> Array:
        """All distances, as a float64 matrix."""
        require_memory(8 * len(self) ** 2, f"a matrix of {len(self):,} items")
        matrix = np.zeros((len(self), len(self)))
        _fill_matrix(self.metric, self.unit, matrix)
        return matrix

    def reader(self) -> Distances:
        self.require_unchanged()
        return allocate(RowCache, metric=self.metric, n=len(self), rows=rows_to_keep(len(self), 2))


def _with_squares(kind: type[Metric], rows: Stored) -> tuple[Metric, int]:
    """The metric on these rows, and how many of their squares are zero, extreme or no number."""
    squares = np.empty(rows.shape[0])
    metric: Metric
    if isinstance(rows, np.ndarray):
        dtype = _storage_for(rows.dtype)
        if dtype != rows.dtype or not rows.flags.c_contiguous:
            require_memory(rows.size * dtype.itemsize, f"a contiguous {dtype} copy of the vectors")
        further = {"unknown": 0.0} if issubclass(kind, WithGaps) else {}
        metric = kind(for_kernel(rows, dtype), squares, **further)
    elif isinstance(rows, PackedBits):
        metric = form_of(kind, Bits)(for_kernel(rows.words()), squares, axes=rows.shape[1])
    else:
        metric = _sparse_metric(form_of(kind, SparseRows), rows, squares)
    layout = type(metric), metric.points.dtype
    fill = _fill_squares.version_for(metric, varying=0, variant=layout, steps=metric.least_steps)
    return metric, fill(metric)


def _sparse_metric(kind: Any, rows: Any, squares: Array) -> Metric:
    metric: Metric = kind(
        points=for_kernel(rows.data),
        squares=squares,
        axes=int(rows.shape[1]),
        starts=for_kernel(rows.indptr, np.int64),
        columns=for_kernel(rows.indices, np.int64),
    )
    return metric


@cache
def _storage_for(given: np.dtype[Any]) -> np.dtype[Any]:
    narrow = (dtype for dtype in (np.uint8, np.float32) if np.can_cast(given, dtype))
    return np.dtype(next(narrow, np.float64))


@Kernel
def _fill_squares(metric: Metric) -> int:
    extremes = 0
    for row in range(len(metric.squares)):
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
    if isinstance(metric, SparseRows):
        return bool(np.diff(metric.starts)[suspects].any())
    require_finite(points := metric.points[suspects], suspects)
    return bool(points.any())
