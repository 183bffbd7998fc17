"""Maximal marginal relevance."""

from dataclasses import dataclass

import numpy as np

from mdp_problems.compiling import allocate, compiled, inline, scratch
from mdp_problems.compiling.arrays import Array, fill
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.problem import Problem
from mdp_problems.ranking.lists import ListState

from ..core.solver import Search
from .greedy import Greedy, GreedySearch


@dataclass(frozen=True)
class Mmr(Greedy):
    """Carbonell and Goldstein (1998): add the item with the highest (1 − λ) · relevance − λ · its
    greatest similarity to an existing item or an earlier pick, k times.

    Similarity is one minus the vectors' distance, or the cosine of two sets of categories.

    Example:
        >>> import mdp
        >>> vectors = [[1, 0], [1, 0], [0, 1]]
        >>> mdp.diversify([3, 2, 1], 2, vectors=vectors, solver=mdp.Mmr()).selected
        array([0, 2])
    """

    name = "mmr"

    def prepare(self, problem: Problem, state: State) -> Search:
        if not isinstance(state, ListState) or not state.has_similarity():
            raise ValueError(
                f"mmr takes only re-ranking with a built-in measure, not this {problem}"
            )
        return allocate(_MmrSearch, n=problem.n)


@compiled
class _MmrSearch(GreedySearch):
    redundancies: Array = scratch("n")
    compared: Array = scratch("n", dtype=np.int64)

    @inline
    def guide(self, state: ListState) -> State:  # type: ignore[override]
        return _Marginal(state, self.redundancies, self.compared)


@compiled
class _Marginal(State):
    """Gains only fall, so an item is compared with further picks only while it could still win."""

    inner: ListState
    redundancies: Array  # each item's greatest similarity to the picks that it was compared with
    compared: Array  # how many those are, with the existing items first

    def value(self, items: Array) -> float:
        return self.inner.value(items)

    def current_value(self, subset: Subset) -> float:
        return 0.0  # MMR builds only one subset, and the run computes its value at the end

    def on_clear(self, subset: Subset) -> None:
        fill(self.redundancies, -1)
        fill(self.compared, 0)

    def on_add(self, subset: Subset, item: int) -> float:
        return 0.0

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        return self.gain_above(subset, item, -np.inf)

    @inline
    def gain_above(self, subset: Subset, item: int, floor: float) -> float:
        inner, weight = self.inner, self.inner.lists.diversity
        worth = inner.item_worth(item) * inner.lists.full_length(subset)
        redundancy, compared = self.redundancies[item], self.compared[item]
        shown = len(inner.lists.existing())
        while worth - weight * redundancy >= floor and compared < shown + subset.size[0]:
            pick = subset.n + compared if compared < shown else subset.items[compared - shown]
            if not inner.is_blank(pick):
                similarity = 1.0 if inner.is_blank(item) else inner.similarity(pick, item)
                redundancy = self.redundancies[item] = max(redundancy, similarity)
            compared = self.compared[item] = compared + 1
        return float(worth - weight * redundancy)
