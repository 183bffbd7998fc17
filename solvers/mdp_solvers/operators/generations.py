"""The base of the solvers that breed whole generations from a main loop in Python."""

from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any, ClassVar

import numpy as np

from mdp_problems.checks import number
from mdp_problems.compiling import Kernel, allocate
from mdp_problems.compiling.arrays import Array, copy
from mdp_problems.compiling.rng import Random
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.problem import Problem
from mdp_problems.ranking.lists import ListState, objectives

from ..core.run import Run
from ..core.solver import BaseSolver, BudgetSpent, Search
from ..core.space import Between, Range
from .crossover import Breeder


class Generational(BaseSolver):
    """A solver whose iteration is a generation. A library selects, and our kernels do the rest."""

    mutation: float  # each subclass places this field among its own parameters

    counts_evaluations = takes_initial = True
    library: ClassVar[str]  # the module that `drive` needs
    space: ClassVar[dict[str, Range]] = {"mutation": Between(0.0, 0.9)}

    def __post_init__(self) -> None:
        number("mutation", self.mutation, 0, 1)

    @abstractmethod
    def drive(self, search: Any) -> None:
        """Run the algorithm until it ends, or until the search raises `BudgetSpent`."""


class Generations(Search):
    """Breeds, values and counts the generations for a solver's `drive`.

    A generation is an array with a subset in each row, whose items are in ascending order.
    """

    def __init__(self, solver: Generational, problem: Problem, state: State) -> None:
        self.solver, k = solver, problem.k
        self.members: Callable[[], Any] = lambda: [range(k)]  # until `drive` says where they are
        self.breeder = allocate(Breeder, n=problem.n, twice_k=2 * k)
        # Import and compile now, so that neither counts against a time limit.
        import_module(solver.library)
        subset, nobody = problem.subset(), np.empty((0, k), np.int64)
        random = Random(np.zeros(1, np.uint64))
        _list_contenders.version_for(state, subset, subset.items)
        _breed.version_for(self.breeder, nobody, nobody, subset.items, 0.0, random, nobody)
        _evaluate.version_for(state, subset, nobody, np.empty(0))
        if isinstance(state, ListState):
            objectives(state, subset, nobody)

    def search(self, state: State, subset: Subset, run: Run) -> None:
        self.state, self.subset, self.run = state, subset, run
        allowed = np.empty(subset.n, np.int64)
        self.allowed = allowed[: _list_contenders(state, subset, allowed)]
        self.rng = np.random.default_rng(run.seed)
        self.random = Random(self.rng.integers(2**63, size=1, dtype=np.uint64))
        with suppress(BudgetSpent):
            self.solver.drive(self)

    def current_members(self) -> Array:
        return np.asarray(self.members())

    def end_generation(self, is_last: bool = False) -> None:
        """Show the population to any watcher, and raise `BudgetSpent` if no other may follow."""
        self.run.show_population()
        if is_last or not (self.evaluations_left() and self.run.next_iteration()):
            raise BudgetSpent

    def founders(self, count: int) -> Array:
        """The caller's starts, the first k items, and random subsets."""
        k = self.subset.k
        drawn = [self.rng.choice(self.allowed, k, replace=False) for _ in range(count - 1)]
        return np.sort([*self.run.initial, np.arange(k), *drawn][:count], axis=1)

    def children(self, mothers: Array, fathers: Array, mutates: bool = True) -> Array:
        children, mutation = np.empty_like(mothers), float(self.solver.mutation) * mutates
        _breed(self.breeder, mothers, fathers, self.allowed, mutation, self.random, children)
        return np.sort(children, axis=1)

    def evaluations_left(self) -> int:
        return max(self.run.evaluation_limit() - self.run.evaluations(), 0)

    def afford(self, generation: Array) -> Array:
        """Count as many of the first subsets as the budget has evaluations for, and return them."""
        generation = generation[: self.evaluations_left()]
        self.run.afford(len(generation))
        return generation

    def offer(self, generation: Array, values: Array) -> None:
        best_first = np.argsort(-values, kind="stable")
        for index in best_first if self.run.shortlist.is_kept() else best_first[:1]:
            self.run.offer(generation[index], values[index])

    def values(self, generation: Array) -> Array:
        """The value of each subset, or minus infinity if time ran out before its turn."""
        values = np.full(len(generation), -np.inf)
        _evaluate(self.state, self.subset, generation, values)
        return values


@Kernel
def _list_contenders(state: State, subset: Subset, target: Array) -> int:
    subset.clear(state)
    copy(state.contenders(subset), target)
    return len(state.contenders(subset))


@Kernel
def _breed(
    breeder: Breeder,
    mothers: Array,
    fathers: Array,
    allowed: Array,
    mutation: float,
    random: Random,
    children: Array,
) -> None:
    for index in range(len(children)):
        breeder.cross(mothers[index], fathers[index], random)
        copy(breeder.child[: children.shape[1]], children[index])
        for _ in range(children.shape[1]):
            if random.uniform() >= mutation:
                break
            breeder.mutate(children[index], allowed, random)


@Kernel
def _evaluate(state: State, subset: Subset, generation: Array, values: Array) -> None:
    for index in range(len(generation)):
        if not subset.is_interrupted():
            values[index] = state.checked_value(generation[index])
