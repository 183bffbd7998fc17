"""The concave bound on max-sum (Spiers, Bui and Loxton 2023).

Give each item a share 0 ≤ x ≤ 1, with Σx = k. On whole subsets the score equals

    f(x) = Σ linear[i]·x[i] + Σ_{i<j} w[i, j]·x[i]·x[j] − Σ shift[i]·x[i]·(1 − x[i]) / 2

whatever the shifts. If w with the shifts on its diagonal is of negative type, f is concave and lies
below its tangent at *any* x. So with its slopes g there and any level μ, no subset scores more than

    f(x) + Σ_{g[i] > μ} (g[i] − μ)·(high[i] − x[i]) + Σ_{g[i] < μ} (μ − g[i])·(x[i] − low[i]),

and one that leaves out an item above the level, or takes one below it, scores |g[i] − μ| less.
"""

import numpy as np

from mdp_problems.compiling import allocate, compiled, inline, scratch
from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.intrinsics import either, larger, smaller
from mdp_problems.core.constraint_state import ConstraintState
from mdp_problems.core.rounding import TINY
from mdp_problems.core.tree import BANNED, FORCED, FREE, Tree
from mdp_problems.distances.metric import vectorised
from mdp_problems.distances.reader import Distances

from ...core.run import Run

_CONVERGED = 1e-14  # an ascent ends once the bound exceeds f by only this share of f


