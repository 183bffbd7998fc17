"""Figures over all users: how evenly items are shown, and what re-ranking changed."""

import numpy as np
import pandas as pd
from scipy import stats

from mdp_problems.checks import number
from mdp_problems.compiling.arrays import Array

from ..tables.columns import Renamed, Table
from ..tables.frames import Frame, as_frame, like
from ..tables.ids import KnownIds, numbered
from .top import top_of

_BINS = 10


def exposure(
    lists: Frame,
    items: Frame,
    *,
    k: int | None = None,
    columns: Renamed | None = None,
) -> pd.Series:
    """`catalogue_coverage`, the share of `items` on any list, and the `gini` of how often each is.

    Items on no list count, and listed ones that are not in `items` do not. Lists are cut at k.

    >>> import mdp, pandas as pd
    >>> lists = pd.DataFrame({"user": ["ann", "bob"], "item": 1})
    >>> mdp.exposure(lists, pd.DataFrame({"item": [1, 2, 3, 4]})).to_dict()
    {'catalogue_coverage': 0.25, 'gini': 0.75}
    """
    table, ids = Table("lists", lists, columns), Table("items", items, columns).column("item")
    if ids.empty:
        raise ValueError("items has no rows")
    known = KnownIds("item", "items", numbered(ids)[1])
    rows = known.match(table.complete("item"), "lists")[top_of(table, k).rows]
    counts = np.sort(np.bincount(rows[rows >= 0], minlength=len(known)))
    places = 2 * np.arange(len(counts)) + 1.0 - len(counts)
    gini = places @ counts / (len(counts) * max(1, int(counts.sum())))
    return pd.Series({"catalogue_coverage": np.mean(counts > 0), "gini": gini})


def before_after(before: Frame, after: Frame, confidence: float = 0.95) -> Frame:
    """Compare two results of `evaluate` for the same users, a row for each metric.

    `low` and `high` bound the mean `change` by Student's t. `wilcoxon_p` is the paired test.
    `chi_square_p` compares the two histograms, in any respect, and ignores the pairing.

    >>> import mdp, pandas as pd
    >>> before = pd.DataFrame({"coverage": [0.25, 0.5, 0.25]})
    >>> after = pd.DataFrame({"coverage": [0.5, 1.0, 1.0]})
    >>> float(mdp.before_after(before, after).loc["coverage", "change"])
    0.5
    """
    given, before, after = before, _by_user("before", before), _by_user("after", after)
    paired_rows = KnownIds("user", "after", after.index).locate(before.index.to_series())
    unpaired = [*before.index[paired_rows < 0], *after.index.delete(paired_rows[paired_rows >= 0])]
    if unpaired:
        raise ValueError(f"{len(unpaired)} user(s), such as {unpaired[0]}, are on one side only")
    after = after.iloc[paired_rows].set_axis(before.index)
    tail, rows = (1 + number("confidence", confidence, 0, 1)) / 2, {}
    for name in before.columns.intersection(after.columns):
        paired = before[name].notna() & after[name].notna()
        old, new = before.loc[paired, name], after.loc[paired, name]
        changes = (new - old).round(12)  # so that equal changes tie in rank
        margin = stats.t.ppf(tail, len(changes) - 1) * changes.std() / np.sqrt(len(changes) or 1)
        rows[name] = {
            "before": old.mean(),
            "after": new.mean(),
            "max_before": old.max(),
            "max_after": new.max(),
            "std_before": old.std(),
            "std_after": new.std(),
            "change": changes.mean(),
            "low": changes.mean() - margin,
            "high": changes.mean() + margin,
            "wilcoxon_p": stats.wilcoxon(changes).pvalue if changes.any() else 1.0,
            "chi_square_p": _chi_square(old.to_numpy(), new.to_numpy()),
        }
    return like(given, pd.DataFrame.from_dict(rows, "index").rename_axis("metric"))


def _by_user(name: str, results: Frame) -> pd.DataFrame:
    frame = as_frame(name, results)
    return frame.set_index("user") if "user" in frame else frame


def _chi_square(old: Array, new: Array) -> float:
    edges = np.histogram_bin_edges(np.append(old, new), _BINS + 1)
    counts = np.array([np.histogram(values, edges)[0] for values in (old, new)])
    counts = counts[:, counts.any(axis=0)]
    return float(stats.chi2_contingency(counts).pvalue) if counts.shape[1] > 1 else 1.0
