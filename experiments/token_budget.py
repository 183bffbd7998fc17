"""How often the best hit stays on a list under a token budget, with and without `min_k`.

Banking77's questions are the queries and the passages, and a word is a token. They are embedded by
a truncated SVD of their TF-IDF matrix.
"""

import re
import statistics
import time

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.linalg import svds

import mdp
from timing import data_folder

QUERIES, HITS, DIMENSIONS = 500, 50, 128
CASES = (5, 20), (5, 40), (5, 60), (20, 150)  # k and the budget


def embedded(texts):
    words = pd.Series([re.findall(r"\w+", text.lower()) for text in texts]).explode().dropna()
    counts = csr_array((np.ones(len(words)), (words.index, words.factorize()[0])))
    weighted = counts * np.log(len(texts) / (counts > 0).sum(axis=0))
    weighted = weighted / np.sqrt((weighted**2).sum(axis=1))[:, np.newaxis]
    left, lengths, _ = svds(weighted.tocsr(), DIMENSIONS, random_state=0)
    vectors = left * lengths
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def report(requests, k, limit, min_k):
    """Each request is a query, and the vectors and tokens of its hits, best first."""
    stays, lengths, seconds = [], [], []
    for query, vectors, tokens in requests:
        budget, started = mdp.Budget(tokens, at_most=limit), time.perf_counter()
        try:
            page = mdp.diversify(query=query, vectors=vectors, k=k, min_k=min_k, quotas=[budget])
        except mdp.InfeasibleError:
            chosen = []
        else:
            chosen = page.selected
            lengths.append(len(chosen))
            seconds.append(time.perf_counter() - started)
        assert tokens[chosen].sum() <= limit
        if tokens[0] <= limit:
            # A copy of the best hit serves as well.
            similarities = vectors @ query
            stays.append(similarities[chosen].max(initial=-1) > similarities[0] - 1e-9)
    return {
        "k": k,
        "budget": limit,
        "min_k": min_k or k,
        "infeasible %": 100 * (1 - len(lengths) / len(requests)),
        "best hit fits": len(stays),
        "stays %": 100 * np.mean(stays),
        "mean length": np.mean(lengths) if lengths else np.nan,
        "median ms": 1000 * statistics.median(seconds or [np.nan]),
    }


def main():
    texts = pd.read_csv(data_folder() / "selection/banking77.csv")["text"]
    vectors, tokens = embedded(texts), texts.str.split().str.len().to_numpy()
    queries, passages = np.split(np.random.default_rng(0).permutation(len(texts)), [QUERIES])
    nearest = passages[np.argsort(-vectors[queries] @ vectors[passages].T)[:, :HITS]]
    requests = [(vectors[x], vectors[y], tokens[y]) for x, y in zip(queries, nearest, strict=True)]
    rows = [report(requests, k, limit, min_k) for k, limit in CASES for min_k in (None, 1)]
    print(pd.DataFrame(rows).round(2).to_string(index=False))


if __name__ == "__main__":
    main()
