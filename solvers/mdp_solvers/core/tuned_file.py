"""A tuned solver with the objective that it was tuned for, as a file."""

import dataclasses
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from mdp_problems.checks import one_of
from mdp_problems.core.state import State
from mdp_problems.problem import Problem
from mdp_problems.ranking.batch import RerankingBatch
from mdp_problems.ranking.objective import PAPERS_OBJECTIVE, ObjectiveOptions, measure_name

from .solver import Adopted, BaseSolver, Search
from .space import Between, OrNone, Range

_FORMAT = 2
# The options that a caller may not change, since the solver was tuned for them.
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


def tuned_json(name: str | None, solver: BaseSolver, objective: ObjectiveOptions) -> str:
    """The file's text. `name` is the solver's registered name, or None if it has none."""
    recorded = {option: getattr(objective, option) for option in _BINDING}
    if objective.measure is not None:
        recorded["measure"] = measure_name(objective.measure)
    if callable(objective.metric):  # the caller passes it again
        recorded["metric"] = None
    parameters = parameters_of(solver)
    unsaved = [key for key, value in parameters.items() if not _is_plain(value)]
    if lost := [key for key in unsaved if key in _declared_space(solver)]:
        raise ValueError(f"the tuned {lost[0]} cannot be saved; let it be a number or a name")
    content = {
        "format": _FORMAT,
        "solver": name or class_of(solver).__name__,
        "has_own_solver": name is None,
        "parameters": {key: value for key, value in parameters.items() if key not in unsaved},
        "unsaved_parameters": unsaved,
        "diversity": objective.diversity,
        "objective": recorded,
        "has_own_measure": callable(objective.measure),
    }
    return json.dumps(content, indent=2, default=lambda number: number.item()) + "\n"


def _is_plain(value: Any) -> bool:
    """Whether it comes back from JSON as it was."""
    if isinstance(value, dict):
        return all(type(key) is str and _is_plain(x) for key, x in value.items())
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    value = value.item() if isinstance(value, np.generic) else value
    return type(value) in (str, int, float, bool, type(None))


def read_tuned(path: Path, by_name: Callable[[str], BaseSolver], own: Any = None) -> TunedSolver:
    """`own` is the solver or its class, if the caller supplies it."""
    try:
        content = json.loads(path.read_bytes())
        if content["format"] not in (1, _FORMAT):
            raise ValueError(f"its format is {content['format']}, which needs a newer mdp")
        solver, diversity = _solver_in(content, by_name, own), content["diversity"]
        if content["format"] == 1:
            return TunedSolver(solver, PAPERS_OBJECTIVE._replace(diversity=diversity), False)
        objective = ObjectiveOptions(diversity, **content["objective"])
        return TunedSolver(solver, objective, has_own_measure=content["has_own_measure"])
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is not a file that `tune` saved: {error!r}") from None
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot use the setting {path}: {error}") from None


def _solver_in(
    content: dict[str, Any], by_name: Callable[[str], BaseSolver], own: Any
) -> BaseSolver:
    name, parameters = content["solver"], _with_tuples(content["parameters"])
    is_own, unsaved = content.get("has_own_solver"), content.get("unsaved_parameters")
    if is_own and own is None:
        raise ValueError(
            f"it is for your solver {name!r}; open it with mdp.load_tuned(path, solver)"
        )
    if unsaved and (own is None or isinstance(own, type)):
        raise ValueError(f"it could not hold {unsaved}; give mdp.load_tuned a solver that has them")
    if own is None:
        return with_parameters(by_name(name), parameters)
    kind = own if isinstance(own, type) else class_of(own)
    if not (kind.__name__ == name if is_own else kind is class_of(by_name(name))):
        raise ValueError(f"it is for the solver {name!r}, not for {kind.__name__}")
    solver = own(**parameters) if own is kind else with_parameters(own, parameters)
    return solver if isinstance(solver, BaseSolver) else Adopted(solver)


def _unwrapped(solver: Any) -> Any:
    return solver.original if isinstance(solver, Adopted) else solver


def class_of(solver: Any) -> type:
    return type(_unwrapped(solver))


def _fields(solver: Any) -> tuple[dataclasses.Field[Any], ...]:
    return dataclasses.fields(solver) if dataclasses.is_dataclass(solver) else ()


def parameters_of(solver: Any) -> dict[str, Any]:
    solver = _unwrapped(solver)
    return {field.name: getattr(solver, field.name) for field in _fields(solver) if field.init}


def _declared_space(solver: BaseSolver) -> dict[str, Range]:
    return getattr(_unwrapped(solver), "space", {})


def space_of(solver: BaseSolver) -> dict[str, Range]:
    """The range of each parameter to tune. One that starts as None may also stay None."""
    space, values = _declared_space(solver), parameters_of(solver)
    if not space:
        raise ValueError(f"the solver {solver} declares no parameters to tune")
    if unknown := [name for name in space if name not in values]:
        raise ValueError(f"{solver} has {unknown[0]!r} in its space, but not as a dataclass field")
    for name, kind in space.items():
        if not (hasattr(kind, "suggest") and hasattr(kind, "draws")):
            raise ValueError(
                f"the space of {solver} gives {name!r} as {kind!r}; use mdp.Between(low, high),"
                " mdp.OneOf(choices) or mdp.Shares(parts)"
            )
    types = declared_types(solver)
    space = {name: _fitted(kind, values[name], types[name]) for name, kind in space.items()}
    return {
        name: OrNone(kind)
        if values[name] is None and None not in getattr(kind, "choices", ())
        else kind
        for name, kind in space.items()
    }


def _fitted(kind: Range, value: Any, types: set[str]) -> Range:
    """Give the range of a float parameter float ends, or only whole numbers would be drawn."""
    is_real = isinstance(value, float) or ("float" in types and "int" not in types)
    if isinstance(kind, Between) and is_real:
        return dataclasses.replace(kind, low=float(kind.low), high=float(kind.high))
    return kind


def declared_types(solver: Any) -> dict[str, set[str]]:
    """The names of the types that each parameter's annotation allows."""
    fields = _fields(_unwrapped(solver.solver if isinstance(solver, TunedSolver) else solver))
    texts = {x.name: x.type.__name__ if type(x.type) is type else str(x.type) for x in fields}
    return {name: set(text.replace(" ", "").split("|")) for name, text in texts.items()}


def with_parameters(solver: Any, given: dict[str, Any]) -> BaseSolver:
    if isinstance(solver, TunedSolver):
        return dataclasses.replace(solver, solver=with_parameters(solver.solver, given))
    if isinstance(solver, Adopted):
        return Adopted(with_parameters(solver.original, given))
    known = parameters_of(solver)
    for name in given:
        if not known:
            raise ValueError(f"the solver {solver} has no parameters")
        one_of(f"parameter of {solver}", name, known)
    changed: BaseSolver = dataclasses.replace(solver, **_with_tuples(given)) if given else solver
    return changed


def _with_tuples(parameters: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(x) if isinstance(x, list) else x for name, x in parameters.items()}
