"""Choosing the length of lists that `min_k` lets be shorter than k.

Each length is a problem of fixed size, on the scales of the full list, so that values compare.
"""

from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from mdp_problems.compiling.arrays import Array
from mdp_problems.constraints.constraints import Constraints
from mdp_problems.constraints.counts import EXCLUDED, PINNED
from mdp_problems.constraints.deadline import Deadline
from mdp_problems.constraints.shortening import decide
from mdp_problems.core.constraint_state import NO_ITEM
from mdp_problems.ranking.batch import RerankingBatch

from ..core.solver import BaseSolver
from ..exact import Exact

_STEPS = 10  # from the longest length to the shortest, before a closer look around the best


class Pages(NamedTuple):
    """A row for each list."""

    items: Array  # in the page's order, and then NO_ITEM
    values: Array
    bounds: Array


class FixedSearch(Protocol):
    """How lists of fixed lengths are solved, within the caller's limits."""

    def __call__(self, lists: RerankingBatch, share: float) -> Pages:
        """It may use this share of what is left of the limits."""

    def new_deadline(self) -> Deadline:
        """For deciding whether one list can have one length."""

    def is_spent(self) -> bool: ...


class LengthChoice:
    """A list that no rule holds back keeps its full length. Any other gets its best length, and
    keeps the best hit if it would have that without the rules and some length permits it."""

    def __init__(self, lists: RerankingBatch, search: FixedSearch, solver: BaseSolver) -> None:
        given = lists.constraints
        assert given is not None
        assert given.leeway is not None
        assert given.places is not None
        self.lists, self.given, self.search = lists, given, search
        self.unrelaxed = replace(given, allowances=None)  # a relaxed list has no leeway
        self.places, (self.least, self.most) = given.places, given.leeway.T
        count, width = len(self.places), int(self.places.max())
        steps = width + 1 if isinstance(solver, Exact) else _STEPS  # a proof needs every length
        self.strides = np.ceil((self.most - self.least) / steps).astype(np.int64).clip(1)
        self.is_untried = np.zeros((count, width + 1), bool)  # by list and length
        self.lengths = np.zeros(count, np.int64)  # of the best pages; 0 for none yet
        self.best = Pages(np.full((count, width), NO_ITEM), *np.full((2, count), -np.inf))

    def __call__(self) -> Pages:
        given = self.given
        has_choice = (given.lengths > 0) & (self.least > 0) & (self.least < self.places)
        if has_choice.any():
            is_chosen = self.chosen_without_rules(has_choice)
            is_held_back = has_choice & ~self.permitted(is_chosen, has_choice)
            hits = self.best_hits()
            keeps_hit = is_held_back & is_chosen[hits]
            self.try_lengths(is_held_back, self.pinning(hits[keeps_hit]))
            self.try_lengths(keeps_hit & (self.lengths == 0), given.statuses)
        self.finish()
        return self.best

    def finish(self) -> None:
        """Solve the lists that have no page yet, at the length that is known to be feasible."""
        is_left = (self.lengths == 0) & (self.given.lengths > 0)
        self.solve(replace(self.given, leeway=None), is_left, 1.0)

    def chosen_without_rules(self, flags: Array) -> Array:
        """Flags for the candidates on these lists' full pages under pins and exclusions alone."""
        self.open_lengths(flags)
        lifted = decide(self.unrelaxed.only([]), self.places * flags, self.search.new_deadline)
        is_chosen = np.zeros(len(self.given.rows), bool)
        if lifted.is_feasible.any():
            some = self.lists.bound_by(lifted.constraints).where(lifted.is_feasible)[0]
            items = self.search(some, self.share()).items
            starts = self.given.starts[:-1][lifted.is_feasible]
            is_chosen[(starts[:, np.newaxis] + items)[items != NO_ITEM]] = True
        return is_chosen

    def permitted(self, is_chosen: Array, flags: Array) -> Array:
        """Flags for the lists whose chosen candidates keep the rules as they are."""
        lengths = self.places * (flags & (self.given.lengths == self.places))
        statuses = self.pinning(is_chosen)
        verdicts = decide(self.unrelaxed, lengths, self.search.new_deadline, statuses=statuses)
        return verdicts.is_feasible

    def best_hits(self) -> Array:
        """Each list's first candidate that is not excluded, if it has one."""
        eligible = (self.given.statuses != EXCLUDED).nonzero()[0]
        hits: Array = eligible.take(eligible.searchsorted(self.given.starts[:-1]), mode="clip")
        return hits

    def pinning(self, candidates: Array) -> Array:
        statuses = self.given.statuses.copy()
        statuses[candidates] = PINNED
        return statuses

    def open_lengths(self, flags: Array) -> None:
        lengths = np.arange(self.is_untried.shape[1])
        is_allowed = (self.least[:, np.newaxis] <= lengths) & (lengths <= self.most[:, np.newaxis])
        self.is_untried = is_allowed & flags[:, np.newaxis]

    def share(self) -> float:
        """For the next search, given the lengths that are still to come."""
        return 1 / (1 + min(int(self.is_untried.sum(axis=1).max()), _STEPS))

    def try_lengths(self, flags: Array, statuses: Array) -> None:
        """In strides from the longest, and then in ever smaller ones around the best."""
        if not flags.any():
            return
        self.open_lengths(flags)
        strides = self.strides
        steps = np.ceil((self.most - self.least) / strides)
        for step in range(int(steps[flags].max()) + 1):
            self.attempt(np.maximum(self.most - step * strides, self.least), statuses)
        # The few lengths that the rules permit may all lie between the strides.
        for length in self.is_untried[self.lengths == 0].any(axis=0).nonzero()[0][::-1]:
            self.attempt(length * (self.lengths == 0), statuses)
        while strides[flags].max() > 1:
            strides, centres = (strides + 1) // 2, self.lengths.copy()
            for lengths in centres + strides, centres - strides:
                self.attempt(lengths.clip(self.least, self.most), statuses)
        self.best.bounds[self.is_untried.any(axis=1)] = np.inf

    def attempt(self, lengths: Array, statuses: Array) -> None:
        cells = np.arange(len(lengths)), lengths
        flags = self.is_untried[cells]
        if self.search.is_spent():
            flags &= self.lengths == 0
        if not flags.any():
            return
        self.is_untried[cells] &= ~flags
        trial, is_feasible, is_undecided = decide(
            self.unrelaxed, lengths * flags, self.search.new_deadline, statuses=statuses
        )
        self.best.bounds[is_undecided] = np.inf
        self.solve(trial, is_feasible, self.share())

    def solve(self, constraints: Constraints, flags: Array, share: float) -> None:
        """Keep each flagged list's page if it is better, or as good and longer."""
        if not flags.any():
            return
        found = self.search(self.lists.bound_by(constraints).where(flags)[0], share)
        best, owners, lengths = self.best, flags.nonzero()[0], constraints.lengths[flags]
        best.bounds[owners] = np.maximum(best.bounds[owners], found.bounds)
        wins = found.values > best.values[owners]
        wins |= (found.values == best.values[owners]) & (lengths > self.lengths[owners])
        winners = owners[wins]
        best.items[winners] = NO_ITEM
        best.items[winners, : found.items.shape[1]] = found.items[wins]
        best.values[winners], self.lengths[winners] = found.values[wins], lengths[wins]
