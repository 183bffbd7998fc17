"""Splitting a log into training, validation and test parts."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mdp_problems.checks import number, whole_number
from mdp_problems.compiling.arrays import Array
from mdp_problems.core.rounding import LOOSE_NOISE

from ..tables.columns import Renamed, Table
from ..tables.dates import parse_times, times_in
from ..tables.frames import Frame, collected, rows_like

_UNIX_SECONDS = 1e8, 1e10  # 1973 to 2286


class Split(NamedTuple):
    train: Frame
    validation: Frame
    test: Frame


def split_by_time(
    interactions: Frame,
    train: float | None = None,
    validation: float = 0.0,
    *,
    at: Any = None,
    day_first: bool | None = None,
    time_format: str | None = None,
    columns: Renamed | None = None,
) -> Split:
    """The first ⌊train · count⌋ of each user's rows, then the validation share, then the rest.

    Rows of the same time keep their order. Users who would have no training row are left out.

    Args:
        train: By default 0.7.
        at: Instead of shares, the time at which the test starts for all users; or two times, of
            which the first starts the validation.
        day_first: For text times, if no date such as 01/02/2024 shows its order.
        time_format: For text times that are still in doubt, such as "%y-%m-%d".

    >>> import mdp, pandas as pd
    >>> log = pd.DataFrame({"user": 1, "item": ["new", "old"], "date": ["2024-06", "2024-01"]})
    >>> mdp.split_by_time(log, at="2024-03-01").train["item"].tolist()
    ['old']
    """
    interactions = collected(interactions)
    table = Table("interactions", interactions, columns)
    times = times_in(table, day_first, time_format)
    users = table.complete("user").factorize()[0]
    order = np.lexsort((times.factorize(sort=True)[0], users))
    if at is None:
        parts = _by_shares(users[order], 0.7 if train is None else train, validation)
    elif train is not None or validation:
        raise ValueError("give either shares or the times to cut at")
    else:
        first, second = _cuts(at, times, day_first)
        parts = ((times >= first).to_numpy(int) + (times >= second).to_numpy(int))[order]
        if not (parts == 0).any() or not (parts == 2).any():
            span = f"{times.min()} to {times.max()}"
            raise ValueError(f"cutting at {at} leaves a part empty; the times run from {span}")
    return _parts_of(interactions, table, order, users[order], parts)


def split_at_random(
    interactions: Frame,
    train: float = 0.7,
    validation: float = 0.0,
    *,
    seed: int = 0,
    columns: Renamed | None = None,
) -> Split:
    """`split_by_time` for a log without times: each user's rows are taken in a random order.

    >>> import mdp, pandas as pd
    >>> parts = mdp.split_at_random(pd.DataFrame({"user": 1, "item": range(10)}), 0.6, 0.2)
    >>> [len(part) for part in parts]
    [6, 2, 2]
    """
    interactions = collected(interactions)
    table = Table("interactions", interactions, columns)
    users = table.complete("user").factorize()[0]
    shuffled = np.random.default_rng(whole_number("seed", seed, 0)).permutation(len(users))
    order = shuffled[users[shuffled].argsort(kind="stable")]
    parts = _by_shares(users[order], train, validation)
    return _parts_of(interactions, table, order, users[order], parts)


def _by_shares(users: Array, train: float, validation: float) -> Array:
    """Each row's part: 0 for training, 1 for validation, 2 for the test. `users` is sorted."""
    if number("train", train, 0, 1) + number("validation", validation, 0, 1) >= 1:
        raise ValueError("train and validation must leave a share for the test")
    counts = np.bincount(users)
    places = np.arange(len(users)) - (counts.cumsum() - counts)[users]
    # The nudge keeps 0.7 · 90 from rounding down to 62.
    first, second = (
        np.floor(counts * share + LOOSE_NOISE)[users] for share in (train, train + validation)
    )
    parts: Array = (places >= first).astype(int) + (places >= second)
    return parts


def _cuts(at: Any, times: pd.Series, day_first: bool | None) -> tuple[Any, Any]:
    """Where the validation and the test start, as times of the log's kind."""
    given = list(at) if isinstance(at, list | tuple) else [at]
    cuts = parse_times(pd.Series(given), day_first)
    if len(cuts) not in (1, 2) or not cuts.is_monotonic_increasing:
        raise ValueError(f"at takes one time, or two in order, not {given}")
    for per_second in (1, 10**3, 10**6, 10**9) if times.dtype.kind in "iuf" else ():
        if cuts.dtype.kind == "M" and (times / per_second).between(*_UNIX_SECONDS).all():
            cuts = (cuts - pd.Timestamp(0, tz="UTC")).dt.total_seconds() * per_second
    if (cuts.dtype.kind == "M") != (times.dtype.kind == "M"):
        raise ValueError(f"{given[0]!r} is not a time of the log's kind, such as {times.iloc[0]}")
    return cuts.iloc[0], cuts.iloc[-1]


def _parts_of(given: Frame, table: Table, order: Array, users: Array, parts: Array) -> Split:
    is_trained = np.bincount(users, parts == 0)[users] > 0
    rows = (order[(parts == part) & is_trained] for part in range(3))
    if isinstance(given, pd.DataFrame):
        return Split(*(table.frame.iloc[own] for own in rows))
    return Split(*(rows_like(given, own, {name: name for name in table.frame}) for own in rows))
