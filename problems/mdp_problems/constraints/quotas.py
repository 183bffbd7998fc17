"""Quotas as users write them, and as numbered groups."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from ..checks import whole_number
from ..compiling.arrays import Array
from ..core.categories import Categories
from ..core.labels import label_key
from .budgets import Budget
from .spacing import Spacing

UNLIMITED = 2**31
Limit = int | Mapping[Any, int] | None


@dataclass(frozen=True, eq=False)
class Quota:
    """Limits on how many chosen items have each label.

    Args:
        groups: Each item's label, its several labels, or None; for `rerank`, a column of `items`
            or of the candidates. Letter case does not count.
        at_least: One number for every label, or a dict by label.
        at_most: The same.
        name: For error messages. By default, the column's.

    >>> import mdp
    >>> one_each = mdp.Quota(["Nike", "NIKE", "Puma"], at_most=1)
    >>> mdp.diversify([3, 2, 1], k=2, diversity=0, quotas=[one_each]).selected.tolist()
    [0, 2]
    """

    groups: Any
    at_least: Limit = None
    at_most: Limit = None
    _: KW_ONLY
    name: str | None = None

    def __post_init__(self) -> None:
        if self.at_least is None and self.at_most is None:
            raise ValueError("a quota needs at_least, at_most or both")
        for side, limit in ("at_least", self.at_least), ("at_most", self.at_most):
            for count in limit.values() if isinstance(limit, Mapping) else [limit]:
                whole_number(side, 0 if limit is None else count, 0)

    def labels_beyond(self, labels: list[Hashable]) -> list[Hashable]:
        """The labels that have a limit of their own and are not among these."""
        limits = (limit for limit in (self.at_least, self.at_most) if isinstance(limit, Mapping))
        named = {label_key(label): label for limit in limits for label in limit}
        known = set(map(label_key, labels)) if named else set()
        return [label for key, label in named.items() if key not in known]


@dataclass(slots=True)
class Groups:
    """The labels of all quotas, numbered through. A spacing counts as a quota without limits."""

    members: Categories  # with an empty last row for items that the catalogue lacks
    limits: Array  # a row for each group: its quota, its least count and its highest
    totals: list[tuple[int, int]]  # by quota: the most labels of an item, and the least counts' sum
    quotas: list[Quota | Spacing]

    @classmethod
    def of(cls, quotas: Sequence[Quota | Spacing] | None, size: int) -> "Groups":
        given = list(quotas or ())
        labels: list[Hashable] = []
        limits: list[tuple[int, int, int]] = []
        starts = np.zeros(size + 2, np.int64)
        totals, sizes, codes = [], [], [np.empty(0, np.int64)]
        for number, quota in enumerate(given):
            own = quota.groups
            own = own if isinstance(own, Categories) else Categories.of_groups(own)
            if len(own) != size:
                title = _title(quota, number)
                raise ValueError(f"there are {size} items, but {title} has {len(own)} labels")
            sizes.append(own.sizes)
            starts[:-1] += own.starts
            codes.append(own.codes + len(labels))
            known, least, most = own.labels, None, None
            if isinstance(quota, Quota):
                known, least, most = (
                    known + quota.labels_beyond(known),
                    quota.at_least,
                    quota.at_most,
                )
            lower, upper = _each(least, known, 0), _each(most, known, UNLIMITED)
            limits += zip([number] * len(known), lower, upper, strict=True)
            labels += known
            totals.append((int(sizes[-1].max(initial=0)), sum(lower)))
        starts[-1], joined = starts[-2], np.concatenate(codes)
        if len(given) > 1:
            owners = (np.arange(len(given) * size) % size).repeat(np.concatenate(sizes))
            joined = joined[owners.argsort(kind="stable")]
        members = Categories(starts, joined, labels)
        table = np.array(limits, np.int64).reshape(-1, 3)
        return cls(members, table, totals, given)

    def only(self, kept: Sequence[int]) -> "Groups":
        """With the limits of all other quotas lifted."""
        limits = self.limits.copy()
        limits[~np.isin(limits[:, 0], kept), 1:] = 0, UNLIMITED
        totals = [(width, demand * (x in kept)) for x, (width, demand) in enumerate(self.totals)]
        return replace(self, limits=limits, totals=totals)

    def miss(self, rows: Array) -> int:
        """By how many items these miss the quotas, added up over all labels."""
        codes = self.members.take(rows % len(self.members)).codes
        counts, (_, lower, upper) = np.bincount(codes, minlength=len(self.limits)), self.limits.T
        return int(((lower - counts).clip(0) + (counts - upper).clip(0)).sum())

    def aparts(self) -> list[int]:
        """By quota: the least difference between the places of two items with one label."""
        return [min(x.apart, UNLIMITED) if isinstance(x, Spacing) else 1 for x in self.quotas]

    def idle_limit(self) -> str:
        """A complaint if a limit names a label that no item has, and so would hold in silence."""
        if not any(isinstance(getattr(x, "at_most", None), Mapping) for x in self.quotas):
            return ""
        is_absent = np.bincount(self.members.codes, minlength=len(self.limits)) == 0
        for group in (is_absent & (self.limits[:, 1] == 0)).nonzero()[0]:
            number, labels = self.limits[group, 0], self.members.labels
            own = ((self.limits[:, 0] == number) & ~is_absent).nonzero()[0]
            title = _title(self.quotas[number], number)
            return no_such_label(labels[group], title, [labels[x] for x in own[:5]])
        return ""

    def describe(self, number: int) -> str:
        quota = self.quotas[number]
        if isinstance(quota, Spacing):
            return f"{_title(quota, number)} ({quota.apart} apart)"
        limits = ("at least", quota.at_least), ("at most", quota.at_most)
        spelt = ", ".join(f"{side} {limit}" for side, limit in limits if limit is not None)
        return f"{_title(quota, number)} ({spelt})"


def no_such_label(label: Hashable, title: str, labels: list[Hashable]) -> str:
    return f"no item has the label {label!r} of {title}; its labels are such as {labels[:5]}"


def as_quotas(quotas: Any) -> tuple[list[Quota], list[Budget]]:
    """The two kinds of limit in a caller's `quotas`."""
    given = [] if quotas is None else quotas if isinstance(quotas, list | tuple) else [quotas]
    for quota in given:
        if not isinstance(quota, Quota | Budget):
            raise ValueError(
                f"quotas must be a list of mdp.Quota or mdp.Budget, not of {type(quota).__name__}"
            )
    return [x for x in given if isinstance(x, Quota)], [x for x in given if isinstance(x, Budget)]


def _title(quota: Quota | Spacing, number: int) -> str:
    name = quota.name or getattr(quota.groups, "name", None)
    if isinstance(quota, Spacing):
        return "the spacing" if name is None else f"spacing {name!r}"
    return f"quota #{number + 1}" if name is None else f"quota {name!r}"


def _each(limit: Limit, labels: list[Hashable], default: int) -> list[int]:
    if isinstance(limit, Mapping):
        counts = {label_key(label): count for label, count in limit.items()}
        return [min(counts.get(label_key(label), default), UNLIMITED) for label in labels]
    return [default if limit is None else min(limit, UNLIMITED)] * len(labels)
