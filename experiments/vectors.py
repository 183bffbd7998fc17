"""Many vectors: our result in 1 s beside an outside solver's in 10 s (see peers.py), and memory."""

import argparse
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import mdp
from peers import Trial, outside

CASES = [  # n, dimension, k, kind
    (1000, 2, 50, "uniform"),
    (5000, 32, 100, "clustered"),
    (20_000, 8, 200, "uniform"),
    (50_000, 128, 50, "clustered"),
    (200_000, 16, 100, "normal"),
    (200_000, 64, 100, "clustered"),
]


def generate(n, dimension, kind):
    rng = np.random.default_rng(n)
    draw = rng.random if kind == "uniform" else rng.standard_normal
    vectors = draw((n, dimension), np.float32)
    if kind == "clustered":
        vectors += 2 * rng.standard_normal((30, dimension), np.float32)[rng.integers(30, size=n)]
    return vectors


def against(peer, scratch):
    for n, dimension, k, kind in CASES:
        np.save(file := Path(scratch, "vectors.npy"), vectors := generate(n, dimension, kind))
        for objective in mdp.MaxSum, mdp.MaxMin:
            mdp.solve(objective.from_vectors(vectors, k), seconds=0)  # compiles
            started = time.perf_counter()
            problem = objective.from_vectors(vectors, k)
            setup = time.perf_counter() - started
            result = mdp.solve(problem, seconds=1 - setup)
            print(
                f"{n} × {dimension} {kind}, k={k}, {objective.__name__}: {result.value:.8g}", end=""
            )
            if peer:
                seconds, value = peer(Trial(problem, 10, 0, file=file))
                # Both sides sum in float64, in different orders.
                matches = [step for step in result.history if step.value >= value * (1 - 1e-12)]
                when = f"after {setup + matches[0].seconds:.3f} s" if matches else "never"
                print(
                    f"; peer {value:.8g} in {seconds:.1f} s; ratio {result.value / value:.5f}",
                    end="",
                )
                print(f"; matched {when}", end="")
            print(flush=True)


def million():
    vectors = generate(1_000_000, 64, "normal")
    for objective in mdp.MaxSum, mdp.MaxMin:
        mdp.solve(objective.from_vectors(vectors, 100), seconds=0)
        tracemalloc.start()  # it sees all arrays, since compiled code allocates none
        result = mdp.solve(objective.from_vectors(vectors, 100))
        share = 1 + tracemalloc.get_traced_memory()[1] / vectors.nbytes
        tracemalloc.stop()
        print(
            f"1,000,000 × 64, {objective.__name__}: {result.seconds:.1f} s, {share:.2f} × the input"
        )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--peer", help="an outside solver's command; {file} is an npy file")
command = parser.parse_args().peer
with tempfile.TemporaryDirectory() as folder:
    against(command and outside(command), folder)
million()
