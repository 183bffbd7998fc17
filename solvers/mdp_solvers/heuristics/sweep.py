"""A local search that makes each good move as soon as it meets it."""

from dataclasses import dataclass
from typing import ClassVar

from mdp_problems.checks import number, whole_number
from mdp_problems.compiling import compiled
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.dispersion.radius_problem import RadiusProblem
from mdp_problems.problem import Problem

from ..core.effort import affordable
from ..core.run import HUGE, Run
from ..core.solver import BaseSolver, Search
from ..core.space import Between, Range
from ..operators.construction import start

_WARM_SHARE = 0.8  # of a cycle; its other passes accept no loss
# Of the moves that gain nothing. With all of them, each pass would undo the one before.
_MOST_IDLE, _IDLE_MOVES_A_PICK = 0.75, 3


@dataclass(frozen=True)
class Sweep(BaseSolver):
    """Pass over the items, and let each one enter that is worth about as much as what it replaces.

    On `Medoids`, these are FasterPAM's eager swaps (Schubert and Rousseeuw 2021), and small losses
    lead out of its local optima (Dueck and Scheuer 1990). An iteration is one item that is tried.
    Of the problems of free size, it takes `Thinning` and `Covering`.

    Args:
        threshold: The largest loss that is accepted, as a share of the mean value of a pick.
            By default 0.3 with a radius, and otherwise 0.01.
        cycle: The passes over which that falls to 0, before it starts again. By default 20 with a
            radius, and otherwise 8.

    Example:
        >>> import mdp
        >>> problem = mdp.Thinning.from_vectors([1, 0, 2], radius=1.5)
        >>> mdp.solve(problem, "greedy").selected, mdp.solve(problem, mdp.Sweep()).selected
        (array([0]), array([1, 2]))
    """

    threshold: float | None = None
    cycle: int | None = None

    name = "sweep"
    honours_constraints = counts_evaluations = takes_initial = takes_free_size = True
    space: ClassVar[dict[str, Range]] = {
        "threshold": Between(0.001, 2.0, log=True),
        "cycle": Between(2, 1000, log=True),
    }

    def __post_init__(self) -> None:
        if self.threshold is not None:
            number("threshold", self.threshold, 0, 100)
        if self.cycle is not None:
            whole_number("cycle", self.cycle)

    def _settings_for(self, problem: Problem) -> tuple[float, int]:
        threshold, cycle = (0.3, 20) if isinstance(problem, RadiusProblem) else (0.01, 8)
        return float(threshold if self.threshold is None else self.threshold), self.cycle or cycle

    def default_iterations(self, problem: Problem) -> int:
        n, cost = len(problem.candidates), problem.try_cost
        in_a_moment = min(affordable(200 * cost), 1000 * n)
        wanted = max(self._settings_for(problem)[1] * n, in_a_moment)
        # Dear tries come with a loose radius and few picks, which the first passes settle.
        return min(wanted, max(n, affordable(5 * cost)), affordable(2 * cost))

    def prepare(self, problem: Problem, state: State) -> Search:
        if problem.min_k is not None and not isinstance(problem, RadiusProblem):
            raise ValueError(
                f"sweep needs a fixed k or a radius, but the size of {problem} is free"
            )
        return _Sweep(*self._settings_for(problem), problem.min_k is None)


@compiled
class _Sweep(Search):
    threshold: float
    cycle: int
    has_fixed_size: bool

    def search(self, state: State, subset: Subset, run: Run) -> None:
        passes, chances, is_built = 0, subset.n, start(state, subset, run)
        while is_built and not run.exhausted():
            left = max(0.0, 1 - (passes % self.cycle + 1) / (_WARM_SHARE * self.cycle))
            mean_value = min(abs(run.best_value()), HUGE) / max(subset.size[0], 1)
            share = min(_MOST_IDLE, _IDLE_MOVES_A_PICK * subset.size[0] / max(chances, 1))
            chances = self.pass_over(state, subset, run, left * self.threshold * mean_value, share)
            run.consider(state, subset)  # only now, since keeping a large subset takes long
            passes += 1

    def pass_over(
        self, state: State, subset: Subset, run: Run, most_loss: float, share: float
    ) -> int:
        """Make every move that gains, and a share of the acceptable others. Count the latter."""
        chances, left = 0, _IDLE_MOVES_A_PICK * subset.size[0]
        for item in range(subset.n):
            if not run.next_iteration():
                break
            if subset.holds(item) or not run.afford(subset.k if self.has_fixed_size else 1):
                continue
            leaving, gain = state.best_swap_for(subset, item, -most_loss)
            is_idle = -most_loss <= gain <= 0
            chances += is_idle
            if gain > 0 or (is_idle and left and run.random.uniform() < share):
                left -= is_idle
                subset.swap(state, leaving, item)
        return chances
