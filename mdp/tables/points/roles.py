"""Which columns of a table of points are its ids, and which are its coordinates."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.distances.gaps import WithGaps
from mdp_problems.distances.metrics import METRICS

from ..columns import NAMES, Table, matching, plain
from ..dates import are_dates
from ..frames import as_text, is_text, matches
from ..numbers import NUMBER, TRUTH, is_number
from ..vectors import holds_vectors

_NO_IDS = "none"
_LABEL_NAMES = {"", "index", "unnamed0", "name", "label", "title", "sample", "rowname", "rownames"}
_ENDS_IN_ID = re.compile(r"(?i:[\W_]id)$|[a-z]I[dD]$")
_WITH_UNIT = rf"[+-]?[$€£¥]\s?{NUMBER}|{NUMBER}\s?(?:[%$€£¥°]|[a-zµ]{{1,3}})"
_NO_LABEL = r"|nan?|n/a|#n/a|<na>|null|\\n|\?"
_GAP = f"{_NO_LABEL}|none|-"  # which may well be labels, but are no numbers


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

    @property
    def allows_gaps(self) -> bool:
        """Whether the metric skips a missing value."""
        return self.metric in METRICS and WithGaps in METRICS[self.metric].traits.storages


def names_ids(name: Hashable) -> bool:
    """Whether a column of this name holds ids or labels, even if they are numbers."""
    return plain(name) in {*_LABEL_NAMES, *NAMES["item"]} or bool(_ENDS_IN_ID.search(str(name)))


def column_roles(
    table: Table, frame: pd.DataFrame, layout: PointFormat
) -> tuple[list[Hashable], list[Hashable]]:
    """The columns that could be ids, the likeliest first, and the columns to measure by."""
    chosen = [table.named(name).name for name in layout.coordinates]
    if both := [name for name in chosen if name not in frame]:
        raise ValueError(
            f"{both[0]!r} cannot be one of the --coordinates, since it is ignored or holds a"
            " weight, a budget or a quota"
        )
    free = [name for name in frame.columns if name not in chosen]
    labels: list[Hashable] = [name for name in free if is_words(frame[name])]
    labels.sort(key=lambda name: are_dates(frame[name]))
    if free[:1] == [frame.columns[0]] and free[0] not in labels and is_vocabulary(frame[free[0]]):
        labels.insert(0, free[0])
    has_ids = layout.id_column != _NO_IDS
    named = [table.named(layout.id_column).name] if has_ids and layout.id_column else []
    if has_ids:
        labels = [*named, *matching(free, "item", {}), *filter(names_ids, free), *labels]
    used = chosen or [name for name in free if name not in labels]
    if has_ids and not labels and not chosen and _starts_with_ids(frame, table.name):
        labels, used = used[:1], used[1:]
    if layout.metric == "gower" and not chosen:
        features = [*used, *label_features(frame, layout)]
        features += [x for x, cells in frame.items() if are_dates(cells) or is_ordinal(cells)]
        used = [name for name in frame.columns if name in features and name not in named]
    if layout.metric == "gower":
        labels = [name for name in labels if name not in used]
    return list(dict.fromkeys(labels)) if has_ids else [], used


def _starts_with_ids(numbers: pd.DataFrame, table: str) -> bool:
    """Whether the first column repeats the header, as a matrix's ids do.

    Other rising whole numbers could be ids or a coordinate, which is an error.
    """
    if numbers.shape[1] < 2 or len(numbers) < 4:
        return False
    first = as_text(numbers.iloc[:, 0])
    if numbers.shape[1] == len(numbers) + 1 and first.to_pylist() == [*map(str, numbers)][1:]:
        return True
    if matches(first, r"\d{1,18}").all():
        values = np.asarray(first.cast("int64"))
        is_counting = values[0] <= 1 and (np.diff(values) == 1).all()
        stands_out = not matches(as_text(numbers.iloc[:, 1]), r"-?\d+").all()
        if is_counting or ((np.diff(values) > 0).all() and stands_out):
            raise ValueError(
                f"{table}: the first column has rising whole numbers, so it could be ids or a"
                f" coordinate; give --id-column {next(iter(numbers))!r} or --id-column {_NO_IDS}"
            )
    return False


def id_column(frame: pd.DataFrame, labels: list[Hashable], layout: PointFormat) -> Hashable:
    """The column of ids: one that is called so, or else the first label without repeats."""
    if layout.id_column:
        return next(iter(labels), None)
    called_id = [name for name in matching(labels, "item", {}) if plain(name).endswith("id")]
    distinct = [name for name in labels if not as_text(frame[name]).to_pandas().duplicated().any()]
    return next(iter([*called_id, *distinct]), None)


def label_features(frame: pd.DataFrame, layout: PointFormat) -> list[Hashable]:
    """The columns of words that have repeats, and so describe the items rather than name them."""
    ids = matching(frame.columns, "item", {"item": layout.id_column}) if layout.id_column else []
    return [
        name
        for name, cells in frame.items()
        if name not in ids and not names_ids(name) and is_words(cells) and not cells.is_unique
    ]


def is_vocabulary(cells: pd.Series) -> bool:
    """Whether the cells are mostly distinct words, as in GloVe, where 2008 is a word too."""
    if not is_text(cells) or not 2 * matches(as_text(cells), NUMBER).sum() < len(cells):
        return False
    words = cells[~matches(as_text(cells), NUMBER) & ~gaps_in(cells)]
    return 2 * words.nunique() > len(cells) and is_words(words)


def is_words(cells: pd.Series) -> bool:
    """Whether a column holds words. With even one number, it is a faulty column of numbers."""
    if cells.dtype.kind in "biuf" or (isinstance(top := cells.array[0], str) and is_number(top)):
        return False
    filled = cells[~gaps_in(cells)]
    if len(filled) and (holds_vectors(filled) or matches(as_text(filled), TRUTH).all()):
        return False
    texts = as_text(cells)
    is_filled = matches(texts, ".+")
    has_units = is_filled.any() and matches(texts, _WITH_UNIT)[is_filled].all()
    return not (has_units or matches(texts, NUMBER).any() or not is_filled.any())


def is_ordinal(cells: pd.Series) -> bool:
    """Whether they are durations or ordered categories."""
    return cells.dtype.kind == "m" or bool(getattr(cells.dtype, "ordered", False))


def gaps_in(cells: pd.Series, are_labels: bool = False) -> Array:
    """Flags for the cells that have no value, or a word for none."""
    is_missing: Array = cells.isna().to_numpy()
    words = _NO_LABEL if are_labels else _GAP
    return is_missing | matches(as_text(cells), words) if is_text(cells) else is_missing
