"""What the classic problems share: k of n items with a distance between every two."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import numpy.typing as npt

from ..checks import BlankItemsWarning, column_names
from ..compiling import Kernel
from ..compiling.arrays import Array
from ..constraints.constraints import InfeasibleError, listed_positions
from ..core.meter import Meter
from ..core.subset import Subset
from ..distances.matrix import Matrix
from ..distances.nearest import nearest_picks
from ..distances.storage import row_count
from ..distances.vectors import MetricChoice, Vectors
from ..problem import CompiledProblem, Quotas, positions, subset_size
from .zero_vectors import WithZeros

_NOTHING = np.empty(0, np.int64)


class DistanceProblem(CompiledProblem):
    """`distances` has a row for each candidate. Only zero vectors can fail to be candidates."""

    counts_only_nearest: ClassVar[bool] = False  # whether only the nearest existing item counts
    is_ruined_by_zeros: ClassVar[bool] = False  # whether a subset with a zero vector is worth 0
    rewards_nearness: ClassVar[bool] = False  # whether a pick stands in for the items near it
    fewest_if_free: ClassVar[int | None] = None  # its `min_k` without a k; None if it needs a k
    _with_zeros: WithZeros | None = None
    _candidates: Array | None = None  # None for all items

    def __init__(
        self,
        distances: npt.ArrayLike | Matrix | Vectors,
        k: int | None,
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
        source = distances if isinstance(distances, Matrix | Vectors) else Matrix.of(distances)
        if self.rewards_nearness and isinstance(source, Vectors):
            source = source.with_unknowns_far()
        self.distances = source.copied_if_small()
        self.n = len(self.distances)
        self.set_size(k)
        # The existing items are rows of `with_owned`, whose first rows are the candidates.
        self.with_owned, self.owned = self.distances, _NOTHING
        if existing is not None and np.size(existing):
            self.owned = positions(existing, self.n).astype(np.int64)
        if with_zeros := WithZeros.of(self.distances, self.n, self.owned):
            self._with_zeros = with_zeros
            warnings.warn(
                with_zeros.description(self.min_k is None), BlankItemsWarning, stacklevel=3
            )
        self.constrain(include, exclude, quotas)

    def set_size(self, k: int | None) -> None:
        if k is None and self.fewest_if_free is not None:
            self.k = self._most_picks = self.n
            self.min_k = self.fewest_if_free
            if self.n < self.min_k:
                raise ValueError(f"cannot choose {self.min_k} or more of only {self.n} items")
        else:
            self.k = subset_size(k, self.n)

    @classmethod
    def from_vectors(
        cls,
        vectors: Any,
        k: int | None,
        metric: MetricChoice = "euclidean",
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
                `PackedBits`. Under most metrics, bits are stored packed and sparse rows stay
                sparse. Under the cosine, a zero vector is picked last.
            metric: Such as euclidean, cosine or tanimoto; great-circle, in kilometres between
                latitudes and longitudes; or gower, for numbers and text. docs/solving.md has all.
                Or your own function of two rows, plain or compiled by `numba.njit`.
            existing: The vectors of items that you already have. The k new ones keep away from
                them, and the distances among them do not count.
            standardize: Give each column the mean 0 and the deviation 1 first.
        """
        return cls._of_vectors(
            lambda rows: cls(rows, k),
            vectors,
            metric,
            existing,
            standardize,
            include,
            exclude,
            quotas,
        )

    @classmethod
    def _of_vectors(
        cls,
        build: Callable[[Vectors], Self],
        vectors: Any,
        metric: MetricChoice,
        existing: Any,
        standardize: bool,
        include: Any,
        exclude: Any,
        quotas: Quotas = None,
    ) -> Self:
        """`build` makes the problem from its rows. The constraints come after the existing items,
        on which it may depend whether they can be met."""
        if existing is None or not row_count(existing):
            problem = build(Vectors.of(vectors, metric, standardize))
        else:
            both = Vectors.of(vectors, metric, standardize, _with_columns_of(vectors, existing))
            problem = build(both.take(slice(row_count(vectors))))
            problem._own_further_rows(both.with_unknowns_far() if cls.rewards_nearness else both)
        problem.constrain(include, exclude, quotas)
        return problem

    def _own_further_rows(self, both: Vectors) -> None:
        """The rows after the first n are existing items."""
        owned = np.arange(self.n, len(both))
        if with_zeros := WithZeros.of(both, self.n, owned):
            self._with_zeros, self._candidates = with_zeros, None
        else:
            self.with_owned, self.owned = both, owned

    @property
    def candidates(self) -> Array:
        return np.arange(self.n) if self._candidates is None else self._candidates

    @property
    def size(self) -> int:
        """The number of candidates."""
        return len(self.distances)

    def subset(self, meter: Meter | None = None) -> Subset:
        """Storage for the candidates alone, as a state has."""
        return self.subset_among(self.size, meter)

    def constrain(self, include: Any, exclude: Any, quotas: Quotas) -> None:
        zeros = self._with_zeros
        owned = zeros.owned if zeros else self.owned
        if len(owned) and owned[0] < self.n:  # they are among the items
            exclude = [*listed_positions("exclude", exclude, self.n), *owned.tolist()]
        if zeros:
            pinned = listed_positions("include", include, self.n)
            excluded = listed_positions("exclude", exclude, self.n)
            fewest = self.k if self.min_k is None else self.min_k
            if self.is_ruined_by_zeros and self.k > 1:
                zeros.refuse_among(pinned)
            self._choose_among(zeros, zeros.fewest_needed(fewest, pinned, excluded))
            with suppress(InfeasibleError):
                super().constrain(include, exclude, quotas)
                return
            self._choose_among(zeros, zeros.positions)  # a quota may need any of them
        super().constrain(include, exclude, quotas)

    def _choose_among(self, zeros: WithZeros, admitted: Array) -> None:
        """Let the other items and these zero vectors be the candidates, without constraints."""
        candidates, self.constraints = zeros.candidates_with(admitted), None
        if self.min_k is not None:
            self.k = min(self._most_picks, len(candidates))
        if self._candidates is None or not np.array_equal(candidates, self._candidates):
            self.__dict__ = self.__getstate__()  # which drops what was derived from the old rows
            self._candidates, self.with_owned = candidates, zeros.rows_for(candidates)
            self.distances = self.with_owned.take(slice(len(candidates)))
            self.owned = np.arange(len(candidates), len(self.with_owned))

    def value(self, selected: npt.ArrayLike) -> float:
        """The objective of these positions."""
        if zeros := self._with_zeros:
            chosen = positions(selected, self.n)
            if zeros.is_zero[chosen].any():  # a zero vector may not be among the candidates
                return self._on(zeros.rows_for(chosen), len(chosen)).value(np.arange(len(chosen)))
        elif self.distances.loan is not None:
            self.distances.require_unchanged(positions(selected, self.n))
        return super().value(selected)

    def nearest(self, selected: npt.ArrayLike) -> tuple[Array, Array]:
        """For each of the n items, the position of the nearest of these picks, and its distance.

        A pick is its own nearest, and otherwise the first position wins a tie.

        Example:
            >>> import mdp
            >>> mdp.MaxMin.from_vectors([0, 1, 5, 9], k=2).nearest([0, 3])
            (array([0, 0, 3, 3]), array([0., 1., 4., 0.]))
        """
        if not np.size(selected):
            raise ValueError("there are no picks, so no item has a nearest one")
        source = self._with_zeros.rows if self._with_zeros else self.distances
        source = source.with_unknowns_far() if isinstance(source, Vectors) else source
        source.require_unchanged()
        picks = chosen = positions(selected, self.n)
        if self._with_zeros and not (is_zero := self._with_zeros.is_zero[chosen]).all():
            picks = chosen[~is_zero]  # or a zero vector would be the nearest to all
        nearest, distances = nearest_picks(source, self.n, picks)
        nearest[chosen], distances[chosen] = chosen, 0
        return nearest, source.unit * distances

    def distances_to_existing(self) -> Array | None:
        """By position, to the nearest existing item, if there are any."""
        if not len(self.owned):
            return None
        distances = np.zeros(self.n)
        distances[self.candidates] = nearest_picks(self.with_owned, self.size, self.owned)[1]
        return self.distances.unit * distances

    @cached_property
    def existing(self) -> Array | None:
        """Each item's distance to the nearest existing item, or its sum of distances to them."""
        if not len(self.owned):
            return None
        totals = np.empty(self.size)
        for start in range(0, self.size, step := 1 + 10**6 // len(self.owned)):  # to hear Ctrl-C
            part = totals[start : start + step]
            _measure(self.with_owned.metric, self.owned, self.counts_only_nearest, start, part)
        return totals

    @cached_property
    def _rounded(self) -> Matrix | None:
        return self.distances.rounded() if isinstance(self.distances, Matrix) else None

    def among(self, items: Array) -> Self:
        """The problem of choosing all of these items, without constraints."""
        return self._on(self.with_owned.take(np.concatenate([items, self.owned])), len(items))

    def _on(self, rows: Matrix | Vectors, k: int) -> Self:
        """The problem of choosing the first k of these rows. The other rows are existing items."""
        problem = copy(self)
        problem.with_owned, problem.distances = rows, rows.take(np.arange(k))
        problem.owned, problem.n, problem.k = np.arange(k, len(rows)), k, k
        problem.constraints = problem._with_zeros = problem._candidates = problem.min_k = None
        return problem

    def identity_parts(self) -> list[Any]:
        parts = [*super().identity_parts(), *self.distances.identity_parts()]
        if not np.array_equal(self.candidates, np.arange(self.n)):
            parts.append(self.candidates)
        return parts if self.existing is None else [*parts, self.existing]

    def __getstate__(self) -> dict[str, Any]:
        """Without what is derived from the distances, which a copy may change."""
        return {
            name: value
            for name, value in super().__getstate__().items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }

    @property
    def value_cost(self) -> int:
        return self.k * self.k * self.distances.pair_cost // 2

    @property
    def move_cost(self) -> int:
        # Where quotas block the best pairs, a good share of the others is tried.
        further_pairs = self.size * self.k // 8 if self.has_quotas else 0
        return 5 * self.distances.row_cost // 2 + further_pairs

    @property
    def default_moves(self) -> int:
        return 1000 + 2 * self.k * (self.size - self.k)  # twice the number of possible swaps


def _with_columns_of(table: Any, existing: Any) -> Any:
    """Named columns in the table's order."""
    names, theirs = column_names(table), column_names(existing)
    if not (names and theirs):
        return existing
    if missing := [name for name in names if name not in theirs]:
        raise ValueError(f"the existing items have no column {missing[0]!r}")
    return existing.select(names) if hasattr(existing, "to_pylist") else existing[names]


@Kernel
def _measure(metric: Any, owned: Array, is_nearest: bool, start: int, totals: Array) -> None:
    for place in range(len(totals)):
        total = np.inf if is_nearest else 0.0
        for row in owned:
            distance = metric.distance(start + place, row)
            total = min(total, distance) if is_nearest else total + distance
        totals[place] = total
