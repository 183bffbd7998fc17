"""The subsets that a caller gives a search to start from."""

from typing import Any, NamedTuple

import numpy as np

from mdp_problems.compiling.arrays import Array, for_kernel
from mdp_problems.core.constraint_state import NO_ITEM
from mdp_problems.problem import Problem, positions

from ..core.result import Result
from ..core.run import NO_STARTS
from ..core.solver import BaseSolver
from .best_few import best_first


class Starts(NamedTuple):
    items: Array  # a row for each, the best first
    best_value: float  # signed so that higher is better

    @property
    def subsets(self) -> list[Array]:
        return [row[row != NO_ITEM] for row in self.items]


NONE_GIVEN = Starts(NO_STARTS, -np.inf)


def checked_starts(initial: Any, problem: Problem, solver: BaseSolver) -> Starts:
    """From a subset of positions or a `Result`, or from several of either."""
    if not solver.takes_initial:
        raise ValueError(
            f"the solver {solver} takes no initial subset; auto does, as does any solver whose"
            " class sets takes_initial = True"
        )
    subsets = _listed(initial)
    names = ["initial"] if len(subsets) == 1 else [f"initial[{i}]" for i in range(len(subsets))]
    rows = [_items(*named, problem) for named in zip(names, subsets, strict=True)]
    items, values = zip(*best_first(problem, rows), strict=True)
    padded = [np.pad(own, (0, problem.k - len(own)), constant_values=NO_ITEM) for own in items]
    return Starts(for_kernel(padded, np.int64), values[0])


def _listed(initial: Any) -> list[Any]:
    if isinstance(initial, Result):
        return [initial.selected]
    if not _is_collection(initial):
        raise ValueError(f"initial must be a subset of positions, or several; got {initial!r}")
    entries = list(np.asarray(initial) if hasattr(initial, "__array__") else initial)
    entries = [entry.selected if isinstance(entry, Result) else entry for entry in entries]
    return entries if entries and all(map(_is_collection, entries)) else [entries]


def _is_collection(value: Any) -> bool:
    return np.iterable(value) and not isinstance(value, str)


def _items(name: str, subset: Any, problem: Problem) -> Array:
    subset = [item.item() if isinstance(item, np.generic) else item for item in subset]
    if problem.min_k is None and len(subset) != problem.k:
        raise ValueError(f"{name} has {len(subset)} items, but k is {problem.k}")
    try:
        selected = positions(subset, problem.n)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    items: Array = problem.items_by_position()[selected]
    if (items < 0).any():
        raise ValueError(f"{name} has position {selected[items < 0][0]}, which is not a candidate")
    if not problem.permits(selected):
        rules = "pins, exclusions or quotas" if problem.min_k is None else "radius, size or rules"
        raise ValueError(f"{name} breaks the problem's {rules}")
    return items
