"""Parquet to Parquet beside DataFrame to DataFrame, on one core.

The users are MovieLens 1M's, repeated under new ids. Ten million take 9 GB of temporary space.
"""

import argparse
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


def from_file(count, scratch, options=()):
    source, output = Path(scratch, "candidates.parquet"), Path(scratch, "lists.parquet")
    with ParquetWriter(source, pa.Schema.from_pandas(users(0, 1))) as writer:
        for first in range(0, count, 10_000):
            writer.write(pa.Table.from_pandas(users(first, min(10_000, count - first))))
    command = [sys.executable, "-c", COMMAND, "rerank", source, folder / "items.csv", "-o", output]
    started = time.perf_counter()
    done = subprocess.run([*command, *options], check=True, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if options:
        most = pd.read_parquet(output, columns=["item"]).value_counts().max()
        print(f"one item has {most / count:.3%} of the users;", done.stderr.splitlines()[-1])
    assert read_metadata(output).num_rows == 10 * count
    return seconds / count, int(re.search(r"VmHWM:\s*(\d+)", done.stdout)[1]) * 1024 / 1e9


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("users", nargs="*", type=int, default=[1_000_000, 10_000_000])
parser.add_argument("--cap", help="on the exposure of each item, such as 10%%")
given = parser.parse_args()
capping = ["--exposure-at-most", given.cap] if given.cap else []
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
for count in given.users:
    with tempfile.TemporaryDirectory() as scratch:
        from_file(1000, scratch, capping)  # compiles
        each, peak = from_file(count, scratch, capping)
    base = in_memory_seconds()
    print(
        f"{count:,} users: {each * 1e6:.1f} µs each, {each / base:.2f} × in memory; {peak:.2f} GB"
    )
