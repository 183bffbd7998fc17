"""Adding up the held items' costs against budgets.

Costs become whole numbers of a decimal unit, so that a sum is exact and the same in any order.
"""

import numpy as np

from ..compiling import compiled, inline, scratch
from ..compiling.arrays import Array, fill
from ..core.constraint_state import NO_ITEM
from ..core.tree import FREE
from .counts import HELD, OPEN, PINNED
from .feasibility import Feasibility

PLAIN_LOOPS = True
_DIGITS = 13
MOST_SUMMANDS = 400_000  # of up to twice 10 ** _DIGITS, in 64 bits
_NOISE = 0.01  # of a unit: more than floats lose, so that rounding down spares a decimal
_TINY = 1e-290
_NO_QUOTA = -1
_UNAFFORDABLE = -(2**62)
STALE = -1

SIDE = np.dtype(
    [
        ("limit", np.int64),
        ("slack", np.int64),  # the limit, less the costs of the held items and of all pins
        ("ceiling", np.int64),  # the next item must cost less
        ("lowest", np.int64),  # cost
        ("spread", np.float64),  # the costs' mean deviation, which is the multiplier's unit
        ("multiplier", np.float64),
        ("slope", np.float64),  # of the Lagrangian bound
    ]
)


@compiled
class Spending(Feasibility):
    """A *side* is one limit of a budget, as Σ cost ≤ limit."""

    amounts: Array  # the first three are those of `Costs`
    by_amount: Array
    side_limits: Array
    costs: Array = scratch("n_and_one", "side_count", dtype=np.int64)
    sides: Array = scratch("side_count", dtype=SIDE, make=np.zeros)
    tightest: Array = scratch(1, dtype=np.int64, make=np.zeros)  # side, or STALE with the ceilings
    taken: Array = scratch("most_groups", dtype=np.int64)

    # The quotas' part of some answers, which `Tolerance` replaces.
    fits_quotas = Feasibility.fits
    allows_quotas = Feasibility.allows
    permits_quotas = Feasibility.permits
    weigh_broken_quotas = Feasibility.weigh_broken_limits
    find_quota_subgradient = Feasibility.find_subgradient
    step_quota_multipliers = Feasibility.step_multipliers

    def read_list(self, index: int, n: int) -> None:
        Feasibility.read_list(self, index, n)
        for side in range(len(self.sides)):
            amounts = self.amounts[self.starts[index] : self.starts[index] + n, side]
            self.read_costs(side, amounts, self.side_limits[index, side])

    def read_costs(self, side: int, amounts: Array, limit: float) -> None:
        own, costs = self.sides[side], self.costs[: len(amounts), side]
        lowest = highest = 0.0
        for amount in amounts:
            lowest, highest = min(lowest, amount), max(highest, amount)
        # Among amounts of one sign, it does not matter by how much one is beyond the limit.
        size = max(abs(limit), max(-lowest, highest) if lowest < 0 < highest else _TINY)
        scale = 10.0 ** (_DIGITS - 1 - np.floor(np.log10(size))) if limit < np.inf else 0.0
        own["limit"] = int(np.floor(limit * scale + 0.5)) if scale else 0
        mean = deviation = 0.0
        for item, amount in enumerate(amounts):
            costs[item] = int(np.floor(2 * min(max(amount / 2, -size), size) * scale + _NOISE))
            mean += costs[item] / len(costs)
        for cost in costs:
            deviation += abs(cost - mean) / len(costs)
        own["lowest"], own["spread"] = costs[self.cheapest(side, 0)], max(2 * deviation, 1.0)

    @inline
    def cheapest(self, side: int, turn: int) -> int:
        return int(self.by_amount[self.starts[self.totals[0]["index"]] + turn, side])

    def drop_all(self) -> None:
        Feasibility.drop_all(self)
        self.tightest[0] = STALE
        for side, own in enumerate(self.sides):
            own["slack"] = own["limit"]
            for item in range(self.totals[0]["n"] if self.pins() else 0):
                own["slack"] -= self.costs[item, side] * (self.items[item]["status"] == PINNED)

    def count(self, item: int, change: int) -> None:
        Feasibility.count(self, item, change)
        self.tightest[0] = STALE
        for side in range(0 if self.items[item]["status"] == PINNED else len(self.sides)):
            self.sides[side]["slack"] -= change * self.costs[item, side]

    @inline
    def fits(self, item: int) -> bool:
        if not self.fits_quotas(item):
            return False
        if self.tightest[0] == STALE:
            self.update_ceilings()
        is_paid_for = self.items[item]["status"] == PINNED
        for side, own in enumerate(self.sides):
            if (_UNAFFORDABLE if is_paid_for else self.costs[item, side]) >= own["ceiling"]:
                return False
        return True

    def update_ceilings(self) -> None:
        least, self.tightest[0] = np.inf, 0
        for side, own in enumerate(self.sides):
            own["ceiling"] = self.ceiling(side, _NO_QUOTA)
            for quota in range(len(self.quotas)):
                if self.is_partition(quota):
                    own["ceiling"] = min(own["ceiling"], self.ceiling(side, quota))
            spare = (own["ceiling"] - own["lowest"]) / own["spread"]
            if spare < least:
                least, self.tightest[0] = spare, side

    @inline
    def is_partition(self, quota: int) -> bool:
        """Whether the ways to fill up within a quota are the bases of a matroid."""
        return bool(self.quotas[quota]["width"] == 1 and self.totals[0]["pins_left"] == 0)

    def ceiling(self, side: int, quota: int) -> int:
        """Fill up greedily within one quota, which is the cheapest way to do so (Edmonds 1971).

        The next item must cost less than the result: 1 + the slack before the last of those.
        """
        totals, slack = self.totals[0], self.sides[side]["slack"]
        places = totals["room"] - totals["pins_left"]
        if places <= 0:
            return 0 if slack >= 0 else _UNAFFORDABLE
        unclaimed = places if quota == _NO_QUOTA else places - self.quotas[quota]["need"]
        fill(self.taken[: totals["groups"] * (quota != _NO_QUOTA)], 0)
        for turn in range(totals["n"]):
            item = self.cheapest(side, turn)
            if self.items[item]["status"] != OPEN or self.items[item]["blocked"] == HELD:
                continue
            group = self.group_in(item, quota)
            if group < 0 or self.taken[group] >= self.lack(group):
                if unclaimed <= 0 or (group >= 0 and self.taken[group] >= self.space(group)):
                    continue
                unclaimed -= 1
            if group >= 0:
                self.taken[group] += 1
            places -= 1
            if places == 0:
                return int(slack + 1 if self.costs[item, side] <= slack else _UNAFFORDABLE)
            slack -= self.costs[item, side]
        return _UNAFFORDABLE

    @inline
    def group_in(self, item: int, quota: int) -> int:
        for group in self.groups_of(item):
            if self.groups[group]["quota"] == quota:
                return int(group)
        return -1

    @inline
    def allows(self, leaving: int, entering: int) -> bool:
        for side, own in enumerate(self.sides):
            if self.costs[entering, side] - self.costs[leaving, side] > own["slack"]:
                return False
        return self.allows_quotas(leaving, entering)

    def permits(self, items: Array) -> bool:
        is_within = self.overspent_side(items) < 0 and self.permits_quotas(items)
        return is_within and self.can_lay_out(items)

    def overspent_side(self, items: Array) -> int:
        """A side whose limit these items exceed, or -1."""
        for side, own in enumerate(self.sides):
            if self.total_cost(side, items) > own["limit"]:
                return side
        return -1

    def total_cost(self, side: int, items: Array) -> int:
        total = 0
        for item in items:
            total += self.costs[item, side]
        return total

    def branching_item(self, items: Array, status: Array) -> int:
        if self.breaks_a_group(items):
            return Feasibility.branching_item(self, items, status)
        side, dearest = self.overspent_side(items), NO_ITEM
        for item in items:
            if status[item] == FREE and (
                dearest == NO_ITEM
                or (side >= 0 and self.costs[item, side] > self.costs[dearest, side])
            ):
                dearest = item
        return dearest

    @inline
    def breaks_a_group(self, items: Array) -> bool:
        """Whether one group alone rules these items out."""
        return self.violated_group(items) >= 0

    @inline
    def is_fit_enough(self) -> bool:
        return bool(self.most_labels() + len(self.sides) <= 1 or self.totals[0]["room"] == 1)

    @inline
    def item_to_try(self, turn: int) -> int:
        if len(self.sides) == 0:
            return turn
        if self.tightest[0] == STALE:
            self.update_ceilings()
        return self.cheapest(self.tightest[0], turn)

    def weigh_broken_limits(self) -> bool:
        is_broken = self.weigh_broken_quotas()
        for own in self.sides:
            if own["slack"] < 0:
                own["multiplier"] += 0.25
                is_broken = True
        return is_broken

    def reset_multipliers(self) -> None:
        Feasibility.reset_multipliers(self)
        for own in self.sides:
            own["multiplier"] = 0

    def price_spent_budgets(self) -> bool:
        is_any_spent = False
        for own in self.sides:
            own["multiplier"] = 1.0 if own["slack"] < own["spread"] else 0.0
            is_any_spent |= own["multiplier"] > 0
        return is_any_spent

    @inline
    def is_too_dear(self, item: int) -> bool:
        return self.fits_quotas(item) and not self.fits(item)

    @inline
    def cost_penalty(self, item: int) -> float:
        total = 0.0
        for side, own in enumerate(self.sides):
            total += own["multiplier"] / own["spread"] * (self.costs[item, side] - own["lowest"])
        return total

    @inline
    def penalty(self, item: int) -> float:
        return Feasibility.penalty(self, item) + self.cost_penalty(item)

    def find_subgradient(self, picks: Array) -> tuple[float, float, bool]:
        constant, square, is_within = self.find_quota_subgradient(picks)
        for side, own in enumerate(self.sides):
            excess = self.total_cost(side, picks) - own["slack"]
            is_within &= excess <= 0
            own["slope"] = excess / own["spread"] if excess > 0 or own["multiplier"] else 0.0
            slack = own["slack"] - len(picks) * own["lowest"]
            constant += own["multiplier"] / own["spread"] * slack
            square += own["slope"] * own["slope"]
        return constant, square, is_within

    def step_multipliers(self, step: float) -> None:
        self.step_quota_multipliers(step)
        for own in self.sides:
            own["multiplier"] = max(own["multiplier"] + step * own["slope"], 0.0)
