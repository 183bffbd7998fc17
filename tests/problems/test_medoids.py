from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import mdp
from mdp.testing import check_problem
from mdp_problems.medoids import problem as medoids, service

SOLVERS = "auto", "grasp", "tabu", "annealing", "vns", "memetic"


def cost(points, picks, weights=None, metric="euclidean"):
    return np.average(cdist(points, picks, metric).min(axis=1), weights=weights)


def blobs(n, width, count=12):
    rng = np.random.default_rng(0)
    labels = np.arange(n) % count
    return 10 * rng.normal(size=(count, width))[labels] + rng.normal(size=(n, width)), labels


@pytest.mark.usefixtures("interpreted")
class TestSmallCases:
    @pytest.mark.parametrize("solver", SOLVERS)
    def test_the_optimum_with_weights_existing_items_and_a_quota(self, solver):
        rng = np.random.default_rng(1)
        points, owned, weights = rng.random((8, 2)), rng.random((1, 2)), rng.random(8)
        rules = {"quotas": mdp.Quota(np.arange(8) % 3, at_most=1), "exclude": [5]}
        problem = mdp.Medoids.from_vectors(points, 3, weights=weights, existing=owned, **rules)
        subsets = [
            x for x in combinations(range(8), 3) if len({i % 3 for i in x}) == 3 and 5 not in x
        ]
        best = min(cost(points, [*points[list(x)], *owned], weights) for x in subsets)
        result = mdp.solve(problem, solver, iterations=500, target=best + 1e-12)
        assert result.value == pytest.approx(best)
        assert tuple(result.selected) in subsets

    @pytest.mark.parametrize("solver", ["sweep", "genetic", "tdi-pso"])
    def test_the_other_general_solvers(self, solver):
        problem = mdp.Medoids.from_vectors([0, 1, 2, 7, 8, 9], 2)
        assert mdp.solve(problem, solver, iterations=20).selected.tolist() == [1, 4]

    def test_negative_distances_are_refused(self):
        with pytest.raises(ValueError, match="negative"):
            mdp.Medoids([1, -1, 1], 1)

    @pytest.mark.parametrize("k", [1, 3, 7])
    def test_gains_agree_with_values(self, k):
        rng = np.random.default_rng(k)
        check_problem(mdp.Medoids(rng.integers(9, size=21), k, rng.integers(3, size=7) + 0.0))

    def test_greedy_is_the_plain_one(self):
        points, picks = blobs(120, 2)[0], []
        for _ in range(4):
            picks.append(min(range(120), key=lambda x: cost(points, points[[*picks, x]])))
        result = mdp.solve(mdp.Medoids.from_vectors(points, 4), "greedy", order="diverse")
        assert result.selected.tolist() == picks

    def test_the_diverse_order_starts_with_the_pick_that_stands_for_most(self):
        problem = mdp.Medoids.from_vectors([0, 9, 10, 11, 10], 2)
        assert mdp.solve(problem, "sweep", iterations=9, order="diverse").selected[1] == 0

    @pytest.mark.parametrize(
        ("weights", "cause"), [([0, 0], "all 0"), ([1], "shape"), ([1, -1], "row 1")]
    )
    def test_bad_weights(self, weights, cause):
        with pytest.raises(ValueError, match=cause):
            mdp.Medoids([1], 1, weights)


@pytest.mark.parametrize(("width", "metric"), [(3, "euclidean"), (20, "euclidean"), (20, "cosine")])
@pytest.mark.parametrize("entries", [None, 40_000], ids=["all items", "samples"])
def test_without_a_matrix_each_blob_gets_nearly_its_medoid(width, metric, entries, monkeypatch):
    if entries:
        monkeypatch.setattr(service, "_FEWEST_ENTRIES", entries)
    points, labels = blobs(2400, width)
    problem = mdp.Medoids.from_vectors(points, 12, metric)
    result = mdp.solve(problem, threads=2)
    own = [points[labels == label] for label in range(12)]
    centres = [x[cdist(x, x, metric).sum(axis=1).argmin()] for x in own]
    assert problem.service.servers.size < (1.3 * 48_000 if entries else 2400**2 / 4)
    assert result.value == pytest.approx(
        cost(points, points[result.selected], metric=metric), 1e-12
    )
    assert result.value <= (1.05 if entries else 1.001) * cost(points, centres, metric=metric)
    assert [step.value for step in result.history] == [result.value]
    alone = mdp.solve(mdp.Medoids.from_vectors(points, 12, metric))
    assert alone.selected.tolist() == result.selected.tolist()


def test_the_result_is_no_worse_than_a_start_that_the_lists_cannot_see(monkeypatch):
    monkeypatch.setattr(medoids, "_MOST_EXACT", 10)
    monkeypatch.setattr(service, "_FEWEST_ENTRIES", 1000)
    points = blobs(600, 3)[0]
    best = [cdist(points, points).sum(axis=1).argmin()]
    result = mdp.solve(mdp.Medoids.from_vectors(points, 1), initial=best)
    assert result.selected.tolist() == best


@pytest.mark.parametrize("width", [3, 20])
@pytest.mark.parametrize("spread", [0, 1e-4])
def test_a_crowd_of_near_copies_is_not_left_without_a_pick(width, spread):
    rng = np.random.default_rng(0)
    crowds = 100 * rng.normal(size=(4, width)).repeat(300, axis=0)
    points = np.vstack([crowds + spread * rng.normal(size=crowds.shape), blobs(1200, width)[0]])
    picks = mdp.solve(mdp.Medoids.from_vectors(points, 100)).selected
    assert cdist(crowds, points[picks]).min(axis=1).max() < 0.01


@pytest.mark.usefixtures("interpreted")
def test_rows_with_no_column_in_common_do_not_stand_for_each_other():
    rows = [[np.nan, 0], [0, np.nan], [1, np.nan], [2, np.nan], [np.nan, np.nan]]
    with pytest.warns(mdp.BlankItemsWarning):
        problems = (
            mdp.Medoids.from_vectors(rows, 1, "gower"),
            mdp.Covering.from_vectors(rows, 0.5, "gower"),
        )
    assert [mdp.solve(x, "greedy").selected.tolist() for x in problems] == [[2], [0, 2]]


def test_a_tight_crowd_gets_few_picks_beside_a_loose_one():
    rng = np.random.default_rng(0)
    points = np.vstack([0.01 * rng.normal(size=(1000, 3)), 10 + rng.normal(size=(500, 3))])
    distances, nearest = cdist(points, points), np.full(1500, 99.0)
    for _ in range(150):  # plain greedy
        options = np.minimum(nearest, distances)
        nearest = options[options.sum(axis=1).argmin()]
    assert mdp.solve(mdp.Medoids.from_vectors(points, 150)).value < nearest.mean()
