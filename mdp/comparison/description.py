"""What a report says, whatever its format. The templates only lay it out."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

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
_SUMMARY_NOTE = (
    "A gap is the shortfall from the reference, as a share of it unless it is 0. Expected time is"
    " all time spent over the runs that reached the reference, as a geometric mean over the"
    " problems solved."
)
_PROBLEMS_NOTE = (
    "Each solver's mean gap (in percent, unless marked as absolute), and its runs that reached the"
    " reference. The best mean is bold."
    " A dagger marks runs that differ from the best solver's (Mann-Whitney with Holm's correction,"
    f" at the {LEVEL:.0%} level), and an asterisk a mean that leaves out failed runs."
)


class ReportSection(NamedTuple):
    title: str
    note: str
    headings: list[str]
    rows: list[list[str]]  # a missing number is an empty cell
    names: int  # how many columns, from the left, hold text and not numbers


class MeanGap(NamedTuple):
    """One solver on one problem."""

    text: str
    is_best: bool
    marks: str  # a dagger, an asterisk or both, as `_PROBLEMS_NOTE` explains
    hits: int


class ReportContent:
    """The parts of a report on a judged table. Each is worked out only if it is shown."""

    title = "Solver comparison"

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table

    @cached_property
    def setup(self) -> dict[str, str]:
        """What a reader needs to repeat the runs, by heading."""
        table = self.table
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

    @cached_property
    def summary(self) -> ReportSection:
        return _section("Summary", readable_summary(self.table), 1, _SUMMARY_NOTE)

    @cached_property
    def problems(self) -> ReportSection:
        """Each problem's reference, and the best value that any run found. `gaps` go beside it."""
        lower = self.table.get("lower_is_better", pd.Series(False, self.table.index))
        problems = self.table.assign(lower=lower).groupby("problem", sort=False)
        best = problems["value"].min().where(problems["lower"].first(), problems["value"].max())
        frame = pd.DataFrame({"Reference": problems["reference"].first(), "Best found": best})
        frame = frame.reset_index(names="Problem")
        return _section("By problem", frame, 1, _PROBLEMS_NOTE, "{:.8g}".format)

    @cached_property
    def gaps(self) -> dict[tuple[str, Any], MeanGap]:
        """By the problem's name and the solver."""
        cells: Any = by_problem(self.table).iterrows()
        return {(str(problem), solver): _mean_gap(cell) for (problem, solver), cell in cells}

    @cached_property
    def tests(self) -> ReportSection:
        note = (
            f"Wilcoxon's signed-rank test on the mean gaps, paired by {self._tested.blocks}, with"
            " the rank-biserial correlation as its effect size. A12 is the chance that a run of the"
            " first solver beats a run of the second on the same problem, counting ties as half."
        )
        if pd.notna(friedman_p := self._tested.friedman_p):
            note += f" Friedman's test on all solvers gives p = {friedman_p:.2g}."
        return _section("Tests", _ranked_pairs(self._tested), 2, note)

    @cached_property
    def ranking(self) -> list[Any]:
        """The solvers by mean rank, and then those whose runs all failed."""
        return list(dict.fromkeys([*self._tested.mean_ranks.index, *self.table["solver"]]))

    @cached_property
    def standings(self) -> dict[str, dict[Any, str]]:
        """By heading and solver: its rank, and its tests against the solver of the best rank."""
        ranks, pairs = self._tested.mean_ranks, _ranked_pairs(self._tested)
        if len(ranks) < 2:
            return {}
        against = pairs[pairs["Solver"] == ranks.index[0]].set_index("Against")
        rows = {
            "Mean rank": ranks,
            "Holm's p against the best rank": against["Holm's p"],
            "A12 of the best rank against it": against["A12"],
        }
        return {heading: row.dropna().map(rounded).to_dict() for heading, row in rows.items()}

    @cached_property
    def failed_runs(self) -> ReportSection:
        return _section("Failed runs", failures(self.table), 4)

    @cached_property
    def solvers(self) -> ReportSection:
        return _section("Solvers", self.table[["solver", "parameters"]].drop_duplicates(), 2)

    @cached_property
    def figures(self) -> dict[str, Any]:
        from .plots import plots_of  # Matplotlib is slow to import, and a lone table needs none

        return plots_of(self.table)

    @cached_property
    def _tested(self) -> Significance:
        return significance(self.table)


