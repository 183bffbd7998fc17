"""Distances given outright, stored in the narrowest type that holds them exactly."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..checks import numeric_array
from ..compiling import Kernel, compiled, inline
from ..compiling.arrays import Array, for_kernel
from ..compiling.memory import require_memory
from ..core.rounding import LOOSE_NOISE
from .loans import COPY_UP_TO, Loan
from .metric import Four, FourRows, Traits
from .reader import Distances

_TILE = 32
_WHOLE_TYPES = {"int8": 2**7 - 1, "int16": 2**15 - 1}
_NARROW_FROM = 200  # items; below it, another compile would cost more than narrow rows save
_ROUND_FROM = 1000  # items; smaller matrices stay in the cache as they are
_FEWEST_STEPS = 3000  # of the rounded scale, within one standard deviation of the distances


@dataclass(slots=True)
class Matrix:
    """A checked symmetric matrix. Its diagonal is ignored."""

    table: Array
    lowest: float
    highest: float
    unit: float = 1.0
    loan: Loan | None = None  # if the table may be the caller's own

    traits = Traits()  # nothing is known of its geometry

    @classmethod
    def of(cls, distances: Any) -> Matrix:
        """From a square matrix, or a condensed vector as `scipy.spatial.distance.pdist` gives."""
        if len(shape := getattr(distances, "shape", ())):
            entries = math.prod(shape) * (2 if len(shape) == 1 else 1)
            require_memory(12 * entries, f"a matrix of {entries:,} distances")
        given = numeric_array("distances", distances)
        table = _square(given)
        lowest, highest, finite, symmetric, whole, single = _survey(table)
        if not finite:
            row, column = np.argwhere(~(np.isfinite(table) | np.eye(len(table), dtype=bool)))[0]
            raise ValueError(f"the distance in row {row}, column {column} is {table[row, column]}")
        if not math.isfinite(max(-lowest, highest) * table.size):
            raise ValueError("the distances are so large that their sum overflows; scale them down")
        if not symmetric:
            precision = np.finfo(given.dtype).eps if given.dtype.kind == "f" else 0
            type_noise = 8 * float(precision) * max(-lowest, highest)
            return cls.of(_symmetric(table, max(LOOSE_NOISE * (highest - lowest), type_noise)))
        if len(table) >= _NARROW_FROM:
            limits = _WHOLE_TYPES.items() if whole else ()
            fitting = (kind for kind, limit in limits if max(-lowest, highest) <= limit)
            dtype = next(fitting, "float32" if single else "float64")
            with np.errstate(invalid="ignore", over="ignore"):  # on the diagonal
                table = table.astype(dtype, copy=False)
        loan = Loan.of(table) if np.may_share_memory(table, given) else None
        return cls(for_kernel(table), lowest, highest, loan=loan)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def is_whole(self) -> bool:
        return bool(self.table.dtype.kind == "i")

    @property
    def row_cost(self) -> int:
        return len(self)

    @property
    def pair_cost(self) -> int:
        return 3

    @property
    def metric(self) -> DistanceTable:
        return DistanceTable(self.table)

    def take(self, rows: Array) -> Matrix:
        return replace(self, table=for_kernel(self.table[np.ix_(rows, rows)]), loan=None)

    def copied_if_small(self) -> Matrix:
        if self.loan is None or self.table.nbytes > COPY_UP_TO:
            return self
        return Matrix(for_kernel(self.table.copy()), self.lowest, self.highest, self.unit)

    def require_unchanged(self, rows: Array | slice = slice(None)) -> None:
        if self.loan is not None:
            self.loan.require_unchanged(self.table, rows, "distances")

    def identity_parts(self) -> list[Any]:
        return [self.table, self.unit]

    def dense(self) -> Array:
        """A float64 copy with zeros on the diagonal."""
        matrix = self.table.astype(np.float64)
        np.fill_diagonal(matrix, 0)
        return matrix

    def rounded(self) -> Matrix | None:
        """The distances in 16 bits, on a scale of their own, if that speeds up a search of them
        and is fine enough to guide it."""
        if len(self) < _ROUND_FROM or self.is_whole:
            return None
        limit, middle = _WHOLE_TYPES["int16"], (self.lowest + self.highest) / 2
        step = (self.highest - middle) / limit
        if not self.table[0, 1:].std(dtype=np.float64) > _FEWEST_STEPS * step > 0:
            return None
        table = np.empty(self.table.shape, np.int16)
        _round(self.table, middle, step, table)
        return Matrix(for_kernel(table), -limit, limit)

    def reader(self) -> Distances:
        self.require_unchanged()
        return DistanceTable(self.table)


def _square(distances: Array) -> Array:
    if distances.ndim == 1:
        from scipy.spatial.distance import squareform

        n = (1 + math.isqrt(1 + 8 * len(distances))) // 2
        if n * (n - 1) // 2 != len(distances):
            raise ValueError(
                f"{len(distances)} distances are not those of all pairs of any n items"
            )
        distances = squareform(distances.astype(np.float64, copy=False))
    if distances.ndim != 2 or distances.shape[0] != distances.shape[1]:
        raise ValueError(
            f"the distance matrix is not square: its shape is {distances.shape}"
            " (for vectors, use from_vectors)"
        )
    return for_kernel(distances, np.float64)


def _symmetric(table: Array, noise: float) -> Array:
    """The mean of a matrix and its transpose, if they differ only as rounding makes them."""
    with np.errstate(invalid="ignore"):
        wrong = np.abs(table - table.T) > noise
    if wrong.any():
        row, column = np.unravel_index(wrong.argmax(), wrong.shape)
        raise ValueError(
            f"the distance matrix is asymmetric: [{row}, {column}] is {table[row, column]}"
            f" but [{column}, {row}] is {table[column, row]}"
        )
    mean: Array = (table + table.T) / 2
    return mean


@Kernel
def _survey(table: Array) -> tuple[float, float, bool, bool, bool, bool]:
    """The range, and whether the distances are finite, symmetric, integers, exact as float32."""
    n = len(table)
    lowest = highest = table[0, 1] if n > 1 else 0.0
    finite = symmetric = whole = single = True
    for left in range(0, n, _TILE):  # in strips, so that reading columns stays in the cache
        for row in range(left + 1, n):
            for column in range(left, min(left + _TILE, row)):
                distance, mirrored = table[row, column], table[column, row]
                lowest, highest = min(lowest, distance), max(highest, distance)
                finite &= np.isfinite(distance) & np.isfinite(mirrored)
                symmetric &= distance == mirrored
                whole &= distance == np.floor(distance)
                single &= distance == np.float32(distance)
    return lowest, highest, finite, symmetric, whole, single


@Kernel
def _round(table: Array, middle: float, step: float, rounded: Array) -> None:
    for row in range(len(table)):
        for column in range(len(table)):
            steps = (table[row, column] - middle) / step if row != column else 0.0
            rounded[row, column] = np.rint(steps)


@compiled
class DistanceTable:
    """`Distances` that are all looked up."""

    table: Array

    def reset(self, n: int) -> None:
        pass

    @inline
    def row(self, item: int) -> Array:
        row: Array = self.table[item]
        return row

    @inline
    def between(self, one: int, other: int) -> float:
        return float(np.float64(self.table[one, other]))

    @inline
    def distance(self, one: int, other: int) -> float:
        """With `distances_to`, it lets a table stand in for a `Metric`."""
        return self.between(one, other)

    @inline
    def distances_to(self, one: int, others: FourRows) -> Four:
        a, b, c, d = others
        return (
            self.between(one, a),
            self.between(one, b),
            self.between(one, c),
            self.between(one, d),
        )
