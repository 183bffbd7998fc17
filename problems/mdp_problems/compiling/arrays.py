"""The array type, and helpers for compiled code, which cannot allocate or assign to slices."""

from typing import Any

import numpy as np
import numpy.typing as npt

from . import apart, inline, jitable

Array = npt.NDArray[Any]
_TOO_SHORT_TO_ALIGN = 256
CACHED_ROWS = 2**14  # a catalogue with no more is likely to be in the processor's cache


@jitable
@apart
def copy(source: Array, target: Array) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@jitable
def fill(target: Array, value: float) -> None:
    for index in range(len(target)):
        target[index] = value


@jitable
def mark(flags: Array, items: Array, flag: bool) -> None:
    for item in items:
        flags[item] = flag


@jitable
@inline
def keep_highest(top: Array, count: int, item: int, keys: Array) -> int:
    """Insert an item among the first `count` of `top`, highest key first. Return the new count."""
    place, count = count, min(count + 1, len(top))
    while place and keys[top[place - 1]] < keys[item]:
        if place < count:
            top[place] = top[place - 1]
        place -= 1
    if place < count:
        top[place] = item
    return count


def aligned_zeros(length: int, dtype: npt.DTypeLike) -> Array:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    if length <= _TOO_SHORT_TO_ALIGN:
        return np.zeros(length, dtype)
    spare = np.zeros(length + 64, dtype)
    skipped = -spare.__array_interface__["data"][0] % 64 // spare.itemsize
    return spare[skipped : skipped + length]


def least(values: Array) -> Any:
    """`values.min()`, in a fifth of its time for a short array. NaN counts as the least."""
    return values.item(values.argmin())


def greatest(values: Array) -> Any:
    return values.item(values.argmax())


def for_kernel(values: npt.ArrayLike, dtype: npt.DTypeLike | None = None) -> Array:
    """A contiguous read-only view, so that a caller's layout never causes another compile."""
    view = np.ascontiguousarray(values, dtype).view()
    view.setflags(False)  # type: ignore[call-arg]  # write=False, in under half the time
    return view
