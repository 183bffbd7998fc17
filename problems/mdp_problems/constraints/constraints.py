"""The constraints of one problem or of many lists, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..compiling.arrays import Array
from .costs import Costs
from .counts import EXCLUDED, PINNED
from .groups import Groups
from .rule import Rule
from .spending import MOST_SUMMANDS


class InfeasibleError(ValueError):
    """No subset meets the constraints.

    Example:
        >>> import mdp
        >>> try:
        ...     mdp.MaxSum.from_vectors([1, 2, 3], 2, exclude=[0, 1])
        ... except mdp.InfeasibleError as error:
        ...     print(error)
        cannot choose k=2 of the 1 items not excluded
    """


class ItemError(InfeasibleError):
    """Its arguments are an item's position or id, and what is wrong with that item."""

    def __str__(self) -> str:
        return f"item {self.args[0]!r} {self.args[1]}"


class UndecidedError(ValueError):
    """The time ran out before it was known whether the constraints can be met."""


@dataclass(slots=True)
class Constraints:
    """Lists laid end to end, as in `RerankingBatch`.

    Its *rules* are numbered through: those on labels, then the sides of the budgets.
    """

    groups: Groups
    k: int
    starts: Array
    rows: Array  # each candidate's, in `groups`
    statuses: Array  # each candidate's: open, pinned or excluded
    lengths: Array  # how many items each list is to choose
    feasible_subsets: Array  # one for each list, from the list's start
    costs: Costs | None = None
    slots: Array | None = None  # each candidate's place from 1, or 0; those with one are pinned
    aparts: Array | None = None  # by list and rule on labels: its least gap, if any is above 1
    allowances: Array | None = None  # by how many items each list may miss its quotas
    shown: Array | None = None  # with `aparts`, as in `Layout`; -1 where a list has fewer
    # The lists without a feasible subset, and whether it is proved that they have none.
    unsolved: dict[int, bool] = field(default_factory=dict)
    takes_min_k: bool = False  # as ranked lists do, so that an error can suggest it
    places: Array | None = None  # under `min_k`: each list's full length, which sets its scales
    # While lengths are still to be chosen: each list's least and greatest, or 0s if it is relaxed.
    leeway: Array | None = None

    @classmethod
    def of(
        cls,
        groups: Groups,
        starts: Array,
        rows: Array,
        statuses: Array,
        k: int,
        costs: Costs | None = None,
        slots: Array | None = None,
        shown: Array | None = None,
    ) -> Constraints:
        """Their feasible subsets are still to be found.

        A list that has fewer than k items left after exclusions is to choose them all.
        """
        k = min(k, len(rows))
        lengths = np.minimum(count_within(starts, statuses != EXCLUDED), k)
        if costs and k > MOST_SUMMANDS and lengths.max() > MOST_SUMMANDS:
            raise ValueError(f"under a budget, k may be at most {MOST_SUMMANDS:,}")
        subsets, aparts = np.zeros(len(rows), np.int64), [rule.least_gap for rule in groups.rules]
        starts, rows = np.asarray(starts, np.int64), np.asarray(rows, np.int64)
        found = cls(groups, k, starts, rows, statuses, lengths, subsets, costs, slots)
        if max(aparts, default=1) > 1:
            found.aparts = np.array([aparts], np.int64).repeat(len(lengths), axis=0)
            found.shown = None if shown is None else np.ascontiguousarray(shown, np.int64)
        return found

    def set_feasible_subset(self, index: int, items: Array) -> None:
        span = self.span(index)
        pins_first = np.argsort(self.statuses[span][items] != PINNED, kind="stable")
        self.feasible_subsets[span][: len(items)] = items[pins_first]

    def skip(self, index: int) -> None:
        """Let a list choose nothing."""
        self.lengths[index] = 0
        self.unsolved.pop(index, None)

    def take(self, lists: Array | slice, candidates: Array | slice, starts: Array) -> Constraints:
        """Those of some lists, whose candidates and new starts are given."""
        return Constraints(
            groups=self.groups,
            k=self.k,
            starts=np.asarray(starts, np.int64),
            rows=self.rows[candidates],
            statuses=self.statuses[candidates],
            lengths=self.lengths[lists],
            feasible_subsets=self.feasible_subsets[candidates],
            costs=self.costs and self.costs.take(lists, candidates),
            slots=None if self.slots is None else self.slots[candidates],
            aparts=None if self.aparts is None else self.aparts[lists],
            allowances=None if self.allowances is None else self.allowances[lists],
            shown=None if self.shown is None else self.shown[lists],
            takes_min_k=self.takes_min_k,
            places=None if self.places is None else self.places[lists],
            leeway=None if self.leeway is None else self.leeway[lists],
        )

    def alone(self, index: int) -> Constraints:
        span = self.span(index)
        return self.take(slice(index, index + 1), span, np.array([0, span.stop - span.start]))

    def among(self, items: Array) -> Constraints:
        """For a single list: the same rules on some of its items."""
        starts = np.array([0, len(items)])
        narrowed = self.take(slice(1), items, starts)
        if costs := narrowed.costs:
            costs.by_amount = Costs.of(costs.sides, costs.amounts, starts).by_amount
        return narrowed

    def span(self, index: int) -> slice:
        return slice(self.starts[index], self.starts[index + 1])

    def arrays(self) -> list[Array | None]:
        """All that differs from list to list."""
        own = [self.rows, self.statuses, self.lengths, self.slots, self.aparts, self.shown]
        costs = self.costs
        return [*own, costs.amounts, costs.by_amount, costs.limits] if costs else own

    @property
    def has_layout(self) -> bool:
        """Whether the order of a list is constrained too."""
        return self.aparts is not None or self.slots is not None

    @property
    def rules(self) -> list[Rule]:
        """By their numbers."""
        return (
            [*self.groups.rules, *(side.rule for side in self.costs.sides)]
            if self.costs
            else [*self.groups.rules]
        )

    def rules_by_kind(self) -> dict[type[Rule], list[int]]:
        """Their numbers, with the kinds in the order in which they are eased."""
        numbers: dict[type[Rule], list[int]] = {}
        for number, rule in sorted(enumerate(self.rules), key=lambda pair: pair[1].easing_turn):
            numbers.setdefault(type(rule), []).append(number)
        return numbers

    def only(self, numbers: Sequence[int]) -> Constraints:
        """With all other rules lifted."""
        on_labels = len(self.groups.rules)
        is_kept = np.isin(np.arange(on_labels), numbers)
        return replace(
            self,
            groups=self.groups.only(numbers),
            costs=self.costs and self.costs.only([number - on_labels for number in numbers]),
            aparts=None if self.aparts is None else np.where(is_kept, self.aparts, 1),
        )

    def describe(self, numbers: Sequence[int]) -> str:
        descriptions = [rule.describe(number) for number, rule in enumerate(self.groups.rules)]
        descriptions += [side.description for side in self.costs.sides] if self.costs else []
        return " and ".join(descriptions[number] for number in numbers)


def count_within(starts: Array, flags: Array) -> Array:
    """For each of some lists laid end to end. Only a single one may be empty."""
    if len(starts) == 2:
        return np.array([np.count_nonzero(flags)], np.int64)
    return np.asarray(np.add.reduceat(flags, starts[:-1], dtype=np.int64))


def listed_positions(name: str, given: Any, n: int) -> list[int]:
    """Each once, in the caller's order."""
    listed = [] if given is None else list(given) if np.iterable(given) else [given]
    for position in listed:
        is_whole = isinstance(position, int | np.integer) and not isinstance(position, bool)
        if not is_whole or not 0 <= position < n:
            raise ValueError(f"{name} must be positions from 0 to {n - 1}, not {position!r}")
    return list(dict.fromkeys(listed))
