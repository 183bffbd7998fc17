"""What the classic problems share: k of n items with a distance between every two."""

from typing import Any, Self

import numpy.typing as npt

from ..core.problem import CompiledProblem, Quotas, subset_size
from ..distances.matrix import Matrix
from ..distances.vectors import Vectors

_MOVES_PER_SWAP = 2  # for each of the k · (n − k) possible swaps


class DistanceProblem(CompiledProblem):
    def __init__(
        self,
        distances: npt.ArrayLike | Matrix | Vectors,
        k: int,
        *,
        include: Any = None,
        exclude: Any = None,
        quotas: Quotas = None,
    ) -> None:
        """From a symmetric matrix, whose diagonal is ignored, or a condensed `pdist` vector.

        The constraints are those of `constrained`.
        """
        self.distances = (
            distances if isinstance(distances, Matrix | Vectors) else Matrix.of(distances)
        )
        self.n = len(self.distances)
        self.k = subset_size(k, self.n)
        self.constrain(include, exclude, quotas)

    @classmethod
    def from_vectors(
        cls, vectors: npt.ArrayLike, k: int, metric: str = "euclidean", **constraints: Any
    ) -> Self:
        """From a row for each item. Distances are computed as the search needs them.

        The metrics are euclidean, cosine, manhattan, jaccard, tanimoto and hamming.
        """
        return cls(Vectors.of(vectors, metric), k, **constraints)

    @property
    def move_cost(self) -> int:
        # Where quotas block the best pairs, a good share of the others is tried.
        has_quotas = self.constraints and self.constraints.groups.quotas
        return 5 * self.distances.row_cost // 2 + (self.n * self.k // 8 if has_quotas else 0)

    @property
    def default_moves(self) -> int:
        deserved = 1000 + _MOVES_PER_SWAP * self.k * (self.n - self.k)
        return min(deserved, max(self.k, self.affordable_moves))
