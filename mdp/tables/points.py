"""A table of points or of distances: which columns are ids, and what its numbers are."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.core.labels import label_key
from mdp_problems.distances.features import ON_THE_SPHERE, place_columns

from .columns import NAMES, Table, as_numbers, matching, plain
from .dates import are_dates, parse_times
from .distances import from_pairs
from .frames import as_text, is_text, matches
from .ids import refuse_rounded
from .numbers import NUMBER, TRUTH, is_number, refuse_totals
from .vectors import holds_vectors, vectors_in

NO_IDS = "none"
_LABEL_NAMES = {"", "index", "unnamed0", "name", "label", "title", "sample", "rowname", "rownames"}
_ENDS_IN_ID = re.compile(r"(?i:[\W_]id)$|[a-z]I[dD]$")
_WITH_UNIT = rf"[+-]?[$€£¥]\s?{NUMBER}|{NUMBER}\s?(?:[%$€£¥°]|[a-zµ]{{1,3}})"
_GAP = r"|nan?|n/a|#n/a|<na>|null|none|\\n|[-?]"
_ROUNDING = 1e-5  # of the largest distance; float32 leaves less on the diagonal of 1 − X·Xᵀ
_SAY_WHICH = "give --matrix, or --metric for vectors"


@dataclass
class PointFormat:
    """What the user has said about a table of points."""

    id_column: str | None = None
    coordinates: Sequence[str] = ()
    ignored: Sequence[str] = ()
    are_distances: bool | None = None
    are_pairs: bool = False
    metric: str | None = None
    has_header: bool | None = None
    has_spaces: bool | None = None
    skips_incomplete: bool = False


@dataclass
class Points:
    array: Any  # a row for each item; for Gower's distance, a DataFrame
    are_distances: bool
    ids: pd.Series | None = None
    roles: dict[str, list[Hashable]] = field(default_factory=dict)  # the columns that have each
    metric: str | None = None  # that the columns call for
    rows: Array | None = None  # the table's row for each item, if some were skipped


def names_ids(name: Hashable) -> bool:
    """Whether a column of this name holds ids or labels, even if they are numbers."""
    return plain(name) in {*_LABEL_NAMES, *NAMES["item"]} or bool(_ENDS_IN_ID.search(str(name)))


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
    if layout.are_pairs or (layout.are_distances is not False and _lists_pairs(frame, table.name)):
        name = (matching(frame.columns, "distance", {}) or list(frame))[-1]
        frame[name] = as_numbers(frame[name], partial(where, name), separator)
        matrix = from_pairs(frame)
        roles: dict[str, list[Hashable]] = {
            "pair": list(frame.columns.drop([name])),
            "distance": [name],
        }
        return Points(matrix.to_numpy(), True, matrix.index.to_series(), roles)
    labels, used = _roles(table, frame, layout)
    if layout.metric == "gower":
        used = _features(frame, labels, used, layout)
        labels = [name for name in labels if name not in used]
    id_name, rows = _id_column(frame, labels, layout), None
    if id_name is not None and is_text(frame[id_name]):
        refuse_rounded(frame[id_name], partial(where, id_name))
    could_be_matrix = layout.are_distances is not False and len(used) == len(frame)
    if layout.skips_incomplete:
        if could_be_matrix:
            raise ValueError(f"{table.name} is square; to skip rows of vectors, give --metric too")
        rows = _complete_rows(frame[used], table.name, layout)
        frame, where = frame.iloc[rows], partial(_where_among, rows, where)
    if layout.metric == "gower":
        points = _mixed_points(frame[used], where, separator)
        numbers = points.array.select_dtypes("number").to_numpy()
    else:
        points = _numeric_points(frame, used, table.name, layout, where, separator)
        numbers = points.array
    for name in labels if numbers.size else ():
        refuse_totals(table.name, frame[name].iloc[-1], numbers)
    points.ids, points.rows = None if id_name is None else frame[id_name], rows
    points.roles = {"id": [] if id_name is None else [id_name], **points.roles}
    return points


def _numeric_points(
    frame: pd.DataFrame,
    used: list[Hashable],
    table: str,
    layout: PointFormat,
    where: Callable[[Hashable, int], str],
    separator: str,
) -> Points:
    place = place_columns(used)
    used = place if len(place) == len(used) else used
    if place and not layout.are_distances and layout.metric in (None, *ON_THE_SPHERE):
        if len(used) > 2:
            other = next(name for name in used if name not in place)
            raise ValueError(
                f"{table} has {other!r} beside its latitude and longitude; give"
                f" --coordinates {place[0]} --coordinates {place[1]} for distances on the Earth, or"
                " --metric euclidean or gower to use all columns"
            )
        layout = replace(layout, are_distances=False, metric=ON_THE_SPHERE[0])
    vector_names = [name for name in used if holds_vectors(frame[name])]
    if vector_names and len(used) > 1 and not layout.coordinates:
        raise ValueError(
            f"{table} has vectors in {vector_names[0]!r} and numbers in"
            f" {next(name for name in used if name != vector_names[0])!r};"
            " name the columns to use with --coordinates"
        )
    if not used:
        raise ValueError(f"{table} has no numbers")
    cells, blocks = _with_both_triangles(frame[used]), []
    for name, column in cells.items():
        read = vectors_in if name in vector_names else partial(as_numbers, separator=separator)
        blocks.append(_read_column(read, column, partial(where, name)))
    array = np.column_stack(blocks)
    points = points_of(array, table, False if layout.skips_incomplete else layout.are_distances)
    points.metric = layout.metric
    is_open = layout.are_distances is None and not (layout.coordinates or vector_names)
    if is_open and not points.are_distances and (labels := _label_features(frame, layout)):
        raise ValueError(
            f"{table} has both numbers and labels, such as {labels[0]!r}; give --metric gower"
            " to use them all, or --metric euclidean for the numbers alone"
        )
    points.roles = {"distances" if points.are_distances else "coordinates": used}
    return points


def _read_column(
    read: Callable[..., Array], cells: pd.Series, where: Callable[[int], str]
) -> Array:
    """Its numbers, or an error that names the way on."""
    try:
        numbers = read(cells, where)
        if not np.isnan(numbers).any():
            return numbers
        fault = f"{where(int(np.argwhere(np.isnan(numbers))[0, 0]))}: a number is missing"
    except ValueError as error:
        fault = str(error)
    gaps, way_on = _gaps(cells), "the column out with --ignore"
    if gaps.any() and not gaps.all():
        row, kind = int(gaps.argmax()), "date" if are_dates(cells) else "number"
        fault = f"{where(row)}: {str(cells.iloc[row])!r} is not a {kind}"
        way_on = f"such rows out with --skip-incomplete, or {way_on}"
    raise ValueError(f"{fault}; correct it, or leave {way_on}")


def _gaps(cells: pd.Series) -> Array:
    """Flags for the cells that have no value, or a word for none."""
    is_missing: Array = cells.isna().to_numpy()
    return is_missing | matches(as_text(cells), _GAP) if is_text(cells) else is_missing


def _complete_rows(cells: pd.DataFrame, table: str, layout: PointFormat) -> Array:
    is_complete = np.ones(len(cells), bool)
    for name, column in cells.items():
        if layout.metric == "gower" and _is_words(column) and not are_dates(column):
            continue  # a missing label is a label of its own
        is_complete &= ~_gaps(column)
        if not is_complete.any():
            raise ValueError(f"{table} has no complete row; leave {name!r} out with --ignore")
    return np.flatnonzero(is_complete)


def _where_among(
    rows: Array, where: Callable[[Hashable, int], str], name: Hashable, row: int
) -> str:
    return where(name, rows[row])


def _label_features(frame: pd.DataFrame, layout: PointFormat) -> list[Hashable]:
    """The columns of words that describe the items, as their repeats show, and do not name them."""
    ids = matching(frame.columns, "item", {"item": layout.id_column}) if layout.id_column else []
    return [
        name
        for name, cells in frame.items()
        if name not in ids and not names_ids(name) and _is_words(cells) and not cells.is_unique
    ]


def _features(
    frame: pd.DataFrame, labels: list[Hashable], used: list[Hashable], layout: PointFormat
) -> list[Hashable]:
    """The columns for Gower's distance: numbers, dates and repeated labels."""
    if layout.coordinates:
        return used
    features = [*used, *_label_features(frame, layout)]
    features += [name for name, cells in frame.items() if are_dates(cells)]
    features += [name for name, cells in frame.items() if _is_ranks_or_durations(cells)]
    named_id = labels[:1] if layout.id_column not in (None, NO_IDS) else []
    return [name for name in frame.columns if name in features and name not in named_id]


