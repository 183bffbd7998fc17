"""The labels of all rules, as numbered groups."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..compiling.arrays import Array
from ..core.categories import Categories
from .rule import UNLIMITED, LabelRule


@dataclass(slots=True)
class Groups:
    """Compiled code counts every rule on labels as a quota, though it may have no limits."""

    members: Categories  # with an empty last row for items that the catalogue lacks
    limits: Array  # a row for each group: its rule, its least count and its highest
    totals: list[tuple[int, int]]  # by rule: the most labels of an item, and the least counts' sum
    rules: list[LabelRule]

    @classmethod
    def of(cls, rules: Sequence[LabelRule], size: int) -> Groups:
        labels: list[Hashable] = []
        limits: list[tuple[int, int, int]] = []
        starts = np.zeros(size + 2, np.int64)
        totals, sizes, codes = [], [], [np.empty(0, np.int64)]
        for number, rule in enumerate(rules):
            own = rule.groups
            own = own if isinstance(own, Categories) else Categories.of_groups(own)
            if len(own) != size:
                title = rule.title(number)
                raise ValueError(f"there are {size} items, but {title} has {len(own)} labels")
            sizes.append(own.sizes)
            starts[:-1] += own.starts
            codes.append(own.codes + len(labels))
            known = own.labels + rule.labels_beyond(own.labels)
            lower, upper = rule.limits_on(known)
            limits += zip([number] * len(known), lower, upper, strict=True)
            labels += known
            totals.append((int(sizes[-1].max(initial=0)), sum(lower)))
        starts[-1], joined = starts[-2], np.concatenate(codes)
        if len(rules) > 1:
            owners = (np.arange(len(rules) * size) % size).repeat(np.concatenate(sizes))
            joined = joined[owners.argsort(kind="stable")]
        table = np.array(limits, np.int64).reshape(-1, 3)
        return cls(Categories(starts, joined, labels), table, totals, list(rules))

    def only(self, kept: Sequence[int]) -> Groups:
        """With the limits of all other rules lifted."""
        limits = self.limits.copy()
        limits[~np.isin(limits[:, 0], kept), 1:] = 0, UNLIMITED
        totals = [(width, demand * (x in kept)) for x, (width, demand) in enumerate(self.totals)]
        return replace(self, limits=limits, totals=totals)

    def counts(self, rows: Array) -> Array:
        """How many of these items each group has."""
        return np.bincount(self.members.take(rows).codes, minlength=len(self.limits))

    def misses(self, rows: Array) -> Array:
        """By group: how far these items are above its upper limit or, below 0, its lower one."""
        counts, (_, lower, upper) = self.counts(rows), self.limits.T
        return np.asarray((counts - upper).clip(0) - (lower - counts).clip(0))

    def idle_limit(self) -> str:
        """A complaint if a limit names a label that no item has, and so would hold in silence."""
        if not any(rule.needs_all_labels for rule in self.rules):
            return ""
        is_absent = np.bincount(self.members.codes, minlength=len(self.limits)) == 0
        for group in (is_absent & (self.limits[:, 1] == 0)).nonzero()[0]:
            number, labels = self.limits[group, 0], self.members.labels
            own = ((self.limits[:, 0] == number) & ~is_absent).nonzero()[0]
            title = self.rules[number].title(number)
            return no_such_label(labels[group], title, [labels[x] for x in own[:5]])
        return ""


def no_such_label(label: Hashable, title: str, labels: list[Hashable]) -> str:
    return f"no item has the label {label!r} of {title}; its labels are such as {labels[:5]}"
