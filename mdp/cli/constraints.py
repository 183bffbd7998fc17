"""The options for constraints, which `rerank` and `solve` share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from mdp_problems.constraints.budgets import Budget
from mdp_problems.constraints.quotas import Quota
from mdp_problems.constraints.spacing import Spacing
from mdp_problems.core.categories import Categories
from mdp_problems.core.labels import label_key

from .messages import typed

_PANEL = "Constraints"
_TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".parquet", ".pq", ".feather", ".arrow", ".xlsx", ".xls", ".ods"),
    *(".json", ".jsonl", ".ndjson", ".npy", ".npz", ".phy", ".phylip", ".dist"),
}
_WHICH = "Repeatable; for rerank, also a table of item and optionally user."
_LIMIT, _BUDGET = "COLUMN[:LABEL]=N", "COLUMN=[LEAST..]MOST"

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
Budgets = Annotated[
    list[str] | None,
    Option(metavar=_BUDGET, help="Limits on a column's sum. Repeatable.", rich_help_panel=_PANEL),
]
Spacings = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN=APART",
        help="Keep items with one label so far apart; 2 is never adjacent. Repeatable.",
        rich_help_panel=_PANEL,
    ),
]
Slots = Annotated[
    list[str] | None,
    Option(
        metavar="PLACE=ID",
        help="An item for a place from 1, or a table of user and item. Repeatable.",
        rich_help_panel=_PANEL,
    ),
]
Relax = Annotated[
    bool,
    Option(
        "--relax",
        help="Give a user whom no list fits the one that breaks the constraints least.",
        rich_help_panel=_PANEL,
    ),
]
Infeasible = Annotated[
    Path | None,
    Option(help="List here the users that no list fits, and go on.", rich_help_panel=_PANEL),
]


def has_table_name(path: Path) -> bool:
    return str(path) == "-" or bool(_TABLE_SUFFIXES & set(map(str.lower, path.suffixes)))


def table_in(values: list[str] | None) -> Path | None:
    """The file that an option names instead of ids."""
    paths = map(Path, values or ())
    files = [x for x in paths if has_table_name(x) or ".txt" in map(str.lower, x.suffixes)]
    if files and len(values or ()) > 1:
        raise ValueError("an option takes either ids or one table")
    return files[0] if files else None


def quota_columns(at_least: list[str] | None, at_most: list[str] | None) -> list[str]:
    return list(dict.fromkeys(_parsed(text)[0] for text in [*(at_least or ()), *(at_most or ())]))


def quotas_on(
    groups_in: Callable[[str], Categories],
    at_least: list[str] | None,
    at_most: list[str] | None,
    checks_labels: bool = True,
) -> list[Quota]:
    """A quota for each column that is named."""
    quotas = []
    for column in quota_columns(at_least, at_most):
        groups = groups_in(column)
        limits = (_limit(texts or [], column, groups.labels) for texts in (at_least, at_most))
        quotas.append(Quota(groups, *limits, name=column))
        if checks_labels and (absent := quotas[-1].labels_beyond(groups.labels)):
            raise ValueError(
                f"no item has the {column} {absent[0]!r}; some have {groups.labels[:5]}"
            )
    return quotas


def budgets_in(texts: list[str] | None) -> list[Budget]:
    """Each with its column's name as its values."""
    budgets = []
    for text in texts or ():
        column, _, limits = typed(text).rpartition("=")
        least, _, most = limits.strip().rpartition("..")
        try:
            at_least, at_most = (float(x) if x else None for x in (least, most))
        except ValueError:
            column = ""
        if not column or not (least or most) or "..." in limits:
            raise ValueError(f"--budget takes {_BUDGET}, as in price=99.5, not {text!r}")
        name = column.strip().casefold()
        budgets.append(Budget(name, at_least=at_least, at_most=at_most, name=name))
    return budgets


def spacings_in(texts: list[str] | None) -> list[Spacing]:
    spacings = []
    for text in texts or ():
        column, _, apart = typed(text).rpartition("=")
        if not column or not apart.strip().isdecimal():
            raise ValueError(f"--spacing takes COLUMN=APART, as in brand=2, not {text!r}")
        spacings.append(Spacing(column.strip().casefold(), int(apart)))
    return spacings


def slots_in(texts: list[str] | None) -> dict[int, str]:
    """An id or a table's name, by place."""
    slots: dict[int, str] = {}
    for text in texts or ():
        place, _, item = text.partition("=")
        if not item or not place.strip().isdecimal():
            raise ValueError(f"--slot takes PLACE=ID, as in 3=sale, not {text!r}")
        if slots.setdefault(int(place), item) != item:
            raise ValueError(f"--slot has two items for place {int(place)}")
    return slots


def _limit(texts: list[str], column: str, labels: list[Any]) -> int | dict[Any, int] | None:
    given = {label: count for name, label, count in map(_parsed, texts) if name == column}
    general = given.pop(None, None)
    if not given:
        return general
    limit = {} if general is None else dict.fromkeys(labels, general)
    for text, count in given.items():
        found = [label for label in labels if label_key(label) == label_key(text)]
        limit |= dict.fromkeys(found or [text], count)
    return limit


def _parsed(text: str) -> tuple[str, str | None, int]:
    subject, _, count = typed(text).rpartition("=")
    column, colon, label = subject.partition(":")
    if not column or not count.strip().isdecimal():
        raise ValueError(f"--at-least and --at-most take {_LIMIT}, not {text!r}")
    return column.strip().casefold(), label.strip() if colon else None, int(count)
