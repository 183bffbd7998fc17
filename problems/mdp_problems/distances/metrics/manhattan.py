"""The sum of the differences along the axes."""

from ...compiling import compiled
from ..compressed import Bits, SparseRows
from ..metric import Metric, Traits, vectorised


@compiled
class Manhattan(Metric):
    traits = Traits(
        names=("manhattan",),
        storages=(Bits, SparseRows),
        stretch=2.0,
        is_negative_type=True,
        degree=1,
        suits_boxes=True,
        may_standardize=True,
    )

    @vectorised
    def term(self, one: float, other: float) -> float:
        return abs(one - other)
