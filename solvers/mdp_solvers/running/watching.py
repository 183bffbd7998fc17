"""Showing a search's population to the caller."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from mdp_problems.compiling import stop_interpreting
from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.intrinsics import Callback
from mdp_problems.problem import Problem

from ..core.budget import SearchBudget
from ..core.solver import BaseSolver, Search
from .call import CompiledCall


@dataclass(frozen=True, eq=False)
class Population:
    """A solver's members at one moment, as `solve` gives them to `watch`.

    Attributes:
        members: A row of positions for each, ordered like `Result.selected`. It is a copy.

    Example:
        >>> import mdp
        >>> problem, seen = mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2), []
        >>> result = mdp.solve(problem, "tdi-pso", iterations=50, watch=seen.append)
        >>> seen[-1].iteration, seen[-1].members.shape, float(seen[-1].values.max())
        (50, (30, 2), 9.0)
    """

    iteration: int
    evaluations: int
    members: Array
    _problem: Problem = field(repr=False)

    @property
    def values(self) -> Array:
        """Each member's objective, computed now and outside the budget."""
        return np.array([self._problem.value(member) for member in self.members])

    @property
    def spread(self) -> float:
        """The mean share of a member's items that another lacks: 0 once all are the same."""
        size, k = self.members.shape
        holders = np.unique(self.members, return_counts=True)[1]
        return float(holders @ (size - holders) / (k * size * max(size - 1, 1)))


class Watcher:
    """The callback behind `Run.show_population`. It follows one search at a time."""

    def __init__(
        self, watch: Callable[[Population], object], problem: Problem, budget: SearchBudget
    ) -> None:
        if not callable(watch):
            raise ValueError(f"watch must be a function of a Population, not {watch!r}")
        stop_interpreting()  # a search that starts again compiled would show everything twice
        self.watch, self.problem, self.budget = watch, problem, budget
        self.calls: list[CompiledCall] = []
        self.error: BaseException | None = None
        self._callback = Callback(self._show)
        self.address = ctypes.cast(self._callback, ctypes.c_void_p).value or 0

    def follow(self, call: CompiledCall, solver: BaseSolver) -> None:
        if type(call.search).current_members is Search.current_members:
            raise ValueError(
                f"the solver {solver} has no population to watch;"
                " tdi-pso, genetic, nsga2 and memetic have one"
            )
        self.calls.append(call)

    def _show(self) -> int:
        if self.error is None:
            try:
                self.watch(self._population())
            except BaseException as error:  # it cannot pass through compiled code, so keep it
                self.error = error
                self.budget.stop()
        return 0

    def _population(self) -> Population:
        items = np.sort(self.calls[-1].search.current_members(), axis=1)
        return Population(
            iteration=sum(call.run.iterations() for call in self.calls),
            evaluations=sum(call.run.evaluations() for call in self.calls),
            members=self.problem.candidates[items],
            _problem=self.problem,
        )
