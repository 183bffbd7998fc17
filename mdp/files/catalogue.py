"""Reading the files of a re-ranking job."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array

from ..tables import columns
from ..tables.arrays import from_arrays
from .tables import read_table

_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,\[\]{}]+)""")


def read_candidates(path: Path, renamed: columns.Renamed, scores: Path | None) -> pd.DataFrame:
    if scores:
        return from_arrays(read_array(path), read_array(scores)).rename(columns=renamed)
    return read_table(path, ("user", "item", "score or rank"), renamed)


def read_items(
    path: Path, renamed: columns.Renamed, with_categories: bool, separator: str | None
) -> pd.DataFrame:
    roles = ("item", "categories") if with_categories else ("item",)
    return with_plain_categories(
        read_table(path, roles, renamed, ("categories",)), renamed, separator, path
    )


def with_plain_categories(
    items: pd.DataFrame, renamed: columns.Renamed, separator: str | None, path: Path
) -> pd.DataFrame:
    """Categories written as text count the same in any letter case."""
    if columns.matching(items.columns, "categories", renamed):
        name = columns.find(items.columns, "categories", renamed, str(path))[1]
        if items[name].dtype == "str":
            items[name] = _joined_by_bars(items[name], separator, path)
    return items


def read_array(path: Path) -> Array:
    try:
        with path.open("rb") as file:
            return np.lib.format.read_array(file)
    except ValueError as error:
        raise ValueError(f"{path} is not an npy file of numbers: {error}") from None


def with_ids_like(
    table: pd.DataFrame, model: pd.DataFrame, role: str, renamed: columns.Renamed
) -> pd.DataFrame:
    """Text files have no types, so across files the id 7 is the id "7", though never "007"."""
    name = columns.Table("a table", table, renamed).name_of(role)
    ids, own = columns.Table("a table", model, renamed).column(role), table[name]
    kind = ids.cat.categories.dtype.kind if ids.dtype == "category" else ids.dtype.kind
    if kind not in "iuf":
        return table.astype({name: "str"}) if own.dtype.kind in "iu" else table
    if own.dtype == "str":
        is_number = own.str.fullmatch(r"0|-?[1-9]\d*")
        converted = [int(id_) if flag else id_ for id_, flag in zip(own, is_number, strict=True)]
        table[name] = pd.Series(converted, table.index)
    return table


def read_pairs(
    path: Path, model: pd.DataFrame, renamed: columns.Renamed, *optional: str
) -> pd.DataFrame:
    """Users and items, with ids of the same kinds as in `model`."""
    pairs = read_table(path, ("user", "item"), renamed, optional)
    return with_ids_like(with_ids_like(pairs, model, "user", renamed), model, "item", renamed)


def read_keywords(path: Path) -> dict[str, list[str]]:
    """A table of `category` and `keyword`, one or several joined by `|`."""
    table = columns.Table(str(path), read_table(path, ("categories", "keyword"), {}), {})
    words = table.complete("keyword").str.split("|").explode().str.strip()
    categories = table.complete("categories").str.casefold()[words.index]
    return {str(name): list(own) for name, own in words.groupby(categories.to_numpy(), sort=False)}


def folded(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Labels as typed, so that letter case does not count."""
    return texts.fillna("").str.normalize("NFKC").str.casefold()


def _joined_by_bars(texts: "pd.Series[str]", separator: str | None, path: Path) -> "pd.Series[str]":
    texts = folded(texts)
    if separator is not None:
        return texts.str.replace(separator, "|", regex=False)
    if texts.str.fullmatch(r"\[.*\]|\{.*\}|set\(\)|").all():  # as Python prints a collection
        printed = texts.replace("set()", "")
        return printed.map(lambda text: "|".join(map("".join, _QUOTED.findall(text))))
    listed = texts.str.contains("[,;]")
    if listed.any() and not texts.str.contains("|", regex=False).any():
        raise ValueError(
            f"{path}: {texts[listed].iloc[0]!r} could be one category or several;"
            " name the separator with --category-separator ('|' keeps it whole)"
        )
    return texts
