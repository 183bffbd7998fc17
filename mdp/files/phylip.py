"""PHYLIP's distance matrices."""

from pathlib import Path

import numpy as np

from ..tables.distances import from_triangle
from ..tables.numbers import parse_numbers
from ..tables.points import Points
from .lines import cells_of, filled_lines
from .text import format_suffix, read_text


def is_phylip(path: Path) -> bool:
    return format_suffix(path) in (".phy", ".phylip", ".dist")


def read_phylip(path: Path) -> Points:
    """A count, and then each item's name with its row of a square matrix or a lower triangle."""
    lines = filled_lines(read_text(path))[0]
    if len(lines) < 2 or not lines[0].as_py().isdecimal():
        raise ValueError(f"{path} does not start with the number of items, as PHYLIP files do")
    n, (cells, line_starts) = int(lines[0].as_py()), cells_of(lines[1:])
    first = int(line_starts[1]) - 1  # how many distances the first item has: 0 or 1 in a triangle
    is_triangle = first < 2
    if len(cells) - n != (n * (n - 1) // 2 + n * first if is_triangle else n * n):
        raise ValueError(
            f"{path} has neither a square matrix nor a lower triangle of {n} items,"
            " each with a name that has no spaces"
        )
    sizes = np.arange(n) + first if is_triangle else np.full(n, n)
    # A long row may be wrapped over several lines, so the names are found by counting cells.
    names = np.cumsum(sizes + 1) - sizes - 1
    values = parse_numbers(cells.take(np.delete(np.arange(len(cells)), names)), lambda _: str(path))
    if first == 1:  # drop the diagonal, which ends each row
        values = np.delete(values, sizes.cumsum() - 1)
    matrix = from_triangle(values, n) if is_triangle else values.reshape(n, n)
    ids = cells.take(names).to_pandas()
    if len(unknown := np.argwhere(matrix <= -1)):
        one, other = unknown[0]
        raise ValueError(
            f"{path}: {ids[one]!r} and {ids[other]!r} have the distance {matrix[one, other]:g},"
            " which PHYLIP writes for an infinite one; put a large distance in its place, or"
            " remove one of the two"
        )
    return Points(matrix, True, ids)
