"""A comparison's plots."""

import textwrap
from collections.abc import Iterable
from itertools import combinations, cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from mdp_problems.checks import one_of
from mdp_problems.compiling.arrays import Array
from mdp_problems.core.rounding import LOOSE_NOISE
from mdp_solvers.core.result import relative_gap

from ..terminal import printable
from .statistics import LEVEL, Significance, significance
from .table import are_shares, judged_table, on_one_scale

_AS_TEXT: dict[str, Any] = {
    "parse_math": False,
    "usetex": False,
}  # so that a name is never read as TeX
_NAME_WIDTH = 24  # characters on a line
_DASHES = "-", "--", "-."  # dashes and markers tell lines apart that overlap, or in grey print
_MARKERS = "osD^vPX"
_GAP_RANGE = 10_000  # the logarithmic part of an axis reaches this far below the largest gap
_TESTS = {"wilcoxon": "Wilcoxon, Holm's correction", "nemenyi": "Nemenyi"}


def convergence_plot(table: pd.DataFrame, over: str | None = None) -> Figure:
    """Each solver's mean gap as its runs go on, from when all of them have a subset.

    Args:
        over: "seconds" or "evaluations"; by default the latter if they were limited.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([5, 0, 9, 1], k=2)
        >>> runs = mdp.compare([problem], ["greedy", "tabu"], seeds=2, iterations=10)
        >>> mdp.convergence_plot(runs).savefig("convergence.png")
    """
    table = judged_table(table, "reference", "seconds")
    if not _has_histories(table):
        raise ValueError("a convergence plot needs each run's history, which a file does not keep")
    scale, unit = (100, "%") if are_shares(table) else (1, "absolute")
    if over is None:
        is_counted = "budget" in table and table["budget"].str.contains("evaluation").all()
        over = "evaluations" if is_counted else "seconds"
    runs = one_of("axis", over, {"seconds": _timed, "evaluations": _counted})(on_one_scale(table))
    times = _span(runs["steps"], table[over])
    curves = {
        str(name): scale * np.mean([_gaps_at(times, run) for _, run in own.iterrows()], axis=0)
        for name, own in runs.groupby("solver", sort=False)
    }
    figure, axes = _lines(table, times, curves, over)
    _scale_gaps(axes, np.ravel(list(curves.values())))
    axes.set(ylabel=f"Mean gap to the reference ({unit})")
    return figure


def _has_histories(table: pd.DataFrame) -> bool:
    return "history" in table and all(isinstance(x, list | np.ndarray) for x in table["history"])


def _scale_gaps(axes: Any, gaps: Array) -> None:
    """Logarithmic if they span decades, but linear around zero, which they may reach or cross."""
    gaps = gaps[np.isfinite(gaps)]
    sizes = np.abs(gaps[np.abs(gaps) > LOOSE_NOISE])
    if len(sizes) and sizes.max() > 30 * sizes.min():
        decades = np.floor(np.log10([sizes.min(), sizes.max() / _GAP_RANGE]))
        linear = 10 ** decades.max()
        axes.set_yscale("symlog", linthresh=linear, linscale=0.6)
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.set_ylim(1.5 * min(gaps.min(), -linear / 10), 1.5 * max(gaps.max(), linear))


def _timed(table: pd.DataFrame) -> pd.DataFrame:
    """The runs that had a subset, with the seconds of their improvements as `steps`."""
    runs = table[table["history"].map(len) > 0]
    return runs.assign(steps=runs["history"].map(lambda history: [x[0] for x in history]))


def _counted(table: pd.DataFrame) -> pd.DataFrame:
    runs = _timed(table)
    if (uncounted := runs["history_evaluations"].isna()).any():
        raise ValueError(f"the runs of {runs['solver'][uncounted].iloc[0]} counted no evaluations")
    return runs.assign(steps=runs["history_evaluations"])


def _gaps_at(times: Array, run: pd.Series) -> Array:
    values = np.array([value for _, value in run["history"]])
    gaps = relative_gap(values, run["reference"], run.get("lower_is_better", False))
    gaps[-1] = run["gap"]  # the judged gap allows for the rounding of a published value
    held: Array = np.append(np.nan, gaps)[np.searchsorted(run["steps"], times, "right")]
    return held


def time_to_target_plot(table: pd.DataFrame) -> Figure:
    """The share of each solver's runs that have reached the reference, over time.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([5, 0, 9, 1], k=2)
        >>> runs = mdp.compare([problem], ["greedy", "tabu"], seeds=2, iterations=10)
        >>> mdp.time_to_target_plot(runs).savefig("time-to-target.png")
    """
    table = judged_table(table, "seconds", "time_to_target")
    hits = [[seconds] for seconds in table["time_to_target"].fillna(table["seconds"])]
    times = _span(_timed(table)["steps"] if _has_histories(table) else hits, table["seconds"])
    curves = {
        str(name): 100 * (reached.to_numpy(float)[:, np.newaxis] <= times).mean(axis=0)
        for name, reached in table.groupby("solver", sort=False)["time_to_target"]
    }
    figure, axes = _lines(table, times, curves, "seconds")
    axes.set(ylabel="Runs at the reference (%)", ylim=(-2, 102))
    return figure


def _span(steps: Iterable[list[float]], ends: pd.Series) -> Array:
    start = max(min((own[0] for own in steps if own[0] > 0), default=1e-6), 1e-6)
    return np.geomspace(start, 1.1 * max(2 * start, *ends.dropna(), 0), 300)


