"""The contract for a distance between vectors, computed in float64 however they are stored."""

from typing import Any, NamedTuple

import numpy as np

from ..compiling import compiled, inline, options, plain_loops
from ..compiling.arrays import Array
from ..compiling.intrinsics import lanes, prefetch, summed
from .storage import Stored, stored_together

# A sum may be reordered, so that it vectorises.
vectorised = options(fastmath={"reassoc", "contract"}, forceinline=True)
Four = tuple[float, float, float, float]
FourRows = tuple[int, int, int, int]
_CACHE_LINE = 64  # bytes


class Traits(NamedTuple):
    """What a metric states about itself. Proofs rely on it, so the defaults claim nothing."""

    names: tuple[str, ...] = ()
    storages: tuple[type, ...] = ()  # `Bits` or `SparseRows`, else made dense; `WithGaps`
    highest: float = np.inf  # no distance is higher
    # Two items within r of a third are within r times this of each other. If it is 2 to the power
    # p, the distances' p-th roots obey the triangle inequality.
    stretch: float = np.inf
    is_negative_type: bool = False  # x'Dx ≤ 0 for its distances D, whenever Σx = 0
    has_unit: bool = True  # distances are lengths, and not on a fixed scale from 0 to 1 or 2
    degree: int | None = None  # vectors c times as long are c to this power times as far apart
    needs_direction: bool = False  # a row's length does not count, so a row of zeros is blank
    skips_gaps: bool = False  # NaN is a missing value, so a row of nothing else is blank
    blank: str = "zero"  # the word for a vector that becomes a blank row
    is_cosine: bool = False  # a distance is one minus the cosine of the prepared rows
    exceeds_cosine: bool = False  # a distance below 1 is at least one minus their cosine
    is_euclidean: bool = False  # a distance is the straight line between the prepared rows
    suits_boxes: bool = False  # its stretch is 2, and it rises with each axis' difference alone
    is_for_bits: bool = False  # so bytes that may be packed bits are refused as ambiguous
    may_standardize: bool = False
    finish_cost: int = 4  # roughly the nanoseconds that a distance takes beside its terms

    @property
    def may_have_blanks(self) -> bool:
        """Whether a row whose square is 0 is blank: at distance 0 from all, and picked last."""
        return self.needs_direction or self.skips_gaps


@compiled
class Metric:
    """A distance is a sum of terms over the axes, finished with the two squared lengths."""

    points: Array
    squares: Array  # each point's squared length

    traits = Traits()

    @classmethod
    def prepared(cls, tables: list[Any], name: str) -> Stored:
        """The rows of the caller's tables as `term` reads them, for the metric of this name."""
        return stored_together(tables, may_be_bits=cls.traits.is_for_bits)

    @vectorised
    def term(self, one: float, other: float) -> float:
        return one * other

    @inline
    def joined(self, total: float, term: float) -> float:
        """Add a term to a total. A metric that overrides this must be a `PairByPair`."""
        return total + term

    @inline
    def finish(self, total: float, one_square: float, other_square: float) -> float:
        return total

    @inline
    def width(self) -> int:
        return int(self.points.shape[1])

    def least_steps(self) -> int:
        """How many steps plain Python needs for a pass over all points. A dense row takes three."""
        return 3 * len(self.squares)

    @inline
    @plain_loops
    def prefetch_row(self, row: int) -> None:
        cells = self.points.shape[1]
        for cell in range(0, cells, _CACHE_LINE // self.points.itemsize):
            prefetch(self.points, row * cells + cell)

    @inline
    def at(self, row: int, axis: int) -> float:
        return np.float64(self.points[row, axis])

    @vectorised
    def square(self, row: int) -> float:
        total = 0.0
        for axis in lanes(self.points.shape[1]):
            total += self.at(row, axis) * self.at(row, axis)
        return summed(total)

    @vectorised
    def distance(self, one: int, other: int) -> float:
        total = 0.0
        for axis in lanes(self.points.shape[1]):
            total += self.term(self.at(one, axis), self.at(other, axis))
        return self.finish(summed(total), self.squares[one], self.squares[other])

    @inline
    def distances_to(self, one: int, others: FourRows) -> Four:
        totals, own, squares = self.strip(one, others), self.squares[one], self.squares
        return (
            self.finish(totals[0], own, squares[others[0]]),
            self.finish(totals[1], own, squares[others[1]]),
            self.finish(totals[2], own, squares[others[2]]),
            self.finish(totals[3], own, squares[others[3]]),
        )

    @vectorised
    def strip(self, one: int, others: FourRows) -> Four:
        """The unfinished sums of four pairs."""
        totals = (0.0, 0.0, 0.0, 0.0)
        for axis in lanes(self.points.shape[1]):
            totals = self.plus_terms(totals, self.at(one, axis), self.column(others, axis))
        return summed(totals)

    @vectorised
    def block(self, ones: FourRows, others: FourRows) -> tuple[Four, Four, Four, Four]:
        """The unfinished sums of 4 × 4 pairs. Each number loaded serves four, thrice as fast."""
        a = b = c = d = (0.0, 0.0, 0.0, 0.0)
        for axis in lanes(self.points.shape[1]):
            x, y = self.column(ones, axis), self.column(others, axis)
            a, b = self.plus_terms(a, x[0], y), self.plus_terms(b, x[1], y)
            c, d = self.plus_terms(c, x[2], y), self.plus_terms(d, x[3], y)
        return summed((a, b, c, d))

    @inline
    def column(self, rows: FourRows, axis: int) -> Four:
        a, b, c, d = rows
        return self.at(a, axis), self.at(b, axis), self.at(c, axis), self.at(d, axis)

    @vectorised
    def plus_terms(self, totals: Four, one: float, others: Four) -> Four:
        return (
            totals[0] + self.term(one, others[0]),
            totals[1] + self.term(one, others[1]),
            totals[2] + self.term(one, others[2]),
            totals[3] + self.term(one, others[3]),
        )


class PairByPair(Metric):
    """A metric that takes one pair at a time, and joins its terms in order, by any `joined`."""

    @inline
    def total(self, one: int, other: int) -> float:
        total = 0.0
        for axis in range(self.points.shape[1]):
            total = self.joined(total, self.term(self.at(one, axis), self.at(other, axis)))
        return total

    def least_steps(self) -> int:
        return int(self.points.size)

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