def rounded(number: float) -> str:
    """To three digits, and without an exponent if it is large."""
    return f"{number:.0f}" if abs(number) >= 999.5 else f"{number:.3g}"


def _section(
    title: str,
    frame: pd.DataFrame,
    names: int,
    note: str = "",
    written: Callable[[float], str] = rounded,
) -> ReportSection:
    rows = [
        [*map(str, row[:names]), *("" if pd.isna(x) else written(x) for x in row[names:])]
        for row in frame.itertuples(index=False)
    ]
    return ReportSection(title, note, list(frame.columns), rows, names)


def readable_summary(table: pd.DataFrame) -> pd.DataFrame:
    summary = summarize(table)
    summary["success_rate"] *= 100
    if are_shares(table):
        summary[["mean_gap", "worst_gap"]] *= 100
    else:
        summary = summary.rename(columns=_ABSOLUTE_HEADINGS)
    return summary.rename(columns=_SUMMARY_HEADINGS).reset_index(names="Solver")


def absolute_gaps(table: pd.DataFrame) -> dict[str, str]:
    """A heading and a text if any reference is 0."""
    if not (names := ", ".join(map(str, table["problem"][has_absolute_gap(table)].unique()))):
        return {}
    left_out = "; left out of the mean and worst gaps over all problems" * are_shares(table)
    return {"Absolute gaps": f"{names} (the reference is 0{left_out})"}


def failures(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[has_failed(table), ["problem", "solver", "seed", "error"]]


def _ranked_pairs(tests: Significance) -> pd.DataFrame:
    """In the order of the ranking, with the solver that ranks higher first."""
    pairs, place = tests.pairs, {name: index for index, name in enumerate(tests.mean_ranks.index)}
    turned = pairs.rename(
        columns={"one": "other", "other": "one", "wins": "loses", "loses": "wins"}
    )
    turned = turned.assign(rank_biserial=0 - pairs["rank_biserial"], a12=1 - pairs["a12"])
    pairs = pd.concat([pairs, turned])
    pairs = pairs[pairs["one"].map(place) < pairs["other"].map(place)]
    pairs = pairs.sort_values(["one", "other"], key=lambda names: names.map(place))
    return pairs[list(_PAIR_HEADINGS)].rename(columns=_PAIR_HEADINGS)


def _listed(table: pd.DataFrame, column: str) -> str:
    """A column's distinct cells. A cell of `versions` is a dict."""
    cells = table.get(column, pd.Series(index=table.index, dtype=object)).fillna("not recorded")
    texts = (", ".join(map(" ".join, x.items())) if isinstance(x, dict) else str(x) for x in cells)
    return "; ".join(dict.fromkeys(texts))


def _spans(seeds: Iterable[int]) -> str:
    ordered = sorted(set(seeds))
    is_span = len(ordered) > 2 and ordered[-1] - ordered[0] == len(ordered) - 1
    return f"{ordered[0]} to {ordered[-1]}" if is_span else ", ".join(map(str, ordered))


def _mean_gap(cell: pd.Series) -> MeanGap:
    """For a row of `by_problem`."""
    if pd.isna(cell["gap"]):
        return MeanGap("failed", False, "", cell["hits"])
    gap = cell["gap"] if cell["is_absolute"] else 100 * cell["gap"]
    text = "0" if gap == 0 else f"{gap:.3f}" if abs(gap) >= 5e-4 else f"{gap:.0e}"
    text += " abs." * bool(cell["is_absolute"] and gap)
    marks = "†" * bool(cell["p"] < LEVEL) + "*" * bool(cell["failed"])
    return MeanGap(text, cell["is_best"], marks, cell["hits"])
