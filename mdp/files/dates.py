"""Dates as people write them."""

import warnings
from contextlib import suppress
from typing import Any

import pandas as pd

_DAY_AND_MONTH = r"^\D*?(\d{1,2})([./-])\s*(\d{1,2})[./-]\s*\d{2}"


def parse_times(texts: "pd.Series[Any]", day_first: bool | None) -> "pd.Series[Any]":
    """Text as numbers or UTC times, which sort as time passes."""
    codes, distinct = texts.factorize()
    spellings = pd.Series(distinct).astype("str").str.normalize("NFKC").str.strip()
    times = _parse(spellings, day_first)
    if times.hasnans:
        raise ValueError(f"the time {spellings[times.isna()].iloc[0]!r} is not a date or a number")
    return times.take(codes)


def _parse(texts: "pd.Series[str]", day_first: bool | None) -> "pd.Series[Any]":
    with suppress(ValueError):
        return pd.to_numeric(texts.str.replace(",", "."))
    with suppress(ValueError):
        return pd.to_datetime(texts, format="ISO8601", utc=True)
    is_numeric = texts.str.match(_DAY_AND_MONTH)
    day_first = _is_day_first(texts[is_numeric], day_first)
    if day_first:  # pandas would apply dayfirst to 2024/01/02 too
        texts = texts.str.replace(
            r"^(\D*?)(\d{1,2})[./-]\s*(\d{1,2})[./-]\s*", r"\1\3/\2/", regex=True
        )
    with warnings.catch_warnings(action="ignore"), suppress(ValueError):
        return pd.to_datetime(texts, utc=True)  # in the first one's format, which is far quicker
    return pd.to_datetime(texts, format="mixed", utc=True, errors="coerce")


def _is_day_first(texts: "pd.Series[str]", given: bool | None) -> bool:
    parts = texts.str.extract(_DAY_AND_MONTH)
    first, second = parts[0].astype(int), parts[2].astype(int)
    day_leads, month_leads = texts[first > 12], texts[second > 12]
    if given is None and len(day_leads) and len(month_leads):
        raise ValueError(f"the dates {day_leads.iloc[0]!r} and {month_leads.iloc[0]!r} disagree")
    if given is not None:
        if len(wrong := month_leads if given else day_leads):
            raise ValueError(
                f"in {wrong.iloc[0]!r}, the {'day' if given else 'month'} is not first"
            )
        return given
    unclear = texts[(first != second) & (parts[1] != ".")]  # with dots, the day is always first
    if len(unclear) and not len(day_leads) and not len(month_leads):
        raise ValueError(
            f"the date {unclear.iloc[0]!r} could have its day or its month first;"
            " say which with day_first= or --day-first / --month-first"
        )
    return not len(month_leads)
