"""From a table to its points or distances. What it leaves in doubt is an error."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.core.labels import label_key
from mdp_problems.distances.features import ON_THE_SPHERE, place_columns

from ..columns import Table, as_numbers, matching
from ..dates import are_dates, parse_times
from ..distances import from_pairs
from ..frames import as_text, is_text
from ..ids import refuse_rounded
from ..numbers import refuse_totals
from ..vectors import holds_vectors, vectors_in
from .matrices import holds_distances, is_matrix, lists_pairs, with_both_triangles
from .roles import (
    PointFormat,
    column_roles,
    gaps_in,
    id_column,
    is_ordinal,
    is_words,
    label_features,
)

__all__ = ["PointFormat", "Points", "points_in", "points_of"]


@dataclass
class Points:
    array: Any  # a row for each item; for Gower's distance, a DataFrame
    are_distances: bool
    ids: pd.Series | None = None
    roles: dict[str, list[Hashable]] = field(default_factory=dict)  # the columns used in each role
    metric: str | None = None  # as given, or as the columns imply
    rows: Array | None = None  # the table's row for each item, if some were skipped


def points_in(
    table: Table, layout: PointFormat, where: Callable[[Hashable, int], str], separator: str = ""
) -> Points:
    """The numbers and the ids. What the table leaves in doubt is an error that names an option.

    Args:
        where: Names a cell, given its column and row, for an error.
        separator: As for `parse_numbers`.
    """
    frame = table.frame.drop(columns=[table.named(name).name for name in layout.ignored])
    if frame.empty:
        raise ValueError(f"{table.name} has no numbers")
    if layout.are_pairs or (layout.are_distances is not False and lists_pairs(frame, table.name)):
        name = (matching(frame.columns, "distance", {}) or list(frame))[-1]
        frame[name] = as_numbers(frame[name], partial(where, name), separator)
        matrix, pair = from_pairs(frame), [own for own in frame if own != name]
        roles: dict[str, list[Hashable]] = {"pair": pair, "distance": [name]}
        return Points(matrix.to_numpy(), True, matrix.index.to_series(), roles)
    labels, used = column_roles(table, frame, layout)
    id_name = id_column(frame, labels, layout)
    if id_name is not None and is_text(frame[id_name]):
        refuse_rounded(frame[id_name], partial(where, id_name))
    rows = _complete_rows(frame[used], table.name, layout) if layout.skips_incomplete else None
    frame = frame if rows is None else frame.iloc[rows]
    read = _Reader(where, separator, rows, layout.allows_gaps)
    if layout.metric == "gower":
        features = pd.DataFrame({name: read.feature(frame[name]) for name in used})
        points = Points(features, False, None, {"coordinates": used}, "gower")
        numbers = features.select_dtypes("number").to_numpy()
    else:
        points = _numeric_points(frame, used, table.name, layout, read)
        numbers = points.array
    if layout.allows_gaps and numbers.dtype.kind == "f":
        numbers = np.nan_to_num(numbers)  # a total leaves the gaps out
    for name in labels if numbers.size else ():
        refuse_totals(table.name, frame[name].iloc[-1], numbers)
    points.ids, points.rows = None if id_name is None else frame[id_name], rows
    points.roles = {"id": [] if id_name is None else [id_name], **points.roles}
    return points


def points_of(array: Array, name: str, are_distances: bool | None) -> Points:
    """An array as distances or as vectors. If `are_distances` is None, its shape decides."""
    if are_distances is None:
        are_distances = holds_distances(array, name)
    if are_distances and array.dtype == float and is_matrix(array) and (array != array.T).any():
        array = (
            array + array.T
        ) / 2  # undo rounding, as in a float32 matrix that was saved as text
    return Points(array, are_distances)


@dataclass
class _Reader:
    """Turns columns into numbers. Its errors name the cell, and the option that gets past it."""

    where: Callable[[Hashable, int], str]
    separator: str
    rows: Array | None  # the table's row for each cell, if some were skipped
    allows_gaps: bool

    def numbers(self, cells: pd.Series, parse: Callable[..., Array] | None = None) -> Array:
        """A gap is NaN, if it is allowed."""
        if not (self.allows_gaps and (gaps := gaps_in(cells)).any()):
            return self.complete_numbers(cells, parse)
        if gaps.all():
            return np.full(len(cells), np.nan)
        rows = np.flatnonzero(~gaps) if self.rows is None else self.rows[~gaps]
        known = replace(self, rows=rows).complete_numbers(cells[~gaps], parse)
        if known.dtype.hasobject:  # fingerprints, which have no place for a NaN
            return self.complete_numbers(cells, parse)
        numbers = np.full((len(cells), *known.shape[1:]), np.nan)
        numbers[~gaps] = known
        return numbers

    def complete_numbers(self, cells: pd.Series, parse: Callable[..., Array] | None) -> Array:
        def where(row: int) -> str:
            return self.where(cells.name, row if self.rows is None else self.rows[row])

        try:
            numbers = parse(cells, where) if parse else as_numbers(cells, where, self.separator)
            if not np.isnan(numbers).any():
                return numbers
            fault = f"{where(int(np.argwhere(np.isnan(numbers))[0, 0]))}: a number is missing"
        except ValueError as error:
            fault = str(error)
        gaps, way_on = gaps_in(cells), "the column out with --ignore"
        if gaps.any() and not gaps.all():
            row, kind = int(gaps.argmax()), "date" if are_dates(cells) else "number"
            fault = f"{where(row)}: {str(cells.iloc[row])!r} is not a {kind}"
            way_on = f"such rows out with --skip-incomplete, or {way_on}"
        raise ValueError(f"{fault}; correct it, or leave {way_on}")

    def feature(self, cells: pd.Series) -> Any:
        """A column as Gower's distance takes it."""
        if are_dates(cells) and not is_ordinal(cells):
            return self.numbers(cells, _seconds)
        if isinstance(cells.dtype, pd.CategoricalDtype) or is_ordinal(cells):
            return cells.array  # Gower's distance reads these types itself
        if is_words(cells):
            labels = as_text(cells).to_pandas().map(label_key).to_numpy()
            return np.where(gaps_in(cells, are_labels=True), "", labels)
        return self.numbers(cells)


