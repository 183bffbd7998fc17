"""One `diversify` call on vectors, at many sizes: times as fast as pyversity's nearest method."""

import argparse
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pyversity
from threadpoolctl import threadpool_limits

import mdp
from timing import median_seconds

METHODS = {  # our options, and the peer
    "mmr": ({"solver": "mmr"}, pyversity.mmr),
    "max-sum": ({"measure": "max-sum"}, pyversity.msd),
    "max-min": ({"measure": "max-min"}, pyversity.mmr),
    "log-det": ({"measure": "log-det"}, pyversity.dpp),
    "facility-location": ({"measure": "facility-location"}, pyversity.cover),
}
SIZES = [  # candidates, dimensions, k
    (20, 64, 5),
    (100, 384, 10),
    (200, 1536, 20),
    (700, 160, 30),
    (800, 768, 10),
    (800, 768, 40),
    (3000, 256, 100),
]
LISTS = 3


def clustered_list(n, dimension, rng):
    centres = rng.standard_normal((40, dimension), np.float32)
    noise = rng.standard_normal((n, dimension), np.float32)
    scores = np.sort(rng.exponential(size=n))[::-1]
    return centres[rng.integers(len(centres), size=n)] + noise / 2, scores / scores[0]


def speed_ratio(method, relevance, n, dimension, k):
    (options, peer), rng = METHODS[method], np.random.default_rng(n + k)
    lists = [clustered_list(n, dimension, rng) for _ in range(LISTS)] * (1 + 1000 // n)
    ours = partial(mdp.diversify, k=k, relevance=relevance, **options)
    jobs = {
        "peer": lambda: [peer(vectors, scores, k) for vectors, scores in lists],
        "ours": lambda: [ours(scores, vectors=vectors) for vectors, scores in lists],
    }
    seconds = median_seconds(jobs, 3)
    return seconds["peer"] / seconds["ours"]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--methods", nargs="+", default=list(METHODS))
with threadpool_limits(1):
    ratios = {
        (method, relevance): {
            "{}×{}→{}".format(*size): speed_ratio(method, relevance, *size) for size in SIZES
        }
        for method, relevance in product(parser.parse_args().methods, ["top", "rank"])
    }
print(pd.DataFrame.from_dict(ratios, "index").round(2).to_string())
