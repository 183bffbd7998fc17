"""Compiled work that `cold_start.py warm` times in two checkouts. It prints a line of JSON."""

import json
import sys
import time
from functools import partial

import numpy as np
import pandas as pd

import mdp
from first_jobs import JOBS, cloud, fingerprints
from papers_objective import PAPERS_OBJECTIVE
from timing import data_folder


def movielens(solver):
    folder = data_folder() / "ml-1m-userknn"
    tables = pd.read_parquet(folder / "candidates.parquet"), pd.read_csv(folder / "items.csv")
    call = partial(mdp.rerank, *tables, threads=1, solver=solver, **PAPERS_OBJECTIVE)
    return lambda: call()["item"]


def mdplib(name):
    problem = mdp.load_instance(name)
    return lambda: mdp.solve(problem, iterations=200_000).selected


def many_picks(vectors, k, metric):
    return lambda: mdp.solve(mdp.MaxMin.from_vectors(vectors, k, metric), "greedy").selected


WORK = {
    "ML-1M, auto": lambda: movielens("auto"),
    "ML-1M, tabu": lambda: movielens("tabu"),
    "vectors": JOBS["vectors"],
    "quota": JOBS["quota"],
    "page": JOBS["page"],
    "MDG-a": lambda: mdplib("MDG-a_21"),
    "MDG-b": lambda: mdplib("MDG-b_21"),
    "fingerprints": lambda: many_picks(fingerprints(), 1000, "tanimoto"),
    "cloud": lambda: many_picks(cloud(200_000), 4096, "euclidean"),
    "max-sum": JOBS["max-sum"],
    "max-min": JOBS["max-min"],
}

if __name__ == "__main__":
    job, seconds = WORK[sys.argv[1]](), []
    checksum = int(np.asarray(job(), np.int64).cumsum().sum())
    while len(seconds) < 5 or sum(seconds) < 1:
        started = time.process_time()
        job()
        seconds.append(time.process_time() - started)
    print(json.dumps({"seconds": min(seconds), "picks": checksum}))
