"""Tuning a solver's parameters on its objective, or λ on real interactions."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from mdp_problems.checks import number, refuse_unknown, whole_number
from mdp_problems.ranking.objective import PAPERS_OBJECTIVE, ObjectiveOptions
from mdp_solvers.auto import Auto
from mdp_solvers.core.solver import BaseSolver
from mdp_solvers.core.tuned_file import TunedSolver
from mdp_solvers.registry import as_solver
from mdp_solvers.running.fronts import knee_of, undominated
from mdp_solvers.running.threads import Workers, thread_count

from ..comparison.compare import check_free_sizes, named_problems
from ..comparison.format_1 import study_key
from ..comparison.identity import fingerprint
from ..comparison.runs import Limits
from ..reranking.options import RerankOptions
from ..reranking.user_lists import UserLists, split_users
from ..tables.frames import Frame, as_frame, is_frame
from ..workers import open_workers
from .bisection import outcomes
from .objectives import DiversityTrial, ListScore, Outcome, ParameterTrial, ProblemScore, Score
from .optuna_study import StudyRunner, replayed
from .tuned import Tuned

_STUDY_USERS = 1000  # enough to tune a solver, whose parameters affect all users much alike


@dataclass
class _Setup:
    runner: StudyRunner
    workers: Workers
    solver: BaseSolver  # to start from
    seed: int
    limits: Limits
    holdout: float

    def identity(self, *data: Any) -> str:
        if self.runner.storage is None:
            return ""
        limits = self.limits
        # Limits that are not set stay out of the hash, so that older studies still match.
        if limits != Limits(iterations=limits.iterations):
            data += (limits.seconds, limits.evaluations)
        return fingerprint(self.solver, self.seed, limits.iterations, self.holdout, *data)


@dataclass
class _Tables:
    candidates: pd.DataFrame
    items: pd.DataFrame
    k: int
    options: RerankOptions

    def defining(self) -> list[Any]:
        """All that the lists depend on. Options that are None are left out, so that a new option
        does not change the identity of stored studies."""
        idle = "solver", "seed", "iterations", "order", "threads", "scheduler", "progress"
        options = {
            name: value
            for name, value in sorted(vars(self.options).items())
            if name not in idle and value is not None
        }
        return [self.candidates, self.items, self.k, options]

    def split(self, setup: _Setup, most: int | None = None) -> list[UserLists]:
        """The lists of at most `most` users to study, and those of the users who are held out."""
        parts = split_users(self.candidates, self.options.columns, setup.holdout, most, setup.seed)
        return [UserLists(part, self.items, self.k, self.options) for part in parts]


def tune(
    candidates: Frame | Sequence[Any],
    items: Frame | None = None,
    *,
    solver: Any = None,
    trials: int = 50,
    seed: int = 0,
    iterations: int | None = None,
    evaluations: int | None = None,
    seconds: float | None = None,
    validation: Frame | None = None,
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
        evaluations: The same, in the subsets and moves that are priced.
        seconds: The same in time, so that a slow setting pays for it.
        validation: Interactions that the recommender was not trained on.
        max_loss: Find the most diversity that loses at most this share of the precision. Without
            it, the study has two objectives and the result is the knee of their front.
        holdout: The share of users or problems that is kept for the report.
        storage: An SQLite file, or any Optuna storage. `workers` above 1 need one.
        scheduler: A Dask scheduler's address, or a client. Its workers share each trial's runs.
        options: The arguments of `rerank` that define the lists, such as k, vectors and quotas.

    Example:
        >>> import mdp
        >>> from mdp.synthetic import recommendations
        >>> tuned = mdp.tune(*recommendations(users=10), solver="tdi-pso", trials=3)
        >>> round(sum(tuned.solver.weights), 9)
        1.0
    """
    seed, holdout = whole_number("seed", seed, 0), number("holdout", holdout, 0, 1)
    _refuse_unknown(options)
    runner = StudyRunner(trials, seed, storage, name, workers)
    limits = Limits.checked(seconds, iterations, evaluations)
    if seconds is not None or evaluations is not None:
        if validation is not None:
            raise ValueError("λ is tuned for rerank, which takes no seconds or evaluations")
        if runner.began_in_format_1():
            raise ValueError(f"the stored study {name!r} has another budget; use another name")
    if validation is None and max_loss is not None:
        raise ValueError("max_loss is about real precision, so it needs validation")
    if scheduler is not None and workers != 1:
        raise ValueError("give either workers or a scheduler")
    if validation is not None and options.get("diversity") is not None:
        raise ValueError("with validation, diversity is what is tuned; leave it out")
    tables, threads = None, None
    if is_frame(candidates):
        if items is None:
            raise ValueError("a candidates table needs items")
        # Convert to pandas first, since a study's identity is a hash of pandas tables.
        candidates, items = as_frame("candidates", candidates), as_frame("items", items)
        validation = None if validation is None else as_frame("validation", validation)
        options |= {key: as_frame(key, x) for key, x in options.items() if is_frame(x)}
        given = as_solver(solver or ("tdi-pso" if validation is None else "auto"))
        k = options.pop("k", 10)
        tables = _Tables(candidates, items, k, _options_for(given, runner, options))
        threads = thread_count(tables.options.threads) if workers == 1 else None
    elif options or items is not None or validation is not None:
        names = [*options, *["items"] * (items is not None), "validation"]
        raise ValueError(f"{names[0]}= is for re-ranking, so it needs a candidates table")
    else:
        given = as_solver(solver or "memetic")
    start = given.solver if isinstance(given, TunedSolver) else given
    with open_workers(scheduler, threads) as pool:
        setup = _Setup(runner, pool, start, seed, limits, holdout)
        if tables is None:
            tuned = _on_problems(candidates, setup)
        elif validation is None:
            tuned = _on_lists(tables, setup)
        else:
            tuned = _diversity(tables, validation, max_loss, setup)
    tuned.solver_name = solver if isinstance(solver, str) and not solver.endswith(".json") else ""
    return tuned


