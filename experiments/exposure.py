"""Limits on exposure on MovieLens 1M: speed and gap, a MILP, and what they do to the system."""

import argparse
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import mdp
from papers_objective import PAPERS_OBJECTIVE
from timing import data_folder, median_seconds

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from plan_oracle import best_total, total_value

CAPS, FLOORS = (None, 1208, 604, 302, 151), (0, 5, 20)
PANELS = "system index", "Gini index", "catalogue coverage"
folder = data_folder() / "ml-1m-userknn"
candidates = pd.read_parquet(folder / "candidates.parquet")
items, test = pd.read_csv(folder / "items.csv"), pd.read_parquet(folder / "test.parquet")
rerank = partial(mdp.rerank, **PAPERS_OBJECTIVE)


def speed():
    capped = {cap: mdp.Exposure(at_most=cap) for cap in (604, 302)}
    jobs = {
        cap: partial(rerank, candidates, items, threads=1, exposure=capped.get(cap))
        for cap in (None, *capped)
    }
    seconds = median_seconds(jobs, 3)
    for cap in capped:
        lists = jobs[cap]()
        print(
            f"cap {cap}: most {lists['item'].value_counts().max()},"
            f" mean f {total_value(lists, candidates, items, 10) / 6040:.6f},"
            f" gap {lists.attrs['gap']:.4%}, {seconds[cap]:.2f} s,"
            f" {seconds[cap] / seconds[None]:.0f} × uncapped"
        )
        following = rerank(candidates, items, prices=lists.attrs["prices"])
        print(f"  by its prices alone: most {following['item'].value_counts().max()}")
    few = candidates[:60_000]
    ours = partial(rerank, few, items, threads=1, exposure=mdp.Exposure(at_most=60))
    own_seconds, started = median_seconds({"": ours}, 5)[""], time.perf_counter()
    best = best_total(few, items, 10, [("item", 0, 60)], gap=1e-4)
    milp_seconds, total = time.perf_counter() - started, total_value(ours(), few, items, 10)
    print(
        f"600 users and a MILP: {total / 600:.6f} against {best / 600:.6f} "
        f"({1 - total / best:.4%}), {own_seconds:.3f} s against {milp_seconds:.1f} s"
        f" ({milp_seconds / own_seconds:.0f} ×)"
    )


def rated(lists):
    means = mdp.evaluate(lists, test, items, metrics=["precision", "coverage"]).mean()
    spread = mdp.exposure(lists, items)
    figures = mdp.audit(lists, items).system, spread["gini"], spread["catalogue_coverage"]
    return {**means, **dict(zip(PANELS, figures, strict=True))}


def limited(cap, floor):
    """An item's floor is at most a fifth of the users who have it as a candidate."""
    supply = items["item"].map(candidates["item"].value_counts()).fillna(0)
    with_floors = items.assign(floor=np.minimum(supply // 5, floor))
    return rerank(candidates, with_floors, exposure=mdp.Exposure(at_least="floor", at_most=cap))


def trade_off(path):
    settings = [(floor, cap) for floor in FLOORS for cap in CAPS]
    rows = [{"floor": x, "cap": cap or np.inf, **rated(limited(cap, x))} for x, cap in settings]
    table, swarm = pd.DataFrame(rows), rated(rerank(candidates, items, solver="tdi-pso"))
    print(table.round(4).to_string(index=False), "\nTDI-PSO", pd.Series(swarm).round(4).to_dict())
    figure = Figure((11, 3.6), layout="constrained")
    grid = figure.subplots(1, 3, sharey=True)
    for axes, panel in zip(grid, PANELS, strict=True):
        for floor, own in table.groupby("floor"):
            label = f"floor {floor}" if floor else "no floor"
            axes.plot(own[panel], own["precision"], "o-", markersize=4, label=label)
        for _, row in table[(table["floor"] == FLOORS[-1]) & (table["cap"] < np.inf)].iterrows():
            label, point = f"cap {row['cap']:.0f}", row[[panel, "precision"]]
            axes.annotate(label, point, (-6, 0), textcoords="offset points", ha="right", size=8)
        axes.plot(swarm[panel], swarm["precision"], "k*", markersize=9, label="TDI-PSO")
        axes.margins(x=0.25)
        axes.locator_params("x", nbins=6)
    for axes, title in zip(grid, ("Calibrated Herfindahl index", *PANELS[1:]), strict=True):
        axes.set_xlabel(title[0].upper() + title[1:])
    grid[0].set_ylabel("Precision")
    grid[0].legend(loc="lower left")
    figure.savefig(path, dpi=90)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--figure", type=Path, help="draw the trade-off there, and time nothing")
figure_path = parser.parse_args().figure
if figure_path:
    trade_off(figure_path)
else:
    speed()
