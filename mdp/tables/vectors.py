"""A column with a whole vector in each cell."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from mdp_problems.checks import numeric_array
from mdp_problems.compiling.arrays import Array
from mdp_problems.distances.fingerprints import is_fingerprint

from .frames import as_text, is_text, matches
from .numbers import NUMBER, is_number, parse_numbers

_BITS = "[01]{8,}"
_PRINTED = (
    rf"(?:array|tensor)?[\[({{]+\s*(?:np\.\w+\()?{NUMBER}.*|{NUMBER}(?:[\s,;|]+{NUMBER}){{2,}}"
)
_AROUND_NUMBERS = r"np\.\w+|array|tensor|dtype=[\w.]+|[\[\](){},;|]"


def holds_vectors(cells: pd.Series) -> bool:
    if not is_text(cells):
        sample = [] if cells.dtype.kind != "O" else cells.dropna().iloc[:1].tolist()
        return bool(np.ndim(sample) == 2 and np.asarray(sample).dtype.kind in "biuf")
    if isinstance(first := cells.array[0], str) and "." in first and is_number(first):
        return False  # a quick way out, since a table may have thousands of columns of numbers
    texts = as_text(cells.iloc[:100])
    is_printed = matches(texts, _PRINTED) & ~matches(texts, NUMBER)
    return bool(is_printed.all()) or _are_bit_strings(texts)


def vectors_in(cells: pd.Series, where: Callable[[int], str]) -> Array:
    """A matrix from arrays, bit strings, or text as Python, NumPy or a database prints a list.

    RDKit's fingerprints stay as they are, since a sparse one may have billions of columns.

    Args:
        where: Names a cell, given its position, for an error.
    """
    if cells.hasnans:
        raise ValueError(f"{where(int(cells.isna().argmax()))}: the vector is missing")
    if len(cells) and is_fingerprint(cells.iloc[0]):
        return cells.to_numpy(object)
    if not is_text(cells):
        return numeric_array(f"the column {cells.name!r}", cells.to_numpy(object))
    texts = as_text(cells)
    if _are_bit_strings(texts):
        bits = np.frombuffer("".join(texts.to_pylist()).encode(), np.uint8) - np.uint8(ord("0"))
        return bits.reshape(len(texts), -1)
    bare = pc.utf8_trim_whitespace(pc.replace_substring_regex(texts, _AROUND_NUMBERS, " "))
    fields = pc.utf8_split_whitespace(bare)
    sizes = np.diff(fields.offsets.to_numpy())
    if len(uneven := np.flatnonzero(sizes != sizes[0])):
        row = int(uneven[0])
        raise ValueError(f"{where(row)}: {sizes[row]} numbers, but the first vector has {sizes[0]}")
    numbers = parse_numbers(fields.flatten(), lambda entry: where(entry // sizes[0]))
    return numbers.reshape(len(texts), -1)


def _are_bit_strings(texts: Any) -> bool:
    """Whether all are 0s and 1s of one length. Short ones count only if some start with 0."""
    if len(pc.binary_length(texts).unique()) != 1 or not matches(texts, "[01]{2,}").all():
        return False
    return bool(matches(texts, f"{_BITS}|0.*").any())
