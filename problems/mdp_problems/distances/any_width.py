"""One compiled form for dense vectors of any number type, at the price of a test a distance."""

from typing import Any

import numpy as np

from ..compiling import apart, compiled, inline
from ..compiling.arrays import Array, for_kernel
from .compressed import Bits, SparseRows
from .metric import Four, FourRows, Metric
from .user_function import UserMetric
from .vectors import Vectors

MOST_WIDENED = 2**26  # bytes or bits that are copied as floats; more stay as they are


@compiled
class AnyWidth:
    """What a list needs of a `Metric`, from whichever of two has the points."""

    narrow: Metric
    wide: Metric
    is_wide: bool
    squares: Array

    @inline
    def finish(self, total: float, one_square: float, other_square: float) -> float:
        return self.narrow.finish(total, one_square, other_square)

    @inline
    def distance(self, one: int, other: int) -> float:
        return self.wide.distance(one, other) if self.is_wide else self.narrow.distance(one, other)

    @inline
    def prefetch_row(self, row: int) -> None:
        if self.is_wide:
            self.wide.prefetch_row(row)
        else:
            self.narrow.prefetch_row(row)

    @apart
    def strip(self, one: int, others: FourRows) -> Four:
        return self.wide.strip(one, others) if self.is_wide else self.narrow.strip(one, others)

    @inline
    def block(self, ones: FourRows, others: FourRows) -> tuple[Four, Four, Four, Four]:
        return self.wide.block(ones, others) if self.is_wide else self.narrow.block(ones, others)


def of_any_width(vectors: Vectors) -> Any:
    """The vectors' metric in that form, unless it is sparse, the user's or too large to widen."""
    metric = vectors.metric
    is_float = metric.points.dtype.kind == "f"
    if isinstance(metric, SparseRows | UserMetric) or (
        not is_float and len(vectors) * metric.width() > MOST_WIDENED
    ):
        return metric
    kind: Any = metric.dense_form if isinstance(metric, Bits) else type(metric)
    points = metric.points if is_float else for_kernel(vectors[:], np.float32)
    is_wide = points.dtype == np.float64
    unused = for_kernel(np.empty((0, metric.width()), np.float32 if is_wide else np.float64))
    own, other = kind(points, metric.squares), kind(unused, metric.squares)
    return AnyWidth(other if is_wide else own, own if is_wide else other, is_wide, metric.squares)
