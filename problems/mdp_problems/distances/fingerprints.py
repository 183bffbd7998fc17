"""RDKit's fingerprints, read without importing RDKit."""

import struct
from typing import TYPE_CHECKING, Any

import numpy as np

from ..compiling import Kernel
from ..compiling.arrays import Array
from ..compiling.intrinsics import lowest_bit
from ..compiling.memory import require_memory
from .bits import PackedBits, from_texts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_RDKIT_VERSION = -32
_SHORTER_RUNS = 0, 2**7, 2**7 + 2**14, 2**7 + 2**14 + 2**21  # how many fit in fewer bytes
_MOST_COLUMNS = 2**62  # unfolded counts have 2⁶⁴, which is more than SciPy can index


def is_fingerprint(vector: Any) -> bool:
    return type(vector).__name__ in ("ExplicitBitVect", "SparseBitVect") or holds_counts(vector)


def holds_counts(vector: Any) -> bool:
    return type(vector).__name__.endswith("SparseIntVect")


def from_rdkit(fingerprints: list[Any]) -> PackedBits | csr_array:
    for row, own in enumerate(fingerprints):
        if type(own) is not type(fingerprints[0]):
            raise ValueError(
                f"the vector in row {row} is {own!r}, not a fingerprint like the first"
            )
    is_dense = type(fingerprints[0]).__name__ == "ExplicitBitVect"
    return _packed(fingerprints) if is_dense else _sparse_rows(fingerprints)


def counts_as_bits(counts: Any) -> csr_array:
    """A count of c as the first c of its column's bits. Tanimoto's similarity of those is RDKit's
    for counts: the sum of the smaller ones over the sum of the larger ones."""
    from scipy.sparse import csr_array

    require_memory(40 * np.abs(counts.data).sum(), "a bit for each count of these fingerprints")
    sizes = np.abs(counts.data).astype(np.int64)
    features, feature_of = np.unique(counts.indices, return_inverse=True)
    widths = np.ones(len(features), np.int64)
    np.maximum.at(widths, feature_of, sizes)
    first_bits, starts = widths.cumsum() - widths, np.append(0, sizes.cumsum())
    columns = np.arange(starts[-1]) + (first_bits[feature_of] - starts[:-1]).repeat(sizes)
    shape = counts.shape[0], max(1, int(widths.sum()))
    return csr_array((np.ones(len(columns)), columns, starts[counts.indptr]), shape=shape)


def _sparse_rows(fingerprints: list[Any]) -> csr_array:
    from scipy.sparse import csr_array

    if holds_counts(fingerprints[0]):
        lengths = [own.GetLength() for own in fingerprints]
        rows = [own.GetNonzeroElements() for own in fingerprints]
    else:
        lengths = [own.GetNumBits() for own in fingerprints]
        rows = [dict.fromkeys(own.GetOnBits(), 1) for own in fingerprints]
    for row, length in enumerate(lengths):
        if length != lengths[0]:
            raise ValueError(f"the vector in row {row} is not as long as the first")
    width = min(lengths[0], _MOST_COLUMNS)
    # The remainder also serves the bits from 2³¹, which RDKit gives as negative numbers.
    columns = np.array([column % width for row in rows for column in row], np.int64)
    counts = np.array([count for row in rows for count in row.values()], np.float64)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int64)
    return csr_array((counts, columns, starts), shape=(len(rows), width))


def _packed(fingerprints: list[Any]) -> PackedBits:
    """By way of the form in which RDKit pickles them, which it writes four times as fast as any
    other: a version, the length, the count of set bits, and the run of zeros before each."""
    pickles, bits = [own.ToBinary() for own in fingerprints], fingerprints[0].GetNumBits()
    head = struct.pack("<iI", _RDKIT_VERSION, bits)
    if not all(own.startswith(head) for own in pickles):  # another version, or other lengths
        return from_texts([own.ToBitString() for own in fingerprints])
    starts = np.cumsum([0, *map(len, pickles)], dtype=np.int64)
    rows = np.zeros((len(pickles), -(-bits // 8)), np.uint8)
    _set_bits(np.frombuffer(b"".join(pickles), np.uint8), starts, rows)
    return PackedBits(rows, bits)


@Kernel
def _set_bits(pickles: Array, starts: Array, rows: Array) -> None:
    for row in range(len(rows)):
        at, bit = starts[row] + 12, -1
        while True:
            # A run takes 1 to 4 bytes, as its lowest bits say: 0, 01, 011 or 111.
            first = int(np.int64(pickles[at]))
            size, run = 1 + min(lowest_bit(~first), 3), 0
            for place in range(size):
                run |= int(np.int64(pickles[at + place])) << 8 * place
            at, bit = at + size, bit + 1 + (run >> min(size, 3)) + _SHORTER_RUNS[size - 1]
            if at >= starts[row + 1]:  # the last run reaches to the end
                break
            rows[row, bit >> 3] |= 128 >> (bit & 7)
