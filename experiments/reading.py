"""How long reading takes, against another checkout of mdp: `python experiments/reading.py OTHER`.

Each figure is a whole `mdp` process, so it includes start-up, the search and writing the result.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from timing import median_seconds

ITEMS, LENGTH = 20_000, 100


def write_files(folder: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    users = np.arange(rows // LENGTH).repeat(LENGTH)
    items = (rng.integers(ITEMS, size=rows // LENGTH)[:, None] + 7 * np.arange(LENGTH)) % ITEMS
    scores = -np.sort(-rng.random(items.shape), axis=1).round(6)
    table = pd.DataFrame({"user": users, "item": items.ravel(), "score": scores.ravel()})
    table.to_csv(folder / "candidates.csv", index=False)
    table.to_parquet(folder / "candidates.parquet")
    listed = np.unique(items)
    genres = [f"g{one}|g{other}" for one, other in rng.integers(18, size=(len(listed), 2))]
    pd.DataFrame({"item": listed, "genres": genres}).to_csv(folder / "items.csv", index=False)


def rerank(checkout: Path, folder: Path, name: str) -> None:
    path = os.pathsep.join(str(checkout / floor) for floor in (".", "problems", "solvers"))
    command = [sys.executable, "-m", "mdp", "rerank", name, "items.csv", "-o", "lists.csv"]
    environment = os.environ | {"PYTHONPATH": path}
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)


def main() -> None:
    checkouts = {"this": Path(__file__).resolve().parents[1], "other": Path(sys.argv[1]).resolve()}
    for rows, repeats in (100, 7), (10**7, 1):
        with tempfile.TemporaryDirectory() as folder:
            write_files(Path(folder), rows)
            for name in "candidates.csv", "candidates.parquet":
                jobs = {key: partial(rerank, x, Path(folder), name) for key, x in checkouts.items()}
                this, other = median_seconds(jobs, repeats).values()
                print(f"{rows:,} rows, {name}: {this:.2f} s against {other:.2f} s", flush=True)


if __name__ == "__main__":
    main()