@compiled
class ConcaveRelaxation:
    """Shares for some of a problem's items. The arrays are by place in `items`."""

    offset: float  # a weight is a distance less this
    items: Array
    linear: Array
    shifts: Array = scratch("n", make=np.zeros)
    low: Array = scratch("n")
    high: Array = scratch("n")
    shares: Array = scratch("n", make=np.zeros)
    slopes: Array = scratch("n")
    promises: Array = scratch("n")  # what moving share from each item would gain
    level: Array = scratch(1)  # μ

    @inline
    def first(self, count: int) -> ConcaveRelaxation:
        """The same storage, for fewer items."""
        return ConcaveRelaxation(
            offset=self.offset,
            items=self.items[:count],
            linear=self.linear[:count],
            shifts=self.shifts[:count],
            low=self.low[:count],
            high=self.high[:count],
            shares=self.shares[:count],
            slopes=self.slopes[:count],
            promises=self.promises[:count],
            level=self.level,
        )

    def follow(self, tree: Tree, rules: ConstraintState, k: int) -> bool:
        """Bring the shares within what the tree has decided. False if they cannot add up to k."""
        shares, low, high = self.shares, self.low, self.high
        excess, open_count = -float(k), 0.0
        for place, item in enumerate(self.items):
            if tree.status[item] == FREE and not rules.fits(item):
                tree.decide(item, BANNED)
            low[place], high[place] = tree.status[item] == FORCED, tree.status[item] != BANNED
            shares[place] = min(max(shares[place], low[place]), high[place])
            excess, open_count = excess + shares[place], open_count + high[place]
        for only_fractions in True, False:
            for place, share in enumerate(shares):
                if 0 < share < 1 or not only_fractions:
                    shares[place] = min(max(share - excess, low[place]), high[place])
                    excess += shares[place] - share
        return open_count >= k

    def compute_slopes(self, rows: Distances, run: Run) -> bool:
        """Compute the slopes afresh, which sheds rounding errors. False if the run was stopped."""
        for place in range(len(self.slopes)):
            self.slopes[place] = self.linear[place] - self.shifts[place] / 2
        for place, share in enumerate(self.shares):
            if share > 0:
                if run.stopped():
                    return False
                self.add_to_slopes(rows.row(place), place, share)
        return True

    @inline
    def add_to_slopes(self, row: Array, place: int, amount: float) -> None:
        slopes, own = self.slopes, self.slopes[place]
        for other in range(len(slopes)):
            slopes[other] += amount * (np.float64(row[other]) - self.offset)
        slopes[place] = own + amount * self.shifts[place]

    def ascend(
        self, rows: Distances, run: Run, to_beat: float, slack: float, steps: int
    ) -> tuple[float, int]:
        """Move shares uphill, at most `steps` times. Return the bound and the steps taken.

        It ends once the bound is down to `to_beat`, or once bound − f ≤ slack · (f − to_beat).
        """
        taken = 0
        while True:
            steepest = self.set_level()
            score, bound = self.score_and_bound()
            enough = max(slack * (score - to_beat), _CONVERGED * abs(score))
            if bound <= to_beat or bound - score <= enough or taken >= steps or run.stopped():
                return bound, taken
            self.move_share_to(steepest, rows)
            taken += 1

    @inline
    def set_level(self) -> float:
        """Put the level midway between the highest slope that can gain share and the lowest that
        can lose some. Return the former."""
        top, bottom = -1e308, 1e308
        for place in range(len(self.shares)):
            share, slope = self.shares[place], self.slopes[place]
            top = larger(top, either(slope, -1e308, share < self.high[place]))
            bottom = smaller(bottom, either(slope, 1e308, share > self.low[place]))
        self.level[0] = top / 2 + bottom / 2
        return top

    @vectorised
    def score_and_bound(self) -> tuple[float, float]:
        twice, rise = 0.0, 0.0
        for place in range(len(self.shares)):
            share, slope = self.shares[place], self.slopes[place]
            twice += share * (slope + self.linear[place] - self.shifts[place] / 2)
            above = slope - self.level[0]
            rise += above * (either(self.high[place], self.low[place], above > 0) - share)
        return twice / 2, twice / 2 + rise

    @inline
    def move_share_to(self, steepest: float, rows: Distances) -> None:
        """Move share to the steepest item from the one that promises most, as in Fan, Chen and
        Lin's (2005) SMO.

        Moving t from j to i adds t·(g[i] − g[j]) − t²·c / 2, with c = 2w[i, j] − shifts of both.
        """
        shares, slopes, promises = self.shares, self.slopes, self.promises
        taker = giver = 0
        while slopes[taker] != steepest or shares[taker] >= self.high[taker]:
            taker += 1
        row, most = rows.row(taker), 0.0
        for place in range(len(shares)):
            rise = steepest - slopes[place]
            can_give = (shares[place] > self.low[place]) & (rise > 0)
            promise = rise * (rise / self.curvature(row, taker, place))
            promises[place] = either(promise, 0.0, can_give)
            most = larger(most, promises[place])
        if most > 0:
            while promises[giver] != most:
                giver += 1
            peak = (steepest - slopes[giver]) / self.curvature(row, taker, giver)
            amount = min(peak, min(1 - shares[taker], shares[giver]))
            shares[taker], shares[giver] = min(shares[taker] + amount, 1), shares[giver] - amount
            self.add_to_slopes(row, taker, amount)
            self.add_to_slopes(rows.row(giver), giver, -amount)

    @inline
    def curvature(self, row: Array, one: int, other: int) -> float:
        weight = np.float64(row[other]) - self.offset
        return larger(2 * weight - self.shifts[one] - self.shifts[other], TINY)

    def fix(self, tree: Tree, rules: ConstraintState, k: int, gap: float) -> bool:
        """Decide the items whose reduced cost is at least the gap between the bound and the score
        to beat. False if those that must be in cannot all be, among k."""
        for place, item in enumerate(self.items):
            above = self.slopes[place] - self.level[0]
            if tree.status[item] != FREE or abs(above) < gap:
                continue
            if above < 0:
                tree.decide(item, BANNED)
            elif len(tree.forced_items()) < k and rules.fits(item):
                tree.force(rules, item, -np.inf)
            else:
                return False
        return True


def new_relaxation(linear: Array, offset: float) -> ConcaveRelaxation:
    items = np.arange(len(linear))
    return allocate(ConcaveRelaxation, offset=offset, items=items, linear=linear, n=len(linear))
