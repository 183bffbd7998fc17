"""Sets of vertices, as the bits of 64-bit words."""

import numpy as np

from mdp_problems.compiling import inline, jitable
from mdp_problems.compiling.arrays import Array, fill
from mdp_problems.compiling.intrinsics import count_bits, lowest_bit, without_lowest_bit


@jitable
@inline
def words_for(vertices: int) -> int:
    return (vertices + 63) // 64


@jitable
@inline
def has(bits: Array, vertex: int) -> bool:
    return bool((bits[vertex >> 6] >> (vertex & 63)) & 1)


@jitable
@inline
def flip(bits: Array, vertex: int) -> None:
    bits[vertex >> 6] ^= np.int64(1) << (vertex & 63)


@jitable
@inline
def count_common(bits: Array, others: Array) -> int:
    count = 0
    for word in range(len(bits)):
        count += count_bits(bits[word] & others[word])
    return count


@jitable
@inline
def size_of(bits: Array) -> int:
    return count_common(bits, bits)


@jitable
def find_neighbours(edges: Array, bits: Array, others: Array, neighbours: Array) -> None:
    """Fill `neighbours` with all neighbours of the vertices that are in both sets."""
    fill(neighbours, 0)
    for word in range(len(neighbours)):
        left = bits[word] & others[word]
        while left:
            row = edges[64 * word + lowest_bit(left)]
            left = without_lowest_bit(left)
            for each in range(len(neighbours)):
                neighbours[each] |= row[each]
