"""The share of coordinates that differ."""

import numpy as np

from ...compiling import compiled, inline
from ..compressed import Bits, SparseRows
from ..metric import Metric, Traits, vectorised


@compiled
class Hamming(Metric):
    traits = Traits(
        names=("hamming",),
        storages=(Bits, SparseRows),
        highest=2.0,
        stretch=2.0,
        is_negative_type=True,
        has_unit=False,
        is_for_bits=True,
    )

    @vectorised
    def term(self, one: float, other: float) -> float:
        return np.float64(one != other)

    @inline
    def finish(self, total: float, one_square: float, other_square: float) -> float:
        return float(total / self.width())
