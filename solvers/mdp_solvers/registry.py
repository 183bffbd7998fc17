"""Solvers by name."""

from typing import Any

from mdp_problems import plugins

from .auto import Auto
from .exact import Exact
from .grasp import Grasp
from .greedy import Greedy
from .memetic import Memetic
from .solver import Adopted, BaseSolver
from .tabu import Tabu
from .tdi_pso import TdiPso

SOLVERS = {
    solver.name: solver
    for solver in (Auto(), TdiPso(), Grasp(), Tabu(), Memetic(), Greedy(), Exact())
}


def as_solver(solver: Any) -> BaseSolver:
    """From a name, a solver, its class, or any object with a `search` method."""
    found = plugins.find("solver", solver, SOLVERS) if isinstance(solver, str) else solver
    found = found() if isinstance(found, type) else found
    if isinstance(found, BaseSolver):
        return found
    if not hasattr(found, "search"):
        raise ValueError(f"a solver is a name or has a search method; got {solver!r}")
    return Adopted(found)
