"""The files of a re-ranking job."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

import pandas as pd

from mdp import Budget

from ..files.arrays import is_array_file
from ..files.parquet import ParquetSource, is_parquet
from ..planning.limits import as_exposures, columns_named_by
from ..reranking.candidates import ONLY_USER, is_one_list
from ..reranking.options import RerankOptions
from ..reranking.rule_columns import labels_in
from ..tables.arrays import from_arrays
from ..tables.columns import ORDERS, Table
from ..tables.items import Items
from .inputs import Inputs
from .messages import typed
from .named_items import located
from .options import CategoryReadingArgs, Texts


class RerankInputs(Inputs):
    """The candidates with their items, vectors and history.

    `asked` has the options of `mdp rerank`, as far as they are known before any file is read. The
    other verbs leave it out, and their candidates are always read whole.

    Attributes:
        candidates: Without rows if `streams`: then they are still to be read from Parquet.
        catalogue: The items, or None if the candidates have their own categories or vectors.
        shared: The options of `rerank` that come from files.
        added: The columns that were added to the candidates, and that the output leaves out.
    """

    def __init__(
        self,
        reading: CategoryReadingArgs,
        paths: dict[str, Path | None],
        asked: RerankOptions | None = None,
    ) -> None:
        super().__init__(reading, **paths)
        self._asked = asked or RerankOptions()
        self.further_columns = self._asked.further_columns
        _, limits = columns_named_by(as_exposures(self._asked.exposure))
        self.summed = [x.column for x in self._asked.rules if isinstance(x, Budget)] + limits
        self._order = () if "query" in self.paths else (ORDERS,)  # a query replaces the scores
        self.added: list[Hashable] = []
        self.catalogue: pd.DataFrame | None = None
        has_items = "items" in self.paths
        self.streams = asked is not None and has_items and is_parquet(self.paths["candidates"])
        self.candidates = self._with_users(
            self._candidates() if has_items else self._self_contained()
        )
        if has_items:
            self.catalogue, vectors = self.items()
        else:
            first_rows = self._first_rows()
            vectors = self.vectors(first_rows)
            if "vectors" in self.paths and not isinstance(vectors, str):
                self.catalogue = self._without_grouped(first_rows)
        self.shared: dict[str, Any] = {
            "vectors": vectors,
            "history": self.pairs("history", "weight"),
            "columns": self.renamed,
            "category_separator": reading.category_separator,
        }

    def _candidates(self) -> pd.DataFrame:
        if "scores" in self.paths:
            arrays = self.array("candidates"), self.array("scores")
            return from_arrays(*arrays).rename(columns=self.renamed)
        if self.streams:
            source = ParquetSource(self.paths["candidates"])
            heading = Table(str(source.path), source.heading(), self.renamed)
            self.streams = heading.has("user") or "user" in self.renamed  # one list is read whole
        if not self.streams:
            return self.table("candidates", ("item", *self._order), ("user", "rank"))
        found = dict(heading.find(*roles) for roles in (("user",), ("item",), *self._order))
        self.note(heading.name, source.rows, found, heading.frame)
        return heading.frame

    def _self_contained(self) -> pd.DataFrame:
        """Read candidates that bring their own categories or vectors."""
        optional = "user", "rank", "categories", "vector"
        frame = self.table("candidates", ("item", *self._order), optional)
        own = Table(str(self.paths["candidates"]), frame, self.renamed)
        is_bare = not (own.has("categories") or own.has("vector") or "vectors" in self.paths)
        asked = self._asked
        needs_none = asked.has_rules or asked.include or asked.exclude or asked.diversity == 0
        if is_bare and not needs_none:
            raise ValueError(
                f"{own.name} has no categories or vectors; name a file of items after it"
            )
        return frame

    def _with_users(self, frame: pd.DataFrame) -> pd.DataFrame:
        own = Table(str(self.paths["candidates"]), frame, self.renamed)
        # Without a file of items, any other column may describe the items.
        known = self.further_columns if "items" in self.paths else frame.columns
        if not is_one_list(own, "query" in self.paths, known):
            return frame
        self.added.append("user")
        self._lines.append("one list")
        return frame.assign(user=ONLY_USER)

    def _first_rows(self) -> pd.DataFrame:
        ids = Table("candidates", self.candidates, self.renamed).column("item")
        return self.candidates[~ids.duplicated().to_numpy()]

    def _without_grouped(self, items: pd.DataFrame) -> pd.DataFrame:
        """Drop the constraints' columns, which the candidates have and may vary by user."""
        table = Table("items", items, self.renamed)
        grouped = {table.named(rule.column).name for rule in self._asked.rules}
        kept = {table.name_of(role) for role in ("item", "categories") if table.has(role)}
        return items.drop(columns=list(grouped - kept))

    def _items_table(self) -> pd.DataFrame:
        return self.candidates if self.catalogue is None else self.catalogue

    def query(self) -> Any:
        if "query" not in self.paths:
            return None
        if is_array_file(self.paths["query"]):
            return self.array("query")
        return self.table("query", ("vector",), ("user",))

    def marked(self, argument: str, values: Texts) -> Any:
        """The value of `existing=`, `include=` or `exclude=`, from a file or from typed ids."""
        if argument in self.paths:
            table = self.table(argument, ("item",), ("user",))
            marks = Table(argument, table, self.renamed)
            if self.added and not marks.has("user"):  # one list, so no other column names users
                return table[[marks.name_of(role) for role in ("item", "rank") if marks.has(role)]]
            return table
        if not values:
            return None
        ids = pd.Series(list(map(typed, values)))
        items = Table("items", self._items_table(), self.renamed).column("item")
        _, _, rows = located(values, items)
        if (rows < 0).any():
            raise ValueError(
                f"{ids[rows < 0].iloc[0]!r} is no item; give one id to each option, or a table"
            )
        return ids

    def slotted(self, place: int, item: str) -> Any:
        """The value of one place in `slots=`, from a file or from a typed id."""
        argument = f"slot {place}"
        return self.marked(argument, None) if argument in self.paths else typed(item)

    def labels(self, column: str) -> list[Hashable]:
        """All labels in a column of the items or, if they lack it, of the candidates."""
        table = Table("items", self._items_table(), self.renamed)
        own = Table("candidates", self.candidates, self.renamed)
        if own.has_named(column) and not table.has_named(column):
            cells, path = own.named(column), self.paths["candidates"]
            pieces = ParquetSource(path).column(cells.name) if self.streams else [cells]
            return labels_in(pieces)
        frame = table.frame.drop(columns=[table.name_of("vector")] if table.has("vector") else [])
        items = Items(frame, self.renamed, separator=self.shared["category_separator"])
        return items.groups(column).labels
