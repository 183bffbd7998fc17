"""What a user waits for, in fresh processes: `cold_start.py [PART ...] [--beside CHECKOUT]`.

Times are processor seconds. Another checkout, if given, takes turns with this one.
Run by root, the read-only cache is read as the user `nobody`, who must be able to run this Python.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from first_jobs import JOBS
from warm_jobs import WORK

HERE = Path(__file__).resolve().parent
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


def python(*arguments, cache, checkout=HERE.parent, user=None, **settings):
    """What a process prints as JSON, with its own seconds and gigabytes."""
    packages = os.pathsep.join(str(checkout / name) for name in ("", "solvers", "problems"))
    settings = {"NUMBA_CACHE_DIR": cache, "XDG_CACHE_HOME": cache, **settings}
    settings["PYTHONPATH"] = os.pathsep.join([packages, os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"MDP_INTERPRET_SECONDS": ""} | settings
    process = subprocess.Popen(
        [sys.executable, *arguments], env=environment, cwd=HERE, user=user, stdout=subprocess.PIPE
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    figures = json.loads(output) if output.startswith(b"{") else {}
    return figures | {"process": usage.ru_utime + usage.ru_stime, "gb": usage.ru_maxrss / 1e6}


def two_runs(job, **settings):
    with TemporaryDirectory() as cache:
        return [python("first_jobs.py", job, cache=cache, **settings) for _ in range(2)]


def whole(run):
    """The process, had it made one call."""
    return run["process"] - run["repeat"]


def first_runs(other):
    print("job: first call, second process, repeated call; whole first and second process")
    for job in JOBS:
        first, second = two_runs(job)
        line = f"{job}: {first['call']:.2f}, {second['call']:.3f}, {second['repeat']:.3f}"
        line += f"; {whole(first):.2f}, {whole(second):.2f}"
        if job in PEERS:
            line += f"; {PEERS[job]} {whole(two_runs(PEERS[job])[1]):.2f}"
        if other:
            before, again = two_runs(job, checkout=other)
            line += f"; beside {before['call']:.2f} ({first['call'] / before['call']:.2f} of it)"
            line += f", {again['call']:.2f}, same picks: {before['picks'] == first['picks']}"
        print(line, flush=True)


def public_interface(_):
    for job in JOBS:
        private, public = (two_runs(job, MDP_PUBLIC_NUMBA=flag)[0]["call"] for flag in ("", "1"))
        print(f"{job}: public {public:.2f}, {public / private:.2f} times {private:.2f}", flush=True)


def warm_up(_):
    options = "--measure", "coverage + max-sum", *EVERY_OPTION
    with TemporaryDirectory() as cache:
        run = python("-m", "mdp", "warmup", *options, cache=cache)
    times = run["process"] / two_runs("page")[0]["call"]
    print(f"warm-up: {run['process']:.1f}, {times:.1f} times the page, {run['gb']:.2f} GB")


def small_calls(_):
    def report(title, **settings):
        for name, call in SMALL_CALLS.items():
            runs = [python("-c", SMALL_PROGRAM.format(call), **settings) for _ in range(5)]
            print(f"{title}, {name}: {np.median([run['call'] for run in runs]):.3f}")

    with TemporaryDirectory() as cache:
        report("empty cache", cache=cache)
        print(f"warm-up: {python('-m', 'mdp', 'warmup', cache=cache)['process']:.1f}")
        for path in [Path(cache), *Path(cache).rglob("*")]:
            path.chmod(0o555)
        user = "nobody" if os.geteuid() == 0 else None
        report("read-only cache", cache=cache, user=user, MDP_INTERPRET_SECONDS="0")


def warm_speed(other):
    """The quickest of each checkout's processes, which take turns."""
    checkouts = [HERE.parent, *filter(None, [other])]
    with TemporaryDirectory() as cache:
        for work in WORK:
            turns = [
                [python("warm_jobs.py", work, cache=cache, checkout=own) for own in checkouts]
                for _ in range(3)
            ]
            seconds = np.min([[run["seconds"] for run in turn] for turn in turns], axis=0)
            line = f"{work}: {seconds[0]:.4f}"
            if other:
                same = len({run["picks"] for turn in turns for run in turn}) == 1
                line += f", {seconds[0] / seconds[1]:.3f} of {seconds[1]:.4f}, same picks: {same}"
            print(line, flush=True)


PARTS = {
    "first": first_runs,
    "public": public_interface,
    "warmup": warm_up,
    "small": small_calls,
    "warm": warm_speed,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    parser.add_argument("--beside", type=lambda text: Path(text).resolve())
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments.beside)
