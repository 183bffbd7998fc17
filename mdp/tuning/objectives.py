"""What a trial tries, and how it is scored."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import product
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


class ListScore:
    """A solver's mean objective on many lists."""

    def __init__(self, lists: RerankingBatch, limits: Limits, workers: Workers) -> None:
        stop_interpreting()
        self.lists, self.limits, self.workers = lists, limits, workers
        self.shared = workers.share(lists)

    def __call__(self, solver: BaseSolver, seed: int) -> float:
        if self.limits.seconds is not None:  # which a batch cannot keep for each of its lists
            tasks = ((index, solver, seed, self.limits) for index in range(len(self.lists.sizes)))
            return fmean(_values_of_runs(self.workers, self.shared, tasks))
        chosen = self.chosen(solver, seed, self.lists.objective.diversity)
        return total_value(self.lists, chosen) / len(self.lists.sizes)

    def finds_subset(self, solver: BaseSolver, seed: int) -> bool:
        firsts = range(min(len(self.lists.sizes), _LISTS_PER_TASK))
        return _finds_subset((self.lists[index] for index in firsts), solver, seed, self.limits)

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


class ProblemScore:
    """A solver's mean lead over the greedy value, as a share of that value."""

    def __init__(self, problems: list[Problem], limits: Limits, workers: Workers) -> None:
        stop_interpreting()
        self.limits, self.workers, self.shared = limits, workers, workers.share(problems)
        self.problems = problems
        self.greedy = [(solve(own, "greedy").value, own.lower_is_better) for own in problems]

    def __call__(self, solver: BaseSolver, seed: int) -> float:
        runs = product(range(_RUNS * seed, _RUNS * (seed + 1)), range(len(self.greedy)))
        tasks = ((index, solver, own_seed, self.limits) for own_seed, index in runs)
        values = np.reshape(_values_of_runs(self.workers, self.shared, tasks), (_RUNS, -1))
        gaps = [relative_gap(own, *base) for own, base in zip(values.T, self.greedy, strict=True)]
        return 0 - float(np.mean(gaps))

    def finds_subset(self, solver: BaseSolver, seed: int) -> bool:
        return _finds_subset(self.problems, solver, seed, self.limits)


def _finds_subset(
    problems: Iterable[Problem], solver: BaseSolver, seed: int, limits: Limits
) -> bool:
    """Whether the budget is enough for a first subset on any problem."""
    if limits.seconds is None and limits.evaluations is None:
        return True
    runs = (make_run(problem, solver, seed, limits) for problem in problems)
    return any(not at_deadline(run, limits.seconds)["error"] for run in runs)


def _values_of_runs(workers: Workers, problems: Any, tasks: Iterable[Any]) -> list[float]:
    with warnings.catch_warnings(action="ignore", category=IncompleteWarning):  # the score says it
        return list(workers.map(_value_of_run, problems, tasks))


def _value_of_run(problems: Any, task: tuple[int, BaseSolver, int, Limits]) -> float:
    index, solver, seed, limits = task
    problem = problems[index]
    if limits.seconds is None:
        counts: dict[str, Any] = {
            "iterations": limits.iterations,
            "evaluations": limits.evaluations,
        }
        return solve(problem, solver, seed=seed, **counts).value
    run = at_deadline(make_run(problem, solver, seed, limits), limits.seconds)
    # With no subset in time, it scores the one that `solve` makes up without searching.
    return solve(problem, "greedy", evaluations=1).value if run["error"] else float(run["value"])


@dataclass
class ParameterTrial:
    solver: BaseSolver
    score: Callable[[BaseSolver, int], float]
    seed: int
    directions: int = 1

    def __post_init__(self) -> None:
        self.space = space_of(self.solver)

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
        self,
        candidates: pd.DataFrame,
        items: pd.DataFrame,
        truth: pd.DataFrame,
        k: int,
        options: RerankOptions,
        workers: Workers,
    ) -> None:
        own = UserLists(candidates, items, k, options)
        self.pairs, self.truth, self.k = own.pairs, truth, k
        self.solver, self.seed, self.columns = options.solver, options.seed, options.columns
        self.search = ListScore(own.lists, Limits(iterations=options.iterations), workers)
        # Diversity alone, and on the paper's scales, which are the same for every list.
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
        if hasattr(trial, "set_constraint"):  # from Optuna 5, so that its best trial is ours
            trial.set_constraint("precision", self.least_precision - precision)
        return variety
