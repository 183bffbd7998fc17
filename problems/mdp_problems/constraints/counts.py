"""Counting the held items against the limits of their groups. A group is one label of a quota."""

import numpy as np

from ..compiling import compiled, inline, scratch
from ..compiling.arrays import Array
from ..compiling.sparse import prefetch_rows
from ..core.constraint_state import NO_ITEM, ConstraintState
from ..core.tree import FREE

PLAIN_LOOPS = True
OPEN, PINNED, EXCLUDED = range(3)  # an item's status
HELD, REFUSED = 1, 2  # why an item cannot be added


def whole_numbers(*names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.int64) for name in names])


ITEM = whole_numbers(
    "status",
    "blocked",  # 0, HELD or REFUSED
    "first",  # where its groups start in `memberships`
    "mask",  # of its groups
)
GROUP = whole_numbers(
    "code",  # its number among the groups of all lists
    "quota",
    "lower",
    "upper",
    "held",
    "counted",  # scratch
    "available",  # scratch
)
QUOTA = whole_numbers(
    "width",  # the most labels that one item has
    "demand",  # the sum of its lower limits
    "need",  # how much of that is not yet held
    "attainable",  # scratch
    "surplus",  # scratch
)
TOTALS = whole_numbers(
    "index",
    "n",
    "k",
    "groups",
    "pins",
    "room",  # places left
    "pins_left",
    "free_room",  # places that neither the pins nor any quota's need claim
    "full",  # a mask of the groups at their upper limit
    "scarce",  # and of those at or below their lower limit
    "spares",
)


