"""Finding a table's columns by their role, under the names that people give them."""

import re
from collections.abc import Hashable, Iterable, Mapping
from functools import lru_cache

import pandas as pd

from mdp_problems.checks import one_of

# Best first. Case, spaces and punctuation do not count.
NAMES = {
    "user": ("user", "userid", "uid", "customerid", "customer", "queryid", "query", "qid"),
    "item": ("item", "itemid", "iid", "movieid", "productid", "docid", "movie", "product", "id"),
    "score": ("score", "prediction", "predictedrating", "relevance", "pred", "est"),
    "rank": ("rank", "position", "ranking"),
    "categories": ("categories", "category", "genres", "genre", "tags", "tag"),
}
Renamed = Mapping[str, Hashable]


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
    names, choices = list(names), roles.split(" or ")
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
