"""Lists for all users that keep the limits on exposure together."""

from typing import Any, NamedTuple

from mdp_solvers.core.result import relative_gap

from .audience import Audience
from .limits import Exposure, ExposureLimits
from .parts import Assignment
from .pricing import find_prices
from .settling import settle


class Plan(NamedTuple):
    lists: Assignment
    prices: dict[Any, float]  # by item, without the prices that are 0
    gap: float | None  # the shortfall as a share of the bound, if a bound is proved


def plan(audience: Audience, exposures: list[Exposure]) -> Plan:
    limits = ExposureLimits.of(exposures, audience.items, audience.unknown, audience.served)
    limits.require_room(audience.supply, audience.forced)
    if not audience.served:
        return Plan(Assignment.empty(audience.users, 0), {}, None)
    priced = find_prices(audience, limits)
    lists = settle(audience, limits, priced)
    gap = max(0.0, relative_gap(float(lists.values.sum()), priced.bound))
    ids = [*audience.items.known.ids.tolist(), *audience.unknown.tolist()]
    prices = zip(ids, limits.item_prices(priced.prices).tolist(), strict=True)
    return Plan(lists, {item: x for item, x in prices if x}, gap if priced.is_proved else None)
