"""The items table: ids with their categories or vectors."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.checks import as_list
from mdp_problems.compiling.arrays import Array
from mdp_problems.core.categories import Categories
from mdp_problems.distances.storage import row_count
from mdp_problems.distances.vectors import MetricChoice
from mdp_problems.ranking.lists import MISSING
from mdp_problems.ranking.measure import Catalogue

from .columns import Renamed, Table, as_amounts
from .frames import Frame, as_text, is_text
from .ids import KnownIds, numbered
from .vectors import vectors_in

_QUOTED_TOKENS = re.compile(r"""\s*['"].*['"]\s*""")


@dataclass
class OwnItems:
    """In place of an items table: candidates that have their categories or vectors beside them."""

    candidates: Frame
    labelled_by: list[str]  # the further columns that constraints name


class Items:
    """A catalogue and its ids. An item on several rows has the categories of them all.

    Without a table, the ids are the vectors' row numbers.

    Attributes:
        ids: The id of each row of the catalogue.
        owners: The catalogue's row for each row of the table.
        is_by_user: Whether the catalogue has a row for each user and item, as it does for
            candidates whose rows disagree about an item.
    """

    is_implied = False

    def __init__(
        self,
        frame: Frame,
        renamed: Renamed | None,
        vectors: Any = None,
        metric: MetricChoice = "cosine",
        separator: str | None = None,
        wants_vectors: bool = False,
        allows_gaps: bool = False,
    ) -> None:
        """A column of vectors beside one of categories is read only if it is wanted.

        If it `allows_gaps` in vectors, the caller must use `Catalogue.refuse_gaps`.
        """
        self.wants_vectors = wants_vectors
        own = frame if isinstance(frame, OwnItems) else None
        if frame is None and vectors is not None and not isinstance(vectors, str):
            frame, renamed = pd.DataFrame({"item": np.arange(row_count(vectors))}), None
        self.table = (
            Table("candidates", own.candidates, renamed) if own else Table("items", frame, renamed)
        )
        self.has_categories, self.separator = self.table.has("categories"), separator
        if self.table.column("item").empty:
            raise ValueError(f"{self.table.name} has no rows")
        self.owners, self.ids = numbered(self.table.column("item"))
        self.known, self.is_by_user = KnownIds("item", "items", self.ids), False
        if own and len(self.ids) < len(self.owners):
            self._keep_what_differs(own.labelled_by, self._vector_column(vectors))
        cells = self._vector_column(vectors)
        if (
            not own
            and (cells is not None or vectors is not None)
            and len(self.ids) < len(self.owners)
        ):
            repeated = self.ids[np.bincount(self.owners) > 1].tolist()[0]
            raise ValueError(f"items has several rows, and so vectors, for item {repeated!r}")
        if cells is not None:
            vectors = self.vectors_in(cells)
        self.vectors = vectors
        self.catalogue = Catalogue.of(len(self.ids), None, vectors, metric)
        if not allows_gaps:
            self.catalogue.refuse_gaps(slice(None))
        if self.has_categories:
            self.categories()

    @classmethod
    def implied_by(cls, lists: Table) -> Items:
        """A catalogue of nothing but the ids in a table."""
        if lists.frame.empty:
            raise ValueError(f"{lists.name} has no rows")
        items = cls(pd.DataFrame({"item": numbered(lists.complete("item"))[1]}), None)
        items.is_implied, items.known.table = True, lists.name
        return items

    def categories(self) -> Categories:
        """The items' categories. It is an error if the table has no column for them."""
        if self.catalogue.categories is None:
            cells = self.table.column("categories")
            is_recbole = str(cells.name).endswith(":token_seq") and self.separator is None
            parse = _of_tokens if is_recbole else partial(Categories.of, separator=self.separator)
            self.catalogue.categories = self._by_item(cells, parse)
        return self.catalogue.categories

    def vectors_in(self, cells: pd.Series) -> Array:
        """The vectors in a column of the table, with a row for each item."""
        rows, place = _first_rows(self.owners), f"{self.table.name}, column {cells.name!r}, row"
        return vectors_in(cells.iloc[rows], lambda row: f"{place} {rows[row]}")

    def groups(self, labels: Any) -> Categories:
        """Each item's labels for a quota, from a column's name or the labels of each row."""
        if len(getattr(labels, "shape", ())) == 2:
            rows = Categories.of_groups(labels)
            self._require_one_a_row(len(rows), "a quota", "labels")
            return rows.merged(self.owners, len(self.ids)).distinct()
        column = self._column(labels, "a quota", "labels")
        if self.has_categories and column.equals(self.table.column("categories")):
            return self.categories().distinct()
        return self._by_item(column, Categories.of_groups).distinct()

    def amounts(self, values: Any) -> Array:
        """Each item's amount for a budget, from a column's name or the value of each row."""
        column = self._column(values, "a budget", "values")
        if isinstance(values, np.ndarray):
            column = pd.Series(values)  # in its own type
        name = "value" if column.name is None else column.name

        def cell_in(row: int) -> str:
            return f"the {name} of item {self.ids[[self.owners[row]]].tolist()[0]!r}"

        by_row, by_item = as_amounts(column, cell_in), np.full(len(self.ids), np.nan)
        is_given = ~np.isnan(by_row)
        by_item[self.owners[is_given]] = by_row[is_given]
        if (differs := is_given & (by_item[self.owners] != by_row)).any():
            raise ValueError(f"{cell_in(int(differs.argmax()))} differs between its rows")
        return by_item

    def _column(self, given: Any, rule: str, cells: str) -> pd.Series:
        column = self.table.named(given) if isinstance(given, str) else given
        if not isinstance(column, pd.Series):
            column = pd.Series(as_list(column), dtype=object)
        self._require_one_a_row(len(column), rule, cells)
        return column

    def _require_one_a_row(self, count: int, rule: str, cells: str) -> None:
        if count != len(self.owners):
            raise ValueError(f"items has {len(self.owners)} rows, but {rule} {count} {cells}")

    def matched_rows(self, table: Table) -> Array:
        """The catalogue's row, or `MISSING`, for each item of a table. Some must be found."""
        positions = self.known.match(table.complete("item"), table.name)
        if not self.is_by_user:
            return positions
        return np.append(np.flatnonzero(~self.ids.duplicated()), MISSING)[positions]

    def _vector_column(self, vectors: Any) -> pd.Series | None:
        if isinstance(vectors, str):
            return self.table.named(vectors)
        is_wanted = self.wants_vectors or not self.has_categories
        is_default = vectors is None and is_wanted and self.table.has("vector")
        return self.table.column("vector") if is_default else None

    def _keep_what_differs(self, labelled_by: list[str], vectors: pd.Series | None) -> None:
        """Keep one row for each item, or for each user and item if an item's rows disagree.

        They disagree when, for example, each query numbers its hits from 1.
        """
        names = [*labelled_by, *["categories"] * self.has_categories]
        columns = [*map(self.table.named, names), *([] if vectors is None else [vectors])]
        firsts = _first_rows(self.owners)
        if all(_agrees(cells, firsts, self.owners) for cells in columns):
            self.table.frame, self.owners = self.table.frame.iloc[firsts], np.arange(len(firsts))
            return
        users = numbered(self.table.complete("user"))[0]
        items, self.owners = self.owners, pd.factorize(users * len(self.ids) + self.owners)[0]
        self.ids, self.is_by_user = self.ids[items[_first_rows(self.owners)]], True

    def _by_item(self, labels: pd.Series, parse: Callable[[Any], Categories]) -> Categories:
        codes, distinct = _distinct_cells(labels)  # to split each text once
        parsed = parse(distinct)
        if len(self.ids) == len(labels):
            return parsed.take(codes)
        owners, codes = np.divmod(pd.unique(self.owners * len(distinct) + codes), len(distinct))
        return parsed.take(codes).merged(owners, len(self.ids))


