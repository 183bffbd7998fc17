"""Branch and bound for relevance plus category coverage.

A cheap bound settles most lists in a few dozen nodes. For the others the search starts again,
from a local optimum and with a Lagrangian bound, which costs more and is as tight as the
linear relaxation.
"""

import numpy as np

from mdp_problems.compiling import allocate, compiled, inline, scratch, scratch_record
from mdp_problems.compiling.arrays import Array, copy, fill, keep_highest
from mdp_problems.compiling.intrinsics import count_bits, lowest_bit, without_lowest_bit
from mdp_problems.core.constraint_state import NO_ITEM, ConstraintState
from mdp_problems.core.subset import Subset
from mdp_problems.core.tree import BANNED, FREE, Tree
from mdp_problems.problem import Problem
from mdp_problems.ranking.measures.coverage import CoverageState

from ..core.run import Run, beyond_rounding
from ..core.solver import Search
from ..operators.construction import build
from ..operators.descent import descend

_CHEAP_NODES, _FEW_CHEAP_NODES = 500, 40  # nodes on the cheap bound; few where it is weak
# Subgradient steps at the root and at later nodes. Under quotas, branching soon gains more.
_STEPS, _STEPS_UNDER_QUOTAS = (100, 12), (30, 6)
# Amounts by category are whole numbers, so that sums do not depend on the categories' order.
_FULL_PRICE = 2**30


def new_search(problem: Problem, state: CoverageState) -> Search:
    n, words = state.masks.shape
    return allocate(_CoverageSearch, n=n, k=problem.k, words=words, bits=64 * words)