@compiled
class QuotaCounts(ConstraintState):
    """The first fields describe all lists, and the others the open one.

    The first 63 groups of a list each have a bit in the masks, so that most questions take one
    step. The others share the sign bit, and an item that has it is checked group by group.
    """

    starts: Array
    all_rows: Array
    all_statuses: Array
    lengths: Array  # how many each list is to choose
    feasible_subsets: Array  # each from its list's start
    row_starts: Array
    row_codes: Array
    limits: Array  # by code
    group_of: Array = scratch("codes", dtype=np.int64, make=np.zeros)
    items: Array = scratch("n_and_one", dtype=ITEM)  # one more marks the end of the groups
    memberships: Array = scratch("entries", dtype=np.uint32)
    groups: Array = scratch("most_groups", dtype=GROUP)
    quotas: Array  # of QUOTA
    totals: Array = scratch(1, dtype=TOTALS, make=np.zeros)

    @inline
    def binds(self) -> bool:
        return True

    def open(self, index: int, n: int, k: int) -> int:
        self.read_list(index, n)
        self.clear()
        return int(self.totals[0]["k"])

    def read_list(self, index: int, n: int) -> None:
        totals, entries = self.totals[0], 0
        totals["index"], totals["n"], totals["k"] = index, n, self.lengths[index]
        totals["groups"] = totals["pins"] = 0
        prefetch_rows(self.row_starts, self.row_codes, self.all_rows[self.starts[index] :][:n])
        for item in range(n):
            candidate, own = self.starts[index] + item, self.items[item]
            own["status"], own["first"] = self.all_statuses[candidate], entries
            totals["pins"] += own["status"] == PINNED
            mask = 0
            for code in self.codes_in(self.all_rows[candidate]):
                group = self.memberships[entries] = self.number(code)
                entries, mask = entries + 1, mask | self.bit(group)
            own["mask"] = mask
        self.items[n]["first"] = entries

    @inline
    def codes_in(self, row: int) -> Array:
        row %= len(self.row_starts) - 1  # so that -1 is the empty last one
        return self.row_codes[self.row_starts[row] : self.row_starts[row + 1]]

    @inline
    def bit(self, group: int) -> int:
        return int(np.int64(1) << np.minimum(np.int64(group), 63))

    @inline
    def is_numbered(self, code: int) -> bool:
        """Whether an item of the open list is in this group."""
        group = self.group_of[code]
        return bool(group < self.totals[0]["groups"] and self.groups[group]["code"] == code)

    @inline
    def number(self, code: int) -> int:
        """A group's number within the open list."""
        group, totals = self.group_of[code], self.totals[0]
        if not self.is_numbered(code):
            group = self.group_of[code] = totals["groups"]
            totals["groups"] += 1
            new, limits = self.groups[group], self.limits[code]
            new["code"], new["quota"] = code, limits[0]
            new["lower"], new["upper"] = limits[1], limits[2]
        return int(group)

    def clear(self) -> None:
        self.drop_all()

    def drop_all(self) -> None:
        totals = self.totals[0]
        totals["room"], totals["pins_left"] = totals["k"], totals["pins"]
        for item in self.items[: totals["n"]]:
            item["blocked"] = REFUSED * (item["status"] == EXCLUDED)
        totals["full"] = totals["scarce"] = self.bit(63)
        for group in range(totals["groups"]):
            self.groups[group]["held"] = 0
            self.update_masks(group)
        for quota in self.quotas:
            quota["need"] = quota["demand"]
        self.update_free_room()

    @inline
    def update_masks(self, group: int) -> None:
        totals, bit = self.totals[0], self.bit(group) * (group < 63)
        totals["full"] = (totals["full"] & ~bit) | bit * (self.space(group) <= 0)
        totals["scarce"] = (totals["scarce"] & ~bit) | bit * (self.lack(group) >= 0)

    @inline
    def update_free_room(self) -> None:
        totals = self.totals[0]
        claimed = totals["pins_left"]
        for quota in self.quotas:
            claimed = max(claimed, quota["need"])
        totals["free_room"] = totals["room"] - claimed

    @inline
    def feasible_subset(self) -> Array:
        totals = self.totals[0]
        start = self.starts[totals["index"]]
        return self.feasible_subsets[start : start + totals["k"]]

    @inline
    def feasible_item(self, place: int) -> int:
        return int(self.feasible_subset()[place])

    @inline
    def pins(self) -> int:
        return int(self.totals[0]["pins"])

    @inline
    def is_fixed(self, item: int) -> bool:
        return bool(self.items[item]["status"] != OPEN)

    @inline
    def open_groups(self) -> Array:
        return self.groups[: self.totals[0]["groups"]]

    @inline
    def groups_of(self, item: int) -> Array:
        return self.memberships[self.items[item]["first"] : self.items[item + 1]["first"]]

    @inline
    def has(self, item: int, group: int) -> bool:
        found = False
        for own in self.groups_of(item):
            found |= own == group
        return found

    @inline
    def lack(self, group: int) -> int:
        return int(self.groups[group]["lower"] - self.groups[group]["held"])

    @inline
    def space(self, group: int) -> int:
        return int(self.groups[group]["upper"] - self.groups[group]["held"])

    @inline
    def take(self, item: int) -> None:
        self.count(item, 1)
        self.items[item]["blocked"] = HELD

    @inline
    def drop(self, item: int) -> None:
        self.count(item, -1)
        self.items[item]["blocked"] = 0

    def count(self, item: int, change: int) -> None:
        for group in self.groups_of(item):
            lack, quota = self.lack(group), self.quotas[self.groups[group]["quota"]]
            quota["need"] += max(lack - change, 0) - max(lack, 0)
            self.groups[group]["held"] += change
            self.update_masks(group)
        totals = self.totals[0]
        totals["room"] -= change
        totals["pins_left"] -= change * (self.items[item]["status"] == PINNED)
        self.update_free_room()

    @inline
    def fits(self, item: int) -> bool:
        totals, own = self.totals[0], self.items[item]
        in_full_groups = own["mask"] & totals["full"]
        if own["blocked"] | (in_full_groups << 1):  # the shift drops the shared sign bit
            return False
        return (in_full_groups == 0 and totals["free_room"] > 0) or self.fits_by_counts(item)

    def fits_by_counts(self, item: int) -> bool:
        room = self.totals[0]["room"] - 1
        if self.totals[0]["pins_left"] - (self.items[item]["status"] == PINNED) > room:
            return False
        for group in self.groups_of(item):
            if self.space(group) <= 0:
                return False
        for number, quota in enumerate(self.quotas):
            # Each other place can meet at most `width` of the need.
            unmet = quota["need"] - room * quota["width"]
            if unmet > 0:
                for group in self.groups_of(item):
                    unmet -= (self.groups[group]["quota"] == number) & (self.lack(group) > 0)
                if unmet > 0:
                    return False
        return True

    @inline
    def allows(self, leaving: int, entering: int) -> bool:
        totals = self.totals[0]
        lost = self.items[leaving]["mask"]
        won = self.items[entering]["mask"]
        if ((won & ~lost & totals["full"]) | (lost & ~won & totals["scarce"])) << 1:
            return False
        if self.is_fixed(leaving) | self.is_fixed(entering):
            return False
        return bool((lost | won) >= 0) or self.allows_by_counts(leaving, entering)

    def allows_by_counts(self, leaving: int, entering: int) -> bool:
        for group in self.groups_of(entering):
            if self.space(group) <= 0 and not self.has(leaving, group):
                return False
        for group in self.groups_of(leaving):
            if self.lack(group) >= 0 and not self.has(entering, group):
                return False
        return True

    def permits(self, items: Array) -> bool:
        return self.keeps_statuses(items) and self.violated_group(items) < 0

    def keeps_statuses(self, items: Array) -> bool:
        pins = 0
        for item in items:
            if self.items[item]["status"] == EXCLUDED:
                return False
            pins += self.items[item]["status"] == PINNED
        return pins == self.pins()

    def count_members(self, items: Array) -> None:
        for group in self.open_groups():
            group["counted"] = 0
        for item in items:
            for number in self.groups_of(item):
                self.groups[number]["counted"] += 1

    def violated_group(self, items: Array) -> int:
        """A group that has too few of the items, else one that has too many, else -1."""
        self.count_members(items)
        overfull = -1
        for number, group in enumerate(self.open_groups()):
            if group["counted"] < group["lower"]:
                return number
            if overfull < 0 and group["counted"] > group["upper"]:
                overfull = number
        return overfull

    def branching_item(self, items: Array, status: Array) -> int:
        group = self.violated_group(items)
        for item in range(self.totals[0]["n"]):
            if status[item] == FREE and self.has(item, group):
                return item
        return NO_ITEM
