"""What a trial tries, and how it is scored."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import optuna
import pandas as pd

from mdp_problems.core.problem import Problem
from mdp_problems.reranking.batch import RerankingBatch
from mdp_solvers.core.budget import Budget
from mdp_solvers.core.solver import BaseSolver
from mdp_solvers.core.space import Range
from mdp_solvers.core.tuned import parameters_of, with_parameters
from mdp_solvers.running.batch import total_value
from mdp_solvers.running.solve import solve

from ..evaluation.metrics import evaluate
from ..reranking.batch import rerank
from ..workers import Workers

_RUNS = 3  # on each problem
_LISTS_PER_TASK = 100


class ListScore:
    """A solver's mean objective on many lists."""

    def __init__(self, lists: RerankingBatch, iterations: int | None, workers: Workers) -> None:
        self.count, self.iterations, self.workers = len(lists.sizes), iterations, workers
        self.shared = workers.share(lists)

    def __call__(self, solver: BaseSolver, seed: int) -> float:
        budget = Budget(seed, iterations=self.iterations)
        tasks = ((first, solver, budget) for first in range(0, self.count, _LISTS_PER_TASK))
        return sum(self.workers.map(_total_of_part, self.shared, tasks)) / self.count


def _total_of_part(lists: RerankingBatch, task: tuple[int, BaseSolver, Budget]) -> float:
    first, solver, budget = task
    return total_value(lists.part(first, first + _LISTS_PER_TASK), solver, budget)


class ProblemScore:
    """A solver's mean lead over the greedy value, as a share of that value."""

    def __init__(self, problems: list[Problem], iterations: int | None, workers: Workers) -> None:
        self.iterations, self.workers, self.shared = iterations, workers, workers.share(problems)
        self.greedy = np.array([solve(problem, "greedy").value for problem in problems])

    def __call__(self, solver: BaseSolver, seed: int) -> float:
        runs = product(range(_RUNS * seed, _RUNS * (seed + 1)), range(len(self.greedy)))
        tasks = ((index, solver, own_seed, self.iterations) for own_seed, index in runs)
        values = np.reshape(list(self.workers.map(_value_of_run, self.shared, tasks)), (_RUNS, -1))
        return float(np.mean((values - self.greedy) / np.where(self.greedy, abs(self.greedy), 1)))


def _value_of_run(problems: list[Problem], task: tuple[int, BaseSolver, int, int | None]) -> float:
    index, solver, seed, iterations = task
    return solve(problems[index], solver, seed=seed, iterations=iterations).value


@dataclass
class ParameterTrial:
    solver: BaseSolver
    score: Callable[[BaseSolver, int], float]
    seed: int

    @property
    def space(self) -> dict[str, Range]:
        """A parameter that is None follows the problem's size, and is left to do so."""
        values = parameters_of(self.solver)
        return {
            name: kind for name, kind in self.solver.space.items() if values.get(name) is not None
        }

    def start(self) -> dict[str, Any]:
        draws = (kind.draws(name, getattr(self.solver, name)) for name, kind in self.space.items())
        return {name: value for own in draws for name, value in own.items()}

    def solver_of(self, trial: Any) -> BaseSolver:
        drawn = {name: kind.suggest(trial, name) for name, kind in self.space.items()}
        return with_parameters(self.solver, drawn)

    def __call__(self, trial: optuna.Trial) -> float:
        solver = self.solver_of(trial)
        trial.set_user_attr("solver", repr(solver))
        return self.score(solver, self.seed)


@dataclass
class Outcome:
    """Real precision and diversity at some λ, against interactions that the lists have not seen."""

    candidates: pd.DataFrame
    items: pd.DataFrame
    truth: pd.DataFrame
    options: dict[str, Any]  # of `rerank`

    def __call__(self, diversity: float) -> "pd.Series[float]":
        shared: Any = {name: self.options.get(name) for name in ("k", "vectors", "columns")}
        lists = rerank(
            self.candidates, self.items, diversity=diversity, progress=False, **self.options
        )
        variety = "coverage" if shared["vectors"] is None else "intra_list_distance"
        return evaluate(
            lists, self.truth, self.items, metrics=["precision", variety], **shared
        ).mean()


@dataclass
class DiversityTrial:
    outcome: Outcome
    least_precision: float | None

    def __call__(self, trial: optuna.Trial) -> float | tuple[float, float]:
        precision, variety = self.outcome(trial.suggest_float("diversity", 0, 1)).tolist()
        trial.set_user_attr("precision", precision)
        if self.least_precision is None:
            return precision, variety
        trial.set_constraint("precision", self.least_precision - precision)
        return variety
