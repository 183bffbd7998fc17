"""MDPLIB's 100 MDG instances, from the random streams that produced their files."""

import re
from typing import NamedTuple

import numpy as np

from mdp_problems.compiling import Kernel, inline, jitable
from mdp_problems.compiling.arrays import Array

_JAVA_MULTIPLIER, _JAVA_MASK = 0x5DEECE66D, 2**48 - 1
_RESIDUES, _JAVA_FLOATS, _JAVA_INTEGERS = range(3)


class _Series(NamedTuple):
    """Twenty instances that follow each other in one stream."""

    n: int
    kind: int
    seed: int
    modulus: int = 0
    divisor: int = 1
    earlier: int = 0  # instances that the stream produced before these


_SERIES = {
    ("a", 0): _Series(500, _RESIDUES, 22695478, modulus=1001, divisor=100, earlier=20),
    ("a", 1): _Series(2000, _RESIDUES, 22695478, modulus=11),
    ("b", 0): _Series(500, _RESIDUES, 22695478, modulus=100_001, divisor=100),
    ("b", 1): _Series(2000, _JAVA_FLOATS, 1237217261332 ^ _JAVA_MULTIPLIER),
    ("c", 0): _Series(3000, _JAVA_INTEGERS, 1258853085006 ^ _JAVA_MULTIPLIER, modulus=1001),
}


def generate(name: str) -> tuple[Array, int] | None:
    """The condensed distances and k of an instance named like `mdg_a_21`, if there is one."""
    match = re.fullmatch(r"mdg_([abc])_(\d+)", name)
    if not match:
        return None
    group, index = divmod(int(match[2]) - 1, 20)
    if (series := _SERIES.get((match[1], group))) is None:
        return None
    distances = np.empty(series.n * (series.n - 1) // 2)
    state = np.array([series.seed], np.uint64)
    for _ in range(series.earlier + index + 1):
        _draw(state, series.kind, series.modulus, distances)
    k = 300 + 100 * (index // 5) if match[1] == "c" else series.n // 10
    return distances / series.divisor, k


@Kernel
def _draw(state: Array, kind: int, modulus: int, values: Array) -> None:
    for index in range(len(values)):
        if kind == _RESIDUES:
            state[0] = state[0] * np.uint64(0x15A00004E35) + np.uint64(1)
            values[index] = (np.int64(state[0] >> 32) & 0x7FFFFFFF) % modulus
        elif kind == _JAVA_FLOATS:
            uniform = ((_java_bits(state, 26) << 27) + _java_bits(state, 27)) * 2.0**-53
            values[index] = 100 * np.float64(np.float32(10 * uniform))
        else:
            bits = _java_bits(state, 31)
            while bits - bits % modulus + modulus > 2**31:  # Java's nextInt redraws to avoid bias
                bits = _java_bits(state, 31)
            values[index] = bits % modulus


@jitable
@inline
def _java_bits(state: Array, count: int) -> int:
    """The documented step of java.util.Random."""
    word = (int(np.int64(state[0])) * _JAVA_MULTIPLIER + 11) & _JAVA_MASK
    state[0] = word
    return word >> (48 - count)