def _lines(
    table: pd.DataFrame, times: Array, curves: dict[str, Array], unit: str
) -> tuple[Figure, Any]:
    labels = [_wrapped(name) for name in curves]
    legend_height = sum(0.17 * len(label.splitlines()) + 0.07 for label in labels)
    figure = Figure((7, max(3.6, 0.3 + legend_height)), layout="constrained")
    axes = figure.subplots()
    is_processor = unit == "seconds" and "clock" in table and (table["clock"] == "processor").all()
    axes.set(xscale="log", xlabel="Processor seconds" if is_processor else unit.capitalize())
    axes.tick_params(which="minor", labelbottom=False)
    axes.set_xlim(min(times[0], times[-1] / 100), times[-1])
    axes.grid(color="0.92")
    # A solver looks the same in every plot, also where another has no curve.
    names = map(str, table["solver"].unique())
    for index, (name, dash, marker) in enumerate(zip(names, cycle(_DASHES), cycle(_MARKERS))):
        if name in curves:
            marks = slice(len(times) - 1 - 7 * index % 60, None, -60)
            style = f"C{index}{marker}{dash}"
            axes.plot(times, curves[name], style, markersize=4, markevery=marks, label=name)
    if curves:
        legend = figure.legend(axes.lines, labels, loc="outside right upper", frameon=False)
        for text in legend.get_texts():
            text.set(**_AS_TEXT)
    return figure, axes


def _wrapped(name: object) -> str:
    return textwrap.fill(printable(str(name)), _NAME_WIDTH) or " "


def critical_difference_plot(table: pd.DataFrame, test: str = "wilcoxon") -> Figure:
    """The solvers' mean ranks, with a bar through those that a test cannot tell apart at 5%.

    Args:
        test: "wilcoxon" for the Holm-corrected tests of `significance`, or "nemenyi" for the
            critical difference between mean ranks (Demšar 2006).

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([5, 0, 9, 1], k=2)
        >>> runs = mdp.compare([problem], ["greedy", "tabu"], seeds=2, iterations=10)
        >>> mdp.critical_difference_plot(runs).savefig("ranks.pdf")
    """
    title, tests = one_of("test", test, _TESTS), significance(table)
    if test == "nemenyi":
        title += f", critical difference {tests.critical_difference:.2f}"
    ranks, groups = tests.mean_ranks.to_numpy(), indistinguishable(tests, test)
    labels = [_wrapped(name) for name in tests.mean_ranks.index]
    # Inches below the axis: the bars, and then a row for one name on each side.
    row = 0.1 + 0.17 * max((len(label.splitlines()) for label in labels), default=1)
    first_row, half = 0.15 + 0.11 * len(groups) + row / 2, (len(ranks) + 1) // 2
    depth, last = first_row + row * (half - 0.5), max(len(ranks), 2)
    figure = Figure((7, depth + 0.65), layout="constrained")
    axes = figure.subplots()
    margin = (last - 1) / 7
    axes.set(xlim=(1 - margin, last + margin), ylim=(depth, 0), yticks=[])
    axes.set_xticks(range(1, last + 1, 1 + last // 16))
    axes.xaxis.tick_top()
    axes.spines["top"].set_bounds(1, last)
    axes.spines[["left", "right", "bottom"]].set_visible(False)
    axes.set_title(f"Mean rank ({title}, α = {LEVEL})", fontsize="medium")
    for place, (label, rank) in enumerate(zip(labels, ranks, strict=True)):
        is_left = place < half
        y = first_row + row * (place if is_left else len(ranks) - 1 - place)
        end, side = (1 - margin, -1) if is_left else (last + margin, 1)
        axes.plot(np.array([rank, rank, end]), [0, y, y], color="0.3", linewidth=0.8, clip_on=False)
        beside: dict[str, Any] = {"textcoords": "offset points", "annotation_clip": False}
        inner, outer = ("left", "right") if is_left else ("right", "left")
        axes.annotate(label, (end, y), (4 * side, 0), ha=outer, va="center", **beside, **_AS_TEXT)
        axes.annotate(f"{rank:.2f}", (end, y), (0, 2), ha=inner, fontsize="small", **beside)
    for level, (start, stop) in enumerate(groups):
        bar = ranks[start] - margin / 10, ranks[stop - 1] + margin / 10
        axes.plot(bar, [0.13 + 0.11 * level] * 2, color="black", linewidth=3.5, clip_on=False)
    return figure


def indistinguishable(tests: Significance, test: str) -> list[tuple[int, int]]:
    """The longest slices of the ranking in which no two solvers differ significantly."""
    ranks, pairs = tests.mean_ranks, tests.pairs
    if test == "nemenyi":
        differing = {
            frozenset((one, other))
            for one, other in combinations(ranks.index, 2)
            if ranks[other] - ranks[one] >= tests.critical_difference
        }
    else:
        differing = set(map(frozenset, pairs[pairs["holm_p"] < LEVEL][["one", "other"]].to_numpy()))
    groups: list[tuple[int, int]] = []
    names, stop = list(ranks.index), 0
    for start in range(len(names)):
        reached = stop = max(stop, start + 1)
        while stop < len(names) and all(
            {x, names[stop]} not in differing for x in names[start:stop]
        ):
            stop += 1
        if stop > reached:
            groups.append((start, stop))
    return groups


def plots_of(table: pd.DataFrame) -> dict[str, Figure]:
    """The plots that the table has the data for, by name."""
    figures = {"convergence": convergence_plot(table)} if _has_histories(table) else {}
    return figures | {
        "time-to-target": time_to_target_plot(table),
        "critical-difference": critical_difference_plot(table),
    }
