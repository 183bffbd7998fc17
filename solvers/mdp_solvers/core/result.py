"""What a search found."""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from mdp_problems.compiling.arrays import Array
from mdp_problems.constraints.rule import Relaxation
from mdp_problems.ranking.explaining import Explainer
from mdp_problems.ranking.request import RequestedList


class Improvement(NamedTuple):
    """A step in a result's history.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2)
        >>> mdp.solve(problem).history[-1].value
        9.0
    """

    seconds: float
    iteration: int
    value: float


# When the search started, and for each round: the iterations and evaluations before it, and its
# `Run.history`.
Log = tuple[float, list[tuple[int, int, Array]]]


@dataclass(slots=True, eq=False)
class Result:
    """The best subset found.

    Attributes:
        selected: Positions in the input: best first for re-ranking, otherwise ascending.
        value: Its objective, recomputed from scratch.
        bound: A value that no subset betters; infinite if the solver proves none.
        seconds: The time spent on constraints, the search and the order, without compiling.
        evaluations: The subsets and moves that were priced; None if the solver does not count.
        lower_is_better: Whether the problem is minimised.
        complete: False if the budget ran out before the solver had a subset, or had put it in
            order. `selected` is then its picks so far, made up with other items.
        relaxed: A `Relaxation` for each rule of a re-ranked list that gave way.

    Example:
        >>> import mdp
        >>> result = mdp.solve(mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2))
        >>> result.selected, result.value, result.optimal
        (array([0, 3]), 9.0, True)
    """

    selected: Array
    value: float
    bound: float
    seconds: float
    iterations: int
    solver: str
    _log: Log
    complete: bool = True
    evaluations: int | None = 0
    lower_is_better: bool = False
    _runners_up: tuple[tuple[Array, float], ...] = ()
    relaxed: list[Relaxation] = field(default_factory=list)
    _explainer: Explainer | None = None

    @property
    def optimal(self) -> bool:
        """Whether it is proved that no subset is better."""
        return self.bound == self.value

    @property
    def best_subsets(self) -> list[tuple[Array, float]]:
        """Up to `keep` distinct subsets that the search met, with their values, the best first."""
        return [(self.selected, self.value), *self._runners_up]

    @property
    def history(self) -> list[Improvement]:
        """The improvements in order, the last being to `value`. Long ones are thinned."""
        return [Improvement(*step[:3]) for step in self._steps()]

    @property
    def history_evaluations(self) -> list[int]:
        """The evaluations that had been made at each step of `history`."""
        return [step[3] for step in self._steps()]

    def explain(self) -> Any:
        """For a re-ranked list, the table of `Page.explain`. Its items are positions."""
        if self._explainer is None:
            raise ValueError("only the result of re-ranking one list can be explained")
        return self._explainer()

    def tell_of(self, one: RequestedList) -> None:
        """Add what only a re-ranked list has."""
        self.relaxed = one.relaxed_in(self.selected)
        self._explainer = Explainer(partial(one.explanation, self.selected.copy(), int))

    def count_earlier(self, seconds: float) -> None:
        """Add the time of a phase before the search."""
        self.seconds += seconds
        self._log = self._log[0] - seconds, self._log[1]

    def _steps(self) -> list[tuple[float, int, float, int]]:
        sign = -1 if self.lower_is_better else 1  # the log has the states' values
        started, rounds = self._log
        events = sorted(
            (clock - started, iterations + int(iteration), value, priced + int(count))
            for iterations, priced, rows in rounds
            for clock, iteration, value, count in rows.tolist()
        )
        steps, record = [], -math.inf
        for seconds, iteration, value, count in events:
            if record < min(value, sign * self.value):
                steps.append((seconds, iteration, sign * value, count))
                record = value
        at_the_end = self.seconds, self.iterations, self.value, self.evaluations or 0
        seconds, iteration, _, count = steps.pop() if steps else at_the_end
        return [*steps, (seconds, iteration, self.value, count)]

    def __repr__(self) -> str:
        proof = "optimal" if self.optimal else f"bound={self.bound:.10g}"
        proof += "" if self.complete else ", incomplete"
        return (
            f"Result(selected={self.selected.tolist()}, value={self.value:.10g}, {proof},"
            f" solver={self.solver!r}, iterations={self.iterations},"
            f" evaluations={self.evaluations}, seconds={self.seconds:.3g})"
        )


class IncompleteWarning(UserWarning):
    """The budget was too small for a result that the solver chose. See `Result.complete`.

    Example:
        >>> import warnings, mdp
        >>> with warnings.catch_warnings(action="error", category=mdp.IncompleteWarning):
        ...     mdp.solve(mdp.MaxSum.from_vectors([0, 1, 5], 2), seconds=10).complete
        True
    """


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a search. `result` is the best found until then.

    Example:
        >>> import mdp
        >>> try:
        ...     result = mdp.solve(mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2), seconds=3600)
        ... except mdp.Interrupted as interruption:
        ...     result = interruption.result
        >>> result.value
        9.0
    """

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result


def relative_gap(value: Any, reference: float, lower_is_better: bool = False) -> Any:
    """How far values fall short of a reference, as a share of it; or, if it is 0, in full."""
    shortfall = value - reference if lower_is_better else reference - value
    return shortfall / (abs(reference) or 1)
