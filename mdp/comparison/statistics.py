"""What a comparison's table says."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats


class Significance(NamedTuple):
    friedman_p: float  # NaN with fewer than three solvers
    pairs: pd.DataFrame  # each pair's better solver, and Wilcoxon's p before and after Holm
    blocks: str  # what the tests pair by


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each solver, best first.

    Solvers are ordered by `mean_rank`, their rank by gap on each problem, where a failed run is
    worse than any other. `expected_seconds` to the reference is all time spent over the runs that
    reached it: the geometric mean over the problems that the solver `solved` at least once.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([5, 0, 9, 1], k=2)
        >>> runs = mdp.compare([problem], ["greedy", "tabu"], seeds=2, iterations=10)
        >>> mdp.summarize(runs).index.tolist()
        ['tabu', 'greedy']
    """
    runs = table.assign(
        spent=table["time_to_target"].fillna(table["seconds"]), failed=table["error"] != ""
    )
    totals = runs.groupby(["solver", "problem"])[["spent", "success"]].sum()
    expected = (totals["spent"] / totals["success"])[totals["success"] > 0]
    summary = runs.groupby("solver", sort=False).agg(
        mean_gap=("gap", "mean"),
        worst_gap=("gap", "max"),
        success_rate=("success", "mean"),
        failed=("failed", "sum"),
    )
    summary.insert(3, "solved", (totals["success"] > 0).groupby("solver").sum())
    summary.insert(4, "expected_seconds", expected.groupby("solver").agg(stats.gmean))
    summary["mean_rank"] = _mean_gaps(table, "problem").rank(axis=1).mean()
    return summary.sort_values(["mean_rank", "mean_gap", "expected_seconds"], kind="stable")


def _mean_gaps(table: pd.DataFrame, blocks: str) -> pd.DataFrame:
    """Blocks × solvers. A failed run counts as a gap beyond all others."""
    gaps = table["gap"].where(np.isfinite(table["gap"]))
    runs = table.assign(gap=gaps.fillna(2 * gaps.fillna(0).max() + 1))
    return runs.pivot_table("gap", blocks, "solver", sort=False).round(12)


def significance(table: pd.DataFrame) -> Significance:
    """Tests on the gaps, paired by problem (Demšar 2006), or by seed if there is one problem.

    A failed run is worse than any other, but solvers that never ran are left out.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([5, 0, 9, 1], k=2)
        >>> runs = mdp.compare([problem], ["greedy", "tabu"], seeds=2, iterations=10)
        >>> mdp.significance(runs).pairs["better"].tolist()
        ['tabu']
    """
    blocks = "problem" if table["problem"].nunique() > 1 else "seed"
    ever_ran = table["gap"].notna().groupby(table["solver"]).transform("any")
    gaps = _mean_gaps(table[ever_ran], blocks).dropna()
    friedman: Any = np.nan
    if gaps.shape[1] >= 3:
        varies = (gaps.nunique(axis=1) > 1).any()
        friedman = stats.friedmanchisquare(*gaps.to_numpy().T).pvalue if varies else 1.0
    rows = []
    for one, other in combinations(gaps.columns, 2):
        lead = (gaps[other] - gaps[one]).round(12)
        # By the signed ranks that the test itself sums; one large gap can turn a mean around.
        signed_ranks = (lead[lead != 0].abs().rank() * np.sign(lead)).sum()
        better = "" if signed_ranks == 0 else one if signed_ranks > 0 else other
        rows.append((one, other, better, stats.wilcoxon(lead).pvalue if lead.any() else 1.0))
    pairs = pd.DataFrame(rows, columns=["one", "other", "better", "p"]).astype({"p": float})
    pairs = pairs.sort_values("p", ignore_index=True, kind="stable")
    holm = (pairs["p"] * np.arange(len(pairs), 0, -1)).cummax().clip(upper=1)
    return Significance(float(friedman), pairs.assign(holm_p=holm), blocks)
