"""Numbers as people write them: 0.5 or 0,5, with or without thousands grouped."""

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mdp_problems.compiling.arrays import Array

from .frames import matches


def _spelling(decimal: str, group: str) -> str:
    decimal, group = re.escape(decimal), f"[{group} '\u2019\u00a0\u202f]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)"
    digits = rf"(?:{whole}(?:{decimal}\d*)?|{decimal}\d+)(?:e[+-]?\d+)?"
    return f"[+\u2212-]?(?:{digits}|inf|infinity|nan)"


_BY_DECIMAL_MARK = {".": _spelling(".", ","), ",": _spelling(",", ".")}
NUMBER = f"(?:{'|'.join(_BY_DECIMAL_MARK.values())})"
_SUMMARY = r"(grand )?totals?:?|sum|summe|gesamt|mean|average"
TRUTH = "true|false|yes|no"


def is_number(text: str) -> bool:
    return re.fullmatch(NUMBER, text, re.IGNORECASE) is not None


def parse_numbers(texts: pa.Array, where: Callable[[int], str], separator: str = "") -> Array:
    """Texts as floats. A column of truth values is ones and zeros.

    Args:
        where: Names the place of a text, given its position, for an error.
        separator: The one between their file's cells, which hints at the decimal mark.
    """
    texts = texts.fill_null("")
    if separator != ";":  # in a file with semicolons, 1.234 may mean 1234
        with suppress(pa.ArrowInvalid):
            return np.asarray(texts.cast(pa.float64()))
    texts = pc.utf8_trim_whitespace(texts)
    if matches(texts[:1], TRUTH).all() and matches(texts, TRUTH).all():
        return matches(texts, "true|yes").astype(float)
    fits = {mark: matches(texts, form) for mark, form in _BY_DECIMAL_MARK.items()}
    mark = max(fits, key=lambda mark: fits[mark].sum())
    if not fits[mark].all():
        row = int(fits[mark].argmin())
        raise ValueError(f"{where(row)}: {texts[row].as_py()[:40]!r} is not a number")
    if fits["."].all() and fits[","].all():
        mark = _decimal_mark(texts, where, separator)
    signed = pc.replace_substring(texts, "\u2212", "-")
    digits = pc.replace_substring_regex(signed, f"[^0-9a-zA-Z+\\-{mark}]", "")
    return np.asarray(pc.replace_substring(digits, ",", ".").cast(pa.float64()))


def names_a_summary(label: object) -> bool:
    return re.fullmatch(_SUMMARY, str(label), re.IGNORECASE) is not None


def refuse_totals(table: str, label: object, numbers: Array) -> None:
    """Refuse a last row that has a label like "Total" and is the others' sum or mean."""
    if len(numbers) < 3 or not names_a_summary(label):
        return
    with np.errstate(all="ignore"):
        summaries = numbers[:-1].sum(axis=0), numbers[:-1].mean(axis=0)
    if any(np.allclose(numbers[-1], summary, rtol=1e-3, atol=0.01) for summary in summaries):
        raise ValueError(f"{table}: the row {label!r} sums up the others; remove it")


def _decimal_mark(texts: pa.Array, where: Callable[[int], str], separator: str) -> str:
    """Decide between 1.234 and 1234 where no value in the column does."""
    mark = "," if matches(texts, ".*,.*").any() else "."
    marked = matches(texts, f".*[{mark}].*")
    if not marked.any() or (mark == "." and separator != ";"):
        return mark
    if marked.all() and mark != separator:
        return mark
    row = int(marked.argmax())
    raise ValueError(
        f"{where(row)}: {texts[row].as_py()!r} could have decimals or thousands;"
        " write thousands without a separator, or add a decimal digit"
    )
