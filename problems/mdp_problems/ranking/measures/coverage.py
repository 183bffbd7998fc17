"""Diversity as how many categories a list covers."""

import numpy as np

from ...compiling import allocate, compiled, inline, plain_loops, scratch
from ...compiling.arrays import Array, copy, fill
from ...compiling.intrinsics import count_bits
from ...compiling.memory import require_memory
from ...compiling.rng import Random
from ...compiling.sparse import prefetch_rows
from ...core.constraint_state import NO_ITEM
from ...core.subset import MAY_ENTER, MAY_LEAVE, Subset
from ..lists import MISSING, Lists, ListState
from ..measure import Catalogue, CategoryMeasure


class Coverage(CategoryMeasure):
    name = "coverage"

    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__(catalogue)
        self._counts_words = len(self.categories.labels) > 64  # even if a list needs only one
        self._most_labels = int(self.categories.sizes.max()) if self._counts_words else 64

    def use_one_form(self) -> None:
        self._counts_words = True

    def state(self, lists: Lists) -> ListState:
        categories, n = self.categories, len(lists.rows)
        bits = min(len(categories.labels), n * self._most_labels)
        words = max(1, -(-bits // 64))
        require_memory(8 * n * words, f"{n:,} candidates with {bits:,} categories")
        masks = np.empty((n, words), np.int64)
        return allocate(
            CoverageState if self._counts_words else _FewCategories,
            lists=lists,
            starts=categories.starts,
            codes=categories.codes,
            masks=masks,
            whole_masks=np.empty_like(masks) if lists.may_have_existing() else masks,
            n=n,
            labels=len(categories.labels),
            words=words,
            bits=64 * words,
        )


@compiled
class CoverageState(ListState):
    """Each item's categories are a bit mask over the categories in the open list."""

    lists: Lists
    starts: Array
    codes: Array
    share: Array = scratch(1)  # the diversity of one category
    bit_of: Array = scratch("labels", dtype=np.int64, make=np.zeros)  # by category code
    code_of: Array = scratch("bits", dtype=np.int64)  # by bit
    holders: Array = scratch("bits", dtype=np.int64)  # by bit: a mask of 63 undominated items
    masks: Array  # items × words, without the categories of existing items
    whole_masks: Array  # the masks with those categories; `masks` itself if there are none
    undominated: Array = scratch("n", dtype=np.int64)
    counts: Array = scratch(2, dtype=np.int64)  # of words in use, and of undominated items
    covered: Array = scratch("words", dtype=np.int64)  # the chosen items' categories
    doubled: Array = scratch("words", dtype=np.int64)  # those that several of them have

    @inline
    def words(self) -> int:
        return int(self.counts[0])

    @inline
    def useful(self) -> Array:
        """Items, best first, among which there is an optimal subset."""
        return self.undominated[: self.counts[1]]

    @inline
    def contenders(self, subset: Subset) -> Array:
        return self.useful()

    @inline
    def category_worth(self) -> float:
        return float(self.lists.diversity * self.share[0])

    def memberships(self, items: Array) -> Array:
        """Flags for these items × the categories that any of them has. Not for compiled code."""
        has = np.unpackbits(self.masks[items].view(np.uint8), axis=1).astype(bool)
        return has[:, has.any(axis=0)]

    @inline
    def is_blank(self, item: int) -> bool:
        first, last = self.entries(item)
        return first == last

    def similarity(self, one: int, other: int) -> float:
        masks, shared, these, those = self.whole_masks, 0, 0, 0
        for word in range(self.words()):
            shared += count_bits(masks[one, word] & masks[other, word])
            these += count_bits(masks[one, word])
            those += count_bits(masks[other, word])
        return float(shared / np.sqrt(these * those))

    @inline
    def beyond(self, item: int, categories: Array) -> int:
        """How many of an item's categories are not in a mask."""
        count = 0
        for word in range(self.words()):
            count += count_bits(self.masks[item, word] & ~categories[word])
        return count

    def on_open(self, subset: Subset) -> None:
        masks, with_existing = self.whole_masks, subset.n + len(self.lists.existing())
        prefetch_rows(self.starts, self.codes, self.lists.rows[: subset.n])
        bits = kept = 0
        for cell in range(with_existing * masks.shape[1]):
            masks.flat[cell] = 0
        for place in range(with_existing):
            item = self.lists.by_worth(place) if place < subset.n else place
            (first, last), rivals = self.entries(item), -1
            for entry in range(first, last):
                code = self.codes[entry]
                bit = self.bit_of[code]
                if bit >= bits or self.code_of[bit] != code:  # left from an earlier list
                    self.bit_of[code], self.code_of[bits], self.holders[bits] = bits, code, 0
                    bit, bits = bits, bits + 1
                masks[item, bit >> 6] |= np.int64(1) << (bit & 63)
                rivals &= self.holders[bit]
            # Past the top k, an item is of no use if a better one has all of its categories.
            if place < subset.n and (rivals == 0 or place < subset.k or subset.rules.binds()):
                if kept < 63:
                    for entry in range(first, last):
                        self.holders[self.bit_of[self.codes[entry]]] |= 1 << kept
                self.undominated[kept] = item
                kept += 1
        self.counts[0], self.counts[1] = (bits + 63) >> 6, kept
        if self.lists.may_have_existing():
            self.drop_existing_categories(subset.n)
        labels = distinct = 0
        for word in range(self.words()):
            union = 0
            for mask in self.masks[: subset.k, word]:
                labels, union = labels + count_bits(mask), union | mask
            distinct += count_bits(union)
        self.share[0] = self.lists.category_share(subset, labels, distinct)

    @plain_loops
    def drop_existing_categories(self, n: int) -> None:
        """Once a user has seen them all, the default starts afresh, so later pages stay varied."""
        left = 0
        for word in range(self.words()):
            shown = 0
            for item in self.lists.existing():
                shown |= self.whole_masks[item, word]
            for item in range(n):
                self.masks[item, word] = self.whole_masks[item, word] & ~shown
                left |= self.masks[item, word]
        for item in range(0 if left or self.lists.n_categories else n):
            copy(self.whole_masks[item], self.masks[item])

    @inline
    def entries(self, item: int) -> tuple[int, int]:
        """The span of an item's categories in `codes`."""
        row = self.lists.rows[item]
        return (0, 0) if row == MISSING else (self.starts[row], self.starts[row + 1])

    @inline
    def diversity(self, items: Array) -> float:
        count = 0
        for word in range(self.words()):
            union = 0
            for item in items:
                union |= self.masks[item, word]
            count += count_bits(union)
        return float(count * self.share[0])

    def on_clear(self, subset: Subset) -> None:
        fill(self.covered, 0)

    def on_add(self, subset: Subset, item: int) -> float:
        count = 0
        for word in range(self.words()):
            covered = doubled = 0
            for chosen in subset.chosen():
                doubled |= covered & self.masks[chosen, word]
                covered |= self.masks[chosen, word]
            self.covered[word], self.doubled[word] = covered, doubled
            count += count_bits(covered)
        diversity = float(count * self.share[0])
        return self.lists.worth(subset.chosen()) + self.lists.diversity * diversity

    def on_swap(self, subset: Subset, leaving: int, entering: int) -> float:
        return self.on_add(subset, entering)

    @inline
    def gain(self, subset: Subset, item: int) -> float:
        return self.item_worth(item) + self.category_worth() * self.beyond(item, self.covered)

    @inline
    def loss(self, leaving: int, entering: int) -> float:
        """What `leaving` is worth to the subset once `entering` is in it."""
        lost = 0
        for word in range(self.words()):
            kept = self.doubled[word] | self.masks[entering, word]
            lost += count_bits(self.masks[leaving, word] & ~kept)
        return self.item_worth(leaving) + self.category_worth() * lost

    @inline
    def swap_gain(self, subset: Subset, leaving: int, entering: int) -> float:
        return self.gain(subset, entering) - self.loss(leaving, entering)

    def best_swap(self, subset: Subset, random: Random) -> tuple[int, int, float]:
        least_worth = least_loss = np.inf
        for leaving in subset.chosen():
            if subset.sides[leaving] == MAY_LEAVE:
                sole = self.category_worth() * self.beyond(leaving, self.doubled)
                least_worth = min(least_worth, self.item_worth(leaving))
                least_loss = min(least_loss, self.item_worth(leaving) + sole)
        best_leaving, best_entering, best_gain = NO_ITEM, NO_ITEM, -np.inf
        for entering in self.useful():
            # At best, it has all the categories that only the leaving item had.
            rescued = self.beyond(entering, self.doubled) - self.beyond(entering, self.covered)
            hoped_loss = max(least_worth, least_loss - self.category_worth() * rescued)
            added = self.gain(subset, entering)
            if (added - hoped_loss > best_gain) & (subset.sides[entering] == MAY_ENTER):
                leaving, loss = self.cheapest_exit(subset, entering, hoped_loss)
                if added - loss > best_gain:
                    best_leaving, best_entering, best_gain = leaving, entering, added - loss
        return best_leaving, best_entering, best_gain

    @inline
    def cheapest_exit(self, subset: Subset, entering: int, hoped: float) -> tuple[int, float]:
        cheapest, least = NO_ITEM, np.inf
        for leaving in subset.chosen():
            loss = self.loss(leaving, entering)
            wins = (loss < least) & (subset.sides[leaving] == MAY_LEAVE)
            wins &= not subset.rules.binds() or (wins and subset.rules.allows(leaving, entering))
            cheapest, least = leaving if wins else cheapest, loss if wins else least
            if least <= hoped:
                break
        return cheapest, least


@compiled
class _FewCategories(CoverageState):
    """With the number of words a constant, the compiler removes every loop over them."""

    @inline
    def words(self) -> int:
        return 1
