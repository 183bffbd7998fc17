"""Solvers by name."""

from pathlib import Path
from typing import Any

from mdp_problems.core import plugins

from .auto import Auto
from .core.solver import Adopted, BaseSolver
from .core.tuned_file import read_tuned
from .exact import Exact
from .heuristics.annealing import Annealing
from .heuristics.drop_add import DropAdd
from .heuristics.genetic import Genetic
from .heuristics.grasp import Grasp
from .heuristics.greedy import Greedy
from .heuristics.kennard_stone import KennardStone
from .heuristics.memetic import Memetic
from .heuristics.mmr import Mmr
from .heuristics.nsga2 import Nsga2
from .heuristics.sweep import Sweep
from .heuristics.tabu import Tabu
from .heuristics.tdi_pso import TdiPso
from .heuristics.vns import Vns

SOLVERS = {
    solver.name: solver
    for solver in (
        Auto(),
        TdiPso(),
        Grasp(),
        Tabu(),
        Memetic(),
        Annealing(),
        Vns(),
        DropAdd(),
        Sweep(),
        Genetic(),
        Nsga2(),
        Greedy(),
        KennardStone(),
        Mmr(),
        Exact(),
    )
}


def as_solver(solver: Any) -> BaseSolver:
    """From a name, a tuned `.json` file, a solver, its class, or any object with `search`."""
    if type(solver) is str and solver in SOLVERS:
        return SOLVERS[solver]
    if isinstance(solver, BaseSolver):
        return solver
    if isinstance(solver, Path) or (isinstance(solver, str) and solver.endswith(".json")):
        return read_tuned(
            Path(solver), lambda name: as_solver(plugins.find("solver", name, SOLVERS))
        )
    found = plugins.find("solver", solver, SOLVERS) if isinstance(solver, str) else solver
    found = found() if isinstance(found, type) else found
    if isinstance(found, BaseSolver):
        return found
    if not hasattr(found, "search"):
        raise ValueError(f"a solver is a name or has a search method; got {solver!r}")
    return Adopted(found)
