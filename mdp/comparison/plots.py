"""A comparison's plots."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mdp_problems.compiling.arrays import Array
from mdp_solvers.core.result import relative_gap


def convergence_plot(table: pd.DataFrame) -> Figure:
    """Each solver's mean gap over time, from when all of its runs have a subset.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([5, 0, 9, 1], k=2)
        >>> runs = mdp.compare([problem], ["greedy", "tabu"], seeds=2, iterations=10)
        >>> mdp.convergence_plot(runs).savefig("convergence.png")
    """
    figure, axes, times = _axes_over_time(table)
    for label, runs in _by_solver(table):
        gaps = []
        for history, reference in zip(runs["history"], runs["reference"], strict=True):
            seconds, values = np.array(history).T
            held = np.append(np.nan, values)[np.searchsorted(seconds, times, "right")]
            gaps.append(np.maximum(relative_gap(held, reference), 0))
        axes.plot(times, 100 * np.mean(gaps, axis=0), label=label)
    axes.set_yscale("symlog", linthresh=0.001)
    axes.set(ylabel="Mean gap to the reference (%)", title="Convergence")
    axes.set_ylim(bottom=-0.0001)
    return _with_legend(figure, axes)


def time_to_target_plot(table: pd.DataFrame) -> Figure:
    """The share of each solver's runs that have reached the reference, over time.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([5, 0, 9, 1], k=2)
        >>> runs = mdp.compare([problem], ["greedy", "tabu"], seeds=2, iterations=10)
        >>> mdp.time_to_target_plot(runs).savefig("time-to-target.png")
    """
    figure, axes, times = _axes_over_time(table)
    for label, runs in _by_solver(table):
        reached = runs["time_to_target"].to_numpy(float)[:, np.newaxis] <= times
        axes.plot(times, 100 * reached.mean(axis=0), label=label)
    axes.set(ylabel="Runs at the reference (%)", title="Time to target", ylim=(-2, 102))
    return _with_legend(figure, axes)


def _by_solver(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    for name, runs in table[table["history"].map(len) > 0].groupby("solver", sort=False):
        yield str(name), runs


def _axes_over_time(table: pd.DataFrame) -> tuple[Figure, Any, Array]:
    firsts = [history[0][0] for history in table["history"] if len(history)]
    start = max(min(firsts, default=1e-6), 1e-6)
    figure = Figure((7, 4), layout="constrained")
    axes = figure.subplots()
    axes.set(xscale="log", xlabel="Seconds")
    return figure, axes, np.geomspace(start, np.nanmax([2 * start, table["seconds"].max()]), 300)


def _with_legend(figure: Figure, axes: Any) -> Figure:
    if axes.lines:
        labels = [line.get_label() for line in axes.lines]
        for text in figure.legend(axes.lines, labels, loc="outside right upper").get_texts():
            text.set_parse_math(False)  # labels are the user's text
    return figure
