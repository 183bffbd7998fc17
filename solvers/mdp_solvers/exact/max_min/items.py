"""Max-min proofs with a vertex for each item, under any distances and constraints."""

import numpy as np

from mdp_problems.compiling import compiled
from mdp_problems.compiling.arrays import Array, fill
from mdp_problems.core.subset import Subset
from mdp_problems.dispersion.max_min import MaxMin, MaxMinState

from ...core.run import UNLIMITED, Run, beyond_rounding
from ...core.solver import Search
from ...heuristics.tabu import Tabu, TabuSearch, warm_up_moves
from .bit_sets import flip
from .clique import FOUND, REFUTED, CliqueSearch, new_clique_search
from .thresholds import bound_by_greedy, clearances_of, greedy_stretch

_MOST_ITEMS = 3000  # with more, the graph is not built and nothing is proved by cliques
_BISECTIONS = 12


def new_search(problem: MaxMin, state: MaxMinState) -> Search:
    size, clearances = problem.size if problem.size <= _MOST_ITEMS else 0, clearances_of(problem)
    alone = 0.0 if problem.existing is None else np.inf  # the most that a single item is worth
    highest = problem.distances.highest if problem.k > 1 else alone
    return _ItemSearch(
        tabu=Tabu().prepare(problem, state),
        moves=warm_up_moves(problem) if size else UNLIMITED,
        stretch=greedy_stretch(problem),
        highest=float(min(highest, state.unit * clearances.max())),
        clearances=clearances,
        cliques=new_clique_search(CliqueSearch, size, problem.k),
    )


@compiled
class _ItemSearch(Search):
    tabu: TabuSearch
    moves: int
    stretch: float
    highest: float
    clearances: Array
    cliques: CliqueSearch  # without vertices if there are too many items

    def search(self, state: MaxMinState, subset: Subset, run: Run) -> None:  # type: ignore[override]
        cliques, rules = self.cliques, subset.rules
        run.tighten_bound(self.highest)
        bound_by_greedy(state, subset, run, self.stretch)
        self.tabu.search_for(state, subset, run, self.moves)
        if len(cliques.graph) == 0 or run.stopped():
            return
        run.recompute_value(state, subset.k)
        self.bisect_bound(state, run)
        while not run.exhausted():
            rules.clear()
            may_have_clique = self.start(state, run, beyond_rounding(run.best_value()))
            outcome = cliques.resume(rules, run) if may_have_clique else REFUTED
            if outcome == FOUND:
                run.offer(cliques.clique, state.value(cliques.clique))
            elif outcome == REFUTED:
                run.prove()

    def bisect_bound(self, state: MaxMinState, run: Run) -> None:
        """Lower the bound as far as a colouring alone shows."""
        highest = -np.inf if len(self.cliques.clique) > 1 else np.inf
        for one in range(len(self.clearances)):
            if run.stopped():
                return
            for distance in state.distances.row(one)[:one]:
                highest = max(highest, state.unit * distance)
        run.tighten_bound(highest)
        low = run.best_value()
        for _ in range(_BISECTIONS):
            middle = low / 2 + run.best_bound() / 2
            if self.start(state, run, middle):
                low = middle
            else:
                run.tighten_bound(middle)

    def start(self, state: MaxMinState, run: Run, bar: float) -> bool:
        """Build the graph of pairs beyond `bar`. False if its colouring leaves no clique of k."""
        graph, size = self.cliques.graph, len(self.clearances)
        fill(self.cliques.usable, 0)
        for one in range(size):
            if run.stopped():
                return True
            if state.unit * self.clearances[one] > bar:
                flip(self.cliques.usable, one)
            row = state.distances.row(one)
            fill(graph[one], 0)
            for other in range(size):
                joined = (state.unit * np.float64(row[other]) > bar) & (other != one)
                graph[one, other >> 6] |= np.int64(joined) << (other & 63)
        return self.cliques.start(size, run)
