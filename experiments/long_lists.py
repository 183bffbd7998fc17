"""The default's spread beside MMR's at the same mean score, on 100,000 scored embeddings.

Spread is the mean cosine distance from a pick to its nearest other pick. The argument is the file
of `embed_banking.py`, whose rows are drawn at random and blurred.
"""

import argparse
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

import mdp
from timing import timed

ITEMS, BLUR, SMALL = 100_000, 0.3, 100
# In λ ÷ (1 − λ): MMR's first setting against the default's, and the step to its next.
FIRST, STEP = 1.7, 1.3


class Outcome(NamedTuple):
    score: float
    spread: float
    seconds: float


def blurred(embeddings, rng):
    vectors = embeddings[rng.integers(len(embeddings), size=ITEMS)].astype(np.float32)
    vectors += BLUR * vectors.std(axis=0) * rng.standard_normal(vectors.shape, np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def outcome(scores, vectors, k, solver, odds):
    job = partial(mdp.diversify, scores, k, vectors=vectors, diversity=odds / (1 + odds))
    runs = [timed(job)(solver=solver) for _ in range(2 if k <= SMALL else 1)]
    picks = runs[0][1].selected
    cosines = vectors[picks] @ vectors[picks].T
    np.fill_diagonal(cosines, -1)
    return Outcome(scores[picks].mean(), 1 - cosines.max(axis=1).mean(), min(x for x, _ in runs))


def at_score(mmr, score, odds):
    """MMR's outcome at a mean score, between the two of its settings that lie around that."""
    last = mmr(odds)
    step = STEP if last.score > score else 1 / STEP
    for _ in range(20):
        if last.score == score:
            break
        odds *= step
        last, before = mmr(odds), last
        if (last.score - score) * (before.score - score) < 0:
            ends = np.array(sorted([before, last]))
            return Outcome(*(np.interp(score, ends[:, 0], column) for column in ends.T))
    return last


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("embeddings", type=Path)
    parser.add_argument("--model", default="e5-small-v2", help="the default was tuned on the other")
    parser.add_argument("--k", type=int, nargs="+", default=[10, 30, 100, 1000, 5000])
    parser.add_argument("--diversity", type=float, default=0.5)
    parser.add_argument("--query", action="store_true", help="score by a query, not at random")
    options, rng = parser.parse_args(), np.random.default_rng(1)
    vectors = blurred(np.load(options.embeddings)[options.model], rng)
    scores = (vectors @ vectors[0]).astype(float) if options.query else rng.random(ITEMS)
    odds = options.diversity / (1 - options.diversity)
    for k in options.k:
        for solver in "auto", "mmr":
            mdp.diversify(scores[: k + 1], min(k, SMALL), vectors=vectors[: k + 1], solver=solver)
        own = outcome(scores, vectors, k, "auto", odds)
        mmr = at_score(partial(outcome, scores, vectors, k, "mmr"), own.score, FIRST * odds)
        print(
            f"k = {k:,}, mean score {own.score:.5f}: default {own.spread:.4f} in"
            f" {own.seconds:.3f} s, mmr {mmr.spread:.4f} in {mmr.seconds:.3f} s;"
            f" {own.spread / mmr.spread - 1:+.1%}, {own.seconds / mmr.seconds:.1f} times as long",
            flush=True,
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
