"""The solver contract."""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from typing import Any, ClassVar

import numpy as np
import numpy.typing as npt

from mdp_problems.compiling.arrays import Array
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.problem import Problem, evaluate, positions
from mdp_problems.ranking.objective import ObjectiveOptions

from .effort import affordable
from .run import UNLIMITED, Run
from .space import Range

_ENDED = object()
_UNPRICED: tuple[list[int], float] = [], -np.inf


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
    takes_free_size: ClassVar[bool] = False  # in a `FreeSubset`; a plain `Solver` cannot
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

    def chosen_for(self, problem: Problem) -> BaseSolver:
        """The solver that does the work."""
        return self

    def checked_for(self, problem: Problem) -> BaseSolver:
        """The solver that does the work, or a ValueError if it would ignore the constraints."""
        solver = self.chosen_for(problem)
        if problem.constraints and not solver.honours_constraints:
            raise ValueError(f"the solver {solver} does not take constraints; auto does")
        if problem.min_k is not None and (isinstance(solver, Solver) or not solver.takes_free_size):
            raise ValueError(
                f"the solver {solver} needs a fixed k, but the size of {problem} is free; auto,"
                " greedy, grasp, tabu, annealing, vns and memetic take that,"
                " and sweep with a radius"
            )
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

        Each call of `problem.value` is an evaluation, and so is an iteration without any. A
        subset that it prices can be the result even if it is never yielded.
        With `takes_initial`, the caller's starts come as `initial=`: rows of positions, best first.
        """

    def prepare(self, problem: Problem, state: State) -> Search:
        return _Interpreted(self.search, problem)


class Adopted(Solver):
    """Any object with a `search` method, as a Solver."""

    def __init__(self, original: Any) -> None:
        self.original = original

    def search(self, problem: Problem, rng: np.random.Generator) -> Iterator[npt.ArrayLike]:
        proposals: Iterator[npt.ArrayLike] = self.original.search(problem, rng)
        return proposals

    def __str__(self) -> str:
        return type(self.original).__name__


class _Interpreted(Search):
    def __init__(self, propose: Callable[..., Iterator[npt.ArrayLike]], problem: Problem) -> None:
        self.propose, self.problem = propose, problem

    def search(self, state: State, subset: Subset, run: Run) -> None:
        problem = copy(self.problem)
        prices = _Prices(self.problem, state, subset, run)
        vars(problem)["value"] = prices.value
        starts = {"initial": problem.candidates[run.initial]} if len(run.initial) else {}
        with suppress(BudgetSpent):
            proposals = self.propose(problem, np.random.default_rng(int(run.seed)), **starts)
            if not isinstance(proposals, Iterator):
                raise ValueError(
                    "a solver's search must yield its subsets, but it returned"
                    f" {reprlib.repr(proposals)}; write yield in place of return"
                )
            while not run.exhausted() and (before := prices.total) < prices.limit:
                if (proposal := next(proposals, _ENDED)) is _ENDED:
                    break
                if proposal is None:
                    raise ValueError(
                        "the solver yielded None in place of a subset; a call that works in place,"
                        " such as rng.shuffle, returns None"
                    )
                run.next_iteration()
                if prices.total == before:
                    prices.total += 1
                prices.offer(proposal)
        prices.offer_record()
        run.afford(prices.total - run.evaluations())


class BudgetSpent(BaseException):
    """Ends a plug-in's loop. Like `GeneratorExit`, it passes `except Exception`."""


class _Prices:
    """Counts what a plain solver prices, and passes the best of it on to the run.

    It keeps Python numbers, since the run's arrays are slow to reach from Python.
    """

    def __init__(self, problem: Problem, state: State, subset: Subset, run: Run) -> None:
        self.price, self.is_lower, self.k = problem.value, problem.lower_is_better, subset.k
        self.state, self.subset, self.run = state, subset, run
        self.item_at = problem.items_by_position()
        self.total, self.limit = run.evaluations(), run.evaluation_limit()
        self.record = -np.inf  # the best permitted subset's value, signed to be maximised
        self.unoffered: tuple[Array, int] | None = None  # that subset, and the evaluations by then
        # The subsets that a solver is likely to yield, so that they need no second evaluation: the
        # latest that it priced, this iteration's best, and the one that it yielded before.
        self.latest = self.leading = self.yielded = _UNPRICED

    def value(self, selected: Any) -> float:
        if self.total >= self.limit:
            raise BudgetSpent
        self.total += 1
        value = self.price(selected)
        if len(selected) == self.k:
            score = -float(value) if self.is_lower else float(value)
            members = selected.tolist() if type(selected) is np.ndarray else list(selected)
            self.latest = members, score
            if score > self.leading[1]:
                self.leading = self.latest
            if score > self.record:
                with suppress(ValueError):  # a solver may price what is no subset
                    self.note(self.item_at[positions(members, len(self.item_at))], score)
        return value

    def note(self, items: Array, score: float) -> None:
        if self.permits(items):
            self.record, self.unoffered = score, (items, self.total)

    def permits(self, items: Array) -> bool:
        return bool((items >= 0).all() and self.subset.rules.permits(items))

    def offer_record(self) -> None:
        if self.unoffered:
            (items, count), self.unoffered = self.unoffered, None
            self.run.afford(count - self.run.evaluations())  # so that the history shows this count
            self.run.offer(items, self.record)

    def offer(self, proposal: Any) -> None:
        selected = positions(proposal, len(self.item_at))
        if len(selected) != self.k:
            raise ValueError(f"the solver proposed {len(selected)} items, but k is {self.k}")
        self.offer_record()
        if self.permits(items := self.item_at[selected]):
            members = selected.tolist()
            score = self.score_of(members, items)
            self.yielded = members, score
            if score > self.record:
                self.record = score
                self.run.afford(self.total - self.run.evaluations())
            self.run.offer(items, score)
        self.latest = self.leading = _UNPRICED

    def score_of(self, members: list[int], items: Array) -> float:
        wanted = set(members)
        for known, score in self.latest, self.yielded, self.leading:
            if known and wanted.issuperset(known) and len(set(known)) == self.k:
                return score
        return float(evaluate(self.state, items))