def _refuse_unknown(options: dict[str, Any]) -> None:
    hints = {
        "objective": "; give it problems, such as mdp.load_instance(name, objective=...)",
        "clock": "; its seconds are wall time",
    }
    known = {"k", *(field.name for field in fields(RerankOptions))}
    for name in hints.keys() & options.keys():
        raise ValueError(f"tune takes no {name}={hints[name]}")
    refuse_unknown("tune", options, {*known, *inspect.signature(tune).parameters})


def _options_for(solver: BaseSolver, runner: StudyRunner, given: dict[str, Any]) -> RerankOptions:
    """The options, completed by the objective of a tuned file or of a resumed format 1 study."""
    options = RerankOptions(**given)
    objective = solver.objective_given(options.objective)
    if runner.began_in_format_1():
        objective = objective.filled_from(PAPERS_OBJECTIVE)
    return options.with_objective(objective)


def _on_problems(sources: Any, setup: _Setup) -> Tuned:
    problems = list(named_problems(sources).values())
    check_free_sizes(problems, [setup.solver])
    identity = setup.identity(problems)
    order = np.random.default_rng(setup.seed).permutation(len(problems))
    held = min(round(setup.holdout * len(problems)), len(problems) - 1)
    studied = [problems[index] for index in order[held:]]
    unseen = [problems[index] for index in order[:held]] or studied
    score, held_out = (ProblemScore(x, setup.limits, setup.workers) for x in (studied, unseen))
    old_key = None
    if setup.runner.began_in_format_1():
        old_key = study_key(studied, setup.solver, setup.limits.iterations, setup.seed)
    tuned = _parameters(score, held_out, setup, identity, old_key)
    tuned.unseen = "held-out problems" if held else "new seeds on the same problem"
    return tuned


def _on_lists(tables: _Tables, setup: _Setup) -> Tuned:
    parts = tables.split(setup, _STUDY_USERS)
    score, held_out = (ListScore(part.lists, setup.limits, setup.workers) for part in parts)
    tuned = _parameters(score, held_out, setup, setup.identity(tables.defining()))
    tuned.objective, tuned.unseen = score.lists.objective.options, "held-out users"
    return tuned


def _parameters(
    score: Score, held_out: Score, setup: _Setup, identity: str, format_1_key: str | None = None
) -> Tuned:
    plan = ParameterTrial(setup.solver, score, setup.seed)
    study = setup.runner.run(plan, identity, format_1_key)
    best = plan.solver_of(replayed(study.best_trial, plan))
    if not score.finds_subset(best, setup.seed):
        raise ValueError(
            f"{setup.solver} has no first subset within {setup.limits}, so no setting could be"
            " told from another; give it a larger budget"
        )
    contestants = {"start": setup.solver, "tuned": best, "auto": Auto()}
    scores = pd.Series({name: held_out(own, setup.seed + 1) for name, own in contestants.items()})
    if not held_out.finds_subset(Auto(), setup.seed + 1):
        scores["auto"] = np.nan  # auto found no subset, so a gap to it would mean nothing
    report = pd.DataFrame({"score": scores, "gap": scores["auto"] - scores})
    return Tuned(best, ObjectiveOptions(), study, report, "")


def _diversity(
    tables: _Tables, validation: pd.DataFrame, max_loss: float | None, setup: _Setup
) -> Tuned:
    identity = setup.identity(tables.defining(), validation, max_loss)
    options = replace(
        tables.options, solver=setup.solver, seed=setup.seed, iterations=setup.limits.iterations
    )
    parts = replace(tables, options=options).split(setup)
    studied, held = (Outcome(part, validation, tables.k, options, setup.workers) for part in parts)
    least = None
    if max_loss is not None:
        least = (1 - number("max_loss", max_loss, 0, 1)) * studied(0.0)["precision"]
    study = setup.runner.run(DiversityTrial(studied, least), identity)
    diversities, precisions, varieties = outcomes(study)
    front = undominated(precisions, varieties)
    if least is None:
        best = front[knee_of(precisions[front], varieties[front])]
    else:
        best = front[precisions[front] >= least][-1]
    diversity = float(diversities[best])
    report = pd.DataFrame({"start": held(0.0), "tuned": held(diversity)}).T
    report.loc["change"] = report.loc["tuned"] / report.loc["start"] - 1
    objective = studied.search.lists.objective.options._replace(diversity=diversity)
    return Tuned(setup.solver, objective, study, report, "held-out users")
