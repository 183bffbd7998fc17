"""What a trial tries, and how it is scored."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np
import optuna
import pandas as pd

from mdp_problems.compiling import stop_interpreting
from mdp_problems.compiling.arrays import Array
from mdp_problems.problem import Problem
from mdp_problems.ranking.batch import RerankingBatch
from mdp_problems.ranking.objective import PAPERS_OBJECTIVE, Objective, measure_name
from mdp_solvers.core.budget import SearchBudget
from mdp_solvers.core.result import IncompleteWarning, relative_gap
from mdp_solvers.core.solver import BaseSolver
from mdp_solvers.core.tuned_file import parameters_of, space_of, with_parameters
from mdp_solvers.running.batch import solve_lists, total_value
from mdp_solvers.running.solve import solve
from mdp_solvers.running.threads import Workers

from ..comparison.runs import Limits, at_deadline, make_run
from ..evaluation.metrics import evaluate
from ..reranking.options import RerankOptions
from ..reranking.user_lists import UserLists
from .bisection import Bisection

_RUNS = 3  # on each problem
_LISTS_PER_TASK = 100
_METRIC_NAMES = {"max-sum": "intra_list_distance"}  # as `evaluate` calls them


class Score(ABC):
    """How well a solver does on some problems, with the same limits for each. Higher is better."""

    def __init__(self, problems: Any, probed: int, limits: Limits, workers: Workers) -> None:
        stop_interpreting()
        self.problems, self.probed, self.limits = problems, probed, limits
        self.workers, self.shared = workers, workers.share(problems)

    @abstractmethod
    def __call__(self, solver: BaseSolver, seed: int) -> float: ...

    def finds_subset(self, solver: BaseSolver, seed: int) -> bool:
        """Whether the limits allow a first subset on any of the first `probed` problems."""
        if self.limits.seconds is None and self.limits.evaluations is None:
            return True
        runs = (make_run(self.problems[i], solver, seed, self.limits) for i in range(self.probed))
        return any(not at_deadline(run, self.limits.seconds)["error"] for run in runs)

    def values(self, solver: BaseSolver, seeds: Iterable[int], count: int) -> list[float]:
        """For each seed in turn, the value of a run on each of `count` problems."""
        tasks = ((index, solver, seed, self.limits) for seed in seeds for index in range(count))
        # A run that ends without a subset shows in the score, so it needs no warning.
        with warnings.catch_warnings(action="ignore", category=IncompleteWarning):
            return list(self.workers.map(_value_of_run, self.shared, tasks))


class ListScore(Score):
    """A solver's mean objective on many lists."""

    def __init__(self, lists: RerankingBatch, limits: Limits, workers: Workers) -> None:
        super().__init__(lists, min(len(lists.sizes), _LISTS_PER_TASK), limits, workers)
        self.lists = lists

    def __call__(self, solver: BaseSolver, seed: int) -> float:
        if self.limits.seconds is not None:  # a batch has no time limit for each of its lists
            return fmean(self.values(solver, [seed], len(self.lists.sizes)))
        chosen = self.chosen(solver, seed, self.lists.objective.diversity)
        return total_value(self.lists, chosen) / len(self.lists.sizes)

    def chosen(self, solver: BaseSolver, seed: int, diversity: float) -> Array:
        """The candidates that a solver chooses at some λ."""
        budget = SearchBudget(
            seed, iterations=self.limits.iterations, evaluations=self.limits.evaluations
        )
        firsts = range(0, len(self.lists.sizes), _LISTS_PER_TASK)
        tasks = ((first, diversity, solver, budget) for first in firsts)
        try:
            return np.concatenate(list(self.workers.map(_chosen_in_part, self.shared, tasks)))
        finally:
            budget.stop()


def _chosen_in_part(
    lists: RerankingBatch, task: tuple[int, float, BaseSolver, SearchBudget]
) -> Array:
    first, diversity, solver, budget = task
    part = lists.part(first, first + _LISTS_PER_TASK)
    part = part.under(replace(part.objective, diversity=diversity))
    chosen: Array = lists.starts[first] + solve_lists(part, solver, budget).candidates
    return chosen


