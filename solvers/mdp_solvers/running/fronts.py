"""The trade-off between a list's relevance and its diversity."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mdp_problems.checks import number
from mdp_problems.compiling.arrays import Array
from mdp_problems.core.state import State
from mdp_problems.core.subset import new_subset
from mdp_problems.problem import Problem, begin
from mdp_problems.ranking.batch import RerankingBatch
from mdp_problems.ranking.lists import objectives
from mdp_problems.ranking.measures.coverage import CoverageState

from ..adapters.adapter import Adapter
from ..core.budget import SearchBudget
from ..core.solver import BaseSolver, Search
from ..exact import Exact
from ..exact.coverage_front import coverage_front
from ..heuristics.nsga2 import Nsga2
from ..registry import as_solver
from .solve import solve

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EXACT_SECONDS = 60.0


@dataclass(eq=False)
class Front:
    """Lists of which none beats another on both counts, from the most relevant to the most diverse.

    Attributes:
        selected: A row for each list: positions in the input, best first.
        optimal: Whether this is proved to be the whole true front.

    Example:
        >>> import mdp
        >>> front = mdp.pareto(mdp.Reranking([3, 2, 1], 2, categories=["a", "a", "b"]), "exact")
        >>> front.selected.tolist(), front.most_diverse(max_loss=0.5)
        ([[0, 1], [0, 2]], array([0, 2]))
    """

    selected: Array
    relevance: Array
    diversity: Array
    optimal: bool

    @property
    def hypervolume(self) -> float:
        """The area that the front dominates, from relevance 0 and diversity 0."""
        return self.hypervolume_from(0, 0)

    def hypervolume_from(self, relevance: float, diversity: float) -> float:
        from pymoo.indicators.hv import HV

        points = np.column_stack([self.relevance, self.diversity])
        return float(HV(ref_point=-np.array([relevance, diversity], float))(-points))

    def knee(self) -> Array:
        """The list that lies furthest beyond the line between the front's ends."""
        chosen: Array = self.selected[knee_of(self.relevance, self.diversity)]
        return chosen

    def most_diverse(self, max_loss: float) -> Array:
        """The most diverse list that loses at most this share of the best relevance."""
        allowed = (number("max_loss", max_loss, 0, 1) + 1e-12) * abs(self.relevance[0])
        chosen: Array = self.selected[self.relevance[0] - self.relevance <= allowed][-1]
        return chosen

    def plot(self) -> Figure:
        from matplotlib.figure import Figure

        figure, knee = Figure((6, 4), layout="constrained"), knee_of(self.relevance, self.diversity)
        axes = figure.subplots()
        axes.step(self.diversity, self.relevance, "o-", where="pre")
        axes.plot(self.diversity[knee], self.relevance[knee], "*", markersize=16, label="knee")
        axes.set(
            xlabel="Diversity", ylabel="Relevance", title=f"Hypervolume {self.hypervolume:.4f}"
        )
        axes.legend()
        return figure


def pareto(
    problem: Any,
    solver: Any = "nsga2",
    *,
    seed: int = 0,
    seconds: float | None = None,
    iterations: int | None = None,
) -> Front:
    """The front of a `Reranking` problem, whose λ plays no part.

    Args:
        solver: "nsga2" for any measure, or "exact" for coverage, which gives up with an error
            after `seconds` (by default 60). Or `Pymoo` or `Deap` with `objectives=2`.
        iterations: Generations of NSGA-II.

    Example:
        >>> import mdp
        >>> problem = mdp.Reranking([3, 2, 1], 2, categories=["a", "a", "b"])
        >>> mdp.pareto(problem, "exact").selected.tolist()
        [[0, 1], [0, 2]]
    """
    if not isinstance(problem, RerankingBatch) or not problem.k:
        raise ValueError(f"a front needs a Reranking problem with some candidates, not {problem!r}")
    if problem.constraints:
        raise ValueError("neither nsga2 nor exact finds a front under constraints")
    solver, budget = as_solver(solver).chosen_for(problem), SearchBudget(seed, seconds, iterations)
    state, subset = problem.state(), new_subset(len(problem.candidates), problem.k)
    begin(state, subset)
    if isinstance(solver, Exact) and isinstance(state, CoverageState):
        limit = _EXACT_SECONDS if budget.seconds is None else budget.seconds
        subsets = coverage_front(state, problem.k, limit)
    elif isinstance(solver, Nsga2) or (isinstance(solver, Adapter) and solver.objectives == 2):
        # At λ = 0 nothing would be searched.
        balanced, search = replace(problem.objective, diversity=0.5), _KeptSearch(solver)
        solve(problem.under(balanced), search, seed=seed, seconds=seconds, iterations=iterations)
        subsets = search.generations.current_members()
    else:
        raise ValueError(f"{solver} finds no front here; use nsga2, or for coverage exact")
    points = objectives(state, subset, subsets)
    kept = undominated(*points.T)
    relevance, diversity = points[kept].T
    return Front(problem.candidates[subsets[kept]], relevance, diversity, isinstance(solver, Exact))


class _KeptSearch(BaseSolver):
    """A solver with its search kept so that the last generation can be read."""

    def __init__(self, solver: BaseSolver) -> None:
        self.solver = solver

    def default_iterations(self, problem: Problem) -> int:
        return self.solver.default_iterations(problem)

    def prepare(self, problem: Problem, state: State) -> Search:
        self.generations = self.solver.prepare(problem, state)
        return self.generations

    def __str__(self) -> str:
        return str(self.solver)


def undominated(first: Array, second: Array) -> Array:
    """The index of one of each undominated pair of values, by falling first value."""
    order = np.lexsort((-second, -first))
    best_before = np.maximum.accumulate(np.append(-np.inf, second[order]))[:-1]
    return order[second[order] > best_before]


def knee_of(first: Array, second: Array) -> int:
    """Among undominated pairs, the best by the sum of both values scaled to their ranges."""
    return int((first / (np.ptp(first) or 1) + second / (np.ptp(second) or 1)).round(9).argmax())
