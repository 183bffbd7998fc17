"""The studies behind docs/choosing.md: solver comparisons, tuning, and NSGA-II's front."""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import mdp
from papers_objective import PAPERS_OBJECTIVE
from timing import data_folder

SOLVERS = [
    "exact",
    "memetic",
    "tabu",
    "annealing",
    "vns",
    "grasp",
    "tdi-pso",
    "genetic",
    "nsga2",
    "greedy",
]


def movielens_lists():
    folder = data_folder() / "ml-1m-userknn"
    return pd.read_parquet(folder / "candidates.parquet"), pd.read_csv(folder / "items.csv")


def sampled_genres(count):
    """Each of some random users' genre sets, in rank order."""
    candidates, items = movielens_lists()
    genres = items.set_index("item")["categories"].str.split("|").map(set)
    by_user = genres[candidates["item"]].to_numpy().reshape(-1, 100)
    return np.random.default_rng(0).choice(by_user, count, replace=False)


def as_problem(genres):
    return mdp.Reranking(-np.arange(100), 10, categories=genres, relevance="rank", n_categories=18)


def compared(name, problems, output, solvers=SOLVERS, **budget):
    runs = mdp.compare(problems, solvers, seeds=3, store=output / "runs.db", **budget)
    for report in f"{name}.html", name:
        mdp.write_report(runs, output / report)
    tests = mdp.significance(runs)
    alike = tests.pairs[tests.pairs["holm_p"] >= 0.05]
    print(
        name,
        mdp.summarize(runs).to_string(),
        f"Friedman p {tests.friedman_p:.2g}",
        f"{len(alike)} of {len(tests.pairs)} pairs do not differ:",
        alike.to_string(),
        sep="\n",
    )


def lists(output):
    problems = {f"list {number}": as_problem(own) for number, own in enumerate(sampled_genres(60))}
    compared("ml-1m", problems, output, seconds=0.01)


def lists_by_evaluations(output):
    problems = {f"list {number}": as_problem(own) for number, own in enumerate(sampled_genres(60))}
    searches = [solver for solver in SOLVERS if solver != "exact"]
    compared("ml-1m-evaluations", problems, output, searches, evaluations=3000)


def max_sum(output):
    names = [f"MDG-{series}_{number}" for series in "ab" for number in range(21, 36)]
    compared("max-sum", names, output, seconds=0.1)


def max_min(output):
    files = [
        data_folder() / f"mdplib/{kind}/{kind}_{n}_{number}.txt"
        for kind in ("Geo", "Ran")
        for n in (250, 500)
        for number in range(1, 20, 2)
    ]
    compared("max-min", files, output, seconds=0.1)


def tdi_pso(output):
    tuned = mdp.tune(
        *movielens_lists(), trials=50, storage=f"sqlite:///{output}/tdi-pso.db", **PAPERS_OBJECTIVE
    )
    gaps = tuned.report["gap"]
    print(
        repr(tuned.solver),
        tuned.report,
        tuned.importances(),
        gaps["tuned"] / gaps["start"],
        sep="\n",
    )


def diversity(_):
    """λ is tuned on the paper's training part, split 70/30 again, and judged on its test part."""
    ratings, items = mdp.load_dataset(data_folder() / "ml-1m")
    train, _, test = mdp.split_by_time(ratings)
    (early, _, validation), rows = mdp.split_by_time(train), {}
    for model in "item-knn", "user-knn", "wrmf":
        tuned = mdp.tune(
            mdp.recommend(early, model),
            items,
            validation=validation,
            max_loss=0.01,
            **PAPERS_OBJECTIVE,
            trials=30,
        )
        candidates = mdp.recommend(train, model)
        before, after = (
            mdp.evaluate(
                mdp.rerank(candidates, items, diversity=x, **PAPERS_OBJECTIVE),
                test,
                items,
                metrics=["precision", "coverage"],
            ).mean()
            for x in (0, tuned.diversity)
        )
        rows[model] = {"λ": tuned.diversity, **(after / before - 1)}
    print(
        table := pd.DataFrame(rows).T,
        f"Mean coverage gain {table['coverage'].mean():.1%}",
        sep="\n",
    )


