"""Solving some users' lists at given prices, in a thread or on a cluster."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mdp_problems.compiling.arrays import Array
from mdp_problems.ranking.batch import RerankingBatch
from mdp_problems.ranking.objective import Objective
from mdp_solvers.core.budget import SearchBudget
from mdp_solvers.core.solver import BaseSolver
from mdp_solvers.exact import Exact
from mdp_solvers.running.batch import solve_lists

from ..tables.ids import numbered

NOTHING = -1  # fills up the row of a short list


class Solving(NamedTuple):
    """The objective, solver and budget, which all parts share."""

    objective: Objective
    solver: BaseSolver
    budget: SearchBudget
    reorders: bool = False


class Part(NamedTuple):
    lists: RerankingBatch  # without the objective, whose catalogue would travel with every part
    items: Array  # each candidate's item, numbered within the part

    @classmethod
    def of(cls, lists: RerankingBatch, ids: pd.Series) -> tuple[Part, pd.Index]:
        """The part, and the ids of its items."""
        items, distinct = numbered(ids)
        no_objective: Any = None
        return cls(lists.under(no_objective), items.astype(np.int32)), distinct


class Offer(NamedTuple):
    part: Part
    first_user: int  # the number of the part's first user among all users
    users: Array  # the users who are asked, numbered within the part
    k: int  # the longest list of any part
    prices: Array  # by item
    noise: float  # the range of what is added to each price for each user
    held: Array | None  # for each user, the positions that cost `held_prices` instead
    held_prices: Array


@dataclass
class Assignment:
    """A list for each user, as a row in the order of its ranks."""

    positions: Array  # each item's position among the user's candidates
    items: Array
    values: Array  # each list's objective, without prices

    @classmethod
    def empty(cls, users: int, k: int) -> Assignment:
        positions, items = np.full((2, users, k), NOTHING, np.int32)
        return cls(positions, items, np.zeros(users))

    def take(self, users: Array | slice) -> Assignment:
        return Assignment(self.positions[users], self.items[users], self.values[users])

    def put(self, users: Array | slice, other: Assignment) -> None:
        self.positions[users], self.items[users] = other.positions, other.items
        self.values[users] = other.values


def best_lists(solving: Solving, offer: Offer) -> tuple[Assignment, bool]:
    """The lists at the offer's prices, and whether all are proved to be the best."""
    lists, items = offer.part.lists.under(solving.objective), offer.part.items
    if len(offer.users) < len(lists.sizes):
        lists, candidates = lists.where(np.bincount(offer.users, minlength=len(lists.sizes)) > 0)
        items = items[candidates]
    prices = _candidates_prices(offer, lists, items)
    choices = solve_lists(lists.at_prices(prices), solving.solver, solving.budget, solving.reorders)
    chosen, best = choices.candidates, Assignment.empty(len(offer.users), offer.k)
    users = lists.starts.searchsorted(chosen, "right") - 1
    best.positions[users, choices.ranks - 1] = chosen - lists.starts[users]
    best.items[users, choices.ranks - 1] = items[chosen]
    best.values[:] = choices.values + np.bincount(users, prices[chosen], len(offer.users))
    return best, isinstance(solving.solver.chosen_for(lists), Exact) and not choices.unproved


def _candidates_prices(offer: Offer, lists: RerankingBatch, items: Array) -> Array:
    prices: Array = offer.prices[items]
    if offer.held is not None:
        held = (lists.starts[:-1, np.newaxis] + offer.held)[offer.held != NOTHING]
        prices[held] = offer.held_prices[items[held]]
    if offer.noise:  # hashed from user and position, so that it does not depend on the parts
        firsts = ((offer.first_user + offer.users) << 32) - lists.starts[:-1]
        hashes = pd.util.hash_array(firsts.repeat(lists.sizes) + np.arange(len(items)))
        prices += offer.noise * (hashes / 2.0**64 - 0.5)
    return prices
