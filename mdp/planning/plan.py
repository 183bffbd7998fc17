"""Lists for all users that keep the limits on exposure together."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..tables.items import Items
from .audience import Assignment, Audience
from .limits import Exposure, Limits
from .pricing import find_prices
from .settling import settle


class Plan(NamedTuple):
    lists: Assignment
    prices: dict[Any, float]  # by item, unless 0
    gap: float | None  # to the bound and relative to it, if there is one


def plan(
    audience: Audience,
    exposures: list[Exposure],
    items: Items,
    on_round: Callable[[], None],
) -> Plan:
    limits = Limits.of(exposures, items, audience.unknown, audience.users)
    limits.require_supply(audience.supply)
    priced = find_prices(audience, limits, on_round)
    has_bound = priced.lists.is_proved.all()
    lists = settle(audience, limits, priced, on_round)
    shortfall = max(0.0, float(priced.bound - lists.values.sum()))
    gap = shortfall and shortfall / (abs(priced.bound) or 1)
    ids = [*items.known.ids.tolist(), *audience.unknown.tolist()]
    prices = zip(ids, limits.item_prices(priced.prices).tolist(), strict=True)
    return Plan(lists, {item: x for item, x in prices if x}, float(gap) if has_bound else None)
