"""384-dimensional vectors beside pyversity. The argument is the file of `embed_movielens.py`."""

import sys
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pyversity
from threadpoolctl import threadpool_limits

import mdp
from timing import data_folder, median_seconds

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from oracles import textbook_dpp, textbook_mmr, unit_rows

METHODS = {  # our options, the peer's function, and the textbook rule
    "mmr": ({"solver": "mmr"}, pyversity.mmr, textbook_mmr),
    "greedy dpp": ({"solver": "greedy", "measure": "log-det"}, pyversity.dpp, textbook_dpp),
    "default max-sum": ({}, pyversity.msd, None),
}


def recommended(ids, length, users):
    """UserKNN's lists, as rows of the embeddings and scores from 0 to 1."""
    ratings = mdp.load_dataset(data_folder() / "ml-1m").interactions
    top = mdp.recommend(mdp.split_by_time(ratings).train, "user-knn", length)
    top = top[top.groupby("user")["item"].transform("size") == length][: users * length]
    scores = top["score"].to_numpy().reshape(-1, length)
    scores = (scores - scores[:, -1:]) / np.ptp(scores, axis=1, keepdims=True)
    return pd.Index(ids).get_indexer(top["item"]).reshape(-1, length), scores


def race(vectors, rows, scores, k, relevance):
    n, table = rows.shape[1], mdp.from_arrays(rows, scores)
    if relevance == "rank":  # the same numbers for both sides
        scores = np.tile((n - np.arange(n)) / n, (len(rows), 1))
    few = [(vectors[own], own_scores) for own, own_scores in zip(rows[:5], scores, strict=False)]
    for name, (options, peer, textbook) in METHODS.items():
        ours = partial(mdp.diversify, k=k, relevance=relevance, **options)
        jobs = {
            "peer": lambda peer=peer: [peer(*pair, k) for pair in few * 20],
            "single": lambda ours=ours: [ours(s, vectors=v) for v, s in few * 20],
            "peer loop": lambda peer=peer: [
                peer(vectors[own], s, k) for own, s in zip(rows, scores, strict=True)
            ],
            "batch": partial(
                mdp.rerank, table, k=k, vectors=vectors, relevance=relevance, threads=1, **options
            ),
        }
        seconds, right = median_seconds(jobs, 5), []
        for own, s in zip(rows[:200], scores, strict=False):
            result = ours(s, vectors=vectors[own], order="diverse")
            if textbook:
                right.append(result.selected.tolist() == textbook(vectors[own], s, k, 0.5))
            else:
                right.append(
                    result.value >= ours(s, vectors=vectors[own], solver="greedy").value - 1e-12
                )
        yield (
            name,
            {
                "peer µs": seconds["peer"] * 1e4,
                "single": seconds["peer"] / seconds["single"],
                "batch": seconds["peer loop"] / seconds["batch"],
                "right": f"{np.mean(right):.1%}",
            },
        )


def share_optimal(vectors, rows):
    subsets, hits = np.array(list(combinations(range(20), 5))), []
    for own in rows[:, :20]:
        distances = 1 - unit_rows(vectors[own]) @ unit_rows(vectors[own]).T
        pairs = sum(distances[subsets[:, a], subsets[:, b]] for a, b in combinations(range(5), 2))
        best = ((1 - subsets.mean(axis=1) / 20 + pairs / 10) / 2).max()
        hits.append(
            mdp.diversify(-np.arange(20), 5, vectors=vectors[own], relevance="rank").value
            >= best - 1e-9
        )
    return np.mean(hits)


stored, results = np.load(sys.argv[1]), {}
sentences = stored["vectors"]
kinds = {
    "sentences": sentences,
    "random": np.random.default_rng(0).standard_normal(sentences.shape, np.float32),
}
for n, k, users in (100, 10, 2000), (1000, 50, 150):
    rows, scores = recommended(stored["item"], n, users)
    for kind, vectors in kinds.items():
        with threadpool_limits(1):
            for relevance in "rank", "score":
                for name, row in race(vectors, rows, scores, k, relevance):
                    results[name, f"{n} → {k}", kind, relevance] = row
        if n == 100:
            print(f"20 → 5, {kind}: optimal on {share_optimal(vectors, rows):.2%} of {users} lists")
print("Times as fast as pyversity; right is the textbook's picks, or no worse than greedy")
print(pd.DataFrame.from_dict(results, "index").sort_index().round(2).to_string())
