"""Grouping rows in linear time."""

import numpy as np

from mdp_problems.compiling import Kernel
from mdp_problems.compiling.arrays import Array, for_kernel


def group_order(groups: Array, count: int = 0) -> tuple[Array, Array]:
    """The stable order that sorts rows by their group's number, and where each group starts."""
    starts = np.append(0, np.bincount(groups, minlength=count).cumsum())
    order = np.empty(len(groups), np.int64)
    _place(for_kernel(groups, np.int64), starts.copy(), order)
    return order, starts


@Kernel
def _place(groups: Array, next_place: Array, order: Array) -> None:
    for row in range(len(groups)):
        order[next_place[groups[row]]] = row
        next_place[groups[row]] += 1
