"""The search for a clique of k in a graph of bit sets.

It is pruned by greedy colouring (Tomita and Seki 2003; San Segundo and others 2011): a clique has
at most one vertex of each colour.
"""

import numpy as np

from mdp_problems.compiling import allocate, compiled, inline, scratch
from mdp_problems.compiling.arrays import Array, copy, fill
from mdp_problems.compiling.intrinsics import lowest_bit, without_lowest_bit
from mdp_problems.core.constraint_state import ConstraintState

from ...core.effort import spend
from ...core.run import Run
from .bit_sets import count_common, flip, has, size_of, words_for

FOUND, REFUTED, PAUSED = range(3)
_DEPTH, _WORDS = range(2)


@compiled
class CliqueSearch:
    """The caller fills `graph` and `usable`, and calls `start` and then `resume`."""

    graph: Array = scratch("size", "words", dtype=np.int64)  # a bit set for each vertex
    usable: Array = scratch("words", dtype=np.int64)
    clique: Array = scratch("k", dtype=np.int64)  # of the caller's vertices
    vertex_at: Array = scratch("size", dtype=np.int64)  # the vertices, in the search's own order
    degrees: Array = scratch("size", dtype=np.int64)
    edges: Array = scratch("size", "words", dtype=np.int64)  # the graph in that order
    # By depth: the vertices joined to all of the clique so far.
    open: Array = scratch("k", "words", dtype=np.int64)
    # By depth: those of them of which a clique of k needs at least one.
    untried: Array = scratch("k", "words", dtype=np.int64)
    colours: Array = scratch("k", "words", dtype=np.int64)  # the vertices of each colour
    spare: Array = scratch("words", dtype=np.int64)
    counts: Array = scratch(2, dtype=np.int64, make=np.zeros)

    @inline
    def words(self) -> int:
        """How many of a row of `edges` are in use."""
        return int(self.counts[_WORDS])

    def start(self, size: int, run: Run) -> bool:
        """Start on the first `size` vertices. False if a colouring shows that no clique exists."""
        kept = self.usable[: words_for(size)]
        self.thin_graph(kept, run)
        count = self.order_vertices(kept)
        self.counts[_DEPTH], self.counts[_WORDS] = 0, words_for(count)
        fill(self.open[0], 0)
        for one in range(count):
            row, edges = self.graph[self.vertex_at[one]], self.edges[one]
            fill(edges[: words_for(count)], 0)
            for other in range(count):
                edges[other >> 6] |= np.int64(has(row, self.vertex_at[other])) << (other & 63)
            flip(self.open[0], one)
        spend(run, count * count // 500)
        return self.colour(0)

    def thin_graph(self, vertices: Array, run: Run) -> None:
        """Drop vertices that no clique needs, if there is a quick way to tell."""

    def order_vertices(self, kept: Array) -> int:
        """Repeatedly put last the vertex with the fewest edges left, which makes colourings tight.

        Return how many there are.
        """
        order, degrees, count = self.vertex_at, self.degrees, 0
        for vertex in range(64 * len(kept)):
            if has(kept, vertex):
                order[count], degrees[count] = vertex, count_common(kept, self.graph[vertex])
                count += 1
        for last in range(count - 1, 0, -1):
            fewest = last
            for place in range(last):
                fewest = place if degrees[place] < degrees[fewest] else fewest
            order[fewest], order[last], degrees[fewest] = order[last], order[fewest], degrees[last]
            row = self.graph[order[last]]
            for place in range(last):
                degrees[place] -= has(row, order[place])
        return count

    def resume(self, rules: ConstraintState, run: Run) -> int:
        """Search on. Return FOUND with `clique` filled, REFUTED, or PAUSED if the run is spent."""
        depth = self.counts[_DEPTH]
        while depth >= 0:
            if not run.next_iteration():
                self.counts[_DEPTH] = depth
                return PAUSED
            vertex = self.take_untried(depth)
            if vertex < 0:
                depth -= 1
                if depth >= 0:
                    rules.drop(self.clique[depth])
            elif rules.fits(self.vertex_at[vertex]):
                self.clique[depth] = self.vertex_at[vertex]
                if depth + 1 == len(self.clique):
                    return FOUND
                if self.open_below(depth, vertex, run):
                    rules.take(self.clique[depth])
                    depth += 1
        return REFUTED

    @inline
    def open_below(self, depth: int, vertex: int, run: Run) -> bool:
        """Make the next depth ready. False if no clique of k has this vertex too."""
        below = self.open[depth + 1, : self.words()]
        for word in range(len(below)):
            below[word] = self.open[depth, word] & self.edges[vertex, word]
        return self.choose_branches(depth + 1, run)

    @inline
    def choose_branches(self, depth: int, run: Run) -> bool:
        """Fill `untried`. False if it is empty."""
        return self.colour(depth)

    def colour(self, depth: int) -> bool:
        """Colour open vertices with a colour fewer than the clique lacks. The rest are untried."""
        words = self.words()
        left, fitting = self.untried[depth, :words], self.spare
        copy(self.open[depth, :words], left)
        for members in self.colours[: len(self.clique) - depth - 1]:
            copy(left, fitting)
            for word in range(words):
                members[word] = 0
                while fitting[word]:
                    bit = lowest_bit(fitting[word])
                    members[word] |= np.int64(1) << bit
                    fitting[word] ^= np.int64(1) << bit
                    for later in range(word, words):
                        fitting[later] &= ~self.edges[64 * word + bit, later]
                left[word] ^= members[word]
        return size_of(left) > 0

    @inline
    def take_untried(self, depth: int) -> int:
        """The last untried vertex, which later branches then do without; -1 if there is none."""
        for word in range(self.words() - 1, -1, -1):
            bits = self.untried[depth, word]
            if bits:
                while without_lowest_bit(bits):
                    bits = without_lowest_bit(bits)
                self.untried[depth, word] ^= bits
                self.open[depth, word] ^= bits
                return 64 * word + lowest_bit(bits)
        return -1


def new_clique_search(kind: type[CliqueSearch], size: int, k: int) -> CliqueSearch:
    return allocate(kind, size=size, words=words_for(size), k=k)
