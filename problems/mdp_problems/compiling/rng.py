"""Random numbers whose whole state is one word, so that every search can own a stream."""

import numpy as np

from . import compiled, inline
from .arrays import Array

_WORD = 0xFFFFFFFFFFFFFFFF


@compiled
class Random:
    """SplitMix64 (Steele, Lea and Flood 2014). It draws the same compiled and interpreted."""

    state: Array

    @inline
    def bits(self) -> int:
        """63 random bits."""
        word = (int(self.state[0]) + 0x9E3779B97F4A7C15) & _WORD
        self.state[0] = word
        word = ((word ^ (word >> 30)) * 0xBF58476D1CE4E5B9) & _WORD
        word = ((word ^ (word >> 27)) * 0x94D049BB133111EB) & _WORD
        return int(np.int64((word ^ (word >> 31)) >> 1))

    @inline
    def below(self, count: int) -> int:
        return ((self.bits() >> 31) * count) >> 32

    @inline
    def uniform(self) -> float:
        return (self.bits() >> 10) * 2.0**-53

    def draw_to_front(self, values: Array, count: int) -> None:
        """Shuffle `values` just enough that the first `count` are a uniform sample."""
        for index in range(count):
            other = index + self.below(len(values) - index)
            values[index], values[other] = values[other], values[index]
