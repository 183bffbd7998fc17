"""Items that a user has already been shown, which a list is to keep away from."""

from dataclasses import dataclass, replace

import numpy as np

from ..compiling.arrays import Array
from .lists import MISSING


@dataclass(slots=True)
class Existing:
    """List i has the catalogue rows `rows[starts[owners[i]] : starts[owners[i] + 1]]`."""

    starts: Array
    rows: Array
    owners: Array

    @classmethod
    def of(cls, starts: Array, rows: Array, owners: Array, blank: Array | None) -> Existing:
        """Without the items that have nothing to be compared by."""
        is_kept = rows != MISSING
        if blank is not None:
            is_kept &= ~blank[rows]
        arrays = np.append(0, is_kept.cumsum())[starts], rows[is_kept], owners
        return cls(*(np.array(array, np.int64) for array in arrays))

    @property
    def sizes(self) -> Array:
        sizes: Array = self.starts[self.owners + 1] - self.starts[self.owners]
        return sizes

    @property
    def most(self) -> int:
        return int(self.sizes.max())

    def take(self, lists: Array | slice) -> Existing:
        return replace(self, owners=self.owners[lists])

    def rows_of(self, index: int) -> Array:
        return self.rows[self.starts[self.owners[index]] : self.starts[self.owners[index] + 1]]
