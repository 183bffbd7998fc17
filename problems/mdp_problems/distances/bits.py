"""Bit vectors, from the forms in which callers have them."""

import struct
from typing import Any

import numpy as np

from ..compiling import Kernel
from ..compiling.arrays import Array
from ..compiling.checks import as_list, whole_number
from ..compiling.intrinsics import lowest_bit

_RDKIT_VERSION = -32
_SHORTER_RUNS = 0, 2**7, 2**7 + 2**14, 2**7 + 2**14 + 2**21  # how many fit in fewer bytes


class PackedBits:
    """Bit vectors with eight bits in each byte, to pass wherever vectors go.

    Args:
        rows: A row of bytes for each item, as `np.packbits(bits, axis=1)` gives, or `bytes`.
        bits: How many bits a vector has, if the last byte is padded.

    Example:
        >>> import mdp
        >>> fingerprints = mdp.PackedBits([b"\\xf0", b"\\xe0", b"\\x0f"])
        >>> mdp.solve(mdp.MaxMin.from_vectors(fingerprints, 2, "tanimoto")).value
        1.0
    """

    ndim = 2

    def __init__(self, rows: Any, bits: int | None = None) -> None:
        if isinstance(first_of(rows), bytes):
            rows = _as_matrix(as_list(rows))
        self.bytes: Array = np.asarray(rows)
        if self.bytes.ndim != 2 or self.bytes.dtype not in (np.uint8, np.int8):
            raise ValueError(
                f"packed bits must be a matrix of bytes, not {self.bytes.ndim}-D {self.bytes.dtype}"
            )
        self.bytes, room = self.bytes.view(np.uint8), 8 * self.bytes.shape[1]
        self.shape = len(self.bytes), room if bits is None else whole_number("bits", bits)
        if not room - 8 < self.shape[1] <= room:
            raise ValueError(f"{bits} bits do not fill rows of {room // 8} bytes")

    @classmethod
    def of_flags(cls, flags: Array) -> "PackedBits":
        return cls(np.packbits(flags, axis=1), flags.shape[1])

    def __len__(self) -> int:
        return len(self.bytes)

    def unpacked(self) -> Array:
        return np.unpackbits(self.bytes, axis=1, count=self.shape[1])

    def words(self) -> Array:
        """The rows in whole 64-bit words; not a copy if they are so already."""
        padding = -self.bytes.shape[1] % 8
        padded = np.pad(self.bytes, ((0, 0), (0, padding))) if padding else self.bytes
        return np.ascontiguousarray(padded).view(np.int64)


def first_of(rows: Any) -> Any:
    is_column = isinstance(rows, list | tuple) or len(getattr(rows, "shape", ())) == 1
    return next(iter(rows), None) if is_column else None


def bits_in(vectors: Any) -> PackedBits | None:
    """From strings of 0 and 1, or RDKit's `ExplicitBitVect`s. None for anything else."""
    first = first_of(vectors)
    if isinstance(first, bytes):
        raise ValueError("these vectors are bytes; if they hold bits, pass mdp.PackedBits(vectors)")
    if isinstance(first, str):
        return _from_texts(as_list(vectors))
    if type(first).__name__ == "ExplicitBitVect":
        return _from_rdkit(as_list(vectors))
    return None


def _from_rdkit(fingerprints: list[Any]) -> PackedBits:
    """By way of the form in which RDKit pickles them, which it writes four times as fast as any
    other: a version, the length, the count of set bits, and the run of zeros before each."""
    for row, own in enumerate(fingerprints):
        if type(own) is not type(fingerprints[0]):
            raise ValueError(f"the vector in row {row} is {own!r}, not a fingerprint")
    pickles, bits = [own.ToBinary() for own in fingerprints], fingerprints[0].GetNumBits()
    head = struct.pack("<iI", _RDKIT_VERSION, bits)
    if not all(own.startswith(head) for own in pickles):  # another version, or other lengths
        return _from_texts([own.ToBitString() for own in fingerprints])
    starts = np.cumsum([0, *map(len, pickles)])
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


def _from_texts(texts: list[Any]) -> PackedBits:
    flags = _as_matrix([str(text).encode() for text in texts]) - np.uint8(ord("0"))
    if flags.max(initial=0) > 1 or not flags.size:
        row = int(flags.max(axis=1, initial=0).argmax())
        raise ValueError(f"the vector in row {row} is text, but not a string of 0 and 1")
    return PackedBits.of_flags(flags)


def _as_matrix(rows: list[bytes]) -> Array:
    for row, own in enumerate(rows):
        if len(own) != len(rows[0]):
            raise ValueError(f"the vector in row {row} is not as long as the first")
    return np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)
