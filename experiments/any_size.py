"""Problems with any number of picks against their listed values, from the caller's arrays.

The peer for max-mean is run as `PATH FILE SECONDS SEED TARGET`. FILE has a line with n, then
0-based triples `i j d`. The peer stops at the target, and prints lines `SECONDS VALUE` as peers.py
describes, timed without reading. Our values and budgets are checked without mdp.
"""

import argparse
import re
import shlex
import tempfile
from collections import Counter
from pathlib import Path

import numba
import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform
from threadpoolctl import threadpool_limits

import mdp
from peers import Trial, outside
from timing import data_folder, timed

STREAMS = {("I", "3000"): 3000, ("I", "5000"): 5000, ("II", "3000"): 1000, ("II", "5000"): 10000}
TOLERANCE = 0.012  # of the max-mean values, which are listed to two decimals


@timed
def disperse(distances, capacities, costs, row, **limits):
    quotas = [mdp.Budget(capacities, at_least=row.least_capacity)]
    if row.problem == "gdp":
        quotas.append(mdp.Budget(costs, at_most=row.most_cost))
    return mdp.solve(mdp.MaxMin(distances, None, quotas=quotas), **limits).selected


def capacity(options):
    """Capacitated (cdp) and generalized (gdp) dispersion. Distances are whole tenths."""
    folder, limit, runs = data_folder() / "capacity", options.seconds or 1, []
    tenths, items = np.load(folder / "distances.npz"), np.load(folder / "items.npz")
    table = pd.read_csv(folder / "instances.csv")
    for row in table[table["instance"].str.match(options.instances or "")].itertuples():
        distances = squareform(tenths[row.distances] / 10)
        capacities, costs = items[row.instance].T
        arrays = distances, capacities, costs, row
        listed = {"target": row.best_known - 0.01}
        disperse(*arrays, seconds=limit, **listed)  # to compile
        for seed in range(options.seeds or 1):
            seconds, picks = disperse(
                *arrays, seed=seed, seconds=limit, **({} if options.beat else listed)
            )
            assert capacities[picks].sum() >= row.least_capacity, row.instance
            assert row.problem == "cdp" or costs[picks].sum() <= row.most_cost, row.instance
            gain = round(squareform(distances[np.ix_(picks, picks)]).min() - row.best_known, 2)
            assert gain <= 0 or not row.optimal, f"above the optimum of {row.instance}"
            reached = gain >= 0 and (options.beat or seconds <= limit)
            runs.append((row.problem, len(distances), seconds, reached, gain > 0))
            print(f"{row.instance}: {row.best_known} {gain:+.1f} in {seconds:.3f} s", flush=True)
    runs = pd.DataFrame(runs, columns=["problem", "n", "seconds", "reached", "beaten"])
    figures = {"reached": ["size", "sum"], "beaten": "sum", "seconds": ["median", "max"]}
    print(runs.groupby(["problem", "n"]).agg(figures).round(3))
    print(
        f"{runs['reached'].sum()} of {len(runs)} reached within {limit} s and"
        f" {runs['beaten'].sum()} beaten; the slowest took {runs['seconds'].max():.3f} s"
    )


@numba.njit
def microsoft_rand(state, skipped, count):
    draws = np.empty(count, np.int32)
    for index in range(-skipped, count):
        state = (state * 214013 + 2531011) & 0xFFFFFFFF
        draws[max(index, 0)] = (state >> 16) & 0x7FFF
    return draws


def lai_hao(name):
    """An instance of Lai and Hao (2016), such as MDPII4_3000. Ten in a row share a stream."""
    kind, number, n = re.fullmatch(r"MDP(I+)(\d+)_(\d+)", name).groups()
    count = int(n) * (int(n) - 1)
    draws = microsoft_rand(STREAMS[kind, n], (int(number) - 1) * count, count)
    signs, sizes = np.where(draws[::2] % 2, 1, -1), draws[1::2] % 30000
    return squareform(signs * np.round(sizes / 3000 if kind == "I" else (sizes + 30000) / 6000, 2))


def write_triples(distances, path):
    first, second = np.triu_indices(len(distances), 1)
    triples = pd.DataFrame({"i": first, "j": second, "d": distances[first, second]})
    with path.open("w") as file:
        print(len(distances), file=file)
        triples.to_csv(file, sep=" ", header=False, index=False, lineterminator="\n")


@timed
def search(distances, **limits):
    return mdp.solve(mdp.MaxMean(distances), **limits).selected


def max_mean_runs(name, target, options, file):
    distances, limit = lai_hao(name), options.seconds or 60
    has_peer = options.peer and len(distances) == 3000
    if has_peer:
        write_triples(distances, file)
        peer = outside(shlex.quote(options.peer) + " {file} {seconds} {seed} {target}")
    search(distances, seconds=1)  # to compile
    for seed in range(options.seeds or 5):
        seconds, picks = search(distances, seed=seed, seconds=limit, target=target)
        yield "mdp", seconds, distances[np.ix_(picks, picks)].sum() / 2 / len(picks)
        if has_peer:
            trial = Trial(mdp.MaxMean(distances), options.peer_seconds or limit, seed, target, file)
            yield "peer", *peer(trial)


