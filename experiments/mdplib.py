"""The default solver on MDPLIB, beside any outside solver (see peers.py)."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import mdp
from peers import Trial, ours, outside
from timing import data_folder


def write_instance(problem, path):
    """As `n k` and then 0-based triples."""
    first, second = np.triu_indices(problem.n, 1)
    triples = pa.table({"i": first, "j": second, "d": problem.distances.dense()[first, second]})
    with path.open("wb") as file:
        file.write(f"{problem.n} {problem.k}\n".encode())
        pyarrow.csv.write_csv(
            triples, file, pa.csv.WriteOptions(include_header=False, delimiter=" ")
        )
    return path


def race(problems, contestants, seeds, goal=np.inf):
    """A row for each run. `contestants` gives each name its solver and its seconds.

    `goal` is the target where no value is published.
    """
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for problem in problems:
            known = mdp.best_known(problem)
            target = known.value - known.tolerance if known else goal
            file = (
                write_instance(problem, Path(scratch, "i.txt")) if "peer" in contestants else None
            )
            for seed in range(seeds):
                for name, (contestant, limit) in contestants.items():
                    seconds, value = contestant(Trial(problem, limit, seed, target, file))
                    gap = 100 * (known.value - value) / known.value if known else np.nan
                    rows.append((problem.name, name, seconds, value, value >= target, gap))
                    print(*rows[-1], flush=True)
    return pd.DataFrame(rows, columns=["instance", "solver", "seconds", "value", "hit", "gap %"])


def with_peer(options, seconds, **contestants):
    return contestants | ({"peer": (outside(options.peer), seconds)} if options.peer else {})


def time_to_best(options):
    """Expected time to the best-known value: all time spent over the runs that reached it."""
    seconds = options.seconds or 10
    threaded = {f"mdp×{threads}": (ours(threads), seconds) for threads in options.threads}
    numbers = options.numbers or range(21, 41)
    names = [f"MDG-{set_}_{number}" for set_ in options.sets for number in numbers]
    runs = race(
        map(mdp.load_instance, names), with_peer(options, seconds, **threaded), options.seeds
    )
    totals = runs.groupby(["instance", "solver"])[["seconds", "hit"]].sum()
    # Without a hit the time is only known to be longer; one hit's worth is the kindest guess.
    expected = (totals["seconds"] / totals["hit"].clip(lower=1)).unstack()
    groups = [name[:5] + (" 21-30" if int(name[6:]) <= 30 else " 31-40") for name in expected.index]
    means = np.exp(np.log(expected).groupby(groups).mean())
    means.loc["all"] = np.exp(np.log(expected).mean())
    print("\nGeometric mean of the expected seconds", means.round(3), sep="\n")
    if options.peer:
        print("Times sooner than the peer", means.rdiv(means["peer"], axis=0).round(1), sep="\n")
    print("Instances never reached:", (totals["hit"] == 0).groupby("solver").sum().to_dict())
    print("Share of runs that reached it:", runs.groupby("solver")["hit"].mean().to_dict())


def half_dense(options):
    """n = 3,000 and k = n/2. The target is the best value of our own 20 s on further seeds."""
    rng, pairs, seconds = np.random.default_rng(0), 3000 * 2999 // 2, options.seconds or 20
    problem = mdp.MaxSum(rng.integers(1, 101, pairs) * (rng.random(pairs) < 0.5), 1500)
    problem.name = "half-dense"
    goal = mdp.solve(problem, seed=1000, seconds=10, threads=2).value
    contestants = with_peer(options, seconds, mdp=(ours(1), seconds))
    totals = race([problem], contestants, options.seeds, goal).groupby("solver").sum()
    expected = totals["seconds"] / totals["hit"].clip(lower=1)
    print(f"Target {goal:.0f}", totals[["hit"]].assign(expected_seconds=expected), sep="\n")


def gap_at_a_third(problems, options, seconds):
    """Our result beside the peer's in three times as long."""
    seconds = options.seconds or seconds
    contestants = with_peer(options, 3 * seconds, mdp=(ours(1), seconds))
    runs = race(problems(options), contestants, options.seeds)
    print(runs.pivot_table("value", "instance", "solver").to_string(float_format="{:.0f}".format))
    print(runs.groupby("solver")[["gap %", "hit", "seconds"]].mean())


def mdg_c(options):
    return (mdp.load_instance(f"MDG-c_{number}") for number in options.numbers or range(1, 21))


def other_shapes(options):
    """Generated instances like MDPLIB's p3000 and b2500 sets, with k = n/2."""
    rng = np.random.default_rng(0)
    for name, n, density, lowest in (
        ("dense", 3000, 1, 1),
        ("sparse", 3000, 0.1, 1),
        ("sparse, negative", 2500, 0.1, -100),
        ("dense, negative", 2000, 1, -100),
    ):
        pairs = n * (n - 1) // 2
        problem = mdp.MaxSum(
            rng.integers(lowest, 101, pairs) * (rng.random(pairs) < density), n // 2
        )
        problem.name = name
        yield problem


def files(*folders):
    return [
        path for name in folders for path in sorted((data_folder() / "mdplib" / name).iterdir())
    ]


def hits_within(sources, options, seconds):
    contestants = with_peer(options, seconds, mdp=(ours(1), seconds))
    runs = race(map(mdp.load_instance, sources), contestants, options.seeds)
    print(runs.groupby("solver").agg({"hit": ["sum", "size"], "seconds": ["median", "max"]}))
    print("Missed:", runs[~runs["hit"]], sep="\n")


def small(options):
    generated = [f"MDG-{set_}_{number}" for set_ in "ab" for number in range(1, 21)]
    hits_within([*generated, *files("GKD-c", "SOM-b")], options, options.seconds or 1)


def max_min(options):
    hits_within(files("Geo", "Ran"), options, options.seconds or 5)
    problems = (mdp.load_instance(path) for path in files("Geo", "Ran") if "_100_" in path.name)
    results = [mdp.solve(problem, "exact") for problem in problems]
    proved, slowest = sum(r.optimal for r in results), max(r.seconds for r in results)
    print(f"n = 100: {proved} of {len(results)} proved, the slowest in {slowest:.3f} s")


STUDIES = {
    "time-to-best": time_to_best,
    "half-dense": half_dense,
    "mdg-c": partial(gap_at_a_third, mdg_c, seconds=30),
    "shapes": partial(gap_at_a_third, other_shapes, seconds=5),
    "small": small,
    "max-min": max_min,
}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("study", choices=STUDIES)
parser.add_argument("--peer", help="an outside solver's command")
parser.add_argument("--seeds", type=int, default=1)
parser.add_argument("--seconds", type=float, help="for each run")
parser.add_argument("--numbers", type=int, nargs="+", help="only these MDG instances")
parser.add_argument("--sets", nargs="+", default=["a", "b"], help="of MDG, for time-to-best")
parser.add_argument("--threads", type=int, nargs="+", default=[1, 2], help="for time-to-best")
arguments = parser.parse_args()
STUDIES[arguments.study](arguments)
