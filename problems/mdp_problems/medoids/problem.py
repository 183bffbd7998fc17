"""The k-medoids problem, which is also known as the p-median problem."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import numpy.typing as npt

from ..checks import checked_weights
from ..compiling.arrays import Array
from ..constraints.counts import EXCLUDED, PINNED
from ..constraints.quotas import Quotas
from ..core.rounding import TINY
from ..core.state import State
from ..dispersion.distance_problem import DistanceProblem
from ..distances.blocks import blocks_for
from ..distances.matrix import Matrix
from ..distances.nearest import nearest_picks
from ..distances.vectors import MetricChoice, Vectors
from ..identity import optional_parts
from ..problem import positions
from .service import BARRED, NEEDED, USUAL, Service, Sizes, sparse_service, whole_service
from .state import new_medoid_state

_MOST_EXACT = 1000  # items, among which a search knows all distances
_SHARE_OF_TIME = 0.4  # that listing near items may take under a limit
_SHARES_OF_ENTRIES = 1, 1 / 4, 1 / 16, 1 / 64
_SERVERS_A_PLACE = 30  # that a label keeps for each item that it must have


class Medoids(DistanceProblem):
    """Choose k items with the least weighted mean distance from every item to its nearest pick.

    Args:
        distances: A symmetric matrix, or a condensed `pdist` vector.
        weights: How much each item counts, from 0; by default all alike.
        existing: The positions of items that you already have. They serve too, beside the k.
        include, exclude, quotas: See `constrained`. An excluded item still counts in the mean.

    Example:
        >>> import mdp
        >>> result = mdp.solve(mdp.Medoids.from_vectors([0, 1, 2, 9], k=2))
        >>> result.selected, result.value
        (array([1, 3]), 0.5)
    """

    lower_is_better = rewards_nearness = True
    _threads = 1  # those of the last search, which its result is measured on too

    def __init__(
        self,
        distances: npt.ArrayLike | Matrix | Vectors,
        k: int,
        weights: npt.ArrayLike | None = None,
        *,
        existing: npt.ArrayLike | None = None,
        include: Any = None,
        exclude: Any = None,
        quotas: Quotas = None,
    ) -> None:
        super().__init__(
            distances, k, existing=existing, include=include, exclude=exclude, quotas=quotas
        )
        self.weights = None if weights is None else checked_weights(weights, self.n)
        if self.weights is not None and not self.weights.any():
            raise ValueError("the weights are all 0")
        if self.distances.lowest < 0:
            raise ValueError(
                f"medoids need distances from 0, but one is negative: {self.distances.lowest}"
            )

    @classmethod
    def from_vectors(  # type: ignore[override]
        cls,
        vectors: Any,
        k: int,
        metric: MetricChoice = "euclidean",
        weights: npt.ArrayLike | None = None,
        *,
        existing: Any = None,
        standardize: bool = False,
        include: Any = None,
        exclude: Any = None,
        quotas: Quotas = None,
    ) -> Self:
        """From a row for each item, as `MaxMin.from_vectors`. `existing` has vectors too."""
        return cls._of_vectors(
            lambda rows: cls(rows, k, weights),
            vectors,
            metric,
            existing,
            standardize,
            include,
            exclude,
            quotas,
        )

    @property
    def shares(self) -> Array:
        """Each candidate's in the mean."""
        if self.weights is None:
            return np.full(self.size, 1 / self.n)
        return np.asarray(self.weights[self.candidates] / self.weights.sum())

    @cached_property
    def existing(self) -> Array | None:
        distances = self.distances_to_existing()
        return None if distances is None else distances[self.candidates] / self.distances.unit

    @property
    def to_existing(self) -> Array:
        return np.full(self.size, np.inf) if self.existing is None else self.existing

    def value(self, selected: npt.ArrayLike) -> float:
        """The mean distance to the nearest of these positions, or to an existing item."""
        self.distances.require_unchanged()
        items, distances = self.items_by_position()[positions(selected, self.n)], self.to_existing
        if len(items := items[items >= 0]):  # a zero vector stands for nothing
            found = nearest_picks(self.distances, self.size, items, self._threads)[1]
            distances = np.minimum(distances, found)
        return float(self.distances.unit * (self.shares * distances).sum(where=self.shares > 0))

    @property
    def has_rough_values(self) -> bool:
        return self.size > _MOST_EXACT

    @cached_property
    def _services(self) -> dict[Sizes | None, Service]:
        """The one that was made last."""
        return {}

    def constrain(self, include: Any, exclude: Any, quotas: Quotas) -> None:
        super().constrain(include, exclude, quotas)
        self._services.clear()

    def work_ahead(self, threads: int, seconds: float | None, is_for_greedy: bool) -> None:
        self.distances.require_unchanged()
        self._threads = threads
        if not self.has_rough_values:
            if not self._services:
                self._services[None] = whole_service(self.distances, self.shares, self.to_existing)
            return
        roles, blocks = self._roles(), blocks_for(self.distances)
        time = np.inf if seconds is None else _SHARE_OF_TIME * seconds * 1e9 * threads
        for share in _SHARES_OF_ENTRIES:
            sizes = Sizes.of(self.size, int(np.count_nonzero(roles != BARRED)), self.k, share)
            if sizes in self._services:
                return
            if sizes.cost(self.size, blocks) < time:
                break
        self._services.clear()
        self._services[sizes] = sparse_service(
            blocks, sizes, self.k, self.shares, self.to_existing, roles, threads
        )

    def _roles(self) -> Array:
        """Pins are needed as servers, as are enough items of each label with a lower limit."""
        roles = np.full(self.size, USUAL, np.int8)
        if given := self.constraints:
            roles[given.statuses == EXCLUDED], roles[given.statuses == PINNED] = BARRED, NEEDED
            members = given.groups.members.take(given.rows).matrix().tocsc()
            rng = np.random.default_rng(0)
            for group in np.flatnonzero(least := given.groups.limits[:, 1]):
                own = members.indices[members.indptr[group] : members.indptr[group + 1]]
                shuffled = rng.permutation(own[roles[own] != BARRED])
                roles[shuffled[: _SERVERS_A_PLACE * least[group]]] = NEEDED
        return roles

    @property
    def service(self) -> Service:
        if not self._services:
            self.work_ahead(1, None, False)
        return next(iter(self._services.values()))

    def state(self) -> State:
        return new_medoid_state(self.service)

    @property
    def try_cost(self) -> int:
        return 60 + 6 * self.service.servers.size // self.size

    @property
    def value_cost(self) -> int:
        return self.k * self.try_cost + self.size

    @property
    def move_cost(self) -> int:
        return self.size * self.try_cost

    def among(self, items: Array) -> Self:
        """Each of these items weighs as much as all that it stands for."""
        problem, nearest = super().among(items), nearest_picks(self.distances, self.size, items)[0]
        problem.weights = np.bincount(nearest, self.shares, self.size)[items] + TINY
        return problem

    def identity_parts(self) -> list[Any]:
        return [*super().identity_parts(), *optional_parts(weights=self.weights)]
