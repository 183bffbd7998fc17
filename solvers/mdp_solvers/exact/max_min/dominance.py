"""A clique search that drops the vertices it can do without, which pays in few dimensions.

Call two vertices without an edge *rivals*. If u is a rival of v and of all v's rivals, v can take
u's place in any clique. Among points, those in a corner so dominate most of the others near them.
The stand-in might break a quota, so this search takes none.
"""

from mdp_problems.compiling import compiled, inline, jitable
from mdp_problems.compiling.arrays import Array, copy
from mdp_problems.compiling.intrinsics import lowest_bit, without_lowest_bit

from ...core.effort import spend
from ...core.run import Run
from .bit_sets import count_common, find_neighbours, flip, size_of
from .clique import CliqueSearch

_WORDS_AN_ITERATION = 80  # testing this many words of vertices' rows counts as an iteration


@compiled
class ThinningSearch(CliqueSearch):
    def thin_graph(self, vertices: Array, run: Run) -> None:
        before = -1
        while size_of(vertices) != before and not run.stopped():
            before = size_of(vertices)
            spend(run, before * len(vertices) // _WORDS_AN_ITERATION)
            _drop_dominated(self.graph, vertices, self.spare)

    @inline
    def choose_branches(self, depth: int, run: Run) -> bool:
        if not (self.colour(depth) and self.propagate(depth)):
            return False
        vertices = self.open[depth, : self.words()]
        spend(run, size_of(vertices) * len(vertices) // _WORDS_AN_ITERATION)
        _drop_dominated(self.edges, vertices, self.spare)
        return self.colour(depth) and self.propagate(depth)

    def propagate(self, depth: int) -> bool:
        """If the untried vertices make one more colour, a clique needs a vertex of every colour.

        So drop those that have no edge to some other colour. False if that empties one.
        """
        words, lacking = self.words(), len(self.clique) - depth
        vertices, untried = self.open[depth, :words], self.untried[depth, :words]
        neighbours, before = self.spare[:words], -1
        find_neighbours(self.edges, untried, vertices, neighbours)
        if count_common(neighbours, untried):
            return True
        copy(untried, self.colours[lacking - 1])
        while size_of(vertices) != before:
            before = size_of(vertices)
            for colour in range(lacking - 1, -1, -1):
                members = self.colours[colour]
                if not count_common(vertices, members):
                    return False
                find_neighbours(self.edges, members, vertices, neighbours)
                for word in range(words):
                    vertices[word] &= neighbours[word] | members[word]
        for word in range(words):
            untried[word] &= vertices[word]
        return True


@jitable
def _drop_dominated(edges: Array, vertices: Array, scratch: Array) -> None:
    """Drop dominated vertices in one pass, after which further ones may be dominated."""
    for word in range(len(vertices)):
        left = vertices[word]
        while left:
            if _find_dominated(edges, vertices, 64 * word + lowest_bit(left), scratch):
                for each in range(len(vertices)):
                    vertices[each] &= ~scratch[each]
            left = without_lowest_bit(left) & vertices[word]


@jitable
@inline
def _find_dominated(edges: Array, vertices: Array, vertex: int, dominated: Array) -> bool:
    """Fill `dominated` with the vertices that this one dominates. False if there are none."""
    words = len(vertices)
    for word in range(words):
        dominated[word] = vertices[word] & ~edges[vertex, word]
    flip(dominated, vertex)
    for word in range(words):
        rivals = vertices[word] & ~edges[vertex, word]
        while rivals:
            row, any_left = edges[64 * word + lowest_bit(rivals)], 0
            rivals = without_lowest_bit(rivals)
            for each in range(words):
                dominated[each] &= ~row[each]
                any_left |= dominated[each]
            if not any_left:
                return False
    return True
