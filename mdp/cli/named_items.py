"""Finding the items and users that options name."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np

from mdp_problems.problem import Problem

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


def initial_subset(given: list[str] | None, labels: Any, problem: Problem) -> list[int] | None:
    """The positions for `--initial`, from ids, a file that lists them, or an earlier report."""
    if not given:
        return None
    n, k, is_free = problem.n, problem.k, problem.min_k is not None

    def is_id(text: str) -> bool:
        return bool(located([text], range(n) if labels is None else labels)[2][0] >= 0)

    if not (path := table_in(given)):
        ids = given
    elif format_suffix(path) == ".json":
        ids = _reported(path, labels)
    else:
        rows = [[x.strip() for x in row] for row in csv.reader(read_text(path).splitlines())]
        ids = [cell for row in rows for cell in row if cell]
        may_have_header = len(ids) > 1 and len(rows[0]) == 1 if is_free else len(ids) == k + 1
        if may_have_header and not is_id(ids[0]):
            del ids[0]
    if not ids:
        raise ValueError(f"{path} lists no items")
    if len(ids) == 1 and k > 1 and not (is_free and is_id(ids[0])):
        ids = _separated(ids[0])
    return positions_of(ids, labels, n)


def _separated(text: str) -> list[str]:
    """The ids between commas, or else between spaces."""
    return [x.strip() for x in text.split("," if "," in text else None) if x.strip()] or [text]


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
