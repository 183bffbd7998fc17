"""Lagrange multipliers on the groups' limits."""

from ..compiling import compiled, inline, scratch
from ..compiling.arrays import Array, fill
from .counts import QuotaCounts

PLAIN_LOOPS = True


@compiled
class Multipliers(QuotaCounts):
    # By group: above 0 for its upper limit, and below 0 for its lower one.
    multipliers: Array = scratch("most_groups")

    def reset_multipliers(self) -> None:
        fill(self.multipliers[: len(self.open_groups())], 0)

    @inline
    def penalty(self, item: int) -> float:
        total = 0.0
        for group in self.groups_of(item):
            total += self.multipliers[group]
        return total

    def find_subgradient(self, picks: Array) -> tuple[float, float, bool]:
        self.count_members(picks)
        constant, square, is_within = 0.0, 0, True
        for number, group in enumerate(self.open_groups()):
            multiplier, used = self.multipliers[number], group["counted"]
            limit = min(max(used, self.lack(number)), self.space(number))
            is_within &= limit == used
            if multiplier:
                limit = self.space(number) if multiplier > 0 else self.lack(number)
            group["counted"] = used - limit
            constant += multiplier * limit
            square += (used - limit) * (used - limit)
        return constant, float(square), is_within

    def step_multipliers(self, step: float) -> None:
        for number, group in enumerate(self.open_groups()):
            before = self.multipliers[number]
            after = before + step * group["counted"]
            self.multipliers[number] = 0 if before * after < 0 else after
