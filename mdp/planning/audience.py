"""All users' lists, kept in parts so that they can be solved at one set of prices after another."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mdp_problems.compiling import Kernel
from mdp_problems.compiling.arrays import Array, keep_highest
from mdp_problems.constraints.counts import EXCLUDED, PINNED
from mdp_problems.reranking.batch import RerankingBatch
from mdp_problems.reranking.lists import RAW
from mdp_problems.reranking.objective import Objective
from mdp_solvers.core.budget import Budget
from mdp_solvers.core.solver import BaseSolver
from mdp_solvers.exact import Exact
from mdp_solvers.running.batch import solve_lists
from mdp_solvers.running.threads import Workers

from ..tables.ids import KnownIds, numbered

NOTHING = -1  # fills up the row of a short list


class Solving(NamedTuple):
    """What all parts share."""

    objective: Objective
    solver: BaseSolver
    budget: Budget
    reorders: bool


class Part(NamedTuple):
    lists: RerankingBatch  # without the objective, which would travel with every part
    items: Array  # each candidate's, numbered within the part

    @classmethod
    def of(cls, lists: RerankingBatch, ids: "pd.Series[Any]") -> tuple["Part", pd.Index]:
        """Also the ids of the part's items."""
        items, distinct = numbered(ids)
        nothing: Any = None
        return cls(lists.under(nothing), items.astype(np.int32)), distinct

    @property
    def statuses(self) -> Array:
        given = self.lists.constraints
        return given.statuses if given else np.zeros(len(self.items), np.int8)

    @property
    def lengths(self) -> Array:
        given = self.lists.constraints
        return given.lengths if given else np.minimum(self.lists.sizes, self.lists.k)


@dataclass
class Assignment:
    """A list for each user, as rows in the order of their ranks."""

    positions: Array  # among the user's candidates
    items: Array
    values: Array  # without prices
    is_proved: Array  # whether it is the best list at the prices that it was found for

    @classmethod
    def empty(cls, users: int, k: int) -> "Assignment":
        positions, items = np.full((2, users, k), NOTHING, np.int32)
        return cls(positions, items, np.zeros(users), np.zeros(users, bool))

    def take(self, users: Array | slice) -> "Assignment":
        return Assignment(*(field[users] for field in vars(self).values()))

    def put(self, users: Array | slice, other: "Assignment") -> None:
        for name, field in vars(self).items():
            field[users] = getattr(other, name)


class _Kept(NamedTuple):
    part: Part | Path
    users: slice
    items: Array  # the number of each of the part's items among all


