"""The concave bound and the clustering against brute force, on problems that are too small for
the solver to choose them by itself."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.spatial.distance import cdist, pdist, squareform

import mdp
from mdp_solvers.exact import max_min, max_sum
from mdp_solvers.exact.max_min import clusters, points
from mdp_solvers.exact.max_sum import concave
from oracles import meets

SHAPES = {
    "scattered": lambda rng, n: rng.normal(size=(n, rng.integers(1, 5))),
    "duplicates": lambda rng, n: rng.normal(size=(5, 2))[rng.integers(0, 5, n)],
    "collinear": lambda rng, n: rng.integers(0, 20, (n, 1)) * np.array([0.1, 0.7]),
    "grid": lambda rng, n: rng.permutation(np.indices((4, 4)).reshape(2, -1).T)[:n] * 1.0,
    "circle": lambda rng, n: np.exp(2j * np.pi * np.arange(n)[:, None] / n).view(float),
    "offset": lambda rng, n: rng.random((n, 2)) + 1e12,
    "outlier": lambda rng, n: rng.random((n, 2)) * np.where(np.arange(n), 1, 1e15)[:, None],
    "clumps": lambda rng, n: rng.integers(0, 2, (n, 2)) + rng.random((n, 2)) * 1e-7,
    "extreme": lambda rng, n: rng.random((n, 3)) * 2.0 ** rng.choice([-400, 400]),
}


@pytest.fixture(scope="class")
def unaided():
    """Nothing is tiny, and no heuristic gives the proof a good subset."""
    with pytest.MonkeyPatch.context() as patch:
        for module in max_min, max_sum:
            patch.setattr(module, "is_tiny", lambda problem: False)
        for kind in mdp.MaxSum, mdp.MaxMin:
            patch.setattr(kind, "default_moves", 0)
        patch.setattr(points, "_SPREADER_TURN", 0)
        yield


def any_constraints(rng, n, k):
    groups = rng.integers(0, 3, n)
    groups[:3] = range(3)
    return [
        {},
        {},
        {"exclude": [0]},
        {"include": [1], "exclude": [0, 2]},
        {"include": [1, 3]},
        {"quotas": [mdp.Quota(groups, at_most=(k + 1) // 2)]},
        {"quotas": [mdp.Quota(groups, at_least={0: 1, 1: 1})], "include": [1]},
    ][rng.integers(7)]


def optimum(kind, distances, k, constraints, to_existing=None):
    subsets = [s for s in combinations(range(len(distances)), k) if meets(list(s), **constraints)]
    if not subsets:
        return None
    subsets, (first, second) = np.array(subsets), np.triu_indices(k, 1)
    terms = distances[subsets[:, first], subsets[:, second]]
    if to_existing is not None:
        terms = np.hstack([terms, to_existing[subsets].reshape(len(subsets), -1)])
    return (terms.sum(axis=1) if kind is mdp.MaxSum else terms.min(axis=1)).max()


def check(problem, best, constraints, seed):
    proved = mdp.solve(problem, "exact", iterations=10**7)
    assert (proved.optimal, proved.value) == (True, pytest.approx(best, rel=1e-12, abs=0))
    assert meets(proved.selected.tolist(), **constraints)
    cut = mdp.solve(problem, "exact", iterations=seed % (proved.iterations + 1))
    assert best - 1e-12 * abs(best) <= cut.bound < np.inf


def check_points(kind, shape, seed, otherwise=None):
    rng = np.random.default_rng(seed)
    n, k = int(rng.integers(8, 14)), int(rng.integers(2, 7))
    vectors, constraints = SHAPES[shape](rng, n), any_constraints(rng, n, k) or otherwise or {}
    existing = (vectors[-1] + vectors[1 : 1 + seed % 3]) / 2
    best = optimum(kind, squareform(pdist(vectors)), k, constraints, cdist(vectors, existing))
    if best is not None:
        problem = kind.from_vectors(vectors, k, existing=existing, **constraints)
        check(problem, best, constraints, seed)


def check_nearly_negative_type(seed, otherwise=None):
    """Euclidean distances that are rounded, disturbed, or all raised by a huge amount."""
    rng = np.random.default_rng(seed)
    n, k = int(rng.integers(8, 14)), int(rng.integers(2, 7))
    exact = pdist(SHAPES[rng.choice(list(SHAPES)[:-1])](rng, n))
    noise = rng.random(len(exact)) * exact.mean() * 10.0 ** rng.integers(-12, 1)
    distances = [exact.round(), exact + noise, exact**2.3, exact + noise + 1e9][seed % 4]
    constraints = any_constraints(rng, n, k) or otherwise or {}
    best = optimum(mdp.MaxSum, squareform(distances), k, constraints)
    if best is not None:
        check(mdp.MaxSum(distances, k, **constraints), best, constraints, seed)


@pytest.mark.usefixtures("interpreted", "unaided")
class TestInPlainPython:
    @pytest.mark.parametrize("kind", [mdp.MaxSum, mdp.MaxMin])
    @pytest.mark.parametrize("shape", SHAPES)
    @settings(max_examples=12)
    @given(seed=st.integers(0, 9999))
    def test_points(self, kind, shape, seed):
        check_points(kind, shape, seed)

    @given(st.integers(0, 9999))
    def test_matrices_that_are_nearly_of_negative_type(self, seed):
        check_nearly_negative_type(seed)

    @pytest.mark.parametrize("kind", [mdp.MaxSum, mdp.MaxMin])
    @pytest.mark.parametrize(("existing", "best"), [(None, 0), ([2], 3)])
    def test_a_single_item_under_constraints(self, kind, existing, best):
        problem = kind.from_vectors([0, 1, 5, 9], 1, existing=existing, exclude=[3])
        result = mdp.solve(problem, "exact", iterations=100)
        assert (result.optimal, result.value) == (True, best)

    @pytest.mark.parametrize("metric", ["cosine", "manhattan", "jaccard", "tanimoto", "hamming"])
    def test_the_concave_bound_under_other_metrics(self, metric):
        for seed in range(4):
            vectors = np.random.default_rng(seed).integers(-1, 3, (12, 5)) * 1.0
            problem = mdp.MaxSum.from_vectors(vectors, 4, metric)
            check(problem, optimum(mdp.MaxSum, problem.distances.dense(), 4, {}), {}, seed)

    @pytest.mark.parametrize(
        ("kind", "module", "limit"),
        [(mdp.MaxSum, concave, "_MOST_IN_CORE"), (mdp.MaxMin, clusters, "_MOST_CLUSTERS")],
    )
    def test_bounds_hold_without_room_for_a_proof(self, kind, module, limit, monkeypatch):
        monkeypatch.setattr(module, limit, 3)
        for seed in range(5):
            vectors = SHAPES["circle"](None, 9 + seed)
            result = mdp.solve(kind.from_vectors(vectors, 4), "exact", iterations=300)
            best = optimum(kind, squareform(pdist(vectors)), 4, {})
            assert best - 1e-9 <= result.bound < np.inf


@pytest.mark.usefixtures("interpreted")
class TestTheDefaultSolver:
    @pytest.mark.parametrize("constraints", [{}, {"include": [0], "exclude": [1, 2]}])
    def test_it_bounds_max_sum_on_vectors(self, constraints, monkeypatch):
        monkeypatch.setattr("mdp_solvers.auto.is_tiny", lambda problem: False)
        vectors = SHAPES["circle"](None, 15) * [2, 1]
        found = mdp.solve(mdp.MaxSum.from_vectors(vectors, 7, **constraints), iterations=5)
        best = optimum(mdp.MaxSum, squareform(pdist(vectors)), 7, constraints)
        assert found.solver == "memetic"
        assert best - 1e-9 <= found.bound < 1.03 * best

    def test_it_proves_max_min_on_points(self):
        result = mdp.solve(mdp.MaxMin.from_vectors(np.indices((15, 15)).reshape(2, -1).T, 5))
        assert (result.optimal, result.value) == (True, pytest.approx(7 * np.sqrt(2)))


@pytest.mark.bounds
@pytest.mark.usefixtures("unaided")
class TestCompiledWithEveryIndexChecked:
    """All cases have constraints, and all points existing ones, so that few versions compile."""

    @pytest.mark.parametrize("kind", [mdp.MaxSum, mdp.MaxMin])
    def test_points(self, kind):
        for shape in SHAPES:
            for seed in range(1, 300, 3):
                check_points(kind, shape, seed, otherwise={"exclude": [0]})

    def test_matrices_that_are_nearly_of_negative_type(self):
        for seed in range(500):
            check_nearly_negative_type(seed, otherwise={"exclude": [0]})
