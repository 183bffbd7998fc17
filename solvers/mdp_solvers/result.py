"""What a search found."""

from dataclasses import dataclass
from typing import NamedTuple

from mdp_problems.arrays import Array


class Improvement(NamedTuple):
    seconds: float
    iteration: int
    value: float


@dataclass(slots=True, eq=False)
class Result:
    """The best subset found.

    Attributes:
        selected: Positions in the input: best first for re-ranking, otherwise ascending.
        value: Its objective, recomputed from scratch.
        bound: A value that no subset exceeds; infinite if the solver proves none.
        seconds: The time spent searching, without compiling.
        history: The improvements in order, the last being this subset.
    """

    selected: Array
    value: float
    bound: float
    seconds: float
    iterations: int
    history: list[Improvement]
    solver: str

    @property
    def optimal(self) -> bool:
        """Whether it is proved that no subset is better."""
        return self.bound <= self.value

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
