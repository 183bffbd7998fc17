"""What the default solver gives up on each measure. The argument is `embed_movielens.py`'s file."""

import sys

import numpy as np
import pandas as pd

import mdp
from timing import data_folder

MEASURES = "herfindahl", "calibration", "max-sum", "max-min", "log-det", "facility-location"
ratings, films = mdp.load_dataset(data_folder() / "ml-1m")
train, genres = mdp.split_by_time(ratings).train, films.set_index("item")["categories"]
stored = np.load(sys.argv[1])
vectors = pd.DataFrame(stored["vectors"], stored["item"])
candidates = pd.read_parquet(data_folder() / "ml-1m-userknn/candidates.parquet")[:20_000]

runs = []
for user, own in candidates.groupby("user"):
    given = {
        "vectors": vectors.loc[own["item"]],
        "categories": genres[own["item"]],
        "history": genres[train["item"][train["user"] == user]],
        "relevance": "rank",
        "n_categories": 18,
    }
    for measure in MEASURES:
        problem = mdp.Reranking(own["score"], 10, measure=measure, **given)
        results = {solver: mdp.solve(problem, solver) for solver in ("greedy", "auto", "tabu")}
        for solver, result in results.items():
            gap = results["tabu"].value - result.value
            runs.append(
                {"measure": measure, "solver": solver, "gap": gap, "µs": 1e6 * result.seconds}
            )
print(pd.DataFrame(runs).pivot_table(["gap", "µs"], "measure", "solver").round(4).to_string())
