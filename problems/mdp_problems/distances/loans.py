"""Noticing that a caller has changed an array which we use without a copy."""

from typing import NamedTuple

from ..compiling.arrays import Array

COPY_UP_TO = 2**23  # bytes; a problem copies an array up to this size, and borrows a larger one


class Loan(NamedTuple):
    """A copy of one row and one column, to check the array by without reading all of it."""

    first_column: Array
    middle_row: bytes

    @classmethod
    def of(cls, array: Array) -> Loan | None:
        return cls(array[:, 0].copy(), array[len(array) // 2].tobytes()) if array.size else None

    def require_unchanged(self, array: Array, rows: Array | slice, name: str) -> None:
        is_same = array[rows, 0].tobytes() == self.first_column[rows].tobytes()
        if not is_same or array[len(array) // 2].tobytes() != self.middle_row:
            raise ValueError(
                f"the {name} were changed in place after the problem was built;"
                " build it again, or give it a copy"
            )
