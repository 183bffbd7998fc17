"""Finding a table's columns by their role, under the names that people give them."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from mdp_problems.checks import one_of
from mdp_problems.compiling.arrays import Array
from mdp_problems.constraints.budgets import as_decimals

from .frames import Frame, as_frame, as_text, matches
from .numbers import parse_numbers

# The usual names for each role, the preferred first. Case, spaces and punctuation do not count.
_NAMES = {
    "user": "user userid uid customerid customer queryid query qid"
    " sessionid session searchid requestid impressionid questionid question topicid",
    "item": "item itemid iid movieid productid docid movie product artistid id url"
    " corpusid documentid docno",
    "score": "score prediction predictedrating relevance pred est",
    "rank": "rank position ranking",
    "similarity": "similarity sim cosinesimilarity similarityscore",
    "distance": "distance dist cosinedistance l2distance euclideandistance",
    "categories": "categories category genres genre tags tag class",
    "vector": "vector vectors embedding embeddings",
    "rating": "rating stars",
    "grade": "grade relevance rel relevant label judgment",
    "weight": "weight count visits plays playcount clicks",
    "time": "time timestamp datetime date ts createdat eventtime",
    "shadow_price": "shadowprice",
    "keyword": "keyword keywords word",
}
NAMES = {role: names.split() for role, names in _NAMES.items()}
ORDERS = "score", "rank", "similarity", "distance"  # the roles that put a list in order
Renamed = Mapping[str, Hashable]


class Table:
    """A caller's table, read by role."""

    def __init__(self, name: str, frame: Frame, renamed: Renamed | None) -> None:
        self.name, self.frame, self.renamed = name, as_frame(name, frame), check_roles(renamed)

    def has(self, role: str) -> bool:
        return bool(matching(self.frame.columns, role, self.renamed))

    def name_of(self, role: str) -> Hashable:
        return self.find(role)[1]

    def find(self, *roles: str) -> tuple[str, Hashable]:
        """The first of these roles that a column has, and its name. Renamed roles come first."""
        for role in [role for role in roles if role in self.renamed] or roles:
            found = matching(self.frame.columns, role, self.renamed)
            if len(found) > 1:
                raise ValueError(
                    f"{self.name} has several {role} columns: {found}; keep or name one"
                )
            if found:
                return role, found[0]
        wanted = [self.renamed[role] for role in roles if role in self.renamed] or roles
        raise ValueError(
            f"{self.name} has no column {' or '.join(map(repr, wanted))};"
            f" its columns are {list(self.frame.columns)[:20]}"
            f" (name yours with columns= or --column {roles[0]}=NAME)"
        )

    def order(self, *roles: str) -> tuple[str, int]:
        """The first of these roles that a column has, and the sign that makes higher better."""
        role, name = self.find(*roles)
        is_lower_better = role in ("rank", "distance") or plain(name) in NAMES["distance"]
        return role, -1 if is_lower_better else 1

    def column(self, role: str) -> pd.Series:
        return self.frame[self.name_of(role)]

    def has_named(self, name: str) -> bool:
        is_role = name in NAMES and self.has(name)
        return is_role or bool(matching(self.frame.columns, "", {"": name}))

    def named(self, name: str) -> pd.Series:
        """A column by its name, ignoring case and punctuation, or else by its role."""
        found = matching(self.frame.columns, "", {"": name})
        if len(found) != 1 and name not in NAMES:
            raise ValueError(
                f"{self.name} has {'several columns' if found else 'no column'} {name!r};"
                f" its columns are {list(self.frame.columns)[:20]}"
            )
        return self.frame[found[0] if found else self.name_of(name)]

    def unexplained(self, known: Iterable[Hashable]) -> list[Hashable]:
        """The columns that could hold ids or labels, but have no role and are not known."""
        names, explained = self.frame.columns, {plain(name) for name in known}
        for role in NAMES:
            explained.update(map(plain, matching(names, role, self.renamed)))
        return [
            name
            for name in names
            if plain(name).removeprefix("original") not in explained
            and self.frame[name].dtype.kind not in "fbMm"
        ]

    def complete(self, role: str) -> pd.Series:
        """A column that must have no gaps."""
        column = self.column(role)
        is_plain_integer = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu"
        if not is_plain_integer and column.hasnans:
            raise ValueError(f"{self.name} has no {role} in row {column.isna().argmax()}")
        return column

    def numbers(self, role: str) -> Array:
        """A column that must be finite numbers."""
        column = self.column(role)
        numbers = as_numbers(column, lambda row: f"the {role} in row {row} of {self.name}")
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


def as_numbers(cells: pd.Series, where: Callable[[int], str], separator: str = "") -> Array:
    """A column of any type as floats. The other arguments are those of `parse_numbers`."""
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(np.float64, na_value=np.nan)
    return parse_numbers(as_text(cells), where, separator)


def as_amounts(cells: pd.Series, where: Callable[[int], str], separator: str = "") -> Array:
    """A budget's column as floats: an empty cell is NaN, and a float32 0.1 stays 0.1."""
    if cells.dtype.kind == "f":
        return as_decimals(
            cells.to_numpy(getattr(cells.dtype, "numpy_dtype", None), na_value=np.nan)
        )
    if cells.dtype.kind in "biu":
        return as_numbers(cells, where)
    amounts = np.full(len(cells), np.nan)
    rows = np.flatnonzero(matches(as_text(cells), r".*\S.*"))
    amounts[rows] = as_numbers(cells.iloc[rows], lambda row: where(rows[row]), separator)
    return amounts


def check_roles(renamed: Renamed | None) -> Renamed:
    for role in renamed or {}:
        one_of("column role", role, NAMES)
    return renamed or {}


def matching(names: Iterable[Hashable], role: str, renamed: Renamed) -> list[Hashable]:
    """The columns with the best claim to a role: by the caller's name, else by the usual ones."""
    names = list(names)
    for wanted in (renamed[role],) if role in renamed else _usual_names(role, names):
        exact = [name for name in names if name == wanted]
        if found := exact or [name for name in names if plain(name) == plain(wanted)]:
            return found
    return []


def _usual_names(role: str, names: list[Hashable]) -> list[str]:
    """The names to look for. In a log of users and URLs, `id` is the visit and not the item."""
    if role == "item" and "url" in map(plain, names):
        is_ordered = any(matching(names, order, {}) for order in ORDERS)
        if matching(names, "user", {}) and not is_ordered:
            return [name for name in NAMES[role] if name != "id"]
    return NAMES[role]


@lru_cache(1024)
def plain(name: Hashable) -> str:
    """A column's name without case, punctuation, or the type that RecBole adds to it."""
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", str(name).casefold())
