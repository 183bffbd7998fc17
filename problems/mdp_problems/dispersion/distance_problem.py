"""What the classic problems share: k of n items with a distance between every two."""

from copy import copy
from typing import Any, Self

import numpy.typing as npt

from ..compiling.arrays import Array
from ..core.problem import CompiledProblem, Quotas, subset_size
from ..distances.matrix import Matrix
from ..distances.restriction import pair_cost, restricted
from ..distances.vectors import Vectors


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

    def among(self, items: Array) -> Self:
        """The problem of choosing all of these items, without constraints."""
        problem = copy(self)
        problem.distances, problem.constraints = restricted(self.distances, items), None
        problem.n = problem.k = len(items)
        return problem

    @property
    def value_cost(self) -> int:
        return self.k * self.k * pair_cost(self.distances) // 2

    @property
    def move_cost(self) -> int:
        # Where quotas block the best pairs, a good share of the others is tried.
        has_quotas = self.constraints and self.constraints.groups.quotas
        return 5 * self.distances.row_cost // 2 + (self.n * self.k // 8 if has_quotas else 0)

    @property
    def default_moves(self) -> int:
        return 1000 + 2 * self.k * (self.n - self.k)  # twice the number of possible swaps
