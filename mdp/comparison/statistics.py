"""What a comparison's table says."""

from itertools import combinations
from math import comb
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from mdp_problems.compiling.arrays import Array

from .table import has_absolute_gap, has_failed, judged_table, on_one_scale

LEVEL = 0.05  # below which a p-value counts as significant
_MOST_PERMUTATIONS = 1000  # enough for six runs of each


class Significance(NamedTuple):
    friedman_p: float  # NaN with fewer than three solvers
    pairs: pd.DataFrame  # see `significance`
    blocks: str  # what the tests pair by
    mean_ranks: pd.Series  # over the blocks, best first
    critical_difference: float  # Nemenyi's, between mean ranks


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each solver, best first.

    Solvers are ordered by `mean_rank`, their rank by gap on each problem, where a failed run is
    worse than any other. `expected_seconds` to the reference is all time spent over the runs that
    reached it: the geometric mean over the problems that the solver `solved` at least once.
    `mean_gap` and `worst_gap` leave out the absolute gaps to a reference of 0, unless all are such.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([5, 0, 9, 1], k=2)
        >>> runs = mdp.compare([problem], ["greedy", "tabu"], seeds=2, iterations=10)
        >>> mdp.summarize(runs).index.tolist()
        ['tabu', 'greedy']
    """
    table = judged_table(table, "success", "seconds", "time_to_target", "error")
    runs = table.assign(
        spent=table["time_to_target"].fillna(table["seconds"]),
        failed=has_failed(table),
        gap=on_one_scale(table)["gap"],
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


def _with_ordered_gaps(table: pd.DataFrame) -> pd.DataFrame:
    """A failed run's gap is beyond all others, and rounding breaks no tie."""
    gaps = table["gap"].where(np.isfinite(table["gap"]))
    return table.assign(gap=gaps.fillna(2 * gaps.fillna(0).abs().max() + 1).round(14))


def _mean_gaps(table: pd.DataFrame, blocks: str) -> pd.DataFrame:
    """Blocks × solvers."""
    return _with_ordered_gaps(table).pivot_table("gap", blocks, "solver", sort=False).round(12)


def _gaps_of_runs(table: pd.DataFrame) -> dict[Any, Array]:
    """By problem and solver."""
    groups = _with_ordered_gaps(table).groupby(["problem", "solver"], sort=False)["gap"]
    return {key: gaps.to_numpy().round(12) for key, gaps in groups}


def significance(table: pd.DataFrame) -> Significance:
    """Tests on the gaps, paired by problem (Demšar 2006), or by seed if there is one problem.

    `pairs` has the `better` of each two solvers, the blocks that `one` `wins`, `ties` and `loses`,
    Wilcoxon's `p` and `holm_p`, and two effect sizes that are high when `one` is better:
    `rank_biserial`, from -1 to 1, and Vargha and Delaney's `a12`, from 0 to 1.
    A failed run is worse than any other, but solvers that never ran are left out.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([5, 0, 9, 1], k=2)
        >>> runs = mdp.compare([problem], ["greedy", "tabu"], seeds=2, iterations=10)
        >>> mdp.significance(runs).pairs["better"].tolist()
        ['tabu']
    """
    table = judged_table(table)
    blocks = "problem" if table["problem"].nunique() > 1 else "seed"
    table = table[table["gap"].notna().groupby(table["solver"]).transform("any")]
    gaps, runs = _mean_gaps(table, blocks).dropna(), _gaps_of_runs(table)
    friedman: Any = np.nan
    if gaps.shape[1] >= 3:
        varies = (gaps.nunique(axis=1) > 1).any()
        friedman = stats.friedmanchisquare(*gaps.to_numpy().T).pvalue if varies else 1.0
    rows = [
        _signed_rank_test(one, other, (gaps[other] - gaps[one]).to_numpy().round(12))
        | {"a12": _mean_a12(runs, one, other)}
        for one, other in combinations(gaps.columns, 2)
    ]
    pairs = pd.DataFrame(rows, columns=_PAIR_COLUMNS).astype({"p": float})
    pairs = pairs.sort_values("p", ignore_index=True, kind="stable")
    pairs["holm_p"] = _holm(pairs["p"].to_numpy())
    ranks = gaps.rank(axis=1).mean().sort_values(kind="stable")
    return Significance(float(friedman), pairs, blocks, ranks, _critical_difference(*gaps.shape))


