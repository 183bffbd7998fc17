"""What the benchmarks share."""

import os
import re
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

os.environ.setdefault("MDP_INTERPRET_SECONDS", "0")  # or short jobs would be timed as plain Python


def data_folder() -> Path:
    if "MDP_DATA" not in os.environ:
        sys.exit("set MDP_DATA to the folder of public data sets (see docs/benchmarks.md)")
    return Path(os.environ["MDP_DATA"])


def in_fresh_process(job, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def peak_gigabytes() -> float:
    """As Linux reports it. `ru_maxrss` would carry over the parent's peak."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024e-9


def timed(job):
    """Make a job return its seconds and its answer."""

    def run(*arguments, **options):
        started = time.perf_counter()
        answer = job(*arguments, **options)
        return time.perf_counter() - started, answer

    return run


def in_turns(jobs: dict, repeats: int) -> tuple[dict, dict]:
    """Run `timed` jobs in turns after a warm-up, so that a drift in speed hits them all alike.

    Returns their median seconds and their last answers.
    """
    times, answers = {name: [] for name in jobs}, {}
    for _ in range(repeats + 1):
        for name, job in jobs.items():
            seconds, answers[name] = job()
            times[name].append(seconds)
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}, answers


def median_seconds(jobs: dict, repeats: int) -> dict:
    """Time the jobs in turns after a warm-up, so that a drift in speed hits them all alike."""
    times = {name: [] for name in jobs}
    for _ in range(repeats + 1):
        for name, job in jobs.items():
            started = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}
