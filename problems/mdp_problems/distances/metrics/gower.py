"""Gower's distance, for tables of numbers, times and labels."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from ...checks import as_list, column_names
from ...compiling import compiled
from ...compiling.arrays import Array
from ...core.labels import label_key
from ..gaps import WithGaps, is_missing
from ..metric import Traits, vectorised
from .hamming import Hamming


@compiled
class Gower(Hamming):
    """The mean over columns that hold numbers scaled to 0..1, or whole numbers for labels."""

    traits = Traits(
        ("gower",), (WithGaps,), highest=2.0, stretch=2.0, is_negative_type=True, has_unit=False
    )

    @classmethod
    def prepared(cls, tables: list[Any], name: str) -> Array:
        """The tables' rows, with numbers and ranks scaled to their range, and labels numbered."""
        first, *others = map(_columns, tables)
        for columns in others:
            if len(columns) != len(first):
                raise ValueError(
                    f"the table has {len(first)} columns, but the existing items {len(columns)}"
                )
        names = column_names(tables[0]) or range(len(first))
        parts = zip(names, first, *others, strict=True)
        return np.column_stack([_encoded(own, columns) for own, *columns in parts])

    @vectorised
    def term(self, one: float, other: float) -> float:
        smallest: float = np.minimum(abs(one - other), 1.0)
        return smallest


def _columns(table: Any) -> list[Any]:
    """Those of pandas, Polars and Arrow keep their types."""
    if names := column_names(table):
        is_pandas = hasattr(table, "iloc")  # whose names may repeat
        return [table.iloc[:, at] if is_pandas else table[name] for at, name in enumerate(names)]
    if _type_name(table):
        return [table]
    cells = np.asarray(table, object)
    if cells.ndim not in (1, 2):
        raise ValueError(f"a table must have a row for each item, not the shape {cells.shape}")
    return list(cells.reshape(len(cells), -1).T)


def _type_name(column: Any) -> str:
    """That of a column of pandas, Polars or Arrow. Anything else has none."""
    if hasattr(column, "to_pylist"):
        return str(column.type)
    return str(column.dtype).lower() if hasattr(column, "to_list") else ""


def _ranked_levels(column: Any) -> list[Any] | None:
    """The categories from lowest to highest, if they have an order."""
    kind = _type_name(column)
    if kind.startswith("dictionary") and "ordered=1" in kind:
        import pyarrow as pa

        whole = column if hasattr(column, "to_pylist") else pa.array(column)
        return as_list(
            pa.chunked_array(getattr(whole, "chunks", [whole])).combine_chunks().dictionary
        )
    if kind.startswith("enum") or (kind == "category" and column.dtype.ordered):
        return as_list(column.dtype.categories)
    return None


def _encoded(name: Any, parts: list[Any]) -> Array:
    """One column, from its part in each table. The first part's type counts. A gap is NaN."""
    cells = [cell for part in parts for cell in as_list(part)]
    rows = [row for row, cell in enumerate(cells) if not is_missing(cell)]
    column = np.full(len(cells), np.nan)
    if rows:
        column[rows] = _known_values(name, parts[0], [cells[row] for row in rows], rows)
    return column


def _known_values(name: Any, typed: Any, cells: list[Any], rows: list[int]) -> Array:
    if (levels := _ranked_levels(typed)) is not None:
        return _scaled_ranks(name, cells, levels)
    cells = list(map(_times_in_seconds, cells))
    is_labels = _type_name(typed).startswith(("categor", "dictionary"))
    if is_labels or not all(isinstance(cell, Real | Decimal) for cell in cells):
        code_of: dict[str, int] = {}
        return np.array([code_of.setdefault(label_key(x), len(code_of)) for x in cells], np.float64)
    numbers = np.array(cells, np.float64)
    if not (is_finite := np.isfinite(numbers)).all():
        raise ValueError(f"column {name!r} has no finite number in row {rows[is_finite.argmin()]}")
    return _scaled(numbers)


def _scaled_ranks(name: Any, cells: list[Any], levels: list[Any]) -> Array:
    rank_of = {label_key(level): rank for rank, level in enumerate(levels)}
    rank_of |= {level: rank for rank, level in enumerate(levels)}  # "a" and "A" may be two levels
    ranks = np.empty(len(cells))
    for row, cell in enumerate(cells):
        key = cell if cell in rank_of else label_key(cell)
        if key not in rank_of:
            raise ValueError(f"{cell!r} is none of the ordered categories of column {name!r}")
        ranks[row] = rank_of[key]
    return _scaled(ranks)


def _scaled(numbers: Array) -> Array:
    scaled: Array = (numbers - numbers.min()) / (np.ptp(numbers) or 1)
    return scaled


def _times_in_seconds(cell: Any) -> Any:
    if isinstance(cell, date):
        return cell.timestamp() if isinstance(cell, datetime) else 86_400.0 * cell.toordinal()
    if isinstance(cell, time):
        return 3600 * cell.hour + 60 * cell.minute + cell.second + cell.microsecond / 1e6
    if isinstance(cell, np.datetime64):
        cell = cell - np.datetime64(0, "s")
    if isinstance(cell, np.timedelta64):
        return cell / np.timedelta64(1, "s")
    return cell.total_seconds() if isinstance(cell, timedelta) else cell
