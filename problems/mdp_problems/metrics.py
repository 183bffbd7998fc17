"""Distances between vectors, computed in float64 whatever the vectors are stored in."""

import numpy as np

from .arrays import Array
from .jit import compiled, options

# A sum may be reordered, so that it vectorises.
vectorised = options(fastmath={"reassoc", "contract"}, forceinline=True)


@compiled
class Metric:
    points: Array
    squares: Array  # each point's squared length

    def distance(self, one: int, other: int) -> float:
        raise NotImplementedError

    @vectorised
    def dot(self, one: int, other: int) -> float:
        total = 0.0
        for axis in range(self.points.shape[1]):
            total += np.float64(self.points[one, axis]) * np.float64(self.points[other, axis])
        return total


@compiled
class Euclidean(Metric):
    @vectorised
    def distance(self, one: int, other: int) -> float:
        # From differences, since squares minus a dot product cancel when far from the origin.
        total = 0.0
        for axis in range(self.points.shape[1]):
            step = np.float64(self.points[one, axis]) - np.float64(self.points[other, axis])
            total += step * step
        return float(np.sqrt(total))


@compiled
class Manhattan(Metric):
    @vectorised
    def distance(self, one: int, other: int) -> float:
        total = 0.0
        for axis in range(self.points.shape[1]):
            total += abs(np.float64(self.points[one, axis]) - np.float64(self.points[other, axis]))
        return total


@compiled
class Hamming(Metric):
    """The share of coordinates that differ."""

    @vectorised
    def distance(self, one: int, other: int) -> float:
        differing = 0
        for axis in range(self.points.shape[1]):
            differing += self.points[one, axis] != self.points[other, axis]
        return float(differing / self.points.shape[1])


@compiled
class Cosine(Metric):
    """One minus the cosine. A zero vector has no direction and is at distance 0 from all."""

    @vectorised
    def distance(self, one: int, other: int) -> float:
        lengths = np.sqrt(self.squares[one] * self.squares[other])
        return float(max(0.0, 1 - self.dot(one, other) / lengths)) if lengths > 0 else 0.0


@compiled
class Tanimoto(Metric):
    """Jaccard's distance on zeros and ones, and its usual extension to other numbers."""

    @vectorised
    def distance(self, one: int, other: int) -> float:
        shared = self.dot(one, other)
        union = self.squares[one] + self.squares[other] - shared
        return float(max(0.0, 1 - shared / union)) if union > 0 else 0.0


METRICS: dict[str, type[Metric]] = {
    "euclidean": Euclidean,
    "cosine": Cosine,
    "manhattan": Manhattan,
    "jaccard": Tanimoto,
    "tanimoto": Tanimoto,
    "hamming": Hamming,
}