def max_mean(options):
    """Expected time to the best-known value: all time spent over the runs that reached it."""
    assert lai_hao("MDPI1_3000")[0, 1:4].tolist() == [3.08, -1.49, -9.42]
    table, runs = pd.read_csv(data_folder() / "mdplib/max_mean.csv"), []
    with tempfile.TemporaryDirectory() as scratch:
        for row in table[table["instance"].str.match(options.instances or "")].itertuples():
            name, target, file = row.instance, row.best_known - TOLERANCE, Path(scratch, "i.txt")
            for solver, seconds, value in max_mean_runs(name, target, options, file):
                runs.append((name[-4:], name, solver, seconds, value >= target))
                print(
                    f"{name}, {solver}: {value:.3f} of {row.best_known} in {seconds:.2f} s",
                    flush=True,
                )
    runs = pd.DataFrame(runs, columns=["n", "instance", "solver", "seconds", "hits"])
    totals = runs.groupby(["n", "instance", "solver"], sort=False).sum()
    # Without a hit the time is only known to be longer; one hit's worth is the kindest guess.
    totals["expected"] = totals["seconds"] / totals["hits"].clip(lower=1)
    means = np.exp(np.log(totals["expected"]).groupby(["n", "solver"]).mean()).unstack()
    if "peer" in means:
        means["times sooner"] = means["peer"] / means["mdp"]
    print(totals.round(2).to_string())
    print("Geometric mean of the expected seconds", means.round(2), sep="\n")


def small_cases(rng):
    """One random problem of each kind, with its objective in plain NumPy, to be maximised."""
    n, radius = rng.integers(6, 13), rng.uniform(0.15, 0.6)
    apart, signed = (
        squareform(pdist(rng.random((n, 2)))),
        squareform(rng.normal(size=n * (n - 1) // 2)),
    )
    weights, k = rng.choice([np.ones(n), rng.random(n)]), rng.choice([n, n, rng.integers(1, 5)])
    capacities, costs = rng.integers(1, 100, (2, n))
    some = rng.permutation(n)[: rng.integers(2, n)]
    least, most = 0.9 * capacities[some].sum(), rng.choice([1.05, n]) * costs[some].sum()
    budgets = [mdp.Budget(capacities, at_least=least), mdp.Budget(costs, at_most=most)]

    def gap(x):
        return squareform(apart[np.ix_(x, x)]).min(initial=np.inf)

    def is_within_budgets(x):
        return len(x) > 1 and capacities[x].sum() >= least and costs[x].sum() <= most

    yield (
        mdp.Thinning(apart, radius, weights, k),
        lambda x: gap(x) >= radius and len(x) <= k,
        lambda x: weights[x].sum(),
    )
    yield (
        mdp.Covering(apart, radius),
        lambda x: apart[x].min(axis=0).max() <= radius,
        lambda x: -len(x),
    )
    yield mdp.MaxMin(apart, None, quotas=budgets), is_within_budgets, gap
    yield mdp.MaxMean(signed), lambda x: len(x) > 1, lambda x: signed[np.ix_(x, x)].sum() / len(x)
    count = rng.integers(1, n)
    yield (
        mdp.Medoids(apart, count, weights),
        lambda x: len(x) == count,
        lambda x: -apart[x].min(axis=0) @ weights,
    )


def small(options):
    """How often the default reaches the optimum that trying every subset finds."""
    hits = Counter()
    for seed in range(cases := options.seeds or 500):
        for problem, is_valid, score in small_cases(np.random.default_rng(seed)):
            subsets = (
                np.flatnonzero(x >> np.arange(problem.n) & 1) for x in range(1, 2**problem.n)
            )
            picks = mdp.solve(problem).selected
            assert is_valid(picks), (seed, problem)
            hits[type(problem).__name__] += (
                score(picks) >= max(map(score, filter(is_valid, subsets))) - 1e-9
            )
    print(f"Optimal, of {cases}:", {name: int(count) for name, count in hits.items()})


if __name__ == "__main__":
    parts = {"capacity": capacity, "max-mean": max_mean, "small": small}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--instances", help="a regular expression for the start of their names")
    parser.add_argument("--seeds", type=int, help="1 for capacity, 5 for max-mean, 500 for small")
    parser.add_argument("--seconds", type=float, help="a run's limit: 1 for capacity, else 60")
    parser.add_argument("--beat", action="store_true", help="go on past capacity's listed values")
    parser.add_argument("--peer", help="the path of a max-mean solver, which is run on n = 3,000")
    parser.add_argument("--peer-seconds", type=float, help="the peer's limit, if it differs")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        parts[arguments.part](arguments)
