"""The outcome of a study."""

import os
from dataclasses import dataclass
from pathlib import Path

import optuna
import pandas as pd

from mdp_problems.reranking.objective import ObjectiveOptions
from mdp_solvers.core.registry import as_solver
from mdp_solvers.core.solver import BaseSolver
from mdp_solvers.core.tuned import tuned_json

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

    def importances(self) -> "pd.Series[float]":
        """How much each parameter's draws mattered, summing to 1."""
        if len(finished(self.study)) < 2:
            return pd.Series(dtype=float)
        has_several = len(self.study.directions) > 1
        target = (lambda trial: trial.values[0]) if has_several else None
        return pd.Series(
            optuna.importance.get_param_importances(self.study, target=target), dtype=float
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.json` file to give as the solver of `rerank`, `diversify` or `solve`."""
        name = self.solver_name or str(self.solver)
        if type(as_solver(name)) is not type(self.solver):
            raise ValueError(f"the name {name!r} is another solver's; register yours as a plug-in")
        with replacing(Path(path)) as draft:
            draft.write_text(tuned_json(name, self.solver, self.objective), "utf-8")
