"""Dates and times as people write them."""

import warnings
from contextlib import suppress

import pandas as pd

from .columns import Table, as_numbers, matching
from .frames import as_text, matches
from .ids import numbered

_DAY_AND_MONTH = r"^\D*?(\d{1,2})([./-])\s*(\d{1,2})[./-]\s*(\d{2,4})"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th|\.)?", r"(?:1[6-9]|20)\d\d"
_DATE_FORMS = (
    r"\d{4}[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-]\d{4}",
    r"\d\d?/\d\d?/\d\d|[0-3]\d[.-][0-3]\d[.-]\d\d",
    rf"{_DAY}[ /-]?{_MONTH},?[ /-]?(?:{_YEAR}|\d\d)",
    rf"{_MONTH}[ /-](?:{_DAY},?[ /-])?{_YEAR}|{_MONTH}-\d\d|{_YEAR}[ /-]{_MONTH}(?:[ /-]\d\d?)?",
    rf"{_YEAR}[/-](?:0\d|1[0-2])",
    rf"{_DAY}[ -]\pL{{3,9}}\.?[ -]{_YEAR}",  # a month in another language
)
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_DATE = rf"(?:{_WEEKDAY})?(?:{'|'.join(_DATE_FORMS)})(?:,?[ t]\d\d?:.*)?"
_CLOCK = r"(?:0 days )?\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
_YEAR_LAST = r"^([0-3]?\d)([0-3]\d)((?:19|20)\d\d)$"  # 01022024, perhaps without its first zero
_SAY_FORMAT = "give time_format= or --time-format, such as"
_END_OF_DAY = 240_000  # no hour, second of the day or HHMMSS is higher


def times_in(table: Table, day_first: bool | None, form: str | None) -> pd.Series:
    """Each row's time. A time of day goes with the date in another column, if there is one."""
    cells = table.complete("time")
    others = table.frame.columns.drop([cells.name])
    dates = matching(others, "time", {}) or matching(others, "time", {"time": "day"})
    if not dates or (clock := _time_of_day(cells)) is None:
        return parse_times(cells, day_first, form)
    days = Table(table.name, table.frame, {"time": dates[0]}).complete("time")
    times = parse_times(days, day_first, form)
    # Dates that are numbers count days, to which the time of day adds less than one.
    offsets = clock if times.dtype.kind == "M" else clock.dt.total_seconds() / 10**6
    return times + offsets


def are_dates(cells: pd.Series) -> bool:
    """Whether most of a column's cells look like dates, whatever its name."""
    if cells.dtype.kind in "Mbiuf":
        return cells.dtype.kind == "M"
    texts = as_text(cells)
    return bool(2 * matches(texts, _DATE).sum() > matches(texts, ".+").sum())


def parse_times(cells: pd.Series, day_first: bool | None, form: str | None = None) -> pd.Series:
    """Numbers or UTC times, which sort as time passes.

    Args:
        form: The format of the texts, as for `strptime`.
    """
    if cells.dtype.kind == "M":
        return pd.to_datetime(cells, utc=True).reset_index(drop=True)
    could_be_dates = cells.dtype.kind in "iu" and (cells.between(10**6, 10**8).all() or form)
    if cells.dtype.kind in "iufm" and not could_be_dates:
        return cells.reset_index(drop=True)
    codes, distinct = numbered(cells)
    texts = as_text(distinct).to_pandas().str.normalize("NFKC").str.strip()
    if form:
        times = pd.to_datetime(texts, format=form, utc=True, errors="coerce")
    else:
        times = _parse(texts, day_first)
    if times.hasnans:
        expected = f"of the form {form!r}" if form else "a date or a number"
        raise ValueError(f"the time {texts[times.isna()].iloc[0]!r} is not {expected}")
    in_rows: pd.Series = times.take(codes).reset_index(drop=True)
    return in_rows


