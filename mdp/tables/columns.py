"""Finding a table's columns by their role, under the names that people give them."""

import re
from collections.abc import Hashable, Iterable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.checks import one_of

# Best first. Case, spaces and punctuation do not count.
NAMES = {
    "user": ("user", "userid", "uid", "customerid", "customer", "queryid", "query", "qid"),
    "item": (
        "item",
        "itemid",
        "iid",
        "movieid",
        "productid",
        "docid",
        "movie",
        "product",
        "artistid",
        "url",
        "id",
    ),
    "score": ("score", "prediction", "predictedrating", "relevance", "pred", "est"),
    "rank": ("rank", "position", "ranking"),
    "categories": ("categories", "category", "genres", "genre", "tags", "tag"),
    "vector": ("vector", "vectors", "embedding", "embeddings"),
    "rating": ("rating", "stars"),
    "weight": ("weight", "count", "visits", "plays", "playcount", "clicks"),
    "time": ("time", "timestamp", "datetime", "date", "ts", "createdat", "eventtime"),
    "keyword": ("keyword", "keywords", "word"),
}
Renamed = Mapping[str, Hashable]


class Table:
    """A caller's DataFrame, read by role."""

    def __init__(self, name: str, frame: object, renamed: Renamed | None) -> None:
        self.name, self.frame, self.renamed = name, as_table(name, frame), check_roles(renamed)

    def has(self, role: str) -> bool:
        return bool(matching(self.frame.columns, role, self.renamed))

    def name_of(self, role: str) -> Hashable:
        return find(self.frame.columns, role, self.renamed, self.name)[1]

    def column(self, role: str) -> "pd.Series[Any]":
        column: pd.Series[Any] = self.frame[self.name_of(role)]
        return column

    def named(self, name: str) -> "pd.Series[Any]":
        """A column by its name, as loosely spelt as a role's may be, or by its role."""
        is_role = name in NAMES and not matching(self.frame.columns, "", {"": name})
        found = (
            self.name_of(name)
            if is_role
            else find(self.frame.columns, name, {name: name}, self.name)[1]
        )
        column: pd.Series[Any] = self.frame[found]
        return column

    def complete(self, role: str) -> "pd.Series[Any]":
        """A column that must have no gaps."""
        column = self.column(role)
        is_plain_integer = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu"
        if not is_plain_integer and column.hasnans:
            raise ValueError(f"{self.name} has no {role} in row {column.isna().argmax()}")
        return column

    def numbers(self, role: str) -> Array:
        """A column that must be finite numbers."""
        column = self.column(role)
        numbers: Array = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        if not np.isfinite(numbers).all():
            row = int(np.isfinite(numbers).argmin())
            raise ValueError(f"the {role} in row {row} of {self.name} is {column.iloc[row]}")
        return numbers

    def weights(self) -> Array:
        """Each row's weight, or 1 if there is no such column."""
        weights = self.numbers("weight") if self.has("weight") else np.ones(len(self.frame))
        if (weights < 0).any():
            row = (weights < 0).argmax()
            raise ValueError(f"in {self.name}, the weight in row {row} is negative")
        return weights


def as_table(name: str, table: object) -> pd.DataFrame:
    """The DataFrame, with the named levels of its index as columns."""
    if not isinstance(table, pd.DataFrame):
        raise ValueError(f"{name} must be a pandas DataFrame, not a {type(table).__name__}")
    if not table.columns.is_unique:
        raise ValueError(f"{name} has columns of the same name: {list(table.columns)}")
    levels = [level for level in table.index.names if level is not None and level not in table]
    return table.reset_index(levels) if levels else table


def check_roles(renamed: Renamed | None) -> Renamed:
    for role in renamed or {}:
        one_of("column role", role, NAMES)
    return renamed or {}


def matching(names: Iterable[Hashable], role: str, renamed: Renamed) -> list[Hashable]:
    """The columns with the best claim to a role: by the caller's name, else by the usual ones."""
    names = list(names)
    for wanted in (renamed[role],) if role in renamed else NAMES[role]:
        exact = [name for name in names if name == wanted]
        if found := exact or [name for name in names if _plain(name) == _plain(wanted)]:
            return found
    return []


def find(
    names: Iterable[Hashable], roles: str, renamed: Renamed, table: str
) -> tuple[str, Hashable]:
    """The first of some roles, written "score or rank", that a column has, and that column."""
    names, choices = list(names), [roles] if roles in renamed else roles.split(" or ")
    for role in [role for role in choices if role in renamed] or choices:
        found = matching(names, role, renamed)
        if len(found) > 1:
            raise ValueError(f"{table} has several {role} columns: {found}; keep or name one")
        if found:
            return role, found[0]
    wanted = " or ".join(repr(renamed.get(role, role)) for role in choices)
    raise ValueError(f"{table} has no column {wanted}; its columns are {names}")


@lru_cache(1024)
def _plain(name: Hashable) -> str:
    return re.sub(r"[\W_]", "", str(name).casefold())
