"""Random walks on the user-item-category graph, in both directions at once."""

from dataclasses import dataclass

import numpy as np

from mdp_problems.compiling import Kernel, allocate, compiled, inline, scratch
from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.intrinsics import prefetch
from mdp_problems.compiling.sparse import Rows

# What is kept of each walk's distribution p: its support, −Σ p ln p, max p and Σ p².
SUPPORT, ENTROPY, LARGEST, SQUARES = range(4)
_AHEAD = 24  # how many visits ahead memory is prefetched


@dataclass
class Visits:
    """User u's visits are `items[starts[u]:starts[u + 1]]`, all to items with a category."""

    starts: Array
    items: Array
    weights: Array


def are_counts(weights: Array) -> bool:
    return bool((weights == np.floor(weights)).all())


def walk(visits: Visits, members: Rows, categories: int, with_entropy: bool) -> Walks:
    """Walk from every user and every category. `members` lists each item's categories."""
    walks = allocate(
        Walks,
        members=members,
        with_entropy=with_entropy,
        n_users=len(visits.starts) - 1,
        n_items=len(members.starts) - 1,
        n_categories=categories,
        n_touched=categories + 1,
    )
    _total_by_item(visits.items, visits.weights, members, walks.totals, walks.sizes)
    _walk_all(walks, visits.starts, visits.items, visits.weights)
    return walks


@Kernel
def _total_by_item(
    items: Array, weights: Array, members: Rows, totals: Array, sizes: Array
) -> None:
    for visit in range(len(items)):
        totals[items[visit]] += weights[visit]
    for item in range(len(totals)):
        for category in members.columns_of(item):
            sizes[category] += totals[item] > 0


@compiled
class Walks:
    """`users` and `categories` have a row of summaries for each taste and each audience."""

    members: Rows
    with_entropy: bool
    users: Array = scratch("n_users", 4, make=np.zeros)
    categories: Array = scratch("n_categories", 4, make=np.zeros)
    sizes: Array = scratch("n_categories", dtype=np.int64, make=np.zeros)  # its visited items
    totals: Array = scratch("n_items", make=np.zeros)  # the weight of all visits to an item
    # For the current user: the weight towards each category, and the share of its items' visits.
    sums: Array = scratch("n_categories", 2, make=np.zeros)
    touched: Array = scratch("n_touched", dtype=np.int64)  # the categories that the user reaches

    @inline
    def look_ahead(self, items: Array, visit: int) -> None:
        """Prefetch for later visits, since waiting for memory would take most of the time."""
        if visit + 2 * _AHEAD < len(items):
            prefetch(self.totals, items[visit + 2 * _AHEAD])
            prefetch(self.members.starts, items[visit + 2 * _AHEAD])
            prefetch(self.members.columns, self.members.starts[items[visit + _AHEAD]])

    @inline
    def visit_all(self, user: int, starts: Array, items: Array, weights: Array) -> None:
        reached, total = 0, 0.0
        for visit in range(starts[user], starts[user + 1]):
            self.look_ahead(items, visit)
            item, weight = items[visit], weights[visit]
            total += weight
            categories = self.members.columns_of(item)
            for category in categories:
                self.touched[reached] = category
                reached += self.sums[category, 1] == 0
                self.sums[category, 0] += weight / len(categories)
                self.sums[category, 1] += weight / self.totals[item]
        for category in self.touched[:reached]:
            self.record(self.users, user, self.sums[category, 0] / total)
            self.record(self.categories, category, self.sums[category, 1] / self.sizes[category])
            self.sums[category, 0] = self.sums[category, 1] = 0

    @inline
    def record(self, summaries: Array, row: int, chance: float) -> None:
        summaries[row, SUPPORT] += 1
        summaries[row, LARGEST] = max(summaries[row, LARGEST], chance)
        summaries[row, SQUARES] += chance * chance
        if self.with_entropy:
            summaries[row, ENTROPY] -= chance * np.log(chance)


@Kernel
def _walk_all(walks: Walks, starts: Array, items: Array, weights: Array) -> None:
    for user in range(len(starts) - 1):
        walks.visit_all(user, starts, items, weights)
