"""Shadow prices, which are taken off the candidates' worth so that lists follow a plan."""

from typing import Any

import numpy as np

from ..compiling import compiled, inline, jitable
from ..compiling.arrays import Array
from ..compiling.checks import numeric_array
from ..core.subset import Subset
from .existing import ListsAfterExisting
from .lists import Lists

_GAP_RATIO = 5  # of a Shell sort


class _Priced(Lists):
    """Items keep their positions, from which the measures take their scales."""

    all_prices: Array  # each candidate's
    order: Array  # the open list's items, by falling worth

    @inline
    def is_priced(self) -> bool:
        return True

    @inline
    def by_worth(self, place: int) -> int:
        return int(self.order[place])

    @inline
    def charge(self, subset: Subset, index: int) -> None:
        start, weight = self.starts[index], self.weight[0]
        for item in range(subset.n):
            self.relevance[item] = self.relevance[item] * weight - self.all_prices[start + item]
            self.order[item] = item
        self.weight[0] = 1
        _sort_falling(self.order[: subset.n], self.relevance)


@compiled
class _PricedLists(_Priced):
    pass


@compiled
class _PricedListsAfterExisting(_Priced, ListsAfterExisting):
    pass


def priced(lists: Any, prices: Array) -> Lists:
    kind: Any = _PricedListsAfterExisting if lists.may_have_existing() else _PricedLists
    order = np.empty(len(lists.rows), np.int64)
    with_prices: Lists = kind(**lists._asdict(), all_prices=prices, order=order)
    return with_prices


def checked_prices(prices: Any, n: int) -> Array:
    values = numeric_array("prices", prices).astype(np.float64)
    if values.shape != (n,):
        raise ValueError(f"there are {n} items, but prices has the shape {values.shape}")
    if not (is_finite := np.isfinite(values)).all():
        raise ValueError(f"the price in row {is_finite.argmin()} is {values[is_finite.argmin()]}")
    return values


@jitable
def _sort_falling(items: Array, keys: Array) -> None:
    """Shell's sort, which needs no memory and gains from the order that is left."""
    gap = len(items)
    while gap > 1:
        gap = gap // _GAP_RATIO | 1
        for unsorted in range(gap, len(items)):
            item, place = items[unsorted], unsorted
            while place >= gap and keys[items[place - gap]] < keys[item]:
                items[place] = items[place - gap]
                place -= gap
            items[place] = item