class Audience:
    """With a folder, the parts wait on disk.

    Attributes:
        unknown: The candidates that the items table lacks. They are numbered after its own.
        supply: How many users may get each item.
    """

    def __init__(
        self, solving: Solving, known: KnownIds, workers: Workers, folder: Path | None
    ) -> None:
        self.objective, self.known, self.folder = solving.objective, known, folder
        self.workers, self.solving = workers, workers.share(solving)
        self.unknown, self.supply = known.ids[:0], np.zeros(len(known))
        self.users = self.k = 0
        self._kept: list[_Kept] = []
        self._spreads: list[Array] = []

    def add(self, part: Part, ids: pd.Index) -> slice:
        """Return the numbers of its users."""
        items, lists = self._numbers_of(ids), part.lists
        self.supply = np.pad(
            self.supply, (0, len(self.known) + len(self.unknown) - len(self.supply))
        )
        np.add.at(self.supply, items, np.bincount(part.items, part.statuses != EXCLUDED))
        self._spreads.append(lists.scores[lists.starts[:-1]] - lists.scores[lists.starts[1:] - 1])
        users = slice(self.users, self.users + len(lists.sizes))
        self.users, self.k = users.stop, max(self.k, lists.k)
        if self.folder:
            path = self.folder / f"part-{len(self._kept)}"
            path.write_bytes(pickle.dumps(part, pickle.HIGHEST_PROTOCOL))
        self._kept.append(_Kept(path if self.folder else part, users, items))
        return users

    def _numbers_of(self, ids: pd.Index) -> Array:
        items = self.known.locate(ids.to_series()).astype(np.int32)
        if len(absent := ids[items < 0]):
            self.unknown = self.unknown.append(absent).unique() if len(self.unknown) else absent
            items[items < 0] = len(self.known) + self.unknown.get_indexer(absent)
        return items

    @property
    def item_worth(self) -> float:
        """Roughly the most that one item adds to a list over another."""
        objective, spread = self.objective, 1.0
        if objective.relevance_kind == RAW:
            spreads = np.concatenate(self._spreads)
            spread = float(np.median(spreads[spreads > 0])) if spreads.any() else 1.0
        return ((1 - objective.diversity) * spread + objective.diversity) / max(self.k, 1)

    def best_lists(
        self, users: Array, prices: Array, held: Array | None = None, held_prices: Any = None
    ) -> Assignment:
        """For some users, in rising order, at a price for each item.

        Args:
            held: For all users, the positions of the candidates that cost `held_prices` instead.
        """
        cuts = [slice(*users.searchsorted([x.users.start, x.users.stop])) for x in self._kept]
        asked = [(kept, cut) for kept, cut in zip(self._kept, cuts, strict=True) if len(users[cut])]

        def offers() -> Iterator[_Offer]:
            for kept, cut in asked:
                own = None if held is None else (held[users[cut]], held_prices[kept.items])
                yield _Offer(_opened(kept), users[cut] - kept.users.start, prices[kept.items], own)

        best = Assignment.empty(len(users), self.k)
        answers = self.workers.map(partial(_best_lists, self.k), self.solving, offers())
        for (kept, cut), lists in zip(asked, answers, strict=True):
            lists.items = np.append(kept.items, NOTHING)[lists.items]
            best.put(cut, lists)
        return best

    def least_spending(self, prices: Array) -> float:
        """That any lists could get by on, were it not for the quotas and layout within each."""
        total = 0.0
        for kept in self._kept:
            part = _opened(kept)
            savings = np.where(part.statuses == EXCLUDED, -np.inf, -prices[kept.items][part.items])
            is_pinned = part.statuses == PINNED
            total += _spending(part.lists.starts, part.lengths, savings, is_pinned, self._picks())
        return total

    def _picks(self) -> Array:
        return np.empty(self.k, np.int64)


class _Offer(NamedTuple):
    part: Part
    users: Array
    prices: Array
    held: tuple[Array, Array] | None


def _opened(kept: _Kept) -> Part:
    part: Part = pickle.loads(kept.part.read_bytes()) if isinstance(kept.part, Path) else kept.part
    return part


def _best_lists(k: int, solving: Solving, offer: _Offer) -> Assignment:
    lists, items = offer.part.lists.under(solving.objective), offer.part.items
    if len(offer.users) < len(lists.sizes):
        lists, candidates = lists.where(np.bincount(offer.users, minlength=len(lists.sizes)) > 0)
        items = items[candidates]
    prices = offer.prices[items]
    if offer.held:
        positions, held_prices = offer.held
        held = (lists.starts[:-1, np.newaxis] + positions)[positions != NOTHING]
        prices[held] = held_prices[items[held]]
    choices = solve_lists(lists.at_prices(prices), solving.solver, solving.budget, solving.reorders)
    chosen, best = choices.candidates, Assignment.empty(len(offer.users), k)
    users = lists.starts.searchsorted(chosen, "right") - 1
    best.positions[users, choices.ranks - 1] = chosen - lists.starts[users]
    best.items[users, choices.ranks - 1] = items[chosen]
    best.values[:] = choices.values + np.bincount(users, prices[chosen], len(offer.users))
    best.is_proved[:] = isinstance(solving.solver.chosen_for(lists), Exact) and not choices.unproved
    return best


@Kernel
def _spending(
    starts: Array, lengths: Array, savings: Array, is_pinned: Array, picks: Array
) -> float:
    total = 0.0
    for index in range(len(lengths)):
        room, count = lengths[index], 0
        for candidate in range(starts[index], starts[index + 1] if room else 0):
            if is_pinned[candidate]:
                total, room = total - savings[candidate], room - 1
        for candidate in range(starts[index], starts[index + 1] if room > 0 else 0):
            if not is_pinned[candidate]:
                count = keep_highest(picks[:room], count, candidate, savings)
        for candidate in picks[:count]:
            total -= savings[candidate]
    return total
