"""The options for constraints, which `rerank` and `solve` share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from mdp_problems.constraints.quotas import Quota
from mdp_problems.core.categories import Categories
from mdp_problems.core.labels import label_key

from .messages import typed

_PANEL = "Constraints"
_TABLES = {
    *(".csv", ".tsv", ".parquet", ".pq", ".txt", ".xlsx", ".json", ".jsonl", ".feather"),
    *(".npy", ".npz"),
}
_WHICH = "Repeatable; for rerank, also a table of item and optionally user."
_LIMIT = "COLUMN[:LABEL]=N"

Include = Annotated[
    list[str] | None,
    Option(metavar="ID", help=f"An item to pin. {_WHICH}", rich_help_panel=_PANEL),
]
Exclude = Annotated[
    list[str] | None,
    Option(metavar="ID", help=f"An item to leave out. {_WHICH}", rich_help_panel=_PANEL),
]
AtLeast = Annotated[
    list[str] | None,
    Option(metavar=_LIMIT, help="For one label, or each. Repeatable.", rich_help_panel=_PANEL),
]
AtMost = Annotated[
    list[str] | None, Option(metavar=_LIMIT, help="The same.", rich_help_panel=_PANEL)
]
Infeasible = Annotated[
    Path | None,
    Option(help="List here the users that no list fits, and go on.", rich_help_panel=_PANEL),
]


def table_in(values: list[str] | None) -> Path | None:
    """The file that an option names instead of ids."""
    files = [Path(x) for x in values or () if x == "-" or _TABLES & set(Path(x.lower()).suffixes)]
    if files and len(values or ()) > 1:
        raise ValueError("an option takes either ids or one table")
    return files[0] if files else None


def quota_columns(at_least: list[str] | None, at_most: list[str] | None) -> list[str]:
    return list(dict.fromkeys(_parsed(text)[0] for text in [*(at_least or ()), *(at_most or ())]))


def quotas_on(
    groups_in: Callable[[str], Categories], at_least: list[str] | None, at_most: list[str] | None
) -> list[Quota]:
    """A quota for each column that is named."""
    quotas = []
    for column in quota_columns(at_least, at_most):
        groups = groups_in(column)
        limits = (_limit(texts or [], column, groups.labels) for texts in (at_least, at_most))
        quotas.append(Quota(groups, *limits, name=column))
    return quotas


def _limit(texts: list[str], column: str, labels: list[Any]) -> int | dict[Any, int] | None:
    given = {label: count for name, label, count in map(_parsed, texts) if name == column}
    general = given.pop(None, None)
    if not given:
        return general
    limit = {} if general is None else dict.fromkeys(labels, general)
    for text, count in given.items():
        found = [label for label in labels if label_key(label) == label_key(text)]
        if not found:
            raise ValueError(f"no item has the {column} {text!r}; some have {labels[:5]}")
        limit |= dict.fromkeys(found, count)
    return limit


def _parsed(text: str) -> tuple[str, str | None, int]:
    subject, _, count = typed(text).rpartition("=")
    column, colon, label = subject.partition(":")
    if not column or not count.strip().isdecimal():
        raise ValueError(f"--at-least and --at-most take {_LIMIT}, not {text!r}")
    return column.strip().casefold(), label.strip() if colon else None, int(count)
