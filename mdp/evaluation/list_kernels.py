"""The metrics that need a loop over each list."""

import numpy as np

from mdp_problems.compiling import Kernel, compiled, jitable
from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.sparse import Rows
from mdp_problems.distances.metric import Metric


@compiled
class SetJaccard:
    """The Jaccard distance between two items' categories, or 0 if either has none."""

    members: Rows
    marks: Array

    def distance(self, one: int, other: int) -> float:
        these, those, shared = self.members.columns_of(one), self.members.columns_of(other), 0
        for category in these:
            self.marks[category] = one
        for category in those:
            shared += self.marks[category] == one
        return 1 - shared / (len(these) + len(those) - shared) if len(these) and len(those) else 0.0


@Kernel
def mean_distances(lists: Rows, metric: Metric | SetJaccard, known: int, means: Array) -> None:
    """Each list's mean distance. Items from `known` on are uncatalogued, and at distance 0."""
    for user in range(len(means)):
        items, total = lists.columns_of(user), 0.0
        for index in range(len(items)):
            for earlier in items[:index]:
                if items[index] < known and earlier < known:
                    total += metric.distance(items[index], earlier)
        means[user] = total / max(1, len(items) * (len(items) - 1) // 2)


@Kernel
def find_pairs(lists: Rows, pairs: Rows, marks: Array, found: Array, counts: Array) -> None:
    """Flag the list entries that are among their user's pairs, and count the distinct pairs."""
    for user in range(len(counts)):
        for item in pairs.columns_of(user):
            counts[user] += marks[item] != user
            marks[item] = user
        for entry in range(lists.starts[user], lists.starts[user + 1]):
            found[entry] = marks[lists.columns[entry]] == user


@Kernel
def alpha_ndcgs(
    lists: Rows,
    hits: Array,
    test: Rows,
    members: Rows,
    k: int,
    alpha: float,
    worth: Array,
    used_by: Array,
    scores: Array,
) -> None:
    """α-nDCG (Clarke and others 2008) with the greedy ideal list. `members` has the subtopics."""
    for user in range(len(scores)):
        relevant, gained, ideal = test.columns_of(user), 0.0, 0.0
        _refresh(relevant, members, worth)
        for place, item in enumerate(lists.columns_of(user)):
            if hits[lists.starts[user] + place]:
                gained += _collect(members.columns_of(item), worth, 1 - alpha) / np.log2(place + 2)
        _refresh(relevant, members, worth)
        for place in range(k):
            best, most = 0, 0.0
            for item in relevant:
                gain = _collect(members.columns_of(item), worth, 1.0)
                if gain > most and used_by[item] != user:
                    best, most = item, gain
            if most == 0:
                break
            used_by[best] = user
            ideal += _collect(members.columns_of(best), worth, 1 - alpha) / np.log2(place + 2)
        scores[user] = gained / ideal if ideal else 0.0


@jitable
def _refresh(items: Array, members: Rows, worth: Array) -> None:
    for item in items:
        for category in members.columns_of(item):
            worth[category] = 1


@jitable
def _collect(categories: Array, worth: Array, decay: float) -> float:
    total = 0.0
    for category in categories:
        total += worth[category]
        worth[category] *= decay
    return total
