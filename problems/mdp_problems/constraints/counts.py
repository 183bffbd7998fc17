"""Counting the held items against the limits of their groups."""

import numpy as np

from ..compiling import compiled, inline
from ..compiling.arrays import Array, copy, fill
from ..core.constraint_state import NO_ITEM, ConstraintState
from ..core.tree import FREE

OPEN, PINNED, EXCLUDED = range(3)  # an item's fate
# The columns of `items`, `groups`, `quotas` and `counts`.
FATE, SHUT, FIRST, MASK = range(4)
CODE, QUOTA, LOWER, UPPER, TAKEN, SCRATCH, SUPPLY = range(7)
WIDTH, DEMAND, NEED, HOPE, CAPACITY = range(5)
N, K, INDEX, GROUPS, PINS, ROOM, PINS_LEFT, FULL, SCARCE, EASY_ROOM, SPARES = range(11)
_HELD, REFUSED = 1, 2  # why an item is shut


@compiled
class QuotaCounts(ConstraintState):
    """The first fields describe all lists, and the others the open one.

    The first 63 groups of a list each have a bit in the masks, so that most questions take one
    step. The others share the sign bit, which calls for a closer look.
    """

    starts: Array
    all_rows: Array
    all_fates: Array
    lengths: Array  # how many each list is to choose
    witnesses: Array
    row_starts: Array
    row_codes: Array
    limits: Array  # by code
    group_of: Array  # by code
    items: Array  # and one more row, where the last item's groups end
    memberships: Array
    groups: Array
    quotas: Array
    counts: Array

    @inline
    def binds(self) -> bool:
        return True

    def open(self, index: int, n: int, k: int) -> int:
        counts, entries = self.counts, 0
        counts[N], counts[K], counts[INDEX] = n, self.lengths[index], index
        counts[GROUPS] = counts[PINS] = 0
        for item in range(n):
            candidate = self.starts[index] + item
            self.items[item, FATE], self.items[item, FIRST] = self.all_fates[candidate], entries
            counts[PINS] += self.all_fates[candidate] == PINNED
            row = self.all_rows[candidate] % (len(self.row_starts) - 1)
            mask = 0
            for code in self.row_codes[self.row_starts[row] : self.row_starts[row + 1]]:
                group = self.memberships[entries] = self.number(code)
                entries, mask = entries + 1, mask | self.bit(group)
            self.items[item, MASK] = mask
        self.items[n, FIRST] = entries
        self.clear()
        return int(counts[K])

    @inline
    def bit(self, group: int) -> int:
        return int(np.int64(1) << np.minimum(np.int64(group), 63))

    @inline
    def number(self, code: int) -> int:
        """A group's number within the open list."""
        group = self.group_of[code]
        if group >= self.counts[GROUPS] or self.groups[group, CODE] != code:
            group = self.group_of[code] = self.counts[GROUPS]
            self.groups[group, CODE], self.counts[GROUPS] = code, group + 1
            copy(self.limits[code], self.groups[group, QUOTA:])
        return int(group)

    def clear(self) -> None:
        self.release()

    def release(self) -> None:
        counts = self.counts
        counts[ROOM], counts[PINS_LEFT] = counts[K], counts[PINS]
        for item in range(counts[N]):
            self.items[item, SHUT] = REFUSED * (self.items[item, FATE] == EXCLUDED)
        counts[FULL] = counts[SCARCE] = self.bit(63)
        for group in range(counts[GROUPS]):
            self.groups[group, TAKEN] = 0
            self.flag(group)
        copy(self.quotas[:, DEMAND], self.quotas[:, NEED])
        self.find_easy_room()

    @inline
    def flag(self, group: int) -> None:
        """Note whether a group can take no more, and whether it can spare none."""
        bit = self.bit(group) * (group < 63)
        self.counts[FULL] = (self.counts[FULL] & ~bit) | bit * (self.space(group) <= 0)
        self.counts[SCARCE] = (self.counts[SCARCE] & ~bit) | bit * (self.lack(group) >= 0)

    @inline
    def find_easy_room(self) -> None:
        """Count the places that neither pins nor any quota's needs have a claim on."""
        claimed = self.counts[PINS_LEFT]
        for need in self.quotas[:, NEED]:
            claimed = max(claimed, need)
        self.counts[EASY_ROOM] = self.counts[ROOM] - claimed

    @inline
    def witness(self, place: int) -> int:
        return int(self.witnesses[self.counts[INDEX], place])

    @inline
    def pins(self) -> int:
        return int(self.counts[PINS])

    @inline
    def is_fixed(self, item: int) -> bool:
        return bool(self.items[item, FATE] != OPEN)

    @inline
    def groups_of(self, item: int) -> Array:
        return self.memberships[self.items[item, FIRST] : self.items[item + 1, FIRST]]

    @inline
    def has(self, item: int, group: int) -> bool:
        found = False
        for own in self.groups_of(item):
            found |= own == group
        return found

    @inline
    def lack(self, group: int) -> int:
        return int(self.groups[group, LOWER] - self.groups[group, TAKEN])

    @inline
    def space(self, group: int) -> int:
        return int(self.groups[group, UPPER] - self.groups[group, TAKEN])

    @inline
    def take(self, item: int) -> None:
        self.count(item, 1)
        self.items[item, SHUT] = _HELD

    @inline
    def drop(self, item: int) -> None:
        self.count(item, -1)
        self.items[item, SHUT] = 0

    @inline
    def count(self, item: int, change: int) -> None:
        for group in self.groups_of(item):
            lack = self.lack(group)
            self.quotas[self.groups[group, QUOTA], NEED] += max(lack - change, 0) - max(lack, 0)
            self.groups[group, TAKEN] += change
            self.flag(group)
        self.counts[ROOM] -= change
        self.counts[PINS_LEFT] -= change * (self.items[item, FATE] == PINNED)
        self.find_easy_room()

    @inline
    def fits(self, item: int) -> bool:
        clash = self.items[item, MASK] & self.counts[FULL]
        if self.items[item, SHUT] | (clash << 1):
            return False
        return (clash == 0 and self.counts[EASY_ROOM] > 0) or self.fits_on_a_closer_look(item)

    @inline
    def fits_on_a_closer_look(self, item: int) -> bool:
        room = self.counts[ROOM] - 1
        if self.counts[PINS_LEFT] - (self.items[item, FATE] == PINNED) > room:
            return False
        for group in self.groups_of(item):
            if self.space(group) <= 0:
                return False
        for quota in range(len(self.quotas)):
            beyond_reach = self.quotas[quota, NEED] - room * self.quotas[quota, WIDTH]
            if beyond_reach > 0:
                for group in self.groups_of(item):
                    beyond_reach -= (self.groups[group, QUOTA] == quota) & (self.lack(group) > 0)
                if beyond_reach > 0:
                    return False
        return True

    @inline
    def allows(self, leaving: int, entering: int) -> bool:
        lost, won = self.items[leaving, MASK], self.items[entering, MASK]
        if ((won & ~lost & self.counts[FULL]) | (lost & ~won & self.counts[SCARCE])) << 1:
            return False
        if self.is_fixed(leaving) | self.is_fixed(entering):
            return False
        return bool((lost | won) >= 0) or self.allows_on_a_closer_look(leaving, entering)

    @inline
    def allows_on_a_closer_look(self, leaving: int, entering: int) -> bool:
        for group in self.groups_of(entering):
            if self.space(group) <= 0 and not self.has(leaving, group):
                return False
        for group in self.groups_of(leaving):
            if self.lack(group) >= 0 and not self.has(entering, group):
                return False
        return True

    def permits(self, items: Array) -> bool:
        pins = 0
        for item in items:
            if self.items[item, FATE] == EXCLUDED:
                return False
            pins += self.items[item, FATE] == PINNED
        return pins == self.pins() and self.broken_group(items) < 0

    @inline
    def count_members(self, items: Array) -> None:
        fill(self.groups[: self.counts[GROUPS], SCRATCH], 0)
        for item in items:
            for group in self.groups_of(item):
                self.groups[group, SCRATCH] += 1

    def broken_group(self, items: Array) -> int:
        """A group that has too few of the items, else one that has too many, else -1."""
        groups, broken = self.groups[: self.counts[GROUPS]], -1
        self.count_members(items)
        for group in range(len(groups)):
            if groups[group, SCRATCH] < groups[group, LOWER]:
                return group
            if broken < 0 and groups[group, SCRATCH] > groups[group, UPPER]:
                broken = group
        return broken

    def at_issue(self, items: Array, status: Array) -> int:
        group = self.broken_group(items)
        for item in range(self.counts[N]):
            if status[item] == FREE and self.has(item, group):
                return item
        return NO_ITEM
