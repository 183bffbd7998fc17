"""The solver contract."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from typing import Any, ClassVar

import numpy as np
import numpy.typing as npt

from mdp_problems.compiling.arrays import Array
from mdp_problems.core.problem import Problem, evaluate, positions
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.reranking.objective import ObjectiveOptions

from .effort import affordable
from .run import UNLIMITED, Run
from .space import Range


class Search:
    """An algorithm with its workspace. Decorated with `compiled`, it runs in Numba.

    Example:
        >>> import mdp
        >>> class FirstItems(mdp.Search):
        ...     def search(self, state, subset, run):
        ...         subset.clear(state)
        ...         for item in range(subset.k):
        ...             subset.add(state, item)
        ...         run.consider(state, subset)
        >>> class First(mdp.BaseSolver):
        ...     def prepare(self, problem, state):
        ...         return FirstItems()
        >>> mdp.solve(mdp.MaxSum.from_vectors([0, 1, 5], 2), First()).selected
        array([0, 1])
    """

    def search(self, state: State, subset: Subset, run: Run) -> None:
        """Look for `subset.k` of `subset.n` items, offering them to `run` until it is exhausted.

        One search may serve many lists in turn, none larger than the one it was prepared for.
        """
        raise NotImplementedError

    def guide(self, state: State) -> State:
        """The state whose gains put the result in a diverse order."""
        return state

    def current_members(self) -> Array:
        """A row of items for each member of a population. It is called from Python, while the
        search waits in `run.show_population`."""
        raise NotImplementedError


class BaseSolver(ABC):
    """A solver is its parameters. To write a compiled one, define `prepare`.

    Example:
        >>> import mdp
        >>> class LongTabu(mdp.BaseSolver):
        ...     def prepare(self, problem, state):
        ...         return mdp.Tabu(tenure=30).prepare(problem, state)
        >>> mdp.solve(mdp.MaxSum.from_vectors([0, 1, 5], 2), LongTabu(), iterations=9).value
        5.0
    """

    name: ClassVar[str] = ""
    honours_constraints: ClassVar[bool] = False
    counts_evaluations: ClassVar[bool] = False  # through `Run.afford`
    takes_initial: ClassVar[bool] = False  # from `Run.initial`
    picks_in_diverse_order: ClassVar[bool] = False  # so that `order="diverse"` needs no more work
    space: ClassVar[dict[str, Range]] = {}  # the dataclass fields that `tune` may change

    @abstractmethod
    def prepare(self, problem: Problem, state: State) -> Search:
        """A fresh search with room for `problem`, or a ValueError if it is of the wrong kind."""

    def state_for(self, problem: Problem) -> State:
        return problem.state()

    def default_iterations(self, problem: Problem) -> int:
        """The budget when the caller limits neither time nor iterations."""
        return max(1, min(1000, affordable(problem.value_cost)))

    def round_length(self, problem: Problem) -> int | None:
        """After how many iterations a fresh start is as good as going on, so threads can share.

        None means that a second search could add nothing.
        """
        return UNLIMITED

    def objective_given(self, given: ObjectiveOptions) -> ObjectiveOptions:
        """The re-ranking objective that a caller's options mean. A tuned file brings its own."""
        return given

    def chosen_for(self, problem: Problem) -> "BaseSolver":
        """The solver that does the work."""
        return self

    def checked_for(self, problem: Problem) -> "BaseSolver":
        """That solver, unless it would ignore the problem's constraints."""
        solver = self.chosen_for(problem)
        if problem.constraints and not solver.honours_constraints:
            raise ValueError(f"the solver {solver} does not take constraints; auto does")
        return solver

    def __str__(self) -> str:
        return self.name or type(self).__name__


class Solver(BaseSolver):
    """A solver in plain Python: define `search`.

    Example:
        >>> import mdp
        >>> class Ends(mdp.Solver):
        ...     def search(self, problem, rng):
        ...         yield [0, problem.n - 1]
        >>> mdp.solve(mdp.MaxSum.from_vectors([0, 1, 5], 2), Ends()).value
        5.0
    """

    counts_evaluations = True

    @abstractmethod
    def search(self, problem: Problem, rng: np.random.Generator) -> Iterator[npt.ArrayLike]:
        """Yield k of `problem.candidates` for each iteration. The best is kept for you.

        Each call of `problem.value` is an evaluation, and so is an iteration without any.
        With `takes_initial`, the caller's starts come as `initial=`: rows of positions, best first.
        """

    def prepare(self, problem: Problem, state: State) -> Search:
        return _Interpreted(self.search, problem)


class Adopted(Solver):
    """Any object with a `search` method, as a Solver."""

    def __init__(self, original: Any) -> None:
        self.original = original

    def search(self, problem: Problem, rng: np.random.Generator) -> Iterator[npt.ArrayLike]:
        yield from self.original.search(problem, rng)

    def __str__(self) -> str:
        return type(self.original).__name__


class _Interpreted(Search):
    def __init__(self, propose: Callable[..., Iterator[npt.ArrayLike]], problem: Problem) -> None:
        self.propose, self.problem = propose, problem

    def search(self, state: State, subset: Subset, run: Run) -> None:
        problem, item_at = copy(self.problem), self.problem.items_by_position()
        counted = vars(problem)["value"] = _CountedValue(self.problem.value, run)
        starts = {"initial": problem.candidates[run.initial]} if len(run.initial) else {}
        record = -np.inf
        with suppress(BudgetSpent):
            proposals = self.propose(problem, np.random.default_rng(int(run.seed)), **starts)
            while not run.exhausted() and (before := counted.total) < counted.limit:
                if (proposal := next(proposals, None)) is None:
                    break
                run.next_iteration()
                if counted.total == before:
                    counted.total += 1
                items: Array = item_at[positions(proposal, problem.n)]
                if len(items) != subset.k:
                    raise ValueError(f"the solver proposed {len(items)} items, but k is {subset.k}")
                if (items >= 0).all() and subset.rules.permits(items):
                    if (value := evaluate(state, items)) > record:  # which the history will show
                        run.afford(counted.total - run.evaluations())
                        record = value
                    run.offer(items, value)
        run.afford(counted.total - run.evaluations())


class BudgetSpent(BaseException):
    """Ends a loop that is not ours. Like `GeneratorExit`, it passes `except Exception`."""


class _CountedValue:
    """It counts in a Python number, since the run's arrays are slow to reach from Python."""

    def __init__(self, value: Callable[[Array], float], run: Run) -> None:
        self.value, self.total, self.limit = value, run.evaluations(), run.evaluation_limit()

    def __call__(self, selected: Array) -> float:
        if self.total >= self.limit:
            raise BudgetSpent
        self.total += 1
        return self.value(selected)
