"""The options for limits on exposure."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import mdp

from .messages import say, typed

_PANEL = "Exposure"
_LIMIT = "[COLUMN[:LABEL]=]N"

AtMost = Annotated[
    list[str] | None,
    Option(
        metavar=_LIMIT,
        help="How many lists may have each item, or each label of a column. N is a number, a share"
        " such as 10%, or a column of the items. Repeatable.",
        rich_help_panel=_PANEL,
    ),
]
AtLeast = Annotated[
    list[str] | None, Option(metavar=_LIMIT, help="How many must.", rich_help_panel=_PANEL)
]
Prices = Annotated[
    Path | None, Option(help="Follow the shadow prices of an earlier run.", rich_help_panel=_PANEL)
]
SavePrices = Annotated[Path | None, Option(help="Write them to this file.", rich_help_panel=_PANEL)]


def exposures(at_least: list[str] | None, at_most: list[str] | None) -> list[mdp.Exposure]:
    sides = ("at_least", at_least), ("at_most", at_most)
    return [_parsed(side, text) for side, texts in sides for text in texts or ()]


def say_gap(attrs: dict[Any, Any]) -> None:
    if "gap" in attrs:
        say(f"the lists keep the limits on exposure, within {attrs['gap']:.3%} of the best that do")


def _parsed(side: str, text: str) -> mdp.Exposure:
    subject, _, amount = typed(text).rpartition("=")
    column, colon, label = (part.strip() for part in subject.partition(":"))
    limit: Any = _amount(amount.strip())
    groups = None if column.casefold() in ("", "item") else column
    return mdp.Exposure(groups, **{side: {label: limit} if colon else limit})


def _amount(text: str) -> int | str:
    if text.isdecimal():
        return int(text)
    if not re.search(r"[^\W\d]|%", text):
        raise ValueError(
            f"a limit on exposure is a whole number, a share such as 10% or a column, not {text!r}"
        )
    return text
