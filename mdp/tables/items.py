"""The items table: ids with their categories or vectors."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.checks import numeric_array
from mdp_problems.core.categories import Categories
from mdp_problems.reranking.lists import MISSING
from mdp_problems.reranking.measure import Catalogue

from .columns import Renamed, Table


class Items:
    """A catalogue and its ids. An item on several rows has the categories of them all.

    Without a table, the ids are the vectors' row numbers.
    """

    def __init__(
        self, frame: object, renamed: Renamed | None, vectors: Any = None, metric: str = "cosine"
    ) -> None:
        if frame is None and np.ndim(vectors):
            frame, renamed = pd.DataFrame({"item": np.arange(np.shape(vectors)[0])}), None
        self.table = table = Table("items", frame, renamed)
        ids, self.has_categories = table.column("item"), table.has("categories")
        if ids.empty:
            raise ValueError("items has no rows")
        if isinstance(vectors, str):
            vectors = _vectors(table.named(vectors))
        elif vectors is None and table.has("vector") and not self.has_categories:
            vectors = _vectors(table.column("vector"))
        self.catalogue = Catalogue.of(len(ids), None, None, vectors, metric)
        self.owners, self.ids = numbered(ids)
        if vectors is not None and len(self.ids) < len(ids):
            repeated = ids[ids.duplicated()].tolist()[0]
            raise ValueError(f"items has several rows, and so vectors, for item {repeated!r}")
        if self.has_categories:
            self.categories()

    def categories(self) -> Categories:
        """The categories, or the error that their column is missing."""
        if self.catalogue.categories is None:
            self.catalogue.categories = self._by_item(
                self.table.column("categories"), Categories.of
            )
        return self.catalogue.categories

    def groups(self, labels: Any) -> Categories:
        """For a quota: from a column's name, or a label for each row of the table."""
        column = self.table.named(labels) if isinstance(labels, str) else labels
        if not isinstance(column, pd.Series):
            column = pd.Series(list(column), dtype=object)
        if len(column) != len(self.owners):
            raise ValueError(f"items has {len(self.owners)} rows, but a quota {len(column)} labels")
        is_categories = self.has_categories and column.name == self.table.name_of("categories")
        return self._by_item(
            column, Categories.of if is_categories else Categories.of_groups
        ).distinct()

    def _by_item(self, labels: "pd.Series[Any]", parse: Callable[[Any], Categories]) -> Categories:
        if labels.dtype == object or labels.dtype.type is list:
            parsed = parse(labels)
        else:
            codes, distinct = labels.factorize(use_na_sentinel=False)  # to split each text once
            parsed = parse(distinct).take(codes)
        return parsed.merged(self.owners, len(self.ids)) if len(self.ids) < len(labels) else parsed

    def matched_rows(self, ids: "pd.Series[Any]") -> Array:
        """Each id's row or `MISSING`, which they must not all be."""
        rows = positions_in(self.ids, ids)
        if not (rows != MISSING).any():
            raise no_match_error("item", ids, "items", self.ids)
        return rows


def numbered(ids: "pd.Series[Any]") -> tuple[Array, pd.Index]:
    """Each id's position among the distinct ones, and those."""
    codes, distinct = ids.factorize(use_na_sentinel=False)
    return codes, pd.Index(np.asarray(distinct) if ids.dtype == "category" else distinct)


def items_among(candidates: object, renamed: Renamed | None) -> pd.DataFrame:
    """An items table from candidates that have their categories or vectors beside them."""
    table = Table("candidates", candidates, renamed)
    return table.frame[~table.column("item").duplicated()]


def positions_in(known: pd.Index, ids: "pd.Series[Any]") -> Array:
    """Where each id is among distinct known ones, or `MISSING`."""
    positions: Array
    if ids.dtype.kind in "iu":
        positions = known.get_indexer(pd.Index(ids))
    elif ids.dtype == known.dtype == "str" and len(ids) >= len(known):
        # Arrow makes no Python object for each text, but hashes the known ones on every call.
        import pyarrow.compute

        found = pyarrow.compute.index_in(pa.array(ids), pa.array(known))
        positions = found.fill_null(MISSING).to_numpy().astype("int64")
    else:
        codes, distinct = ids.factorize()
        positions = known.get_indexer(pd.Index(distinct))[codes]
    return positions


def no_match_error(what: str, ids: "pd.Series[Any]", table: str, known: pd.Index) -> ValueError:
    return ValueError(
        f"no {what} is in {table}: the ids given are {ids.dtype}, such as {ids.iloc[:3].tolist()},"
        f" and those in {table} are {known.dtype}, such as {known[:3].tolist()}"
    )


def _vectors(cells: "pd.Series[Any]") -> Array:
    """From lists of numbers, or text as Python, NumPy or a database prints them."""
    if cells.hasnans:
        raise ValueError(f"items has no {cells.name} in row {cells.isna().argmax()}")
    if cells.dtype == "str":
        cells = cells.str.replace(r"[\[\](){},;|]", " ", regex=True).str.split()
        return numeric_array(f"the column {cells.name!r}", np.array(cells.tolist(), object))
    return numeric_array(f"the column {cells.name!r}", cells.tolist())
