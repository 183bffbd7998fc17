"""What a report says, whatever its format. The templates only lay it out."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import pandas as pd

from ..wording import counted
from .statistics import LEVEL, Significance, by_problem, significance, summarize
from .table import are_shares, has_absolute_gap, has_failed

_SUMMARY_HEADINGS = {
    "mean_gap": "Mean gap (%)",
    "worst_gap": "Worst gap (%)",
    "success_rate": "Success (%)",
    "solved": "Problems solved",
    "expected_seconds": "Expected time (s)",
    "failed": "Failed runs",
    "mean_rank": "Mean rank",
}
_ABSOLUTE_HEADINGS = {"mean_gap": "Mean gap (absolute)", "worst_gap": "Worst gap (absolute)"}
_PAIR_HEADINGS = {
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


class ReportContent:
    """The parts of a report on a judged table. The slow ones are worked out only if shown."""

    summary_note = (
        "A gap is the shortfall from the reference, as a share of it unless it is 0. Expected time"
        " is all time spent over the runs that reached the reference, as a geometric mean over the"
        " problems solved."
    )
    problems_note = (
        "Each solver's mean gap (in percent, unless marked as absolute), and its runs that reached"
        " the reference. The best mean is bold. A dagger marks runs that differ from the best"
        f" solver's (Mann-Whitney with Holm's correction, at the {LEVEL:.0%} level), and an"
        " asterisk a mean that leaves out failed runs."
    )

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self.setup = _setup(table)
        self.summary = readable_summary(table)
        self.references = _references(table)
        self.failures = failures(table)
        self.solvers = table[["solver", "parameters"]].drop_duplicates()

    @cached_property
    def gaps(self) -> dict[Any, Any]:
        """By problem and solver: the row of `by_problem`, with its gap as `text` and `marks`."""
        cells = by_problem(self.table).to_dict("index")
        return {key: cell | _marked_gap(cell) for key, cell in cells.items()}

    @cached_property
    def tests(self) -> Significance:
        return significance(self.table)

    @property
    def tests_note(self) -> str:
        note = (
            f"Wilcoxon's signed-rank test on the mean gaps, paired by {self.tests.blocks}, with the"
            " rank-biserial correlation as its effect size. A12 is the chance that a run of the"
            " first solver beats a run of the second on the same problem, counting ties as half."
        )
        if pd.isna(self.tests.friedman_p):
            return note
        return f"{note} Friedman's test on all solvers gives p = {self.tests.friedman_p:.2g}."

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The test of each two solvers, in the order of the ranking and with the higher first."""
        pairs = self.tests.pairs
        place = {name: index for index, name in enumerate(self.tests.mean_ranks.index)}
        opposites = {"one": "other", "other": "one", "wins": "loses", "loses": "wins"}
        turned = pairs.assign(rank_biserial=0 - pairs["rank_biserial"], a12=1 - pairs["a12"])
        pairs = pd.concat([pairs, turned.rename(columns=opposites)])
        pairs = pairs[pairs["one"].map(place) < pairs["other"].map(place)]
        pairs = pairs.sort_values(["one", "other"], key=lambda names: names.map(place))
        return pairs[list(_PAIR_HEADINGS)].rename(columns=_PAIR_HEADINGS)

    @property
    def ranking(self) -> list[Any]:
        """The solvers by mean rank, and then those whose runs all failed."""
        return list(dict.fromkeys([*self.tests.mean_ranks.index, *self.table["solver"]]))

    @cached_property
    def standings(self) -> dict[str, pd.Series]:
        """By heading: each solver's rank, and its tests against the solver of the best rank."""
        ranks = self.tests.mean_ranks
        if len(ranks) < 2:
            return {}
        against = self.pairs[self.pairs["Solver"] == ranks.index[0]].set_index("Against")
        return {
            "Mean rank": ranks,
            "Holm's p against the best rank": against["Holm's p"],
            "A12 of the best rank against it": against["A12"],
        }

    @cached_property
    def figures(self) -> dict[str, Any]:
        from .plots import plots_of  # Matplotlib is slow to import, and a lone table needs none

        return plots_of(self.table)


