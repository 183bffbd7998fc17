"""What is noticed about the input, part by part, and said once at the end."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.reranking.single import BlankItemsWarning, warn_of_blank_items

from ..tables.items import Items, no_match_error

_MOST_UNKNOWN = 10**6  # ids that are remembered, so that memory stays bounded


class SkippedUsersWarning(UserWarning):
    """Some users have no list, because none meets the constraints."""


@dataclass
class Notes:
    listed: Array  # flags for the catalogue's rows that were candidates
    unknown: set[Any] = field(default_factory=set)  # ids that the catalogue lacks
    infeasible: dict[Any, str] = field(default_factory=dict)  # the reason, by user
    users: int = 0
    without_taste: int = 0

    def add(self, other: "Notes") -> None:
        self.listed |= other.listed
        if len(self.unknown) < _MOST_UNKNOWN:
            self.unknown |= other.unknown
        self.infeasible |= other.infeasible
        self.users += other.users
        self.without_taste += other.without_taste

    def report(self, items: Items, blank: Array | None) -> None:
        if self.unknown and not self.listed.any():
            ids = pd.Series(sorted(self.unknown, key=str))
            raise no_match_error("candidate", ids, "items", items.ids)
        if self.users and self.without_taste == self.users:
            raise ValueError("no user of candidates is in history; are their ids of one type?")
        warn_of_blank_items(blank, np.flatnonzero(self.listed), len(self.unknown))
        if self.without_taste:
            message = f"{self.without_taste} user(s) have no history, and keep their top items"
            warnings.warn(message, BlankItemsWarning, stacklevel=4)
        if self.infeasible:
            user, reason = next(iter(self.infeasible.items()))
            message = f"{len(self.infeasible)} user(s) were skipped, first {user!r}: {reason}"
            warnings.warn(message, SkippedUsersWarning, stacklevel=4)
