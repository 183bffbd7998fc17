"""A tuned solver with the objective that it was tuned for, as a file."""

import dataclasses
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mdp_problems.compiling.checks import one_of
from mdp_problems.core.problem import Problem
from mdp_problems.core.state import State
from mdp_problems.reranking.batch import RerankingBatch
from mdp_problems.reranking.objective import PAPERS_OBJECTIVE, ObjectiveOptions, measure_name

from .solver import BaseSolver, Search

_FORMAT = 2
_BINDING = "measure", "relevance", "n_categories", "metric"


@dataclasses.dataclass(frozen=True)
class TunedSolver(BaseSolver):
    solver: BaseSolver
    objective: ObjectiveOptions
    is_binding: bool = True  # format 1 did not record its objective, so a caller may know better
    has_own_measure: bool = False  # a class of the user's, of which only the name is kept

    def objective_given(self, given: ObjectiveOptions) -> ObjectiveOptions:
        if self.has_own_measure and given.measure is None:
            raise ValueError(
                f"the solver was tuned for your measure {self.objective.measure};"
                " pass it as measure="
            )
        if given.measure is not None:
            self._require("measure", measure_name(given.measure))
        for name in _BINDING[1:]:
            self._require(name, getattr(given, name))
        return given.filled_from(self.objective)

    def _require(self, name: str, value: Any) -> None:
        tuned = getattr(self.objective, name)
        if self.is_binding and None not in (tuned, value) and value != tuned:
            raise ValueError(f"the solver was tuned for {name}={tuned!r}, not {value!r}")

    def chosen_for(self, problem: Problem) -> BaseSolver:
        if isinstance(problem, RerankingBatch):
            self.objective_given(problem.objective.options)
        return self.solver.chosen_for(problem)

    def prepare(self, problem: Problem, state: State) -> Search:
        return self.chosen_for(problem).prepare(problem, state)

    def __str__(self) -> str:
        return f"tuned {self.solver}"


def tuned_json(name: str, solver: BaseSolver, objective: ObjectiveOptions) -> str:
    """`name` is what the solver's kind is found by."""
    recorded = {option: getattr(objective, option) for option in _BINDING}
    if objective.measure is not None:
        recorded["measure"] = measure_name(objective.measure)
    content = {
        "format": _FORMAT,
        "solver": name,
        "parameters": parameters_of(solver),
        "diversity": objective.diversity,
        "objective": recorded,
        "has_own_measure": callable(objective.measure),
    }
    return json.dumps(content, indent=2, default=lambda number: number.item()) + "\n"


def read_tuned(path: Path, by_name: Callable[[str], BaseSolver]) -> TunedSolver:
    try:
        content = json.loads(path.read_bytes())
        if content["format"] not in (1, _FORMAT):
            raise ValueError(f"its format is {content['format']}, which needs a newer mdp")
        solver = with_parameters(by_name(content["solver"]), content["parameters"])
        diversity = content["diversity"]
        if content["format"] == 1:
            return TunedSolver(solver, PAPERS_OBJECTIVE._replace(diversity=diversity), False)
        objective = ObjectiveOptions(diversity, **content["objective"])
        return TunedSolver(solver, objective, has_own_measure=content["has_own_measure"])
    except (KeyError, TypeError) as error:
        raise ValueError(f"{path} is not a file that `tune` saved: {error!r}") from None
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot use the setting {path}: {error}") from None


def parameters_of(solver: Any) -> dict[str, Any]:
    fields = dataclasses.fields(solver) if dataclasses.is_dataclass(solver) else ()
    return {field.name: getattr(solver, field.name) for field in fields}


def with_parameters(solver: Any, given: dict[str, Any]) -> BaseSolver:
    if isinstance(solver, TunedSolver):
        return dataclasses.replace(solver, solver=with_parameters(solver.solver, given))
    known = parameters_of(solver)
    for name in given:
        if not known:
            raise ValueError(f"the solver {solver} has no parameters")
        one_of(f"parameter of {solver}", name, known)
    values = {name: tuple(x) if isinstance(x, list) else x for name, x in given.items()}
    changed: BaseSolver = dataclasses.replace(solver, **values) if values else solver
    return changed
