"""What the reports say in words and figures, whatever their format."""

from collections.abc import Iterable

import pandas as pd

from ..wording import counted
from .statistics import LEVEL, Significance, summarize
from .table import are_shares, has_absolute_gap, has_failed

_HEADINGS = {
    "mean_gap": "Mean gap (%)",
    "worst_gap": "Worst gap (%)",
    "success_rate": "Success (%)",
    "solved": "Problems solved",
    "expected_seconds": "Expected time (s)",
    "failed": "Failed runs",
    "mean_rank": "Mean rank",
}
_ABSOLUTE_HEADINGS = {"mean_gap": "Mean gap (absolute)", "worst_gap": "Worst gap (absolute)"}
SUMMARY_NOTE = (
    "A gap is the shortfall from the reference, as a share of it unless it is 0. Expected time is"
    " all time spent over the runs that reached the reference, as a geometric mean over the"
    " problems solved."
)
PROBLEMS_NOTE = (
    "Each solver's mean gap (in percent, unless marked as absolute), and its runs that reached the"
    " reference. The best mean is bold."
    " A dagger marks runs that differ from the best solver's (Mann-Whitney with Holm's correction,"
    f" at the {LEVEL:.0%} level), and an asterisk a mean that leaves out failed runs."
)


def readable_summary(table: pd.DataFrame) -> pd.DataFrame:
    summary = summarize(table)
    summary["success_rate"] *= 100
    if are_shares(table):
        summary[["mean_gap", "worst_gap"]] *= 100
    else:
        summary = summary.rename(columns=_ABSOLUTE_HEADINGS)
    return summary.rename(columns=_HEADINGS).reset_index(names="Solver")


def absolute_gaps(table: pd.DataFrame) -> dict[str, str]:
    """A heading and a text if any reference is 0."""
    if not (names := ", ".join(map(str, table["problem"][has_absolute_gap(table)].unique()))):
        return {}
    left_out = "; left out of the mean and worst gaps over all problems" * are_shares(table)
    return {"Absolute gaps": f"{names} (the reference is 0{left_out})"}


def readable_pairs(tests: Significance) -> pd.DataFrame:
    """In the order of the ranking, with the solver that ranks higher first."""
    pairs, place = tests.pairs, {name: index for index, name in enumerate(tests.mean_ranks.index)}
    turned = pairs.rename(
        columns={"one": "other", "other": "one", "wins": "loses", "loses": "wins"}
    )
    turned = turned.assign(rank_biserial=0 - pairs["rank_biserial"], a12=1 - pairs["a12"])
    pairs = pd.concat([pairs, turned])
    pairs = pairs[pairs["one"].map(place) < pairs["other"].map(place)]
    pairs = pairs.sort_values(["one", "other"], key=lambda names: names.map(place))
    headings = {
        "one": "Solver",
        "other": "Against",
        "wins": "Wins",
        "ties": "Ties",
        "loses": "Losses",
        "p": "p",
        "holm_p": "Holm's p",
        "rank_biserial": "Rank-biserial",
        "a12": "A12",
    }
    return pairs[list(headings)].rename(columns=headings)


def tests_note(tests: Significance) -> str:
    note = (
        f"Wilcoxon's signed-rank test on the mean gaps, paired by {tests.blocks}, with the"
        " rank-biserial correlation as its effect size. A12 is the chance that a run of the first"
        " solver beats a run of the second on the same problem, counting ties as half."
    )
    if pd.isna(tests.friedman_p):
        return note
    return f"{note} Friedman's test on all solvers gives p = {tests.friedman_p:.2g}."


def references(table: pd.DataFrame) -> pd.DataFrame:
    """Each problem's reference, and the best value that any run found."""
    lower = table.get("lower_is_better", pd.Series(False, table.index))
    problems = table.assign(lower=lower).groupby("problem", sort=False)
    best = problems["value"].min().where(problems["lower"].first(), problems["value"].max())
    return pd.DataFrame({"Reference": problems["reference"].first(), "Best found": best})


def failures(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[has_failed(table), ["problem", "solver", "seed", "error"]]


def setup(table: pd.DataFrame) -> dict[str, str]:
    """What a reader needs to repeat the runs, by heading."""

    def listed(column: str) -> str:
        cells = table.get(column, pd.Series(index=table.index, dtype=object))
        return "; ".join(dict.fromkeys(map(_as_text, cells.fillna("not recorded"))))

    counts = table[["solver", "problem"]].nunique()
    facts = {
        "Runs": f"{len(table):,} ({', '.join(counted(n, str(x)) for x, n in counts.items())})",
        "Seeds": _spans(table["seed"]),
        "Budget of a run": listed("budget"),
        "References": listed("reference_source"),
        "Machine": listed("machine"),
        "Versions": listed("versions"),
    }
    if "lower_is_better" in table and table["lower_is_better"].any():
        minimised = table.loc[table["lower_is_better"].eq(True), "problem"].unique()
        facts["Minimised"] = (
            "all problems" if len(minimised) == counts["problem"] else ", ".join(minimised)
        )
    return facts | absolute_gaps(table)


def _as_text(cell: object) -> str:
    return ", ".join(map(" ".join, cell.items())) if isinstance(cell, dict) else str(cell)


def _spans(seeds: Iterable[int]) -> str:
    ordered = sorted(set(seeds))
    is_span = len(ordered) > 2 and ordered[-1] - ordered[0] == len(ordered) - 1
    return f"{ordered[0]} to {ordered[-1]}" if is_span else ", ".join(map(str, ordered))


def rounded(number: float) -> str:
    """To three digits, and without an exponent if it is large."""
    return f"{number:.0f}" if abs(number) >= 999.5 else f"{number:.3g}"


def marked_gap(cell: pd.Series) -> tuple[str, str]:
    """For a row of `by_problem`: its gap in percent, and the marks of `PROBLEMS_NOTE`."""
    if pd.isna(cell["gap"]):
        return "failed", ""
    gap = cell["gap"] if cell["is_absolute"] else 100 * cell["gap"]
    text = "0" if gap == 0 else f"{gap:.3f}" if abs(gap) >= 5e-4 else f"{gap:.0e}"
    text += " abs." * bool(cell["is_absolute"] and gap)
    return text, "†" * bool(cell["p"] < LEVEL) + "*" * bool(cell["failed"])
