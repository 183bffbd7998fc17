"""Diversity as the volume that a list's vectors span: a determinantal point process.

It is 1 + log det(C) ÷ k for the matrix C of their cosines, and by default half of that, as the
volume is √det(C). The determinant is a product of residuals, each the part of a unit vector's
square that earlier ones do not explain, as in the greedy algorithm of Chen, Zhang and Zhou (2018).
An item's residual is brought up to date only while it could still win.
Existing items come before all others, and their own residuals do not count.
"""

import numpy as np

from ...compiling import allocate, compiled, inline, scratch, scratch_record
from ...compiling.arrays import Array, fill
from ...compiling.memory import require_memory
from ...core.constraint_state import NO_ITEM
from ...core.rounding import LOOSE_NOISE
from ...core.subset import Subset
from ...distances.metric import vectorised
from ..lists import Lists, ListState
from ..measure import Catalogue
from .embedded import ListDistances, VectorMeasure, VectorState
from .tableau import Tableau

# Smaller residuals count as this, so that beyond the vectors' rank only relevance decides.
_FLOOR = 1e-8
_STRIDE = 8  # picks that an item is compared with before it may be given up
_RANK, _EXISTING_RANK, _SIZE, _DIVISOR, _IS_INVERTED = range(5)
_SAFE_RESIDUAL = 1e-4  # a tableau is not used with a smaller pivot
_MARGIN = 1e-6  # is added to a tableau's ratios, to allow for its rounding


class LogDet(VectorMeasure):
    name = "log-det"

    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__(catalogue)
        if not self.vectors.traits.is_cosine:
            raise ValueError("the measure 'log-det' is defined on cosines, and not on this metric")

    def value_cost(self, n: int, k: int) -> int:
        return super().value_cost(n, k) + k**3 // 4

    def move_cost(self, n: int, k: int) -> int:
        return super().move_cost(n, k) + n * k * k

    def state(self, lists: Lists) -> ListState:
        return self._allocated(_LogDetState, lists)

    def rough_state(self, lists: Lists) -> ListState:
        is_plain = lists.may_have_existing() or not lists.diversity
        return self._allocated(_LogDetState if is_plain else _TableauState, lists)

    def _allocated(self, kind: type[ListState], lists: Lists) -> ListState:
        n, k = len(lists.rows), lists.k
        rank = k + n - lists.most_candidates()
        require_memory(8 * (2 * n * rank + 3 * k * k), "the measure 'log-det' with this n and k")
        last_gains = np.empty(n)
        distances = self.distances(lists, last_gains)
        sizes = {"n": n, "k": k, "rank": rank, "room": n + 1, "width": k + 1}
        return allocate(kind, lists=lists, distances=distances, last_gains=last_gains, **sizes)


