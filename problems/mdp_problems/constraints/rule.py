"""What every kind of rule has to say about itself."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self

UNLIMITED = 2**31


class Relaxation(NamedTuple):
    """A rule that gave way. It prints as a sentence.

    Attributes:
        kind: The rule's class in lower case, or "slot".
        name: The rule's name or column; for a slot, its item.
        asked: The count, sum, distance in places or place that the rule has.
        got: The one that the list has instead; None for a slot that was dropped.
        label: For a quota, the label whose count it is.

    Example:
        >>> import warnings, mdp
        >>> one_each = mdp.Quota(["A", "A", "B"], at_most=1, name="brand")
        >>> with warnings.catch_warnings(action="ignore"):
        ...     page = mdp.diversify([3, 2, 1], 3, quotas=[one_each], on_infeasible="relax")
        >>> page.relaxed[0][:5]
        ('quota', 'brand', 1, 2, 'A')
    """

    kind: str
    name: Any
    asked: float
    got: float | None
    label: Hashable = None
    text: str = ""

    def __str__(self) -> str:
        return self.text


class Rule(ABC):
    """A kind of rule is a frozen dataclass. It reads one column, given as cells or by name."""

    field: ClassVar[str]  # that holds the column
    easing_turn: ClassVar[int]  # the kinds with a lower one are eased first, and so least
    name: str | None

    @property
    def column(self) -> Any:
        return getattr(self, self.field)

    @property
    def known_as(self) -> Any:
        """Its name, or else its column's."""
        column = self.column
        return self.name or (column if isinstance(column, str) else getattr(column, "name", None))

    def reading(self, column: Any) -> Self:
        """The same rule, under the same name, on these cells."""
        rule: Any = self
        changed: Self = replace(rule, name=self.known_as, **{self.field: column})
        return changed

    @staticmethod
    @abstractmethod
    def add_rows(model: Any) -> None:
        """Put all of a list's rules of this kind into a `Model`."""

    @staticmethod
    @abstractmethod
    def ease(easing: Any, numbers: list[int]) -> None:
        """Let the rules of this kind, which have these numbers, give way in an `Easing`."""


class LabelRule(Rule):
    """A rule on the items that share a label. By default it limits nothing."""

    field = "groups"
    groups: Any

    @property
    def least_gap(self) -> int:
        """Between the places of two items with one label."""
        return 1

    @property
    def needs_all_labels(self) -> bool:
        """Whether it matters which labels there are beyond those of a list's candidates."""
        return False

    def labels_beyond(self, labels: list[Hashable]) -> list[Hashable]:
        """The labels that have a limit of their own and are not among these."""
        return []

    def limits_on(self, labels: list[Hashable]) -> tuple[list[int], list[int]]:
        """The least and the highest count of each label."""
        return [0] * len(labels), [UNLIMITED] * len(labels)

    @abstractmethod
    def title(self, number: int) -> str:
        """What to call it, given its number among a list's rules."""

    @abstractmethod
    def describe(self, number: int) -> str:
        """Its title and its limits."""