@compiled
class _CoverageSearch(Search):
    tree: Tree = scratch_record(Tree)
    trial: Array = scratch("k", dtype=np.int64)  # the forced items, made up to k
    free: Array = scratch("n", dtype=np.int64)  # the useful items that are still undecided
    priced: Array = scratch("n")  # each item's relevance plus the prices of its categories
    prices: Array = scratch("bits", dtype=np.int64)
    demand: Array = scratch("bits", dtype=np.int64)  # by category: the trial's free items with it
    union: Array = scratch("words", dtype=np.int64)
    contested: Array = scratch("words", dtype=np.int64)  # categories that only free items have

    def search(self, state: CoverageState, subset: Subset, run: Run) -> None:  # type: ignore[override]
        tree, rules, trial = self.tree, subset.rules, self.trial[: subset.k]
        if rules.binds():
            self.find_local_optimum(state, subset, run)
        tree.restart(rules)
        is_hard = rules.binds() or state.words() > 1
        first_steps, later_steps = _STEPS_UNDER_QUOTAS if rules.binds() else _STEPS
        steps, cheap_nodes = 0, _FEW_CHEAP_NODES if is_hard else _CHEAP_NODES
        while run.afford(1):  # each node prices one trial
            tree.ban_misfits(rules, subset.n)
            bound, item = self.bound_by_shares(state, rules, trial, run)
            if bound > self.to_beat(run) and not rules.permits(trial):
                item = rules.branching_item(trial, tree.status)
                bound = -np.inf if item == NO_ITEM else bound
                if not run.iterations() and not steps:  # the cheap bound is blind to quotas
                    self.reset_prices(rules)
                    steps = first_steps
            if steps and bound > self.to_beat(run):
                priced_bound, item = self.bound_by_prices(state, rules, trial, run, steps)
                bound, steps = min(bound, priced_bound), later_steps
            if bound > self.to_beat(run):
                if not run.next_iteration():
                    run.tighten_bound(tree.open_bound(bound) if rules.is_sure() else np.inf)
                    return
                tree.force(rules, item, bound)
            elif not tree.backtrack(rules, self.to_beat(run)):
                if rules.is_sure():
                    run.prove()
                return
            if not steps and run.iterations() == cheap_nodes:
                if not rules.binds():
                    self.find_local_optimum(state, subset, run)
                tree.restart(rules)
                self.reset_prices(rules)
                steps = first_steps

    def find_local_optimum(self, state: CoverageState, subset: Subset, run: Run) -> None:
        if build(state, subset, run, self.trial[:0], 0.0):
            descend(state, subset, run, subset.n)

    def reset_prices(self, rules: ConstraintState) -> None:
        fill(self.prices, _FULL_PRICE // 2)
        rules.reset_multipliers()

    @inline
    def to_beat(self, run: Run) -> float:
        return beyond_rounding(run.value[0])

    @inline
    def unite(self, state: CoverageState, items: Array) -> int:
        """Set `union` to the items' categories, and count them."""
        count = 0
        for word in range(state.words()):
            union = 0
            for item in items:
                union |= state.masks[item, word]
            self.union[word] = union
            count += count_bits(union)
        return count

    def bound_by_shares(
        self, state: CoverageState, rules: ConstraintState, trial: Array, run: Run
    ) -> tuple[float, int]:
        """Return a bound, and the item of highest profit to branch on.

        Fill up with the most relevant free items, to a value f. Another item's profit is what its
        m new categories are worth, less the relevance lost to the last item of the fill. The
        bound is f + Σ over the missing categories of the highest profit / m among their items.
        """
        useful, status, size = state.useful(), self.tree.status, len(self.tree.forced_items())
        copy(self.tree.forced_items(), trial)
        room, rest = len(trial) - size, 0
        while size < len(trial):
            if rest == len(useful):
                return -np.inf, NO_ITEM
            trial[size] = useful[rest]
            size += status[useful[rest]] == FREE
            rest += 1
        worth = state.category_worth()
        value = state.lists.worth(trial) + worth * self.unite(state, trial)
        if value > run.value[0] and rules.permits(trial):
            run.offer(trial, value)
        if room == 0:
            return value, NO_ITEM
        profits = self.demand
        fill(profits[: 64 * state.words()], 0)
        displaced, total, best, best_profit = state.item_worth(trial[-1]), 0, NO_ITEM, 0.0
        for item in useful[rest:]:
            missing = state.beyond(item, self.union)
            profit = missing * worth - (displaced - state.item_worth(item))
            if (profit > 0) & (status[item] == FREE):
                if profit > best_profit:
                    best, best_profit = item, profit
                share = int(np.ceil(profit / (missing * worth) * _FULL_PRICE))
                for word in range(state.words()):
                    bits = state.masks[item, word] & ~self.union[word]
                    while bits:
                        category = 64 * word + lowest_bit(bits)
                        bits = without_lowest_bit(bits)
                        total += max(0, share - profits[category])
                        profits[category] = max(share, profits[category])
        return value + min(total * worth / _FULL_PRICE, room * best_profit), best

    def bound_by_prices(
        self, state: CoverageState, rules: ConstraintState, trial: Array, run: Run, steps: int
    ) -> tuple[float, int]:
        """Return the Lagrangian bound after some subgradient steps, and its best item.

        With a price p from 0 to its worth w on each uncovered category, the bound is the forced
        items' value + Σ (w − p) + the best free items' Σ (relevance + their categories' p).
        """
        forced, unit = self.tree.forced_items(), state.category_worth() / _FULL_PRICE
        picks, settled = trial[len(forced) :], state.value(forced)
        free = self.free[: self.find_contested(state, forced)]
        lowest, pace = np.inf, 1.5
        while True:
            earned = self.pick_by_price(state, rules, unit, free, picks)
            unpriced, price_slope = self.count_demand(state, picks)
            limits, limit_slope, is_within = rules.find_subgradient(picks)
            if is_within and rules.can_lay_out(trial):
                run.offer(trial, state.value(trial))
            bound, slope = settled + earned + unpriced * unit + limits, price_slope + limit_slope
            excess, steps = bound - self.to_beat(run), steps - 1
            pace *= 1.0 if bound < lowest else 0.85
            lowest = min(lowest, bound)
            if excess > 0:
                free = free[: self.ban_below(free, self.priced[picks[-1]] - excess)]
            is_done = excess <= 0 or not slope or not steps
            if is_done or not (run.next_iteration() and run.afford(1)):
                return lowest, picks[0]
            if unit:
                self.adjust_prices(state, int(min(pace * excess / slope / unit + 1, _FULL_PRICE)))
            rules.step_multipliers(pace * excess / slope)

    @inline
    def ban_below(self, free: Array, floor: float) -> int:
        """Ban the items that earn less than `floor`. Move the rest to the front, and count them."""
        kept = 0
        for item in free:
            if self.priced[item] < floor:
                self.tree.decide(item, BANNED)
            else:
                free[kept], kept = item, kept + 1
        return kept

    @inline
    def adjust_prices(self, state: CoverageState, change: int) -> None:
        for category in range(64 * state.words()):
            price = self.prices[category] + change * (1 - self.demand[category])
            self.prices[category] = min(max(price, 0), _FULL_PRICE)

    @inline
    def find_contested(self, state: CoverageState, forced: Array) -> int:
        """Fill `contested` and `free`, and return the number of free items."""
        count = 0
        for item in state.useful():
            self.free[count] = item
            count += self.tree.status[item] == FREE
        self.unite(state, forced)
        for word in range(state.words()):
            offered = 0
            for item in self.free[:count]:
                offered |= state.masks[item, word]
            self.contested[word] = offered & ~self.union[word]
        fill(self.demand[: 64 * state.words()], 1)  # which leaves the other prices as they are
        return count

    @inline
    def pick_by_price(
        self, state: CoverageState, rules: ConstraintState, unit: float, free: Array, picks: Array
    ) -> float:
        """Fill `picks` with the free items that earn most, best first, and add up what they do."""
        count, earned = 0, 0.0
        for item in free:
            prices = 0
            for word in range(state.words()):
                bits = state.masks[item, word] & self.contested[word]
                while bits:
                    prices += self.prices[64 * word + lowest_bit(bits)]
                    bits = without_lowest_bit(bits)
            self.priced[item] = state.item_worth(item) + prices * unit - rules.penalty(item)
            count = keep_highest(picks, count, item, self.priced)
        for item in picks:
            earned += self.priced[item]
        return earned

    @inline
    def count_demand(self, state: CoverageState, picks: Array) -> tuple[int, int]:
        """Return Σ (w − p) over the contested categories, and the subgradient's squared length."""
        unpriced = slope = 0
        for word in range(state.words()):
            bits = self.contested[word]
            while bits:
                bit, bits = lowest_bit(bits), without_lowest_bit(bits)
                price, demand = self.prices[64 * word + bit], 0
                for item in picks:
                    demand += (state.masks[item, word] >> bit) & 1
                self.demand[64 * word + bit] = demand
                unpriced += _FULL_PRICE - price
                can_move = price < _FULL_PRICE if demand == 0 else price > 0
                slope += can_move * (demand - 1) * (demand - 1)
        return unpriced, slope
