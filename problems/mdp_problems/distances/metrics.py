"""Distances between vectors, computed in float64 whatever the vectors are stored in."""

import numpy as np

from ..compiling import compiled, inline, options
from ..compiling.arrays import Array
from ..compiling.intrinsics import either, lanes, larger, summed

# A sum may be reordered, so that it vectorises.
vectorised = options(fastmath={"reassoc", "contract"}, forceinline=True)
EARTH_RADIUS = 6371.0088  # the mean one, in kilometres
Four = tuple[float, float, float, float]
FourRows = tuple[int, int, int, int]


@compiled
class Metric:
    """A distance is a sum of terms over the axes, finished with the two squared lengths."""

    points: Array
    squares: Array  # each point's squared length

    @vectorised
    def term(self, one: float, other: float) -> float:
        return one * other

    @inline
    def finish(self, total: float, one_square: float, other_square: float) -> float:
        return total

    @inline
    def width(self) -> int:
        return int(self.points.shape[1])

    def least_steps(self) -> int:
        """Of a pass over the points in plain Python, which takes a dense row at once."""
        return 3 * len(self.squares)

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


@compiled
class Euclidean(Metric):
    @vectorised
    def term(self, one: float, other: float) -> float:
        # From differences, since squares minus a dot product cancel when far from the origin.
        return (one - other) * (one - other)

    @inline
    def finish(self, total: float, one_square: float, other_square: float) -> float:
        return float(np.sqrt(total))


@compiled
class Manhattan(Metric):
    @vectorised
    def term(self, one: float, other: float) -> float:
        return abs(one - other)


@compiled
class Hamming(Metric):
    """The share of coordinates that differ."""

    @vectorised
    def term(self, one: float, other: float) -> float:
        return np.float64(one != other)

    @inline
    def finish(self, total: float, one_square: float, other_square: float) -> float:
        return float(total / self.width())


@compiled
class Cosine(Metric):
    """One minus the cosine. A zero vector has no direction and is at distance 0 from all."""

    @inline
    def finish(self, total: float, one_square: float, other_square: float) -> float:
        lengths = one_square * other_square
        return either(larger(0.0, 1 - total / np.sqrt(larger(lengths, 1e-300))), 0.0, lengths > 0)


@compiled
class Tanimoto(Metric):
    """Jaccard's distance on zeros and ones, and its usual extension to other numbers."""

    @inline
    def finish(self, total: float, one_square: float, other_square: float) -> float:
        union = one_square + other_square - total
        return max(0.0, 1 - total / union) if union > 0 else 0.0


@compiled
class GreatCircle(Metric):
    """Kilometres on the Earth, between places that are stored as unit vectors."""

    @vectorised
    def term(self, one: float, other: float) -> float:
        return (one - other) * (one - other)

    @inline
    def finish(self, total: float, one_square: float, other_square: float) -> float:
        return float(2 * EARTH_RADIUS * np.arcsin(min(1.0, np.sqrt(total) / 2)))


@compiled
class Gower(Hamming):
    """The mean over columns that hold numbers scaled to 0..1, or whole numbers for labels."""

    @vectorised
    def term(self, one: float, other: float) -> float:
        smallest: float = np.minimum(abs(one - other), 1.0)
        return smallest


METRICS: dict[str, type[Metric]] = {
    "euclidean": Euclidean,
    "cosine": Cosine,
    "manhattan": Manhattan,
    "jaccard": Tanimoto,
    "tanimoto": Tanimoto,
    "hamming": Hamming,
    "great-circle": GreatCircle,
    "haversine": GreatCircle,
    "gower": Gower,
}
