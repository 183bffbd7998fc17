"""Choosing how a caller's vectors are stored: dense, as packed bits or as sparse rows."""

from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from ..checks import as_list, numeric_array
from ..compiling.arrays import Array
from ..compiling.memory import require_memory
from .bits import PackedBits, first_of, from_texts
from .fingerprints import from_rdkit, is_fingerprint

if TYPE_CHECKING:
    from scipy.sparse import csr_array

type Stored = Array | PackedBits | csr_array
_PACK_FROM = 16  # columns of whole numbers; fewer are hardly slower as they are


class NotFiniteError(ValueError):
    def __str__(self) -> str:
        return f"the vector in row {self.args[0]} has a NaN or an infinity"


def row_count(vectors: Any) -> int:
    """Count without converting, since sparse fingerprints may not fit in memory as an array."""
    if hasattr(vectors, "tocsr"):
        return int(vectors.shape[0])
    return len(vectors if hasattr(vectors, "__len__") else np.atleast_1d(vectors))


def stored(vectors: Any, only_presence: bool, may_be_bits: bool = False) -> Stored:
    """With `only_presence`, any number but 0 counts as 1. If the metric is one for bits, bytes that
    look packed are refused."""
    if type(vectors) is not np.ndarray or vectors.dtype.kind not in "biuf":
        first = first_of(vectors)
        if isinstance(first, bytes):
            raise ValueError(
                "these vectors are bytes; if they hold bits, pass mdp.PackedBits(vectors)"
            )
        if isinstance(first, str):
            return from_texts(as_list(vectors))
        if is_fingerprint(first):
            vectors = from_rdkit(as_list(vectors))
        if isinstance(vectors, PackedBits):
            return vectors
        if hasattr(vectors, "tocsr"):
            return _sparse(vectors, only_presence)
        vectors = numeric_array("vectors", vectors)
    points: Array = vectors[:, np.newaxis] if vectors.ndim == 1 else vectors
    if points.ndim != 2 or points.shape[1] == 0:
        raise ValueError(f"vectors must have a row for each item, not the shape {points.shape}")
    kind = points.dtype.kind
    if kind == "f" and only_presence:
        require_finite(points)
        return PackedBits.of_flags(points != 0)
    if kind == "f":
        return points
    if may_be_bits and could_be_packed(points):
        raise ValueError(
            "these vectors are bytes that could be counts or packed bits; pass"
            " mdp.PackedBits(vectors) for bits, or vectors.astype('float32') for counts"
        )
    is_wide = points.shape[1] >= _PACK_FROM and len(points) > 0
    if kind == "b" or only_presence or (is_wide and 0 <= points.min() <= points.max() <= 1):
        return PackedBits.of_flags(points)
    return points


def stored_together(
    tables: list[Any], only_presence: bool = False, may_be_bits: bool = False
) -> Stored:
    return reduce(_stacked, [stored(table, only_presence, may_be_bits) for table in tables])


def could_be_packed(points: Array) -> bool:
    """Counts rarely need the highest bit of a byte. Signs, as 1 and -1, are not packed either."""
    if points.dtype == np.uint8:
        return bool(points.max(initial=0) >= 128)
    return bool(points.dtype == np.int8 and points.min(initial=0) < -1)


def require_finite(points: Array, rows: Array | None = None) -> None:
    """Raise on a NaN or an infinity. If the points are a selection, `rows` has their numbers."""
    if not (is_finite := np.isfinite(points).all(axis=1)).all():
        row = is_finite.argmin() if rows is None else rows[is_finite.argmin()]
        raise NotFiniteError(row)


def without_gaps(vectors: Any) -> tuple[Any, Array]:
    """A copy with zeros for the rows that have a NaN or an infinity, and flags for those."""
    if hasattr(vectors, "tocsr"):
        rows = vectors.tocsr(copy=True)
        owners = np.arange(rows.shape[0]).repeat(np.diff(rows.indptr))
        is_gap = np.bincount(owners, ~np.isfinite(rows.data), rows.shape[0]) > 0
        rows.data[is_gap[owners]] = 0
        return rows, is_gap
    points = numeric_array("vectors", vectors).copy()
    gaps = np.asarray(~np.isfinite(points).reshape(len(points), -1).all(axis=1))
    points[gaps] = 0
    return points, gaps


def as_dense(rows: Stored) -> Array:
    if isinstance(rows, np.ndarray):
        return rows
    require_memory(8 * float(rows.shape[0]) * rows.shape[1], "these vectors made dense")
    return rows.unpacked() if isinstance(rows, PackedBits) else rows.toarray()


def rescaled(rows: Any, each_row: bool) -> tuple[Stored, int]:
    """Divide by a power of two, which changes no digit, and return the highest exponent used."""
    if isinstance(rows, np.ndarray):
        exponents = np.frexp(np.abs(rows).max(axis=1 if each_row else None, keepdims=True))[1] - 1
        return np.ldexp(rows, -exponents), int(exponents.max()) if len(rows) else 0
    largest = abs(rows).max(axis=1).toarray().ravel()
    exponents = np.frexp(largest if each_row else np.full(len(largest), largest.max()))[1] - 1
    rows.data = np.ldexp(rows.data, -exponents.repeat(np.diff(rows.indptr)))
    return rows, int(exponents.max())


def _stacked(first: Stored, second: Stored) -> Stored:
    """Join two sets of rows: packed if both are, sparse if either is, and otherwise dense."""
    if getattr(first, "has_known_order", True) != getattr(second, "has_known_order", True):
        raise ValueError(
            "PackedBits of bytes need a bit order to be compared with vectors in another form; give"
            " bitorder='little' for RDKit's BitVectToBinaryText, or 'big' for np.packbits"
        )
    if first.shape[1] != second.shape[1]:
        raise ValueError(
            f"the vectors have {first.shape[1]} columns, but the existing ones {second.shape[1]};"
            " existing= takes vectors here, not positions"
        )
    if isinstance(first, PackedBits) and isinstance(second, PackedBits):
        return PackedBits(np.concatenate([first.bytes, second.bytes]), first.shape[1])
    if hasattr(first, "tocsr") or hasattr(second, "tocsr"):
        from scipy.sparse import csr_array, vstack

        parts = (x.unpacked() if isinstance(x, PackedBits) else x for x in (first, second))
        return _sparse(vstack([csr_array(part) for part in parts]), only_presence=False)
    both = as_dense(first), as_dense(second)
    require_memory(2 * both[0].nbytes, "the vectors together with the existing ones")
    return np.concatenate(both)


def _sparse(matrix: Any, only_presence: bool) -> csr_array:
    from scipy.sparse import csr_array

    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError(
            f"sparse vectors must be a real matrix, not {matrix.ndim}-D {matrix.dtype}"
        )
    rows = csr_array(matrix, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    if not (is_finite := np.isfinite(rows.data)).all():
        row = np.searchsorted(rows.indptr, is_finite.argmin(), "right") - 1
        raise NotFiniteError(row)
    rows.eliminate_zeros()
    if only_presence:
        rows.data[:] = 1
    return rows