def _time_of_day(cells: pd.Series) -> pd.Series | None:
    """The time since midnight, or None if the cells are not times of day."""
    if cells.dtype.kind == "M":
        return None
    codes, distinct = numbered(cells)
    texts = as_text(distinct)
    if matches(texts, _CLOCK).all():
        clocks = "1970-01-01 " + texts.to_pandas().str.removeprefix("0 days ")
        since_midnight = pd.to_datetime(clocks, format="mixed") - pd.Timestamp(0)
    elif (
        matches(texts, r"\d{1,6}").all()
        and (numbers := texts.cast("int64").to_pandas()).max() <= _END_OF_DAY
    ):
        since_midnight = pd.to_timedelta(numbers, "ms")  # any small unit keeps their order
    else:
        return None
    in_rows: pd.Series = since_midnight.take(codes).reset_index(drop=True)
    return in_rows


def _parse(texts: pd.Series, day_first: bool | None) -> pd.Series:
    spelt = as_text(texts)
    if matches(spelt, _YEAR_LAST).all():
        texts = texts.str.replace(_YEAR_LAST, r"\1/\2/\3", regex=True)
    elif matches(spelt, r"(?:19|20)\d\d[01]\d[0-3]\d").all():
        return pd.to_datetime(texts, format="%Y%m%d", utc=True, errors="coerce")
    elif matches(spelt, r"[0-3]\d[0-3]\d\d\d").all() and matches(spelt, "0[1-9].*").any():
        raise ValueError(f"the date {texts.iloc[0]!r} could be in any order; {_SAY_FORMAT} %d%m%y")
    elif matches(spelt, r"-?\d{1,19}").all():  # as floats, nanoseconds would lose digits
        return pd.to_numeric(texts)
    else:
        with suppress(ValueError):
            return pd.Series(as_numbers(texts, str))
    if not matches(spelt, _DAY_AND_MONTH + ".*").any():
        with suppress(ValueError):
            return pd.to_datetime(texts, format="ISO8601", utc=True)
    if _is_day_first(texts[texts.str.match(_DAY_AND_MONTH)], day_first):
        # pandas' own dayfirst would apply to 2024/01/02 too.
        day_and_month = r"^(\D*?)(\d{1,2})[./-]\s*(\d{1,2})[./-]\s*"
        texts = texts.str.replace(day_and_month, r"\1\3/\2/", regex=True)
    with warnings.catch_warnings(action="ignore"), suppress(ValueError):
        return pd.to_datetime(texts, utc=True)  # far quicker, if all have one format
    return pd.to_datetime(texts, format="mixed", utc=True, errors="coerce")


def _is_day_first(texts: pd.Series, given: bool | None) -> bool:
    parts = texts.str.extract(_DAY_AND_MONTH)
    first, mark, second, last = parts[0].astype(int), parts[1], parts[2].astype(int), parts[3]
    day_leads, month_leads = texts[first > 12], texts[second > 12]
    if given is not None:
        if len(wrong := month_leads if given else day_leads):
            raise ValueError(
                f"in {wrong.iloc[0]!r}, the {'day' if given else 'month'} is not first"
            )
        return given
    if len(day_leads) and len(month_leads):
        raise ValueError(f"the dates {day_leads.iloc[0]!r} and {month_leads.iloc[0]!r} disagree")
    could_end_in_days = len(texts) and not len(month_leads) and (last.astype(int) <= 31).all()
    # With dashes the year often leads; with other marks, a log has fewer years than days.
    if could_end_in_days and ((mark == "-").any() or first.nunique() < last.nunique()):
        raise ValueError(
            f"the date {texts.iloc[0]!r} could have its year first or last; {_SAY_FORMAT} %y-%m-%d"
        )
    unclear = texts[(first != second) & (mark != ".")]  # with dots, the day is before the month
    if len(unclear) and not len(day_leads) and not len(month_leads):
        raise ValueError(
            f"the date {unclear.iloc[0]!r} could have its day or its month first;"
            " say which with day_first= or --day-first / --month-first"
        )
    return not len(month_leads)
