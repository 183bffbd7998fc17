"""Making the held items up to a feasible subset, by depth-first and by local search.

With three overlapping quotas that is NP-hard, so the search may give up.
"""

import numpy as np

from ..compiling import Kernel, compiled, inline, scratch, scratch_record
from ..compiling.arrays import Array, copy, fill
from ..core.constraint_state import NO_ITEM
from ..core.meter import Meter
from ..core.tree import FREE, Tree
from .counts import PINNED, REFUSED
from .multipliers import Multipliers

PLAIN_LOOPS = True
FOUND, IMPOSSIBLE, UNDECIDED = range(3)
_QUICK_PATIENCE, _FULL_PATIENCE, _LATER_PATIENCE = 3, 300, 30  # dead ends
_REPAIRS = 2000  # items replaced
_ITEM_COST = 10  # nanoseconds, to look at one


@compiled
class Feasibility(Multipliers):
    meter: Meter
    tree: Tree = scratch_record(Tree)
    spares: Array = scratch("k", dtype=np.int64)  # they make the held items feasible

    def clear(self) -> None:
        self.drop_all()
        self.keep_spares(self.feasible_subset())

    def keep_spares(self, items: Array) -> None:
        copy(items, self.spares)
        self.totals[0]["spares"] = len(items)

    @inline
    def kept_spares(self) -> Array:
        return self.spares[: self.totals[0]["spares"]]

    def admits(self, item: int) -> bool:
        if not self.fits(item):
            return False
        if self.is_fit_enough():
            return True
        for spare in self.kept_spares():
            if spare == item:
                return True
        self.take(item)
        is_found = self.complete(_LATER_PATIENCE) == FOUND
        self.drop(item)
        self.items[item]["blocked"] = 0 if is_found else REFUSED
        return is_found

    @inline
    def is_fit_enough(self) -> bool:
        """Whether `fits` is exact, as it is if no item has two labels, and for the last place."""
        return bool(self.most_labels() <= 1 or self.totals[0]["room"] == 1)

    @inline
    def most_labels(self) -> int:
        labels = 0
        for quota in self.quotas:
            labels += quota["width"]
        return labels

    @inline
    def is_complete(self) -> bool:
        """Whether the held items, each of which fitted, are a permitted subset."""
        return bool(self.totals[0]["room"] == 0)

    @inline
    def item_to_try(self, turn: int) -> int:
        return turn

    def find_feasible_subset(self) -> int:
        subset, pins = self.feasible_subset(), 0
        for item in range(self.totals[0]["n"]):
            if self.items[item]["status"] == PINNED:
                if not self.fits(item):
                    return IMPOSSIBLE
                self.take(item)
                subset[pins] = item
                pins += 1
        self.keep_spares(subset[:0])
        outcome = self.complete(_QUICK_PATIENCE)
        if outcome == UNDECIDED and self.is_hopeless():
            outcome = IMPOSSIBLE
        elif outcome == UNDECIDED:
            is_found = self.fill_places() or self.repair()
            outcome = FOUND if is_found else self.complete(_FULL_PATIENCE + len(subset))
        copy(self.kept_spares(), subset[pins:])
        return UNDECIDED if outcome == IMPOSSIBLE and not self.is_sure() else outcome

    def complete(self, patience: int) -> int:
        """Look for new spares. Most of the old ones usually still serve."""
        tree, outcome, dead_ends = self.tree, FOUND, 0
        for spare in self.kept_spares():
            if self.fits(spare):
                tree.force(self, spare, 0.0)
        while outcome == FOUND and not self.is_complete():
            item = NO_ITEM if dead_ends and self.is_hopeless() else self.most_needed()
            if item != NO_ITEM:
                tree.force(self, item, 0.0)
            elif not tree.backtrack(self, -np.inf):
                outcome = IMPOSSIBLE
            else:
                dead_ends += 1
                self.meter.charge(2 * _ITEM_COST * self.totals[0]["n"])
                outcome = FOUND if dead_ends < patience and not self.meter.is_over(0) else UNDECIDED
        if outcome == FOUND:
            self.keep_spares(tree.forced_items())
        tree.backtrack(self, np.inf)
        return outcome

    @inline
    def fill_places(self) -> bool:
        """Look for spares one place of the page at a time, if items must keep apart."""
        return False

    def repair(self) -> bool:
        """Look for spares by the breakout method (Morris 1993): replace each in turn by the item
        that does least harm, and after each round raise the weights of the broken limits."""
        spares, is_found = self.spares[: self.totals[0]["room"]], False
        if len(spares) == 0:
            return False
        self.reset_multipliers()
        fill(self.multipliers, 1)
        for place in range(len(spares)):
            spares[place] = self.least_harmful(0)
            self.take(spares[place])
        for _ in range(1 + _REPAIRS // len(spares)):
            if not self.weigh_broken_limits():
                is_found = self.is_complete()
                break
            self.meter.charge(_ITEM_COST * self.totals[0]["n"] * len(spares))
            if self.meter.is_over(0):
                break
            for place, spare in enumerate(spares):
                self.drop(spare)
                spares[place] = self.least_harmful(spare + 1)  # so that ties move on
                self.take(spares[place])
        self.note_order(spares)
        for spare in spares:
            self.drop(spare)
        self.totals[0]["spares"] = len(spares) * is_found
        return is_found

    @inline
    def note_order(self, spares: Array) -> None:
        """Put the held spares in the order in which `is_complete` saw them."""

    def least_harmful(self, start: int) -> int:
        """From `start` on, and round again."""
        n, best, least = self.totals[0]["n"], NO_ITEM, np.inf
        for step in range(start, start + n):
            item = step if step < n else step - n
            if not self.items[item]["blocked"]:
                harm = self.cost_penalty(item)
                for group in self.groups_of(item):
                    change = int(self.space(group) <= 0) - int(self.lack(group) > 0)
                    harm += change * self.multipliers[group]
                if harm < least:
                    best, least = item, harm
        return best

    def weigh_broken_limits(self) -> bool:
        """False if there are none."""
        is_broken = False
        for group in range(self.totals[0]["groups"]):
            if self.space(group) < 0 or self.lack(group) > 0:
                self.multipliers[group] += 1
                is_broken = True
        for quota in self.quotas:  # which may ask for a label that no candidate has
            is_broken |= quota["need"] > 0
        return is_broken

    def is_available(self, item: int) -> bool:
        return bool(self.tree.status[item] == FREE) and self.fits(item)

    def most_needed(self) -> int:
        """The first item that is in most of the groups below their lower limit."""
        best, most, enough = NO_ITEM, -1, 0
        for quota in self.quotas:
            enough += quota["need"] > 0
        for turn in range(self.totals[0]["n"]):
            item, helps = self.item_to_try(turn), 0
            for group in self.groups_of(item):
                helps += self.lack(group) > 0
            if helps > most and self.is_available(item):
                best, most = item, helps
                if most >= enough:
                    break
        return best

    def is_hopeless(self) -> bool:
        """Whether some quota alone cannot get what it needs, or leaves too few items."""
        available = self.count_supply()
        for quota in self.quotas:
            is_short = quota["attainable"] < quota["need"]
            if is_short or available - quota["surplus"] < self.totals[0]["room"]:
                return True
        return False

    def count_supply(self) -> int:
        """Count the available items; and by quota, how much of its need they can meet, and how
        many of them it has no space for."""
        for group in self.open_groups():
            group["counted"] = group["available"] = 0
        for quota in self.quotas:
            quota["attainable"] = quota["surplus"] = 0
        available = 0
        for item in range(self.totals[0]["n"]):
            if self.is_available(item):
                available, last_quota = available + 1, -1
                for number in self.groups_of(item):
                    group = self.groups[number]
                    quota = self.quotas[group["quota"]]
                    group["available"] += 1
                    quota["attainable"] += group["available"] <= self.lack(number)
                    if group["quota"] != last_quota:  # it needs space under one label at least
                        group["counted"] += 1
                        quota["surplus"] += group["counted"] > self.space(number)
                    last_quota = group["quota"]
        return available


@Kernel
def find_feasible_subsets(rules: Feasibility, outcomes: Array) -> None:
    for index in range(len(outcomes)):
        rules.meter.reset()
        k = rules.open(index, rules.starts[index + 1] - rules.starts[index], 0)
        outcomes[index] = rules.find_feasible_subset() if k else FOUND
