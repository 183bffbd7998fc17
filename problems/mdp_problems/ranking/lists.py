"""Ranked lists as compiled code sees them, and the relevance of their items."""

import numpy as np

from ..compiling import Kernel, apart, compiled, inline, jitable, plain_loops
from ..compiling.arrays import Array
from ..compiling.sorting import order_by_falling
from ..compiling.sparse import Rows
from ..core.state import State
from ..core.subset import Subset

BY_TOP, BY_RANK, BY_SCORE, RAW, BY_QUERY = range(5)  # the last is BY_TOP on similarities
RELEVANCES = {"top": BY_TOP, "rank": BY_RANK, "score": BY_SCORE, "raw": RAW}
_BEST_RELEVANCE = 2  # in place of 1, since users miss the best item more than any other
_RELATED = 1 / 3  # of the top k's mean similarity to the query
_UNRELATED_COST = 10  # off the mean relevance, which is more than one item's diversity makes up
_MARGIN = 32  # items
MISSING = -1  # the row of an item that the catalogue lacks


@compiled
class Lists:
    """Lists laid end to end, each best first, of which one at a time is open.

    Example:
        >>> import mdp
        >>> lists = mdp.Reranking([1, 3, 2], 2, categories=list("abc")).state().lists
        >>> lists.all_rows, lists.k, lists.diversity
        (array([1, 2, 0]), 2, 0.5)
    """

    starts: Array
    all_rows: Array  # each candidate's row in the catalogue
    all_scores: Array
    users: Array  # each list's row in `tastes`
    tastes: Rows
    k: int  # the most that any list is to choose
    kind: int  # of relevance
    n_categories: int  # that count as full diversity; 0 for the labels on the list's top k
    diversity: float  # λ
    existing_starts: Array  # the first three of these are as in `Existing`, or empty
    existing_rows: Array
    owners: Array
    all_prices: Array  # each candidate's, or empty
    all_places: Array  # each list's full length if it may be shorter, or empty
    rows: Array  # of the open list, and then of its existing items
    relevance: Array  # of the open list, unscaled so that equal sums of ranks tie exactly
    weight: Array  # one cell: the value of a unit of relevance
    span: Array  # of the existing items in `rows`
    order: Array  # under prices, the open list's items by falling worth
    places: Array  # one cell: the open list's entry of `all_places`, or 0

    @apart
    @plain_loops
    def open(self, subset: Subset, index: int) -> None:
        if len(self.all_places):
            self.places[0] = self.all_places[index]
        self.open_candidates(self.at_full_length(subset), index)
        if self.is_priced():
            self.charge(subset.n, self.all_prices[self.starts[index] :])
        if self.may_have_existing():
            owner = self.owners[index]
            own = self.existing_rows[self.existing_starts[owner] : self.existing_starts[owner + 1]]
            for place in range(len(own)):
                self.rows[subset.n + place], self.relevance[subset.n + place] = own[place], 0
            self.span[0], self.span[1] = subset.n, subset.n + len(own)

    @inline
    def full_length(self, subset: Subset) -> int:
        """The open list's places, the empty ones included. All scales come from this."""
        return max(subset.k, int(self.places[0]))

    @inline
    def at_full_length(self, subset: Subset) -> Subset:
        return subset.resized(subset.n, self.full_length(subset))

    @inline
    def may_have_existing(self) -> bool:
        return len(self.owners) > 0

    @inline
    def existing(self) -> range:
        """The items to keep away from. They are numbered after the open list's candidates."""
        return range(self.span[0], self.span[1])

    @inline
    def is_priced(self) -> bool:
        """With prices, an earlier item need not be worth more than a later one."""
        return len(self.all_prices) > 0

    @inline
    def by_worth(self, place: int) -> int:
        """The item that has this place in the order of falling worth."""
        return int(self.order[place]) if self.is_priced() else place

    @plain_loops
    def charge(self, n: int, prices: Array) -> None:
        """Take prices off the relevance. Items keep their positions, which set the scales."""
        for item in range(n):
            self.relevance[item] = self.relevance[item] * self.weight[0] - prices[item]
        self.weight[0] = 1
        order_by_falling(self.relevance, self.order[:n])

    def most_candidates(self) -> int:
        """In one list. `rows` has room for the existing items too. Not for compiled code."""
        return int(np.diff(self.starts).max()) if self.may_have_existing() else len(self.rows)

    def open_candidates(self, subset: Subset, index: int) -> None:
        start, n = self.starts[index], subset.n
        for item in range(n):
            self.rows[item] = self.all_rows[start + item]
            self.relevance[item] = (
                n - item if self.kind == BY_RANK else self.all_scores[start + item]
            )
        if self.is_scaled_by_top():
            self.rate_positions(self.all_scores[start : start + n], subset.k)
        if self.kind == BY_QUERY:
            self.demote_unrelated(self.all_scores[start : start + n], subset.k)
        if self.kind == BY_SCORE:
            # Halved, so that the widest range of floats does not overflow.
            lowest = self.relevance[n - 1] / 2
            spread = self.relevance[0] / 2 - lowest
            for item in range(n):
                self.relevance[item] = (self.relevance[item] / 2 - lowest) / spread if spread else 1
        self.weight[0] = (1 - self.diversity) / self.full_relevance(subset)

    @inline
    def rate_positions(self, scores: Array, k: int) -> None:
        """Equal scores all count as the first of their positions."""
        relevance = self.relevance
        for item in range(len(scores)):
            relevance[item] = 1 - np.sqrt(item / (2 * k))
        relevance[0] = _BEST_RELEVANCE
        for item in range(1, len(scores)):
            if scores[item] == scores[item - 1]:
                relevance[item] = relevance[item - 1]

    @inline
    @plain_loops
    def demote_unrelated(self, similarities: Array, k: int) -> None:
        """A hit that has nothing to do with the query is unlike all others, yet no good pick."""
        total = 0.0
        for similarity in similarities[:k]:
            total += similarity
        floor = max(_RELATED * total / k, 0.0)
        for item in range(k, len(similarities)):
            if similarities[item] <= floor and similarities[item] < similarities[k - 1]:
                self.relevance[item] -= _UNRELATED_COST * k

    @inline
    def is_scaled_by_top(self) -> bool:
        """Whether the measures take their scale from the list's top, as its relevance does."""
        return bool((self.kind == BY_TOP) | (self.kind == BY_QUERY))

    @inline
    def category_share(self, subset: Subset, labels: int, distinct: int) -> float:
        """The diversity of one category, given the labels on the top k items.

        A repeat counts twice: it shows a taste, which other categories would serve less well.
        """
        if self.n_categories:
            return 1 / self.n_categories
        return 1 / max(labels + (labels - distinct), subset.k)

    @inline
    def full_relevance(self, subset: Subset) -> int:
        """The sum of `relevance` that counts as 1."""
        return self.full_length(subset) * (subset.n if self.kind == BY_RANK else 1)

    @inline
    @plain_loops
    def worth(self, items: Array) -> float:
        """(1 − λ) times the relevance of some items."""
        total = 0.0
        for item in items:
            total += self.relevance[item]
        return float(total * self.weight[0])