def rounded(number: float) -> str:
    """To three digits, and without an exponent if it is large."""
    return f"{number:.0f}" if abs(number) >= 999.5 else f"{number:.3g}"


def readable_summary(table: pd.DataFrame) -> pd.DataFrame:
    summary = summarize(table)
    summary["success_rate"] *= 100
    if are_shares(table):
        summary[["mean_gap", "worst_gap"]] *= 100
    else:
        summary = summary.rename(columns=_ABSOLUTE_HEADINGS)
    return summary.rename(columns=_SUMMARY_HEADINGS).reset_index(names="Solver")


def absolute_gaps(table: pd.DataFrame) -> dict[str, str]:
    """A line of the setup that names the problems whose reference is 0, if there are any."""
    if not (names := ", ".join(map(str, table["problem"][has_absolute_gap(table)].unique()))):
        return {}
    left_out = "; left out of the mean and worst gaps over all problems" * are_shares(table)
    return {"Absolute gaps": f"{names} (the reference is 0{left_out})"}


def failures(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[has_failed(table), ["problem", "solver", "seed", "error"]]


def _references(table: pd.DataFrame) -> pd.DataFrame:
    """Each problem's reference, and the best value that any run found."""
    lower = table.get("lower_is_better", pd.Series(False, table.index))
    problems = table.assign(lower=lower).groupby("problem", sort=False)
    best = problems["value"].min().where(problems["lower"].first(), problems["value"].max())
    frame = pd.DataFrame({"Reference": problems["reference"].first(), "Best found": best})
    return frame.reset_index(names="Problem")


def _setup(table: pd.DataFrame) -> dict[str, str]:
    """What a reader needs to repeat the runs, by heading."""
    counts = table[["solver", "problem"]].nunique()
    facts = {
        "Runs": f"{len(table):,} ({', '.join(counted(n, str(x)) for x, n in counts.items())})",
        "Seeds": _spans(table["seed"]),
        "Budget of a run": _listed(table, "budget"),
        "References": _listed(table, "reference_source"),
        "Machine": _listed(table, "machine"),
        "Versions": _listed(table, "versions"),
    }
    if "lower_is_better" in table and table["lower_is_better"].any():
        minimised = table.loc[table["lower_is_better"].eq(True), "problem"].unique()
        is_all = len(minimised) == counts["problem"]
        facts["Minimised"] = "all problems" if is_all else ", ".join(map(str, minimised))
    return facts | absolute_gaps(table)


def _listed(table: pd.DataFrame, column: str) -> str:
    """A column's distinct cells. A cell of `versions` is a dict."""
    cells = table.get(column, pd.Series(index=table.index, dtype=object)).fillna("not recorded")
    texts = (", ".join(map(" ".join, x.items())) if isinstance(x, dict) else str(x) for x in cells)
    return "; ".join(dict.fromkeys(texts))


def _spans(seeds: Iterable[int]) -> str:
    ordered = sorted(set(seeds))
    is_span = len(ordered) > 2 and ordered[-1] - ordered[0] == len(ordered) - 1
    return f"{ordered[0]} to {ordered[-1]}" if is_span else ", ".join(map(str, ordered))


def _marked_gap(cell: dict[Any, Any]) -> dict[str, str]:
    """A mean gap in percent, and the marks that `ReportContent.problems_note` explains."""
    if pd.isna(cell["gap"]):
        return {"text": "failed", "marks": ""}
    gap = cell["gap"] if cell["is_absolute"] else 100 * cell["gap"]
    text = "0" if gap == 0 else f"{gap:.3f}" if abs(gap) >= 5e-4 else f"{gap:.0e}"
    text += " abs." * bool(cell["is_absolute"] and gap)
    return {"text": text, "marks": "†" * (cell["p"] < LEVEL) + "*" * (cell["failed"] > 0)}
