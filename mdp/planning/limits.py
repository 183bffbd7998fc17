"""Limits on exposure, as users write them and as numbered groups of items."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.constraints.constraints import InfeasibleError
from mdp_problems.core.categories import Categories
from mdp_problems.core.labels import label_key
from mdp_problems.core.rounding import LOOSE_NOISE

from ..tables.columns import as_amounts
from ..tables.items import Items

Limit = float | str | Mapping[Any, float] | None
_PERCENT = re.compile(r"\s*(\d+(?:[.,]\d+)?)\s*%\s*")
_NAMED = 5  # the most limits that an error names


@dataclass(frozen=True, eq=False)
class Exposure:
    """Limits on how many of all the lists of a `rerank` call have each item.

    Args:
        groups: A column of `items`, such as the seller, to limit each of its labels instead. A
            list with two of a label's items counts twice.
        at_least: A whole number; a share of the users, as 0.1 or "10%"; a dict or Series of those
            by item or label; or the name of a column of `items`. An empty cell sets no limit.
        at_most: The upper limit, in the same forms.

    Example:
        >>> import mdp, mdp.synthetic
        >>> candidates, items = mdp.synthetic.recommendations(users=20)
        >>> lists = mdp.rerank(candidates, items, k=3, exposure=mdp.Exposure(at_most=2))
        >>> int(lists["item"].value_counts().max())
        2
    """

    groups: str | None = None
    at_least: Limit = None
    at_most: Limit = None

    def __post_init__(self) -> None:
        if self.at_least is None and self.at_most is None:
            raise ValueError("an exposure needs at_least=, at_most= or both")
        if not isinstance(self.groups, str | None):
            raise ValueError(f"an exposure's groups are a column's name, not {self.groups!r}")
        sides: dict[str, Any] = {"at_least": self.at_least, "at_most": self.at_most}
        for side, limit in sides.items():
            if limit is not None and not _is_column(limit):
                for amount in dict(limit.items()).values() if _is_by_label(limit) else [limit]:
                    _as_count(side, amount, 1)


def as_exposures(given: Any) -> list[Exposure]:
    listed = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    for exposure in listed:
        if not isinstance(exposure, Exposure):
            raise ValueError(
                f"exposure must be an mdp.Exposure or a list of them, not {exposure!r}"
            )
    return listed


def columns_named_by(exposures: list[Exposure]) -> tuple[list[str], list[str]]:
    """The columns that hold labels, and the columns that hold limits."""
    limits = (limit for own in exposures for limit in (own.at_least, own.at_most))
    return [x.groups for x in exposures if x.groups], [str(x) for x in limits if _is_column(x)]


@dataclass
class ExposureLimits:
    """Group g is to have from `lower[g]` to `upper[g]` places in all lists together."""

    members: Categories  # each item's groups, whose labels are their names in errors
    lower: Array
    upper: Array

    @classmethod
    def of(
        cls, exposures: list[Exposure], items: Items, unknown: pd.Index, users: int
    ) -> ExposureLimits:
        """Number the groups. The items are the table's, and then the `unknown` candidates."""
        owners, codes, lower, upper = [], [], [], []
        names: list[Hashable] = []
        for exposure in exposures:
            groups = _Groups(exposure.groups, items, unknown)
            lower.append(np.ceil(groups.counts("at_least", exposure.at_least, users) - LOOSE_NOISE))
            upper.append(np.floor(groups.counts("at_most", exposure.at_most, users) + LOOSE_NOISE))
            owners.append(np.arange(len(groups.members)).repeat(groups.members.sizes))
            codes.append(groups.members.codes + len(names))
            names += [(groups.kind, label) for label in groups.members.labels]
        entries = np.concatenate(codes)
        members = Categories(np.arange(len(entries) + 1), entries, names)
        return cls(
            members.merged(np.concatenate(owners), len(items.known) + len(unknown)),
            np.nan_to_num(np.concatenate(lower), nan=0, posinf=np.inf),
            np.nan_to_num(np.concatenate(upper), nan=np.inf, posinf=np.inf),
        )

    @cached_property
    def is_shared(self) -> Array:
        """Flags for the groups of several items."""
        return np.bincount(self.members.codes, minlength=len(self.lower)) > 1

    def group_counts(self, item_counts: Array) -> Array:
        counts = item_counts.repeat(self.members.sizes)
        return np.bincount(self.members.codes, counts, len(self.lower))

    def counts_in(self, lists: Array) -> Array:
        """Each group's places in `lists`, which has a row of items for each user, padded by -1."""
        return self.group_counts(np.bincount(lists[lists >= 0], minlength=len(self.members)))

    def item_prices(self, group_prices: Array) -> Array:
        owners = np.arange(len(self.members)).repeat(self.members.sizes)
        return np.bincount(owners, group_prices[self.members.codes], len(self.members))

    def violations(self, counts: Array) -> Array:
        """How far each count is above its cap, or, as a negative number, below its floor."""
        violations: Array = counts - counts.clip(self.lower, self.upper)
        return violations

    def aims(self, prices: Array, counts: Array) -> Array:
        """The counts that fit these prices: a limit that has a price is to be met exactly."""
        within = counts.clip(self.lower, self.upper)
        return np.select([prices > 0, prices < 0], [self.upper, self.lower], within)

    def worth(self, prices: Array) -> float:
        """Σ price · limit, with the cap for a positive price and the floor for a negative one."""
        return float(prices @ np.where(prices > 0, self.upper, self.lower))

    def require_room(self, supply: Array, forced: Array) -> None:
        """Refuse limits that conflict with how many users may get each item, or how many must."""
        offered, needed = self.group_counts(supply), self.group_counts(forced)
        for group in (self.lower > self.upper).nonzero()[0]:
            raise InfeasibleError(
                f"the exposure of {self._name(group)} cannot be at least {self.lower[group]:.0f}"
                f" and at most {self.upper[group]:.0f}"
            )
        if len(short := (self.lower > offered).nonzero()[0]):
            raise InfeasibleError(
                f"{self.describe(-(self.lower > offered).astype(float))} cannot be met:"
                f" {self._name(short[0])} is among the eligible candidates"
                f" {offered[short[0]]:.0f} time(s)"
            )
        if len(over := (needed > self.upper).nonzero()[0]):
            raise InfeasibleError(
                f"{self.describe((needed > self.upper).astype(float))} cannot be met:"
                f" {self._name(over[0])} has {needed[over[0]]:.0f} place(s) by pins, by slots or on"
                " lists without spare candidates, which only exclude= would shorten"
            )

    def describe(self, weights: Array) -> str:
        """Name the caps with a positive weight and floors with a negative one, heaviest first."""
        groups = np.argsort(-np.abs(weights), kind="stable")[: np.count_nonzero(weights)]
        named = [
            f"{self._name(group)} (at most {self.upper[group]:.0f})"
            if weights[group] > 0
            else f"{self._name(group)} (at least {self.lower[group]:.0f})"
            for group in groups[:_NAMED]
        ]
        more = f" and {len(groups) - _NAMED:,} more" if len(groups) > _NAMED else ""
        return f"the limits on the exposure of {', '.join(named)}{more}"

    def _name(self, group: Any) -> str:
        name: Any = self.members.labels[group]
        return f"{name[0]} {name[1]!r}"


