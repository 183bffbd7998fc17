"""Choosing the next λ to try."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import optuna
from scipy.special import expit, logit

from .optuna_study import finished

_WIDEST = 12.0  # λ = 0 and λ = 1 count as log odds of minus and plus this
_LEAST_CHANGE = 1e-3  # so that an interval over which nothing changes can still be split


class Bisection(optuna.samplers.BaseSampler):
    """Split the interval of λ over which the outcome changes most.

    Only the odds λ / (1 − λ) matter, and they may have to be tiny or huge, so intervals are
    measured in log odds. Given a least precision, the intervals that start above it count most.
    """

    def __init__(self, seed: int, least_precision: float | None) -> None:
        self.rng, self.least_precision = np.random.default_rng(seed), least_precision

    def infer_relative_search_space(self, *_: Any) -> dict[str, Any]:
        return {}

    def sample_relative(self, *_: Any) -> dict[str, Any]:
        return {}

    def sample_independent(self, study: optuna.Study, *_: Any, **__: Any) -> float:
        diversities, precisions, varieties = outcomes(study)
        if 1 not in diversities:
            return 1.0
        if 0 not in diversities:
            return 0.0
        odds = logit(diversities).clip(-_WIDEST, _WIDEST)
        changes = _shares(varieties) + _shares(precisions) + _LEAST_CHANGE
        if self.least_precision is not None:
            is_allowed = precisions >= self.least_precision
            could_win = is_allowed[:-1] & (varieties[1:] > varieties[is_allowed].max())
            changes *= np.where(could_win, 1, 0.03)
        interval = (changes * np.sqrt(np.diff(odds))).argmax()
        # Not quite the middle, so that parallel workers try different values.
        return float(expit(odds[interval] + self.rng.uniform(0.4, 0.6) * np.diff(odds)[interval]))


def outcomes(study: optuna.Study) -> Sequence[Any]:
    """The finished trials' λ in ascending order, and their precisions and diversities."""
    trials = finished(study)
    rows = [(t.params["diversity"], t.user_attrs["precision"], t.values[-1]) for t in trials]
    return list(np.array(sorted(rows)).reshape(-1, 3).T)


def _shares(values: Any) -> Any:
    """Each step's share of the values' range."""
    return np.abs(np.diff(values)) / (np.ptp(values) or 1)
