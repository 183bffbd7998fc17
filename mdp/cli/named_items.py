"""Finding the items and users that options name."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np

from ..files.text import format_suffix, read_text
from .constraints import table_in
from .messages import typed


def positions_of(ids: list[str] | None, labels: Any, n: int) -> list[int] | None:
    """The positions of the items with these ids. Without `labels`, an id is a position from 0."""
    if not ids:
        return None
    codes, distinct, found = located(ids, range(n) if labels is None else labels)
    if (found < 0).any():
        unknown = typed(ids[found.argmin()])
        raise ValueError(f"there is no item {unknown!r}; the first is {str(distinct[0])!r}")
    return np.isin(codes, found).nonzero()[0].tolist()


def located(ids: list[str], column: Any) -> tuple[Any, Any, Any]:
    """Number a column's distinct ids, and look up the typed `ids` among them.

    Returns:
        Each row's number, the distinct ids, and each typed id's number or -1.
    """
    import pandas as pd

    from ..tables.ids import KnownIds, numbered

    codes, distinct = numbered(pd.Series(column))
    wanted = pd.Series(list(map(typed, ids)))
    return codes, distinct, KnownIds("item", "the file", distinct).locate(wanted)


def initial_subset(given: list[str] | None, labels: Any, n: int, k: int) -> list[int] | None:
    """The positions for `--initial`, from ids, a file that lists them, or an earlier report."""
    if not (path := table_in(given)):
        return positions_of(given and _separated(given, k), labels, n)
    if format_suffix(path) == ".json":
        ids = _reported(path, labels)
    else:
        rows = csv.reader(read_text(path).splitlines())
        ids = [cell.strip() for row in rows for cell in row if cell.strip()]
        if len(ids) == k + 1 and located(ids[:1], range(n) if labels is None else labels)[2][0] < 0:
            del ids[0]  # the first cell is a header
    if not ids:
        raise ValueError(f"{path} lists no items")
    return positions_of(_separated(ids, k), labels, n)


def _separated(ids: list[str], k: int) -> list[str]:
    """If several ids are needed and one text is given, split it at commas or else at spaces."""
    if len(ids) > 1 or k == 1:
        return ids
    return [x.strip() for x in ids[0].split("," if "," in ids[0] else None) if x.strip()] or ids


def _reported(path: Path, labels: Any) -> list[str]:
    try:
        report = json.loads(read_text(path))
        if isinstance(report, dict):
            report = report["selected" if labels is None else "ids"]
        return list(map(str, report))
    except json.JSONDecodeError, KeyError, TypeError:
        raise ValueError(
            f"{path} is neither a list of ids nor a report of `mdp solve --json` on these items"
        ) from None
