"""What the benchmarks share."""

import os
import statistics
import sys
import time
from pathlib import Path

os.environ.setdefault("MDP_INTERPRET_SECONDS", "0")  # or short jobs would be timed as plain Python


def data_folder() -> Path:
    if "MDP_DATA" not in os.environ:
        sys.exit("set MDP_DATA to the folder of public data sets (see docs/benchmarks.md)")
    return Path(os.environ["MDP_DATA"])


def median_seconds(jobs: dict, repeats: int) -> dict:
    """Time the jobs in turns after a warm-up, so that a drift in speed hits them all alike."""
    times = {name: [] for name in jobs}
    for _ in range(repeats + 1):
        for name, job in jobs.items():
            started = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}
