"""A tuned solver and λ, as a file."""

import dataclasses
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mdp_problems.compiling.checks import one_of
from mdp_problems.core.problem import Problem
from mdp_problems.core.state import State

from .solver import BaseSolver, Search

_FORMAT = 1


@dataclasses.dataclass(frozen=True)
class TunedSolver(BaseSolver):
    solver: BaseSolver
    diversity: float | None = None

    def chosen_for(self, problem: Problem) -> BaseSolver:
        return self.solver.chosen_for(problem)

    def prepare(self, problem: Problem, state: State) -> Search:
        return self.chosen_for(problem).prepare(problem, state)

    def __str__(self) -> str:
        return f"tuned {self.solver}"

    def to_json(self, name: str) -> str:
        """`name` is what the solver's kind is found by."""
        content = {
            "solver": name,
            "parameters": parameters_of(self.solver),
            "diversity": self.diversity,
        }
        return json.dumps({"format": _FORMAT, **content}, indent=2) + "\n"


def read_tuned(path: Path, by_name: Callable[[str], BaseSolver]) -> TunedSolver:
    try:
        content = json.loads(path.read_bytes())
        if content["format"] != _FORMAT:
            raise ValueError(f"its format is {content['format']}, which needs a newer mdp")
        solver = with_parameters(by_name(content["solver"]), content["parameters"])
        return TunedSolver(solver, content["diversity"])
    except (KeyError, TypeError) as error:
        raise ValueError(f"{path} is not a file that `tune` saved: {error!r}") from None
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot use the setting {path}: {error}") from None


def parameters_of(solver: Any) -> dict[str, Any]:
    fields = dataclasses.fields(solver) if dataclasses.is_dataclass(solver) else ()
    return {field.name: getattr(solver, field.name) for field in fields}


def with_parameters(solver: Any, given: dict[str, Any]) -> BaseSolver:
    known = parameters_of(solver)
    for name in given:
        if not known:
            raise ValueError(f"the solver {solver} has no parameters")
        one_of(f"parameter of {solver}", name, known)
    values = {name: tuple(x) if isinstance(x, list) else x for name, x in given.items()}
    changed: BaseSolver = dataclasses.replace(solver, **values) if values else solver
    return changed
