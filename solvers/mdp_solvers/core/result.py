"""What a search found."""

from dataclasses import dataclass
from typing import NamedTuple

from mdp_problems.compiling.arrays import Array


class Improvement(NamedTuple):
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
    """

    selected: Array
    value: float
    bound: float
    seconds: float
    iterations: int
    solver: str
    _log: Log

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
        return (
            f"Result(selected={self.selected.tolist()}, value={self.value:.10g}, {proof},"
            f" solver={self.solver!r}, iterations={self.iterations}, seconds={self.seconds:.3g})"
        )


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a search. `result` is the best found until then."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result
