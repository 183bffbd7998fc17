"""Every problem × solver × interface, on inputs that no default was chosen on.

Lists are timed in µs each, beside the nearest method of pyversity; `cli` is a whole process in
seconds. Classic problems are timed in seconds at their default budgets.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import chdir
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd
import pyversity
from threadpoolctl import threadpool_limits

import mdp
from papers_objective import PAPERS_OBJECTIVE
from timing import data_folder

SOLVERS = "auto greedy mmr exact tabu grasp memetic tdi-pso genetic nsga2"
ON_CATEGORIES, ON_VECTORS = ["lastfm", "ciaodvd"], ["clustered", "duplicates"]
MEASURES = {  # the catalogues, and the peer
    "coverage": (ON_CATEGORIES, pyversity.mmr),
    "herfindahl": (ON_CATEGORIES, pyversity.mmr),
    "calibration": (ON_CATEGORIES, pyversity.mmr),
    "max-sum": (ON_VECTORS, pyversity.msd),
    "max-min": (ON_VECTORS, pyversity.mmr),
    "log-det": (ON_VECTORS, pyversity.dpp),
    "facility-location": (ON_VECTORS, pyversity.cover),
}
LISTS = [(60, 8), (700, 30)]
CLASSIC = [(150, 12), (20_000, 200)]
SECONDS = 0.15  # for each cell


def points(kind, n, dimension):
    rng = np.random.default_rng(n)
    centres = rng.standard_normal((40 if kind == "clustered" else 300, dimension), np.float32)
    noise = rng.standard_normal((n, dimension), np.float32) * (kind == "clustered")
    return centres[rng.integers(len(centres), size=n)] + noise / 2


@cache
def catalogue(name):
    """Items with long text ids, and their chances of being recommended."""
    if name in ON_VECTORS:
        items, counts = pd.DataFrame({"vector": list(points(name, 8000, 160))}), np.ones(8000)
    else:
        visits, items = mdp.load_dataset(data_folder() / name)
        counts = visits["item"].value_counts().reindex(items["item"], fill_value=0).to_numpy()
    ids = [f"https://shop.example/catalogue/2026/item-{row:012d}" for row in range(len(items))]
    return items.assign(item=ids), counts / counts.sum()


def seconds_of(job):
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def seconds_each(job):
    """The mean of `job(0)`, `job(1)` and so on, after one call to compile."""
    job(0)
    spent = []
    while sum(spent) < SECONDS:
        spent.append(seconds_of(partial(job, len(spent))))
    return np.mean(spent)


def command_seconds(*arguments):
    line = [sys.executable, "-m", "mdp", *map(str, arguments)]
    return seconds_of(partial(subprocess.run, line, check=True, capture_output=True))


def time_lists(measure, name, n, k, solvers, interfaces):
    (items, chances), rng = catalogue(name), np.random.default_rng(k)
    rows = np.array([rng.choice(len(items), n, False, chances) for _ in range(10)])
    scores = np.sort(rng.exponential(size=rows.shape))[:, ::-1].copy()
    if name in ON_VECTORS:
        dense = [np.stack(items["vector"][own]) for own in rows]
        given = [{"vectors": own} for own in dense]
    else:
        labels = [items["categories"][own].tolist() for own in rows]
        dense = [pd.get_dummies(pd.Series(x).explode()).groupby(level=0).max() for x in labels]
        dense = [np.ascontiguousarray(own, np.float32) for own in dense]
        past = [{"history": own[::5]} if measure == "calibration" else {} for own in labels]
        given = [{"categories": own, **more} for own, more in zip(labels, past, strict=True)]
    peer = seconds_each(lambda x: MEASURES[measure][1](dense[x % 10], scores[x % 10], k))
    for solver in solvers:
        options = {"k": k, "measure": measure, "solver": solver, **PAPERS_OBJECTIVE}
        try:
            each = seconds_each(
                lambda x, own=options: mdp.diversify(scores[x % 10], **own, **given[x % 10])
            )
        except ValueError:  # it does not take this problem
            continue
        which = np.arange(max(1, int(3 * SECONDS / each))) % 10
        table = mdp.from_arrays(rows[which], scores[which], items=items["item"])
        history = table[::5][["user", "item"]] if measure == "calibration" else None
        row = {"peer": peer * 1e6, "function": each * 1e6}
        if "table" in interfaces:
            rerank = partial(mdp.rerank, items=items, history=history, threads=1, **options)
            rerank(table[:k])
            row["table"] = seconds_of(partial(rerank, table)) / len(which) * 1e6
        if "cli" in interfaces:
            table.to_parquet("lists.parquet")
            table[::5][["user", "item"]].to_parquet("past.parquet")
            items.to_parquet("items.parquet")
            flags = [f"--{option.replace('_', '-')}={value}" for option, value in options.items()]
            flags += ["--threads=1", *["--history=past.parquet"] * (history is not None)]
            row["cli"] = command_seconds("rerank", "lists.parquet", "items.parquet", *flags)
        yield (
            solver,
            row | {"peer ÷ best": row["peer"] / min(row["function"], row.get("table", np.inf))},
        )


def time_classic(objective, kind, n, k, solvers, interfaces):
    vectors = points(kind, n, 24)
    build = partial({"MaxSum": mdp.MaxSum, "MaxMin": mdp.MaxMin}[objective].from_vectors, k=k)
    np.save("points.npy", vectors)
    for solver in (name for name in solvers if name != "mmr"):
        mdp.solve(build(vectors), solver, iterations=1)
        started = time.perf_counter()
        value = mdp.solve(build(vectors), solver).value
        row = {"value": value, "function": time.perf_counter() - started}
        if "table" in interfaces and row["function"] < 1:
            row["table"] = seconds_of(
                lambda own=solver: mdp.solve(build(pd.DataFrame(vectors)), own)
            )
        if "cli" in interfaces:
            name = "max-sum" if objective == "MaxSum" else "max-min"
            row["cli"] = command_seconds(
                "solve", "points.npy", "-k", k, "--objective", name, "--solver", solver
            )
        yield solver, row


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--problems", nargs="+", default=[*MEASURES, "MaxSum", "MaxMin"])
parser.add_argument("--solvers", nargs="+", default=SOLVERS.split())
parser.add_argument("--interfaces", nargs="*", default=["table", "cli"], help="besides function")
chosen = parser.parse_args()
warnings.simplefilter("ignore", mdp.BlankItemsWarning)
with tempfile.TemporaryDirectory() as scratch, chdir(scratch), threadpool_limits(1):
    for problem in chosen.problems:
        timer, kinds, shapes = time_classic, ON_VECTORS, CLASSIC
        if problem in MEASURES:
            timer, kinds, shapes = time_lists, MEASURES[problem][0], LISTS
        results = {
            (kind, f"{n} → {k}", solver): row
            for kind, (n, k) in product(kinds, shapes)
            for solver, row in timer(problem, kind, n, k, chosen.solvers, chosen.interfaces)
        }
        report = pd.DataFrame.from_dict(results, "index")
        print(
            f"\n{problem}\n{report.to_string(float_format='{:.2f}'.format, na_rep='')}", flush=True
        )
