"""Splitting text into lines, which end in LF, CR or both, and lines into cells."""

import re
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mdp_problems.compiling.arrays import Array

_HEAD_LINES = 50


def first_lines(text: str) -> list[str]:
    """The first lines that are not blank: enough to tell a format without splitting the rest."""
    lines = (found[0].strip() for found in re.finditer(r"[^\r\n]+", text))
    return list(islice(filter(None, lines), _HEAD_LINES))


def all_lines(text: str) -> list[str]:
    """Every line, without the spaces around it."""
    return [line.strip() for line in re.split(r"\r\n?|\n", text)]


def filled_lines(text: str) -> tuple[pa.Array, Array]:
    """The lines that are not blank, as an Arrow array, and their line numbers from 1."""
    whole = pa.array([re.sub(r"\r(?!\n)", "\n", text)], pa.large_string())
    lines = pc.utf8_trim_whitespace(pc.split_pattern(whole, "\n").flatten())
    filled = np.flatnonzero(pc.binary_length(lines))
    return lines.take(filled), filled + 1


def cells_of(lines: pa.Array) -> tuple[pa.Array, Array]:
    """Split at spaces. The cells of line i are `cells[starts[i] : starts[i + 1]]`."""
    cells = pc.utf8_split_whitespace(lines)
    return cells.values, cells.offsets.to_numpy()
