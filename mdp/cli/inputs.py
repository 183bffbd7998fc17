"""The files of a re-ranking job, with ids of one kind throughout."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..files.catalogue import (
    folded,
    read_array,
    read_candidates,
    read_items,
    read_pairs,
    with_ids_like,
    with_plain_categories,
)
from ..files.parquet import is_parquet
from ..files.points import read_points
from ..files.tables import read_table
from ..tables.columns import Table, matching
from ..tables.items import items_among
from .constraints import table_in
from .options import renamed_columns


class RerankInputs:
    def __init__(
        self,
        candidates: Path,
        items: Path | None,
        column: list[str] | None,
        separator: str | None,
        heading: pd.DataFrame | None = None,
        scores: Path | None = None,
    ) -> None:
        """A `heading`, a table without rows, stands in for candidates that are not to be read."""
        self.renamed, self.is_text = renamed_columns(column), not is_parquet(items or candidates)
        self.vectors, self.added = None, list[Hashable]()
        if items is None:
            self.candidates = self._self_contained(candidates)
            listed = with_plain_categories(
                self.candidates.copy(), self.renamed, separator, candidates
            )
            self.items = items_among(listed, self.renamed)
            return
        self.candidates = (
            read_candidates(candidates, self.renamed, scores) if heading is None else heading
        )
        if items.suffix.lower() == ".npy":
            self.vectors = read_array(items)
            listed = pd.DataFrame({self.renamed.get("item", "item"): np.arange(len(self.vectors))})
        else:
            listed = read_items(items, self.renamed, False, separator)
        self.items = with_ids_like(listed, self.candidates, "item", self.renamed)

    def _self_contained(self, path: Path) -> pd.DataFrame:
        """Candidates that bring their own categories or vectors. They may be a single list."""
        table = read_table(path, ("item", "score or rank"), self.renamed, ("user", "categories"))
        own = Table(str(path), table, self.renamed)
        if not own.has("categories") and not own.has("vector"):
            raise ValueError(f"{path} has no categories or vectors; name a file of items after it")
        if not own.has("user") and "user" not in self.renamed and own.column("item").is_unique:
            self.added.append("user")
            table["user"] = 0
        return table

    def objective(self, vectors: Path | None, metric: str, history: Path | None) -> dict[str, Any]:
        """Arguments for `rerank`."""
        return {
            "vectors": self._vectors(vectors) if vectors else self.vectors,
            "metric": metric,
            "history": self.pairs(history, "weight") if history else None,
            "columns": self.renamed,
        }

    def pairs(self, path: Path, *optional: str) -> pd.DataFrame:
        return read_pairs(path, self.candidates, self.renamed, *optional)

    def marked(self, values: list[str] | None) -> pd.DataFrame | None:
        if not values:
            return None
        if path := table_in(values):
            table = read_table(path, ("item",), self.renamed, ("user",))
        else:
            known = Table("items", self.items, self.renamed).column("item").astype("str")
            if unknown := set(values).difference(known):
                raise ValueError(
                    f"{min(unknown)!r} is no item; give one id to each option, or a table"
                )
            table = pd.DataFrame({self.renamed.get("item", "item"): values})
        for role in "item", "user":
            if matching(table.columns, role, self.renamed):
                table = with_ids_like(table, self.candidates, role, self.renamed)
        return table

    def labels(self, column: str) -> "pd.Series[Any]":
        labels = Table("items", self.items, self.renamed).named(column)
        return folded(labels) if self.is_text else labels

    def _vectors(self, path: Path) -> Any:
        """In the order of the items, if the file has ids."""
        if not path.exists() and str(path) in self.items:
            return str(path)
        array, ids, _ = read_points(path, None)
        if ids is None:
            return array
        own = Table("items", self.items, self.renamed).column("item").astype("str")
        known = pd.Index(ids).astype("str")
        if not known.is_unique:
            raise ValueError(f"{path} has several rows for item {known[known.duplicated()][0]!r}")
        if ((rows := known.get_indexer(pd.Index(own))) < 0).any():
            raise ValueError(f"{path} has no row for item {own[rows < 0].iloc[0]!r}")
        return array[rows]
