"""What thinning and covering share: a radius in place of k, and the pairs of items within it."""

from functools import cached_property
from typing import Any

import numpy as np
import numpy.typing as npt

from ..checks import number
from ..compiling.arrays import Array
from ..constraints.quotas import Quotas, as_quotas
from ..core.rounding import EPSILON
from ..distances.proximity import MOST_PAIRS, Neighbours, PairList, Proximity
from ..problem import positions
from .distance_problem import DistanceProblem

_FEW_ITEMS = 1000  # among more, a list of most pairs is hardly quicker than a scan
_SHARE_OF_TIME = 0.5  # that listing the pairs may take under a limit


class RadiusProblem(DistanceProblem):
    """A search reads each item's close items from a list or, if that would be too long or take too
    long, finds them as it needs them."""

    fewest_if_free, rewards_nearness = 0, True
    radius: float

    def set_radius(self, radius: float) -> None:
        self.radius = number("radius", radius, 0)

    @property
    def reach(self) -> float:
        """The largest distance that counts as close."""
        return self.radius + self.rounding

    @property
    def rounding(self) -> float:
        """A distance this near to the radius is at it: 1 - 8/10 is just below 0.2 in floats."""
        return 0.0 if self.distances.traits.has_unit else EPSILON

    def nearest(self, selected: npt.ArrayLike) -> tuple[Array, Array]:
        picks, distances = super().nearest(selected)
        distances[np.isclose(distances, self.radius, rtol=0, atol=self.rounding)] = self.radius
        return picks, distances

    def proximity_in(self, rows: Any, n: int) -> Proximity:
        return Proximity(rows, n, self.reach / rows.unit)

    @cached_property
    def proximity(self) -> Proximity:
        return self.proximity_in(self.with_owned, self.size)

    @cached_property
    def pairs(self) -> PairList | None:
        """`work_ahead` sets it."""
        return None

    @cached_property
    def is_near_existing(self) -> Array:
        flags = self.proximity.close_to(self.owned)
        flags[self.owned[self.owned < self.size]] = True
        return flags

    def work_ahead(self, threads: int, seconds: float | None, is_for_greedy: bool) -> None:
        self.distances.require_unchanged()
        proximity = self.proximity
        if self.pairs is None and self.size and self.gains_by_a_list(is_for_greedy):
            has_time = (
                seconds is None or proximity.listing_cost < _SHARE_OF_TIME * seconds * 1e9 * threads
            )
            degree = proximity.mean_degree
            is_sparse = degree < _FEW_ITEMS + self.size / 4 and self.size * degree / 2 < MOST_PAIRS
            if has_time and is_sparse:
                self.pairs = proximity.listed(threads)

    def gains_by_a_list(self, is_for_greedy: bool) -> bool:
        return True

    def neighbours(self) -> Neighbours:
        return self.pairs or self.proximity.index.scanner()

    @property
    def degrees(self) -> Array:
        """How many items are close to each, with itself. Without a list, all count as 1."""
        return np.diff(self.pairs.starts) if self.pairs else np.ones(self.size, np.int64)

    @property
    def scan_cost(self) -> int:
        """Roughly the nanoseconds that going through an item's close items takes."""
        if self.pairs:
            return 20 + len(self.pairs.items) // self.size
        return self.proximity.scan_cost

    @property
    def value_cost(self) -> int:
        return self.size * self.scan_cost // 4

    @property
    def default_moves(self) -> int:
        return 1000 + 20 * self.size

    def constrain(self, include: Any, exclude: Any, quotas: Quotas) -> None:
        if as_quotas(quotas):
            raise ValueError(f"{type(self).__name__} takes include and exclude, but no quotas")
        super().constrain(include, exclude, None)
        if self.constraints:
            self.check_marks(self.constraints.statuses)

    def check_marks(self, statuses: Array) -> None:
        """Raise if the pins and exclusions do not go with the radius."""
        raise NotImplementedError

    def value(self, selected: npt.ArrayLike) -> float:
        """The objective of these positions; the worst infinity if they break the radius."""
        self.distances.require_unchanged()
        items = np.sort(self.items_by_position()[positions(selected, self.n)])
        return float(self.signed(self.score_of(items) if (items >= 0).all() else -np.inf))

    def score_of(self, items: Array) -> float:
        raise NotImplementedError

    def permits(self, selected: npt.ArrayLike) -> bool:
        return super().permits(selected) and bool(np.isfinite(self.value(selected)))

    def identity_parts(self) -> list[Any]:
        """Those of a distance problem, but without the distances to the existing items."""
        parts = [*super(DistanceProblem, self).identity_parts(), *self.with_owned.identity_parts()]
        return [*parts, self.candidates, self.owned, self.radius]

    def __repr__(self) -> str:
        return f"{type(self).__name__}(n={self.n}, radius={self.radius:g})"
