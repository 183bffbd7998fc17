"""What every swap would do to a determinant of cosines, kept up to date by pivoting.

With C the cosines among the chosen items, G = C⁻¹, B = G · their cosines with all items, and r each
item's residual, swapping u for v multiplies det(C) by r[v] · G[u, u] + B[u, v]².
"""

import numpy as np

from ...compiling import compiled, inline, scratch
from ...compiling.arrays import Array, fill
from ...compiling.intrinsics import larger
from ...core.constraint_state import NO_ITEM


@compiled
class Tableau:
    members: Array = scratch("k", dtype=np.int64)  # by seat, or NO_ITEM
    inverse: Array = scratch("k", "k")  # G, by seats
    coefficients: Array = scratch("k", "n")  # B, seats × items
    residuals: Array = scratch("n")
    column: Array = scratch("k")  # by seat

    def clear(self, n: int, k: int) -> None:
        """Empty all seats. The caller then sets `residuals`."""
        fill(self.members, NO_ITEM)
        for seat in range(k):
            fill(self.inverse[seat], 0)
            fill(self.coefficients[seat, :n], 0)

    def seat_of(self, member: int) -> int:
        """The first seat that holds this member, or -1."""
        for seat, own in enumerate(self.members):
            if own == member:
                return seat
        return -1

    def remove(self, seat: int, n: int, k: int) -> None:
        own, own_inverse = self.coefficients[seat, :n], self.inverse[seat]
        pivot = own_inverse[seat]
        for other in range(k):
            if other != seat:
                factor = -self.inverse[other, seat] / pivot
                self.add_multiple(factor, own, self.coefficients[other])
                self.add_multiple(factor, own_inverse, self.inverse[other])
        for item in range(n):
            self.residuals[item] += own[item] * own[item] / pivot
        fill(own, 0)
        fill(own_inverse, 0)
        self.members[seat] = NO_ITEM

    def add(self, seat: int, entering: int, cosines: Array, k: int) -> None:
        """Put an item in an empty seat, given its cosines with all items."""
        n, pivot = len(cosines), self.residuals[entering]
        own, column = self.coefficients[seat, :n], self.column[:k]
        self.add_multiple(1 / pivot, cosines, own)
        for other, member in enumerate(self.members[:k]):
            column[other] = self.coefficients[other, entering]
            if member != NO_ITEM:
                self.add_multiple(-cosines[member] / pivot, self.coefficients[other, :n], own)
        column[seat] = -1
        for other in range(k):
            if column[other]:
                self.add_multiple(column[other] / pivot, column, self.inverse[other])
            if self.members[other] != NO_ITEM:
                self.add_multiple(-column[other], own, self.coefficients[other])
        for item in range(n):
            self.residuals[item] -= own[item] * own[item] * pivot
        self.members[seat] = entering

    @inline
    def raise_to_ratios(self, seat: int, weight: float, highest: Array) -> None:
        """Raise each item's entry to `weight` times the ratio for its taking this seat."""
        own, pivot = self.coefficients[seat], self.inverse[seat, seat]
        for item in range(len(highest)):
            ratio = self.residuals[item] * pivot + own[item] * own[item]
            highest[item] = larger(highest[item], weight * ratio)

    @inline
    def add_multiple(self, factor: float, source: Array, target: Array) -> None:
        for index in range(len(source)):
            target[index] += factor * source[index]
