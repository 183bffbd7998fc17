"""Proofs for max-min, by clique search.

Join the items that are further apart than the best value. A better subset is a clique of k in that
graph, and a colouring with fewer than k colours shows that there is none. The search is the usual
one on bit sets, pruned by greedy colouring (Tomita and Seki 2003; San Segundo and others 2011).
"""

import numpy as np

from mdp_problems.compiling import compiled, inline
from mdp_problems.compiling.arrays import Array, copy, fill
from mdp_problems.compiling.intrinsics import lowest_bit
from mdp_problems.core.constraint_state import ConstraintState
from mdp_problems.core.subset import Subset
from mdp_problems.dispersion.max_min import MaxMin, MaxMinState
from mdp_problems.distances.vectors import Vectors

from ..core.run import UNLIMITED, Run, beyond_rounding
from ..core.solver import Search
from ..heuristics.tabu import Tabu, TabuSearch, warm_up_moves
from ..operators.construction import build

_MOST_ITEMS = 3000  # to build the graph for
_BISECTIONS = 12


def new_search(problem: MaxMin, state: MaxMinState) -> Search:
    source, k = problem.distances, problem.k
    n = problem.n if problem.n <= _MOST_ITEMS else 0
    words = -(-n // 64)
    return _MaxMinSearch(
        tabu=Tabu().prepare(problem, state),
        moves=warm_up_moves(problem),
        stretch=source.stretch
        if isinstance(source, Vectors) and not problem.constraints
        else np.inf,
        highest=source.highest,
        distances=np.empty((n, n)),
        item_of=np.empty(n, np.int64),
        degrees=np.empty(n, np.int64),
        edges=np.empty((n, words), np.int64),
        open=np.empty((k, words), np.int64),
        untried=np.empty((k, words), np.int64),
        scratch=np.empty(words, np.int64),
        clique=np.empty(k, np.int64),
    )


@compiled
class _MaxMinSearch(Search):
    tabu: TabuSearch
    moves: int
    stretch: float
    highest: float
    distances: Array  # empty if there are too many items
    item_of: Array  # by vertex
    degrees: Array
    edges: Array  # a bit set for each vertex
    open: Array  # by depth: the vertices joined to all of the clique so far
    untried: Array  # by depth: those of them of which a clique of k needs at least one
    scratch: Array
    clique: Array

    def search(self, state: MaxMinState, subset: Subset, run: Run) -> None:  # type: ignore[override]
        run.tighten_bound(self.highest)
        if build(state, subset, run, self.clique[:0], 0.0) and self.stretch < np.inf:
            # All items are this near to one of k − 1 greedy picks, so two of any k share one.
            run.tighten_bound(self.stretch * run.value[0])
        self.tabu.search_for(state, subset, run, self.moves if len(self.distances) else UNLIMITED)
        if len(self.distances) and self.fill_distances(state, run):
            self.bisect_bound(run)
            while not run.exhausted() and self.find_clique(subset.rules, run):
                run.offer(self.clique, state.value(self.clique))

    def fill_distances(self, state: MaxMinState, run: Run) -> bool:
        """False if the run was stopped first."""
        highest = -np.inf
        for one in range(len(self.distances)):
            if run.stopped():
                return False
            self.distances[one, one] = -np.inf
            for other in range(one):
                distance = state.distance(one, other)
                self.distances[one, other] = self.distances[other, one] = distance
                highest = max(highest, distance)
        run.tighten_bound(highest)
        return True

    def bisect_bound(self, run: Run) -> None:
        low = run.value[0]
        for _ in range(_BISECTIONS):
            if run.stopped():
                return
            middle = low / 2 + run.bound[0] / 2
            if self.start_search(middle):
                low = middle
            else:
                run.tighten_bound(middle)

    def find_clique(self, rules: ConstraintState, run: Run) -> bool:
        """Put a better subset into `clique`, or prove that there is none, or run out of budget."""
        k, depth = len(self.clique), 0
        self.start_search(beyond_rounding(run.value[0]))
        rules.clear()
        while depth >= 0:
            vertex = self.take_untried(depth)
            if vertex < 0:
                depth -= 1
                if depth >= 0:
                    rules.drop(self.clique[depth])
                continue
            if not rules.fits(self.item_of[vertex]):
                continue
            self.clique[depth] = self.item_of[vertex]
            if depth + 1 == k:
                return True
            if not run.next_iteration():
                return False
            for word in range(self.edges.shape[1]):
                self.open[depth + 1, word] = self.open[depth, word] & self.edges[vertex, word]
            if self.colour(depth + 1):
                rules.take(self.clique[depth])
                depth += 1
        run.prove()
        return False

    def start_search(self, bar: float) -> bool:
        """Build the graph of pairs beyond `bar`. False if its colouring leaves no clique of k."""
        self.order_vertices(bar)
        fill(self.open[0], 0)
        for vertex in range(len(self.item_of)):
            row = self.distances[self.item_of[vertex]]
            fill(self.edges[vertex], 0)
            for other in range(len(row)):
                joined = (row[self.item_of[other]] > bar) & (other != vertex)
                self.edges[vertex, other >> 6] |= np.int64(joined) << (other & 63)
            self.open[0, vertex >> 6] |= np.int64(1) << (vertex & 63)
        return self.colour(0)

    @inline
    def order_vertices(self, bar: float) -> None:
        """Repeatedly put last the item with the fewest edges left, which makes colourings tight."""
        order, degrees = self.item_of, self.degrees
        for item in range(len(order)):
            order[item], degrees[item] = item, 0
            for distance in self.distances[item]:
                degrees[item] += distance > bar
        for last in range(len(order) - 1, 0, -1):
            fewest = last
            for place in range(last):
                fewest = place if degrees[order[place]] < degrees[order[fewest]] else fewest
            order[fewest], order[last] = order[last], order[fewest]
            for item in range(len(order)):
                degrees[item] -= self.distances[order[last], item] > bar

    def colour(self, depth: int) -> bool:
        """Colour open vertices with a colour fewer than the clique lacks. The rest are untried."""
        left, fitting = self.untried[depth], self.scratch
        copy(self.open[depth], left)
        for _ in range(len(self.clique) - depth - 1):
            copy(left, fitting)
            for word in range(len(left)):
                while fitting[word]:
                    bit = lowest_bit(fitting[word])
                    left[word] ^= np.int64(1) << bit
                    fitting[word] ^= np.int64(1) << bit
                    for later in range(word, len(left)):
                        fitting[later] &= ~self.edges[64 * word + bit, later]
        any_left = False
        for bits in left:
            any_left |= bits != 0
        return any_left

    @inline
    def take_untried(self, depth: int) -> int:
        """The last untried vertex, which later branches then do without; -1 if there is none."""
        for vertex in range(len(self.item_of) - 1, -1, -1):
            word, bit = vertex >> 6, np.int64(1) << (vertex & 63)
            if self.untried[depth, word] & bit:
                self.untried[depth, word] ^= bit
                self.open[depth, word] ^= bit
                return vertex
        return -1
