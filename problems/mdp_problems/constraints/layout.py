"""Putting chosen items into places so that their spacing and their slots hold.

With several labels an item that is NP-hard, so the search may give up.
"""

import numpy as np

from ..compiling import compiled, inline, scratch
from ..compiling.arrays import Array, copy, fill
from ..core.constraint_state import NO_ITEM
from .counts import whole_numbers
from .feasibility import FOUND, IMPOSSIBLE, UNDECIDED
from .spending import Spending

PLAIN_LOOPS = True
_QUICK_PATIENCE, _FULL_PATIENCE = 4, 300  # dead ends for each place
_STEP_COST = 100  # nanoseconds for each free place, after a dead end
_MOST_WORK = 20_000_000  # nanoseconds of dead ends, for one layout
_UNKNOWN = -1

PAGE = whole_numbers(
    "free",  # how many places are no slots
    "witness",  # the outcome of laying out the held items, or _UNKNOWN
    "doubts",  # how often `can_lay_out` gave up
    "has_last_page",
    "place",  # that `fill_places` wants an item for, or _UNKNOWN
    "most_labels",  # that are spaced, of such an item
)


@compiled
class Layout(Spending):
    """Places count from 0 here. Each spaced group also gets an upper limit, the most of its items
    that the page has room for, so that counting settles most questions."""

    aparts: Array  # by list and quota
    all_slots: Array  # each candidate's place from 1, or 0
    shown: Array  # by list: the rows of the items before its page, the last one first
    layout: Array = scratch(1, dtype=PAGE, make=np.zeros)
    # By group: its first place that is far enough from those items.
    openings: Array = scratch("most_groups", dtype=np.int64)
    held: Array = scratch("k", dtype=np.int64)
    slotted: Array = scratch("k", dtype=np.int64)  # by place: its slot's item, or NO_ITEM
    free_places: Array = scratch("k", dtype=np.int64)
    page: Array = scratch("k", dtype=np.int64)  # by place: what the search has put there
    witness: Array = scratch("k", dtype=np.int64)  # the same for the held items
    last_page: Array = scratch("k", dtype=np.int64)  # and for them with the spares
    waiting: Array = scratch("k", dtype=np.int64)  # for the free places; the placed ones first
    origins: Array = scratch("k", dtype=np.int64)  # each placed item's old index in `waiting`
    due: Array = scratch("k", dtype=np.int64)  # by place
    kinds: Array = scratch("n_and_one", dtype=np.int64)  # by item, and then for NO_ITEM
    marks: Array = scratch("most_groups", dtype=np.int64)  # by group

    lacks_supply = Spending.is_hopeless  # which `Tolerance` replaces

    def read_list(self, index: int, n: int) -> None:
        Spending.read_list(self, index, n)
        k, layout = self.totals[0]["k"], self.layout[0]
        layout["free"], layout["witness"], layout["doubts"] = 0, _UNKNOWN, 0
        layout["has_last_page"], layout["place"] = False, _UNKNOWN
        fill(self.slotted, NO_ITEM)
        for item in range(n):
            if 0 < self.slot_of(item) <= k:
                self.slotted[self.slot_of(item) - 1] = item
        for place in range(k):
            if self.slotted[place] == NO_ITEM:
                self.free_places[layout["free"]] = place
                layout["free"] += 1
        fill(self.openings[: self.totals[0]["groups"]], 0)
        for behind, row in enumerate(self.shown[index]):
            for code in self.codes_in(row):
                if self.is_numbered(code):
                    group = self.group_of[code]
                    self.openings[group] = max(self.openings[group], self.apart(group) - 1 - behind)
        for group in range(self.totals[0]["groups"]):
            if self.apart(group) > 1:
                self.groups[group]["upper"] = self.capacity(group)

    @inline
    def slot_of(self, item: int) -> int:
        return int(self.all_slots[self.starts[self.totals[0]["index"]] + item])

    @inline
    def apart(self, group: int) -> int:
        return int(self.aparts[self.totals[0]["index"], self.groups[group]["quota"]])

    def capacity(self, group: int) -> int:
        """How many of a group's items the page has room for; none if two in slots clash."""
        slotted, count, earliest = self.slotted[: self.totals[0]["k"]], 0, 0
        for place, item in enumerate(slotted):
            if item != NO_ITEM and self.has(item, group):
                if self.is_near(slotted, group, place):
                    return 0
                count += 1
            elif item == NO_ITEM and place >= earliest and not self.is_near(slotted, group, place):
                count, earliest = count + 1, place + self.apart(group)
        return count

    def is_near(self, page: Array, group: int, place: int) -> bool:
        """Whether another place has an item of the group, and is too near."""
        if place < self.openings[group]:
            return True
        apart = self.apart(group)
        for other in range(max(place - apart + 1, 0), min(place + apart, self.totals[0]["k"])):
            if other != place and page[other] != NO_ITEM and self.has(page[other], group):
                return True
        return False

    def is_clear(self, page: Array, item: int, place: int) -> bool:
        if item != NO_ITEM:
            for group in self.groups_of(item):
                if self.is_near(page, group, place):
                    return False
        return True

    @inline
    def held_items(self) -> Array:
        return self.held[: self.totals[0]["k"] - self.totals[0]["room"]]

    def count(self, item: int, change: int) -> None:
        size = len(self.held_items())
        if change > 0:
            self.held[size] = item
        else:
            self.replace_held(item, self.held[size - 1])
        self.layout[0]["witness"] = _UNKNOWN
        Spending.count(self, item, change)

    @inline
    def replace_held(self, old: int, new: int) -> None:
        place = len(self.held_items()) - 1
        while self.held[place] != old:
            place -= 1
        self.held[place] = new

    @inline
    def allows(self, leaving: int, entering: int) -> bool:
        return Spending.allows(self, leaving, entering) and self.allows_spacing(leaving, entering)

    def allows_spacing(self, leaving: int, entering: int) -> bool:
        layout = self.layout[0]
        if layout["witness"] == _UNKNOWN:
            layout["witness"] = self.lay_out(self.held_items(), _QUICK_PATIENCE)
            copy(self.page, self.witness)
        if layout["witness"] == FOUND and self.mends_witness(leaving, entering):
            return True
        self.replace_held(leaving, entering)
        outcome = self.lay_out(self.held_items(), _QUICK_PATIENCE)
        self.replace_held(entering, leaving)
        return outcome == FOUND

    def mends_witness(self, leaving: int, entering: int) -> bool:
        """Whether the new item can have the old one's place, or that of an item which can."""
        page, place = self.witness, 0
        while page[place] != leaving:
            place += 1
        if self.is_clear(page, entering, place):
            return True
        for other in self.free_places[: self.layout[0]["free"]]:
            moved = page[other]
            page[place], page[other] = moved, entering
            is_mended = self.is_clear(page, entering, other) and self.is_clear(page, moved, place)
            page[other], page[place] = moved, leaving
            if is_mended:
                return True
        return False

    def find_page(self, items: Array) -> bool:
        """`lay_out` with all patience."""
        return self.lay_out(items, _FULL_PATIENCE) == FOUND

    def can_lay_out(self, items: Array) -> bool:
        # Once there is no proof to lose, a hard subset is not worth the wait.
        outcome = self.lay_out(items, _FULL_PATIENCE if self.is_sure() else _QUICK_PATIENCE)
        self.layout[0]["doubts"] += outcome == UNDECIDED
        return outcome == FOUND

    @inline
    def is_sure(self) -> bool:
        return bool(self.layout[0]["doubts"] == 0)

    @inline
    def is_fit_enough(self) -> bool:
        return False

    def is_complete(self) -> bool:
        if self.totals[0]["room"] or not self.can_lay_out(self.held_items()):
            return False
        copy(self.page, self.last_page)
        self.layout[0]["has_last_page"] = True
        return True

    def copy_last_page(self, target: Array) -> None:
        copy(self.last_page[: self.totals[0]["k"] * self.layout[0]["has_last_page"]], target)

    def fill_places(self) -> bool:
        """With many items to choose from, that finds pages which no choice of a subset would.

        If the first items leave a place without a fit, it tries those with a single label.
        """
        pins = self.pins()
        for most_labels in len(self.groups), 1:
            copy(self.slotted, self.page)
            for place in self.free_places[: self.layout[0]["free"]]:
                self.page[place] = self.item_for(place, most_labels)
                if self.page[place] == NO_ITEM:
                    break
            is_found = self.is_complete()
            self.keep_spares(self.held_items()[pins:])
            for spare in self.kept_spares():
                self.drop(spare)
            if is_found:
                return True
        self.keep_spares(self.held[:0])
        return False

    def item_for(self, place: int, most_labels: int) -> int:
        """A pin that has no place yet, or else an item that is held from now on, or NO_ITEM."""
        for pin in self.held[: self.pins()]:
            is_placed = False
            for other in self.page[: self.totals[0]["k"]]:
                is_placed |= other == pin
            if not is_placed and self.is_clear(self.page, pin, place):
                return int(pin)
        layout, item = self.layout[0], NO_ITEM
        for most in most_labels, len(self.groups):
            if item == NO_ITEM and self.totals[0]["room"]:
                layout["place"], layout["most_labels"] = place, most
                item = self.most_needed()
        layout["place"] = _UNKNOWN
        if item != NO_ITEM:
            self.take(item)
        return item

    def is_available(self, item: int) -> bool:
        is_any_place = self.layout[0]["place"] == _UNKNOWN
        return Spending.is_available(self, item) and (is_any_place or self.suits_the_place(item))

    def suits_the_place(self, item: int) -> bool:
        layout, labels = self.layout[0], 0
        for group in self.groups_of(item):
            labels += self.apart(group) > 1
        return labels <= layout["most_labels"] and self.is_clear(self.page, item, layout["place"])

    @inline
    def note_order(self, spares: Array) -> None:
        copy(self.held_items()[self.pins() :], spares)

    def is_hopeless(self) -> bool:
        return self.lacks_supply() or self.lay_out(self.held_items(), _QUICK_PATIENCE) == IMPOSSIBLE

    def lay_out(self, items: Array, patience: int) -> int:
        """Fill `page` by depth-first search, so that each place has the earliest of the items that
        leaves a layout for the rest. If there are fewer than k, some places stay empty."""
        count, free, waiting = 0, self.layout[0]["free"], self.waiting
        copy(self.slotted, self.page)
        for item in items:
            if self.slot_of(item) == 0:
                waiting[count], count = item, count + 1
        fill(waiting[count:], NO_ITEM)
        most_dead_ends = min(patience * free, _MOST_WORK // (_STEP_COST * free + 1))
        depth = start = dead_ends = 0
        self.meter.charge(_STEP_COST * free)
        while depth < free:
            is_lost = dead_ends > 0 and self.is_cramped(depth)
            origin = free if is_lost else self.next_fit(depth, start)
            if origin < free:
                self.move(origin, depth)
                self.page[self.free_places[depth]], self.origins[depth] = waiting[depth], origin
                depth = start = depth + 1
            elif depth == 0:
                return IMPOSSIBLE
            elif dead_ends > most_dead_ends or self.meter.is_over(0):
                return UNDECIDED
            else:
                if dead_ends == 0:
                    self.find_kinds()
                self.meter.charge(_STEP_COST * free)
                depth, dead_ends = depth - 1, dead_ends + 1
                self.move(depth, self.origins[depth])
                self.page[self.free_places[depth]], start = NO_ITEM, self.origins[depth] + 1
        return FOUND

    def move(self, origin: int, target: int) -> None:
        """Within `waiting`, and keep the other items' order."""
        item, step = self.waiting[origin], 1 if target > origin else -1
        for index in range(origin, target, step):
            self.waiting[index] = self.waiting[index + step]
        self.waiting[target] = item

    def next_fit(self, depth: int, start: int) -> int:
        """The first waiting item from `start` on that suits a place, unless its kind has failed."""
        for index in range(start, self.layout[0]["free"]):
            item, has_failed = self.waiting[index], False
            for earlier in self.waiting[depth:start]:
                has_failed |= self.kinds[earlier] == self.kinds[item] >= 0
            if not has_failed and self.is_clear(self.page, item, self.free_places[depth]):
                return index
        return int(self.layout[0]["free"])

    def find_kinds(self) -> None:
        """An item's kind has a bit for each spaced group that it shares with another, also of the
        page before. Items of one kind can trade places, unless it has the sign bit, which stands
        for many groups."""
        waiting, bits = self.waiting[: self.layout[0]["free"]], 0
        fill(self.marks[: self.totals[0]["groups"]], 0)
        for items in waiting, self.slotted[: self.totals[0]["k"]]:
            for item in items:
                for group in self.groups_or_none(item):
                    self.marks[group] += self.apart(group) > 1
        for group in range(self.totals[0]["groups"]):
            is_shared = self.marks[group] + (self.openings[group] > 0) > 1
            self.marks[group], bits = self.bit(bits) if is_shared else 0, bits + is_shared
        for item in waiting:
            self.kinds[item] = 0
            for group in self.groups_or_none(item):
                self.kinds[item] |= self.marks[group]

    @inline
    def groups_or_none(self, item: int) -> Array:
        return self.memberships[:0] if item == NO_ITEM else self.groups_of(item)

    def is_cramped(self, depth: int) -> bool:
        """Put each group's waiting items as late as they can go. The rest has no layout if one
        finds no place, or if more are due by some place than there are places up to it."""
        k, free, first = self.totals[0]["k"], self.layout[0]["free"], self.free_places[depth]
        latest = self.marks
        fill(latest[: self.totals[0]["groups"]], k - 1)
        for quota in range(len(self.quotas)):
            if self.aparts[self.totals[0]["index"], quota] == 1:
                continue
            fill(self.due, 0)
            for item in self.waiting[depth:free]:
                for group in self.groups_or_none(item):
                    if self.groups[group]["quota"] == quota:
                        place = self.last_place(group, first, latest[group])
                        if place < first:
                            return True
                        self.due[place] += 1
                        latest[group] = place - self.apart(group)
            spare = 0
            # An item with several labels would be due several times.
            for place in self.free_places[depth : free * (self.quotas[quota]["width"] == 1)]:
                spare += 1 - self.due[place]
                if spare < 0:
                    return True
        return False

    def last_place(self, group: int, first: int, place: int) -> int:
        """The last up to `place` that is open to a group, or one before `first`."""
        while place >= first and (
            self.page[place] != NO_ITEM or self.is_near(self.page, group, place)
        ):
            place -= 1
        return place
