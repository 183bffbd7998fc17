"""Annealing and VNS on max-sum, and solvers on the equity problems, on MDG instances."""

import argparse

import pandas as pd

import mdp
import timing  # noqa: F401


def runs(names, objective, solvers, seconds, seeds):
    """A row for each run, on one thread."""
    rows = []
    for name in names:
        problem = mdp.load_instance(name, objective=objective)
        known = mdp.best_known(problem)
        for solver in solvers:
            for seed in range(seeds):
                value = mdp.solve(problem, solver, seed=seed, seconds=seconds).value
                gap = 100 * (known.value - value) / known.value if known else None
                rows.append((name, solver, seed, value, gap))
                print(*rows[-1], flush=True)
    return pd.DataFrame(rows, columns=["instance", "solver", "seed", "value", "gap %"])


def mdg(sets, numbers):
    return [f"MDG-{set_}_{number}" for set_ in sets for number in numbers]


def max_sum(options):
    names = mdg(options.sets or "ab", options.numbers or range(1, 21))
    solvers = options.solvers or ["annealing", "vns"]
    table = runs(names, "max-sum", solvers, options.seconds or 1, options.seeds)
    table["within 0.1%"] = table["gap %"] <= 0.1
    table["best known"] = table["gap %"] <= 1e-4
    summary = {"gap %": ["mean", "max"], "within 0.1%": "sum", "best known": ["sum", "size"]}
    print(table.groupby("solver").agg(summary))


def equity(options):
    names = mdg(options.sets or "a", options.numbers or range(1, 11))
    solvers = options.solvers or ["auto"]
    table = runs(names, options.objective, solvers, options.seconds or 100, options.seeds)
    print(table.groupby("solver")["value"].agg(["mean", "min", "max", "size"]))


STUDIES = {"max-sum": max_sum, "min-diff": equity, "max-min-sum": equity}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("objective", choices=STUDIES)
parser.add_argument("--solvers", nargs="+")
parser.add_argument("--seeds", type=int, default=1)
parser.add_argument("--seconds", type=float, help="for each run")
parser.add_argument("--sets", nargs="+", help="of MDG: a, b or c")
parser.add_argument("--numbers", type=int, nargs="+", help="only these instances of each set")
arguments = parser.parse_args()
STUDIES[arguments.objective](arguments)
