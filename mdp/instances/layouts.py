"""The text layouts of MDPLIB's files."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.memory import require_memory

from ..files.lines import cells_of, filled_lines, first_lines
from ..tables.distances import symmetric_matrix
from ..tables.numbers import parse_numbers

_WHOLE = re.compile(r"-?\d+([.,]0*)?([eE][+-]?\d+)?")


@dataclass
class Contents:
    array: Array
    metric: str | None = None  # None if the array holds distances, and not points
    k: int | None = None


def has_mdplib_header(text: str) -> bool:
    """Whether one or two counts stand above rows of another width that start with an integer."""
    rows = [line.split() for line in first_lines(text)]
    if len(rows) < 2 or len(rows[0]) > 2 or not all(map(str.isdecimal, rows[0])):
        return False
    return bool(_WHOLE.fullmatch(rows[1][0])) and len(set(map(len, rows))) > 1


def starts_as_matrix(text: str) -> bool:
    """Whether it has zeros on its diagonal, and no more lines than columns."""
    rows = [line.split() for line in first_lines(text)]
    return len(rows) > 1 and all(
        at < len(row) and re.fullmatch(r"0+(\.0*)?([eE][+-]?0+)?", row[at])
        for at, row in enumerate(rows)
    )


def read_mdplib(path: Path, text: str) -> Contents:
    """Read whichever layout the file has. A fault is a ValueError with its line."""
    lines = Lines(path, text)
    widths, count = lines.widths, len(lines.widths)
    if widths[0] > 2 or (count == 2 and widths.tolist() == [2, 2]):
        return Contents(lines.whole_table(0, widths[0], widths[0], "rows of the matrix"))
    n, *second = lines.counts(0)
    if not second and count > 1 and widths[1] == 1:
        return lines.points(2, n, lines.counts(1)[0])
    k = second[0] if second else None
    is_square = count > 1 and widths[1] == n
    if is_square and n == 3:  # rows of three numbers could also be pairs
        is_square = count == 4 and lines.block(1, 1, 3)[0, 0] == lines.block(3, 1, 3)[0, 2] == 0
    if is_square:
        return Contents(lines.whole_table(1, n, n, "rows of the matrix"), k=k)
    pairs = n * (n - 1) // 2
    is_one_based = count > 1 and lines.values[lines.starts[1:-1]].min() >= 1
    if k is not None and is_one_based and (k > n or k == count - 1 or count - 1 != pairs):
        return Contents(_matrix(lines, lines.whole_table(1, k, 3, "entries"), n, base=1))
    has_coordinates = k is None and count == 1 + pairs + n
    read = lines.block if has_coordinates else lines.whole_table
    return Contents(_matrix(lines, read(1, pairs, 3, "pairs"), n, int(is_one_based), True), k=k)


class Lines:
    """The numbers on a file's non-empty lines."""

    def __init__(self, path: Path, text: str) -> None:
        self.path, (lines, self.numbers) = path, filled_lines(text)
        if not len(lines):
            raise ValueError(f"{path} is empty")
        cells, self.starts = cells_of(lines)
        self.widths, self.values = np.diff(self.starts), parse_numbers(cells, self._place_of)
        if not (is_finite := np.isfinite(self.values)).all():
            cell = int(is_finite.argmin())
            raise ValueError(f"{self._place_of(cell)}: '{cells[cell]}' is not a number")

    def _place_of(self, cell: int) -> str:
        return f"{self.path}, line {self.numbers[np.searchsorted(self.starts, cell, 'right') - 1]}"

    def fault(self, line: int | np.integer, message: str) -> ValueError:
        return ValueError(f"{self.path}, line {self.numbers[line]}: {message}")

    def counts(self, line: int) -> list[int]:
        values = self.values[self.starts[line] : self.starts[line + 1]]
        if (values % 1).any() or (values < 1).any():
            raise self.fault(line, "the header must be positive whole numbers")
        return [int(value) for value in values]

    def block(self, first: int, rows: int, width: int, what: str = "rows") -> Array:
        """Some lines of one width as a matrix. An error calls them `what`."""
        wrong = np.flatnonzero(self.widths[first : first + rows] != width)
        if len(wrong):
            line = first + wrong[0]
            raise self.fault(line, f"{self.widths[line]} numbers where {width} are expected")
        if (found := len(self.widths) - first) < rows:
            raise self.fault(-1, f"the file ends after {found:,} of {rows:,} {what}")
        return self.values[self.starts[first] : self.starts[first + rows]].reshape(rows, width)

    def whole_table(self, first: int, rows: int, width: int, what: str = "rows") -> Array:
        """A block that must reach to the end of the file."""
        block = self.block(first, rows, width, what)
        if len(self.widths) > first + rows:
            raise self.fault(first + rows, f"there are more than the {rows:,} {what} expected")
        return block

    def points(self, first: int, n: int, dimension: int) -> Contents:
        """Points from lines that have a point's number and then its coordinates."""
        rows = self.whole_table(first, n, dimension + 1, "points")
        if len(wrong := np.flatnonzero(rows[:, 0] != np.arange(n) + (rows[0, 0] == 1))):
            raise self.fault(first + wrong[0], f"point {rows[wrong[0], 0]:g} is out of order")
        return Contents(rows[:, 1:], "euclidean")


def _matrix(lines: Lines, triples: Array, n: int, base: int, is_dense: bool = False) -> Array:
    """The matrix of the `i j distance` lines below the header. Absent pairs are 0."""
    ends = triples[:, :2] - base
    invalid = ((ends < 0) | (ends >= n) | (ends != np.floor(ends))).any(axis=1)
    if invalid.any():
        raise lines.fault(1 + invalid.argmax(), f"items are numbered from {base} to {n - 1 + base}")
    require_memory(12 * n * n, f"a matrix of {n:,} items")
    if is_dense and (is_alone := ends[:, 0] == ends[:, 1]).any():
        raise lines.fault(1 + is_alone.argmax(), "an item is paired with itself")
    pairs = np.minimum(*ends.T) * n + np.maximum(*ends.T)  # the same number for either order
    if not np.diff(np.sort(pairs, kind="stable")).all():
        again = pd.Index(pairs).duplicated().argmax()
        first = (pairs == pairs[again]).argmax()
        raise lines.fault(1 + again, f"this pair is also on line {lines.numbers[1 + first]}")
    matrix = symmetric_matrix(n, tuple(ends.astype(np.int64).T), triples[:, 2])
    np.fill_diagonal(matrix, 0)
    return matrix
