"""Max-min proofs for any number of points in few dimensions."""

from typing import Any

import numpy as np

from mdp_problems.compiling import allocate, compiled, scratch, scratch_record
from mdp_problems.compiling.arrays import Array, copy
from mdp_problems.constraints.counts import PINNED
from mdp_problems.core.subset import Subset
from mdp_problems.dispersion.max_min import MaxMin, MaxMinState

from ...core.effort import allow
from ...core.run import Run
from ...core.solver import Search
from .boxes import ROOT, Boxes, new_boxes
from .clique import FOUND, PAUSED, REFUTED
from .clusters import Clusters, new_clusters
from .spreading import Spreader
from .thresholds import bound_by_greedy, clearances_of, greedy_stretch, squared_bar

DEFAULT_ITERATIONS = 4_000_000  # each step counts as the microseconds that it roughly takes
_MOST_AXES = 4
_MOST_CHOSEN = 64
_SPREADER_TURN, _PROOF_TURN = 60, 200  # iterations, times k²
_NEAR = 1.02  # with the bound within this factor of the best value, the next bar is that value


def axes_of(problem: MaxMin) -> int:
    """The number of axes if the items are dense Euclidean points, and else 0."""
    source: Any = problem.distances
    return source.metric.width() if source.traits.is_euclidean and source.is_dense else 0


def suits(problem: MaxMin) -> bool:
    movable = problem.k - _pins(problem)
    is_in_range = 1 <= axes_of(problem) <= _MOST_AXES and 2 <= movable <= _MOST_CHOSEN
    return is_in_range and not problem.has_quotas


def _pins(problem: MaxMin) -> int:
    constraints = problem.constraints
    return int(np.count_nonzero(constraints.statuses == PINNED)) if constraints else 0


def new_search(problem: MaxMin, state: MaxMinState) -> Search:
    source: Any = problem.distances
    movable = problem.k - _pins(problem)
    return allocate(
        _PointSearch,
        stretch=greedy_stretch(problem),
        clearances=clearances_of(problem),
        boxes=new_boxes(source.metric.points),
        clusters=new_clusters(problem.size, movable),
        k=problem.k,
        movable=movable,
        axes=axes_of(problem),
        depth=problem.size + 1,
    )


@compiled
class _PointSearch(Search):
    stretch: float
    clearances: Array
    boxes: Boxes
    spreader: Spreader = scratch_record(Spreader)
    clusters: Clusters
    found: Array = scratch("k", dtype=np.int64)  # the pinned items last

    def search(self, state: MaxMinState, subset: Subset, run: Run) -> None:  # type: ignore[override]
        bound_by_greedy(state, subset, run, self.stretch)
        if run.stopped():
            return
        run.recompute_value(state, subset.k)
        self.plant_boxes(state, subset, run)
        self.clusters.restart()
        self.spread(state, run)
        # Bars come down from the bound, so that a search that is cut short has lowered it.
        while not run.exhausted():
            best, bound = run.best_value(), run.best_bound()
            bar = best if bound <= _NEAR * best or best == 0 else best / 2 + bound / 2
            if not self.decide(state, run, bar):
                self.spreader.search(self.boxes, state, run)

    def plant_boxes(self, state: MaxMinState, subset: Subset, run: Run) -> None:
        """Pinned and excluded items leave the search; the pinned ones lower the clearances."""
        rules, clearances = subset.rules, self.boxes.clearances
        copy(self.clearances, clearances)
        for place in range(rules.pins()):
            pin = rules.feasible_item(place)
            self.found[-1 - place] = self.spreader.items[-1 - place] = pin
            run.tighten_bound(state.unit * self.clearances[pin])
            row = state.distances.row(pin)
            for item in range(subset.n):
                clearances[item] = min(clearances[item], row[item])
        for item in range(subset.n):
            clearances[item] = -np.inf if rules.is_fixed(item) else clearances[item] ** 2
        self.boxes.restart()
        most = min(self.boxes.widths[ROOT], clearances[self.boxes.sample(ROOT)])
        run.tighten_bound(state.unit * np.sqrt(most))

    def spread(self, state: MaxMinState, run: Run) -> None:
        limit = allow(run, _SPREADER_TURN * len(self.found) ** 2)
        self.spreader.search(self.boxes, state, run)
        run.set_limit(limit)

    def decide(self, state: MaxMinState, run: Run, bar: float) -> bool:
        """Bring the bound down to a bar or the best value beyond it, by turns with the spreader.

        False if that takes too many clusters.
        """
        squared = squared_bar(bar, state.unit)
        if not self.clusters.set_bar(self.boxes, squared, run):
            return False
        while run.best_value() <= bar and not run.exhausted():
            limit = allow(run, _PROOF_TURN * len(self.found) ** 2)
            outcome = self.clusters.resume(self.boxes, squared, self.found, run)
            run.set_limit(limit)
            if outcome == FOUND:
                run.offer(self.found, state.value(self.found))
            elif outcome == REFUTED:
                run.tighten_bound(bar)
                break
            elif outcome != PAUSED:
                return False
            self.spread(state, run)
        return True
