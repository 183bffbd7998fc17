"""Lagrange multipliers on the groups' limits."""

from ..compiling import compiled, inline
from ..compiling.arrays import Array, fill
from .counts import GROUPS, SCRATCH, QuotaCounts


@compiled
class Multipliers(QuotaCounts):
    tolls: Array  # by group: above 0 for its upper limit, below for its lower one

    def reset_tolls(self) -> None:
        fill(self.tolls[: self.counts[GROUPS]], 0)

    @inline
    def toll(self, item: int) -> float:
        total = 0.0
        for group in self.groups_of(item):
            total += self.tolls[group]
        return total

    def count_tolls(self, picks: Array) -> tuple[float, int]:
        self.count_members(picks)
        worth, square = 0.0, 0
        for group in range(self.counts[GROUPS]):
            toll, used = self.tolls[group], self.groups[group, SCRATCH]
            limit = min(max(used, self.lack(group)), self.space(group))
            if toll:
                limit = self.space(group) if toll > 0 else self.lack(group)
            self.groups[group, SCRATCH] = used - limit
            worth, square = worth + toll * limit, square + (used - limit) ** 2
        return worth, square

    def adjust_tolls(self, step: float) -> None:
        for group in range(self.counts[GROUPS]):
            toll = self.tolls[group] + step * self.groups[group, SCRATCH]
            self.tolls[group] = 0 if toll * self.tolls[group] < 0 else toll
