"""Items' categories as numbers."""

import itertools
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from ..checks import as_list, column_names
from ..compiling import Kernel
from ..compiling.arrays import Array
from ..compiling.sparse import incidence
from .labels import NO_CATEGORY, NO_LABEL, label_key, labels_of_each, name_in

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(slots=True)
class Categories:
    """Item i has the categories `codes[starts[i]:starts[i + 1]]`, which index `labels`."""

    starts: Array
    codes: Array
    labels: list[Hashable]

    @classmethod
    def of(
        cls,
        categories: Any,
        separator: str | None = None,
        voids: frozenset[str] = NO_CATEGORY,
    ) -> Categories:
        """From a collection of labels, text joined by `|`, one label or None for each item.

        A matrix or table of zeros and ones has a column for each category. Spellings of one label
        are one category, under the first of them.
        """
        groups = _label_groups(categories, separator)
        try:
            codes, labels = _numbered(groups)
        except TypeError:
            try:
                codes, labels = _numbered([map(name_in, group) for group in groups])
            except TypeError as error:
                raise ValueError(f"a category must be text or a number: {error}") from None
        if len(labels) == 2 and _are_rows_of_flags(groups, labels):
            return cls.of(np.array(groups, bool))
        starts = np.add.accumulate(_as_array([0, *map(len, groups)]))
        if not _are_distinct_and_real(frozenset(labels), voids):
            starts, codes, labels = _cleaned(starts, codes, labels, voids)
        return cls(starts, codes, labels)

    @classmethod
    def of_groups(cls, labels: Any) -> Categories:
        """The same for a quota, where "unknown" and "Nike, Inc." are labels like any other."""
        return cls.of(labels, separator="|", voids=NO_LABEL).distinct()

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> set[Hashable]:
        return {self.labels[code] for code in self.codes[self.starts[row] : self.starts[row + 1]]}

    @property
    def sizes(self) -> Array:
        sizes: Array = self.starts[1:] - self.starts[:-1]
        return sizes

    def distinct(self) -> Categories:
        """Without the labels that an item has twice."""
        starts, codes = self.starts.copy(), self.codes.copy()
        _drop_repeats(starts, codes, np.zeros(len(self.labels), np.int64))
        return Categories(starts, codes[: starts[-1]], self.labels)

    def matrix(self, spare_rows: int = 0) -> csr_array:
        """Items × labels, 1 where an item has a label, and then some empty rows."""
        owners = np.repeat(np.arange(len(self)), self.sizes)
        return incidence(owners, self.codes, (len(self) + spare_rows, len(self.labels)))

    def take(self, rows: Array) -> Categories:
        """The categories of these rows, in this order. The row -1 is the last."""
        sizes = self.starts[1:][rows] - self.starts[:-1][rows]
        starts = np.append(0, sizes.cumsum())
        entries = np.arange(starts[-1]) + np.repeat(self.starts[:-1][rows] - starts[:-1], sizes)
        return Categories(starts, self.codes[entries], self.labels)

    def merged(self, owners: Array, count: int) -> Categories:
        """`count` rows, each with the categories of all the rows that it owns."""
        entry_owners = np.repeat(owners, self.sizes)
        starts = np.append(0, np.bincount(entry_owners, minlength=count).cumsum())
        codes = self.codes[entry_owners.argsort(kind="stable")]
        return Categories(starts, codes, self.labels)


@Kernel
def _drop_repeats(starts: Array, codes: Array, seen_in: Array) -> None:
    kept = first = 0
    for row in range(1, len(starts)):
        for code in codes[first : starts[row]]:
            codes[kept] = code
            kept += seen_in[code] != row
            seen_in[code] = row
        first, starts[row] = starts[row], kept


def _label_groups(categories: Any, separator: str | None) -> list[Any]:
    if len(getattr(categories, "shape", ())) == 2:
        if hasattr(categories, "tocsr"):
            return _flagged_columns(categories)
        names, categories = column_names(categories), _as_matrix(categories)
        if categories.dtype.kind in "biuf":
            is_flags = np.isin(categories, (0, 1)).all(axis=0)
            if is_flags.all():
                labels = np.array(names or range(categories.shape[1]), object)
                return [labels[flags != 0].tolist() for flags in categories]
            if names and is_flags.sum() > 1:
                odd = names[is_flags.argmin()]
                raise ValueError(
                    f"the labels are columns of 0 and 1, but the column {odd!r} has other numbers"
                )
    if isinstance(categories, (str, bytes, dict, set)) or not hasattr(categories, "__iter__"):
        raise ValueError(f"labels need an entry for each item, not a {type(categories)}")
    return labels_of_each(as_list(categories), separator)


def _as_matrix(table: Any) -> Array:
    """As numbers if it has nothing else, though its columns differ in type."""
    cells = np.asarray(table)
    is_numbers = cells.dtype == object and set(map(type, cells.flat)) <= {bool, int, float}
    return cells.astype(np.float64) if is_numbers else cells


def _flagged_columns(sparse: Any) -> list[list[int]]:
    rows = sparse.tocsr(copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    if len(others := rows.data[rows.data != 1]):
        raise ValueError(
            f"a sparse matrix of labels must hold 0 and 1, not {others[0]}; pass matrix != 0"
        )
    columns = rows.indices.tolist()
    return [columns[start:end] for start, end in itertools.pairwise(rows.indptr.tolist())]


def _are_rows_of_flags(groups: list[Any], labels: list[Hashable]) -> bool:
    """Whether these are a 0/1 matrix in lists. Only [0, 1] in every row could be two labels."""
    if set(labels) != {0, 1} or not all(isinstance(group, list | tuple) for group in groups):
        return False
    width = len(groups[0])
    is_matrix = width > 1 and all(len(group) == width for group in groups)
    return is_matrix and (width > 2 or any(group != groups[0] for group in groups))


def _numbered(groups: list[Any]) -> tuple[Array, list[Hashable]]:
    code_of: dict[Hashable, int] = defaultdict(itertools.count().__next__)
    return _as_array([code_of[label] for group in groups for label in group]), list(code_of)


@lru_cache(64)  # a service sees the same few labels in call after call
def _are_distinct_and_real(labels: frozenset[Hashable], voids: frozenset[str]) -> bool:
    return len(set(map(label_key, labels)) - voids) == len(labels)


def _cleaned(
    starts: Array, codes: Array, labels: list[Hashable], voids: frozenset[str]
) -> tuple[Array, Array, list[Hashable]]:
    """With one code for all spellings of a label, and without the words for no label."""
    keys = list(map(label_key, labels))
    first_spellings: dict[str, Hashable] = {}
    for key, label in zip(keys, labels, strict=True):
        if key not in voids:
            first_spellings.setdefault(key, label)
    code_of = {key: code for code, key in enumerate(first_spellings)}
    codes = np.array([code_of.get(key, -1) for key in keys], np.int64)[codes]
    kept = codes >= 0
    starts = np.append(0, kept.cumsum())[starts]
    return starts, codes[kept], list(first_spellings.values())


def _as_array(numbers: list[int]) -> Array:
    """By way of bytes if they fit, which saves a tenth of a whole `diversify` call."""
    try:
        return np.frombuffer(bytearray(numbers), np.uint8).astype(np.int64)
    except ValueError:
        return np.array(numbers, np.int64)
