"""Delimited text as people save it, and as we write it so that it reads back the same."""

import csv
import io
import re
import statistics
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ..tables.frames import as_text, matches
from ..tables.numbers import NUMBER, is_number

# Of equally good separators the first wins, since in "1,5;2,5" the comma is a decimal mark.
_SEPARATORS = "\t;,|"
_HEAD_ROWS, _HEAD_CHARACTERS = 50, 2**22
_LONGEST_ROW = 2**24  # bytes
# Text that a spreadsheet would run as a formula. Writing adds an apostrophe and reading drops one,
# so it also matches behind apostrophes. Plain ids such as "-a1" and "@ann" do not match.
_FORMULA = r"'*\s*(?:=|[+\-@].*[(|!*/^&=+$]).*"
Rating = Callable[[list[str]], int]  # how much a row looks like the header that is wanted


@dataclass
class Head:
    """The first rows of a text, split at one separator."""

    separator: str
    rows: list[list[str]]
    start: int  # the first row that is neither a title nor blank
    rating: int  # how much that row looks like the wanted header
    width: int  # the number of cells in most rows from the start on
    regular_rows: int  # how many rows have that width
    has_quoted_header: bool


def sniff(text: str, rating: Rating) -> Head:
    """Choose the separator that gives the best header, and then the most rows of one width."""
    if len(text) > _HEAD_CHARACTERS:  # cut it at the end of a line
        text = text[: max(text.rfind("\n", 0, _HEAD_CHARACTERS), 0) or _HEAD_CHARACTERS]
    heads = [_head(text, separator, rating) for separator in _SEPARATORS]
    return max(heads, key=lambda head: (head.rating, head.regular_rows))


def _head(text: str, separator: str, rating: Rating) -> Head:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # stop at a cell that is too long for the csv module
        rows.extend(islice(_rows(text, separator), _HEAD_ROWS))
    filled = {number: row for number, row in enumerate(rows) if any(row)}
    ratings = {number: rating(row) for number, row in filled.items()}
    if best := max(ratings.values(), default=0):
        start = next(number for number in filled if ratings[number] == best)
        width = len(rows[start])
    else:
        width = statistics.mode([len(row) for row in reversed(filled.values())] or [1])
        # A title that a spreadsheet saved is padded with empty cells.
        is_cells = (len(x) == width and (any(x[1:]) or width == 1 or is_number(x[0])) for x in rows)
        start = next(
            (number for number, flag in enumerate(is_cells) if flag and number in filled), 0
        )
    widths = [len(row) for number, row in filled.items() if number >= start]
    regular_rows = widths.count(width) if width > 1 else 0
    width = max(width, statistics.mode(widths or [1]))
    is_quoted = "".join(islice(io.StringIO(text, newline=""), start, start + 1)).startswith('"')
    return Head(separator, rows, start, best, width, regular_rows, is_quoted)


def _rows(text: str, separator: str) -> Any:
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return ([cell.strip() for cell in row] for row in rows)


def read_cells(text: str, head: Head, name: str) -> pd.DataFrame:
    """The rows from the head's start on, as text and indexed by line, without the empty ones.

    Spaces around a cell are dropped, unless they are inside its quotes.
    """
    text = _with_stray_quotes_as_text(text, head, name)
    columns = _columns(text, head, name)
    trimmed = [pc.utf8_trim_whitespace(column) for column in columns]
    if '"' in text and not all(map(pa.ChunkedArray.equals, columns, trimmed, strict=True)):
        trimmed = _columns(_without_padding(text, head.separator), head, name)
    is_filled = np.zeros(len(trimmed[0]), bool)
    for column in trimmed:
        is_filled |= pc.binary_length(column).to_numpy() > 0
    if is_filled[-1]:  # an open quote has swallowed the empty row that `_columns` adds
        raise ValueError(f"{name}, line {len(is_filled)}: a quotation mark is never closed")
    is_filled[: head.start] = False
    rows = np.flatnonzero(is_filled)
    table = pa.table(list(map(_unguarded, trimmed)), list(map(str, range(len(trimmed)))))
    is_unbroken = len(rows) and rows[-1] - rows[0] == len(rows) - 1
    cells: pd.DataFrame = (
        table[rows[0] : rows[-1] + 1] if is_unbroken else table.take(rows)
    ).to_pandas()
    return cells.set_axis(rows + 1)


def _with_stray_quotes_as_text(text: str, head: Head, name: str) -> str:
    """A cell that merely starts with a quotation mark must not swallow the rows below it.

    Programs often write tabs without any quoting, so there the mark is text. Elsewhere it is an
    error. A quoted header shows that the writer did quote.
    """
    separator = re.escape(head.separator)
    if head.has_quoted_header or head.width < 2 or '"' not in text:
        return text
    row_marks = r"\t\n" if head.separator == "\t" else r"\n"
    suspect = rf'(?:^|[{separator}\n])"(?:[^"]|"")*?[{row_marks}]'
    if not pc.match_substring_regex(pa.scalar(text, pa.large_string()), suspect).as_py():
        return text
    quoted = re.compile(rf'(?<![^{separator}\r\n])"(?:[^"]++|"")*+"?')
    bare = re.compile(rf"[^{separator}\r\n]*")
    pieces, copied, position = [], 0, 0
    while cell := quoted.search(text, position):
        start, position = cell.span()
        if not re.search(f"[{row_marks}]", cell[0]) or not _spans_whole_rows(
            text, start, position, head
        ):
            continue
        if head.separator != "\t":
            line = text.count("\n", 0, start) + 1
            raise ValueError(
                f"{name}, line {line}: a quotation mark is never closed in its row, and would"
                " swallow the rows below; remove it, or quote the cell and double the mark"
            )
        position = next(bare.finditer(text, start)).end()
        pieces += [text[copied:start], '"', text[start:position].replace('"', '""'), '"']
        copied = position
    return "".join([*pieces, text[copied:]])


