"""All users' lists, kept in parts so that they can be solved at one set of prices after another."""

import pickle
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.constraints.counts import EXCLUDED, OPEN, PINNED
from mdp_problems.core.categories import Categories
from mdp_problems.ranking.lists import RAW
from mdp_problems.ranking.measure import Catalogue
from mdp_problems.ranking.objective import Objective, ObjectiveOptions
from mdp_solvers.exact import Exact
from mdp_solvers.running.threads import Workers

from ..tables.items import Items
from .parts import NOTHING, Assignment, Offer, Part, Solving, best_lists


class _Kept(NamedTuple):
    part: Part | Path
    users: slice
    items: Array  # for each of the part's items, its number among all items

    def opened(self) -> Part:
        if isinstance(self.part, Part):
            return self.part
        part: Part = pickle.loads(self.part.read_bytes())
        return part


class Audience:
    """All users, who can be asked for their best lists. With a folder, the parts wait on disk.

    Attributes:
        unknown: The candidates that the items table lacks. They are numbered after its own.
        supply, forced: How many users may get each item, and how many must.
        served: How many users get a list.
        k: The longest list.
    """

    def __init__(
        self,
        solving: Solving,
        items: Items,
        workers: Workers,
        folder: Path | None,
        on_round: Callable[[], None],
    ) -> None:
        self.solving, self.items, self.workers = solving, items, workers
        self.folder, self.on_round = folder, on_round
        self.unknown = items.ids[:0]
        self.supply, self.forced = np.zeros((2, len(items.known)))
        self.users = self.served = self.k = 0
        self._shared = workers.share(solving)
        self._kept: list[_Kept] = []
        self._spreads = [np.empty(0)]  # each list's best score minus its worst

    def add(self, part: Part, ids: pd.Index) -> slice:
        """Take in a part with its items' ids, and return the numbers of its users."""
        items, lists = self._numbers_of(ids), part.lists
        self._count_choices(part, items)
        if self.solving.objective.relevance_kind == RAW:
            self._spreads.append(
                lists.scores[lists.starts[:-1]] - lists.scores[lists.starts[1:] - 1]
            )
        users = slice(self.users, self.users + len(lists.sizes))
        self.users, self.k = users.stop, max(self.k, lists.k)
        path = self.folder and self.folder / f"part-{len(self._kept)}"
        if path:
            path.write_bytes(pickle.dumps(part, pickle.HIGHEST_PROTOCOL))
        self._kept.append(_Kept(path or part, users, items))
        return users

    def _count_choices(self, part: Part, items: Array) -> None:
        lists, rules = part.lists, part.lists.constraints
        statuses = rules.statuses if rules else np.full(len(part.items), OPEN, np.int8)
        lengths = rules.lengths if rules else np.minimum(lists.sizes, lists.k)
        is_eligible = (statuses != EXCLUDED) & (lengths > 0).repeat(lists.sizes)
        has_no_choice = np.add.reduceat(is_eligible, lists.starts[:-1], dtype=np.int64) == lengths
        is_forced = is_eligible & ((statuses == PINNED) | has_no_choice.repeat(lists.sizes))
        np.add.at(self.supply, items, np.bincount(part.items, is_eligible))
        np.add.at(self.forced, items, np.bincount(part.items, is_forced))
        self.served += int(np.count_nonzero(lengths))

    def _numbers_of(self, ids: pd.Index) -> Array:
        known = self.items.known
        items = known.locate(ids.to_series()).astype(np.int32)
        if len(absent := ids[items < 0]):
            self.unknown = self.unknown.append(absent).unique() if len(self.unknown) else absent
            items[items < 0] = len(known) + self.unknown.get_indexer(absent)
            more = 0, len(known) + len(self.unknown) - len(self.supply)
            self.supply, self.forced = np.pad(self.supply, more), np.pad(self.forced, more)
        return items

    @cached_property
    def item_worth(self) -> float:
        """Roughly the most that one item adds to a list over another."""
        spreads, diversity = np.concatenate(self._spreads), self.solving.objective.diversity
        spreads = spreads[(spreads > 0) & (spreads < np.inf)]
        spread = float(np.median(spreads)) if len(spreads) else 1.0
        return ((1 - diversity) * spread + diversity) / max(self.k, 1)

    def best_lists(
        self, users: Array, prices: Array, noise: float = 0.0
    ) -> tuple[Assignment, bool]:
        """Some users' best lists at these item prices, and whether all are proved the best.

        `users` must be in rising order.
        """
        return self._ask(self._shared, users, prices, prices, noise=noise)

    def best_changes(
        self, users: Array, held: Assignment, to_get: Array, to_keep: Array
    ) -> Assignment:
        """The best lists if the items that a user holds cost `to_keep`, and others `to_get`."""
        return self._ask(self._shared, users, to_get, to_keep, held=held.positions)[0]

    def least_spending(self, prices: Array) -> float:
        """The lowest total price of lists that keep their own constraints, or −inf if unproved."""
        no_labels = Categories(
            np.zeros(len(self.items.ids) + 1, np.int64), np.empty(0, np.int64), []
        )
        worthless = Objective.of(
            Catalogue(no_labels), self.solving.objective.k, ObjectiveOptions(diversity=1)
        )
        shared = self.workers.share(Solving(worthless, Exact(), self.solving.budget))
        lists, is_proved = self._ask(shared, np.arange(self.users), prices, prices)
        return float(prices[lists.items[lists.items != NOTHING]].sum()) if is_proved else -np.inf

    def _ask(
        self,
        solving: Any,
        users: Array,
        prices: Array,
        held_prices: Array,
        held: Array | None = None,
        noise: float = 0.0,
    ) -> tuple[Assignment, bool]:
        cuts = (slice(*users.searchsorted([x.users.start, x.users.stop])) for x in self._kept)
        asked = [(kept, cut) for kept, cut in zip(self._kept, cuts, strict=True) if len(users[cut])]
        offers = (
            Offer(
                part=kept.opened(),
                first_user=kept.users.start,
                users=users[cut] - kept.users.start,
                k=self.k,
                prices=prices[kept.items],
                noise=noise,
                held=None if held is None else held[users[cut]],
                held_prices=held_prices[kept.items],
            )
            for kept, cut in asked
        )
        best, are_proved = Assignment.empty(len(users), self.k), True
        answers = self.workers.map(best_lists, solving, offers)
        for (kept, cut), (lists, is_proved) in zip(asked, answers, strict=True):
            lists.items = np.append(kept.items, NOTHING)[lists.items]
            best.put(cut, lists)
            are_proved &= is_proved
        self.on_round()
        return best, are_proved
