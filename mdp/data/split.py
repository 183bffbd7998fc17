"""Splitting each user's history by time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mdp_problems.compiling.checks import number

from ..files.dates import parse_times
from ..tables.columns import Renamed, Table


class Split(NamedTuple):
    train: pd.DataFrame
    validation: pd.DataFrame
    test: pd.DataFrame


def split_by_time(
    interactions: pd.DataFrame,
    train: float = 0.7,
    validation: float = 0.0,
    *,
    day_first: bool | None = None,
    columns: Renamed | None = None,
) -> Split:
    """The first ⌊train · count⌋ of each user's rows, then the validation share, then the rest.

    Rows of the same time keep their order. Users who would have no training row are left out.
    Times may be text; `day_first` is needed only if no date such as 01/02/2024 shows its order.
    """
    if number("train", train, 0, 1) + number("validation", validation, 0, 1) >= 1:
        raise ValueError("train and validation must leave a share for the test")
    table = Table("interactions", interactions, columns)
    times = table.complete("time")
    if times.dtype.kind not in "iufM":
        times = parse_times(times, day_first)
    users = table.complete("user").factorize()[0]
    order = np.lexsort((times.factorize(sort=True)[0], users))
    counts, users = np.bincount(users), users[order]
    places = np.arange(len(order)) - (counts.cumsum() - counts)[users]
    # The nudge keeps 0.7 · 90 from rounding down to 62.
    first, second = (
        np.floor(counts * share + 1e-9)[users] for share in (train, train + validation)
    )
    parts = (places >= first).astype(int) + (places >= second)
    return Split(*(table.frame.iloc[order[(parts == part) & (first > 0)]] for part in range(3)))
