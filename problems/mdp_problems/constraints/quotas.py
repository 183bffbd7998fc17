"""Limits on how many chosen items have each label."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ..checks import whole_number
from ..core.labels import label_key
from .budgets import Budget
from .model import Model
from .relaxing import Easing, least_that_holds
from .rule import UNLIMITED, LabelRule, Rule

Limit = int | Mapping[Any, int] | None


@dataclass(frozen=True, eq=False)
class Quota(LabelRule):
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

    easing_turn = 2

    def __post_init__(self) -> None:
        if self.at_least is None and self.at_most is None:
            raise ValueError("a quota needs at_least, at_most or both")
        for side, limit in ("at_least", self.at_least), ("at_most", self.at_most):
            for count in limit.values() if isinstance(limit, Mapping) else [limit]:
                whole_number(side, 0 if limit is None else count, 0)

    @property
    def needs_all_labels(self) -> bool:
        return self.at_least is not None or isinstance(self.at_most, Mapping)

    def labels_beyond(self, labels: list[Hashable]) -> list[Hashable]:
        limits = (limit for limit in (self.at_least, self.at_most) if isinstance(limit, Mapping))
        named = {label_key(label): label for limit in limits for label in limit}
        known = set(map(label_key, labels)) if named else set()
        return [label for key, label in named.items() if key not in known]

    def limits_on(self, labels: list[Hashable]) -> tuple[list[int], list[int]]:
        return _each(self.at_least, labels, 0), _each(self.at_most, labels, UNLIMITED)

    def title(self, number: int) -> str:
        return f"quota #{number + 1}" if self.known_as is None else f"quota {self.known_as!r}"

    def describe(self, number: int) -> str:
        limits = ("at least", self.at_least), ("at most", self.at_most)
        spelt = ", ".join(f"{side} {limit}" for side, limit in limits if limit is not None)
        return f"{self.title(number)} ({spelt})"

    @staticmethod
    def add_rows(model: Model) -> None:
        """Under an allowance, variables say how far each group is below or above its limits."""
        from scipy.sparse import eye_array

        given = model.constraints
        _, lower, upper = given.groups.limits.T
        if given.allowances is None or not given.allowances[0]:
            model.add(lower, upper, items=model.has)
            return
        shape = len(lower), 2 * len(lower)
        model.add_variables("misses", shape[1], are_flags=False)
        model.add(lower, np.inf, items=model.has, misses=eye_array(*shape))
        model.add(-np.inf, upper, items=model.has, misses=-eye_array(*shape, k=len(lower)))
        model.add(0, given.allowances[0], misses=np.ones((1, shape[1])))

    @staticmethod
    def ease(easing: Easing, numbers: list[int]) -> None:
        """They share one allowance, the least by which a list can miss them all together."""
        own = easing.own

        def holds(allowance: int) -> bool:
            if allowance >= np.abs(own.groups.misses(own.rows[easing.subset])).sum():
                return True
            return easing.adopts(own, allowances=np.array([allowance], np.int64))

        assert own.allowances is not None
        own.allowances[0] = allowance = least_that_holds(holds)
        if allowance:
            verb = "is" if len(numbers) == 1 else "are"
            easing.report.add(f"{own.describe(numbers)} {verb} missed by {allowance} item(s)")


Quotas = Quota | Budget | Sequence[Quota | Budget] | None


def as_quotas(quotas: Any) -> list[Rule]:
    given = [] if quotas is None else quotas if isinstance(quotas, list | tuple) else [quotas]
    for quota in given:
        if not isinstance(quota, Quota | Budget):
            raise ValueError(
                f"quotas must be a list of mdp.Quota or mdp.Budget, not of {type(quota).__name__}"
            )
    return list(given)


def _each(limit: Limit, labels: list[Hashable], default: int) -> list[int]:
    if isinstance(limit, Mapping):
        counts = {label_key(label): count for label, count in limit.items()}
        return [min(counts.get(label_key(label), default), UNLIMITED) for label in labels]
    return [default if limit is None else min(limit, UNLIMITED)] * len(labels)
