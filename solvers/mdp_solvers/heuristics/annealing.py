"""Simulated annealing."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mdp_problems.checks import number
from mdp_problems.compiling import compiled, inline
from mdp_problems.core.free_subset import FreeSubset
from mdp_problems.core.rounding import SUM_NOISE
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.problem import Problem

from ..core.effort import affordable
from ..core.run import Run
from ..core.solver import BaseSolver, Search
from ..core.space import Between, Range
from ..operators.construction import build, start

_HEATING = 1.5  # what the temperature is multiplied by until the subset melts
_HOPELESS = 20  # a loss of more temperatures than this has under one chance in 10⁸, so no draw


@dataclass(frozen=True)
class Annealing(BaseSolver):
    """Try random swaps, and accept a loss with probability exp(−loss / temperature) as the
    temperature falls (Kirkpatrick, Gelatt and Vecchi 1983).

    It heats the initial or the greedy subset until it melts, cools it until it freezes, and
    repeats that ever more slowly. So it needs to know neither the scale of the values nor the
    budget. An iteration is one swap that is tried.

    Args:
        acceptance: The subset has melted when this share of the losses is accepted, and has
            frozen at an n-th of that.
        cooling: What the temperature is multiplied by after each stage.
        growth: What a stage's length, at first n swaps, is multiplied by after each freezing.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2)
        >>> mdp.solve(problem, mdp.Annealing(cooling=0.8)).selected
        array([0, 3])
    """

    acceptance: float = 0.02
    cooling: float = 0.9
    growth: float = 1.3

    name = "annealing"
    honours_constraints = counts_evaluations = takes_initial = takes_free_size = True
    space: ClassVar[dict[str, Range]] = {
        "acceptance": Between(0.001, 0.5, log=True),
        "cooling": Between(0.5, 0.99),
        "growth": Between(1.0, 3.0),
    }

    def __post_init__(self) -> None:
        number("acceptance", self.acceptance, 0, 0.99)
        number("cooling", self.cooling, 0.01, 0.999999)
        number("growth", self.growth, 1, 100)

    def default_iterations(self, problem: Problem) -> int:
        # A problem that keeps its gains prices a swap almost for free. Others need a whole value.
        has_gains = problem.move_cost < problem.n * problem.k * problem.value_cost
        cost = problem.move_cost // 10 if has_gains else problem.value_cost
        return min(problem.n * problem.default_moves, affordable(max(cost, 20)))

    def prepare(self, problem: Problem, state: State) -> Search:
        kind = _Annealing if problem.min_k is None else _FreeAnnealing
        return kind(float(self.acceptance), float(self.cooling), float(self.growth))


@compiled
class _Annealing(Search):
    acceptance: float
    cooling: float
    growth: float

    def search(self, state: State, subset: Subset, run: Run) -> None:
        if not start(state, subset, run):
            return
        temperature, tries = 0.0, float(subset.n)
        while not run.exhausted():
            accepted, least_refused = self.stage(state, subset, run, temperature, int(tries))
            while accepted < self.acceptance and least_refused < np.inf:  # melt
                temperature = max(_HEATING * temperature, least_refused / _HOPELESS)
                accepted, least_refused = self.stage(state, subset, run, temperature, int(tries))
            while accepted > self.acceptance / subset.n:  # freeze
                temperature *= self.cooling
                accepted, _ = self.stage(state, subset, run, temperature, int(tries))
            tries *= self.growth
            if subset.rules.binds():  # single swaps may not lead to every permitted subset
                build(state, subset, run, subset.items[:0], 1.0)

    def stage(
        self, state: State, subset: Subset, run: Run, temperature: float, tries: int
    ) -> tuple[float, float]:
        """Metropolis steps. Return the share of losses accepted, and the least one refused."""
        random, losses, accepted, least_refused = run.random, 0, 0, np.inf
        for _ in range(tries):
            if not run.next_iteration():
                return 0.0, np.inf
            leaving, entering, loss = self.random_move(state, subset, run)
            if loss != loss:
                continue
            # A loss that is only rounding says nothing about the temperature.
            if loss > SUM_NOISE * abs(subset.score[0]):
                losses += loss < np.inf
                if loss > _HOPELESS * temperature or random.uniform() > np.exp(-loss / temperature):
                    least_refused = min(least_refused, loss)
                    continue
                accepted += 1
            subset.swap(state, leaving, entering)
            run.consider(state, subset)
        return accepted / max(losses, 1), least_refused

    @inline
    def random_move(self, state: State, subset: Subset, run: Run) -> tuple[int, int, float]:
        """With its loss, which is NaN if the rules or the budget forbid it."""
        leaving = subset.items[run.random.below(subset.k)]
        entering = subset.items[subset.k + run.random.below(subset.n - subset.k)]
        if not (subset.rules.allows(leaving, entering) and run.afford(1)):
            return leaving, entering, np.nan
        return leaving, entering, -state.swap_gain(subset, leaving, entering)


@compiled
class _FreeAnnealing(_Annealing):
    @inline
    def random_move(self, state: State, subset: FreeSubset, run: Run) -> tuple[int, int, float]:  # type: ignore[override]
        leaving, entering = state.random_move(subset, run.random)
        gain = state.move_gain(subset, leaving, entering) if run.afford(1) else np.nan
        return leaving, entering, -gain