def plain_pymoo(genres, generations):
    """pymoo's defaults, with operators and an evaluation that take one individual at a time."""
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.core.crossover import Crossover
    from pymoo.core.mutation import Mutation
    from pymoo.core.problem import ElementwiseProblem
    from pymoo.optimize import minimize

    class Lists(ElementwiseProblem):
        def _evaluate(self, x, out, *_, **__):
            out["F"] = [x.mean() / 100 - 1, -len(set().union(*genres[x])) / 18]

    class Mix(Crossover):
        def _do(self, problem, parents, random_state=None, **_):
            children = []
            for one, other in zip(*parents, strict=True):
                shared = np.intersect1d(one, other)
                rest = random_state.permutation(np.setxor1d(one, other))[: 10 - len(shared)]
                children.append(np.sort(np.append(shared, rest)))
            return np.array([children])

    class Replace(Mutation):
        def _do(self, problem, subsets, random_state=None, **_):
            subsets = subsets.copy()
            for subset in subsets:
                subset[random_state.integers(10)] = random_state.choice(
                    np.setdiff1d(np.arange(100), subset)
                )
            return np.sort(subsets)

    founders = np.sort(np.random.default_rng(0).random((100, 100)).argsort()[:, :10])
    founders[0] = np.arange(10)  # the top 10, as ours has it
    algorithm = NSGA2(sampling=founders, crossover=Mix(2, 1), mutation=Replace(prob=0.6))
    points = -np.atleast_2d(
        minimize(Lists(n_var=10, n_obj=2), algorithm, ("n_gen", generations), seed=0).F
    )
    return mdp.Front(None, *points.T, False)


def timed(job, *args, **kwargs):
    started = time.perf_counter()
    return job(*args, **kwargs), time.perf_counter() - started


def nsga2(_):
    rows = []
    for genres in sampled_genres(31):
        truth = mdp.pareto(problem := as_problem(genres), "exact")
        # From just beyond the true front's ends, which is far stricter than from the origin.
        corner = truth.relevance.min() - 0.01, truth.diversity.min() - 1 / 18
        whole = truth.hypervolume_from(*corner)
        (ours, seconds), (theirs, their_seconds) = (
            timed(mdp.pareto, problem),
            timed(plain_pymoo, genres, 60),
        )
        matched = np.inf
        for generations in (1, 2, 3, 4, 6, 8, 11, 15, 20, 30, 45, 60, 120, 240):
            front, spent = timed(mdp.pareto, problem, iterations=generations)
            if front.hypervolume_from(*corner) >= theirs.hypervolume_from(*corner) - 1e-12:
                matched = spent
                break
        shares = (front.hypervolume_from(*corner) / whole for front in (ours, theirs))
        rows.append(
            (ours.hypervolume / truth.hypervolume, *shares, seconds, their_seconds, matched)
        )
    names = [
        "from origin",
        "from corner",
        "plain from corner",
        "seconds",
        "plain seconds",
        "matched after",
    ]
    means = pd.DataFrame(rows[1:], columns=names).mean()  # the first compiled
    print(means, f"{means['plain seconds'] / means['matched after']:.1f} times sooner", sep="\n")


STUDIES = {
    "lists": lists,
    "lists-by-evaluations": lists_by_evaluations,
    "max-sum": max_sum,
    "max-min": max_min,
    "tdi-pso": tdi_pso,
    "diversity": diversity,
    "nsga2": nsga2,
}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("study", choices=STUDIES)
parser.add_argument("output", type=Path, help="a folder for reports and stored runs")
arguments = parser.parse_args()
arguments.output.mkdir(parents=True, exist_ok=True)
STUDIES[arguments.study](arguments.output)
