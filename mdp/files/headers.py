"""Whether the first row of a table of points is its header, whose names could be anything."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from mdp_problems.core.labels import NO_CATEGORY, label_key

from ..tables.columns import as_numbers
from ..tables.frames import as_text, matches
from ..tables.numbers import NUMBER, TRUTH, is_number, parse_numbers
from ..tables.points.matrices import is_matrix
from ..tables.points.roles import is_vocabulary, names_ids
from .delimited import Head

_VALUE = re.compile(rf"{NUMBER}|{TRUTH}|[\[(].*", re.IGNORECASE | re.DOTALL)
_SAY_WHICH = "give --header or --no-header"


def with_short_header(head: Head, name: str) -> Head:
    """Start a row earlier if what looked like a title is a header that lacks its first name."""
    rows = [row for row in head.rows[head.start :] if any(row)]
    above = head.rows[head.start - 1] if head.start else []
    if not rows or not any(above) or not any(map(is_number, rows[0])):
        return head
    if any(map(is_number, above)) and all(map(is_number, above[1:])):
        raise ValueError(
            f"{name}, line {head.start}: {len(above)} cells, but the rows below have {head.width}"
        )
    if len(above) != head.width - 1:
        return head
    if len(above) > 1:  # R leaves out the name above its row names
        return replace(head, start=head.start - 1, has_quoted_header=True)
    if head.separator == "," and all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(x)) for x in rows):
        raise ValueError(
            f"{name} could have one column with decimal commas, or a title and two columns;"
            " write decimal points, or name both columns"
        )
    return head


def starts_with_header(cells: pd.DataFrame, head: Head, name: str) -> bool:
    top, below = cells.iloc[0].tolist(), cells.iloc[1:]
    if len(head.rows[head.start]) < head.width or (top[0] and names_ids(top[0])):
        return True
    sample = below.iloc[:20].to_numpy(object).T
    numeric = [at for at, column in enumerate(sample) if any(map(_VALUE.fullmatch, column))]
    if numeric[1:] and numeric[0] == 0 and is_vocabulary(cells.iloc[:, 0]):
        del numeric[0]
    above = [top[at] for at in numeric]
    words = [x for x in above if not _VALUE.fullmatch(x) and label_key(x) not in NO_CATEGORY]
    if not numeric or words:
        if (
            words
            and len(words) < len(above)
            and not _is_monotonic([x for x in above if is_number(x)])
        ):
            raise ValueError(
                f"{name}: line {cells.index[0]} has both words and numbers; {_SAY_WHICH}"
            )
        return len(below) > 0
    # From here on, the first row has no word in any column of numbers.
    if not top[0] and (numeric[0] > 0 or top[1:] == below.iloc[:, 0].tolist()):
        return True
    if not top[0]:
        return _is_counting(top[1 : numeric[-1] + 1])
    body = below.iloc[:, numeric]
    if _is_square_matrix(cells.iloc[:, numeric]):
        return False
    if len(numeric) > 2 and _is_square_matrix(body):
        return True
    has_fractions = not any(
        all(re.fullmatch(r"-?\d+", x) for x in row) for row in sample[numeric].T
    )
    if _is_counting(above) and (len(above) > 2 or has_fractions):  # as pandas numbers columns
        return True
    is_whole = all(x.isdecimal() for x in above)
    stands_out = (
        _is_monotonic(above)
        and len(above) > 1
        and ((is_whole and has_fractions) or _is_far_above(above, body))
    )
    if stands_out or _is_counting(above):
        raise ValueError(
            f"{name}: line {cells.index[0]} could be a header or a point; {_SAY_WHICH}"
        )
    return False


def _is_counting(texts: list[str]) -> bool:
    return texts == list(map(str, range(len(texts))))


def _is_monotonic(texts: list[str]) -> bool:
    """Whether they only rise or only fall, as years or wavelengths do in a header."""
    try:
        steps = np.diff(parse_numbers(pa.array(texts, pa.string()), str))
    except ValueError:
        return False
    return bool((steps > 0).all() or (steps < 0).all())


def _is_far_above(texts: list[str], cells: pd.DataFrame) -> bool:
    numbers = _numbers(cells.iloc[:20])
    return (
        numbers is not None
        and parse_numbers(pa.array(texts), str).min() > 10 * np.abs(numbers).max()
    )


def _is_square_matrix(cells: pd.DataFrame) -> bool:
    """Whether the cells are a square whose top left corner is a distance matrix."""
    numbers = _numbers(cells.iloc[:20, :20]) if len(cells) == cells.shape[1] else None
    return numbers is not None and is_matrix(numbers)


def _numbers(cells: pd.DataFrame) -> np.ndarray | None:
    flat = pd.Series(cells.to_numpy(object).ravel())
    if not len(flat) or not matches(as_text(flat), NUMBER).all():
        return None
    return as_numbers(flat.str.replace(",", "."), str).reshape(cells.shape)
