"""The points that `mdp solve` reads, with the columns that its constraints name."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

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
    """A column that a quota or a budget names."""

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
    points, source = read_point_file(path, replace(layout, ignored=[*layout.ignored, *grouped_by]))
    table, size = Table(source.name, source.frame, None), len(source.frame)
    names = {given: table.named(given).name for given in grouped_by}
    if points.roles:
        roles = {**points.roles, "quotas": list(names.values())}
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
    return points, columns, line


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
