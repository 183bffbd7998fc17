"""Thinning and covering by a radius beside the tools that people use, from the caller's array.

`hiv` needs rdkit, `banking` semhash and the file of `embed_banking.py`, and `bunny`
point-cloud-utils. Picks are checked without mdp. Peak memory is read as Linux reports it.
"""

import argparse
import json
import subprocess
import sys
from functools import partial, partialmethod
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from threadpoolctl import threadpool_limits

import mdp
from timing import data_folder, in_fresh_process, in_turns, peak_gigabytes, timed

folder = data_folder() / "selection"
SOLVERS = {"greedy": "greedy", "default": "auto"}

POISSON_DISK = """
import json, sys, time, numpy, point_cloud_utils
points, radius = numpy.load(sys.argv[1]), float(sys.argv[2])
for _ in range(2):
    started = time.perf_counter()
    picks = point_cloud_utils.downsample_point_cloud_poisson_disk(points, radius, random_seed=1)
    seconds = time.perf_counter() - started
print(json.dumps([seconds, picks.tolist()]))
"""


@timed
def ours(vectors, radius, metric, solver="auto", threads=1, kind=mdp.Thinning):
    given = mdp.PackedBits(vectors) if metric == "tanimoto" else vectors
    return mdp.solve(kind.from_vectors(given, radius, metric), solver, threads=threads).selected


