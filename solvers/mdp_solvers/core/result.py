"""What a search found."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from mdp_problems.compiling.arrays import Array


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


class Log(NamedTuple):
    """Improvements as the kernels wrote them."""

    started: float
    rounds: list[tuple[int, Array]]  # the iterations before each, and its `Run.history`


@dataclass(slots=True, eq=False)
class Result:
    """The best subset found.

    Attributes:
        selected: Positions in the input: best first for re-ranking, otherwise ascending.
        value: Its objective, recomputed from scratch.
        bound: A value that no subset exceeds; infinite if the solver proves none.
        seconds: The time spent searching, without compiling.
        complete: False if the time ran out before the solver had a subset, or had put it in
            order. `selected` is then its picks so far, made up with other items.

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

    @property
    def optimal(self) -> bool:
        """Whether it is proved that no subset is better."""
        return self.bound <= self.value

    @property
    def history(self) -> list[Improvement]:
        """The improvements in order, the last being to `value`. Long ones are thinned."""
        events = sorted(
            Improvement(clock - self._log.started, before + int(iteration), value)
            for before, rows in self._log.rounds
            for clock, iteration, value in rows.tolist()
        )
        history: list[Improvement] = []
        for event in events:
            if not history or history[-1].value < min(event.value, self.value):
                history.append(event)
        last = history.pop() if history else Improvement(self.seconds, self.iterations, 0.0)
        return [*history, last._replace(value=self.value)]

    def __repr__(self) -> str:
        proof = "optimal" if self.optimal else f"bound={self.bound:.10g}"
        proof += "" if self.complete else ", incomplete"
        return (
            f"Result(selected={self.selected.tolist()}, value={self.value:.10g}, {proof},"
            f" solver={self.solver!r}, iterations={self.iterations}, seconds={self.seconds:.3g})"
        )


class IncompleteWarning(UserWarning):
    """The time limit was too short for a result that the solver chose. See `Result.complete`.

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


def relative_gap(value: Any, reference: float) -> Any:
    """How far values fall short of a reference, as a share of it; or, if it is 0, in full."""
    return (reference - value) / (abs(reference) or 1)
