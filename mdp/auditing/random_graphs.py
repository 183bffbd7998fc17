"""The random graphs that a Herfindahl index is calibrated against."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.memory import require_memory
from mdp_problems.compiling.sparse import Rows

from .walks import SQUARES, Visits, are_counts, walk

MOST_VISITS = 10**9
Draw = Callable[[Visits, Array, np.random.Generator], Array]


def _uniform(visits: Visits, eligible: Array, rng: np.random.Generator) -> Array:
    drawn = rng.integers(len(eligible), size=len(visits.items), dtype=np.uint32)
    return drawn if eligible[-1] == len(eligible) - 1 else eligible[drawn]


def _shuffle(visits: Visits, eligible: Array, rng: np.random.Generator) -> Array:
    return rng.permutation(visits.items)


GRAPHS: dict[str, Draw] = {"uniform": _uniform, "shuffle": _shuffle}


def one_by_one(visits: Visits) -> Visits:
    """Repeat each visit as often as its weight says, if all weights are whole numbers."""
    if (visits.weights == 1).all() or not are_counts(visits.weights):
        return visits
    total = visits.weights.sum()
    if total > MOST_VISITS:
        raise ValueError(
            f"the weights count {total:,.0f} visits, and random graphs take at most"
            f" {MOST_VISITS:,}; scale the weights down, or leave out calibration with samples=0"
        )
    require_memory(20 * total, f"a random graph of {total:,.0f} visits")
    counts = visits.weights.astype(np.int64)
    starts = np.append(0, counts.cumsum())[visits.starts]
    return Visits(starts, visits.items.repeat(counts), np.broadcast_to(1.0, int(total)))


@dataclass
class RandomGraphs:
    visits: Visits
    members: Rows
    categories: int
    draw: Draw
    seed: int

    @cached_property
    def eligible(self) -> Array:
        return np.diff(self.members.starts).nonzero()[0].astype(np.uint32)

    def concentrations(self, sample: int) -> tuple[Array, Array]:
        """Σp² of each user and category in one graph; 0 for a category that nobody visits."""
        drawn = self.draw(self.visits, self.eligible, np.random.default_rng([self.seed, sample]))
        redrawn = replace(self.visits, items=drawn)
        walks = walk(redrawn, self.members, self.categories, with_entropy=False)
        return walks.users[:, SQUARES], walks.categories[:, SQUARES]


def mean_indices(
    visits: Visits, categories: int, samples: Iterator[tuple[Array, Array]]
) -> tuple[Array, Array]:
    """The mean of 1/Σp² for each user and category; NaN without a sample."""
    counts = np.diff(visits.starts)
    by_user, by_category, reached, drawn = np.zeros(len(counts)), *np.zeros((2, categories)), 0
    for users, audiences in samples:
        by_user += 1 / users
        by_category += np.divide(1, audiences, out=np.zeros(categories), where=audiences > 0)
        reached += audiences > 0
        drawn += 1
    with np.errstate(invalid="ignore"):
        if (visits.weights == 1).all():  # users with equally many visits can share their samples
            by_user = np.bincount(counts, by_user)[counts] / np.bincount(counts)[counts]
        return by_user / drawn, by_category / reached
