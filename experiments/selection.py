"""Farthest-point selection beside the tools that people use for it, from the caller's array.

It needs the extra `benchmarks`, and astartes for `kennard_stone`.
The arguments name the studies to run.
"""

import resource
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import mdp
from timing import data_folder, in_turns, median_seconds

folder = data_folder() / "selection"


def greedy(vectors, k, metric="euclidean", threads=1, **options):
    problem = mdp.MaxMin.from_vectors(vectors, k, metric, **options)
    return mdp.solve(problem, "greedy", order="diverse", threads=threads).selected


def race(name, peers, vectors, k, metric="euclidean", repeats=5, **options):
    """Against the quickest of the peer's settings. Quality is the smallest distance."""
    jobs = {
        threads: lambda t=threads: greedy(vectors, k, metric, t, **options) for threads in (1, 2)
    }
    picks = {}
    timed = {
        key: lambda key=key, job=job: picks.update({key: job()})
        for key, job in (jobs | peers).items()
    }
    seconds = median_seconds(timed, repeats)
    best = min(peers, key=seconds.get)
    problem = mdp.MaxMin.from_vectors(vectors, k, metric, **options)
    ours, theirs = (problem.value(np.asarray(picks[key], int)) for key in (1, best))
    print(
        f"{name}: {seconds[1]:.4f} s, {seconds[2]:.4f} s on two threads;"
        f" {best} {seconds[best]:.4f} s, {seconds[best] / seconds[1]:.1f} times as long;"
        f" quality {ours:.6f} against {theirs:.6f}",
        flush=True,
    )


def hiv():
    with np.load(folder / "hiv_fingerprints.npz") as stored:
        return next(array for array in stored.values() if array.ndim == 2)


def molecules():
    from rdkit import DataStructs
    from rdkit.SimDivFilters import MaxMinPicker

    packed = hiv()
    flags = np.unpackbits(packed, axis=1).view(bool)
    objects = [
        DataStructs.CreateFromBitString((row + 48).tobytes().decode())
        for row in flags.view(np.uint8)
    ]

    def rdkit(k, first):
        return list(MaxMinPicker().LazyBitVectorPick(objects, len(objects), k, first))

    forms = {"booleans": flags, "RDKit's objects": objects, "packed": mdp.PackedBits(packed)}
    for form, vectors in forms.items():
        race(f"1,000 of {form}", {"RDKit": lambda: rdkit(1000, [0])}, vectors, 1000, "tanimoto", 3)
    peer = {"RDKit": lambda: np.array(rdkit(2500, list(range(2000)))[2000:]) - 2000}
    race("500 more", peer, flags[2000:], 500, "tanimoto", 3, existing=flags[:2000])


def points():
    import fpsample

    rng = np.random.default_rng(0)
    centres = rng.normal(size=(300, 3)) * [30, 30, 1]
    clouds = {
        "the bunny": np.load(folder / "bunny.npy"),
        "200,000 uniform": rng.random((200_000, 3), np.float32),
        "200,000 clustered": np.float32(
            centres[rng.integers(300, size=200_000)] + rng.normal(size=(200_000, 3))
        ),
    }
    for name, cloud in clouds.items():
        peers = {
            f"fpsample, h = {h}": lambda h=h, cloud=cloud: fpsample.bucket_fps_kdline_sampling(
                cloud, 4096, h, 0
            )
            for h in (5, 6, 7, 8, 9, 10)
        }
        race(f"4,096 of {name}", peers, cloud, 4096)


def loop(unit_rows, k, row_of):
    nearest, picks = np.full(unit_rows.shape[0], -np.inf, unit_rows.dtype), [0]
    while len(picks) < k:
        np.maximum(nearest, unit_rows @ row_of(picks[-1]), out=nearest)
        picks.append(int(nearest.argmin()))
    return picks


