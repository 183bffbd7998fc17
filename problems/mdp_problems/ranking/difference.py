"""Existing items for a plug-in measure, which knows nothing of them."""

from typing import Any

import numpy as np

from ..compiling import Record, compiled
from ..compiling.arrays import Array, copy
from ..core.subset import Subset
from .lists import Lists, ListState


class _Difference(ListState):
    """A list's diversity is that of it and the existing items together, less theirs alone."""

    lists: Lists
    inner: ListState
    joined: Array  # the existing items, then a list
    alone: Array  # one cell

    def on_open(self, subset: Subset) -> None:
        existing = self.lists.existing()
        self.inner.on_open(subset.resized(subset.n + len(existing), subset.k))
        for place, item in enumerate(existing):
            self.joined[place] = item
        self.alone[0] = self.inner.diversity(self.joined[: len(existing)]) if len(existing) else 0.0

    def diversity(self, items: Array) -> float:
        first = len(self.lists.existing())
        copy(items, self.joined[first:])
        return float(self.inner.diversity(self.joined[: first + len(items)]) - self.alone[0])

    def has_similarity(self) -> bool:
        return self.inner.has_similarity()

    def similarity(self, one: int, other: int) -> float:
        return self.inner.similarity(one, other)

    def is_blank(self, item: int) -> bool:
        return self.inner.is_blank(item)


@compiled
class _CompiledDifference(_Difference):
    pass


class _InterpretedDifference(_Difference):
    def __init__(self, lists: Lists, inner: ListState, joined: Array, alone: Array) -> None:
        self.lists, self.inner, self.joined, self.alone = lists, inner, joined, alone


def by_difference(inner: ListState) -> ListState:
    """`inner.lists.k` must allow for the existing items too."""
    kind: Any = _CompiledDifference if isinstance(inner, Record) else _InterpretedDifference
    state: ListState = kind(inner.lists, inner, np.empty(inner.lists.k, np.int64), np.empty(1))
    return state
