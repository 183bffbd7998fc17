"""The distances among some of the items."""

from dataclasses import replace

import numpy as np

from ..compiling.arrays import Array, for_kernel
from .matrix import Matrix
from .vectors import Vectors


def restricted(source: Matrix | Vectors, items: Array) -> Matrix | Vectors:
    if isinstance(source, Matrix):
        return replace(source, table=for_kernel(source.table[np.ix_(items, items)]))
    metric = source.metric
    return replace(source, metric=type(metric)(for_kernel(source[items]), metric.squares[items]))


def pair_cost(source: Matrix | Vectors) -> int:
    """Roughly the nanoseconds that one distance takes."""
    return 3 if isinstance(source, Matrix) else 4 + source.metric.points.shape[1] // 4
