"""Reading tables from Parquet, and from delimited text as people save it."""

import csv
import io
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from ..tables import columns
from ..tables.arrays import from_arrays
from .numbers import parse_numbers
from .parquet import is_parquet, read_parquet
from .runs import is_array_file, read_arrays, read_run
from .text import read_text

SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # lines


def read_table(
    path: Path, roles: Sequence[str], renamed: columns.Renamed, optional: Sequence[str] = ()
) -> pd.DataFrame:
    """A table with a column for each role. In text, only roles that are numbers become numbers."""
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    if is_parquet(path):
        table = columns.as_table(str(path), read_parquet(path))
    elif is_array_file(path):
        table = from_arrays(**read_arrays(path)).rename(columns=renamed)
    else:
        text = read_text(path)
        run = read_run(text, first_lines(text), path) if "user" in roles else None
        if run is None:
            return _read_delimited(text, roles, renamed, optional, path)
        table = run.rename(columns=renamed)
    for choices in roles:
        columns.find(table.columns, choices, renamed, str(path))
    return table


def _read_delimited(
    text: str, roles: Sequence[str], renamed: columns.Renamed, optional: Sequence[str], path: Path
) -> pd.DataFrame:
    line, separator, names = _find_header(text, roles, renamed, path)
    table = columns.as_table(str(path), read_cells(text, line, separator, names, path).iloc[1:])
    present = [*roles, *(role for role in optional if columns.matching(names, role, renamed))]
    for role, name in (columns.find(names, choices, renamed, str(path)) for choices in present):
        if role in ("score", "rank", "rating", "weight"):
            numbers = parse_numbers(table[name], separator, f"{path}, column {name!r}")
            is_count = role == "rank" and (numbers % 1 == 0).all()
            table[name] = numbers.astype("int64") if is_count else numbers
        elif role in ("user", "item") and (table[name] == "").any():
            raise ValueError(f"{path}, line {(table[name] == '').idxmax()}: no {role}")
    return table


def first_lines(text: str) -> list[str]:
    return list(islice(io.StringIO(text[: 2**22], newline=None), _HEADER_WITHIN))


def split_line(line: str, separator: str) -> list[str]:
    cells = next(
        csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True)
    )
    return [cell.strip() for cell in cells]


def _find_header(
    text: str, roles: Sequence[str], renamed: columns.Renamed, path: Path
) -> tuple[int, str, list[str]]:
    """The line, from 0, and the separator under which the most roles have a column."""

    def rating(reading: tuple[int, str, list[str]]) -> tuple[int, bool]:
        found = (
            any(columns.matching(reading[2], role, renamed) for role in choices.split(" or "))
            for choices in roles
        )
        return sum(found), len(reading[2]) > 1

    if not text or text.isspace():
        raise ValueError(f"{path} is empty")
    readings = (
        (number, separator, split_line(line, separator))
        for number, line in enumerate(first_lines(text))
        for separator in SEPARATORS
    )
    tried = []
    for reading in readings:
        if rating(reading) == (len(roles), True):
            return reading
        tried.append(reading)
    best = max(tried, key=rating)
    if not rating(best)[0] and any(map(str.isdecimal, best[2])):
        raise ValueError(f"{path} has no header; add a line that names its {', '.join(roles)}")
    return best


def read_cells(text: str, skip: int, separator: str, names: list[str], path: Path) -> pd.DataFrame:
    """The rows after `skip` lines as text, indexed by line, without the empty ones.

    The first must have the fields that `names` lists. A column with no name and no text is dropped.
    """
    labels = [name or f"column {number}" for number, name in enumerate(names, 1)]
    try:
        cells = pd.read_csv(
            io.StringIO(text, newline=None),
            sep=separator,
            skiprows=skip,
            names=range(len(names) + 1),  # one spare, for a separator that ends each row
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise ValueError(f"{path}: {str(error).rpartition('C error: ')[2]}") from None
    cells.index += skip + 1
    cells = cells.apply(lambda column: column.str.strip())
    filled = cells != ""
    if filled[len(names)].any():
        line = filled[len(names)].idxmax()
        raise ValueError(f"{path}, line {line}: more than the header's {len(names)} fields")
    kept = [number for number, name in enumerate(names) if name or filled[number].any()]
    table: pd.DataFrame = cells.loc[filled.any(axis=1), kept]
    return table.set_axis([labels[number] for number in kept], axis=1)
