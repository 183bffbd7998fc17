"""Figures over all users: how evenly items are shown, and what re-ranking changed."""

import numpy as np
import pandas as pd
from scipy import stats

from mdp_problems.compiling.arrays import Array
from mdp_problems.compiling.checks import number

from ..tables.columns import Renamed, Table
from ..tables.items import Items
from .top import top_of

_BINS = 10


def exposure(
    lists: pd.DataFrame,
    items: pd.DataFrame,
    *,
    k: int | None = None,
    columns: Renamed | None = None,
) -> "pd.Series[float]":
    """`catalogue_coverage`, the share of `items` on any list, and the `gini` of how often each is.

    Items on no list count, and listed ones that are not in `items` do not. Lists are cut at k.
    """
    catalogue, table = Items(items, columns), Table("lists", lists, columns)
    rows = catalogue.matched_rows(table.complete("item").iloc[top_of(table, k).rows])
    counts = np.sort(np.bincount(rows[rows >= 0], minlength=len(catalogue.ids)))
    places = 2 * np.arange(len(counts)) + 1.0 - len(counts)
    gini = places @ counts / (len(counts) * counts.sum())
    return pd.Series({"catalogue_coverage": np.mean(counts > 0), "gini": gini})


def before_after(
    before: pd.DataFrame, after: pd.DataFrame, confidence: float = 0.95
) -> pd.DataFrame:
    """Compare two results of `evaluate` for the same users, a row for each metric.

    `low` and `high` bound the mean `change` by Student's t. `wilcoxon_p` is the paired test.
    `chi_square_p` compares the two histograms, in any respect, and ignores the pairing.
    """
    if len(unpaired := before.index.symmetric_difference(after.index, sort=False)):
        raise ValueError(f"{len(unpaired)} user(s), such as {unpaired[0]}, are on one side only")
    tail, after, rows = (
        (1 + number("confidence", confidence, 0, 1)) / 2,
        after.loc[before.index],
        {},
    )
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
    return pd.DataFrame.from_dict(rows, "index").rename_axis("metric")


def _chi_square(old: Array, new: Array) -> float:
    edges = np.histogram_bin_edges(np.append(old, new), _BINS + 1)
    counts = np.array([np.histogram(values, edges)[0] for values in (old, new)])
    counts = counts[:, counts.any(axis=0)]
    return float(stats.chi2_contingency(counts).pvalue) if counts.shape[1] > 1 else 1.0