class ListState(State):
    """A re-ranking problem's state. A subclass has the field `lists` and defines `diversity`.

    Example:
        >>> import mdp, numpy as np
        >>> problem = mdp.Reranking([3, 2, 1], 2, categories=["a", "b", "a"])
        >>> state = problem.state()
        >>> state.begin(problem.subset(), 0)
        >>> state.diversity(np.array([0, 2]))
        0.5
    """

    lists: Lists

    def diversity(self, items: Array) -> float:
        """The diversity of some items of the open list; item i is row `lists.rows[i]`."""
        raise NotImplementedError

    def on_open(self, subset: Subset) -> None:
        """Another list was opened. Here `subset.k` counts the places that stay empty too."""

    def has_similarity(self) -> bool:
        """Not for compiled code."""
        return type(self).similarity is not ListState.similarity

    def similarity(self, one: int, other: int) -> float:
        """Usually from -1 to 1, for MMR. Neither item is blank, and `one` is chosen or existing."""
        raise NotImplementedError

    def is_blank(self, item: int) -> bool:
        """Whether an item has nothing that it could be compared by."""
        return bool(self.lists.rows[item] == MISSING)

    @inline
    def item_worth(self, item: int) -> float:
        return float(self.lists.relevance[item] * self.lists.weight[0])

    def begin(self, subset: Subset, index: int) -> None:
        self.lists.open(subset, index)
        self.on_open(self.lists.at_full_length(subset))

    @inline
    def value(self, items: Array) -> float:
        return self.lists.worth(items) + self.lists.diversity * self.diversity(items)

    def greedy_depth(self, subset: Subset) -> int:
        """How many of the first items a brief search builds its subset from."""
        return subset.n

    def swap_depth(self, subset: Subset) -> int:
        """How many of the first items it then tries swaps among, the chosen ones included."""
        return subset.n

    def swap_dearness(self, subset: Subset) -> int:
        """How many of a brief search's moves a single swap uses up, given a full subset."""
        return 1

    def on_shorten(self, subset: Subset) -> None:
        """Until another list is opened, only this subset's n items are asked about."""

    @inline
    def turn_to_plain_gains(self, subset: Subset, value: float) -> bool:
        """If this state's gains are not greedy's, and greedy might beat the value, let them be
        greedy's until another list is opened. Return whether they changed."""
        return False

    def is_settled(self, subset: Subset) -> bool:
        is_plain = not subset.rules.binds() and not self.lists.is_priced()
        return subset.k == subset.n or (self.lists.diversity == 0 and is_plain)


@jitable
@plain_loops
def well_beyond(items: Array) -> int:
    """A depth in the list below which an item is most unlikely to improve on these."""
    deepest = 0
    for item in items:
        deepest = max(deepest, item)
    return 2 * deepest + _MARGIN


def objectives(state: ListState, subset: Subset, subsets: Array) -> Array:
    """A row of relevance and diversity for each row of items of the open list."""
    diversities = np.zeros(len(subsets))
    _fill_diversities(state, subset, subsets, diversities)
    relevances = state.lists.relevance[subsets].sum(axis=1) / state.lists.full_relevance(subset)
    return np.column_stack([relevances, diversities])


@Kernel
def _fill_diversities(state: ListState, subset: Subset, subsets: Array, diversities: Array) -> None:
    for index in range(len(subsets)):
        if not subset.is_interrupted():
            diversities[index] = state.diversity(subsets[index])