@compiled
class _LogDetState(VectorState):
    lists: Lists
    distances: ListDistances
    # The known start of each item's row of the Cholesky factor, with 1/x on the diagonal.
    factors: Array = scratch("n", "rank")
    known: Array = scratch("n", dtype=np.int64)  # by item: the length of that start
    residuals: Array = scratch("n")  # by item: its residual after that start
    last_gains: Array  # by item: its gain after that start
    basis: Array = scratch("rank", dtype=np.int64)  # the existing, then chosen items with volume
    # The inverse of the chosen items' factor, transposed; then each row's squared length.
    inverse: Array = scratch("k", "width")
    trial: Array = scratch("k", "width")  # for `diversity`: rows of a factor, then their residuals
    losses: Array = scratch("room")  # by chosen item: what its leaving costs; last, their least
    counts: Array = scratch(5, dtype=np.int64)

    def on_open(self, subset: Subset) -> None:
        self.distances.open(self.lists, subset.n, 0)
        self.counts[_DIVISOR] = subset.k * (2 if self.lists.is_scaled_by_top() else 1)
        fill(self.known, 0)
        self.rewind(subset.n + len(self.lists.existing()), 0)
        for item in self.lists.existing():
            self.enter(subset, item)
        self.counts[_EXISTING_RANK] = self.counts[_RANK]

    @inline
    def existing_rank(self) -> int:
        return int(self.counts[_EXISTING_RANK]) if self.lists.may_have_existing() else 0

    @inline
    def cosine_beyond_existing(self, one: int, other: int, cosine: float) -> float:
        return cosine - self.dot(self.factors[one, : self.existing_rank()], self.factors[other])

    def diversity(self, items: Array) -> float:
        """The largest residual goes first, so that the items' order does not matter."""
        rows, total = self.trial[: len(items)], 0.0
        for place, item in enumerate(items):
            if self.known[item] < self.existing_rank():
                self.catch_up(item, -np.inf)
            rows[place, -1] = self.cosine_beyond_existing(item, item, self.own_square(item))
        for step in range(len(items)):
            pivot = 0
            for place in range(len(items)):
                own, best = rows[place, -1], rows[pivot, -1]
                if own > best or (own == best and items[place] < items[pivot]):
                    pivot = place
            residual, rows[pivot, -1] = rows[pivot, -1], -np.inf
            total += 1 + np.log(max(residual, _FLOOR))
            for place in range(len(items) if residual > _FLOOR else 0):
                if rows[place, -1] > -np.inf:
                    explained = self.dot(rows[place, :step], rows[pivot])
                    one, other = items[pivot], items[place]
                    cosine = self.cosine_beyond_existing(one, other, self.cosine(one, other))
                    rows[place, step] = (cosine - explained) / np.sqrt(residual)
                    rows[place, -1] -= rows[place, step] ** 2
        return float(total / self.counts[_DIVISOR])

    @inline
    def own_square(self, item: int) -> float:
        return 0.0 if self.is_blank(item) else 1.0

    @inline
    def cosine(self, one: int, other: int) -> float:
        return (1 - self.distances.between(one, other)) * self.own_square(other)

    @vectorised
    def dot(self, one: Array, other: Array) -> float:
        total = 0.0
        for index in range(len(one)):
            total += one[index] * other[index]
        return total

    @inline
    def volume_worth(self, residual: float) -> float:
        unit = self.lists.diversity / self.counts[_DIVISOR]
        return float(unit * (1 + np.log(max(residual, _FLOOR))))

    def gains_are_exact(self) -> bool:
        return bool(self.counts[_RANK] - self.existing_rank() == self.counts[_SIZE])

    def current_value(self, subset: Subset) -> float:
        return float(subset.score[0]) if self.gains_are_exact() else self.value(subset.chosen())

    def on_clear(self, subset: Subset) -> None:
        self.rewind(subset.n, self.existing_rank())

    def rewind(self, n: int, rank: int) -> None:
        """Keep only the start of the basis."""
        self.counts[_RANK], self.counts[_SIZE] = rank, max(0, rank - self.existing_rank())
        whole = self.volume_worth(1.0)
        for item in range(n):
            if self.known[item] >= rank:
                own = self.factors[item, :rank]
                residual = self.own_square(item) - self.dot(own, own)
                self.known[item], self.residuals[item] = rank, residual
                volume = whole if residual == 1 else self.volume_worth(residual)
                self.last_gains[item] = self.item_worth(item) + volume

    def on_add(self, subset: Subset, item: int) -> float:
        return float(subset.score[0] + self.enter(subset, item))

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        first, rank, score = self.existing_rank(), self.counts[_RANK], 0.0
        kept = self.known[leaving] if self.gains_are_exact() else first
        self.rewind(subset.n, kept)
        for item in self.basis[first:kept]:
            score += self.item_worth(item) + self.volume_worth(self.residuals[item])
        for item in self.basis[kept:rank]:  # first, so that they stay the basis
            score += self.enter(subset, item) if item != leaving else 0.0
        score += self.enter(subset, entering)
        for item in subset.chosen():
            if self.last_gains[item] > -np.inf:
                score += self.enter(subset, item)
        return score

    def enter(self, subset: Subset, item: int) -> float:
        gain, rank = self.gain(subset, item), self.counts[_RANK]
        if self.residuals[item] > _FLOOR:
            self.basis[rank], self.factors[item, rank] = item, 1 / np.sqrt(self.residuals[item])
            self.counts[_RANK] += 1
        self.counts[_SIZE] += 1
        self.counts[_IS_INVERTED], self.last_gains[item] = False, -np.inf
        return gain

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        return self.gain_above(subset, item, -np.inf)

    @inline
    def gain_above(self, subset: Subset, item: int, floor: float) -> float:
        if self.last_gains[item] >= floor and self.known[item] < self.counts[_RANK]:
            self.catch_up(item, floor)
        return float(self.last_gains[item])

    @inline
    def catch_up(self, item: int, floor: float) -> None:
        own, step, residual = self.factors[item], self.known[item], self.residuals[item]
        rank, least_useful = self.counts[_RANK], -np.inf
        if rank - step > _STRIDE and residual > _FLOOR:
            # Where the gain falls to the floor, less a margin for rounding.
            margin = (floor - self.last_gains[item]) * self.counts[_DIVISOR] / self.lists.diversity
            least_useful = residual * np.exp(margin - LOOSE_NOISE)
        while step < rank and not _FLOOR < residual < least_useful:
            pivots = self.basis[step : min(step + _STRIDE, rank)]
            self.distances.gather(item, pivots, own[step:])
            for pivot in pivots:
                cosine, row = (1 - own[step]) * self.own_square(item), self.factors[pivot]
                own[step] = (cosine - self.dot(own[:step], row)) * row[step]
                residual -= own[step] ** 2
                step += 1
        self.known[item], self.residuals[item] = step, residual
        self.last_gains[item] = self.item_worth(item) + self.volume_worth(residual)

    def invert(self, subset: Subset) -> None:
        first = self.existing_rank()
        basis, rank = self.basis[first:], self.counts[_RANK] - first
        for seat in range(rank):
            self.distances.row(basis[seat])  # every swap will read it
            row = self.inverse[seat]
            for step in range(seat, rank):
                pivot = self.factors[basis[step], first:]
                row[step] = ((step == seat) - self.dot(row[seat:step], pivot[seat:])) * pivot[step]
            row[-1] = self.dot(row[seat:rank], row[seat:])
        self.counts[_IS_INVERTED], self.losses[-1] = True, np.inf
        for leaving in subset.chosen():
            seat = self.seat_of(leaving)
            own = self.volume_worth(0.0 if seat < 0 else 1 / self.inverse[seat, -1])
            self.losses[leaving] = self.item_worth(leaving) + own
            self.losses[-1] = min(self.losses[-1], self.losses[leaving])

    @inline
    def seat_of(self, chosen: int) -> int:
        """Its place among the chosen items of the basis, or -1."""
        is_in_basis = self.residuals[chosen] > _FLOOR
        return int(self.known[chosen] - self.existing_rank()) if is_in_basis else -1

    @inline
    def swap_ceiling(self, subset: Subset, entering: int) -> float:
        if not self.counts[_IS_INVERTED]:
            self.invert(subset)
        return self.item_worth(entering) + self.best_exchange(entering)

    @inline
    def best_exchange(self, entering: int) -> float:
        """A bound on what a swap gains, but for the entering item's relevance."""
        return float(self.volume_worth(1.0) - self.losses[-1])

    @inline
    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        if not self.counts[_IS_INVERTED]:
            self.invert(subset)
        if self.known[entering] < self.counts[_RANK]:
            self.gain(subset, entering)
        residual, seat = self.residuals[entering], self.seat_of(leaving)
        if seat >= 0:  # what only the leaving item explained comes back
            row, first = self.inverse[seat], self.existing_rank()
            along = self.dot(self.factors[entering, first + seat : self.counts[_RANK]], row[seat:])
            residual += along * along / row[-1]
        return float(self.item_worth(entering) + self.volume_worth(residual) - self.losses[leaving])


