"""What is noticed about the input, part by part, and said once at the end."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mdp_problems.checks import BlankItemsWarning
from mdp_problems.constraints.budgets import warn_of_unpriced
from mdp_problems.constraints.relaxing import RelaxedWarning
from mdp_problems.ranking.setup import Setup

from ..tables.ids import Sightings


class SkippedUsersWarning(UserWarning):
    """Some users have no list, because none meets the constraints.

    Example:
        >>> import mdp
        >>> import warnings, pandas as pd
        >>> table = pd.DataFrame({"user": [1, 2], "item": [7, 8], "score": 1, "genre": "War"})
        >>> with warnings.catch_warnings(action="ignore", category=mdp.SkippedUsersWarning):
        ...     lists = mdp.rerank(table, include=[7], on_infeasible="skip")
        >>> list(lists.attrs["infeasible"])
        [2]
    """


class UnprovedWarning(UserWarning):
    """The exact solver ran out of budget on some lists. `attrs["unproved"]` counts them.

    Example:
        >>> import mdp
        >>> import warnings
        >>> from mdp.synthetic import recommendations
        >>> with warnings.catch_warnings(action="ignore", category=mdp.UnprovedWarning):
        ...     lists = mdp.rerank(*recommendations(users=3), diversity=0.9, iterations=0)
        >>> lists.attrs["unproved"]
        3
    """


@dataclass
class Notes:
    items: Sightings  # of the catalogue's rows
    others: dict[tuple[str, str], Sightings] = field(default_factory=dict)  # by `KnownIds.key`
    infeasible: dict[Any, str] = field(default_factory=dict)  # the reason, by user
    relaxed: dict[Any, str] = field(default_factory=dict)  # what was eased, by user
    users: int = 0
    unpriced: int = 0  # candidates that were left out for want of a value under a budget
    without_taste: int = 0
    with_blank_existing: int = 0  # users
    unproved: int = 0  # lists on which the exact solver ran out of budget

    def add(self, other: Notes) -> None:
        self.items.add(other.items)
        for key, seen in other.others.items():
            if self.others.setdefault(key, seen) is not seen:
                self.others[key].add(seen)
        self.infeasible |= other.infeasible
        self.relaxed |= other.relaxed
        self.users += other.users
        self.unpriced += other.unpriced
        self.unproved += other.unproved
        self.without_taste += other.without_taste
        self.with_blank_existing += other.with_blank_existing

    def warn(self, setup: Setup) -> None:
        listed, unknown = np.flatnonzero(self.items.met), len(self.items.unknown)
        if self.users and self.without_taste == self.users:
            raise ValueError("no user of candidates has a history of items with a category")
        setup.warn_of_blank_items(listed, unknown, self.items.is_complete)
        warn_of_unpriced(self.unpriced)
        if self.without_taste:
            message = f"{self.without_taste} user(s) have no history, and keep their top items"
            warnings.warn(message, BlankItemsWarning, stacklevel=5)
        if self.with_blank_existing:
            message = (
                f"{self.with_blank_existing} user(s) have existing items without a category or"
                " vector in the items table, which their lists cannot keep away from"
            )
            warnings.warn(message, BlankItemsWarning, stacklevel=5)
        if self.unproved:
            message = (
                f"{self.unproved} list(s) are the best found but not proved optimal, since the"
                " exact solver ran out of iterations"
            )
            warnings.warn(message, UnprovedWarning, stacklevel=5)
        if self.relaxed:
            user, report = next(iter(self.relaxed.items()))
            message = (
                f"{len(self.relaxed)} list(s) break a constraint, first for {user!r}: {report}"
            )
            warnings.warn(message, RelaxedWarning, stacklevel=5)
        if self.infeasible:
            user, reason = next(iter(self.infeasible.items()))
            message = f"{len(self.infeasible)} user(s) were skipped, first {user!r}: {reason}"
            warnings.warn(message, SkippedUsersWarning, stacklevel=5)