def _mixed_points(
    frame: pd.DataFrame, where: Callable[[Hashable, int], str], separator: str
) -> Points:
    columns = {
        name: _feature(cells, partial(where, name), separator) for name, cells in frame.items()
    }
    return Points(pd.DataFrame(columns), False, None, {"coordinates": list(frame)}, "gower")


def _is_ranks_or_durations(cells: pd.Series) -> bool:
    return cells.dtype.kind == "m" or bool(getattr(cells.dtype, "ordered", False))


def _feature(cells: pd.Series, where: Callable[[int], str], separator: str) -> Any:
    is_category = isinstance(cells.dtype, pd.CategoricalDtype) and not are_dates(cells)
    if is_category or _is_ranks_or_durations(cells):
        return cells.array  # Gower's distance reads these types itself
    if are_dates(cells):
        return _read_column(_seconds, cells, where)
    if _is_words(cells):
        return as_text(cells).to_pandas().map(label_key).to_numpy()
    return _read_column(partial(as_numbers, separator=separator), cells, where)


def _seconds(dates: pd.Series, _: object) -> Array:
    try:
        times = parse_times(dates, None)
    except ValueError as error:
        cause = str(error).split(";")[0]
        raise ValueError(f"in {dates.name!r}, {cause}; write it like 2024-01-31") from None
    return np.asarray((times - pd.Timestamp(0, tz="UTC")).dt.total_seconds(), float)


