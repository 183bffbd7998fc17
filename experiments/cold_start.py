"""First calls in fresh processes: with an empty compile cache, and with a warmed, read-only one.

Run by root, the read-only cache is read as the user `nobody`, who must be able to run this Python.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

REPEATS = 5
CALLS = {
    "README example": "[0.9, 0.8, 0.7, 0.6], 3, categories=genres",
    "50 to 8, 384 dimensions": "scores, 8, vectors=narrow",
    "50 to 8, 1,536 dimensions": "scores, 8, vectors=wide",
}
PROGRAM = """
import time, mdp, numpy as np
from numba.core import event
rng, genres = np.random.default_rng(0), ["Drama", "Drama", "Drama|War", "Comedy"]
scores, narrow, wide = rng.random(50), *(rng.random((50, d), np.float32) for d in (384, 1536))
with event.install_recorder("numba:compile") as compiles:
    started = time.perf_counter()
    mdp.diversify({})
    print(time.perf_counter() - started, len(compiles.buffer))
"""


def python(*arguments, cache, interprets=True, user=None):
    """A process's output and its seconds."""
    settings = {"NUMBA_CACHE_DIR": cache, "MDP_INTERPRET_SECONDS": "" if interprets else "0"}
    command, started = [sys.executable, *arguments], time.perf_counter()
    output = subprocess.check_output(command, env=os.environ | settings, user=user, text=True)
    return output, time.perf_counter() - started


def first_calls(title, **settings):
    print(title)
    for name, call in CALLS.items():
        runs = [python("-c", PROGRAM.format(call), **settings)[0].split() for _ in range(REPEATS)]
        seconds, compiles = np.array(runs, float).T
        print(f"  {name}: {np.median(seconds):.3f} s, {compiles.sum():.0f} compiles")


with tempfile.TemporaryDirectory() as scratch:
    empty, warmed, results = (Path(scratch, name) for name in ("empty", "warmed", "results.csv"))
    Path(scratch).chmod(0o755)
    first_calls("Empty cache", cache=empty)
    print(f"`mdp warmup`: {python('-m', 'mdp', 'warmup', cache=warmed)[1]:.0f} s")

    rng = np.random.default_rng(0)
    genres = [f"{one}|{other}" for one, other in rng.choice(list("abcdefghijklmnopqr"), (100, 2))]
    table = pd.DataFrame({"id": range(100), "score": rng.random(100), "categories": genres})
    table.to_csv(results, index=False)
    turns = [
        [python("-m", "mdp", "rerank", results, cache=cache)[1] for cache in (empty, warmed)]
        for _ in range(REPEATS)
    ]
    cold, warm = map(statistics.median, zip(*turns, strict=True))
    print(f"`mdp rerank`, 100 to 10: {cold:.2f} s cold, {warm:.2f} s warm, {cold / warm:.2f} times")

    for path in [warmed, *warmed.rglob("*")]:
        path.chmod(0o555)
    user = "nobody" if os.geteuid() == 0 else None
    first_calls("Warmed, read-only cache", cache=warmed, interprets=False, user=user)
