"""SciPy's sparse matrices, for compiled code."""

from typing import TYPE_CHECKING, Any

import numpy as np

from . import apart, compiled, inline, jitable, plain_loops
from .arrays import CACHED_ROWS, Array
from .intrinsics import prefetch

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@compiled
class Rows:
    starts: Array
    columns: Array  # unsigned, which spares each use a check for a negative index
    values: Array

    @inline
    def columns_of(self, row: int) -> Array:
        return self.columns[self.starts[row] : self.starts[row + 1]]

    @inline
    def values_of(self, row: int) -> Array:
        return self.values[self.starts[row] : self.starts[row + 1]]


@jitable
@apart
@plain_loops
def prefetch_rows(starts: Array, entries: Array, rows: Array) -> None:
    """Ask memory for some rows of a large sparse table at once, and not one after the other."""
    for row in rows[: len(rows) * (len(starts) > CACHED_ROWS)]:
        prefetch(entries, starts[row])


def rows_of(matrix: csr_array) -> Rows:
    starts, columns = matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32)
    return Rows(starts, columns, matrix.data.astype(np.float64, copy=False))


def incidence(rows: Array, columns: Array, shape: tuple[int, int]) -> csr_array:
    """A matrix with a 1 at each of these places, however often it is listed."""
    from scipy.sparse import csr_array

    index: Any = np.int32 if max(*shape, len(rows)) < 2**31 else np.int64
    matrix: csr_array = csr_array(
        (np.ones(len(rows)), (rows.astype(index), columns.astype(index))), shape=shape
    )
    matrix.data[:] = 1
    return matrix
