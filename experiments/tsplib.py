"""The exact solver on TSPLIB and GKD-c, beside published proofs and the textbook MILP on HiGHS."""

import argparse
import time

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

import mdp
from timing import data_folder

FOR_MILP = [("burma14", 8), ("ulysses22", 5), ("bays29", 6), ("att48", 5), ("berlin52", 6)]


def load(name, k, objective):
    """None if the file is not there."""
    paths = f"tsplib/{name}.tsp.gz", f"mdplib/GKD-c/{name}.txt"
    found = [data_folder() / path for path in paths if (data_folder() / path).exists()]
    return mdp.load_instance(found[0], k, objective) if found else None


def beside_published(options):
    cases = pd.read_csv(data_folder() / "tsplib" / f"{options.objective.replace('-', '_')}.csv")
    cases = cases[cases["n"].between(*options.sizes) & cases["instance"].str.match(options.names)]
    cases["seconds"] = pd.to_numeric(cases["seconds"], errors="coerce")  # none after a whole day
    rows = []
    for case in (cases[cases["k"].isin(options.k)] if options.k else cases).itertuples():
        if (problem := load(case.instance, case.k, options.objective)) is None:
            continue
        result, known = (
            mdp.solve(problem, "exact", seconds=options.seconds),
            mdp.best_known(problem),
        )
        reached = [
            step.seconds for step in result.history if step.value >= known.value - known.tolerance
        ]
        is_above = result.value > known.value + known.tolerance
        is_contradicted = (case.proven and is_above) or result.bound < known.value - known.tolerance
        rows.append(
            {
                "instance": case.instance,
                "n": case.n,
                "k": case.k,
                "value": result.value,
                "bound": result.bound,
                "proved": result.optimal,
                "seconds": result.seconds,
                "reached after": min(reached, default=np.nan),
                "published": case.value,
                "was proved": case.proven,
                "times sooner": case.seconds / result.seconds if result.optimal else np.nan,
                "disagrees": is_contradicted,
                "selected": "" if case.proven else " ".join(map(str, result.selected)),
            }
        )
        print(*list(rows[-1].values())[:-1], flush=True)
    table = pd.DataFrame(rows)
    if options.output:
        table.to_csv(options.output, index=False)
    print(
        f"{len(table)} cases: {table['proved'].sum()} proved, {table['disagrees'].sum()} disagree,"
        f" {table['reached after'].count()} reach the published value;"
        f" longest {table['seconds'].max():.2f} s,"
        f" median {table['times sooner'].median():,.0f} times sooner"
    )


def textbook_milp(distances, k, objective, seconds):
    """Kuo, Glover and Dhir's (1993) models. The variables are x by item, and then y by pair for
    max-sum, or the smallest distance for max-min."""
    n, (first, second) = len(distances), np.triu_indices(len(distances), 1)
    lengths, widest = distances[first, second], distances.max()
    one, other = sparse.eye(n, format="csr")[first], sparse.eye(n, format="csr")[second]
    if objective == "max-sum":  # y[i, j] ≤ x[i] and y[i, j] ≤ x[j]
        pairs = sparse.eye(len(lengths))
        rows, limits = sparse.bmat([[-one, pairs], [-other, pairs]]), 0
        gains, most = lengths, 1
    else:  # the smallest distance ≤ d[i, j] + widest · (2 − x[i] − x[j])
        rows = sparse.hstack([widest * (one + other), np.ones((len(lengths), 1))])
        limits, gains, most = lengths + 2 * widest, np.ones(1), widest
    is_item = np.arange(n + len(gains)) < n
    return milp(
        -np.concatenate([np.zeros(n), gains]),
        constraints=[LinearConstraint(rows, ub=limits), LinearConstraint(is_item * 1.0, k, k)],
        integrality=is_item,
        bounds=Bounds(0, np.where(is_item, 1, most)),
        options={"time_limit": seconds, "mip_rel_gap": 0},
    )


def beside_milp(options):
    for name, k in FOR_MILP:
        problem = load(name, k, options.objective)
        mdp.solve(problem, "exact", seconds=options.seconds)
        started = time.perf_counter()
        result = mdp.solve(problem, "exact", seconds=options.seconds)
        ours, started = time.perf_counter() - started, time.perf_counter()
        peer = textbook_milp(problem.distances.dense(), k, options.objective, options.seconds)
        theirs = time.perf_counter() - started
        print(
            f"{name}, k = {k}: {result.value:.4f} in {ours:.4f} s;"
            f" HiGHS {-peer.fun:.4f}, {'proved' if peer.success else 'unproved'} in {theirs:.2f} s;"
            f" {theirs / ours:,.0f} times"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objective", choices=["max-sum", "max-min"])
    parser.add_argument("--milp", action="store_true", help="race HiGHS on small files")
    parser.add_argument("--seconds", type=float, default=60, help="for each case")
    parser.add_argument("--sizes", type=int, nargs=2, default=[0, 10**6], help="the range of n")
    parser.add_argument("--k", type=int, nargs="+")
    parser.add_argument("--names", default="", help="a regular expression")
    parser.add_argument("--output", help="a CSV file, with the subsets of the open cases")
    options = parser.parse_args()
    (beside_milp if options.milp else beside_published)(options)
