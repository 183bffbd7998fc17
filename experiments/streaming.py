"""Parquet to Parquet beside DataFrame to DataFrame, on one core. The arguments are user counts.

The users are MovieLens 1M's, repeated under new ids. Ten million take 9 GB of temporary space.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetWriter, read_metadata

import mdp
from timing import data_folder, median_seconds

# The command's own peak; the one that `wait` reports starts from this process's.
COMMAND = """
import atexit, pathlib, runpy
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text()))
runpy.run_module("mdp", run_name="__main__")
"""
folder = data_folder() / "ml-1m-userknn"
real = pd.read_parquet(folder / "candidates.parquet")


def users(first, count):
    rows = np.arange(100 * first, 100 * (first + count))
    return real.take(rows % len(real)).assign(user=rows // 100).reset_index(drop=True)


def in_memory_seconds():
    table, items = users(0, 50_000), pd.read_csv(folder / "items.csv")
    return median_seconds({"": partial(mdp.rerank, table, items, threads=1)}, 5)[""] / 50_000


def from_file(count, scratch):
    source, output = Path(scratch, "candidates.parquet"), Path(scratch, "lists.parquet")
    with ParquetWriter(source, pa.Schema.from_pandas(users(0, 1))) as writer:
        for first in range(0, count, 10_000):
            writer.write(pa.Table.from_pandas(users(first, min(10_000, count - first))))
    command = [sys.executable, "-c", COMMAND, "rerank", source, folder / "items.csv", "-o", output]
    started = time.perf_counter()
    status = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    seconds = time.perf_counter() - started
    assert read_metadata(output).num_rows == 10 * count
    return seconds / count, int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e9


os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
for count in map(int, sys.argv[1:] or ["1_000_000", "10_000_000"]):
    with tempfile.TemporaryDirectory() as scratch:
        from_file(1, scratch)  # compiles
        each, peak = from_file(count, scratch)
    base = in_memory_seconds()
    print(
        f"{count:,} users: {each * 1e6:.1f} µs each, {each / base:.2f} × in memory; {peak:.2f} GB"
    )