@compiled
class _TableauState(_LogDetState):
    """A tableau bounds each item's best swap so closely that few need their residuals."""

    tableau: Tableau = scratch_record(Tableau)
    cosines: Array = scratch("n")
    exchanges: Array = scratch("n")  # by item: its `best_exchange`
    is_filled: Array = scratch(1, dtype=bool, make=np.zeros)

    def on_clear(self, subset: Subset) -> None:
        self.rewind(subset.n, 0)
        self.is_filled[0] = False

    def invert(self, subset: Subset) -> None:
        _LogDetState.invert(self, subset)
        is_safe = True
        for item in subset.chosen():
            is_safe &= self.residuals[item] > _SAFE_RESIDUAL
        if is_safe:
            self.update_tableau(subset)
            self.find_exchanges(subset)
        self.is_filled[0] = is_safe

    def update_tableau(self, subset: Subset) -> None:
        tableau, n, k = self.tableau, subset.n, subset.k
        if not self.is_filled[0]:
            tableau.clear(n, k)
            for item in range(n):
                tableau.residuals[item] = self.own_square(item)
        for seat, member in enumerate(tableau.members[:k]):
            if member != NO_ITEM and not subset.holds(member):
                tableau.remove(seat, n, k)
        for entering in self.basis[:k]:
            if tableau.seat_of(entering) < 0:
                row = self.distances.row(entering)
                for item in range(n):
                    self.cosines[item] = (1 - row[item]) * self.own_square(item)
                tableau.add(tableau.seat_of(NO_ITEM), entering, self.cosines[:n], k)

    def find_exchanges(self, subset: Subset) -> None:
        """Relevance is turned into weights on the ratios, so that one logarithm serves all."""
        least, unit = np.inf, self.lists.diversity / self.counts[_DIVISOR]
        for item in subset.chosen():
            least = min(least, self.item_worth(item))
        fill(self.exchanges[: subset.n], 0)
        for seat, member in enumerate(self.tableau.members[: subset.k]):
            weight = np.exp((least - self.item_worth(member)) / unit)
            self.tableau.raise_to_ratios(seat, weight, self.exchanges[: subset.n])
        for item in range(subset.n):
            self.exchanges[item] = unit * np.log(self.exchanges[item] + _MARGIN) - least

    @inline
    def best_exchange(self, entering: int) -> float:
        if self.is_filled[0]:
            return float(self.exchanges[entering])
        return _LogDetState.best_exchange(self, entering)
