"""SciPy's sparse matrices, for compiled code."""

from typing import TYPE_CHECKING, Any

import numpy as np

from . import compiled, inline
from .arrays import Array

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
