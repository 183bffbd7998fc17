"""Running an Optuna study so that it can be shared by processes, killed and resumed."""

import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import unquote

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import URL

from mdp_problems.checks import whole_number
from mdp_problems.core.rounding import LOOSE_NOISE

from ..comparison.identity import versions
from ..progress import progress_bar

_FORMAT = 2


class TrialPlan(Protocol):
    """What a study tries. All objectives are maximised."""

    @property
    def directions(self) -> int: ...

    def start(self) -> dict[str, Any]:
        """The first trial's draws."""

    def sampler(self, seed: int) -> optuna.samplers.BaseSampler: ...

    def __call__(self, trial: Any) -> Any: ...


@dataclass
class StudyRunner:
    trials: int
    seed: int
    storage: Any
    name: str
    workers: int

    def __post_init__(self) -> None:
        whole_number("trials", self.trials)
        if isinstance(self.storage, str | os.PathLike) and "://" not in str(self.storage):
            self.storage = URL.create("sqlite", database=os.fspath(self.storage)).render_as_string()
        if whole_number("workers", self.workers) > 1 and _is_in_memory(self.storage):
            raise ValueError(
                "several workers need a storage to share, such as 'sqlite:///study.db';"
                " one in memory would lose their trials"
            )

    def began_in_format_1(self) -> bool:
        """Whether the study is stored in format 1, whose default objective was the paper's."""
        if self.storage is None or self.name not in optuna.get_all_study_names(self.storage):
            return False
        study = optuna.load_study(study_name=self.name, storage=self.storage)
        return bool(study.user_attrs.get("mdp", {}).get("format") == 1)

    def run(self, plan: TrialPlan, identity: str, format_1_key: str | None = None) -> optuna.Study:
        """Bring the study up to `trials` finished trials.

        `identity` is a hash of all the study's input. `format_1_key` is the hash that format 1
        gave the same input, if that covered all of it.
        """
        with _quiet():
            study = optuna.create_study(
                storage=self.storage,
                study_name=self.name,
                directions=["maximize"] * plan.directions,
                load_if_exists=True,
            )
            if not _belongs_to(study, plan, identity, format_1_key):
                raise ValueError(
                    f"the stored study {self.name!r} has other data or settings; use another name"
                )
            self._finish(study, plan)
        return study

    def _finish(self, study: optuna.Study, plan: TrialPlan) -> None:
        trials, seed, workers = self.trials, self.seed, self.workers
        # A first trial that was killed stays "running" for ever.
        begun = study.get_trials(False, (TrialState.COMPLETE, TrialState.WAITING))
        if not any(trial.user_attrs.get("start") for trial in begun):
            study.enqueue_trial(plan.start(), {"start": True})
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


def _is_in_memory(storage: Any) -> bool:
    url = getattr(storage, "url", storage)
    if isinstance(url, str):
        url = unquote(url)
        return url.rstrip("/") == "sqlite:" or ":memory:" in url or "mode=memory" in url
    return storage is None or isinstance(storage, optuna.storages.InMemoryStorage)


def _belongs_to(
    study: optuna.Study, plan: TrialPlan, identity: str, format_1_key: str | None
) -> bool:
    """Whether a study was made from this input. A new one is stamped with its identity."""
    if not study.user_attrs and not study.trials:
        study.set_user_attr("mdp", {"format": _FORMAT, "identity": identity, **versions()})
    stamp = study.user_attrs.get("mdp", {})
    if stamp.get("format", 0) > _FORMAT:
        raise ValueError(f"the stored study {study.study_name!r} was written by a newer mdp")
    if stamp.get("format") == 1 and format_1_key is not None:
        return bool(stamp["identity"] == format_1_key)
    if stamp.get("format") != 1 and (stamp.get("identity") == identity or _is_this_python(stamp)):
        return bool(stamp.get("identity") == identity)
    # Format 1 hashed only some of this input, and another Python hashes a user's code otherwise.
    # So the trials are made again, once, and must agree.
    if "checked_identity" not in stamp and all(_recurs(own, plan) for own in finished(study)):
        study.set_user_attr("mdp", stamp := stamp | {"checked_identity": identity})
    return bool(stamp.get("checked_identity") == identity)


def _is_this_python(stamp: dict[str, Any]) -> bool:
    ours = versions()["python"]
    return bool(stamp.get("python", ours).split(".")[:2] == ours.split(".")[:2])


def _recurs(stored: FrozenTrial, plan: TrialPlan) -> bool:
    again = replayed(stored, plan)
    try:
        values = np.atleast_1d(plan(again)).tolist()
    except ValueError:  # the plan draws a parameter that the trial does not have
        return False
    if not stored.params.keys() <= again.params.keys():
        return False
    old = [*stored.values, stored.user_attrs.get("precision", 0)]
    new = [*values, again.user_attrs.get("precision", 0)]
    return len(old) == len(new) and np.allclose(old, new, rtol=LOOSE_NOISE, atol=0)


def replayed(stored: FrozenTrial, plan: TrialPlan) -> optuna.trial.FixedTrial:
    """A parameter that the trial did not draw keeps its starting value."""
    return optuna.trial.FixedTrial(plan.start() | stored.params)


def finished(study: optuna.Study) -> list[FrozenTrial]:
    return study.get_trials(False, (TrialState.COMPLETE,))


def _work(study: optuna.Study, plan: TrialPlan, trials: int, entropy: list[int]) -> None:
    study.sampler = plan.sampler(int(np.random.SeedSequence(entropy).generate_state(1)[0]))
    parent = multiprocessing.parent_process()
    with _quiet(), progress_bar("Tuning", trials, False if parent else None) as show:
        for done in range(trials):
            if parent and not parent.is_alive():
                os._exit(1)  # a killed study must not go on behind the user's back
            study.optimize(plan, n_trials=1)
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
