"""The items table: ids with their categories or vectors."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mdp_problems.arrays import Array
from mdp_problems.categories import Categories
from mdp_problems.lists import MISSING
from mdp_problems.measure import Catalogue

from .columns import Renamed, Table


class Items:
    """A catalogue and its ids. An item on several rows has the categories of them all."""

    def __init__(
        self, frame: object, renamed: Renamed | None, vectors: Any = None, metric: str = "cosine"
    ) -> None:
        self.table = Table("items", frame, renamed)
        ids = self.table.column("item")
        self.catalogue = Catalogue.of(len(ids), None, None, vectors, metric)
        owners, distinct = ids.factorize(use_na_sentinel=False)
        self.ids = pd.Index(np.asarray(distinct) if ids.dtype == "category" else distinct)
        if vectors is not None and len(self.ids) < len(ids):
            repeated = ids[ids.duplicated()].tolist()[0]
            raise ValueError(f"items has several rows, and so vectors, for item {repeated!r}")
        self.has_categories = self.table.has("categories")
        if self.has_categories:
            self.catalogue.categories = _categories(self.table.column("categories"))
            if len(self.ids) < len(ids):
                self.catalogue.categories = self.categories().merged(owners, len(self.ids))

    def categories(self) -> Categories:
        """The categories, or the error that their column is missing."""
        if self.catalogue.categories is None:
            self.catalogue.categories = _categories(self.table.column("categories"))
        return self.catalogue.categories

    def matched_rows(self, ids: "pd.Series[Any]") -> Array:
        """Each id's row or `MISSING`, which they must not all be."""
        rows = positions_in(self.ids, ids)
        if not (rows != MISSING).any():
            raise no_match_error("item", ids, "items", self.ids)
        return rows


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
        f"no {what} is in {table}: the ids given are {ids.dtype}, such as {ids[:3].tolist()},"
        f" and those in {table} are {known.dtype}, such as {known[:3].tolist()}"
    )


def _categories(labels: "pd.Series[Any]") -> Categories:
    if labels.dtype == object or labels.dtype.type is list:
        return Categories.of(labels)
    codes, distinct = labels.factorize(use_na_sentinel=False)  # so that each text is split once
    return Categories.of(distinct).take(codes)
