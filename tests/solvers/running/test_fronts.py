import json
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import mdp
from cases import PAPER
from mdp.synthetic import recommendations
from oracles import coverage_value


def true_front(points):
    points = {(round(x, 9), round(y, 9)) for x, y in points}
    beaten = {p for p in points for q in points if q != p and q[0] >= p[0] and q[1] >= p[1]}
    return sorted(points - beaten, reverse=True)


def points_of(front):
    return np.c_[front.relevance, front.diversity]


@pytest.mark.parametrize("solver", ["exact", "nsga2"])
@pytest.mark.parametrize("seed", range(6))
def test_coverage_fronts_equal_brute_force(solver, seed):
    rng = np.random.default_rng(seed)
    categories = [set(rng.integers(12, size=1 + item // 3).tolist()) for item in range(12)]
    front = mdp.pareto(
        mdp.Reranking(-np.arange(12), 3, categories=categories, relevance="rank", n_categories=12),
        solver,
    )

    def point(subset):
        return [coverage_value(subset, categories, diversity, 12) for diversity in (0, 1)]

    assert points_of(front) == pytest.approx(
        np.array(true_front(map(point, combinations(range(12), 3))))
    )
    assert points_of(front) == pytest.approx(np.array([point(row) for row in front.selected]))
    assert all(len(set(row)) == 3 for row in front.selected)
    assert front.optimal == (solver == "exact")


def test_a_point_that_no_lambda_reaches_and_the_ways_to_pick():
    categories = ["a", "a", "a", "a|b", "a|b|c|d|e", "a"]
    front = mdp.pareto(mdp.Reranking(-np.arange(6), 1, categories=categories, **PAPER), "exact")
    assert front.selected.tolist() == [[0], [3], [4]]
    assert front.hypervolume == pytest.approx(1 * 0.2 + 0.5 * 0.2 + 0.6 / 3)
    assert [front.most_diverse(loss)[0] for loss in (0, 0.5, 0.9)] == [0, 3, 4]
    bent = mdp.pareto(mdp.Reranking(-np.arange(6), 1, categories=["a", "a|b|c", *"aaa", "a|b|c|d"]))
    assert bent.knee().tolist() == [1]


def test_a_front_over_vectors_in_input_positions():
    vectors = np.random.default_rng(0).normal(size=(9, 4))
    problem = mdp.Reranking(np.arange(9), 3, vectors=vectors, diversity=0, **PAPER)
    every = [
        (np.mean(s) / 9 + 1 / 9, pdist(vectors[list(s)], "cosine").mean())
        for s in combinations(range(9), 3)
    ]
    front = mdp.pareto(problem)
    assert points_of(front) == pytest.approx(np.array(true_front(every)))
    assert front.selected[0].tolist() == [8, 7, 6]
    with pytest.raises(ValueError, match="use nsga2"):
        mdp.pareto(problem, "exact")


def test_a_list_no_longer_than_k_is_its_own_front():
    front = mdp.pareto(mdp.Reranking([1, 2], 5, categories=["a", "b"]), iterations=3)
    assert front.selected.tolist() == [[1, 0]]


def test_the_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    candidates, items = recommendations(users=2, items=100, length=20)
    candidates.to_csv("c.csv", index=False)
    items.to_csv("i.csv", index=False)
    assert "--user" in cli("pareto", "c.csv", "i.csv")[2][0]
    options = (
        "--user",
        1,
        "-k",
        3,
        "--solver",
        "exact",
        "--max-loss",
        0,
        "--plot",
        "f.png",
        "--json",
    )
    first = json.loads(cli("pareto", "c.csv", "i.csv", *options)[1])["front"][0]
    assert (first["picked"], first["items"]) == (
        True,
        candidates["item"][20:23].astype(str).tolist(),
    )
    assert (tmp_path / "f.png").read_bytes().startswith(b"\x89PNG")
