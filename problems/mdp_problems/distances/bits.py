"""Bit vectors, from the forms in which callers have them."""

from typing import Any

import numpy as np

from ..checks import as_list, one_of, whole_number
from ..compiling.arrays import Array

_MIRRORED = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8)), bitorder="little")


class PackedBits:
    """Bit vectors with eight bits in each byte, to pass wherever vectors go.

    Args:
        rows: A row of bytes for each item, as `np.packbits(bits, axis=1)` gives, or `bytes`.
        bits: How many bits a vector has, if the last byte is padded.
        bitorder: "big" for the order of `np.packbits`, or "little" for that of RDKit's
            `BitVectToBinaryText` and FPS files. An array is big unless you say otherwise. `bytes`
            need an order only to be compared with vectors in another form.

    Example:
        >>> import mdp
        >>> fingerprints = mdp.PackedBits([b"\\xf0", b"\\xe0", b"\\x0f"])
        >>> mdp.solve(mdp.MaxMin.from_vectors(fingerprints, 2, "tanimoto")).value
        1.0
    """

    ndim = 2
    has_known_order = True

    def __init__(self, rows: Any, bits: int | None = None, *, bitorder: str | None = None) -> None:
        if isinstance(first_of(rows), bytes):
            rows, self.has_known_order = _as_matrix(as_list(rows)), bitorder is not None
        self.bytes: Array = np.asarray(rows)
        if self.bytes.ndim != 2 or self.bytes.dtype not in (np.uint8, np.int8):
            raise ValueError(
                f"packed bits must be a matrix of bytes, not {self.bytes.ndim}-D {self.bytes.dtype}"
            )
        self.bytes, room = self.bytes.view(np.uint8), 8 * self.bytes.shape[1]
        self.shape = len(self.bytes), room if bits is None else whole_number("bits", bits)
        if not room - 8 < self.shape[1] <= room:
            raise ValueError(f"{bits} bits do not fill rows of {room // 8} bytes")
        if bitorder is not None and one_of("bitorder", bitorder, {"big": False, "little": True}):
            self.bytes = _MIRRORED[self.bytes]

    @classmethod
    def of_flags(cls, flags: Array) -> PackedBits:
        return cls(np.packbits(flags, axis=1), flags.shape[1])

    def __len__(self) -> int:
        return len(self.bytes)

    def take(self, rows: Array) -> PackedBits:
        taken = PackedBits(self.bytes[rows], self.shape[1])
        taken.has_known_order = self.has_known_order
        return taken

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


def from_texts(texts: list[Any]) -> PackedBits:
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
