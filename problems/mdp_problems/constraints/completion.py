"""Making the held items up to a permitted subset, by depth-first search.

With three overlapping groupings that is NP-hard, so the search may give up.
"""

import numpy as np

from ..compiling import Kernel, compiled, inline
from ..compiling.arrays import Array, copy, fill
from ..core.constraint_state import NO_ITEM
from ..core.tree import FREE, Tree
from .counts import (
    CAPACITY,
    FATE,
    GROUPS,
    HOPE,
    INDEX,
    NEED,
    PINNED,
    QUOTA,
    REFUSED,
    ROOM,
    SCRATCH,
    SHUT,
    SPARES,
    SUPPLY,
    WIDTH,
    K,
    N,
)
from .multipliers import Multipliers

FOUND, IMPOSSIBLE, UNDECIDED = range(3)
_FIRST_PATIENCE, _LATER_PATIENCE = 300, 30  # dead ends


@compiled
class Completion(Multipliers):
    tree: Tree
    spares: Array  # with the held items, they make a permitted subset

    def clear(self) -> None:
        self.release()
        copy(self.witnesses[self.counts[INDEX], : self.counts[K]], self.spares)
        self.counts[SPARES] = self.counts[K]

    def admits(self, item: int) -> bool:
        if not self.fits(item):
            return False
        # Without overlaps, or for the last place, a glance is enough.
        labels = 0
        for width in self.quotas[:, WIDTH]:
            labels += width
        if labels <= 1 or self.counts[ROOM] == 1:
            return True
        for spare in self.spares[: self.counts[SPARES]]:
            if spare == item:
                return True
        self.take(item)
        is_found = self.complete(_LATER_PATIENCE) == FOUND
        self.drop(item)
        self.items[item, SHUT] = 0 if is_found else REFUSED
        return is_found

    def find_witness(self) -> int:
        witness, pins = self.witnesses[self.counts[INDEX]], 0
        for item in range(self.counts[N]):
            if self.items[item, FATE] == PINNED:
                if not self.fits(item):
                    return IMPOSSIBLE
                self.take(item)
                witness[pins] = item
                pins += 1
        self.counts[SPARES] = 0
        outcome = self.complete(_FIRST_PATIENCE + self.counts[K])
        copy(self.spares[: self.counts[SPARES]], witness[pins:])
        return outcome

    def complete(self, patience: int) -> int:
        """Look for new spares. Most of the old ones usually still serve."""
        tree, outcome, dead_ends = self.tree, FOUND, 0
        for spare in self.spares[: self.counts[SPARES]]:
            if self.fits(spare):
                tree.force(self, spare, 0.0)
        while self.counts[ROOM] and outcome == FOUND:
            item = NO_ITEM if dead_ends and self.is_hopeless() else self.most_helpful()
            if item != NO_ITEM:
                tree.force(self, item, 0.0)
            elif not tree.backtrack(self, -np.inf):
                outcome = IMPOSSIBLE
            else:
                dead_ends += 1
                outcome = FOUND if dead_ends < patience else UNDECIDED
        if outcome == FOUND:
            copy(tree.forced_items(), self.spares)
            self.counts[SPARES] = len(tree.forced_items())
        tree.backtrack(self, np.inf)
        return outcome

    @inline
    def is_available(self, item: int) -> bool:
        return bool(self.tree.status[item] == FREE) and self.fits(item)

    def most_helpful(self) -> int:
        """The first item that is in most of the groups that lack some."""
        best, most, enough = NO_ITEM, -1, 0
        for need in self.quotas[:, NEED]:
            enough += need > 0
        for item in range(self.counts[N]):
            helps = 0
            for group in self.groups_of(item):
                helps += self.lack(group) > 0
            if helps > most and self.is_available(item):
                best, most = item, helps
                if most >= enough:
                    break
        return best

    def is_hopeless(self) -> bool:
        """Whether some quota alone cannot get what it needs, or leaves too few items."""
        groups, quotas, available = self.groups[: self.counts[GROUPS]], self.quotas, 0
        for column in SCRATCH, SUPPLY:
            fill(groups[:, column], 0)
        for column in HOPE, CAPACITY:
            fill(quotas[:, column], 0)
        for item in range(self.counts[N]):
            if self.is_available(item):
                available, last_quota = available + 1, -1
                for group in self.groups_of(item):
                    quota = groups[group, QUOTA]
                    groups[group, SUPPLY] += 1
                    quotas[quota, HOPE] += groups[group, SUPPLY] <= self.lack(group)
                    if quota != last_quota:  # an item takes up space under one label at least
                        groups[group, SCRATCH] += 1
                        quotas[quota, CAPACITY] -= groups[group, SCRATCH] > self.space(group)
                    last_quota = quota
        for quota in range(len(quotas)):
            is_short = quotas[quota, HOPE] < quotas[quota, NEED]
            if is_short or available + quotas[quota, CAPACITY] < self.counts[ROOM]:
                return True
        return False


@Kernel
def find_witnesses(rules: Completion, outcomes: Array) -> None:
    for index in range(len(outcomes)):
        k = rules.open(index, rules.starts[index + 1] - rules.starts[index], 0)
        outcomes[index] = rules.find_witness() if k else FOUND
