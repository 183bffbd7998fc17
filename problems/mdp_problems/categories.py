"""Items' categories as numbers."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from .arrays import Array
from .checks import whole_number

_COLLECTIONS = {set, frozenset, list, tuple}
_NO_CATEGORY = {"", "(no genres listed)", "unknown"}  # the last two are MovieLens's


@dataclass(slots=True)
class Categories:
    """Item i has the categories `codes[starts[i]:starts[i + 1]]`, which index `labels`."""

    starts: Array
    codes: Array
    labels: list[Hashable]
    count: int  # in the whole catalogue, which may have more than these items do

    @classmethod
    def of(cls, categories: Any, count: int | None = None) -> "Categories":
        """From a collection of labels, text joined by `|`, one label or None for each item.

        A two-dimensional array of zeros and ones has a column for each category.
        """
        groups = _label_groups(categories)
        flat = list(chain.from_iterable(groups))
        try:
            code_of = {label: code for code, label in enumerate(dict.fromkeys(flat))}
        except TypeError as error:
            raise ValueError(f"a category must be text or a number: {error}") from None
        if void := {label for label in code_of if _is_void(label)}:
            return cls.of([[x for x in group if x not in void] for group in groups], count)
        if count is not None and whole_number("n_categories", count) < len(code_of):
            raise ValueError(f"n_categories is {count}, but the items have {len(code_of)}")
        starts = np.fromiter(chain((0,), map(len, groups)), np.int64, len(groups) + 1).cumsum()
        codes = np.fromiter(map(code_of.__getitem__, flat), np.int64, len(flat))
        return cls(starts, codes, list(code_of), count or len(code_of))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> set[Hashable]:
        return {self.labels[code] for code in self.codes[self.starts[row] : self.starts[row + 1]]}

    @property
    def sizes(self) -> Array:
        sizes: Array = self.starts[1:] - self.starts[:-1]
        return sizes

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


def _label_groups(categories: Any) -> list[Any]:
    if isinstance(categories, str | dict | set) or not isinstance(categories, Iterable):
        raise ValueError(f"categories needs an entry for each item, not a {type(categories)}")
    if getattr(categories, "ndim", 1) == 2:
        categories = np.asarray(categories)
        if categories.dtype.kind in "biuf" and np.isin(categories, (0, 1)).all():
            return [np.flatnonzero(flags).tolist() for flags in categories]
    groups = categories.tolist() if hasattr(categories, "tolist") else list(categories)
    return groups if set(map(type, groups)) <= _COLLECTIONS else list(map(_labels, groups))


def _labels(entry: Any) -> list[Any]:
    if isinstance(entry, str):
        return [label.strip() for label in entry.split("|")]
    return list(entry) if isinstance(entry, Iterable) else [entry]


def _is_void(label: Any) -> bool:
    if isinstance(label, str):
        return label.lower() in _NO_CATEGORY
    # NaN and pandas' NA are not equal to themselves.
    return label is None or str(label == label) != "True"