def points_of(array: Array, name: str, are_distances: bool | None) -> Points:
    """Tell a matrix from vectors, unless the user has, or it could be either."""
    if are_distances is None:
        if array.ndim == 1:
            raise ValueError(
                f"{name} could be condensed distances or points on a line; give --matrix for"
                " SciPy's order, --lower-triangle for RDKit's, or --metric for points"
            )
        are_distances = array.ndim == 2 and array.shape[0] == array.shape[1]
        if are_distances and not _has_zero_diagonal(array):
            raise ValueError(f"{name} is square, but its diagonal is not zero; {_SAY_WHICH}")
        n = min(array.shape, default=0)
        corners = (array[:n, :n], array[-n:, -n:]) if array.ndim == 2 and n > 2 else ()
        if (
            not are_distances
            and max(array.shape, default=0) <= n + 2
            and any(map(is_matrix, corners))
        ):
            raise ValueError(
                f"{name} is a distance matrix of {n} items with a further row or column, such as"
                " totals or ids; remove that or name it with --id-column, or give --metric"
            )
    if are_distances and array.dtype == float and is_matrix(array) and (array != array.T).any():
        array = (array + array.T) / 2  # text does not say that it was float32
    return Points(array, are_distances)


def is_matrix(array: Array) -> bool:
    if array.ndim != 2 or array.shape[0] != array.shape[1] or not _has_zero_diagonal(array):
        return False
    return bool(np.allclose(array, array.T, rtol=0, atol=_ROUNDING * np.abs(array).max()))


def _has_zero_diagonal(array: Array) -> bool:
    diagonal = np.abs(np.diagonal(array)).max(initial=0)
    return bool(not diagonal or diagonal <= _ROUNDING * np.abs(array).max())


def _roles(
    table: Table, frame: pd.DataFrame, layout: PointFormat
) -> tuple[list[Hashable], list[Hashable]]:
    """The columns that could be ids, the likeliest first, and the columns of numbers."""
    chosen = [table.named(name).name for name in layout.coordinates]
    free = [name for name in frame.columns if name not in chosen]
    labels: list[Hashable] = [name for name in free if _is_words(frame[name])]
    labels.sort(key=lambda name: are_dates(frame[name]))
    if free[:1] == [frame.columns[0]] and free[0] not in labels and is_vocabulary(frame[free[0]]):
        labels.insert(0, free[0])
    if layout.id_column == NO_IDS:
        return [], chosen or [name for name in free if name not in labels]
    named = [table.named(layout.id_column).name] if layout.id_column else []
    named += [*matching(free, "item", {}), *filter(names_ids, free)]
    labels = list(dict.fromkeys([*named, *labels]))
    used = chosen or [name for name in free if name not in labels]
    if not labels and not chosen and len(used) > 1 and len(frame) > 3:
        first = as_text(frame[used[0]])
        if len(used) == len(frame) + 1 and first.to_pylist() == list(map(str, used[1:])):
            return used[:1], used[1:]  # a matrix has its ids both above and beside it
        if _could_be_ids(first, frame[used[1]]):
            raise ValueError(
                f"{table.name}: the first column has rising whole numbers, so it could be ids or a"
                f" coordinate; give --id-column {used[0]!r} or --id-column {NO_IDS}"
            )
    return labels, used