def _of_tokens(cells: Any) -> Categories:
    """RecBole puts spaces between labels, or else lists them in quotes."""
    listed = [
        f"[{cell}]" if isinstance(cell, str) and _QUOTED_TOKENS.fullmatch(cell) else cell
        for cell in cells
    ]
    is_quoted = any(isinstance(cell, str) and cell.startswith(("['", '["')) for cell in listed)
    return Categories.of(listed, "|" if is_quoted else " ")


def groups_in(cells: pd.Series) -> Categories:
    """The labels in each cell, as a quota takes them."""
    codes, distinct = _distinct_cells(cells)
    return Categories.of_groups(distinct).take(codes)


def _first_rows(codes: Array) -> Array:
    """The row where each code first appears. Codes must be numbered in order of appearance."""
    highest = np.maximum.accumulate(codes)
    return np.searchsorted(highest, np.arange(highest[-1] + 1))


def _agrees(cells: pd.Series, firsts: Array, owners: Array) -> bool:
    """Whether each cell equals that in its owner's first row."""
    if isinstance(cells.dtype, pd.StringDtype):  # comparing texts is quicker than numbering them
        texts = as_text(cells)
        return bool(texts.take(firsts).take(owners).equals(texts))
    codes = _distinct_cells(cells)[0]
    return bool((codes[firsts][owners] == codes).all())


def _distinct_cells(cells: pd.Series) -> tuple[Array, Any]:
    """Each cell's position among the distinct cells, and those cells. Lists go by identity."""
    if (cells.dtype != object and cells.dtype.type is not list) or is_text(cells):
        return cells.factorize(use_na_sentinel=False)
    objects = cells.to_numpy(object)
    codes = pd.factorize(np.fromiter(map(id, objects), np.int64, len(objects)))[0]
    return codes, objects[_first_rows(codes)]
