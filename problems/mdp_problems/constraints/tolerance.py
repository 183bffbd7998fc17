"""Quotas that may be missed by so many items in all. Every other rule holds as it is."""

import numpy as np

from ..compiling import compiled, inline, scratch
from ..compiling.arrays import Array
from ..core.constraint_state import NO_ITEM
from .counts import PINNED
from .layout import Layout

PLAIN_LOOPS = True


@compiled
class Tolerance(Layout):
    """A subset misses the quotas by Σ over the groups of how far its count is beyond a limit."""

    allowances: Array  # by list
    # How far the held items are above the upper limits.
    excess: Array = scratch(1, dtype=np.int64, make=np.zeros)
    cap_slope: Array = scratch(1, make=np.zeros)

    @inline
    def allowance(self) -> int:
        return int(self.allowances[self.totals[0]["index"]])

    def drop_all(self) -> None:
        Layout.drop_all(self)
        self.excess[0] = 0

    def count(self, item: int, change: int) -> None:
        for group in self.groups_of(item):
            self.excess[0] += max(change - self.space(group), 0) - max(-self.space(group), 0)
        Layout.count(self, item, change)

    @inline
    def held_miss(self) -> int:
        missed = self.excess[0]
        for quota in self.quotas:
            missed += quota["need"]
        return int(missed)

    @inline
    def harm(self, group: int, change: int) -> int:
        """How the miss changes if a group gets one more item (1) or one fewer (-1)."""
        if change > 0:
            return int(self.space(group) <= 0) - int(self.lack(group) > 0)
        return int(self.lack(group) >= 0) - int(self.space(group) < 0)

    def fits_quotas(self, item: int) -> bool:
        totals, own = self.totals[0], self.items[item]
        room, missed = totals["room"] - 1, self.excess[0]
        if own["blocked"] or totals["pins_left"] - (own["status"] == PINNED) > room:
            return False
        for group in self.groups_of(item):
            if self.space(group) <= 0:
                if self.apart(group) > 1:
                    return False
                missed += 1
        for number, quota in enumerate(self.quotas):
            unmet = quota["need"] - room * quota["width"]
            for group in self.groups_of(item):
                unmet -= (self.groups[group]["quota"] == number) & (self.lack(group) > 0)
            missed += max(unmet, 0)
        return bool(missed <= self.allowance())

    def allows_quotas(self, leaving: int, entering: int) -> bool:
        missed = self.held_miss()
        for group in self.groups_of(entering):
            missed += 0 if self.has(leaving, group) else self.harm(group, 1)
        for group in self.groups_of(leaving):
            missed += 0 if self.has(entering, group) else self.harm(group, -1)
        return missed <= self.allowance() and not (self.is_fixed(leaving) | self.is_fixed(entering))

    def permits_quotas(self, items: Array) -> bool:
        return self.keeps_statuses(items) and self.miss(items, 0) <= self.allowance()

    def miss(self, items: Array, with_held: int) -> int:
        """By how much these items miss the quotas, alone (0) or with the held ones (1)."""
        self.count_members(items)
        missed = 0
        for quota in self.quotas:  # which may ask for a label that no candidate has
            missed += quota["demand"]
        for group in self.open_groups():
            count = group["counted"] + with_held * group["held"]
            missed += max(count - group["upper"], 0) - min(count, group["lower"])
        return missed

    @inline
    def breaks_a_group(self, items: Array) -> bool:
        return False

    @inline
    def is_partition(self, quota: int) -> bool:
        return False

    def weigh_broken_quotas(self) -> bool:
        return Layout.weigh_broken_quotas(self) and self.held_miss() > self.allowance()

    def most_needed(self) -> int:
        best, least = NO_ITEM, np.inf
        for turn in range(self.totals[0]["n"]):
            item, harm = self.item_to_try(turn), 0
            for group in self.groups_of(item):
                harm += self.harm(group, 1)
            if harm < least and self.is_available(item):
                best, least = item, harm
        return best

    def lacks_supply(self) -> bool:
        available, room, missed = self.count_supply(), self.totals[0]["room"], self.excess[0]
        for quota in self.quotas:
            missed += quota["need"] - min(quota["attainable"], room * quota["width"])
            missed += max(room - (available - quota["surplus"]), 0)
        return bool(available < room or missed > self.allowance())

    def find_quota_subgradient(self, picks: Array) -> tuple[float, float, bool]:
        """The bound grows by the allowance times the largest multiplier, the *cap*. So the
        multipliers at the cap share the allowance, which comes off their slopes."""
        is_within = self.miss(picks, 1) <= self.allowance()
        constant, cap = Layout.find_quota_subgradient(self, picks)[0], self.cap()
        self.cap_slope[0], square = self.find_cap_slope(cap), 0.0
        for group in range(self.totals[0]["groups"]):
            most = self.cap_slope[0] if abs(self.multipliers[group]) == cap else np.inf
            square += min(self.outward_slope(group), most) ** 2
        return constant + cap * self.allowance(), square, is_within

    def cap(self) -> float:
        largest = 0.0
        for multiplier in self.multipliers[: self.totals[0]["groups"]]:
            largest = max(largest, abs(multiplier))
        return largest

    @inline
    def outward_slope(self, group: int) -> int:
        slope, multiplier = self.groups[group]["counted"], self.multipliers[group]
        return int(slope if multiplier > 0 else -slope if multiplier < 0 else abs(slope))

    def find_cap_slope(self, cap: float) -> float:
        """The t for which Σ max(slope − t, 0) is the allowance, by Michelot's (1986) method."""
        level = -np.inf
        while True:
            total = count = 0
            for group in range(self.totals[0]["groups"]):
                if abs(self.multipliers[group]) == cap and self.outward_slope(group) > level:
                    total, count = total + self.outward_slope(group), count + 1
            if count == 0 or (total - self.allowance()) / count <= level:
                return level if cap else max(level, 0.0)
            level = (total - self.allowance()) / count

    def step_quota_multipliers(self, step: float) -> None:
        cap = max(self.cap() + step * self.cap_slope[0], 0.0)
        Layout.step_quota_multipliers(self, step)
        for group in range(self.totals[0]["groups"]):
            self.multipliers[group] = min(max(self.multipliers[group], -cap), cap)
