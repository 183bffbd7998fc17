"""The options for limits on exposure."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import mdp

from .messages import typed
from .options import Texts

_Limits = Annotated[Texts, Option(metavar="[COLUMN[:LABEL]=]N")]


@dataclass
class ExposureArgs:
    panel = "Exposure"

    exposure_at_most: Annotated[
        _Limits,
        "How many lists may have each item, or each label of a column. N is a number, a"
        " share such as 10%, or a column of the items. Repeatable.",
    ] = None
    exposure_at_least: Annotated[_Limits, "How many must."] = None
    prices: Annotated[Path | None, "Follow the shadow prices of an earlier run."] = None
    save_prices: Annotated[Path | None, "Write them to this file."] = None

    def limits(self) -> list[mdp.Exposure]:
        sides = ("at_least", self.exposure_at_least), ("at_most", self.exposure_at_most)
        return [_parsed(side, text) for side, texts in sides for text in texts or ()]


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
