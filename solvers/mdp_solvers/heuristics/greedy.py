"""Greedy construction."""

from dataclasses import dataclass

from mdp_problems.compiling import compiled
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.problem import Problem

from ..core.run import Run
from ..core.solver import BaseSolver, Search
from ..operators.construction import build


@dataclass(frozen=True)
class Greedy(BaseSolver):
    """Add the item that gains most, k times. The earlier item wins a tie.

    On `MaxMin` this is farthest-point selection, and on `Thinning` leader picking. Under a free
    size, it stops when no item gains.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2)
        >>> mdp.solve(problem, mdp.Greedy()).selected
        array([0, 3])
    """

    name = "greedy"
    honours_constraints = counts_evaluations = takes_free_size = True
    picks_in_diverse_order = True

    def state_for(self, problem: Problem) -> State:
        return problem.greedy_state()

    def prepare(self, problem: Problem, state: State) -> Search:
        return GreedySearch()

    def default_iterations(self, problem: Problem) -> int:
        return 1

    def round_length(self, problem: Problem) -> None:
        return None


@compiled
class GreedySearch(Search):
    def search(self, state: State, subset: Subset, run: Run) -> None:
        run.next_iteration()
        build(self.guide(state), subset, run, subset.items[:0], 0.0)
