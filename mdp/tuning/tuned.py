"""The outcome of a study."""

import os
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import optuna
import pandas as pd

from mdp_problems.ranking.objective import ObjectiveOptions
from mdp_solvers.core.solver import BaseSolver
from mdp_solvers.core.tuned_file import class_of, read_tuned, tuned_json
from mdp_solvers.registry import as_solver

from ..files.output import replacing
from .optuna_study import finished


@dataclass(eq=False)
class Tuned:
    """The best setting found.

    Attributes:
        objective: The options of `rerank` that it was tuned for; all None for MDP instances.
        report: The starting and the tuned setting, on the data that `unseen` names.

    Example:
        >>> import mdp
        >>> from mdp.synthetic import recommendations
        >>> tuned = mdp.tune(*recommendations(users=10), trials=2)
        >>> tuned.save("tuned.json")
        >>> tuned.diversity, tuned.objective.measure
        (0.5, 'coverage')
    """

    solver: BaseSolver
    objective: ObjectiveOptions
    study: optuna.Study
    report: pd.DataFrame
    unseen: str
    solver_name: str = ""

    @property
    def diversity(self) -> float | None:
        """The tuned λ, or the one at which the solver was tuned."""
        return self.objective.diversity

    def importances(self) -> pd.Series:
        """How much each parameter's draws mattered, summing to 1."""
        if len(finished(self.study)) < 2:
            return pd.Series(dtype=float)
        has_several = len(self.study.directions) > 1
        target = (lambda trial: trial.values[0]) if has_several else None
        return pd.Series(
            optuna.importance.get_param_importances(self.study, target=target), dtype=float
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.json` file to give as the solver of `rerank`, `diversify` or `solve`.

        For a solver of yours that has no entry point, open the file with `load_tuned`.
        """
        kind = class_of(self.solver)
        names = self.solver_name, str(self.solver), *_entry_points_beside(kind)
        name = next((name for name in names if _finds(name, kind)), None)
        text = tuned_json(name, self.solver, self.objective)
        with replacing(Path(path)) as draft:
            draft.write_text(text, "utf-8")


def _entry_points_beside(kind: type) -> list[str]:
    """The solvers that its package registers, so that no other package is imported."""
    package = kind.__module__.partition(".")[0]
    entries = entry_points(group="mdp.solvers")
    return [entry.name for entry in entries if entry.module.partition(".")[0] == package]


def _finds(name: str, kind: type) -> bool:
    try:
        return class_of(as_solver(name)) is kind
    except ValueError, TypeError:  # no such name, or a class that needs arguments
        return False


def load_tuned(path: str | os.PathLike[str], solver: Any = None) -> BaseSolver:
    """The solver in a file that `Tuned.save` wrote.

    Args:
        solver: Your class, or an instance of it, if it has no entry point. A file holds no code,
            and nothing that it names is imported.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2)
        >>> mdp.tune([problem], solver="tabu", trials=2).save("tuned.json")
        >>> mdp.solve(problem, mdp.load_tuned("tuned.json", mdp.Tabu)).value
        9.0
    """
    return as_solver(Path(path)) if solver is None else read_tuned(Path(path), as_solver, solver)
