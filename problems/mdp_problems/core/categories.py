"""Items' categories as numbers."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..compiling import Kernel
from ..compiling.arrays import Array
from ..compiling.checks import whole_number
from ..compiling.sparse import incidence

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_COLLECTIONS = {set, frozenset, list, tuple}
_NO_LABEL = frozenset({None, ""})
_NO_CATEGORY = _NO_LABEL | {"(no genres listed)", "unknown"}  # as in MovieLens


@dataclass(slots=True)
class Categories:
    """Item i has the categories `codes[starts[i]:starts[i + 1]]`, which index `labels`."""

    starts: Array
    codes: Array
    labels: list[Hashable]
    count: int  # in the whole catalogue, which may have more than these items do

    @classmethod
    def of(
        cls, categories: Any, count: int | None = None, voids: frozenset[Any] = _NO_CATEGORY
    ) -> "Categories":
        """From a collection of labels, text joined by `|`, one label or None for each item.

        A two-dimensional array of zeros and ones has a column for each category.
        """
        groups = _label_groups(categories)
        code_of: dict[Hashable, int] = defaultdict(itertools.count().__next__)
        try:
            codes = _as_array([code_of[label] for group in groups for label in group])
        except TypeError as error:
            raise ValueError(f"a category must be text or a number: {error}") from None
        starts, labels = np.add.accumulate(_as_array([0, *map(len, groups)])), list(code_of)
        if void := _void_labels(code_of, voids):
            is_real = np.ones(len(labels), bool)
            is_real[[code_of[label] for label in void]] = False
            kept, labels = is_real[codes], list(itertools.compress(labels, is_real.tolist()))
            starts, codes = np.append(0, kept.cumsum())[starts], is_real.cumsum()[codes[kept]] - 1
        if count is not None and whole_number("n_categories", count) < len(labels):
            raise ValueError(f"n_categories is {count}, but the items have {len(labels)}")
        return cls(starts, codes, labels, count or len(labels))

    @classmethod
    def of_groups(cls, labels: Any) -> "Categories":
        """The same for a quota, where "unknown" is a label like any other."""
        return cls.of(labels, voids=_NO_LABEL).distinct()

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> set[Hashable]:
        return {self.labels[code] for code in self.codes[self.starts[row] : self.starts[row + 1]]}

    @property
    def sizes(self) -> Array:
        sizes: Array = self.starts[1:] - self.starts[:-1]
        return sizes

    def distinct(self) -> "Categories":
        """Without the labels that an item has twice."""
        starts, codes = self.starts.copy(), self.codes.copy()
        _drop_repeats(starts, codes, np.zeros(len(self.labels), np.int64))
        return Categories(starts, codes[: starts[-1]], self.labels, self.count)

    def matrix(self, spare_rows: int = 0) -> "csr_array":
        """Items × labels, 1 where an item has a label, and then some empty rows."""
        owners = np.repeat(np.arange(len(self)), self.sizes)
        return incidence(owners, self.codes, (len(self) + spare_rows, len(self.labels)))

    def take(self, rows: Array) -> "Categories":
        """The categories of these rows, in this order."""
        sizes = self.sizes[rows]
        starts = np.append(0, sizes.cumsum())
        entries = np.arange(starts[-1]) + np.repeat(self.starts[rows] - starts[:-1], sizes)
        return Categories(starts, self.codes[entries], self.labels, self.count)

    def merged(self, owners: Array, count: int) -> "Categories":
        """`count` rows, each with the categories of all the rows that it owns."""
        entry_owners = np.repeat(owners, self.sizes)
        starts = np.append(0, np.bincount(entry_owners, minlength=count).cumsum())
        codes = self.codes[entry_owners.argsort(kind="stable")]
        return Categories(starts, codes, self.labels, self.count)


@Kernel
def _drop_repeats(starts: Array, codes: Array, seen_in: Array) -> None:
    kept = first = 0
    for row in range(1, len(starts)):
        for code in codes[first : starts[row]]:
            codes[kept] = code
            kept += seen_in[code] != row
            seen_in[code] = row
        first, starts[row] = starts[row], kept


def _label_groups(categories: Any) -> list[Any]:
    if isinstance(categories, (str, dict, set)) or not hasattr(categories, "__iter__"):
        raise ValueError(f"labels need an entry for each item, not a {type(categories)}")
    if getattr(categories, "ndim", 1) == 2:
        categories = np.asarray(categories)
        if categories.dtype.kind in "biuf" and np.isin(categories, (0, 1)).all():
            return [np.flatnonzero(flags).tolist() for flags in categories]
    groups = categories.tolist() if hasattr(categories, "tolist") else list(categories)
    return groups if _COLLECTIONS.issuperset(map(type, groups)) else list(map(_labels, groups))


def _labels(entry: Any) -> list[Any]:
    if entry is None or type(entry) is int:
        return [] if entry is None else [entry]
    if isinstance(entry, str):
        return [label.strip() for label in entry.split("|")]
    if isinstance(entry, np.ndarray):
        return list(entry.tolist())
    return list(entry) if isinstance(entry, Iterable) else [entry]


def _void_labels(labels: Collection[Any], voids: frozenset[Any]) -> Collection[Any]:
    if {str, int}.issuperset(map(type, labels)):
        return voids.intersection(labels)
    # NaN and pandas' NA are not equal to themselves.
    return {label for label in labels if label in voids or str(label == label) != "True"}


def _as_array(numbers: list[int]) -> Array:
    """By way of bytes if they fit, which saves a tenth of a whole `diversify` call."""
    try:
        return np.frombuffer(bytearray(numbers), np.uint8).astype(np.int64)
    except ValueError:
        return np.array(numbers, np.int64)
