"""The jobs of `cold_start.py`. Given a job's name, it runs it twice and prints what that took."""

import json
import sys
import time
from functools import partial

import numpy as np
import pandas as pd

USERS, ITEMS, LENGTH = 2000, 5000, 100
rng = np.random.default_rng(0)


def tables():
    """Lists of 100 over a catalogue with all that a page reads."""
    genres = ["|".join(f"g{x}" for x in set(own)) for own in rng.integers(18, size=(ITEMS, 3))]
    items = pd.DataFrame({"item": range(ITEMS), "genres": genres})
    items["brand"], items["price"] = rng.integers(30, size=ITEMS), rng.integers(5, 50, size=ITEMS)
    steps = rng.integers(1, ITEMS // LENGTH, size=(USERS, LENGTH))
    candidates = pd.DataFrame({"user": np.arange(USERS).repeat(LENGTH)})
    candidates["item"] = rng.permuted(steps.cumsum(axis=1), axis=1).ravel()
    candidates["score"] = np.sort(rng.random((USERS, LENGTH)))[:, ::-1].ravel()
    return candidates, items, rng.standard_normal((ITEMS, 384), np.float32)


def rerank(measure, rules=()):
    import mdp

    candidates, items, vectors = tables()
    options = {"vectors": vectors} if "max-sum" in measure else {}
    if "quota" in rules:
        options["quotas"] = [mdp.Quota("brand", at_most=3)]
    if "budget" in rules:
        options["quotas"].append(mdp.Budget("price", at_most=250))
    if "spacing" in rules:
        options["spacing"] = mdp.Spacing("brand")
    call = partial(mdp.rerank, candidates, items, measure=measure, threads=1, **options)
    return lambda: call()["item"]


def fingerprints():
    return rng.random((40_000, 2048), np.float32) < 0.02


def cloud(n=50_000):
    return rng.random((n, 3))


def select(problem, vectors, k, metric, solver):
    import mdp

    return lambda: (
        mdp.solve(getattr(mdp, problem).from_vectors(vectors, k, metric), solver).selected
    )


def pyversity_lists():
    from pyversity import diversify

    candidates, _, vectors = tables()
    ids, scores = (candidates[x].to_numpy().reshape(USERS, LENGTH) for x in ("item", "score"))
    lists = list(zip(ids, scores, strict=True))
    return lambda: [diversify(vectors[own], x, 10, "mmr").indices[0] for own, x in lists]


def rdkit_picks():
    from rdkit import DataStructs
    from rdkit.SimDivFilters.rdSimDivPickers import MaxMinPicker

    rows = np.packbits(fingerprints(), axis=1)

    def pick():
        own = [DataStructs.CreateFromBinaryText(row.tobytes()) for row in rows]
        return list(MaxMinPicker().LazyBitVectorPick(own, len(own), 1000, seed=0))

    return pick


def fpsample_picks():
    import fpsample

    return partial(fpsample.bucket_fps_kdline_sampling, cloud(), 4096, h=7, start_idx=0)


JOBS = {
    "coverage": lambda: rerank("coverage"),
    "vectors": lambda: rerank("max-sum"),
    "quota": lambda: rerank("coverage", ["quota"]),
    "page": lambda: rerank("coverage + max-sum", ["quota", "budget", "spacing"]),
    "fingerprints": lambda: select("MaxMin", fingerprints(), 1000, "tanimoto", "greedy"),
    "cloud": lambda: select("MaxMin", cloud(), 4096, "euclidean", "greedy"),
    "max-sum": lambda: select("MaxSum", cloud(2000), 50, "euclidean", "auto"),
    "max-min": lambda: select("MaxMin", cloud(2000), 50, "euclidean", "auto"),
}
PEERS = {"pyversity": pyversity_lists, "rdkit": rdkit_picks, "fpsample": fpsample_picks}

if __name__ == "__main__":
    job, seconds = (JOBS | PEERS)[sys.argv[1]](), []
    for _ in range(2):
        started = time.process_time()
        picks = np.asarray(job())
        seconds.append(time.process_time() - started)
    checksum = int(picks.astype(np.int64) @ np.arange(1, len(picks) + 1))
    print(json.dumps({"call": seconds[0], "repeat": seconds[1], "picks": checksum}))