def _spans_whole_rows(text: str, start: int, end: int, head: Head) -> bool:
    """Whether each line that a quoted cell touches would be a row by itself."""
    first, last = text.rfind("\n", 0, start) + 1, text.find("\n", end)
    lines = text[first : last if last >= 0 else None].split("\n")
    rows = [line.split(head.separator) for line in lines if line.strip()]
    if any(len(row) != head.width for row in rows):
        return False
    # Prose has commas too, so it takes a column of numbers to tell rows from it.
    columns = zip(*rows, strict=True)
    return head.separator == "\t" or any(all(is_number(x.strip()) for x in own) for own in columns)


def _columns(text: str, head: Head, name: str) -> list[pa.ChunkedArray]:
    """The cells by column. Short rows are padded, and an empty row is added at the end."""
    uneven: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    names = list(map(str, range(head.width)))
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(text.encode() + b"\n\n"),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=_LONGEST_ROW),
            arrow_csv.ParseOptions(
                delimiter=head.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
        if uneven:
            rows = [_filled_up(row, number, head, name) for number, row in uneven.items()]
            even = np.delete(np.arange(len(table) + len(rows)), list(uneven))
            added = pa.table(list(map(list, zip(*rows, strict=True))), schema=table.schema)
            order = np.append(even, list(uneven)).argsort(kind="stable")
            table = pa.concat_tables([table, added]).take(order)
    except (pa.ArrowInvalid, csv.Error) as error:
        raise ValueError(f"{name} cannot be read as a table: {error}") from None
    return list(table.columns)


def _filled_up(text: str, number: int, head: Head, name: str) -> list[str]:
    reader = csv.reader([text], delimiter=head.separator, skipinitialspace=True)
    cells = next(reader, []) if number >= head.start else []
    if any(map(str.strip, cells[head.width :])):
        raise ValueError(f"{name}, line {number + 1}: more than the header's {head.width} fields")
    return (cells + [""] * head.width)[: head.width]


def _without_padding(text: str, separator: str) -> str:
    space = r"[ \x{a0}]*" if separator == "\t" else r"[ \t\x{a0}]*"
    cell = rf'{space}("(?:[^"]|"")*"|[^{separator}\r\n]*?){space}([{separator}\r\n])'
    whole = pa.array([text + "\n"], pa.large_string())
    return str(pc.replace_substring_regex(whole, cell, r"\1\2")[0].as_py())


def _unguarded(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Drop the apostrophe that `delimited_lines` puts before a formula."""
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    is_guarded = matches(cells, f"'{_FORMULA}") & ~matches(cells, f"'{NUMBER}")
    return pc.if_else(is_guarded, pc.utf8_slice_codeunits(cells, 1), cells)


def delimited_lines(table: pd.DataFrame, separator: str, with_header: bool) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which reading drops."""
    columns = [_written(cells, separator) for _, cells in table.items()]
    between = pa.scalar(separator, pa.large_string())
    lines = pc.binary_join_element_wise(*columns, between).to_pylist()
    if with_header:
        names = _written(pd.Series(table.columns, dtype=object), _SEPARATORS).to_pylist()
        if not names[0].startswith('"') and any("\n" in line for line in lines):
            names[0] = f'"{names[0]}"'  # a quoted header tells our reader to trust all quotes
        lines.insert(0, separator.join(names))
    return "\n".join([*lines, ""])


def _written(cells: pd.Series, separators: str) -> pa.Array:
    if cells.dtype == object:  # NumPy would shorten a long array with "..."
        values = [x.tolist() if isinstance(x, np.ndarray) else x for x in cells]
        cells = pd.Series(values, dtype=object)
    texts = as_text(cells).fill_null("")
    if cells.dtype.kind != "O":
        return texts
    is_formula = matches(texts, _FORMULA)
    if is_formula.any():
        guarded = pc.utf8_replace_slice(texts, 0, 0, "'")
        texts = pc.if_else(is_formula & ~matches(texts, NUMBER), guarded, texts)
    needs_quotes = matches(texts, rf'.*["\p{{Cc}}{re.escape(separators)}].*|\pZ.*|.*\pZ')
    if needs_quotes.any():
        quoted = pc.replace_substring_regex(
            pc.replace_substring(texts, '"', '""'), "(?s)^.+$", r'"\0"'
        )
        texts = pc.if_else(needs_quotes, quoted, texts)
    return texts
