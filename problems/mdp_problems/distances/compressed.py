"""The metrics on vectors that are stored as packed bits or as sparse rows."""

from ..compiling import compiled, inline
from ..compiling.arrays import Array
from ..compiling.intrinsics import count_bits
from .metrics import Cosine, Euclidean, Four, FourRows, Hamming, Manhattan, Metric, Tanimoto


class Compressed(Metric):
    """A storage that sums the terms of one pair at a time. A metric supplies the terms."""

    axes: int

    def total(self, one: int, other: int) -> float:
        raise NotImplementedError

    def least_steps(self) -> int:
        return int(self.points.size)

    @inline
    def width(self) -> int:
        return self.axes

    @inline
    def distance(self, one: int, other: int) -> float:
        return self.finish(self.total(one, other), self.squares[one], self.squares[other])

    @inline
    def strip(self, one: int, others: FourRows) -> Four:
        a, b, c, d = others
        return self.total(one, a), self.total(one, b), self.total(one, c), self.total(one, d)

    def block(self, ones: FourRows, others: FourRows) -> tuple[Four, Four, Four, Four]:
        a, b, c, d = ones
        return (
            self.strip(a, others),
            self.strip(b, others),
            self.strip(c, others),
            self.strip(d, others),
        )


class Bits(Compressed):
    """`points` holds 64 axes in each word. A sum of terms is a count of bits."""

    @inline
    def counted(self, one: int, other: int) -> int:
        """The bits of two words whose term is 1: those that differ, or for a product both set."""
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

    def total(self, one: int, other: int) -> float:
        here, there, total = self.starts[one], self.starts[other], 0.0
        here_end, there_end = self.starts[one + 1], self.starts[other + 1]
        while here < here_end and there < there_end:
            # Without a branch, since which row is ahead cannot be predicted.
            takes_here = self.columns[here] <= self.columns[there]
            takes_there = self.columns[there] <= self.columns[here]
            total += self.term(self.points[here] * takes_here, self.points[there] * takes_there)
            here, there = here + takes_here, there + takes_there
        if self.term(1.0, 0.0):  # a product with 0 adds nothing
            for value in self.points[here:here_end]:
                total += self.term(value, 0.0)
            for value in self.points[there:there_end]:
                total += self.term(0.0, value)
        return total

    def square(self, row: int) -> float:
        total = 0.0
        for value in self.points[self.starts[row] : self.starts[row + 1]]:
            total += value * value
        return total


@compiled
class BitEuclidean(Bits, Euclidean):
    pass


@compiled
class BitManhattan(Bits, Manhattan):
    pass


@compiled
class BitHamming(Bits, Hamming):
    pass


@compiled
class BitCosine(Bits, Cosine):
    pass


@compiled
class BitTanimoto(Bits, Tanimoto):
    pass


@compiled
class SparseEuclidean(SparseRows, Euclidean):
    pass


@compiled
class SparseManhattan(SparseRows, Manhattan):
    pass


@compiled
class SparseHamming(SparseRows, Hamming):
    pass


@compiled
class SparseCosine(SparseRows, Cosine):
    pass


@compiled
class SparseTanimoto(SparseRows, Tanimoto):
    pass


ON_BITS: dict[type[Metric], type[Bits]] = {
    Euclidean: BitEuclidean,
    Manhattan: BitManhattan,
    Hamming: BitHamming,
    Cosine: BitCosine,
    Tanimoto: BitTanimoto,
}
ON_SPARSE_ROWS: dict[type[Metric], type[SparseRows]] = {
    Euclidean: SparseEuclidean,
    Manhattan: SparseManhattan,
    Hamming: SparseHamming,
    Cosine: SparseCosine,
    Tanimoto: SparseTanimoto,
}