def _id_column(frame: pd.DataFrame, labels: list[Hashable], layout: PointFormat) -> Hashable:
    """The first of the labels that tells all rows apart. One that is called the id need not."""
    if layout.id_column:
        return next(iter(labels), None)
    called_id = [name for name in matching(labels, "item", {}) if plain(name).endswith("id")]
    distinct = [name for name in labels if not as_text(frame[name]).to_pandas().duplicated().any()]
    return next(iter([*called_id, *distinct]), None)


def is_vocabulary(cells: pd.Series) -> bool:
    """Whether the cells are mostly distinct words, among which one such as 2008 is a word too."""
    if not is_text(cells) or not 2 * matches(as_text(cells), NUMBER).sum() < len(cells):
        return False
    words = cells[~matches(as_text(cells), NUMBER) & ~_gaps(cells)]
    return 2 * words.nunique() > len(cells) and _is_words(words)


def _could_be_ids(texts: Any, beside: pd.Series) -> bool:
    if not matches(texts, r"\d{1,18}").all():
        return False
    numbers = np.asarray(texts.cast("int64"))
    is_counting = numbers[0] <= 1 and (np.diff(numbers) == 1).all()
    stands_out = not matches(as_text(beside), r"-?\d+").all()
    return bool(is_counting or ((np.diff(numbers) > 0).all() and stands_out))


def _is_words(cells: pd.Series) -> bool:
    """A column with any number in it is meant to be numbers, so its other cells are errors."""
    if _starts_with_number(cells):
        return False
    filled = cells[~_gaps(cells)]
    if len(filled) and (holds_vectors(filled) or matches(as_text(filled), TRUTH).all()):
        return False
    texts = as_text(cells)
    is_filled = matches(texts, ".+")
    has_units = is_filled.any() and matches(texts, _WITH_UNIT)[is_filled].all()
    return not (has_units or matches(texts, NUMBER).any() or not is_filled.any())


def _starts_with_number(cells: pd.Series) -> bool:
    return cells.dtype.kind in "biuf" or (
        isinstance(first := cells.array[0], str) and is_number(first)
    )


def _lists_pairs(frame: pd.DataFrame, name: str) -> bool:
    """Whether the first two of three columns name the same items."""
    if frame.shape[1] != 3 or len(frame) < 3:
        return False
    one, other = (as_text(frame.iloc[:, column]) for column in (0, 1))
    ids, others = set(one.unique().to_pylist()), set(other.unique().to_pylist())
    n = len(ids | others)
    if len(ids & others) < max(1, n / 2 - 1) or n > len(frame):
        return False
    is_named = any(matching(frame.columns[2:], role, {}) for role in ("distance", "similarity"))
    if is_named or not matches(one, NUMBER).any():
        return True
    if matches(one, r"\d+").all() and len(frame) in (n * (n - 1) // 2, n * (n - 1), n * n):
        if frame.duplicated(list(frame.columns[:2])).any():
            return False
        raise ValueError(
            f"{name} could list pairs with their distances, or points; give --pairs or --metric"
        )
    return False


def _with_both_triangles(cells: pd.DataFrame) -> pd.DataFrame:
    """A square of text in which one triangle is blank, with that filled in from the other."""
    n = len(cells)
    if cells.shape[1] != n or n < 3 or not is_text(cells.iloc[:, 0]):
        return cells
    texts = cells.to_numpy(object)
    blank, below = texts == "", np.tri(n, k=-1, dtype=bool)
    if not (blank[below].all() or blank.T[below].all()):
        return cells
    filled = np.where(blank, np.where(np.eye(n, dtype=bool), "0", texts.T), texts)
    return pd.DataFrame(filled, cells.index, cells.columns)
