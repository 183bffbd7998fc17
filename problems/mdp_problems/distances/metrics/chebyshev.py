"""The largest difference along any axis. From three axes on, it is not of negative type."""

from ...compiling import compiled, inline
from ...compiling.intrinsics import larger
from ..compressed import SparseRows
from ..metric import PairByPair, Traits
from .manhattan import Manhattan


@compiled
class Chebyshev(PairByPair, Manhattan):
    traits = Traits(
        names=("chebyshev",),
        storages=(SparseRows,),
        stretch=2.0,
        degree=1,
        suits_boxes=True,
        may_standardize=True,
    )

    @inline
    def joined(self, total: float, term: float) -> float:
        return larger(total, term)