_PAIR_COLUMNS = [
    *("one", "other", "better", "p", "holm_p"),
    *("wins", "ties", "loses", "rank_biserial", "a12"),
]


def _signed_rank_test(one: str, other: str, leads: Array) -> dict[str, Any]:
    # Given the zeros, SciPy would drop them too, but then approximate even the smallest sample.
    decided = leads[leads != 0]
    ranks = stats.rankdata(np.abs(decided))
    # The signed ranks say who is better; one large gap can turn a mean around.
    effect = ranks @ np.sign(decided) / (ranks.sum() or 1)
    return {
        "one": one,
        "other": other,
        "better": "" if effect == 0 else one if effect > 0 else other,
        "p": stats.wilcoxon(decided).pvalue if len(decided) > 1 else 1.0,
        "wins": (leads > 0).sum(),
        "ties": (leads == 0).sum(),
        "loses": (leads < 0).sum(),
        "rank_biserial": effect,
    }


def _mean_a12(runs: dict[Any, Array], one: str, other: str) -> float:
    """The chance that a run of one beats a run of the other on the same problem; a tie is half."""
    leads = (
        np.sign(runs[problem, other][:, np.newaxis] - gaps).mean()
        for (problem, solver), gaps in runs.items()
        if solver == one and (problem, other) in runs
    )
    return (1 + fmean(leads)) / 2


def _holm(p_values: Array) -> Array:
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def _critical_difference(blocks: int, solvers: int) -> float:
    """q √(k (k + 1) / 12 N) for k solvers and N blocks, with q from the studentised range."""
    if solvers < 2:
        return np.nan
    quantile = stats.studentized_range.ppf(1 - LEVEL, solvers, np.inf)
    return float(quantile * np.sqrt(solvers * (solvers + 1) / (12 * blocks)))


def by_problem(table: pd.DataFrame) -> pd.DataFrame:
    """By problem and solver: the mean `gap`, the `hits` on the reference, the runs that `failed`,
    whether it `is_best`, and Holm's `p` of a Mann-Whitney test against the first that is."""
    marked = table.assign(failed=has_failed(table), is_absolute=has_absolute_gap(table))
    result = marked.groupby(["problem", "solver"], sort=False).agg(
        gap=("gap", "mean"),
        is_absolute=("is_absolute", "any"),
        hits=("success", "sum"),
        failed=("failed", "sum"),
    )
    runs = _gaps_of_runs(table)
    is_best: dict[Any, bool] = {}
    p_values: dict[Any, float] = {}
    for problem, row in _mean_gaps(table, "problem").iterrows():
        means = row.dropna()
        best = runs[problem, means.idxmin()]
        others = [(problem, solver) for solver in means.index if solver != means.idxmin()]
        tests = np.array([_rank_sum_p(runs[key], best) for key in others])
        p_values |= dict(zip(others, _holm(tests), strict=True))
        is_best |= {(problem, solver): gap == means.min() for solver, gap in means.items()}
    result["is_best"] = [is_best[key] for key in result.index] & result["gap"].notna().to_numpy()
    result["p"] = [p_values.get(key, 1.0) for key in result.index]
    return result


def _rank_sum_p(one: Array, other: Array) -> float:
    if np.ptp(np.append(one, other)) == 0:
        return 1.0
    # With ties SciPy approximates, which would make as few as three runs of each significant.
    is_small = comb(len(one) + len(other), len(one)) <= _MOST_PERMUTATIONS
    method: Any = stats.PermutationMethod(_MOST_PERMUTATIONS) if is_small else "auto"
    if min(len(one), len(other)) < 2:
        method = "exact"
    return float(stats.mannwhitneyu(one, other, method=method).pvalue)
