"""Splitting text into lines, and lines into the cells between their spaces."""

import re
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mdp_problems.compiling.arrays import Array

_HEAD_LINES = 50


def first_lines(text: str) -> list[str]:
    """Enough of `filled_lines` to tell a format by, without the cost of splitting the rest."""
    lines = (found[0].strip() for found in re.finditer(r"[^\r\n]+", text))
    return list(islice(filter(None, lines), _HEAD_LINES))


def all_lines(text: str) -> pa.Array:
    """Without the spaces around them. A line ends in LF, CR or both."""
    whole = pa.array([re.sub(r"\r(?!\n)", "\n", text)], pa.large_string())
    return pc.utf8_trim_whitespace(pc.split_pattern(whole, "\n").flatten())


def filled_lines(text: str) -> tuple[pa.Array, Array]:
    """The lines that are not blank, and their numbers from 1."""
    lines = all_lines(text)
    filled = np.flatnonzero(pc.binary_length(lines))
    return lines.take(filled), filled + 1


def cells_of(lines: pa.Array) -> tuple[pa.Array, Array]:
    """The cells of all lines in one array, and where each line's start, followed by their count."""
    cells = pc.utf8_split_whitespace(lines)
    return cells.values, cells.offsets.to_numpy()
