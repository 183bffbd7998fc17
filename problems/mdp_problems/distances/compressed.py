"""The metrics on vectors that are stored as packed bits or as sparse rows."""

import sys
from typing import Any

from ..compiling import compiled, inline
from ..compiling.arrays import Array
from ..compiling.intrinsics import count_bits
from .metric import Metric, PairByPair


class Compressed(PairByPair):
    """A compact way to store rows. `form_of` joins it with a metric, which has the terms."""

    axes: int

    prefix = ""  # of the names of its metrics
    dense_form = Metric

    @inline
    def width(self) -> int:
        return self.axes


class Bits(Compressed):
    """`points` holds 64 axes in each word. A sum of terms is a count of bits."""

    prefix = "Bit"

    @inline
    def counted(self, one: int, other: int) -> int:
        """The bits whose term is 1: those that differ or, if terms are products, are both set."""
        return one ^ other if self.term(1.0, 0.0) else one & other

    @inline
    def total(self, one: int, other: int) -> float:
        count = 0
        for word in range(self.points.shape[1]):
            count += count_bits(self.counted(self.points[one, word], self.points[other, word]))
        return float(count)

    @inline
    def square(self, row: int) -> float:
        count = 0
        for word in range(self.points.shape[1]):
            count += count_bits(self.points[row, word])
        return float(count)


class SparseRows(Compressed):
    """`points` holds the values that are not 0, row after row. Two zeros have the term 0."""

    starts: Array
    columns: Array  # ascending within a row

    prefix = "Sparse"

    @classmethod
    def sums_products(cls) -> bool:
        return cls.term is Metric.term and cls.joined is Metric.joined

    def prefetch_row(self, row: int) -> None:
        pass

    def total(self, one: int, other: int) -> float:
        here, there, total = self.starts[one], self.starts[other], 0.0
        here_end, there_end = self.starts[one + 1], self.starts[other + 1]
        while here < here_end and there < there_end:
            # Without a branch, since which row is ahead cannot be predicted.
            takes_here = self.columns[here] <= self.columns[there]
            takes_there = self.columns[there] <= self.columns[here]
            term = self.term(self.points[here] * takes_here, self.points[there] * takes_there)
            total = self.joined(total, term)
            here, there = here + takes_here, there + takes_there
        if self.term(1.0, 0.0):  # a product with 0 adds nothing
            for value in self.points[here:here_end]:
                total = self.joined(total, self.term(value, 0.0))
            for value in self.points[there:there_end]:
                total = self.joined(total, self.term(0.0, value))
        return total

    def square(self, row: int) -> float:
        total = 0.0
        for value in self.points[self.starts[row] : self.starts[row + 1]]:
            total += value * value
        return total


def form_of(kind: type[Metric], storage: Any) -> Any:
    """A metric's class for a storage, such as `BitCosine`. It is kept in the metric's module,
    where pickle and the compile cache look for it by name."""
    name, module = storage.prefix + kind.__qualname__, vars(sys.modules[kind.__module__])
    if name not in module:
        namespace = {"__module__": kind.__module__, "dense_form": kind}
        module[name] = compiled(type(name, (storage, kind), namespace))
    return module[name]