def _numeric_points(
    frame: pd.DataFrame, used: list[Hashable], table: str, layout: PointFormat, read: _Reader
) -> Points:
    place, are_distances, metric = place_columns(used), layout.are_distances, layout.metric
    used = place if len(place) == len(used) else used
    if place and not are_distances and metric in (None, *ON_THE_SPHERE):
        if len(used) > 2:
            other = next(name for name in used if name not in place)
            raise ValueError(
                f"{table} has {other!r} beside its latitude and longitude; give"
                f" --coordinates {place[0]} --coordinates {place[1]} for distances on the Earth, or"
                " --metric euclidean or gower to use all columns"
            )
        are_distances, metric = False, ON_THE_SPHERE[0]
    vector_names = [name for name in used if holds_vectors(frame[name])]
    if vector_names and len(used) > 1 and not layout.coordinates:
        raise ValueError(
            f"{table} has vectors in {vector_names[0]!r} and numbers in"
            f" {next(name for name in used if name != vector_names[0])!r};"
            " name the columns to use with --coordinates"
        )
    if not used:
        raise ValueError(f"{table} has no numbers")
    blocks = [
        read.numbers(cells, vectors_in if name in vector_names else None)
        for name, cells in with_both_triangles(frame[used]).items()
    ]
    array = np.column_stack(blocks)
    points = points_of(array, table, False if layout.skips_incomplete else are_distances)
    is_in_doubt = are_distances is None and not (layout.coordinates or vector_names)
    if is_in_doubt and not points.are_distances and (labels := label_features(frame, layout)):
        raise ValueError(
            f"{table} has both numbers and labels, such as {labels[0]!r}; give --metric gower"
            " to use them all, or --metric euclidean for the numbers alone"
        )
    points.roles = {"distances" if points.are_distances else "coordinates": used}
    points.metric = metric
    return points


def _complete_rows(cells: pd.DataFrame, table: str, layout: PointFormat) -> Array:
    if layout.are_distances is not False and cells.shape[1] == len(cells):
        raise ValueError(f"{table} is square; to skip rows of vectors, give --metric too")
    is_complete = np.ones(len(cells), bool)
    for name, column in cells.items():
        are_labels = layout.metric == "gower" and is_words(column) and not are_dates(column)
        is_complete &= ~gaps_in(column, are_labels)
        if not is_complete.any():
            raise ValueError(f"{table} has no complete row; leave {name!r} out with --ignore")
    return np.flatnonzero(is_complete)


def _seconds(dates: pd.Series, _: object) -> Array:
    try:
        times = parse_times(dates, None)
    except ValueError as error:
        cause = str(error).split(";")[0]  # the rest names options that `mdp solve` does not have
        raise ValueError(f"in {dates.name!r}, {cause}; write it like 2024-01-31") from None
    return np.asarray((times - pd.Timestamp(0, tz="UTC")).dt.total_seconds(), float)
