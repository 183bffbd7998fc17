"""Numbers as people write them: 0.5 or 0,5, with or without thousands grouped."""

import re
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa


def _spelling(decimal: str, group: str) -> str:
    decimal, group = re.escape(decimal), f"[{re.escape(group)} '\u00a0\u202f]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)"
    return rf"[+-]?(?:(?:{whole}(?:{decimal}\d*)?|{decimal}\d+)(?:e[+-]?\d+)?|inf|infinity|nan)"


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def parse_numbers(texts: "pd.Series[str]", separator: str, where: str) -> "pd.Series[Any]":
    """A column of text as floats. Its index holds the line numbers, for errors."""
    if separator != ";":  # elsewhere, what a parser takes at once can mean nothing else
        with suppress(ValueError):
            return _as_floats(texts)
    texts = texts.str.replace("\u2212", "-")
    fits = {mark: texts.str.fullmatch(form, case=False) for mark, form in _SPELLINGS.items()}
    mark = max(fits, key=lambda mark: fits[mark].sum())
    if not fits[mark].all():
        line = fits[mark].idxmin()
        raise ValueError(f"{where}, line {line}: {texts.get(line)!r} is not a number")
    if fits["."].all() and fits[","].all():
        mark = _decimal_mark(texts, separator, where)
    digits = texts.str.replace(f"[^0-9a-zA-Z+\\-{mark}]", "", regex=True).str.replace(",", ".")
    return _as_floats(digits)


def _as_floats(texts: "pd.Series[str]") -> "pd.Series[float]":
    return pd.Series(pa.array(texts).cast(pa.float64()).to_numpy(), texts.index)


def _decimal_mark(texts: "pd.Series[str]", separator: str, where: str) -> str:
    """Decide between 1.234 and 1234 where no other value in the column does."""
    mark = "," if texts.str.contains(",", regex=False).any() else "."
    marked = texts.str.contains(mark, regex=False)
    if marked.all() or not marked.any() or (mark == "." and separator != ";"):
        return mark
    line = marked.idxmax()
    raise ValueError(
        f"{where}, line {line}: {texts.get(line)!r} could have decimals or thousands;"
        " write thousands without a separator, or add a decimal digit"
    )
