"""Running an Optuna study so that it can be shared by processes, killed and resumed."""

import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState

from mdp_problems.compiling.checks import whole_number

from ..comparison.identity import versions
from ..progress import progress_bar

_FORMAT = 1


@dataclass
class Plan:
    """All objectives are maximised."""

    objective: Callable[[optuna.Trial], Any]
    directions: int
    start: dict[str, Any]  # the first trial's draws
    identity: str  # of the data and the settings


def run_study(
    plan: Plan, trials: int, seed: int, storage: Any, name: str, workers: int
) -> optuna.Study:
    """Bring the study of this name up to `trials` finished trials."""
    whole_number("trials", trials)
    if whole_number("workers", workers) > 1 and storage is None:
        raise ValueError("several workers need a storage to share")
    with _quiet():
        directions = [optuna.study.StudyDirection.MAXIMIZE] * plan.directions
        study = optuna.create_study(
            storage=storage, study_name=name, directions=directions, load_if_exists=True
        )
        if not study.user_attrs and not study.trials:
            study.set_user_attr("mdp", {"format": _FORMAT, "identity": plan.identity, **versions()})
        if study.user_attrs.get("mdp", {}).get("identity") != plan.identity:
            raise ValueError(
                f"the stored study {name!r} has other data or settings; use another name"
            )
        # A first trial that was killed stays "running" for ever.
        begun = study.get_trials(False, (TrialState.COMPLETE, TrialState.WAITING))
        if not any(trial.user_attrs.get("start") for trial in begun):
            study.enqueue_trial(plan.start, {"start": True})
        left = max(0, trials - len(finished(study)))
        # Seeds follow the trials so far, so that a resumed sampler does not repeat its draws.
        shares = [
            (len(range(w, left, workers)), [seed, len(study.trials), w]) for w in range(workers)
        ]
        if workers == 1:
            _work(study, plan, *shares[0])
        else:
            with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
                for future in [pool.submit(_work, study, plan, *share) for share in shares]:
                    future.result()
    return study


def finished(study: optuna.Study) -> list[FrozenTrial]:
    return study.get_trials(False, (TrialState.COMPLETE,))


def _work(study: optuna.Study, plan: Plan, trials: int, entropy: list[int]) -> None:
    study.sampler = optuna.samplers.TPESampler(
        seed=int(np.random.SeedSequence(entropy).generate_state(1)[0])
    )
    parent = multiprocessing.parent_process()
    with _quiet(), progress_bar("Tuning", trials, False if parent else None) as show:
        for done in range(trials):
            if parent and not parent.is_alive():
                os._exit(1)  # a killed study must not go on behind the user's back
            study.optimize(plan.objective, n_trials=1)
            show(done + 1)


@contextmanager
def _quiet() -> Iterator[None]:
    """Optuna logs every trial, and a failed one with its traceback before raising it again."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