def gaussian():
    vectors = np.random.default_rng(0).standard_normal((100_000, 384), np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def embeddings():
    vectors = gaussian()
    greedy(vectors[:100], 5, "cosine")
    picks, seconds = {}, {}
    jobs = {
        "mdp": lambda: greedy(vectors, 5000, "cosine"),
        "NumPy": lambda: loop(vectors, 5000, vectors.__getitem__),
    }
    for name, job in jobs.items():
        started = time.perf_counter()
        picks[name], seconds[name] = job(), time.perf_counter() - started
    values = [mdp.MaxMin.from_vectors(vectors, 5000, "cosine").value(own) for own in picks.values()]
    print(f"5,000 of 100,000: {seconds}; {seconds['NumPy'] / seconds['mdp']:.1f} times; {values}")


def texts():
    from sklearn.feature_extraction.text import TfidfVectorizer

    questions = pd.read_csv(folder / "banking77.csv")["text"]
    for name, options in ("words", {}), ("words and pairs", {"ngram_range": (1, 2)}):
        rows = TfidfVectorizer(**options).fit_transform(questions)

        def dense_row(pick, rows=rows):
            row, span = np.zeros(rows.shape[1]), slice(*rows.indptr[pick : pick + 2])
            row[rows.indices[span]] = rows.data[span]
            return row

        peer = {"a SciPy loop": lambda rows=rows, row_of=dense_row: loop(rows, 500, row_of)}
        race(f"500 by {name}", peer, rows, 500, "cosine")


def million():
    """Each is a real fingerprint with a quarter of its bytes from another."""
    packed, rng = hiv(), np.random.default_rng(0)
    many = packed[rng.integers(len(packed), size=10**6)]
    for start in range(0, len(many), 10_000):
        columns = rng.permutation(256)[:64]
        many[start : start + 10_000, columns] = packed[rng.integers(len(packed), size=10_000)][
            :, columns
        ]
    greedy(mdp.PackedBits(many[:100]), 5, "tanimoto")
    started = time.perf_counter()
    greedy(mdp.PackedBits(many), 10_000, "tanimoto")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"10,000 of a million: {time.perf_counter() - started:.1f} s, {peak:.2f} GB at the peak")


def kennard_stone():
    """Against astartes, with its matrix, by process time."""
    from astartes.samplers.interpolation import KennardStone

    def ours(rows, k, metric):
        problem = mdp.MaxMin.from_vectors(rows, k, metric)
        return mdp.solve(problem, "kennard-stone", order="diverse").selected

    def theirs(rows, k, metric):
        return KennardStone(rows, None, None, {"metric": metric}).get_sample_idxs(k)

    def on_the_processor(job, *arguments):
        started = time.process_time()
        picks = job(*arguments)
        return time.process_time() - started, picks

    rng, bunny = np.random.default_rng(0), np.load(folder / "bunny.npy")
    cases = {
        "8,000 of the bunny's points": (rng.permutation(bunny)[:8000], "euclidean"),
        "4,000 × 128 Gaussian": (rng.normal(size=(4000, 128)), "euclidean"),
        "the same by cosine": (rng.normal(size=(4000, 128)), "cosine"),
        "2,000 fingerprints": (np.unpackbits(hiv()[:2000], axis=1).view(bool), "jaccard"),
    }
    for name, (rows, metric) in cases.items():
        arguments = rows, len(rows) // 10, metric
        jobs = {job: partial(on_the_processor, job, *arguments) for job in (ours, theirs)}
        seconds, picks = in_turns(jobs, 1)
        print(
            f"A tenth of {name}: {seconds[ours]:.4f} s; astartes {seconds[theirs]:.3f} s,"
            f" {seconds[theirs] / seconds[ours]:.1f} times as long;"
            f" the same picks: {np.array_equal(picks[ours], picks[theirs])}",
            flush=True,
        )
    cloud = rng.random((10**6, 3))
    ours(cloud[:20_000], 5, "euclidean")
    seconds, _ = on_the_processor(ours, cloud, 1000, "euclidean")
    print(f"1,000 of a million points: {seconds:.2f} s")


def search():
    """What the default gains over greedy, and what its swaps cost."""
    cases = {
        "fingerprints": (mdp.PackedBits(hiv()), 1000, "tanimoto"),
        "the bunny": (np.load(folder / "bunny.npy"), 4096, "euclidean"),
        "200,000 points": (np.random.default_rng(0).random((200_000, 3)), 4096, "euclidean"),
        "100,000 × 384": (gaussian(), 5000, "cosine"),
    }
    for name, arguments in cases.items():
        problem = mdp.MaxMin.from_vectors(*arguments)
        start, found = mdp.solve(problem, "greedy"), mdp.solve(problem)
        extra = found.seconds - start.seconds
        print(
            f"{name}: {found.value:.6f}, {found.value / start.value - 1:+.2%}"
            f" in {extra:.1f} s more; a swap takes {extra / found.iterations * 1e6:.0f} µs"
        )


STUDIES = {
    study.__name__: study
    for study in (million, molecules, points, embeddings, texts, kennard_stone, search)
}
with threadpool_limits(1):
    for study in sys.argv[1:] or STUDIES:
        STUDIES[study]()