class ProblemScore(Score):
    """A solver's mean lead over the greedy value, as a share of that value."""

    def __init__(self, problems: list[Problem], limits: Limits, workers: Workers) -> None:
        super().__init__(problems, len(problems), limits, workers)
        self.greedy = [(solve(own, "greedy").value, own.lower_is_better) for own in problems]

    def __call__(self, solver: BaseSolver, seed: int) -> float:
        seeds = range(_RUNS * seed, _RUNS * (seed + 1))
        values = np.reshape(self.values(solver, seeds, len(self.greedy)), (_RUNS, -1))
        gaps = [relative_gap(own, *base) for own, base in zip(values.T, self.greedy, strict=True)]
        return 0 - float(np.mean(gaps))


def _value_of_run(problems: Any, task: tuple[int, BaseSolver, int, Limits]) -> float:
    index, solver, seed, limits = task
    problem = problems[index]
    if limits.seconds is None:
        return solve(
            problem, solver, seed=seed, iterations=limits.iterations, evaluations=limits.evaluations
        ).value
    run = at_deadline(make_run(problem, solver, seed, limits), limits.seconds)
    # With no subset in time, it scores the one that `solve` makes up without searching.
    return solve(problem, "greedy", evaluations=1).value if run["error"] else float(run["value"])


class ParameterTrial:
    directions = 1

    def __init__(self, solver: BaseSolver, score: Score, seed: int) -> None:
        self.solver, self.score, self.seed = solver, score, seed
        self.space = space_of(solver)

    def start(self) -> dict[str, Any]:
        values = parameters_of(self.solver)
        draws = (kind.draws(name, values[name]) for name, kind in self.space.items())
        return {name: value for own in draws for name, value in own.items()}

    def sampler(self, seed: int) -> optuna.samplers.BaseSampler:
        return optuna.samplers.TPESampler(seed=seed)

    def solver_of(self, trial: Any) -> BaseSolver:
        drawn = {name: kind.suggest(trial, name) for name, kind in self.space.items()}
        return with_parameters(self.solver, drawn)

    def __call__(self, trial: optuna.Trial) -> float:
        solver = self.solver_of(trial)
        trial.set_user_attr("solver", repr(solver))
        return self.score(solver, self.seed)


class Outcome:
    """Real precision and diversity at some λ, against interactions that the lists have not seen."""

    def __init__(
        self, own: UserLists, truth: pd.DataFrame, k: int, options: RerankOptions, workers: Workers
    ) -> None:
        self.pairs, self.truth, self.k = own.pairs, truth, k
        self.solver, self.seed, self.columns = options.solver, options.seed, options.columns
        self.search = ListScore(own.lists, Limits(iterations=options.iterations), workers)
        # The picks are rated on diversity alone, on the paper's scales, which all lists share.
        objective = own.lists.objective
        alone = PAPERS_OBJECTIVE._replace(diversity=1.0).filled_from(objective.given)
        self.rated = own.lists.under(Objective.of(objective.catalogue, k, alone))
        self.name = measure_name(objective.options.measure)
        self.count = len(own.users) - len(own.skipped)

    def __call__(self, diversity: float) -> pd.Series:
        chosen = self.search.chosen(self.solver, self.seed, diversity)
        shown = self.pairs.iloc[chosen]
        precisions = evaluate(
            shown, self.truth, k=self.k, metrics=["precision"], columns=self.columns
        )
        variety = total_value(self.rated, chosen) / self.count
        name = _METRIC_NAMES.get(self.name, self.name)
        return pd.Series({"precision": precisions["precision"].mean(), name: variety})


@dataclass
class DiversityTrial:
    outcome: Outcome
    least_precision: float | None

    @property
    def directions(self) -> int:
        return 2 if self.least_precision is None else 1

    def start(self) -> dict[str, Any]:
        return {"diversity": 0.0}

    def sampler(self, seed: int) -> optuna.samplers.BaseSampler:
        return Bisection(seed, self.least_precision)

    def __call__(self, trial: optuna.Trial) -> float | tuple[float, float]:
        precision, variety = self.outcome(trial.suggest_float("diversity", 0, 1)).tolist()
        trial.set_user_attr("precision", precision)
        if self.least_precision is None:
            return precision, variety
        # With this, Optuna's best trial is also the one that we choose.
        trial.set_constraint("precision", self.least_precision - precision)
        return float(variety)
