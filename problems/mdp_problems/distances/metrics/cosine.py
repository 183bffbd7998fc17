"""One minus the cosine. A zero vector has no direction and is at distance 0 from all."""

import numpy as np

from ...compiling import compiled, inline
from ...compiling.intrinsics import either, larger
from ...core.rounding import TINY
from ..compressed import Bits, SparseRows
from ..metric import Metric, Traits


@compiled
class Cosine(Metric):
    traits = Traits(
        names=("cosine",),
        storages=(Bits, SparseRows),
        highest=2.0,
        stretch=4.0,  # its square root obeys the triangle inequality
        is_negative_type=True,
        has_unit=False,
        degree=0,
        needs_direction=True,
        is_cosine=True,
        exceeds_cosine=True,
        may_standardize=True,
    )

    @inline
    def finish(self, total: float, one_square: float, other_square: float) -> float:
        lengths = one_square * other_square
        return either(larger(0.0, 1 - total / np.sqrt(larger(lengths, TINY))), 0.0, lengths > 0)
