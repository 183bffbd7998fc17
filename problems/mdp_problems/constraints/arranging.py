"""The order of chosen items under spacing and slots."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from ..compiling.arrays import Array
from .constraints import Constraints
from .counts import PINNED
from .feasibility import FOUND
from .layout import lay_out_lists
from .milp import MILP_SECONDS
from .model import permitted_subset
from .states import new_layout


def arrange(constraints: Constraints, selected: Array) -> None:
    """Lay out each list's row of permitted items, which come in the preferred order."""
    outcomes = np.empty(len(selected), np.int64)
    lay_out_lists(new_layout(constraints), selected, outcomes)
    for index in (outcomes != FOUND).nonzero()[0]:
        items = selected[index, : constraints.lengths[index]]
        items[:] = items[_hard_layout(_among(constraints.alone(index), items))]


def _among(one: Constraints, items: Array) -> Constraints:
    """The layout rules of a list of just these items."""
    among = replace(one, costs=None).take(slice(1), items, np.array([0, len(items)]))
    return replace(among, groups=one.groups.only([]), statuses=np.full(len(items), PINNED, np.int8))


def _hard_layout(among: Constraints) -> Array:
    """Any that a MILP finds, and then all exchanges that bring a preferred item forward."""
    try:
        page = permitted_subset(among, MILP_SECONDS, None)
    except TimeoutError:
        raise among.undecided(MILP_SECONDS) from None
    assert page is not None, "a permitted subset has a layout"
    rules = new_layout(among)
    rules.read_list(0, len(page))
    for early, late in combinations(rules.free_places[: rules.layout[0]["free"]], 2):
        if page[late] < page[early]:
            page[[early, late]] = page[[late, early]]
            if not all(rules.is_clear(page, page[place], place) for place in (early, late)):
                page[[early, late]] = page[[late, early]]
    return page
