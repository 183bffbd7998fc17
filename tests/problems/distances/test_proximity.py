import numpy as np
import pytest
from scipy.sparse import random_array
from scipy.spatial.distance import cdist

import mdp
from mdp_problems.distances import proximity
from mdp_problems.distances.vectors import Vectors


def clustered(rng, n, width, spread):
    return rng.normal(size=(20, width))[rng.integers(20, size=n)] + spread * rng.normal(
        size=(n, width)
    )


def bits(rng, n):
    """From empty rows to ones with hundreds of bits, so that every size of counter is used."""
    families = rng.random((40, 400)) < np.geomspace(1e-4, 0.5, 40)[:, np.newaxis]
    return families[rng.integers(40, size=n)] & (rng.random((n, 400)) < 0.9)


def close_pairs(search):
    ones, others = map(np.concatenate, zip(*search.each_pair(threads=2), strict=True))
    return sorted(
        zip(np.minimum(ones, others).tolist(), np.maximum(ones, others).tolist(), strict=True)
    )


CASES = {
    "boxes": (lambda rng: rng.integers(30, size=(2200, 3)).astype(float), "euclidean", "BoxIndex"),
    "bits": (lambda rng: bits(rng, 2200), "jaccard", "BitIndex"),
    "differing bits": (lambda rng: bits(rng, 1100), "hamming", "BitIndex"),
    "embeddings": (lambda rng: clustered(rng, 1100, 150, 0.3), "cosine", "products"),
    "far from the origin": (
        lambda rng: 1e12 + clustered(rng, 600, 20, 0.1),
        "euclidean",
        "products",
    ),
    "sparse": (lambda rng: random_array((600, 40), density=0.3, rng=rng), "cosine", "products"),
    "few": (lambda rng: rng.random((300, 3)), "euclidean", "PlainIndex"),
}


@pytest.mark.parametrize("case", CASES)
def test_every_way_finds_the_pairs_that_scipy_does(case):
    make, metric, way = CASES[case]
    vectors = make(np.random.default_rng(0))
    dense = vectors.toarray() if case == "sparse" else vectors
    distances = np.triu(cdist(dense, dense, metric) + 1, 1) - 1
    levels = np.unique(distances[distances >= 0].round(9))
    for level in 0, len(levels) // 100:
        limit = levels[level : level + 2].mean()
        search = proximity.Proximity(Vectors.of(vectors, metric), len(dense), limit)
        assert ("products" if search.products else type(search.index).__name__) == way
        expected = np.argwhere((distances >= 0) & (distances <= limit))
        assert close_pairs(search) == list(map(tuple, expected.tolist()))


@pytest.mark.parametrize("case", ["boxes", "embeddings", "few"])
def test_the_nearest_pick_is_scipys(case):
    make, metric, _ = CASES[case]
    rng = np.random.default_rng(1)
    vectors = np.concatenate([make(rng), make(rng)])
    selected = rng.permutation(len(vectors))[:100]
    picks, distances = mdp.MaxMin.from_vectors(vectors, 2, metric).nearest(selected)
    expected = cdist(vectors, vectors[np.sort(selected)], metric)
    others = np.setdiff1d(np.arange(len(vectors)), selected)
    assert distances == pytest.approx(expected.min(axis=1), abs=1e-12)
    assert (picks[others] == np.sort(selected)[expected.argmin(axis=1)][others]).all()
    assert (picks[selected] == selected).all()


@pytest.mark.parametrize("kind", [mdp.Thinning, mdp.Covering])
def test_too_many_pairs_are_not_listed_and_the_radius_still_holds(kind, monkeypatch):
    monkeypatch.setattr(proximity, "MOST_PAIRS", 1000)
    points = np.random.default_rng(0).random((2500, 3))
    problem = kind.from_vectors(points, 0.2)
    selected = mdp.solve(problem, iterations=5000).selected
    assert problem.pairs is None
    distances = cdist(points, points[selected])
    assert distances.min(axis=1).max() <= 0.2
    assert kind is mdp.Covering or (distances[selected] < 0.2).sum() == len(selected)
