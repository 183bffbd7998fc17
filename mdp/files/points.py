"""Reading a distance matrix, or a table of vectors, with the items' labels if it has them."""

import re
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.checks import numeric_array

from ..tables import columns
from .catalogue import folded, read_array
from .numbers import parse_numbers
from .parquet import is_parquet, read_parquet
from .tables import first_lines, read_cells, split_line
from .text import read_text

_NUMERIC = re.compile("(?i)[+\u2212-]?" + r"(?:[\d.,']*\d[\d.,]*(?:e[+-]?\d+)?|nan|inf)")
_LABEL_NAMES = {"", "index", "name", "label", "title"}
_NO_LABELS = "none"
_SAY_WHICH = "give --matrix, or --metric for vectors"


def is_table(path: Path) -> bool:
    """Whether a file is for `read_points`, and not in an MDPLIB layout."""
    return is_parquet(path) or bool({".npy", ".csv", ".tsv"} & set(map(str.lower, path.suffixes)))


def read_points(
    path: Path, label_column: str | None, grouped_by: Sequence[str] = ()
) -> tuple[Array, list[Any] | None, dict[str, Any]]:
    """The numbers, a row for each item; the labels; and the columns named in `grouped_by`."""
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    if path.suffix.lower() == ".npy":
        if grouped_by:
            raise ValueError(f"{path} has no columns for quotas to name")
        return read_array(path), None, {}
    separator = None
    if is_parquet(path):
        table = columns.as_table(str(path), read_parquet(path))
    else:
        table, separator = _read_text_table(path)
    groups = {name: columns.Table(str(path), table, None).named(name) for name in grouped_by}
    table = table.drop(columns=[cells.name for cells in groups.values()])
    if separator:
        groups = {name: folded(cells) for name, cells in groups.items()}
    labelled_by = _label_columns(table, label_column, path)
    labels = table[labelled_by[0]].tolist() if labelled_by else None
    blocks = [
        parse_numbers(cells, separator, f"{path}, column {name!r}")
        if separator
        else numeric_array(f"column {name!r}", cells.tolist() if cells.dtype == object else cells)
        for name, cells in table.drop(columns=labelled_by).items()
    ]
    if not blocks or table.empty:
        raise ValueError(f"{path} has no numbers")
    return np.column_stack(blocks), labels, groups


def is_distance_matrix(array: Array, path: Path) -> bool:
    """Tell a matrix from vectors, unless it could be either."""
    if array.ndim != 2 or array.shape[0] != array.shape[1]:
        if array.ndim == 1:
            raise ValueError(
                f"{path} could be condensed distances or points on a line; {_SAY_WHICH}"
            )
        return False
    if np.diagonal(array).any():
        raise ValueError(f"{path} is square, but its diagonal is not zero; {_SAY_WHICH}")
    return True


def _read_text_table(path: Path) -> tuple[pd.DataFrame, str]:
    text = read_text(path)
    lines = first_lines(text)
    if not any(map(_NUMERIC.search, lines)):
        raise ValueError(f"{path} has no numbers")

    def widths(separator: str) -> list[int]:
        rows = (split_line(line, separator) for line in lines)
        return [len(row) for row in rows if len(row) > 1 and any(map(_NUMERIC.fullmatch, row))]

    # Of equally good separators the first wins, since in "1,5;2,5" the comma is a decimal mark.
    separator = max("\t;|,", key=lambda separator: len(widths(separator)))
    width = statistics.mode(widths(separator) or [1])
    rows = {number: split_line(line, separator) for number, line in enumerate(lines)}
    rows = {number: row for number, row in rows.items() if len(row) == width and any(row)}
    # A title that a spreadsheet saved is padded with empty cells.
    start = next((n for n, row in rows.items() if any(row[1:]) or _NUMERIC.fullmatch(row[0])), 0)
    cells = read_cells(text, start, separator, [""] * width, path)
    if cells.empty:
        raise ValueError(f"{path} has no numbers, or a quotation mark that is never closed")
    if not _starts_with_header(cells):
        return cells, separator
    names = [name or "index" for name in cells.iloc[0]]
    return columns.as_table(str(path), cells.iloc[1:].set_axis(names, axis=1)), separator


def _starts_with_header(cells: pd.DataFrame) -> bool:
    first, second = cells.iloc[0].tolist(), cells.iloc[min(1, len(cells) - 1)].tolist()
    under = [top for top, below in zip(first, second, strict=True) if _NUMERIC.fullmatch(below)]
    if not any(map(_NUMERIC.fullmatch, under)) or first[0].casefold() in {
        *_LABEL_NAMES,
        *columns.NAMES["item"],
    }:
        return True
    # pandas numbers the columns that have no names.
    is_counting = first == [str(number) for number in range(len(first))]
    return is_counting and (len(cells) == len(first) + 1 or not all(map(str.isdigit, second)))


def _label_columns(table: pd.DataFrame, named: str | None, path: Path) -> list[Any]:
    """The columns that are not coordinates: ids by their name, and text."""
    if named == _NO_LABELS:
        return []
    renamed = {"item": named} if named else {}
    ids = columns.matching(table.columns, "item", renamed)
    if named and not ids:
        raise ValueError(
            f"{path} has no column {named!r}; its columns are {list(table.columns)[:9]}"
        )
    ids += [name for name in table.columns if str(name).casefold() in _LABEL_NAMES]
    ids += [name for name, cells in table.items() if _is_text(cells)]
    first = table.iloc[:, 0]
    for start in (0, 1) if not ids and len(table) > 3 and table.shape[1] > 1 else ():
        if (first.astype("str") == np.arange(start, start + len(table)).astype(str)).all():
            raise ValueError(
                f"{path}: the first column counts the rows, so it could be ids or a coordinate;"
                f" give --id-column {first.name!r} or --id-column {_NO_LABELS}"
            )
    return list(dict.fromkeys(ids))


def _is_text(cells: "pd.Series[Any]") -> bool:
    if cells.dtype.kind in "biuf" or cells.dtype == object:
        return False
    return not any(_NUMERIC.fullmatch(str(cell)) for cell in cells)
