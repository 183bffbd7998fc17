"""How TDI-PSO's swarm collapses at the paper's weights and at tuned ones: docs/img/swarm.png."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

import mdp
from timing import data_folder

SWARMS = {
    "paper: 0.3, 0.3, 0.4": mdp.TdiPso(),
    "tuned: 0.37, 0.56, 0.07": mdp.TdiPso((0.37, 0.56, 0.07), top_share=0.3),
}


def movielens_problems(count):
    """The first users' lists, on the paper's objective."""
    folder = data_folder() / "ml-1m-userknn"
    genres = pd.read_csv(folder / "items.csv").set_index("item")["categories"]
    ranked = pd.read_parquet(folder / "candidates.parquet")["item"][: 100 * count]
    return [
        mdp.Reranking(-np.arange(100), 10, categories=own, relevance="rank", n_categories=18)
        for own in genres[ranked].to_numpy().reshape(-1, 100).tolist()
    ]


def trace(problem, solver):
    """For each iteration, the swarm's spread and the gap of the best list so far."""
    seen, optimum = [], mdp.solve(problem, "exact").value
    mdp.solve(problem, solver, watch=seen.append)
    best = np.maximum.accumulate([swarm.values.max() for swarm in seen])
    return [swarm.spread for swarm in seen], 1 - best / optimum


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lists", type=int, default=100)
    parser.add_argument("--output", type=Path, default=Path("docs/img/swarm.png"))
    options = parser.parse_args()
    problems = movielens_problems(options.lists)
    figure = Figure((9, 3.4), layout="constrained")
    panels = figure.subplots(1, 2)
    for name, solver in SWARMS.items():
        traces = np.array([trace(problem, solver) for problem in problems])
        for axes, curves in zip(panels, traces.swapaxes(0, 1), strict=True):
            low, median, high = np.quantile(curves, [0.25, 0.5, 0.75], axis=0)
            axes.plot(median, label=name)
            axes.fill_between(range(len(median)), low, high, alpha=0.2)
        spread, gap = np.median(traces, axis=0)
        collapse = next(iter(np.flatnonzero(spread < 0.05)), "never")
        print(f"{name}: spread under 5% at {collapse}, last {spread[-1]:.1%}; gap {gap[-1]:.2%}")
    labels = "Items that two particles do not share", "Best list's gap to the optimum"
    for axes, label in zip(panels, labels, strict=True):
        axes.set(xlabel="Iteration", ylabel=label, xlim=(0, 100), ylim=(0, None))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panels[1].legend(title="Weights: particle, own best, swarm's best")
    figure.savefig(options.output, dpi=110)


if __name__ == "__main__":
    main()
