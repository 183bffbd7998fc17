"""The file of `mdp solve`, if it is a table."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mdp_problems.compiling.arrays import Array
from mdp_problems.core.categories import Categories

from ..files.arrays import is_array_file, read_array
from ..files.points import is_phylip, read_phylip, read_point_table
from ..files.tables import Source
from ..tables.columns import Table, as_amounts
from ..tables.distances import from_lower_triangle
from ..tables.points import PointFormat, Points, points_in, points_of
from ..wording import counted
from .messages import described


class Column(NamedTuple):
    """One that a quota or a budget names."""

    source: Source
    cells: Any

    def groups(self) -> Categories:
        return Categories.of_groups(self.cells)

    def amounts(self) -> Array:
        where = partial(self.source.where, self.cells.name)
        return as_amounts(self.cells, where, self.source.separator)


def read_points(
    path: Path, layout: PointFormat, is_triangle: bool, grouped_by: list[str]
) -> tuple[Points, dict[str, Column], str]:
    """The points, the columns that quotas name, and a line on what was read."""
    columns = {}
    if is_array_file(path) or is_phylip(path):
        if (
            grouped_by
            or layout.id_column
            or layout.coordinates
            or layout.ignored
            or layout.are_pairs
        ):
            raise ValueError(f"{path} has no columns to name")
        points = (
            read_phylip(path)
            if is_phylip(path)
            else points_of(read_array(path), str(path), layout.are_distances)
        )
        shape = " × ".join(map(str, points.array.shape))
        size = len(points.array)
        if not points.are_distances and points.array.dtype.kind == "f":
            points = _without_gaps(points.array, path, layout)
        line = f"{path}: {shape} {'distances' if points.are_distances else 'coordinates'}"
    else:
        source = read_point_table(path, layout.has_header, layout.has_spaces)
        table = Table(source.name, source.frame, None)
        layout = replace(layout, ignored=[*layout.ignored, *grouped_by])
        points = points_in(table, layout, source.where, source.separator)
        size = len(source.frame)
        if points.rows is not None:
            source = replace(source, frame=source.frame.iloc[points.rows])
        columns = {x: Column(source, source.frame[table.named(x).name]) for x in grouped_by}
        roles = {**points.roles, "quotas": [table.named(name).name for name in grouped_by]}
        line = described(source.name, size, roles, source.frame)
    if points.rows is not None:
        line += f", skipped {counted(size - len(points.rows), 'incomplete row')}"
    if is_triangle:
        if points.array.size not in points.array.shape:
            raise ValueError("--lower-triangle is for one row or column of distances")
        points = Points(from_lower_triangle(points.array.ravel()), True)
    return points, columns, line


def _without_gaps(vectors: Array, path: Path, layout: PointFormat) -> Points:
    has_gap = np.isnan(vectors).any(axis=tuple(range(1, vectors.ndim)))
    if layout.skips_incomplete:
        return Points(vectors[~has_gap], False, rows=np.flatnonzero(~has_gap))
    if has_gap.any():
        raise ValueError(
            f"{path}, row {has_gap.argmax()}: a number is missing (NaN); correct it, or leave such"
            " rows out with --skip-incomplete"
        )
    return Points(vectors, False)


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
    return read_points(path, own, False, [])[0].array
