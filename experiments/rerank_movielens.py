"""Re-rank MovieLens 1M's top 100s into top 10s, beside pyversity's MMR and a MILP."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyversity

import mdp
from papers_objective import PAPERS_OBJECTIVE
from timing import data_folder, median_seconds

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from oracles import coverage_optimum, coverage_value

SOLVERS = ["auto", "tdi-pso", "tabu", "grasp", "greedy"]
folder = data_folder() / "ml-1m-userknn"
candidates = pd.read_parquet(folder / "candidates.parquet")
items, test = pd.read_csv(folder / "items.csv"), pd.read_parquet(folder / "test.parquet")
genres = items.set_index("item")["categories"][candidates["item"]]
scores = candidates["score"].to_numpy().reshape(-1, 100)
one_hot = np.ascontiguousarray(genres.str.get_dummies(), np.float32).reshape(len(scores), 100, -1)
genre_sets = items.set_index("item")["categories"].str.split("|").map(set)
sets = genre_sets[candidates["item"]].to_numpy().reshape(-1, 100).tolist()


def peer():
    return [pyversity.mmr(*pair, 10).indices for pair in zip(one_hot, scores, strict=True)]


def singles():
    for own_scores, own_sets in zip(scores, sets, strict=True):
        mdp.diversify(own_scores, 10, categories=own_sets, relevance="rank", n_categories=18)


def positions_by(solver):
    numbered = candidates.assign(position=candidates.groupby("user").cumcount())
    return (
        mdp.rerank(numbered, items, solver=solver, **PAPERS_OBJECTIVE)["position"]
        .to_numpy()
        .reshape(-1, 10)
    )


def quality(positions, optima):
    values, coverage = (
        np.array(
            [coverage_value(*pair, diversity, 18) for pair in zip(positions, sets, strict=True)]
        )
        for diversity in (0.5, 1)
    )
    chosen = candidates.iloc[(np.array(positions) + 100 * np.arange(len(sets))[:, None]).ravel()]
    return {
        "mean f": f"{values.mean():.6f}",
        "optimal": f"{np.mean(abs(values - optima) < 1e-9):.2%}",
        "precision": f"{len(chosen.merge(test)) / len(chosen):.4f}",
        "coverage": f"{coverage.mean():.4f}",
    }


def compare_solvers():
    jobs = {"pyversity": peer, "diversify": singles}
    jobs["default"] = partial(mdp.rerank, candidates, items, threads=1)
    for solver in SOLVERS:
        for threads in 1, 2:
            jobs[solver, threads] = partial(
                mdp.rerank, candidates, items, solver=solver, threads=threads, **PAPERS_OBJECTIVE
            )
    seconds = median_seconds(jobs, repeats=11)
    optima = np.array([coverage_optimum(own, 10, 0.5, 18) for own in sets])

    def speed(job):
        return {
            "µs a list": seconds[job] / len(sets) * 1e6,
            "time / P": seconds[job] / seconds["pyversity"],
        }

    rows = {
        "pyversity": quality(peer(), optima) | speed("pyversity"),
        "diversify": speed("diversify"),
        "auto, default objective": speed("default"),
    }
    for solver in SOLVERS:
        gain = {"2 threads": seconds[solver, 1] / seconds[solver, 2]}
        rows[solver] = quality(positions_by(solver), optima) | speed((solver, 1)) | gain
    print(pd.DataFrame.from_dict(rows, "index").round(2).to_string(na_rep=""))


def time_processes():
    with tempfile.TemporaryDirectory() as scratch:
        candidates[:1000].to_csv(small := Path(scratch, "small.csv"), index=False)
        variables = {**os.environ, "NUMBA_CACHE_DIR": scratch}
        python = partial(subprocess.run, env=variables, check=True, capture_output=True)
        rerank = partial(
            python, [sys.executable, "-m", "mdp", "rerank", small, folder / "items.csv"]
        )
        started = time.perf_counter()
        rerank()
        print(f"First `mdp rerank`, compiling: {time.perf_counter() - started:.1f} s")
        imports = partial(python, [sys.executable, "-c", "import numba, pandas"])
        later, floor = median_seconds({"mdp": rerank, "imports": imports}, repeats=9).values()
        print(f"Later: {later:.2f} s, {later / floor:.2f} times importing numba and pandas")


compare_solvers()
time_processes()
