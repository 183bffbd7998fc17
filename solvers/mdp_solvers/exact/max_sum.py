"""Branch and bound for max-sum.

Both of its bounds are linear: a constant plus a slope for each item still to be chosen.

- Neighbours (Martí, Gallego and Duarte 2010): an item brings its distances to the forced items, and
  half of its largest distances to free ones.
- Tangent (Spiers, Bui and Loxton 2023): under every metric offered for vectors, the objective is
  concave on the k-subsets' convex hull, so it lies below its tangent at any subset.
"""

import numpy as np

from mdp_problems.compiling import compiled, inline
from mdp_problems.compiling.arrays import Array, copy, keep_highest
from mdp_problems.core.subset import Subset
from mdp_problems.core.tree import FREE, Tree, new_tree
from mdp_problems.dispersion.max_sum import MaxSum, MaxSumState
from mdp_problems.distances.vectors import Vectors

from ..core.run import Run, beyond_rounding
from ..core.solver import Search
from ..heuristics.tabu import Tabu, TabuSearch, warm_up_moves
from ..operators.steps import build

_MOST_ITEMS = 1000  # to branch on
_ROWS_AT_ONCE = 256


def new_search(problem: MaxSum, state: MaxSumState) -> Search:
    source, n, k = problem.distances, problem.n, problem.k
    # Distances are kept as the state scores them, without their common offset.
    weights = np.empty((0, 0)) if n > _MOST_ITEMS else source.dense() / state.unit - state.offset
    np.fill_diagonal(weights, -np.inf)
    neighbours = np.argsort(-weights, axis=1)
    is_concave = isinstance(source, Vectors) and source.stretch < np.inf
    ceiling = np.inf
    if not isinstance(source, Vectors):
        ceiling = _ceiling(source.table, k)
    elif not is_concave:
        ceiling = source.highest * k * (k - 1) / 2
    return _MaxSumSearch(
        Tabu().prepare(problem, state),
        warm_up_moves(problem),
        ceiling,
        is_concave,
        weights,
        neighbours,
        new_tree(len(weights)),
        np.empty(k, np.int64),
        np.empty(n),
        np.empty(len(weights)),
    )


def _ceiling(table: Array, k: int) -> float:
    """The neighbours bound before anything is forced, for a matrix of any size."""
    halves = []
    for start in range(0, len(table), _ROWS_AT_ONCE):
        rows = table[start : start + _ROWS_AT_ONCE].astype(np.float64)
        np.fill_diagonal(rows[:, start:], -np.inf)
        halves.append(-np.partition(-rows, k - 1, axis=1)[:, : k - 1].sum(axis=1) / 2)
    return float(np.sort(np.concatenate(halves))[-k:].sum())


@compiled
class _MaxSumSearch(Search):
    tabu: TabuSearch
    moves: int
    ceiling: float
    is_concave: bool
    weights: Array  # empty if there are too many items to branch on
    neighbours: Array  # each item's, farthest first
    tree: Tree
    picks: Array
    tangent: Array  # slopes
    slopes: Array

    def search(self, state: MaxSumState, subset: Subset, run: Run) -> None:  # type: ignore[override]
        run.bound[0], touching = self.ceiling, -np.inf
        while True:
            self.tabu.search_for(state, subset, run, self.moves)
            if self.is_concave and subset.size[0] == subset.k:
                touching = self.take_tangent(state, subset, run)
                if build(state, subset, run, run.best, 0.0):
                    touching = self.take_tangent(state, subset, run)
            if run.exhausted() or run.is_proved():
                return
            if len(self.weights):
                self.branch(state, subset, run, touching)
                return

    def take_tangent(self, state: MaxSumState, subset: Subset, run: Run) -> float:
        """Lower the bound by the tangent at the present subset, and return that subset's score."""
        copy(state.gains.of[: subset.n], self.tangent)
        count, total = 0, 0.0
        for item in range(subset.n):
            count = keep_highest(self.picks, count, item, self.tangent)
        for item in self.picks:
            total += self.tangent[item]
        run.tighten_bound(state.value_of_score(subset, total - subset.score[0]))
        return float(subset.score[0])

    def branch(self, state: MaxSumState, subset: Subset, run: Run, touching: float) -> None:
        tree, rules = self.tree, subset.rules
        tree.restart(rules)
        best = self.score(run.best)
        while True:
            tree.ban_misfits(rules, subset.n)
            forced, to_beat = tree.forced_items(), beyond_rounding(best)
            picks, score = self.picks[len(forced) :], self.score(forced)
            bound = np.inf
            if not len(picks):
                if score > to_beat:
                    best, to_beat = score, beyond_rounding(score)
                    run.offer(forced, state.value(forced))
                bound = -np.inf
            elif self.is_concave:
                constant = -touching
                for item in forced:
                    constant += self.tangent[item]
                bound = tree.linear_bound(constant, self.tangent, picks, to_beat)
            if bound > to_beat:
                self.set_slopes(forced, len(picks))
                bound = min(bound, tree.linear_bound(score, self.slopes, picks, to_beat))
            if bound > to_beat:
                if not run.next_iteration():
                    run.tighten_bound(state.value_of_score(subset, tree.open_bound(bound)))
                    return
                tree.force(rules, picks[0], bound)
            elif not tree.backtrack(rules, to_beat):
                run.tighten_bound(run.value[0])
                return

    def score(self, items: Array) -> float:
        total = 0.0
        for index in range(len(items)):
            for earlier in range(index):
                total += self.weights[items[index], items[earlier]]
        return total

    @inline
    def set_slopes(self, forced: Array, room: int) -> None:
        status = self.tree.status
        for item in range(len(status)):
            if status[item] == FREE:
                slope, wanted = 0.0, room - 1
                for other in forced:
                    slope += self.weights[item, other]
                for other in self.neighbours[item]:
                    if wanted == 0:
                        break
                    if status[other] == FREE:
                        slope += self.weights[item, other] / 2
                        wanted -= 1
                self.slopes[item] = slope
