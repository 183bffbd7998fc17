"""Diversity as a weighted mean of measures.

Each part is a whole state of the same lists and λ. As the weights add up to 1, the mean of the
parts' values has the relevance once, and the same goes for gains.
"""

from typing import Any

import numpy as np

from ...compiling import Record, compiled, inline, jitable
from ...compiling.arrays import Array
from ...core.subset import Subset
from ..difference import by_difference
from ..lists import Lists, ListState, well_beyond
from ..measure import BaseMeasure, Catalogue, CategoryMeasure


class Blended(BaseMeasure):
    name = "blend"
    reads_existing = True

    def __init__(
        self, catalogue: Catalogue, parts: list[BaseMeasure], weights: list[float]
    ) -> None:
        super().__init__(catalogue)
        self.parts, self.weights = parts, weights
        self.reads_history = any(part.reads_history for part in parts)
        for part in parts:
            part.use_one_form()

    def state(self, lists: Lists) -> ListState:
        state, total = self._part_state(self.parts[0], lists), self.weights[0]
        for part, weight in zip(self.parts[1:], self.weights[1:], strict=True):
            added, total = self._part_state(part, lists), total + weight
            is_compiled = isinstance(state, Record) and isinstance(added, Record)
            kind: Any = _CompiledMean if is_compiled else _InterpretedMean
            state = kind(lists, state, added, weight / total, np.zeros(1), np.zeros(1))
        return state

    def _part_state(self, part: BaseMeasure, lists: Any) -> ListState:
        if lists.n_categories and isinstance(part, CategoryMeasure):
            is_own = part.categories is not self.catalogue.categories
            count = max(len(part.categories.labels), 1) if is_own else lists.n_categories
            lists = lists._replace(n_categories=count)
        if part.reads_existing or not lists.may_have_existing():
            return part.state(lists)
        most_existing = len(lists.rows) - lists.most_candidates()
        return by_difference(part.state(lists._replace(k=lists.k + most_existing)))

    def value_cost(self, n: int, k: int) -> int:
        return sum(part.value_cost(n, k) for part in self.parts)

    def move_cost(self, n: int, k: int) -> int:
        return sum(part.move_cost(n, k) + 2 * n * k for part in self.parts)

    def blank_rows(self) -> Array | None:
        blanks: list[Any] = [part.blank_rows() for part in self.parts]
        return None if any(blank is None for blank in blanks) else np.logical_and.reduce(blanks)


class _Mean(ListState):
    """The weighted mean of two states. The first may be such a mean itself."""

    lists: Lists
    first: ListState
    second: ListState
    share: float  # the second's
    first_score: Array  # one cell, since a state's gains start from its own score
    second_score: Array

    @inline
    def mean(self, first: float, second: float) -> float:
        return (1 - self.share) * first + self.share * second

    @inline
    def views(self, subset: Subset) -> tuple[Subset, Subset]:
        return subset.scored_in(self.first_score), subset.scored_in(self.second_score)

    def begin(self, subset: Subset, index: int) -> None:
        one, other = self.views(subset)
        self.first.begin(one, index)
        self.second.begin(other, index)
        self.lists.open(subset, index)  # so that no part has the last word on relevance

    def diversity(self, items: Array) -> float:
        return self.mean(self.first.diversity(items), self.second.diversity(items))

    def gains_are_exact(self) -> bool:
        return self.first.gains_are_exact() and self.second.gains_are_exact()

    def current_value(self, subset: Subset) -> float:
        return float(subset.score[0]) if self.gains_are_exact() else self.value(subset.chosen())

    def on_clear(self, subset: Subset) -> None:
        one, other = self.views(subset)
        one.score[0] = other.score[0] = 0
        self.first.on_clear(one)
        self.second.on_clear(other)

    def on_add(self, subset: Subset, item: int) -> float:
        one, other = self.views(subset)
        one.score[0] = self.first.on_add(one, item)
        other.score[0] = self.second.on_add(other, item)
        return self.mean(one.score[0], other.score[0])

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        one, other = self.views(subset)
        one.score[0] = self.first.on_swap(one, leaving, entering)
        other.score[0] = self.second.on_swap(other, leaving, entering)
        return self.mean(one.score[0], other.score[0])

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        one, other = self.views(subset)
        return self.mean(self.first.gain(one, item), self.second.gain(other, item))

    @inline
    def swap_ceiling(self, subset: Subset, entering: int) -> float:
        one, other = self.views(subset)
        first = self.first.swap_ceiling(one, entering)
        return self.mean(first, self.second.swap_ceiling(other, entering))

    @inline
    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        one, other = self.views(subset)
        first = self.first.swap_gain(one, leaving, entering)
        return self.mean(first, self.second.swap_gain(other, leaving, entering))

    def swap_depth(self, subset: Subset) -> int:
        return well_beyond(subset.chosen())

    def on_shorten(self, subset: Subset) -> None:
        self.first.on_shorten(subset)
        self.second.on_shorten(subset)

    def has_similarity(self) -> bool:
        return self.first.has_similarity() and self.second.has_similarity()

    @inline
    def is_blank(self, item: int) -> bool:
        return self.first.is_blank(item) and self.second.is_blank(item)

    def similarity(self, one: int, other: int) -> float:
        return self.mean(_likeness(self.first, one, other), _likeness(self.second, one, other))


@jitable
def _likeness(part: ListState, pick: int, item: int) -> float:
    """As in MMR itself, a blank pick repels nothing, and a blank item is like every pick."""
    if part.is_blank(pick):
        return 0.0
    return 1.0 if part.is_blank(item) else part.similarity(pick, item)


@compiled
class _CompiledMean(_Mean):
    pass


class _InterpretedMean(_Mean):
    def __init__(self, *fields: Any) -> None:
        vars(self).update(zip(_Mean.__annotations__, fields, strict=True))
