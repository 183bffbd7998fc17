"""The length of the straight line between two points."""

import numpy as np

from ...compiling import compiled, inline
from ..compressed import Bits, SparseRows
from ..metric import Metric, Traits, vectorised


@compiled
class Euclidean(Metric):
    traits = Traits(
        names=("euclidean",),
        storages=(Bits, SparseRows),
        stretch=2.0,
        is_negative_type=True,
        degree=1,
        is_euclidean=True,
        suits_boxes=True,
        may_standardize=True,
    )

    @vectorised
    def term(self, one: float, other: float) -> float:
        # From differences, since squares minus a dot product cancel when far from the origin.
        return (one - other) * (one - other)

    @inline
    def finish(self, total: float, one_square: float, other_square: float) -> float:
        return float(np.sqrt(total))