class _Groups:
    """The groups of one `Exposure`: the labels of a column, or each item by itself."""

    def __init__(self, column: str | None, items: Items, unknown: pd.Index) -> None:
        self.column, self.kind, self.items = column, column or "item", items
        known = len(items.known)
        self.rows = items.known.locate(items.table.column("item"))  # each table row's item
        if column is None:
            ids = [*items.known.ids.tolist(), *unknown.tolist()]
            self.members = Categories(np.arange(len(ids) + 1), np.arange(len(ids)), ids)
        else:
            owners = items.known.locate(items.ids.to_series())
            self.members = items.groups(column).merged(owners, known + len(unknown)).distinct()

    def counts(self, side: str, limit: Any, users: int) -> Array:
        """Each group's limit as a number of places, or NaN if it has none."""
        counts = np.full(len(self.members.labels), np.nan)
        if _is_column(limit):
            return self._from_column(limit)
        if _is_by_label(limit):
            given = dict(limit.items())
            counts[self._locate(list(given))] = [_as_count(side, x, users) for x in given.values()]
        elif limit is not None:
            counts[:] = _as_count(side, limit, users)
        return counts

    def _locate(self, labels: list[Any]) -> Array:
        if self.column is None and labels:
            found = self.items.known.locate(pd.Series(labels))
        else:
            code_of = {label_key(label): code for code, label in enumerate(self.members.labels)}
            found = np.array([code_of.get(label_key(label), -1) for label in labels], np.int64)
        if (found < 0).any():
            raise ValueError(
                f"exposure has a limit for {self.kind} {labels[found.argmin()]!r}, which"
                f" {self.items.table.name} lacks; it has such as {self.members.labels[:5]}"
            )
        return found

    def _from_column(self, name: str) -> Array:
        table = self.items.table

        def cell_in(row: int) -> str:
            return f"the {name} of item {self.items.known.ids[[self.rows[row]]].tolist()[0]!r}"

        amounts = as_amounts(table.named(name), cell_in)
        for row in np.flatnonzero((amounts < 0) | ((amounts > 0) & (amounts < 1))).tolist():
            raise ValueError(f"{cell_in(row)} is {amounts[row]:g}, which is no count of users")
        filled = np.flatnonzero(~np.isnan(amounts))
        own = self.members.take(self.rows[filled])
        amounts, counts = amounts[filled].repeat(own.sizes), np.full(len(own.labels), np.nan)
        counts[own.codes] = amounts
        for group in own.codes[counts[own.codes] != amounts]:
            raise ValueError(f"{self.kind} {own.labels[group]!r} has several values of {name!r}")
        return counts


def _is_column(limit: Any) -> bool:
    return isinstance(limit, str) and not _PERCENT.fullmatch(limit)


def _is_by_label(limit: Any) -> bool:
    return isinstance(limit, Mapping | pd.Series)


def _as_count(side: str, amount: Any, users: int) -> float:
    """A count or a share of the users as a number of places, or NaN for no limit."""
    if amount is None or amount is pd.NA:
        return np.nan
    if isinstance(amount, str) and (percent := _PERCENT.fullmatch(amount)):
        return float(percent[1].replace(",", ".")) / 100 * users
    if isinstance(amount, Real) and not isinstance(amount, bool) and not float(amount) < 0:
        if amount == 1 and not isinstance(amount, Integral):
            raise ValueError(f"{side}=1.0 could mean one user or all; write 1 or '100%'")
        if float(amount) < 1:
            return float(amount) * users
        if float(amount).is_integer() or not np.isfinite(float(amount)):
            return float(amount)
    raise ValueError(
        f"{side} must be a whole number, a share of the users such as 0.1 or '10%', a dict of those"
        f" or a column's name, not {amount!r}"
    )
