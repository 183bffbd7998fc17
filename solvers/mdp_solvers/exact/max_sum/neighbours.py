"""Branch and bound for max-sum under any distances.

The bound is Martí, Gallego and Duarte's (2010): an item still to be chosen brings its distances to
the forced items, and half of its largest distances to free ones.
"""

import numpy as np

from mdp_problems.compiling import allocate, compiled, inline, scratch
from mdp_problems.compiling.arrays import Array, keep_highest
from mdp_problems.core.rounding import EPSILON, SUM_NOISE
from mdp_problems.core.subset import Subset
from mdp_problems.core.tree import FREE, Tree
from mdp_problems.dispersion.max_sum import MaxSum, MaxSumState
from mdp_problems.distances.vectors import Vectors

from ...core.run import UNLIMITED, Run, beyond_rounding
from ...core.solver import Search
from ...heuristics.tabu import Tabu, TabuSearch, warm_up_moves
from .scores import linear_terms

_MOST_ITEMS = 1000  # with more, there is a bound but no branching


def new_search(problem: MaxSum, state: MaxSumState) -> NeighbourSearch:
    source, n, k = problem.distances, problem.size, problem.k
    # Distances are kept as the state scores them, without their common offset.
    weights = np.empty((0, 0)) if n > _MOST_ITEMS else source.dense() / state.unit - state.offset
    np.fill_diagonal(weights, -np.inf)
    pairs, linear = k * (k - 1) // 2, linear_terms(problem)
    may_cancel = min(source.lowest, linear.min()) < 0
    above_zero = pairs * max(source.highest, 0) + k * max(linear.max(), 0) if may_cancel else 0.0
    return allocate(
        NeighbourSearch,
        tabu=Tabu().prepare(problem, state),
        moves=warm_up_moves(problem),
        ceiling=(source.highest * pairs if pairs else 0.0) + float(k * state.unit * linear.max()),
        error=float(EPSILON * k * above_zero),
        reads_all_pairs=n <= _MOST_ITEMS or not isinstance(source, Vectors),
        linear=linear,
        weights=weights,
        neighbours=np.argsort(-weights, axis=1),
        tree=allocate(Tree, n=len(weights)),
        n=n,
        k=k,
    )


@compiled
class NeighbourSearch(Search):
    tabu: TabuSearch
    moves: int
    ceiling: float
    error: float  # the most that rounding takes from a bound whose terms have both signs
    reads_all_pairs: bool  # whether a first bound from all pairs is affordable
    linear: Array
    weights: Array  # empty if there are too many items to branch on
    neighbours: Array  # each item's, farthest first
    tree: Tree
    picks: Array = scratch("k", dtype=np.int64)
    row: Array = scratch("n")
    slopes: Array = scratch("n")

    def search(self, state: MaxSumState, subset: Subset, run: Run) -> None:  # type: ignore[override]
        run.tighten_bound(self.ceiling)
        self.tabu.search_for(state, subset, run, self.moves)
        if self.reads_all_pairs:
            self.bound_by_neighbours(state, subset, run)
        if run.exhausted():
            return
        if len(self.weights):
            run.recompute_value(state, subset.k)
            self.branch(state, subset, run)
        else:
            self.tabu.search_for(state, subset, run, UNLIMITED)

    def bound_by_neighbours(self, state: MaxSumState, subset: Subset, run: Run) -> None:
        """The bound before anything is forced, for any number of items."""
        for item in range(subset.n):
            if run.stopped():
                return
            for other in range(subset.n):
                self.row[other] = state.pair_weight(item, other)
            self.row[item] = -np.inf
            farthest = self.sum_of_highest(self.row, self.picks[1:])
            self.slopes[item] = self.linear[item] + farthest / 2
        highest = self.sum_of_highest(self.slopes, self.picks)
        run.tighten_bound(state.value_of_score(subset, highest + self.error))

    def sum_of_highest(self, values: Array, picks: Array) -> float:
        count, total = 0, 0.0
        for item in range(len(values) if len(picks) else 0):
            count = keep_highest(picks, count, item, values)
        for item in picks:
            total += values[item]
        return total

    @inline
    def to_beat(self, best: float) -> float:
        """What a node's bound must exceed, given the best score."""
        return beyond_rounding(best) if self.error <= SUM_NOISE * abs(best) else best - self.error

    def branch(self, state: MaxSumState, subset: Subset, run: Run) -> None:
        tree, rules = self.tree, subset.rules
        tree.restart(rules)
        best = self.score(run.best)
        while True:
            tree.ban_misfits(rules, subset.n)
            forced, to_beat = tree.forced_items(), self.to_beat(best)
            picks, score = self.picks[len(forced) :], self.score(forced)
            bound = -np.inf
            if not len(picks):
                if score > to_beat:
                    run.offer(forced, state.value(forced))
                    best = max(best, score)
                    to_beat = self.to_beat(best)
            else:
                self.set_slopes(forced, len(picks))
                bound = tree.linear_bound(score, self.slopes, picks, to_beat)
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
            total += self.linear[items[index]]
            for earlier in range(index):
                total += self.weights[items[index], items[earlier]]
        return total

    @inline
    def set_slopes(self, forced: Array, room: int) -> None:
        status = self.tree.status
        for item in range(len(status)):
            if status[item] == FREE:
                slope, wanted = self.linear[item], room - 1
                for other in forced:
                    slope += self.weights[item, other]
                for other in self.neighbours[item]:
                    if wanted == 0:
                        break
                    if status[other] == FREE:
                        slope += self.weights[item, other] / 2
                        wanted -= 1
                self.slopes[item] = slope
