"""A local search for large problems of thinning and covering."""

from dataclasses import dataclass
from typing import ClassVar

from mdp_problems.checks import number, whole_number
from mdp_problems.compiling import compiled
from mdp_problems.core.constraint_state import EMPTY
from mdp_problems.core.free_subset import FreeSubset
from mdp_problems.core.state import State
from mdp_problems.dispersion.radius_problem import RadiusProblem
from mdp_problems.problem import Problem

from ..core.effort import affordable
from ..core.run import Run
from ..core.solver import BaseSolver, Search
from ..core.space import Between, Range
from ..operators.construction import start

_FEWEST_TRIES = 300_000  # by default, which small problems make in a moment


@dataclass(frozen=True)
class Sweep(BaseSolver):
    """Pass over the items, and add each one that is worth about as much as the picks it evicts.

    Most such moves gain nothing, but they make room for those that do. An iteration is one item
    that is tried. It takes `Thinning` and `Covering`.

    Args:
        threshold: The largest loss that is accepted, as a share of the mean value of a pick.
        cycle: The passes over which that falls to 0, before it starts again.

    Example:
        >>> import mdp
        >>> problem = mdp.Thinning.from_vectors([1, 0, 2], radius=1.5)
        >>> mdp.solve(problem, "greedy").selected, mdp.solve(problem, mdp.Sweep()).selected
        (array([0]), array([1, 2]))
    """

    threshold: float = 0.3
    cycle: int = 20

    name = "sweep"
    honours_constraints = counts_evaluations = takes_initial = takes_free_size = True
    space: ClassVar[dict[str, Range]] = {
        "threshold": Between(0.0, 2.0),
        "cycle": Between(2, 1000, log=True),
    }

    def __post_init__(self) -> None:
        number("threshold", self.threshold, 0, 100)
        whole_number("cycle", self.cycle)

    def default_iterations(self, problem: Problem) -> int:
        n = len(problem.candidates)
        cost = problem.try_cost if isinstance(problem, RadiusProblem) else problem.move_cost
        wanted = max(self.cycle * n, min(_FEWEST_TRIES, 1000 * n))
        # Dear tries come with a loose radius and few picks, which the first passes settle.
        return min(wanted, max(2 * n, affordable(5 * cost)), affordable(cost))

    def prepare(self, problem: Problem, state: State) -> Search:
        if not isinstance(problem, RadiusProblem):
            raise ValueError(f"sweep takes only Thinning and Covering, not this {problem}")
        return _Sweep(float(self.threshold), int(self.cycle))


@compiled
class _Sweep(Search):
    threshold: float
    cycle: int

    def search(self, state: State, subset: FreeSubset, run: Run) -> None:  # type: ignore[override]
        passes, is_built = 0, start(state, subset, run)
        while is_built and not run.exhausted():
            passes += 1
            left = max(0.0, 1 - 1.2 * ((passes - 1) % self.cycle + 1) / self.cycle)
            mean_value = abs(subset.score[0]) / max(subset.size[0], 1)
            self.pass_over(state, subset, run, left * self.threshold * mean_value)
            run.consider(state, subset)  # only now, since keeping a large subset takes long

    def pass_over(self, state: State, subset: FreeSubset, run: Run, most_loss: float) -> None:
        for item in range(subset.n):
            if not (run.next_iteration() and run.afford(1)):
                return
            if subset.holds(item):
                continue
            gain = state.move_gain(subset, EMPTY, item)
            # Without the draw, each pass would undo the one before.
            if gain > 0 or (gain >= -most_loss and run.random.below(4)):
                subset.swap(state, EMPTY, item)
