"""Finding the shadow prices: descent on the Lagrangian dual.

At any prices, Σ the users' best priced values + Σ price · limit bounds the best total. A price
rises while its group is over the cap, and falls below zero while it is under the floor.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mdp_problems.compiling.arrays import Array

from .audience import Assignment, Audience
from .limits import Limits

FIRST = 0.15
GROW = 1.3
SHRINK = 0.6
SAMPLED = 8
FULL = 8
SAMPLE = 1500
MOST = 60
TOL = 1e-4
_SMOOTHING = 0.3  # of a limit, added to it and to its count, so that a count of 0 has a logarithm


class Priced(NamedTuple):
    prices: Array  # by group
    lists: Assignment  # the best at these prices
    bound: float  # if those are all proved


def find_prices(audience: Audience, limits: Limits, on_round: Callable[[], None]) -> Priced:
    """The early rounds ask only a sample of the users, which grows."""
    groups = len(limits.lower)
    prices, last_errors = np.zeros(groups), np.zeros(groups)
    steps = np.full(groups, FIRST * audience.item_worth)
    best, bounds = None, []
    for stride in _strides(audience.users):
        users = np.arange(0, audience.users, stride)
        lists = audience.best_lists(users, limits.item_prices(prices))
        counts = limits.counts_in(lists.items) * (audience.users / len(users))
        errors = _errors(limits, prices, counts, stride)
        on_round()
        if stride == 1:
            bound = lists.values.sum() - prices @ counts + limits.worth(prices)
            if best is None or bound < best.bound:
                best = Priced(prices, lists, bound)
            bounds.append(best.bound)
            if not errors.any() or (
                len(bounds) > FULL
                and bounds[-4] - bounds[-1]
                < TOL * audience.item_worth * audience.k * audience.users
            ):
                break
        agreement = np.sign(errors * last_errors)
        steps *= np.where(agreement > 0, GROW, np.where(agreement < 0, SHRINK, 1))
        moved, last_errors = prices + steps * errors, errors
        prices = np.where(moved * prices < 0, 0, moved)
    assert best is not None
    return best


def _strides(users: int) -> list[int]:
    stride = users // SAMPLE
    strides = [stride] * SAMPLED if stride > 1 else []
    while (stride := stride // 2) > 1:
        strides += [stride] * 2
    return strides + [1] * MOST


def _errors(limits: Limits, prices: Array, counts: Array, stride: int) -> Array:
    """The logarithm of each count's ratio to the limit that binds it, or 0."""
    aims = counts.clip(limits.lower, limits.upper)
    aims = np.where(prices > 0, limits.upper, np.where(prices < 0, limits.lower, aims))
    margin = _SMOOTHING * aims + stride
    errors: Array = np.log((counts + margin) / (aims + margin))
    return errors
