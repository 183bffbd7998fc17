"""SciPy's MILP solver, for variables from 0 to 1."""

from typing import Any

from ..compiling.arrays import Array

_SOLVED, _INFEASIBLE = 0, 2


def cheapest_choice(costs: Array, if_unfinished: str, **model: Any) -> Array | None:
    """Flags for the variables that are set, or None if there is no solution.

    `model` is the rest of `scipy.optimize.milp`'s arguments, and `if_unfinished` the error's text.
    """
    from scipy.optimize import milp

    solution = milp(costs, **model)
    if solution.status == _INFEASIBLE:
        return None
    if solution.status != _SOLVED or solution.x is None:
        raise ValueError(if_unfinished)
    return solution.x > 0.5
