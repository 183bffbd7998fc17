"""Farthest-point selection makes the textbook's picks, and drop-add keeps its books straight."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist

import mdp
from oracles import meets


def textbook(points, k, metric="euclidean", first=(), owned=None, barred=()):
    points = np.asarray(points, float)
    nearest = (
        np.full(len(points), np.inf) if owned is None else cdist(points, owned, metric).min(axis=1)
    )
    nearest[list(barred)], picks = -1, []
    while len(picks) < k:
        picks.append(first[len(picks)] if len(picks) < len(first) else int(nearest.argmax()))
        nearest = np.minimum(nearest, cdist(points, points[picks[-1:]], metric)[:, 0])
        nearest[picks[-1]] = -1
    return picks


def picks(problem):
    return mdp.solve(problem, "greedy", order="diverse").selected.tolist()


def cloud(kind, n, axes, rng):
    return {
        "normal": lambda: rng.normal(size=(n, axes)),
        "grid": lambda: rng.integers(7, size=(n, axes)).astype(float),
        "line": lambda: np.outer(rng.integers(n, size=n), np.ones(axes)) + 1e9,
        "outlier": lambda: np.vstack([rng.random((n - 1, axes)), np.full(axes, 1e12)]),
        "one point": lambda: np.ones((n, axes)),
    }[kind]()


KINDS = ["normal", "grid", "line", "outlier", "one point"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n", "axes"), [(300, 3), (5000, 1), (5000, 3), (3000, 40)])
def test_greedy_makes_the_textbooks_picks(kind, n, axes):
    points = cloud(kind, n, axes, np.random.default_rng(0))
    assert picks(mdp.MaxMin.from_vectors(points, 200)) == textbook(points, 200)


@pytest.mark.parametrize(("n", "axes"), [(300, 3), (5000, 2)])
def test_a_pinned_item_is_the_start_and_existing_items_come_before_it(n, axes):
    rng = np.random.default_rng(1)
    points, owned = rng.random((n, axes)), rng.random((50, axes))
    barred = textbook(points, 30, owned=owned)[::2]
    problem = mdp.MaxMin.from_vectors(points, 60, existing=owned, include=[7], exclude=barred)
    assert picks(problem) == textbook(points, 60, first=[7], owned=owned, barred=barred)


@pytest.mark.slow
def test_bits_and_a_matrix():
    flags = np.random.default_rng(2).random((400, 200)) < 0.1
    expected = textbook(flags, 80, "hamming")
    assert picks(mdp.MaxMin.from_vectors(flags, 80, "hamming")) == expected
    assert picks(mdp.MaxMin(pdist(flags, "hamming") - 1, 80)) == expected


def test_sparse_rows():
    rng = np.random.default_rng(2)
    rows = rng.normal(size=(400, 60)) * (rng.random((400, 60)) < 0.3)
    assert picks(mdp.MaxMin.from_vectors(csr_array(rows), 80, "cosine")) == textbook(
        rows, 80, "cosine"
    )


def test_greedy_keeps_to_quotas():
    rng = np.random.default_rng(3)
    quotas = [mdp.Quota(rng.integers(6, size=300).tolist(), 4, 5)]
    assert meets(
        picks(mdp.MaxMin.from_vectors(rng.random((300, 3)), 25, quotas=quotas)), quotas=quotas
    )


def check_search(points, k, seed, iterations):
    owned, rules = points[:2] + 0.5, {"include": [3], "exclude": [0, 5]}
    problem = mdp.MaxMin.from_vectors(points, k, existing=owned, **rules)
    start, found = (
        mdp.solve(problem, x, seed=seed, iterations=iterations) for x in ("greedy", "drop-add")
    )
    chosen = points[found.selected]
    assert meets(found.selected, **rules)
    assert found.value == pytest.approx(min(pdist(chosen).min(), cdist(chosen, owned).min()))
    # A running value that was too high would show as a fall at the end of the history.
    assert found.value >= max(start.value, *found._log[1][0][2][:, 2]) * (1 - 1e-12)
    return found.value / (start.value or 1)


@pytest.mark.usefixtures("interpreted")
class TestInPlainPython:
    @settings(max_examples=20)
    @given(st.sampled_from(KINDS), st.integers(8, 30), st.integers(2, 6), st.integers(0, 99))
    def test_drop_add_reports_true_values(self, kind, n, k, seed):
        check_search(cloud(kind, n, 2, np.random.default_rng(seed)), k, seed, 20)


@pytest.mark.slow
@pytest.mark.parametrize(("n", "axes"), [(1500, 3), (6000, 2), (3000, 30)])
def test_drop_add_improves_on_greedy(n, axes):
    assert check_search(np.random.default_rng(4).normal(size=(n, axes)), 300, 0, 5000) > 1.005


@pytest.mark.bounds
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [8, 64, 129, 2000, 4097])
def test_drop_add_with_every_index_checked(kind, n):
    for seed in range(5):
        check_search(
            cloud(kind, n, 1 + seed, np.random.default_rng(seed)),
            min(n - 2, 2 + 40 * seed),
            seed,
            500,
        )


def test_drop_add_names_what_it_does_not_take():
    with pytest.raises(ValueError, match="only MaxMin without quotas"):
        mdp.solve(mdp.MaxSum.from_vectors([1, 2, 3], 2), "drop-add")


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("options", [{}, {"include": [7]}, {"existing": [[0.5, 0.5]]}])
def test_greedys_value_bounds_the_covering_radius(options):
    points = np.random.default_rng(0).random((60, 2))
    result = mdp.solve(mdp.MaxMin.from_vectors(points, 6, **options), "greedy")
    centres = [*points[result.selected], *options.get("existing", [])]
    assert cdist(points, centres).min(axis=1).max() <= result.value
