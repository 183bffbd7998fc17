"""The one path from a file to a table."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ..tables.columns import ORDERS, Renamed, Table, as_numbers, matching
from ..tables.frames import as_frame, as_text, matches
from ..tables.ids import refuse_rounded
from ..tables.numbers import NUMBER, names_a_summary, refuse_totals
from .arrays import is_array_file, read_candidate_arrays
from .delimited import Head, Rating, read_cells, sniff
from .documents import arrow_table, json_table
from .parquet import is_parquet, read_parquet
from .runs import read_run
from .text import STANDARD_STREAM, decoded, format_suffix, read_bytes

_NUMERIC_ROLES = {*ORDERS, "rating", "grade", "weight"}
_JSON_START = re.compile(r'\s*(\[\s*[\[{]|\{\s*")')
Roles = Sequence[str | tuple[str, ...]]  # a tuple means the first of its roles that a column has


@dataclass
class Source:
    """A table and the file that it came from. For a text file, its index has the line numbers."""

    name: str
    frame: pd.DataFrame
    separator: str = ""  # empty unless the file is text
    layout: str = ""  # the name of a format without a header

    def where(self, column: Hashable, row: int) -> str:
        place = f"line {self.frame.index[row]}" if self.separator else f"row {row}"
        return f"{self.name}, column {column!r}, {place}"


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_STREAM else str(path)


def read_content(path: Path, rating: Rating) -> tuple[str, pd.DataFrame | str]:
    """A name for messages, and a table if the format stores types, or else the file's text."""
    name, suffix = name_of(path), format_suffix(path)
    if path != STANDARD_STREAM and not path.exists():
        raise ValueError(f"{path} does not exist")
    if is_parquet(path):
        return name, as_frame(name, read_parquet(path))
    data = read_bytes(path)
    if data.startswith((b"PAR1\x15", b"ARROW1\0")) or suffix in (".feather", ".arrow"):
        return name, as_frame(name, arrow_table(data, name))
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")) or suffix == ".xlsx":
        from .workbooks import read_sheet

        return read_sheet(data, name, rating)
    text = decoded(data, name)
    if not text or text.isspace():
        raise ValueError(f"{name} is empty")
    looks_like_json = _JSON_START.match(text) and suffix not in (".csv", ".tsv")
    is_json = looks_like_json or suffix in (".json", ".jsonl", ".ndjson")
    return name, as_frame(name, json_table(text, name)) if is_json else text


def read_table(
    path: Path, roles: Roles, renamed: Renamed, optional: Roles = ()
) -> tuple[Source, dict[str, Hashable]]:
    """A table with a column for each role, and the columns that were found, by role.

    From a text file, only the columns of numeric roles, such as scores, become numbers.
    """

    def rating(names: list[str]) -> int:
        found = [_has(names, role, renamed) for role in (*roles, *optional)]
        return sum(found) + len(optional) * sum(found[: len(roles)])

    name, content = (
        (name_of(path), read_candidate_arrays(path).rename(columns=renamed))
        if is_array_file(path)
        else read_content(path, rating)
    )
    if not isinstance(content, str):
        source = Source(name, content)
    elif run := read_run(content, name, "user" in (*roles, *optional)):
        source = Source(name, run[0].rename(columns=renamed), " ", run[1])
    else:
        head = sniff(content, rating)
        if not head.rating and any(cell.isdecimal() for row in head.rows[:1] for cell in row):
            wanted = ", ".join(_choices(role)[0] for role in roles)
            raise ValueError(f"{name} has no header; add a line that names its {wanted}")
        source = Source(
            name, with_header(read_cells(content, head, name), head, name), head.separator
        )
    table = Table(name, source.frame, renamed)
    present = [role for role in optional if _has(list(table.frame.columns), role, renamed)]
    found = dict(table.find(*_choices(role)) for role in (*roles, *present))
    if source.separator:
        _settle_types(source, found)
    return source, found


def with_header(cells: pd.DataFrame, head: Head, name: str) -> pd.DataFrame:
    """The cells under the names in their first row. A column without name or text is dropped."""
    names, body = cells.iloc[0].tolist(), cells.iloc[1:]
    count = len(head.rows[head.start]) if head.rows else len(names)
    if count < len(names) and (beyond := (body.iloc[:, count:] != "").any(axis=1)).any():
        # R leaves out the name above its row names, and quotes the others.
        if count + 1 < len(names) or not beyond.all() or not head.has_quoted_header:
            raise ValueError(
                f"{name}, line {beyond.idxmax()}: more than the header's {count} fields"
            )
        names = ["", *names[:-1]]
    kept = [at for at, own in enumerate(names) if own or (body.iloc[:, at] != "").any()]
    labels = [names[at] or (f"column {at + 1}" if at else "Unnamed: 0") for at in kept]
    return as_frame(name, body.iloc[:, kept].set_axis(labels, axis=1))


def _settle_types(source: Source, found: dict[str, Hashable]) -> None:
    """Parse a text table's numeric columns in place, and refuse totals and unusable ids."""
    frame = source.frame
    if len(frame) and names_a_summary(frame.iloc[-1, 0]):
        for _, cells in frame.items():
            if matches(as_text(cells), NUMBER).all():
                refuse_totals(source.name, frame.iloc[-1, 0], as_numbers(cells, str))
    for role, name in found.items():
        if role in _NUMERIC_ROLES:
            numbers = as_numbers(frame[name], partial(source.where, name), source.separator)
            is_count = (
                role in ("rank", "grade")
                and (np.abs(numbers) < 2**53).all()
                and not (numbers % 1).any()
            )
            frame[name] = numbers.astype(np.int64) if is_count else numbers
        elif role in ("user", "item"):
            if (blank := frame[name] == "").any():
                raise ValueError(f"{source.name}, line {blank.idxmax()}: no {role}")
            refuse_rounded(frame[name], partial(source.where, name))


def _choices(role: str | tuple[str, ...]) -> tuple[str, ...]:
    return (role,) if isinstance(role, str) else role


def _has(names: Sequence[Hashable], role: str | tuple[str, ...], renamed: Renamed) -> bool:
    return any(matching(names, choice, renamed) for choice in _choices(role))