def distance_blocks(items, picks, metric):
    """From all the items to a few picks at a time."""
    blocks = np.array_split(picks, len(picks) // 64 + 1)
    if metric == "cosine":
        items = np.float64(items) / np.linalg.norm(np.float64(items), axis=1, keepdims=True)
        for block in map(np.float64, blocks):
            yield 1 - items @ block.T / np.linalg.norm(block, axis=1)
    else:
        items = csr_array(np.unpackbits(items, axis=1)).astype(np.int16)
        sizes = np.int16(items.sum(axis=1))[:, None]
        for block in blocks:
            columns = np.ascontiguousarray(np.unpackbits(block, axis=1).T, np.int16)
            common = items @ columns
            union = sizes + columns.sum(axis=0, dtype=np.int16) - common
            yield (union - common) / np.maximum(union, 1)


def faults(vectors, picks, radius, metric, sample=None):
    """How many pairs of picks are closer than the radius, and how many items are beyond it."""
    rows = np.arange(len(vectors)) if sample is None else sample
    items, kept = vectors[rows], vectors[picks]
    if metric == "euclidean":
        count = partial(KDTree(kept).query_ball_point, items, return_length=True)
        closer, within = count(radius * (1 - 1e-12)), count(radius)
    else:
        closer, within = 0, 0
        for block in distance_blocks(items, kept, metric):
            closer += np.count_nonzero(block < radius, axis=1)
            within += np.count_nonzero(block <= radius, axis=1)
    others = closer[np.isin(rows, picks)] - 1
    return f"{np.ceil(others.sum() / 2):,.0f} close pairs, {np.sum(within == 0):,} uncovered"


def race(peers, vectors, radius, metric, repeats):
    """Ratios are to the quickest of the peers, whose picks are returned."""
    jobs = {name: partial(ours, vectors, radius, metric, own) for name, own in SOLVERS.items()}
    seconds, picks = in_turns(peers | jobs, repeats)
    peer = min(peers, key=seconds.get)
    for name, own in picks.items():
        print(
            f"{radius}, {name}: {len(own):,} kept ({len(own) / len(picks[peer]) - 1:+.1%})"
            f" in {seconds[name]:.3f} s ({seconds[peer] / seconds[name]:.1f} times as fast);",
            faults(vectors, own, radius, metric),
            flush=True,
        )
    return picks[peer]


def measure(make, radius, metric, solver, threads):
    vectors = make()
    with threadpool_limits(1):
        ours(vectors[:20_000], radius, metric, solver, threads)
        seconds, picks = ours(vectors, radius, metric, solver, threads)
        peak = peak_gigabytes()
        is_sampled = metric != "euclidean"
        sample = np.random.default_rng(0).permutation(len(vectors))[:2000] if is_sampled else None
        found = faults(vectors, picks, radius, metric, sample)
    return seconds, (
        f"{len(picks):,} of {len(vectors):,} kept in {seconds:.2f} s, {peak:.2f} GB at the"
        f" peak; {found}{' in a sample of 2,000' * is_sampled}"
    )


def with_peak(make, radius, metric, solver="default", threads=1):
    """The peak includes the input. Kernels are compiled here, and only loaded there."""
    ours(make()[:20_000], radius, metric, SOLVERS[solver], threads)
    seconds, report = in_fresh_process(measure, make, radius, metric, SOLVERS[solver], threads)
    print(f"{radius:.3g}, {metric}, {solver}×{threads} in a fresh process: {report}", flush=True)
    return seconds


def fingerprints():
    with np.load(folder / "hiv_fingerprints.npz") as stored:
        return next(array for array in stored.values() if array.ndim == 2)


def analogues(size):
    """Each is a real fingerprint with a random eighth of its bytes from another."""
    real, rng = fingerprints(), np.random.default_rng(0)
    many = real[rng.integers(len(real), size=size)]
    for block in np.array_split(many, 100):
        donors = real[rng.integers(len(real), size=len(block))]
        np.copyto(block, donors, where=rng.integers(8, size=block.shape, dtype=np.uint8) == 0)
    return many


def cube(size):
    return np.random.default_rng(0).random((size, 3), np.float32)


def hiv(options):
    """RDKit gets its own objects ready-made. It also drops an item at exactly the radius."""
    from rdkit import DataStructs
    from rdkit.SimDivFilters import LeaderPicker

    packed = fingerprints()
    objects = [
        DataStructs.CreateFromBitString((np.unpackbits(row) + 48).tobytes().decode())
        for row in packed
    ]

    @timed
    def leaders(radius):
        return list(LeaderPicker().LazyBitVectorPick(objects, len(objects), radius, numThreads=1))

    for radius in options.radii or (0.35, 0.65, 0.8):
        peers = {"RDKit": partial(leaders, radius)}
        theirs = race(peers, packed, radius, "tanimoto", options.repeats)
        if radius == 0.65:
            job = partial(ours, packed, radius, "tanimoto", kind=mdp.Covering)
            seconds, picks = (own[""] for own in in_turns({"": job}, options.repeats))
            print(
                f"{radius}, covering: {len(picks):,} picks ({len(picks) / len(theirs) - 1:+.1%})"
                f" in {seconds:.3f} s; {faults(packed, picks, radius, 'tanimoto')}"
            )
        if radius == 0.8:
            with_peak(fingerprints, radius, "tanimoto")


def banking(options):
    """Against semhash's default index, which is approximate, and its exact one."""
    from semhash import SemHash
    from usearch.index import Index

    # semhash has no setting for its index's threads.
    Index.add = partialmethod(Index.add, threads=1)
    Index.search = partialmethod(Index.search, threads=1)
    vectors = np.load(options.embeddings)[options.model]
    records = [str(row) for row in range(len(vectors))]

    @timed
    def semhash(radius, backend):
        index = SemHash.from_embeddings(vectors, records, model=None, ann_backend=backend)
        return [int(record) for record in index.self_deduplicate(1 - radius).selected]

    for radius in options.radii or (0.1,):
        peers = {f"semhash, {own}": partial(semhash, radius, own) for own in ("usearch", "basic")}
        race(peers, vectors, radius, "cosine", options.repeats)


def bunny(options):
    """The peer times its second call in a process of its own."""
    path = folder / "bunny.npy"

    def poisson_disk(radius):
        command = [options.python, "-c", POISSON_DISK, path, str(radius)]
        return json.loads(subprocess.check_output(command))

    for radius in options.radii or (0.003, 0.008):
        peers = {"point-cloud-utils": partial(poisson_disk, radius)}
        race(peers, np.load(path), radius, "euclidean", options.repeats)


def million(options):
    """One run of each. The points' radius gives each about 30 neighbours."""
    points, molecules = partial(cube, options.size), partial(analogues, options.size)
    for solver in options.solvers:
        with_peak(points, 2 / options.size ** (1 / 3), "euclidean", solver)
        one, two = (with_peak(molecules, 0.35, "tanimoto", solver, own) for own in (1, 2))
        print(f"Two threads are {one / two:.2f} times as fast as one")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (hiv, banking, bunny, million)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--repeats", type=int, default=3, help="of which the median counts")
    parser.add_argument("--radii", type=float, nargs="+", help="for hiv, banking or bunny")
    parser.add_argument("--embeddings", type=Path, help="the file of embed_banking.py")
    parser.add_argument("--model", default="all-MiniLM-L6-v2", help="a key of that file")
    parser.add_argument("--python", default=sys.executable, help="one with point-cloud-utils")
    parser.add_argument("--size", type=int, default=10**6, help="for million")
    parser.add_argument(
        "--solvers", nargs="+", choices=SOLVERS, default=list(SOLVERS), help="for million"
    )
    arguments = parser.parse_args()
    if "banking" in arguments.parts and not arguments.embeddings:
        parser.error("banking needs --embeddings")
    with threadpool_limits(1):
        for part in arguments.parts:
            parts[part](arguments)
