"""Branch and bound on the *core*: the few items that the concave bound leaves undecided."""

import numpy as np

from mdp_problems.compiling import allocate, compiled, inline, scratch
from mdp_problems.compiling.arrays import Array, fill
from mdp_problems.core.constraint_state import ConstraintState
from mdp_problems.core.rounding import EPSILON
from mdp_problems.core.subset import Subset
from mdp_problems.core.tree import BANNED, FREE, Tree
from mdp_problems.dispersion.max_sum import MaxSumState
from mdp_problems.distances.matrix import DistanceTable

from ...core.effort import spend
from ...core.run import Run
from .negative_type import is_negative_type
from .relaxation import ConcaveRelaxation, new_relaxation
from .scores import ILL_SCALED, score_of, to_beat

_BISECTIONS = 6
_NODE_SLACK = 0.3
_NODE_STEPS = 300
_SETTING_UP = 4  # setting up a node counts as this many steps
_MOST_SHIFTED = 1000  # items; the tests would take too long on more


@compiled
class Core(DistanceTable):
    row_cost: int  # of the whole problem; an iteration is as much work as a step on that
    table: Array = scratch("n", "n")  # the weights between the core's items
    factor: Array = scratch("tested", "tested")  # for the test of negative type
    storage: ConcaveRelaxation
    nearest: Array = scratch("n")  # each item's least weight
    constant: Array = scratch(1)  # the score of the items that were forced before

    def gather(
        self, state: MaxSumState, root: ConcaveRelaxation, tree: Tree, run: Run
    ) -> ConcaveRelaxation:
        """The problem of the free items, given the forced ones. It is unfinished after a stop."""
        count, core = 0, self.storage
        for item in root.items:
            if tree.status[item] == FREE and not run.stopped():
                core.items[count], core.shares[count] = item, root.shares[item]
                core.linear[count] = root.linear[item]
                for forced in tree.forced_items():
                    core.linear[count] += state.pair_weight(forced, item)
                for place in range(count):
                    weight = state.pair_weight(core.items[place], item)
                    self.table[count, place] = self.table[place, count] = weight
                self.table[count, count] = 0
                count += 1
        self.constant[0] = score_of(state, root.linear, tree.forced_items(), run)
        return core.first(count)

    def raise_shifts(self, core: ConcaveRelaxation, valid: float, best: float, run: Run) -> None:
        """Higher shifts give a lower bound, and fewer items allow higher ones.

        They go as far from the `valid` one towards each item's least weight as the test allows.
        """
        count, widest = len(core.items), 0.0
        for place in range(count):
            self.nearest[place] = np.inf
            for other, weight in enumerate(self.table[place, :count]):
                widest = max(widest, weight)
                if other != place:
                    self.nearest[place] = min(self.nearest[place], weight)
        fill(core.shifts, valid)
        if not 2 <= count <= _MOST_SHIFTED or widest > ILL_SCALED * best:
            return
        floor = valid - 4 * EPSILON * count * widest  # or duplicates would always fail
        passed, step = 0.0, 0.5
        for _ in range(_BISECTIONS):
            self.set_shifts(core, floor, passed + step)
            passed += step * is_negative_type(self, 0.0, core.shifts, self.factor, run)
            step /= 2
        self.set_shifts(core, floor if passed else valid, passed)

    def set_shifts(self, core: ConcaveRelaxation, floor: float, share: float) -> None:
        for place in range(len(core.shifts)):
            core.shifts[place] = floor + share * (self.nearest[place] - floor)

    def branch(
        self,
        core: ConcaveRelaxation,
        tree: Tree,
        state: MaxSumState,
        subset: Subset,
        run: Run,
        best: float,
    ) -> None:
        """Search until the best subset, of this score, is proved or the budget is spent."""
        rules, room = subset.rules, subset.k - len(tree.forced_items())
        constant, work = self.constant[0], 0
        while not run.stopped():
            bound, needed = -np.inf, to_beat(best) - constant
            if core.follow(tree, rules, room):
                if not core.compute_slopes(self, run):
                    return
                bound, steps = core.ascend(self, run, needed, _NODE_SLACK, _NODE_STEPS)
                work += (steps + _SETTING_UP) * len(core.items)
                spend(run, work // self.row_cost)
                work %= self.row_cost
            if bound > needed and len(tree.forced_items()) == subset.k:
                if rules.permits(tree.forced_items()):
                    best = constant + self.score_of_forced(core)
                    run.offer(tree.forced_items(), state.value(tree.forced_items()))
            elif bound > needed and core.fix(tree, rules, subset.k, bound - needed):
                if run.exhausted():
                    highest = tree.open_bound(constant + bound)
                    run.tighten_bound(state.value_of_score(subset, highest))
                    return
                item = self.branching_item(core, tree, rules)
                if item >= 0 and len(tree.forced_items()) < subset.k:
                    tree.force(rules, item, constant + bound)
                continue
            if not tree.backtrack(rules, to_beat(best)):
                run.prove()
                return
            if not rules.binds():
                self.ban_twins(core, tree)

    def score_of_forced(self, core: ConcaveRelaxation) -> float:
        total = 0.0
        for place, is_forced in enumerate(core.low):
            if is_forced:
                own = core.linear[place]
                for other in range(place):
                    own += core.low[other] * self.table[place, other]
                total += own
        return total

    @inline
    def branching_item(self, core: ConcaveRelaxation, tree: Tree, rules: ConstraintState) -> int:
        """The free item whose share is nearest to a half, and the higher of two as near; or -1."""
        chosen, nearest = -1, np.inf
        for place, item in enumerate(core.items):
            distance = abs(core.shares[place] - 0.51)
            if tree.status[item] == FREE and distance < nearest and rules.fits(item):
                chosen, nearest = item, distance
        return chosen

    def ban_twins(self, core: ConcaveRelaxation, tree: Tree) -> None:
        """Ban the duplicates of the item just banned: it could stand in for any of them."""
        count, banned = len(core.items), 0
        while core.items[banned] != tree.trail[tree.counts[0] - 1]:
            banned += 1
        for place, item in enumerate(core.items):
            if tree.status[item] == FREE and core.linear[place] == core.linear[banned]:
                other = 0
                while other < count and self.table[place, other] == self.table[banned, other]:
                    other += 1
                if other == count:
                    tree.decide(item, BANNED)


def new_core(most_items: int, least_tested: int, row_cost: int) -> Core:
    tested = max(least_tested, min(most_items, _MOST_SHIFTED))
    storage = new_relaxation(np.empty(most_items), 0.0)
    return allocate(Core, row_cost=row_cost, storage=storage, n=most_items, tested=tested)
