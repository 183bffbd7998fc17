"""The order of chosen items where rules or slots constrain it."""

from dataclasses import replace

import numpy as np

from ..compiling import Kernel, jitable
from ..compiling.arrays import Array, copy, for_kernel, least
from ..core.meter import new_meter
from .constraints import Constraints
from .counts import PINNED
from .deadline import Deadline, OutOfTimeError
from .deciding import undecided
from .layout import Layout
from .model import permitted_subset
from .states import state_of

PLAIN_LOOPS = True


def arrange(
    constraints: Constraints,
    selected: Array,
    found: Array,
    deadline: Deadline,
    rules: Layout | None = None,
) -> None:
    """Lay out each list's row of permitted items, which come in the preferred order.

    `found` has the same rows as the search kept them. It could lay them out from that order, so
    doing that again gives a page whenever the preferred order gives none in time.
    `rules` is a state of these constraints, if the caller has kept one.
    """
    is_done = np.zeros(len(selected), bool)
    _lay_out_lists(
        rules or state_of(Layout, constraints, deadline.meter()), selected, selected, is_done
    )
    if least(is_done):
        return
    unhurried = new_meter(stop_flag=for_kernel(deadline.stop_flag))
    _lay_out_lists(state_of(Layout, constraints, unhurried), selected, found, is_done)
    for index in () if deadline.stop_flag[0] else (~is_done).nonzero()[0].tolist():
        items, one = selected[index : index + 1], constraints.alone(index)
        page = _hard_layout(one, items[0, : one.lengths[0]], deadline.stop_flag)
        _lay_out_lists(
            state_of(Layout, one, new_meter()), items, page[np.newaxis], is_done[index:][:1]
        )


def _hard_layout(one: Constraints, items: Array, stop_flag: Array) -> Array:
    """Any that a MILP finds, for items whose order is lost, as that of a caller's start is."""
    among = replace(one, costs=None, groups=one.groups.only([])).among(items)
    among.statuses[:] = PINNED
    deadline = Deadline(stop_flag=stop_flag)
    try:
        page = permitted_subset(among, deadline)
    except OutOfTimeError:
        raise undecided(among, deadline.seconds) from None
    assert page is not None, "a permitted subset has a layout"
    return np.asarray(items[page])


def _lay_out_lists(rules: Layout, *arrays: Array) -> None:
    _lay_out_each.version_for(rules, *arrays, varying=0)(rules, *arrays)


@Kernel
def _lay_out_each(rules: Layout, selected: Array, sources: Array, is_done: Array) -> None:
    """Rearrange each row that is not done yet, if a layout is found from its source's order."""
    for index in range(len(is_done)):
        rules.meter.reset()
        if is_done[index] or rules.meter.is_over(0):
            continue
        rules.read_list(index, rules.starts[index + 1] - rules.starts[index])
        items = selected[index, : rules.lengths[index]]
        is_done[index] = rules.find_page(sources[index, : len(items)])
        if is_done[index]:
            _bring_forward(rules, items, sources[index])
            copy(rules.page[: len(items)], items)


@jitable
def _bring_forward(rules: Layout, preferred: Array, source: Array) -> None:
    """If the page was made from another order, make each exchange that suits the preferred one."""
    page, ranks, places = rules.page, rules.kinds, rules.free_places[: rules.layout[0]["free"]]
    is_same = True
    for rank, item in enumerate(preferred):
        ranks[item], is_same = rank, is_same and item == source[rank]
    for first, early in enumerate(places[:0] if is_same else places):
        for late in places[first + 1 :]:
            one, other = page[early], page[late]
            if ranks[other] < ranks[one]:
                page[early], page[late] = other, one
                if not (rules.is_clear(page, other, early) and rules.is_clear(page, one, late)):
                    page[early], page[late] = one, other
