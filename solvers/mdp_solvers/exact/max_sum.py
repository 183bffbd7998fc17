"""Branch and bound for max-sum.

Both of its bounds are linear: a constant plus a slope for each item still to be chosen.

- Neighbours (Martí, Gallego and Duarte 2010): an item brings its distances to the forced items, and
  half of its largest distances to free ones.
- Tangent (Spiers, Bui and Loxton 2023): under every metric offered for vectors, the objective is
  concave on the k-subsets' convex hull, so it lies below its tangent at any subset.
"""

import numpy as np

from mdp_problems.compiling import compiled, inline
from mdp_problems.compiling.arrays import Array, keep_highest
from mdp_problems.core.subset import Subset
from mdp_problems.core.tree import FREE, Tree, new_tree
from mdp_problems.dispersion.max_sum import MaxSum, MaxSumState
from mdp_problems.distances.vectors import Vectors

from ..core.run import Run, beyond_rounding
from ..core.solver import Search
from ..heuristics.tabu import Tabu, TabuSearch, warm_up_moves
from ..operators.construction import build

_MOST_ITEMS = 1000  # to branch on
_EPSILON = 2.0**-52
_HARMLESS = 1e-12  # of the best score: an error in a bound that a proof may overlook


def new_search(problem: MaxSum, state: MaxSumState) -> Search:
    source, n, k = problem.distances, problem.n, problem.k
    # Distances are kept as the state scores them, without their common offset.
    weights = np.empty((0, 0)) if n > _MOST_ITEMS else source.dense() / state.unit - state.offset
    np.fill_diagonal(weights, -np.inf)
    pairs, may_cancel = k * (k - 1) // 2, source.lowest < 0 < source.highest
    return _MaxSumSearch(
        tabu=Tabu().prepare(problem, state),
        moves=warm_up_moves(problem),
        ceiling=source.highest * pairs if pairs else 0.0,
        error=_EPSILON * k * pairs * source.highest if may_cancel else 0.0,
        is_matrix=not isinstance(source, Vectors),
        is_concave=isinstance(source, Vectors) and source.stretch < np.inf,
        weights=weights,
        neighbours=np.argsort(-weights, axis=1),
        tree=new_tree(len(weights)),
        picks=np.empty(k, np.int64),
        tangent=np.empty(n),
        slopes=np.empty(n),
    )


@compiled
class _MaxSumSearch(Search):
    tabu: TabuSearch
    moves: int
    ceiling: float
    error: float  # the most that rounding takes from a bound whose terms have both signs
    is_matrix: bool
    is_concave: bool
    weights: Array  # empty if there are too many items to branch on
    neighbours: Array  # each item's, farthest first
    tree: Tree
    picks: Array
    tangent: Array  # slopes
    slopes: Array

    def search(self, state: MaxSumState, subset: Subset, run: Run) -> None:  # type: ignore[override]
        run.tighten_bound(self.ceiling)
        touching = self.take_tangent(state, subset, run, self.picks[:0])
        self.tabu.search_for(state, subset, run, self.moves)
        if self.is_matrix:
            self.bound_by_neighbours(state, subset, run)
        while True:
            if run.has_subset():
                run.recompute_value(state, subset.k)
                touching = self.take_tangent(state, subset, run, run.best)
            if run.exhausted():
                return
            if len(self.weights):
                self.branch(state, subset, run, touching)
                return
            self.tabu.search_for(state, subset, run, self.moves)

    def take_tangent(self, state: MaxSumState, subset: Subset, run: Run, given: Array) -> float:
        """Lower the bound by the tangent at a subset, and return that subset's score.

        It is built afresh from the `given` items, so that its gains carry no error from swaps.
        """
        if not self.is_concave or not build(state, subset, run, given, 0.0):
            return -np.inf
        for item in range(subset.n):
            self.tangent[item] = state.gain(subset, item)
        highest = self.sum_of_highest(self.tangent, self.picks)
        run.tighten_bound(state.value_of_score(subset, highest - subset.score[0]))
        return float(subset.score[0])

    def bound_by_neighbours(self, state: MaxSumState, subset: Subset, run: Run) -> None:
        """That bound before anything is forced, for a matrix of any size."""
        for item in range(subset.n if subset.k > 1 else 0):
            if run.stopped():
                return
            for other in range(subset.n):
                self.tangent[other] = state.pair_weight(item, other)
            self.tangent[item] = -np.inf
            self.slopes[item] = self.sum_of_highest(self.tangent, self.picks[1:]) / 2
        highest = self.sum_of_highest(self.slopes, self.picks) if subset.k > 1 else 0.0
        run.tighten_bound(state.value_of_score(subset, highest + self.error))

    def sum_of_highest(self, values: Array, picks: Array) -> float:
        count, total = 0, 0.0
        for item in range(len(values)):
            count = keep_highest(picks, count, item, values)
        for item in picks:
            total += values[item]
        return total

    @inline
    def to_beat(self, best: float) -> float:
        """What a node's bound must exceed, given the best score."""
        return beyond_rounding(best) if self.error <= _HARMLESS * abs(best) else best - self.error

    def branch(self, state: MaxSumState, subset: Subset, run: Run, touching: float) -> None:
        tree, rules = self.tree, subset.rules
        tree.restart(rules)
        best = self.score(run.best)
        while True:
            tree.ban_misfits(rules, subset.n)
            forced, to_beat = tree.forced_items(), self.to_beat(best)
            picks, score = self.picks[len(forced) :], self.score(forced)
            bound = np.inf
            if not len(picks):
                if score > to_beat:
                    run.offer(forced, state.value(forced))
                    best = max(best, score)
                    to_beat = self.to_beat(best)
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
                    highest = tree.open_bound(bound) + self.error
                    run.tighten_bound(state.value_of_score(subset, highest))
                    return
                tree.force(rules, picks[0], bound)
            elif not tree.backtrack(rules, to_beat):
                run.prove()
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
