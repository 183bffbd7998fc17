"""Sorting without memory of its own. Numba's `argsort` takes a second to compile."""

import numpy as np

from . import Kernel, jitable
from .arrays import Array, for_kernel

PLAIN_LOOPS = True
_GAP_RATIO = 3


def order_within(starts: Array, keys: Array) -> Array:
    """For lists laid end to end, each one's indices from 0, by falling key. It is stable."""
    if len(starts) == 2:
        return np.asarray((-keys).argsort(kind="stable"), np.int64)
    order = np.empty(len(keys), np.int64)
    _order_each(for_kernel(starts, np.int64), for_kernel(keys, np.float64), order)
    return order


@Kernel
def _order_each(starts: Array, keys: Array, order: Array) -> None:
    for index in range(len(starts) - 1):
        order_by_falling(keys[starts[index] :], order[starts[index] : starts[index + 1]])


@jitable
def order_by_falling(keys: Array, order: Array) -> None:
    """Fill `order` with the first indices of `keys`, by falling key and then by rising index.

    It is Shell's sort, which gains from any order that the keys have.
    """
    for index in range(len(order)):
        order[index] = index
    gap = 1
    while _GAP_RATIO * _GAP_RATIO * gap < len(order):
        gap = _GAP_RATIO * gap + 1
    while gap:
        for unsorted in range(gap, len(order)):
            index, place = order[unsorted], unsorted
            while place >= gap and _goes_before(keys, index, order[place - gap]):
                order[place] = order[place - gap]
                place -= gap
            order[place] = index
        gap //= _GAP_RATIO


@jitable
def _goes_before(keys: Array, one: int, other: int) -> bool:
    return bool((keys[one] > keys[other]) | ((keys[one] == keys[other]) & (one < other)))
