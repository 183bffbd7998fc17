"""What the classic problems share: k of n items with a distance between every two."""

from copy import copy
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import numpy.typing as npt

from ..compiling import Kernel
from ..compiling.arrays import Array
from ..constraints.constraints import listed_positions
from ..core.problem import CompiledProblem, Quotas, positions, subset_size
from ..distances.matrix import Matrix
from ..distances.vectors import Vectors

_NOTHING = np.empty(0, np.int64)


class DistanceProblem(CompiledProblem):
    counts_only_nearest: ClassVar[bool] = False  # of the existing items

    def __init__(
        self,
        distances: npt.ArrayLike | Matrix | Vectors,
        k: int,
        *,
        existing: npt.ArrayLike | None = None,
        include: Any = None,
        exclude: Any = None,
        quotas: Quotas = None,
    ) -> None:
        """From a symmetric matrix, whose diagonal is ignored, or a condensed `pdist` vector.

        Args:
            existing: The positions of items that you already have. The k new ones keep away from
                them, and the distances among them do not count.
            include, exclude, quotas: See `constrained`.
        """
        self.distances = (
            distances if isinstance(distances, Matrix | Vectors) else Matrix.of(distances)
        )
        self.n = len(self.distances)
        self.k = subset_size(k, self.n)
        # The existing items are rows of `with_owned`, whose first n rows are the items.
        self.with_owned, self.owned = self.distances, _NOTHING
        if existing is not None and np.size(existing):
            self.owned = positions(existing, self.n).astype(np.int64)
        self.constrain(include, exclude, quotas)

    @classmethod
    def from_vectors(
        cls,
        vectors: Any,
        k: int,
        metric: str = "euclidean",
        *,
        existing: Any = None,
        standardize: bool = False,
        include: Any = None,
        exclude: Any = None,
        quotas: Quotas = None,
    ) -> Self:
        """From a row for each item. Distances are computed as the search needs them.

        Args:
            vectors: An array, a SciPy sparse matrix, strings of 0 and 1, RDKit fingerprints or
                `PackedBits`. Bits are stored packed, and sparse rows stay sparse.
            metric: euclidean, cosine, manhattan, jaccard, tanimoto or hamming; great-circle, in
                kilometres between latitudes and longitudes; or gower, for numbers and text.
            existing: The vectors of items that you already have. The k new ones keep away from
                them, and the distances among them do not count.
            standardize: Give each column the mean 0 and the deviation 1 first.
        """
        if existing is None or not _row_count(existing):
            source = Vectors.of(vectors, metric, standardize)
            return cls(source, k, include=include, exclude=exclude, quotas=quotas)
        both = Vectors.of(vectors, metric, standardize, _with_columns_of(vectors, existing))
        n = _row_count(vectors)
        problem = cls(both.take(slice(n)), k, include=include, exclude=exclude, quotas=quotas)
        problem.with_owned, problem.owned = both, np.arange(n, len(both))
        return problem

    def constrain(self, include: Any, exclude: Any, quotas: Quotas) -> None:
        if len(self.owned) and self.owned[0] < self.n:  # they are among the items
            exclude = [*listed_positions("exclude", exclude, self.n), *self.owned.tolist()]
        super().constrain(include, exclude, quotas)

    @cached_property
    def existing(self) -> Array | None:
        """Each item's distance to the nearest existing item, or its sum of distances to them."""
        if not len(self.owned):
            return None
        totals = np.empty(self.n)
        for start in range(0, self.n, step := 1 + 10**6 // len(self.owned)):  # to hear Ctrl-C
            part = totals[start : start + step]
            _measure(self.with_owned.metric, self.owned, self.counts_only_nearest, start, part)
        return totals

    def among(self, items: Array) -> Self:
        """The problem of choosing all of these items, without constraints."""
        problem = copy(self)
        problem.with_owned = self.with_owned.take(np.concatenate([items, self.owned]))
        problem.distances, problem.constraints = self.distances.take(items), None
        problem.n = problem.k = len(items)
        problem.owned = len(items) + np.arange(len(self.owned))
        return problem

    def __getstate__(self) -> dict[str, Any]:
        """Without what is derived from the distances, which a copy may change."""
        derived = {
            name
            for name in vars(self)
            if isinstance(getattr(type(self), name, None), cached_property)
        }
        return {name: x for name, x in super().__getstate__().items() if name not in derived}

    @property
    def value_cost(self) -> int:
        return self.k * self.k * self.distances.pair_cost // 2

    @property
    def move_cost(self) -> int:
        # Where quotas block the best pairs, a good share of the others is tried.
        return 5 * self.distances.row_cost // 2 + (self.n * self.k // 8 if self.has_quotas else 0)

    @property
    def default_moves(self) -> int:
        return 1000 + 2 * self.k * (self.n - self.k)  # twice the number of possible swaps


def _row_count(vectors: Any) -> int:
    return int(vectors.shape[0] if hasattr(vectors, "tocsr") else len(vectors))


def _with_columns_of(table: Any, existing: Any) -> Any:
    """Named columns in the table's order."""
    if not (hasattr(table, "dtypes") and hasattr(existing, "dtypes") and np.ndim(table) == 2):
        return existing
    if missing := [name for name in table.columns if name not in existing.columns]:
        raise ValueError(f"the existing items have no column {missing[0]!r}")
    return existing[list(table.columns)]


@Kernel
def _measure(metric: Any, owned: Array, is_nearest: bool, start: int, totals: Array) -> None:
    for place in range(len(totals)):
        total = np.inf if is_nearest else 0.0
        for row in owned:
            distance = metric.distance(start + place, row)
            total = min(total, distance) if is_nearest else total + distance
        totals[place] = total
