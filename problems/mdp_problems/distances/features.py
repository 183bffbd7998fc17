"""Columns that mean something other than plain coordinates, turned into such."""

import re
from collections.abc import Hashable, Sequence
from datetime import date, datetime
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from ..compiling.arrays import Array
from ..compiling.checks import as_list
from .storage import require_finite

ON_THE_SPHERE = "great-circle", "haversine"  # the metric's names
_PLACE_NAMES = r"lat|.*latitude[\W_]*(deg\W*)?", r"lon|lng|long|.*longitude[\W_]*(deg\W*)?"


def place_columns(names: Sequence[Hashable]) -> list[Hashable]:
    """The latitude's and the longitude's, if there is one of each."""
    found = [
        [name for name in names if re.fullmatch(own, str(name).strip(" .").casefold())]
        for own in _PLACE_NAMES
    ]
    return [own[0] for own in found] if all(len(own) == 1 for own in found) else []


def column_names(table: Any) -> list[Hashable]:
    """Of a pandas, Polars or Arrow table. An array has none."""
    return list(getattr(table, "column_names", getattr(table, "columns", ())))


def on_the_sphere(places: Array, names: list[Hashable]) -> Array:
    """Unit vectors, from latitudes and longitudes in degrees, in that order unless named."""
    if places.shape[1] != 2:
        raise ValueError(
            f"great-circle distance needs latitude and longitude, not {places.shape[1]} columns"
        )
    if place_columns(names) == names[::-1] != []:
        places = places[:, ::-1]
    for name, degrees, limit in ("latitude", places[:, 0], 90), ("longitude", places[:, 1], 360):
        if not (is_valid := np.abs(degrees) <= limit).all():
            row = is_valid.argmin()
            raise ValueError(
                f"the {name} in row {row} is {degrees[row]}; give latitude, then longitude,"
                " in degrees"
            )
    latitudes, longitudes = np.radians(places, dtype=np.float64).T
    ring = np.cos(latitudes)
    return np.column_stack(
        [ring * np.cos(longitudes), ring * np.sin(longitudes), np.sin(latitudes)]
    )


def standardized(points: Array) -> Array:
    """Each column with mean 0 and deviation 1, or all 0 if it is constant."""
    require_finite(points)
    centred: Array = (
        points.astype(np.float64) - points[0]
    )  # which leaves a constant column exactly 0
    centred -= centred.mean(axis=0)
    deviations = centred.std(axis=0)
    centred /= np.where(deviations > 0, deviations, 1)
    return centred


def for_gower(tables: list[Any]) -> Array:
    """The tables' rows, with numbers scaled to their range, and labels numbered."""
    cells = np.concatenate([_cells(table) for table in tables])
    first = tables[0]
    names = column_names(first) or list(range(cells.shape[1]))
    kinds = list(getattr(first, "dtypes", [None] * len(names)))
    columns = [
        _encoded(as_list(column), name, str(kind).lower().startswith("categor"))
        for column, name, kind in zip(cells.T, names, kinds, strict=True)
    ]
    return np.column_stack(columns)


def _cells(table: Any) -> Array:
    cells = np.asarray(table, object)
    if cells.ndim not in (1, 2):
        raise ValueError(f"a table must have a row for each item, not the shape {cells.shape}")
    return cells.reshape(len(cells), -1)


def _encoded(cells: list[Any], name: Any, is_labels: bool) -> Array:
    # NaN and pandas' NA are not equal to themselves.
    cells = [cell if str(cell == cell) == "True" else None for cell in cells]
    cells = [_seconds(cell) if isinstance(cell, date) else cell for cell in cells]
    if is_labels or not all(isinstance(cell, Real | Decimal | None) for cell in cells):
        code_of: dict[Any, int] = {}
        return np.array([code_of.setdefault(cell, len(code_of)) for cell in cells], np.float64)
    numbers = np.array(cells, np.float64)
    if not (is_finite := np.isfinite(numbers)).all():
        raise ValueError(f"column {name!r} has no finite number in row {is_finite.argmin()}")
    scaled: Array = (numbers - numbers.min()) / (np.ptp(numbers) or 1)
    return scaled


def _seconds(moment: date) -> float:
    return moment.timestamp() if isinstance(moment, datetime) else 86_400.0 * moment.toordinal()
