"""Decremental clustering (Contardo 2020): whether k points can be pairwise beyond a bar.

No cluster is as wide as the bar, so none holds two such points. Two clusters are joined if any of
their points are beyond it. Without a clique of k clusters there are no k points. With one, either
its clusters' samples are such points, or those that are too near are split and the search repeats.
It looks near the last clique first, which is far quicker and mostly finds the next.
"""

import numpy as np

from mdp_problems.compiling import allocate, compiled, scratch
from mdp_problems.compiling.arrays import Array, fill
from mdp_problems.core.constraint_state import UNCONSTRAINED, ConstraintState

from ...core.effort import spend
from ...core.run import Run
from .bit_sets import flip, has
from .boxes import ROOT, Boxes
from .clique import FOUND, PAUSED, REFUTED, CliqueSearch, new_clique_search
from .dominance import ThinningSearch

TOO_MANY = 3  # an outcome, beside the clique search's
_MOST_CLUSTERS = 8192
_PAIRS_AN_ITERATION = 50
_NEAR = 0.4  # a cluster within this share of the bar from the last clique is near it
_COUNT, _IS_SEARCHING, _IS_LOCAL = range(3)


@compiled
class Clusters:
    cliques: CliqueSearch
    no_rules: ConstraintState
    box_of: Array = scratch("size", dtype=np.int64)  # by cluster
    too_near: Array = scratch("k", dtype=bool)  # by member of the clique
    counts: Array = scratch(3, dtype=np.int64, make=np.zeros)

    def restart(self) -> None:
        self.box_of[0], self.counts[_COUNT] = ROOT, 1

    def set_bar(self, boxes: Boxes, bar: float, run: Run) -> bool:
        """Build the graph, and keep the splits made so far. False if stopped or out of room."""
        graph, cluster = self.cliques.graph, 0
        while cluster < self.counts[_COUNT]:
            if boxes.widths[self.box_of[cluster]] <= bar:
                cluster += 1
            elif run.stopped() or self.is_full():
                return False
            else:
                self.halve(boxes, cluster)
        for one in range(self.counts[_COUNT]):
            if run.stopped():
                return False
            fill(graph[one], 0)
            for other in range(one):
                if boxes.have_pair_beyond(self.box_of[one], self.box_of[other], bar):
                    self.flip_edge(one, other)
        spend(run, self.counts[_COUNT] ** 2 // _PAIRS_AN_ITERATION)
        self.counts[_IS_SEARCHING] = self.counts[_IS_LOCAL] = False
        return True

    def is_full(self) -> bool:
        return bool(self.counts[_COUNT] == len(self.box_of))

    def halve(self, boxes: Boxes, cluster: int) -> int:
        """Split a cluster's box in two, and return the new cluster."""
        new = int(self.counts[_COUNT])
        self.box_of[cluster], self.box_of[new] = boxes.halves(self.box_of[cluster])
        self.counts[_COUNT] += 1
        return new

    def flip_edge(self, one: int, other: int) -> None:
        flip(self.cliques.graph[one], other)
        flip(self.cliques.graph[other], one)

    def resume(self, boxes: Boxes, bar: float, items: Array, run: Run) -> int:
        """FOUND, with the points in `items`; REFUTED; TOO_MANY clusters; or PAUSED."""
        cliques = self.cliques
        while not run.exhausted():
            may_have_clique = self.counts[_IS_SEARCHING] or self.start(boxes, bar, items, run)
            outcome = cliques.resume(self.no_rules, run) if may_have_clique else REFUTED
            self.counts[_IS_SEARCHING] = outcome == PAUSED
            if outcome == REFUTED and self.counts[_IS_LOCAL]:
                self.counts[_IS_LOCAL] = False
                continue
            if outcome != FOUND:
                return outcome
            self.counts[_IS_LOCAL] = True
            if not self.mark_too_near(boxes, bar, items):
                return FOUND
            for place, cluster in enumerate(cliques.clique):
                if self.too_near[place]:
                    if self.is_full():
                        return TOO_MANY
                    self.split(boxes, cluster, bar)
                    spend(run, 2 * self.counts[_COUNT] // _PAIRS_AN_ITERATION)
        return PAUSED

    def start(self, boxes: Boxes, bar: float, samples: Array, run: Run) -> bool:
        """Start a clique search, on all clusters or on those near the last clique's samples."""
        usable = self.cliques.usable
        fill(usable, 0)
        centres = samples[: len(self.too_near) if self.counts[_IS_LOCAL] else 0]
        for cluster, box in enumerate(self.box_of[: self.counts[_COUNT]]):
            is_near = len(centres) == 0
            for sample in centres:
                is_near |= boxes.between(sample, boxes.sample(box)) <= _NEAR**2 * bar
            if is_near and boxes.is_usable(box, bar):
                flip(usable, cluster)
        return self.cliques.start(self.counts[_COUNT], run)

    def mark_too_near(self, boxes: Boxes, bar: float, items: Array) -> bool:
        """Put the clique's samples into `items`, and mark the wider cluster of each pair whose
        samples are not beyond the bar. False if there is none."""
        clique, any_marked = self.cliques.clique, False
        for one in range(len(clique)):
            box = self.box_of[clique[one]]
            items[one], self.too_near[one] = boxes.sample(box), False
            for other in range(one):
                if boxes.between(items[one], items[other]) <= bar:
                    is_wider = boxes.widths[box] > boxes.widths[self.box_of[clique[other]]]
                    self.too_near[one if is_wider else other] = any_marked = True
        return any_marked

    def split(self, boxes: Boxes, cluster: int, bar: float) -> None:
        """Halve a cluster. Its halves can only have edges that it had."""
        graph, new = self.cliques.graph, self.halve(boxes, cluster)
        fill(graph[new], 0)
        for other in range(new):
            if has(graph[cluster], other):
                if boxes.have_pair_beyond(self.box_of[new], self.box_of[other], bar):
                    self.flip_edge(new, other)
                if not boxes.have_pair_beyond(self.box_of[cluster], self.box_of[other], bar):
                    self.flip_edge(cluster, other)


def new_clusters(n: int, k: int) -> Clusters:
    size = min(n, _MOST_CLUSTERS)
    cliques = new_clique_search(ThinningSearch, size, k)
    return allocate(Clusters, cliques=cliques, no_rules=UNCONSTRAINED, size=size, k=k)
