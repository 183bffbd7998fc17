"""Spacing and slots as users write them."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from ..checks import whole_number


@dataclass(frozen=True, eq=False)
class Spacing:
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

    def __post_init__(self) -> None:
        whole_number("apart", self.apart)


def as_spacings(spacing: Any) -> list[Spacing]:
    given = [] if spacing is None else spacing if isinstance(spacing, list | tuple) else [spacing]
    for rule in given:
        if not isinstance(rule, Spacing):
            raise ValueError(f"spacing must be a list of mdp.Spacing, not of {type(rule).__name__}")
    return list(given)


def reach_of(spacings: list[Spacing]) -> int:
    """How many of the items before a page can be too near to one on it."""
    return max((spacing.apart - 1 for spacing in spacings), default=0)


def as_slots(slots: Any, k: int) -> dict[int, Any]:
    """What goes into each place, once the places are known to be on the page."""
    if slots is not None and not isinstance(slots, Mapping):
        raise ValueError(f"slots must be a dict of items by place, not {type(slots).__name__}")
    for place in slots or ():
        if whole_number("a slot's place", place) > k:
            raise ValueError(f"there is a slot at place {place}, but k is {k}")
    return {int(place): item for place, item in (slots or {}).items()}
