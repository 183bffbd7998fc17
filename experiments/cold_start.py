"""What a user waits for, in fresh processes: `cold_start.py [PART ...] [--beside CHECKOUT]`.

Times are processor seconds, the least of two turns. Another checkout, if given, takes turns too.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from first_jobs import JOBS
from warm_jobs import WORK

HERE = Path(__file__).resolve().parent
TURNS = 2
PEERS = {"vectors": "pyversity", "fingerprints": "rdkit", "cloud": "fpsample"}
EVERY_OPTION = ["--constraints", "--budgets", "--spacing", "--relax", "--existing", "--prices"]
SMALL_CALLS = {
    "README example": "[0.9, 0.8, 0.7, 0.6], 3, categories=genres",
    "50 to 8, 384 dimensions": "scores, 8, vectors=narrow",
    "50 to 8, 1,536 dimensions": "scores, 8, vectors=wide",
}
SMALL_PROGRAM = """
import json, time, mdp, numpy as np
rng, genres = np.random.default_rng(0), ["Drama", "Drama", "Drama|War", "Comedy"]
scores, narrow, wide = rng.random(50), *(rng.random((50, d), np.float32) for d in (384, 1536))
started = time.process_time()
mdp.diversify({})
print(json.dumps(dict(call=time.process_time() - started)))
"""


def python(*arguments, cache, checkout=HERE.parent, **settings):
    """What a process prints as JSON, with its own seconds and gigabytes."""
    packages = os.pathsep.join(str(checkout / name) for name in ("", "solvers", "problems"))
    settings = {"NUMBA_CACHE_DIR": cache, "XDG_CACHE_HOME": cache, **settings}
    settings["PYTHONPATH"] = os.pathsep.join([packages, os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"MDP_INTERPRET_SECONDS": ""} | settings
    command = [sys.executable, *arguments]
    process = subprocess.Popen(command, env=environment, cwd=HERE, stdout=subprocess.PIPE)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    figures = json.loads(output) if output.startswith(b"{") else {}
    return figures | {"process": usage.ru_utime + usage.ru_stime, "gb": usage.ru_maxrss / 1e6}


def runs(job, count=1, **settings):
    """Processes in a row, from an empty cache. `whole` is the process, had it made one call."""
    with TemporaryDirectory() as cache:
        results = [python("first_jobs.py", job, cache=cache, **settings) for _ in range(count)]
    return [run | {"whole": run["process"] - run["repeat"]} for run in results]


def show(title, names, turn):
    """The least of each figure that `turn(name)` gives."""
    turns = [{name: turn(name) for name in names} for _ in range(TURNS)]
    rows = {name: pd.DataFrame([own[name] for own in turns]).min() for name in names}
    table = pd.DataFrame(rows).T
    print(title, table.to_string(float_format="{:.3f}".format, na_rep=""), sep="\n", flush=True)


def first_runs(other):
    def turn(job):
        first, second = runs(job, 2)
        figures = {"first": first["call"], "second": second["call"], "repeat": second["repeat"]}
        figures["public"] = runs(job, MDP_PUBLIC_NUMBA="1")[0]["call"]
        figures |= {"first process": first["whole"], "second process": second["whole"]}
        if job in PEERS:
            figures["peer's process"] = runs(PEERS[job])[0]["whole"]
        if other:
            (theirs,) = runs(job, checkout=other)
            figures |= {"beside": theirs["call"], "same": int(theirs["picks"] == first["picks"])}
        return figures

    show("First runs", JOBS, turn)


def warm_ups(_):
    """In turns with the page's first run."""
    options = {"default": [], "a whole page": ["--measure", "coverage + max-sum", *EVERY_OPTION]}

    def turn(name):
        if name not in options:
            return {"seconds": runs("page")[0]["call"]}
        with TemporaryDirectory() as cache:
            run = python("-m", "mdp", "warmup", *options[name], cache=cache)
        return {"seconds": run["process"], "GB": run["gb"]}

    show("Warm-ups", [*options, "the page's first run"], turn)


def small_calls(_):
    def turn(name):
        program = SMALL_PROGRAM.format(SMALL_CALLS[name])
        with TemporaryDirectory() as empty:
            plain = python("-c", program, cache=empty)
        loaded = python("-c", program, cache=warmed, MDP_INTERPRET_SECONDS="0")
        return {"empty cache": plain["call"], "warm cache": loaded["call"]}

    with TemporaryDirectory() as warmed:
        show("Small calls", SMALL_CALLS, turn)


def warm_speed(other):
    def turn(work):
        ours = python("warm_jobs.py", work, cache=cache)
        figures = {"ms": 1000 * ours["seconds"]}
        if other:
            theirs = python("warm_jobs.py", work, cache=cache, checkout=other)
            figures["beside"] = 1000 * theirs["seconds"]
            figures["same"] = int(theirs["picks"] == ours["picks"])
        return figures

    with TemporaryDirectory() as cache:
        show("Warm speed", WORK, turn)


PARTS = {"first": first_runs, "warmup": warm_ups, "small": small_calls, "warm": warm_speed}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    parser.add_argument("--beside", type=lambda text: Path(text).resolve())
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments.beside)
