"""Vectors without a direction, and rows with nothing known, which count as zero vectors here.

They are at distance 0 from all, and so mislead every search.
"""

from typing import NamedTuple

import numpy as np

from ..compiling.arrays import Array
from ..distances.matrix import Matrix
from ..distances.vectors import Vectors


class WithZeros(NamedTuple):
    """A problem's input as it was given. Its search sees only the zero vectors that it needs."""

    rows: Vectors  # the n items', and then any of existing items
    n: int
    owned: Array  # the existing items' rows
    is_zero: Array  # by row

    @classmethod
    def of(cls, rows: Matrix | Vectors, n: int, owned: Array) -> WithZeros | None:
        if isinstance(rows, Matrix) or (is_zero := rows.blank_rows()) is None:
            return None
        return cls(rows, n, owned, is_zero)

    @property
    def positions(self) -> Array:
        return np.flatnonzero(self.is_zero[: self.n])

    def description(self, has_fixed_size: bool) -> str:
        fate = "picked last" if has_fixed_size else "left out"
        lack = "direction" if self.rows.traits.needs_direction else "known value"
        return (
            f"{len(self.positions):,} item(s) have a {self.rows.traits.blank} vector, the first in"
            f" row {self.positions[0]}; having no {lack}, they are {fate}"
        )

    def refuse_among(self, pinned: list[int]) -> None:
        if zeros := [item for item in pinned if self.is_zero[item]]:
            raise ValueError(
                f"item {min(zeros)} is to be included, but it is a {self.rows.traits.blank} vector,"
                " whose distance of 0 from all would make every subset worth 0"
            )

    def fewest_needed(self, k: int, pinned: list[int], excluded: list[int]) -> Array:
        """The pinned zero vectors, and as many other zero vectors as it takes to have k items."""
        is_open, is_pinned = np.ones(self.n, bool), np.zeros(self.n, bool)
        is_open[excluded], is_pinned[pinned] = False, True
        is_spare = self.is_zero[: self.n] & ~is_pinned
        lacking = max(0, k - np.count_nonzero(is_open & ~is_spare))
        is_pinned[np.flatnonzero(is_open & is_spare)[:lacking]] = True
        return np.flatnonzero(is_pinned & self.is_zero[: self.n])

    def candidates_with(self, zeros: Array) -> Array:
        """The zero vectors come last, so that they lose every tie."""
        return np.concatenate([np.flatnonzero(~self.is_zero[: self.n]), zeros], dtype=np.int64)

    def rows_for(self, items: Array) -> Vectors:
        """The rows of these items, and then those of the existing items that have a direction."""
        self.rows.require_unchanged()
        return self.rows.take(np.concatenate([items, self.owned[~self.is_zero[self.owned]]]))
