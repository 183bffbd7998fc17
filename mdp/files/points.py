"""The one path from a file to points or distances."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..tables.columns import Table
from ..tables.points import PointFormat, Points, points_in, points_of
from .arrays import is_array_file, read_array
from .delimited import read_cells, sniff
from .headers import starts_with_header, with_short_header
from .phylip import is_phylip, read_phylip
from .spaced import is_spaced, with_tabs
from .tables import Source, read_content, with_header


def read_point_file(path: Path, layout: PointFormat) -> tuple[Points, Source]:
    """The points, and the table that they came from, which has no columns for an array file."""
    if not (is_array_file(path) or is_phylip(path)):
        source = read_point_table(path, layout.has_header, layout.has_spaces)
        table = Table(source.name, source.frame, None)
        return points_in(table, layout, source.where, source.separator), source
    if layout.id_column or layout.coordinates or layout.ignored or layout.are_pairs:
        raise ValueError(f"{path} has no columns to name")
    if is_phylip(path):
        points = read_phylip(path)
    else:
        points = points_of(read_array(path), str(path), layout.are_distances)
    source = Source(str(path), pd.DataFrame(index=range(len(points.array))))
    if not points.are_distances and points.array.dtype.kind == "f":
        has_gap = np.isnan(points.array).any(axis=tuple(range(1, points.array.ndim)))
        if layout.skips_incomplete:
            points.array, points.rows = points.array[~has_gap], np.flatnonzero(~has_gap)
        elif has_gap.any() and not layout.allows_gaps:
            raise ValueError(
                f"{path}, row {has_gap.argmax()}: a number is missing (NaN); correct it, or leave"
                " such rows out with --skip-incomplete"
            )
    return points, source


def read_point_table(path: Path, has_header: bool | None, has_spaces: bool | None = None) -> Source:
    """A table whose columns may have any names, or none. An option that is None is detected."""
    name, content = read_content(path, lambda _: 0)
    if not isinstance(content, str):
        return Source(name, content)
    if has_spaces is None:
        has_spaces = is_spaced(content, name)
    if has_spaces:
        content = with_tabs(content)
    head = with_short_header(sniff(content, lambda _: 0), name)
    cells = read_cells(content, head, name)
    if cells.empty:
        raise ValueError(f"{name} has no numbers")
    if has_header is None:
        has_header = starts_with_header(cells, head, name)
    if has_header:
        return Source(name, with_header(cells, head, name), head.separator)
    cells = cells.loc[:, (cells != "").any()]
    names = [f"column {int(position) + 1}" for position in cells.columns]
    return Source(name, cells.set_axis(names, axis=1), head.separator)
