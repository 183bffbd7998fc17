"""From lists that nearly keep the limits to lists that keep them.

Each limit has a fine for each place that breaks it, which starts just above its shadow price and
grows while it is broken. In a round, users propose their best lists at what each item would now
cost them. Those are accepted one by one, best first, if they still gain after the fines. So the
users who give an item up are those who miss it least, and a rising fine pushes others aside.
"""

import numpy as np

from mdp_problems.compiling import Kernel, compiled, inline
from mdp_problems.compiling.arrays import Array
from mdp_problems.constraints.constraints import UndecidedError
from mdp_problems.core.rounding import LOOSE_NOISE

from .audience import Audience
from .infeasibility import PROOF_ROUNDS, refuse_if_infeasible
from .limits import ExposureLimits
from .parts import NOTHING, Assignment
from .pricing import Priced

# A fine's first margin over the price and its largest rise, in units of an item's worth.
_FIRST_MARGIN, _MOST_RISE = 0.005, 1000
_POLISHING_ROUNDS = 6  # these first rounds also hand out the spare places of priced items
_PATIENCE = 100  # give up after this many rounds without fewer violations


@compiled
class _Tariff:
    """What a group's next place costs, depending on how many places it has."""

    starts: Array  # where each item's groups start in `codes`
    codes: Array
    counts: Array
    lower: Array
    upper: Array
    below: Array  # the price under the floor
    within: Array
    above: Array  # the price at or over the cap

    def prices_at(self, counts: Array) -> Array:
        """Each group's price at these counts. Not for compiled code."""
        prices = np.where(counts < self.lower, self.below, self.within)
        return np.where(counts >= self.upper, self.above, prices)

    def binding_prices(self) -> Array:
        """The fines of the limits that are reached or broken. Not for compiled code."""
        counts, is_floor = self.counts, (self.counts <= self.lower) & (self.lower > 0)
        sides = [counts < self.lower, counts >= self.upper, is_floor]
        return np.select(sides, [self.below, self.above, self.below], 0)

    @inline
    def price(self, group: int) -> float:
        if self.counts[group] >= self.upper[group]:
            return float(self.above[group])
        is_below = self.counts[group] < self.lower[group]
        return float(self.below[group] if is_below else self.within[group])

    def exchange(self, leaving: Array, entering: Array) -> float:
        """Count one list in place of another, and return what that costs."""
        cost = 0.0
        for item in leaving:
            for group in self.groups_of(item):
                self.counts[group] -= 1
                cost -= self.price(group)
        for item in entering:
            for group in self.groups_of(item):
                cost += self.price(group)
                self.counts[group] += 1
        return cost

    @inline
    def groups_of(self, item: int) -> Array:
        if item == NOTHING:
            return self.codes[:0]
        return self.codes[self.starts[item] : self.starts[item + 1]]


def settle(audience: Audience, limits: ExposureLimits, priced: Priced) -> Assignment:
    """Trade lists until all limits hold. This changes `priced.lists` in place."""
    prices, lists, unit = priced.prices, priced.lists, audience.item_worth
    counts, margins = limits.counts_in(lists.items), np.full(len(prices), _FIRST_MARGIN * unit)
    fewest, rounds, last_progress = np.inf, 0, 0
    random = np.random.default_rng(audience.solving.budget.seed)
    while True:
        tariff, violations = _tariff(limits, counts, prices, margins), limits.violations(counts)
        is_polishing = rounds < _POLISHING_ROUNDS
        is_wasted = is_polishing & (counts != limits.aims(tariff.within, counts))
        if not violations.any() and not is_wasted.any():
            return lists
        if (broken := np.abs(violations).sum()) < fewest:
            fewest, last_progress = broken, rounds
        if (rounds - last_progress) % PROOF_ROUNDS == PROOF_ROUNDS - 1:
            refuse_if_infeasible(audience, limits, tariff.binding_prices())
        if rounds - last_progress > _PATIENCE:
            raise UndecidedError(
                f"no way to meet {limits.describe(violations)} beside all other constraints was"
                " found, though there may be one"
            )
        users = np.arange(audience.users)
        if not is_polishing and violations.min() >= 0:
            is_over = np.append(limits.item_prices(violations) > 0, False)
            users = np.flatnonzero(is_over[lists.items].any(axis=1))
        to_get, to_keep = tariff.prices_at(counts), tariff.prices_at(counts - 1)
        if rounds % 2:  # a single price lets users swap one item of a full group for another
            between = random.uniform(to_keep, to_get)
            to_get, to_keep = (np.where(limits.is_shared, between, x) for x in (to_get, to_keep))
        proposed = audience.best_changes(users, lists, *map(limits.item_prices, (to_get, to_keep)))
        _trade(tariff, lists, users, proposed, LOOSE_NOISE * unit)
        is_off = is_wasted | (limits.violations(counts) != 0)
        margins += is_off * np.minimum(margins, _MOST_RISE * unit)
        rounds += 1


def _tariff(limits: ExposureLimits, counts: Array, prices: Array, margins: Array) -> _Tariff:
    return _Tariff(
        starts=limits.members.starts,
        codes=limits.members.codes,
        counts=counts,
        lower=limits.lower,
        upper=limits.upper,
        below=np.minimum(prices, 0) - margins,
        within=prices - prices.clip(-margins, margins),
        above=np.maximum(prices, 0) + margins,
    )


def _trade(
    tariff: _Tariff, lists: Assignment, users: Array, proposed: Assignment, least_gain: float
) -> None:
    is_new = (proposed.items != lists.items[users]).any(axis=1)
    users, proposed = users[is_new], proposed.take(is_new)
    leaving, gains = lists.items[users], proposed.values - lists.values[users]
    net_gains, is_accepted = np.empty(len(users)), np.zeros(len(users), bool)
    _appraise(tariff, leaving, proposed.items, gains, net_gains)
    order = np.argsort(-net_gains, kind="stable")
    _accept(tariff, leaving, proposed.items, gains - least_gain, order, is_accepted)
    lists.put(users[is_accepted], proposed.take(is_accepted))


@Kernel
def _appraise(
    tariff: _Tariff, leaving: Array, entering: Array, gains: Array, net_gains: Array
) -> None:
    for user in range(len(gains)):
        net_gains[user] = gains[user] - tariff.exchange(leaving[user], entering[user])
        tariff.exchange(entering[user], leaving[user])


@Kernel
def _accept(
    tariff: _Tariff, leaving: Array, entering: Array, gains: Array, order: Array, is_accepted: Array
) -> None:
    for _ in range(3):  # one exchange can make room for an earlier one
        for user in order:
            if not is_accepted[user]:
                is_accepted[user] = gains[user] > tariff.exchange(leaving[user], entering[user])
                if not is_accepted[user]:
                    tariff.exchange(entering[user], leaving[user])
