"""The swap that leaves the chosen items' summed distances with the least variance.

Let e be the distances less a typical one, with e(i, i) = 0, and r each item's sum of e over the
chosen set S less the mean of those sums in S. After u gives way to v, k times the variance is

    Σ (r[i] − e(u, i))² + Σ e(v, i) (e(v, i) + 2 r[i]) − 2 Σ e(u, i) e(v, i)       over i in S
    − (r[u] + e(u, v))² + (r[v] − e(u, v))² − 4 (r[v] − r[u] − e(u, v))² / k.

Only the third sum depends on both u and v. It is kept in a table that a swap changes by two outer
products, so that all k · n swaps are priced in a few vectorised passes.

A `pull` above 0 also rewards high sums: to first order, the swap then minimises s − pull · mean,
where s is the sums' standard deviation.
"""

from typing import Any

import numpy as np

from ..compiling import compiled, inline
from ..compiling.arrays import Array, aligned_zeros, copy, fill
from ..compiling.intrinsics import lanes, smaller, whole_blocks
from ..core.constraint_state import NO_ITEM
from ..core.subset import MAY_ENTER, MAY_LEAVE, Subset
from ..distances.matrix import Matrix
from ..distances.vectors import Vectors

_SAMPLE = 40  # items by which the typical distance is judged
_WIDEST = 100.0  # typical deviations; outliers are cut to it, or float32 would keep nothing else
_BARRED = np.float32(1e30)


@compiled
class SumVariance:
    """A chosen item's row in each table is at its place in the subset."""

    centre: float  # a typical distance
    deviation: float  # a typical difference from the centre, which is the unit of e
    pull: float
    reward: Array  # one cell: 4 · pull · s, for each unit of r[v] − r[u] − e(u, v)
    rows: Array  # e(u, v)
    products: Array  # Σ e(u, i) e(v, i)
    lost: Array  # the row of the item that left
    residuals: Array  # r
    own_terms: Array  # the second sum
    variances: Array  # of the swaps of one u

    def add(self, subset: Subset, item: int, distances: Array) -> None:
        fill(self.rows[subset.places[item]], 0)
        self.swap_in(subset, item, distances)

    def swap_in(self, subset: Subset, item: int, distances: Array) -> None:
        """The item has taken another's place."""
        place = subset.places[item]
        lost, won, new_products = self.lost, self.rows[place], self.products[place]
        copy(won, lost)
        for other in range(subset.n):
            won[other] = self.scaled(distances[other] - self.centre, _WIDEST)
        won[item] = 0
        fill(new_products, 0)
        for other_place, other in enumerate(subset.chosen()):
            if other != item:
                row, products = self.rows[other_place], self.products[other_place]
                to_won, to_lost = won[other], lost[other]
                for v in lanes(len(won)):
                    products[v] += to_won * won[v] - to_lost * lost[v]
                for v in lanes(len(won)):
                    new_products[v] += to_won * row[v]

    @inline
    def scaled(self, difference: float, widest: float) -> float:
        return min(max(difference / self.deviation, -widest), widest)

    def best_swap(self, subset: Subset, sums: Array) -> tuple[int, int]:
        """The swap of least variance that is neither frozen nor against the rules."""
        self.compute_own_terms(subset, sums)
        best_leaving, best_entering, best = NO_ITEM, NO_ITEM, _BARRED / 2
        for place, leaving in enumerate(subset.chosen()):
            if subset.sides[leaving] == MAY_LEAVE and self.price_swaps(subset, place) < best:
                for entering in range(subset.n):
                    if self.variances[entering] < best and subset.rules.allows(leaving, entering):
                        best_leaving, best_entering = leaving, entering
                        best = self.variances[entering]
        return best_leaving, best_entering

    def compute_own_terms(self, subset: Subset, sums: Array) -> None:
        mean, squares, widest, own_terms = 0.0, 0.0, _WIDEST * subset.k, self.own_terms
        for item in subset.chosen():
            mean += sums[item] / subset.k
        for item in range(subset.n):  # an unchosen item's sum has one more distance in it
            self.residuals[item] = self.scaled(sums[item] - mean - self.centre, widest)
        for item in range(len(own_terms)):
            own_terms[item] = 0 if subset.sides[item] == MAY_ENTER else _BARRED
        for place, item in enumerate(subset.chosen()):
            self.residuals[item] = self.scaled(sums[item] - mean, widest)
            row, twice = self.rows[place], self.residuals[item] + self.residuals[item]
            for v in lanes(len(row)):
                own_terms[v] += row[v] * (row[v] + twice)
            squares += self.residuals[item] ** 2
        self.reward[0] = 4 * self.pull * np.sqrt(squares / subset.k)

    def price_swaps(self, subset: Subset, place: int) -> float:
        """Fill `variances` for the item in this place, and return the least."""
        row, products, r = self.rows[place], self.products[place], self.residuals
        own, first_sum = r[subset.items[place]], np.float32(0)
        for item in subset.chosen():
            first_sum += (r[item] - row[item]) * (r[item] - row[item])
        least: Any = _BARRED
        share, reward = np.float32(4 / subset.k), np.float32(self.reward[0])
        for v in range(len(row)):
            gone, come = own + row[v], r[v] - row[v]
            sums = first_sum + self.own_terms[v] - (products[v] + products[v])
            rise = come - own  # half of what all sums together rise by
            variance = sums - gone * gone + come * come - rise * (share * rise + reward)
            self.variances[v], least = variance, smaller(least, variance)
        return float(least)


def new_sum_variance(source: Matrix | Vectors, k: int, pull: float) -> SumVariance:
    sample = source.take(np.arange(0, len(source), -(-len(source) // _SAMPLE)))
    distances = sample.dense()[np.triu_indices(len(sample), 1)] / source.unit
    centre = float(np.median(distances))
    deviations = np.abs(distances[distances != centre] - centre)
    length = whole_blocks(len(source))
    rows, products = aligned_zeros(2 * k * length, np.float32).reshape(2, k, length)
    scratch = aligned_zeros(4 * length, np.float32).reshape(4, length)
    deviation = float(np.median(deviations)) if len(deviations) else 1.0
    return SumVariance(centre, deviation, pull, np.empty(1), rows, products, *scratch)
