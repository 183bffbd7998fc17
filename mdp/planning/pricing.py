"""Finding the shadow prices: descent on the Lagrangian dual.

At any prices, Σ the users' best priced values + Σ price · limit bounds the best total. A price
rises while its group is over the cap, and falls below zero while it is under the floor.
"""

from typing import NamedTuple

import numpy as np

from mdp_problems.compiling.arrays import Array

from .audience import Audience
from .infeasibility import PROOF_ROUNDS, refuse_if_infeasible
from .limits import ExposureLimits
from .parts import Assignment

_FIRST_STEP = 0.15  # steps and noises are in units of an item's worth
_LONGER, _SHORTER = 1.3, 0.6  # factors on a step, if the error keeps its sign and if it flips
_SMOOTHING = 0.3  # this share of a limit is added to it and its count, to avoid the logarithm of 0
_SAMPLE_USERS, _SAMPLE_ROUNDS = 1500, 8
_FEWEST_ROUNDS, _MOST_ROUNDS = 8, 60  # only rounds that ask all users count
_STALL = 1e-4  # the descent ends once the bound for each list falls by less in three rounds
_MOST_MISPLACED = 0.05  # if a larger share of places is off, many users switch at one price
_NOISES = np.geomspace(1, 0.04, 40)
_NOISY_STEP = 0.25  # the shortest step, as a share of the noise


class Priced(NamedTuple):
    prices: Array  # by group
    lists: Assignment  # the best lists at these prices, or nearly
    bound: float
    is_proved: bool  # if not, the bound is an estimate


def find_prices(audience: Audience, limits: ExposureLimits) -> Priced:
    descent = _Descent(audience, limits)
    for stride in _sample_strides(audience.users):
        descent.step(stride)
    best = descent.step()
    bounds = [best.bound]
    least_fall = _STALL * audience.item_worth * audience.k * audience.users
    while descent.errors.any() and len(bounds) < _MOST_ROUNDS:
        if len(bounds) > _FEWEST_ROUNDS:
            if bounds[-4] - bounds[-1] < least_fall:
                break
            if len(bounds) % PROOF_ROUNDS == 1:
                refuse_if_infeasible(audience, limits, descent.prices)
        best = min(best, descent.step(), key=lambda priced: priced.bound)
        bounds.append(best.bound)
    counts = limits.counts_in(best.lists.items)
    misplaced = np.abs(counts - limits.aims(best.prices, counts)).sum()
    if misplaced <= _MOST_MISPLACED * audience.users * audience.k:
        return best
    return _told_apart(audience, limits, best)


def _told_apart(audience: Audience, limits: ExposureLimits, best: Priced) -> Priced:
    """Descend again, with a fading noise on each user's prices.

    Without it, users with the same candidates all switch at the same price, and no price fits.
    """
    descent = _Descent(audience, limits)
    for noise in _NOISES:
        descent.steps = np.maximum(descent.steps, _NOISY_STEP * noise * audience.item_worth)
        noisy = descent.step(noise=noise * audience.item_worth)
    descent.prices = noisy.prices
    tightest = min(best, descent.step(), key=lambda priced: priced.bound)
    return tightest._replace(prices=noisy.prices, lists=noisy.lists)


class _Descent:
    """Each price has a step of its own, which adapts as in Rprop."""

    def __init__(self, audience: Audience, limits: ExposureLimits) -> None:
        self.audience, self.limits = audience, limits
        self.prices, self.errors = np.zeros((2, len(limits.lower)))
        self.steps = np.full(len(limits.lower), _FIRST_STEP * audience.item_worth)

    def step(self, stride: int = 1, noise: float = 0.0) -> Priced:
        """Ask one user in `stride`. Return the prices from before the step, with their lists."""
        audience, limits, prices = self.audience, self.limits, self.prices
        users = np.arange(0, audience.users, stride)
        lists, is_proved = audience.best_lists(users, limits.item_prices(prices), noise=noise)
        counts = limits.counts_in(lists.items) * (audience.users / len(users))
        aims = limits.aims(prices, counts)
        margins = _SMOOTHING * aims + stride
        errors = np.log((counts + margins) / (aims + margins))
        agreement = errors * self.errors
        self.steps *= np.select([agreement > 0, agreement < 0], [_LONGER, _SHORTER], 1)
        moved = prices + self.steps * errors
        self.prices, self.errors = np.where(moved * prices < 0, 0, moved), errors
        bound = lists.values.sum() - prices @ counts + limits.worth(prices)
        return Priced(prices, lists, float(bound), is_proved)


def _sample_strides(users: int) -> list[int]:
    """The first rounds need only a sample of the users, which then grows."""
    stride = users // _SAMPLE_USERS
    strides = [stride] * _SAMPLE_ROUNDS if stride > 1 else []
    while (stride := stride // 2) > 1:
        strides += [stride] * 2
    return strides
