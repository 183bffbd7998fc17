"""The MDSR paper's experiment from raw ratings: its Table 3, λ sweep and before/after example."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import mdp
from papers_objective import PAPERS_OBJECTIVE
from timing import data_folder

DATASETS = {"ml-1m": "ML-1M", "ciaodvd": "CiaoDVD"}
MODELS = {"item-knn": "ItemKNN", "user-knn": "UserKNN", "wrmf": "WRMF"}
SOLVERS = {"tdi-pso": "TDI-PSO", "exact": "exact"}
METRICS = ["precision", "relevant_precision", "coverage", "relevant_coverage"]
DIVERSITIES = np.linspace(0, 1, 21)
# Precision and coverage after TDI-PSO on ML-1M, from the authors' stored outputs.
PAPER = {"item-knn": (0.1169, 0.697), "user-knn": (0.1606, 0.797), "wrmf": (0.1588, 0.786)}


class Setting:
    def __init__(self, dataset, model):
        self.dataset, self.model, self.name = dataset, model, f"{DATASETS[dataset]} {MODELS[model]}"
        ratings, self.items = mdp.load_dataset(data_folder() / dataset)
        self.train, _, self.test = mdp.split_by_time(ratings)
        self.candidates = mdp.recommend(self.train, model)

    def lists(self, solver, diversity=0.5):
        return mdp.rerank(
            self.candidates, self.items, solver=solver, diversity=diversity, **PAPERS_OBJECTIVE
        )

    def evaluate(self, lists, metrics=METRICS):
        return mdp.evaluate(lists, self.test, self.items, train=self.train, metrics=metrics)


def table_rows(setting):
    """The table's lines, and the full comparisons with maxima, deviations and intervals."""
    top = setting.lists("exact", diversity=0)
    before, lines, details = setting.evaluate(top), [], {}
    for name, lists in [("top 10", top), *((SOLVERS[s], setting.lists(s)) for s in SOLVERS)]:
        change = details[setting.name, name] = mdp.before_after(before, setting.evaluate(lists))
        tests = change.loc["precision", ["wilcoxon_p", "chi_square_p"]]
        cells = [
            *([setting.name] if lists is top else [""]),
            name,
            *(
                f"{change.loc[metric, 'after']:.{4 if 'precision' in metric else 3}f}"
                for metric in METRICS
            ),
            *("" if lists is top else f"{p:.2g}" for p in tests),
            f"{mdp.audit(lists, setting.items).system:.3f}",
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return lines, details


def sweep(setting, solver):
    metrics = ["precision", "coverage"]
    return pd.DataFrame(
        [setting.evaluate(setting.lists(solver, x), metrics).mean() for x in DIVERSITIES],
        DIVERSITIES,
    )


def plot_sweeps(sweeps, path):
    figure = Figure((12, 6.5), layout="constrained")
    for axes, (setting, by_solver) in zip(figure.subplots(2, 3).flat, sweeps.items(), strict=True):
        for solver, means in by_solver.items():
            axes.plot(means["coverage"], means["precision"], ".-", label=SOLVERS[solver])
        for diversity in 0, 0.25, 0.5, 1:
            point = by_solver["exact"].loc[diversity, ["coverage", "precision"]]
            axes.annotate(f"λ={diversity}", point, (4, 4), textcoords="offset points", size=8)
        if setting.dataset == "ml-1m":
            axes.plot(*PAPER[setting.model][::-1], "k*", markersize=10, label="the paper")
        axes.set(
            title=setting.name,
            xlabel="Genre coverage",
            ylabel="Precision",
            xmargin=0.15,
            ymargin=0.1,
        )
    figure.axes[0].legend(loc="lower left")
    figure.savefig(path, dpi=90)


def plot_users(setting, path):
    """As the paper's figure: the users' values in order, before and after TDI-PSO, for each λ."""
    figure, before = (
        Figure((12, 4.5), layout="constrained"),
        setting.evaluate(setting.lists("exact", 0)),
    )
    grid = figure.subplots(2, 4, sharex=True, sharey=True)
    for column, diversity in zip(grid.T, (0.25, 0.5, 0.75, 1), strict=True):
        results = {"top 10": before}
        results |= {
            name: setting.evaluate(setting.lists(s, diversity)) for s, name in SOLVERS.items()
        }
        for axes, metric in zip(column, ("precision", "coverage"), strict=True):
            for (name, result), colour in zip(results.items(), ("grey", "C0", "C1"), strict=True):
                axes.plot(np.sort(result[metric])[::-1], color=colour, label=name)
        column[0].set_title(f"λ = {diversity}")
    grid[0, 0].set_ylabel("Precision")
    grid[1, 0].set_ylabel("Genre coverage")
    grid[0, 0].legend()
    figure.supxlabel(f"{setting.name}: users, from the highest value to the lowest")
    figure.savefig(path, dpi=90)


def print_example(setting):
    films = setting.items.set_index("item")
    print("\n| Top 10 | TDI-PSO | exact |\n|---|---|---|")
    first_users = (
        setting.lists(*how)["item"][:10] for how in (("exact", 0), ("tdi-pso",), ("exact",))
    )
    for row in zip(*first_users, strict=True):
        print(
            "|", " | ".join(films.loc[item, "categories"].replace("|", ", ") for item in row), "|"
        )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("output", type=Path, help="a folder for the figures and the full table")
output = parser.parse_args().output
output.mkdir(parents=True, exist_ok=True)
settings, comparisons = [Setting(dataset, model) for dataset in DATASETS for model in MODELS], {}
print("| | Lists | Precision | Relevant | Coverage | Relevant | Wilcoxon p | χ² p | System index |")
print("|---" * 9 + "|")
for each in settings:
    table_lines, compared = table_rows(each)
    print(*table_lines, sep="\n", flush=True)
    comparisons |= compared
pd.concat(comparisons, names=["setting", "lists"]).to_csv(output / "table3.csv")
all_sweeps = {each: {solver: sweep(each, solver) for solver in SOLVERS} for each in settings}
plot_sweeps(all_sweeps, output / "sweep.png")
print("\n| ML-1M | The paper | exact | λ |\n|---|---|---|---|")
for each in settings[:3]:
    (precision, coverage), exact = PAPER[each.model], all_sweeps[each]["exact"]
    best = exact["coverage"][exact["precision"] >= precision].idxmax()
    ours = "{precision:.4f}, {coverage:.3f}".format(**exact.loc[best])
    print(f"| {MODELS[each.model]} | {precision:.4f}, {coverage:.3f} | {ours} | {best:.2f} |")
for each in settings[1::3]:
    plot_users(each, output / f"users-{each.dataset}.png")
print_example(settings[1])
mdp.audit(settings[1].lists("exact"), settings[1].items).plot().savefig(
    output / "audit.png", dpi=70
)
