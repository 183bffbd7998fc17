"""Proofs for max-sum under distances of negative type, as Euclidean ones are.

The concave bound decides nearly all items without a matrix. The rest are branched on.
"""

import numpy as np

from mdp_problems.compiling import allocate, compiled, scratch, scratch_record
from mdp_problems.compiling.arrays import Array, fill
from mdp_problems.core.rounding import EPSILON
from mdp_problems.core.subset import Subset
from mdp_problems.core.tree import FREE, Tree
from mdp_problems.dispersion.max_sum import MaxSum, MaxSumState
from mdp_problems.distances.vectors import Vectors

from ...core.effort import allow, spend
from ...core.run import UNLIMITED, Run
from ...core.solver import Search
from ...heuristics.tabu import Tabu, TabuSearch, warm_up_moves
from ...operators.construction import build
from .core import Core, new_core
from .negative_type import is_negative_type
from .relaxation import ConcaveRelaxation
from .root import new_root, start_root
from .scores import ILL_SCALED, score_of, to_beat

_MOST_IN_CORE = 3000
_ROOT_SLACK = 1e-4
_FIRST_MOVES = 100
_FIRST_BRANCHING = 100_000  # iterations


def new_search(problem: MaxSum, state: MaxSumState) -> ConcaveSearch:
    in_core = min(problem.size, _MOST_IN_CORE)
    is_tested = not isinstance(problem.distances, Vectors)
    return allocate(
        ConcaveSearch,
        tabu=Tabu().prepare(problem, state),
        moves=warm_up_moves(problem),
        steps=2000 + 2 * problem.k,
        root=new_root(problem, state),
        core=new_core(in_core, problem.size if is_tested else 0, problem.distances.row_cost),
        n=problem.size,
    )


@compiled
class ConcaveSearch(Search):
    tabu: TabuSearch
    moves: int  # of a tabu search for a subset to beat
    steps: int  # of an ascent on all items
    root: ConcaveRelaxation
    core: Core
    tree: Tree = scratch_record(Tree)
    rounded: Array = scratch("n", dtype=np.int64)  # the items whose shares round to 1

    def search(self, state: MaxSumState, subset: Subset, run: Run) -> None:  # type: ignore[override]
        if build(state, subset, run, self.rounded[:0], 0.0):
            self.prove(state, subset, run)

    def find_shift(self, state: MaxSumState, subset: Subset, run: Run, widest: float) -> bool:
        """Allow for how far a matrix falls short of negative type. False if that is more than the
        mean weight in the best subset, and so the bound would be of little use."""
        root = self.root
        best = score_of(state, root.linear, run.best, run)
        if not 0 < widest <= ILL_SCALED * best:
            return False
        margin = 8 * EPSILON * subset.n * widest  # for the test's own rounding
        shortfall = margin
        while shortfall <= 2 * best / (subset.k * (subset.k - 1)) and not run.stopped():
            fill(root.shifts, -root.offset - shortfall)
            if is_negative_type(state.distances, root.offset, root.shifts, self.core.factor, run):
                return True
            shortfall *= 4
        return False

    def prove(self, state: MaxSumState, subset: Subset, run: Run) -> None:
        """Run the proof. The run must have a subset already, and the root valid shifts."""
        root = self.root
        if not start_root(root, self.tree, state, subset, run):
            return
        self.ascend(state, subset, run, score_of(state, root.linear, run.best, run))
        limit = allow(run, min(self.moves, _FIRST_MOVES))
        self.search_near_shares(state, subset, run)
        run.set_limit(limit)
        # That subset is nearly always good enough, so a long search for one comes second.
        self.fix_and_branch(state, subset, run, min(_FIRST_BRANCHING + self.moves, limit // 2))
        while not run.exhausted():
            self.tabu.search_for(state, subset, run, max(self.moves, 1))
            self.fix_and_branch(state, subset, run, UNLIMITED)

    def ascend(self, state: MaxSumState, subset: Subset, run: Run, best: float) -> float:
        most = min(self.steps, run.limit() - run.iterations())
        bound, steps = self.root.ascend(state.distances, run, to_beat(best), _ROOT_SLACK, most)
        spend(run, steps)
        run.tighten_bound(state.value_of_score(subset, bound))
        return bound

    def search_near_shares(self, state: MaxSumState, subset: Subset, run: Run) -> None:
        count = 0
        for item, share in enumerate(self.root.shares):
            self.rounded[count] = item
            count += share > 0.5
        if build(state, subset, run, self.rounded[:count], 0.0):
            self.tabu.walk.improve(state, subset, run)

    def fix_and_branch(self, state: MaxSumState, subset: Subset, run: Run, iterations: int) -> None:
        if run.stopped():
            return
        root, tree, rules = self.root, self.tree, subset.rules
        run.recompute_value(state, subset.k)
        best = score_of(state, root.linear, run.best, run)
        gap = self.ascend(state, subset, run, best) - to_beat(best)
        tree.restart(rules)
        tree.ban_misfits(rules, subset.n)
        if gap <= 0 or not root.fix(tree, rules, subset.k, gap):
            run.prove()
            return
        free = 0
        for status in tree.status:
            free += status == FREE
        if free <= len(self.core.table) and not run.exhausted():
            core = self.core.gather(state, root, tree, run)
            self.core.raise_shifts(core, root.shifts[0], best, run)
            limit = allow(run, iterations)
            self.core.branch(core, tree, state, subset, run, best)
            run.set_limit(limit)
