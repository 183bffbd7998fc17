"""Medoids against FasterPAM, apricot and Faiss's k-means, from the caller's array to the picks.

A cost is the mean distance to the nearest pick, computed without mdp. FasterPAM's time includes
its matrix, which is made in single precision by matrix products where the metric allows.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

import mdp
from timing import data_folder, in_fresh_process, peak_gigabytes, timed

SIZE, KS = 8000, (100, 400, 1600)


def matrix(ones, others, metric):
    if ones.shape[1] <= 8:
        return cdist(ones, others).astype(np.float32)
    rows = [x.astype(np.float32) for x in ([ones] if ones is others else [ones, others])]
    squares = [(x * x).sum(axis=1) for x in rows]
    if metric == "cosine":
        rows = [x / np.sqrt(own)[:, np.newaxis] for x, own in zip(rows, squares, strict=True)]
    products = rows[0] @ rows[-1].T
    for row, square in zip(products, squares[0], strict=True):  # in place, and in the cache
        if metric == "euclidean":
            np.sqrt(np.maximum(square + squares[-1] - 2 * row, 0), out=row)
        else:
            np.maximum(
                1 - (row if metric == "cosine" else row / (square + squares[-1] - row)), 0, out=row
            )
    return products


def cost(vectors, picks, metric):
    parts = np.array_split(vectors, 1 + len(vectors) // 4000)
    return np.concatenate([matrix(x, vectors[picks], metric).min(axis=1) for x in parts]).mean(
        dtype=float
    )


@timed
def ours(vectors, k, metric, seed=0, threads=1):
    return mdp.solve(
        mdp.Medoids.from_vectors(vectors, k, metric), seed=seed, threads=threads
    ).selected


@timed
def faster_pam(vectors, k, metric, seed=0):
    import kmedoids

    distances = matrix(vectors, vectors, metric)
    return kmedoids.fasterpam(distances, k, random_state=seed, n_cpu=1).medoids.astype(int)


@timed
def apricot(vectors, k, metric, seed=0):
    from apricot import FacilityLocationSelection

    similarities = (2 - matrix(vectors, vectors, metric)).astype(np.float64)
    return FacilityLocationSelection(k, "precomputed", optimizer="lazy").fit(similarities).ranking


@timed
def k_means(vectors, k, metric, seed=0):
    """With Faiss's default of 25 rounds, and then the item nearest to each centre."""
    import faiss

    means = faiss.Kmeans(vectors.shape[1], k, seed=seed, min_points_per_centroid=1)
    means.train(vectors)
    return np.unique(faiss.knn(means.centroids, vectors, 1)[1])


def race(name, pickers, splits, metric, ks, accuracy=None):
    """Means over the splits, each with its own seed. The first picker is the reference."""
    for picker in pickers.values():
        picker(splits[0][:3000], 50, metric)  # to compile
    for k in ks:
        runs = []
        for seed, vectors in enumerate(splits):
            for label, picker in pickers.items():
                seconds, picks = picker(vectors, k, metric, seed)
                right = accuracy(seed, picks) if accuracy else np.nan
                runs.append((label, seconds, cost(vectors, picks, metric), right))
        means = pd.DataFrame(runs, columns=["picker", "seconds", "cost", "accuracy"])
        means = means.groupby("picker", sort=False).mean().dropna(axis=1)
        means["times as fast"] = means["seconds"].iloc[0] / means["seconds"]
        means["cost over, %"] = 100 * (means["cost"] / means["cost"].iloc[0] - 1)
        print(f"{name}, k = {k}", means.round(4).to_string(), sep="\n", flush=True)


def orders(n, count):
    return [np.random.default_rng(seed).permutation(n) for seed in range(count)]


def banking(options):
    """A logistic regression learns from the picks, and is tested on the questions left over."""
    from sklearn.linear_model import LogisticRegression

    vectors = np.load(options.embeddings)[options.model]
    labels = pd.read_csv(data_folder() / "selection/banking77.csv").iloc[:, 1].to_numpy()
    splits = orders(len(vectors), options.splits)

    def accuracy(split, picks):
        taught, tested = splits[split][picks], splits[split][SIZE:]
        model = LogisticRegression(alpha=0.01, max_iter=300).fit(vectors[taught], labels[taught])
        return 100 * model.score(vectors[tested], labels[tested])

    pickers = {"FasterPAM": faster_pam, "mdp": ours} | (
        {"apricot": apricot} if options.apricot else {}
    )
    race(options.model, pickers, [vectors[x[:SIZE]] for x in splits], "cosine", KS, accuracy)


def others(options):
    folder = data_folder() / "selection"
    (packed,) = np.load(folder / "hiv_fingerprints.npz").values()
    inputs = {
        "euclidean": np.load(folder / "bunny.npy"),
        "tanimoto": np.unpackbits(packed, axis=1) > 0,
    }
    for metric, vectors in inputs.items():
        splits = [vectors[x[:SIZE]] for x in orders(len(vectors), options.splits)]
        race(metric, {"FasterPAM": faster_pam, "mdp": ours}, splits, metric, KS)


def blends(path, model, size):
    """Each is an embedding on its first 128 principal axes, plus half of a random other."""
    vectors, rng = np.load(path)[model], np.random.default_rng(0)
    vectors = vectors - vectors.mean(axis=0)
    vectors = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -128:].astype(np.float32)
    blended = np.empty((size, 128), np.float32)
    for part in np.array_split(blended, 100):
        first, second = rng.integers(len(vectors), size=(2, len(part)))
        part[:] = vectors[first] + vectors[second] / 2
    return blended


def large(options):
    vectors = blends(options.embeddings, options.model, 100_000)
    race("100,000 × 128", {"Faiss": k_means, "mdp": ours}, [vectors], "euclidean", (1000, 5000))


def measure_million(make, threads):
    vectors = make()
    ours(vectors[:3000], 50, "euclidean")
    seconds, picks = ours(vectors, 10_000, "euclidean", threads=threads)
    peak, sample = peak_gigabytes(), vectors[::50]
    random = np.random.default_rng(0).choice(len(vectors), len(picks), replace=False)
    costs = [matrix(sample, vectors[x], "euclidean").min(axis=1).mean() for x in (picks, random)]
    print(
        f"{threads} thread(s): {seconds:.1f} s, {peak:.2f} GB at the peak with the input's"
        f" {vectors.nbytes / 1e9:.2f}; a sample's cost is {costs[0]:.4f},"
        f" and {costs[1]:.4f} at random"
    )
    return seconds


def million(options):
    make = partial(blends, options.embeddings, options.model, 10**6)
    one, two = (in_fresh_process(measure_million, make, threads) for threads in (1, 2))
    print(f"Two threads are {one / two:.2f} times as fast as one")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (banking, others, large, million)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--embeddings", type=Path, help="the file of embed_banking.py")
    parser.add_argument("--model", default="all-MiniLM-L6-v2", help="a key of that file")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--apricot", action="store_true", help="time it too, in banking")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for part in arguments.parts:
            parts[part](arguments)
