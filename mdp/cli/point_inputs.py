"""The points that `mdp solve` reads, with the columns that its options name."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.core.categories import Categories

from ..files.arrays import is_array_file
from ..files.points import read_point_file
from ..files.tables import Source
from ..tables.columns import Table, as_amounts
from ..tables.distances import from_lower_triangle
from ..tables.points import PointFormat, Points
from ..wording import counted
from .messages import described


class Column(NamedTuple):
    """A column that a quota, a budget or `--weight` names."""

    source: Source
    cells: Any

    def groups(self) -> Categories:
        return Categories.of_groups(self.cells)

    def amounts(self) -> Array:
        where = partial(self.source.where, self.cells.name)
        return as_amounts(self.cells, where, self.source.separator)

    def weights(self) -> Array:
        weights = self.amounts()
        if not (is_valid := np.isfinite(weights) & (weights >= 0)).all():
            row = int(is_valid.argmin())
            raise ValueError(
                f"{self.source.where(self.cells.name, row)}: a weight must be a number from 0,"
                f" not {str(self.cells.iloc[row])!r}"
            )
        return weights


class PointFile(NamedTuple):
    points: Points
    columns: dict[str, Column]  # by the name that an option gives
    description: str
    table: pd.DataFrame  # with the skipped rows; without columns unless its rows are the items


def read_points(
    path: Path,
    layout: PointFormat,
    is_triangle: bool,
    grouped_by: list[str],
    weight: str | None = None,
) -> PointFile:
    """The points, and the columns that the quotas and the weight name."""
    weighed_by = [] if weight is None else [weight]
    apart = [*grouped_by, *weighed_by]
    points, source = read_point_file(path, replace(layout, ignored=[*layout.ignored, *apart]))
    table, size = Table(source.name, source.frame, None), len(source.frame)
    names = {given: table.named(given).name for given in apart}
    if points.roles:
        roles = points.roles | {
            "quotas": [names[given] for given in grouped_by],
            "weight": [names[given] for given in weighed_by],
        }
        line = described(source.name, size, roles, source.frame)
    else:  # a bare array
        shape = " × ".join(map(str, (size, *points.array.shape[1:])))
        line = f"{path}: {shape} {'distances' if points.are_distances else 'coordinates'}"
    if points.rows is not None:
        source = replace(source, frame=source.frame.iloc[points.rows])
        line += f", skipped {counted(size - len(points.rows), 'incomplete row')}"
    columns = {given: Column(source, source.frame[name]) for given, name in names.items()}
    if is_triangle:
        if points.array.size not in points.array.shape:
            raise ValueError("--lower-triangle is for one row or column of distances")
        points = Points(from_lower_triangle(points.array.ravel()), True)
    is_square = points.array.shape == (size, size) and "pair" not in points.roles
    has_items_as_rows = not points.are_distances or (is_square and not is_triangle)
    if apart and not has_items_as_rows:
        raise ValueError(f"{path} has a row for each distance, so {apart[0]!r} describes no items")
    return PointFile(points, columns, line, table.frame if has_items_as_rows else pd.DataFrame())


def read_existing(path: Path, points: Points, layout: PointFormat) -> Any:
    """Vectors with the columns that `points` has, whatever else their file holds."""
    if points.are_distances:
        raise ValueError("with distances, --existing takes the ids of items among them")
    names = list(map(str, points.roles.get("coordinates", ())))
    is_named = not is_array_file(path) and not any(name.startswith("column ") for name in names)
    own = replace(
        layout,
        id_column=None,
        coordinates=names if is_named else (),
        ignored=(),
        are_distances=False,
    )
    return read_points(path, own, False, []).points.array
