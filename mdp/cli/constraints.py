"""The options for constraints."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from mdp import Budget, Quota, Spacing
from mdp_problems.core.labels import label_key

from .messages import typed
from .options import Ids, Texts

_TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".parquet", ".pq", ".feather", ".arrow", ".xlsx", ".xls", ".ods"),
    *(".json", ".jsonl", ".ndjson", ".npy", ".npz", ".phy", ".phylip", ".dist"),
}
_WHICH = "Repeatable; for rerank, also a table of item and optionally user."
_LIMIT, _BUDGET = "COLUMN[:LABEL]=N", "COLUMN=[LEAST..]MOST"
_Limits = Annotated[Texts, Option(metavar=_LIMIT), "For one label, or each. Repeatable."]
_Budgets = Annotated[Texts, Option(metavar=_BUDGET), "Limits on a column's sum. Repeatable."]
LabelReader = Callable[[str], list[Any]]  # all labels in a column, given its name


@dataclass
class ConstraintArgs:
    """The constraints that both `solve` and `rerank` have."""

    panel = "Constraints"

    include: Annotated[Ids, f"An item to pin. {_WHICH}"] = None
    exclude: Annotated[Ids, f"An item to leave out. {_WHICH}"] = None
    at_least: _Limits = None
    at_most: _Limits = None
    budget: _Budgets = None

    def quotas(self, labels_in: LabelReader = lambda _: []) -> list[Quota]:
        """A quota for each column, with the column's name as its groups.

        Before the files are read, leave out `labels_in` to learn which columns are needed.
        """
        sides = [list(map(_parsed_limit, texts or ())) for texts in (self.at_least, self.at_most)]
        columns = dict.fromkeys(column for side in sides for column, _, _ in side)
        return [Quota(x, *(_limit(side, x, labels_in) for side in sides), name=x) for x in columns]

    def budgets(self) -> list[Budget]:
        """The budgets, each with its column's name as its values."""
        return list(map(_parsed_budget, self.budget or ()))

    def columns(self) -> list[str]:
        """The names that the quotas and budgets give."""
        named = [x.groups for x in self.quotas()] + [x.values for x in self.budgets()]
        return list(dict.fromkeys(named))


@dataclass
class ListConstraintArgs(ConstraintArgs):
    spacing: Annotated[
        Texts,
        Option(metavar="COLUMN=APART"),
        "Keep items with one label so far apart; 2 is never adjacent. Repeatable.",
    ] = None
    slot: Annotated[
        Texts,
        Option(metavar="PLACE=ID"),
        "An item for a place from 1, or a table of user and item. Repeatable.",
    ] = None
    relax: Annotated[
        bool, "Give a user whom no list fits the one that breaks the constraints least."
    ] = False
    infeasible: Annotated[Path | None, "List here the users that no list fits, and go on."] = None

    def settings(self, labels_in: LabelReader = lambda _: []) -> dict[str, Any]:
        """The options of `rerank` that name columns, and what it does if they cannot be met."""
        return {
            "quotas": [*self.quotas(labels_in), *self.budgets()] or None,
            "spacing": list(map(_parsed_spacing, self.spacing or ())) or None,
            "on_infeasible": "relax" if self.relax else "skip" if self.infeasible else "raise",
        }

    def slots(self) -> dict[int, str]:
        """For each place, the id or the name of a table that `--slot` gives it."""
        slots: dict[int, str] = {}
        for text in self.slot or ():
            place, _, item = text.partition("=")
            if not item or not place.strip().isdecimal():
                raise ValueError(f"--slot takes PLACE=ID, as in 3=sale, not {text!r}")
            if slots.setdefault(int(place), item) != item:
                raise ValueError(f"--slot has two items for place {int(place)}")
        return slots


@dataclass
class ConstraintsToWarm:
    constraints: Annotated[bool, "Also for pinned or excluded items and quotas."] = False
    budgets: Annotated[bool, "Also for budgets."] = False
    spacing: Annotated[bool, "Also for spacing and slots."] = False
    relax: Annotated[bool, "Also for relaxed constraints."] = False


def has_table_name(path: Path) -> bool:
    return str(path) == "-" or bool(_TABLE_SUFFIXES & set(map(str.lower, path.suffixes)))


def table_in(values: Texts) -> Path | None:
    """The file that an option names instead of ids, if it names one."""
    paths = map(Path, values or ())
    files = [x for x in paths if has_table_name(x) or ".txt" in map(str.lower, x.suffixes)]
    if files and len(values or ()) > 1:
        raise ValueError("an option takes either ids or one table")
    return files[0] if files else None


def _parsed_budget(text: str) -> Budget:
    column, _, limits = typed(text).rpartition("=")
    least, _, most = limits.strip().rpartition("..")
    try:
        at_least, at_most = (float(x) if x else None for x in (least, most))
    except ValueError:
        column = ""
    if not column or not (least or most) or "..." in limits:
        raise ValueError(f"--budget takes {_BUDGET}, as in price=99.5, not {text!r}")
    name = column.strip().casefold()
    return Budget(name, at_least=at_least, at_most=at_most, name=name)


def _parsed_spacing(text: str) -> Spacing:
    column, _, apart = typed(text).rpartition("=")
    if not column or not apart.strip().isdecimal():
        raise ValueError(f"--spacing takes COLUMN=APART, as in brand=2, not {text!r}")
    return Spacing(column.strip().casefold(), int(apart))


def _limit(limits: list[tuple[str, str | None, int]], column: str, labels_in: LabelReader) -> Any:
    """One side of a column's quota. A label's own limit overrides the one for each label."""
    own = {label: count for name, label, count in limits if name == column}
    general = own.pop(None, None)
    if general is None or not own:
        return own or general
    named = set(map(label_key, own))
    return {label: general for label in labels_in(column) if label_key(label) not in named} | own


def _parsed_limit(text: str) -> tuple[str, str | None, int]:
    subject, _, count = typed(text).rpartition("=")
    column, colon, label = subject.partition(":")
    if not column or not count.strip().isdecimal():
        raise ValueError(f"--at-least and --at-most take {_LIMIT}, not {text!r}")
    return column.strip().casefold(), label.strip() if colon else None, int(count)
