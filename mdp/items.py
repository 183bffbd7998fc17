"""The items table: ids with their categories or vectors."""

from typing import Any

import pandas as pd

from mdp_problems.arrays import Array
from mdp_problems.categories import Categories
from mdp_problems.measure import Catalogue

from . import columns


class Items:
    """A catalogue, and the way from an id to its row.

    An item on several rows has the categories of them all.
    """

    def __init__(
        self, table: pd.DataFrame, vectors: Any, metric: str, renamed: columns.Renamed
    ) -> None:
        ids = table[columns.find(table.columns, "item", renamed, "items")[1]]
        self.catalogue = Catalogue.of(len(table), None, None, vectors, metric)
        self.ids = pd.Index(ids.to_numpy() if ids.dtype == "category" else ids)
        owners = None
        if not self.ids.is_unique:
            if vectors is not None:
                repeated = self.ids[self.ids.duplicated()].tolist()[0]
                raise ValueError(f"items has several rows, and so vectors, for item {repeated!r}")
            owners, self.ids = self.ids.factorize(use_na_sentinel=False)
        if vectors is None or columns.matching(table.columns, "categories", renamed):
            labels = table[columns.find(table.columns, "categories", renamed, "items")[1]]
            self.catalogue.categories = _categories(labels, owners, len(self.ids))

    def rows_of(self, ids: "pd.Series[Any]") -> Array:
        """Each id's row, or -1."""
        if ids.dtype.kind in "iu":
            return self.ids.get_indexer(pd.Index(ids))
        # Text is slow to look up, so each id is looked up once.
        codes, distinct = ids.factorize()
        rows: Array = self.ids.get_indexer(pd.Index(distinct))[codes]
        return rows

    def no_match_error(self, ids: "pd.Series[Any]") -> ValueError:
        return ValueError(
            f"no candidate is in items: the candidates' ids are {ids.dtype}, such as"
            f" {ids[:3].tolist()}, and the items' are {self.ids.dtype}, such as"
            f" {self.ids[:3].tolist()}"
        )


def _categories(labels: "pd.Series[Any]", owners: Array | None, count: int) -> Categories:
    if labels.dtype == object or labels.dtype.type is list:
        categories = Categories.of(labels)
    else:  # few texts are distinct, and each is split once
        codes, distinct = labels.factorize(use_na_sentinel=False)
        categories = Categories.of(distinct).take(codes)
    return categories if owners is None else categories.merged(owners, count)
