"""Keeping the items that share a label apart on a page."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ..checks import whole_number
from ..compiling.arrays import Array
from .model import Model
from .relaxing import Easing, least_that_holds
from .rule import UNLIMITED, LabelRule, Relaxation, Rule


@dataclass(frozen=True, eq=False)
class Spacing(LabelRule):
    """Keeps items that share a label away from each other in a list.

    Args:
        groups: As in `Quota`.
        apart: The least difference between their places, so 2 means never adjacent.
        name: For error messages. By default, the column's.

    Example:
        >>> import mdp
        >>> brands = mdp.Spacing(["Nike", "Nike", "Puma"], apart=2)
        >>> mdp.diversify([3, 2, 1], k=3, spacing=[brands]).selected.tolist()
        [0, 2, 1]
    """

    groups: Any
    apart: int = 2
    _: KW_ONLY
    name: str | None = None

    easing_turn = 1

    def __post_init__(self) -> None:
        whole_number("apart", self.apart)

    @property
    def least_gap(self) -> int:
        return min(self.apart, UNLIMITED)

    def title(self, number: int) -> str:
        return "the spacing" if self.known_as is None else f"spacing {self.known_as!r}"

    def describe(self, number: int) -> str:
        return f"{self.title(number)} ({self.apart} apart)"

    @staticmethod
    def add_rows(model: Model) -> None:
        """With a flag for each item and place, no window of places has a label twice."""
        from scipy.sparse import eye_array, kron

        given, has, n, k = model.constraints, model.has, model.n, model.k
        if given.aparts is None or not (given.aparts > 1).any():
            return
        aparts = given.aparts[0, given.groups.limits[:, 0]]
        model.add_variables("places", n * k)
        model.add(0, 0, items=-eye_array(n), places=kron(eye_array(n), np.ones((1, k))))
        model.add(1, 1, places=kron(np.ones((1, n)), eye_array(k)))
        for apart in np.unique(aparts[aparts > 1]).clip(max=k):
            offsets = np.arange(k) - np.arange(k - apart + 1)[:, np.newaxis]
            is_shared = (aparts.clip(max=k) == apart) & (aparts > 1) & (has.sum(axis=1) > 1)
            if is_shared.any():
                windows = (offsets >= 0) & (offsets < apart)
                model.add(0, 1, places=kron(has[is_shared.nonzero()[0]], windows.astype(float)))
        if (is_barred := _too_near_the_last_page(model, aparts)).any():
            model.add(0, 0, places=is_barred.reshape(1, -1).astype(float))
        if given.slots is not None and given.slots.any():
            items = given.slots.nonzero()[0]
            cells = items * k + given.slots[items] - 1
            model.add(1, 1, places=eye_array(n * k, format="csr")[cells])

    @staticmethod
    def ease(easing: Easing, numbers: list[int]) -> None:
        for number in numbers if easing.own.aparts is not None else ():
            _ease_one(easing, number)


def _too_near_the_last_page(model: Model, aparts: Array) -> Array:
    """Flags by item and place."""
    given, is_barred = model.constraints, np.zeros((model.n, model.k), bool)
    for behind, row in enumerate(() if given.shown is None else given.shown[0]):
        for group in given.groups.members.take(np.array([row])).codes:
            is_barred[model.has[[group]].indices, : max(int(aparts[group]) - 1 - behind, 0)] = True
    return is_barred


def _ease_one(easing: Easing, number: int) -> None:
    own = easing.own
    assert own.aparts is not None
    aparts, wanted = own.aparts[0], int(own.aparts[0, number])
    widest = min(wanted, own.lengths[0] + (0 if own.shown is None else own.shown.shape[1]))
    easing.kept.append(number)

    def holds(eased_by: int) -> bool:
        aparts[number] = widest - eased_by
        return widest - eased_by <= 1 or easing.keeps_rules_so_far()

    eased_by = least_that_holds(holds)
    aparts[number] = apart = int(max(widest - eased_by, 1))
    if eased_by:
        kept = f"eased to {apart} apart" if apart > 1 else "lifted"
        eased = Relaxation("spacing", own.groups.rules[number].known_as, wanted, apart)
        easing.report.add(f"{own.describe([number])} is {kept}", eased)


Spacings = Spacing | Sequence[Spacing] | None


def as_spacings(spacing: Any) -> list[Rule]:
    given = [] if spacing is None else spacing if isinstance(spacing, list | tuple) else [spacing]
    for rule in given:
        if not isinstance(rule, Spacing):
            raise ValueError(f"spacing must be a list of mdp.Spacing, not of {type(rule).__name__}")
    return list(given)
