"""Tuning a solver's parameters on its objective, or λ on real interactions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import optuna
import pandas as pd

from mdp_problems.compiling.checks import number, whole_number
from mdp_solvers.core.registry import as_solver
from mdp_solvers.core.solver import BaseSolver
from mdp_solvers.core.tuned import TunedSolver
from mdp_solvers.heuristics.auto import Auto
from mdp_solvers.running.fronts import knee_of, undominated

from ..comparison.compare import named_problems
from ..comparison.identity import described, fingerprint, problem_identity
from ..reranking.user_lists import UserLists, split_users
from ..workers import Workers, open_workers
from .objectives import DiversityTrial, ListScore, Outcome, ParameterTrial, ProblemScore
from .optuna_study import Plan, finished, run_study
from .tuned import Tuned

_STUDY_USERS = 1000  # for a solver's parameters, whose effect varies little from user to user
Runner = Callable[[Plan], optuna.Study]


@dataclass
class _Setup:
    run: Runner
    workers: Workers
    seed: int
    iterations: int | None
    holdout: float


def tune(
    candidates: pd.DataFrame | Sequence[Any],
    items: pd.DataFrame | None = None,
    *,
    solver: Any = None,
    trials: int = 50,
    seed: int = 0,
    iterations: int | None = None,
    validation: pd.DataFrame | None = None,
    max_loss: float | None = None,
    holdout: float = 0.3,
    storage: Any = None,
    name: str = "mdp",
    workers: int = 1,
    scheduler: Any = None,
    **options: Any,
) -> Tuned:
    """Tune a solver's parameters or, given `validation`, λ. The first trial is the given setting.

    Args:
        candidates: With `items`, the tables of `rerank`. Without, problems or instances' names.
        solver: By default "tdi-pso" for tables, "memetic" for problems and "auto" for λ.
        trials: Finished ones in all, counting those already in `storage`.
        iterations: Every trial's budget for each list or problem; by default the solver's.
        validation: Interactions that the recommender was not trained on.
        max_loss: Find the most diversity that loses at most this share of the precision. Without
            it, the study has two objectives and the result is the knee of their front.
        holdout: The share of users or problems that is kept for the report.
        storage: Any Optuna storage, such as "sqlite:///study.db". `workers` above 1 need one.
        scheduler: A Dask scheduler's address, or a client. Its workers share each trial's runs.
        options: The arguments of `rerank` that define the lists, such as k, vectors and quotas.
    """
    seed, holdout = whole_number("seed", seed, 0), number("holdout", holdout, 0, 1)
    run = partial(run_study, trials=trials, seed=seed, storage=storage, name=name, workers=workers)
    if validation is None and max_loss is not None:
        raise ValueError("max_loss is about real precision, so it needs validation")
    if scheduler is not None and workers != 1:
        raise ValueError("give either workers or a scheduler")
    with open_workers(scheduler) as pool:
        setup = _Setup(run, pool, seed, iterations, holdout)
        if not isinstance(candidates, pd.DataFrame):
            if options or items is not None or validation is not None:
                raise ValueError("items, validation and rerank's options need a candidates table")
            tuned = _on_problems(candidates, _starting(solver, "memetic"), setup)
        elif items is None:
            raise ValueError("a candidates table needs items")
        elif validation is None:
            tuned = _on_lists(candidates, items, _starting(solver, "tdi-pso"), setup, options)
        else:
            start, cluster = _starting(solver, "auto"), None if scheduler is None else pool
            tuned = _diversity(
                candidates, items, validation, max_loss, start, setup, options, cluster
            )
    tuned.solver_name = solver if isinstance(solver, str) and not solver.endswith(".json") else ""
    return tuned


def _starting(solver: Any, default: str) -> BaseSolver:
    start = as_solver(default if solver is None else solver)
    return start.solver if isinstance(start, TunedSolver) else start


def _identity(*parts: Any, options: dict[str, Any]) -> str:
    given = sorted((name, x) for name, x in options.items() if x is not None)
    return fingerprint(*parts, *given)


def _on_problems(sources: Sequence[Any], solver: BaseSolver, setup: _Setup) -> Tuned:
    problems = list(named_problems(sources).values())
    order = np.random.default_rng(setup.seed).permutation(len(problems))
    held = min(round(setup.holdout * len(problems)), len(problems) - 1)
    studied = [problems[index] for index in order[held:]]
    unseen = [problems[index] for index in order[:held]] or studied
    parts = *map(problem_identity, studied), described(solver), setup.iterations, setup.seed
    score, held_out = (ProblemScore(x, setup.iterations, setup.workers) for x in (studied, unseen))
    trial = ParameterTrial(solver, score, setup.seed)
    tuned = _parameters(trial, held_out, fingerprint(*parts), setup.run)
    tuned.unseen = "held-out problems" if held else "new seeds on the same problem"
    return tuned


def _on_lists(
    candidates: pd.DataFrame,
    items: pd.DataFrame,
    solver: BaseSolver,
    setup: _Setup,
    options: dict[str, Any],
) -> Tuned:
    options = {"k": 10, **options}
    parts = split_users(candidates, options.get("columns"), setup.holdout, _STUDY_USERS, setup.seed)
    score, held_out = (
        ListScore(UserLists(part, items, **options).lists, setup.iterations, setup.workers)
        for part in parts
    )
    identity = _identity(
        parts[0], items, described(solver), setup.iterations, setup.seed, options=options
    )
    tuned = _parameters(ParameterTrial(solver, score, setup.seed), held_out, identity, setup.run)
    tuned.diversity, tuned.unseen = options.get("diversity", 0.5), "held-out users"
    return tuned


def _parameters(
    trial: ParameterTrial, held_out: Callable[[BaseSolver, int], float], identity: str, run: Runner
) -> Tuned:
    if not trial.space:
        raise ValueError(f"the solver {trial.solver} declares no parameters to tune")
    study = run(Plan(trial, 1, trial.start(), identity))
    best = trial.solver_of(optuna.trial.FixedTrial(study.best_params))
    contestants = {"start": trial.solver, "tuned": best, "auto": Auto()}
    scores = pd.Series(
        {name: held_out(solver, trial.seed + 1) for name, solver in contestants.items()}
    )
    return Tuned(
        best, None, study, pd.DataFrame({"score": scores, "gap": scores["auto"] - scores}), ""
    )


def _diversity(
    candidates: pd.DataFrame,
    items: pd.DataFrame,
    validation: pd.DataFrame,
    max_loss: float | None,
    solver: BaseSolver,
    setup: _Setup,
    options: dict[str, Any],
    cluster: Workers | None,
) -> Tuned:
    if "diversity" in options:
        raise ValueError("with validation, diversity is what is tuned; leave it out")
    options = {"k": 10, **options, "seed": setup.seed, "iterations": setup.iterations}
    parts = split_users(candidates, options.get("columns"), setup.holdout, None, setup.seed)
    identity = _identity(parts[0], items, validation, described(solver), max_loss, options=options)
    options |= {"solver": solver, "scheduler": cluster}
    studied, held = (Outcome(part, items, validation, options) for part in parts)
    least = None
    if max_loss is not None:
        least = (1 - number("max_loss", max_loss, 0, 1)) * studied(0.0)["precision"]
    study = setup.run(
        Plan(
            DiversityTrial(studied, least), 2 if least is None else 1, {"diversity": 0.0}, identity
        )
    )
    tried = [
        (t.params["diversity"], t.user_attrs["precision"], t.values[-1]) for t in finished(study)
    ]
    diversities, precisions, varieties = np.array(tried).T
    front = undominated(precisions, varieties)
    if least is None:
        best = front[knee_of(precisions[front], varieties[front])]
    else:
        best = front[precisions[front] >= least][-1]
    diversity = float(diversities[best])
    report = pd.DataFrame({"start": held(0.0), "tuned": held(diversity)}).T
    report.loc["change"] = report.loc["tuned"] / report.loc["start"] - 1
    return Tuned(solver, diversity, study, report, "held-out users")
