"""The measures over embeddings and calibration, and the greedy rules that go with them."""

import numpy as np
import pytest
import pyversity
from scipy.stats import entropy

import mdp
from cases import VECTOR_MEASURES
from oracles import textbook_dpp, textbook_mmr, vector_diversity

F = {"scores": [1, 0.9, 0.8, 0.5], "vectors": np.eye(3)[[0, 0, 1, 2]]}


def embeddings(seed, n=90, dimension=48):
    rng = np.random.default_rng(seed)
    return rng.normal(0.5, 1, (n, dimension)), rng.random(n)


def picks(vectors, scores, k, **options):
    return mdp.diversify(scores, k, vectors=vectors, order="diverse", **options).selected.tolist()


@pytest.mark.parametrize("measure", VECTOR_MEASURES)
def test_values_equal_their_definitions_and_the_default_is_no_worse_than_greedy(measure):
    for seed in range(5):
        vectors, scores = embeddings(seed, 41)
        problem = mdp.Reranking(scores, 9, vectors=vectors, measure=measure, relevance="raw")
        found = mdp.solve(problem)
        expected = scores[found.selected].mean() + vector_diversity(
            measure, vectors, found.selected
        )
        assert found.value == pytest.approx(expected / 2)
        assert found.value >= mdp.solve(problem, "greedy").value - 1e-12


@pytest.mark.parametrize("diversity", [0.1, 0.5, 1])
def test_mmr_and_greedy_dpp_make_the_textbook_picks(diversity):
    for seed in range(10):
        vectors, scores = embeddings(seed)
        options = {"diversity": diversity, "relevance": "raw"}
        mmr = picks(vectors, scores, 25, solver="mmr", **options)
        assert mmr == textbook_mmr(vectors, scores, 25, diversity)
        dpp = picks(vectors, scores, 25, solver="greedy", measure="log-det", **options)
        assert dpp == textbook_dpp(vectors, scores, 25, diversity)


def test_mmr_and_greedy_dpp_agree_with_pyversity():
    vectors, scores = embeddings(0)
    vectors = np.abs(vectors)  # since pyversity counts negative cosines as 0
    mmr = picks(vectors, scores, 10, solver="mmr", relevance="raw")
    assert mmr == pyversity.mmr(vectors, scores, 10).indices.tolist()
    standard = (scores - scores.mean()) / scores.std()
    dpp = picks(vectors, standard, 10, solver="greedy", measure="dpp", relevance="raw")
    assert dpp == pyversity.dpp(vectors, scores, 10).indices.tolist()


@pytest.mark.usefixtures("interpreted")
class TestSmallCases:
    @pytest.mark.parametrize("measure", VECTOR_MEASURES)
    @pytest.mark.parametrize("solver", ["auto", "greedy", "mmr"])
    def test_a_duplicate_gives_way(self, measure, solver):
        options = {**F, "measure": measure, "solver": solver}
        assert mdp.diversify(k=3, **options).selected.tolist() == [0, 2, 3]
        assert mdp.diversify(k=2, diversity=0, **options).selected.tolist() == [0, 1]

    @pytest.mark.parametrize("measure", VECTOR_MEASURES)
    @pytest.mark.parametrize("solver", ["auto", "mmr"])
    def test_a_zero_vector_adds_no_diversity(self, measure, solver):
        vectors = [[1, 0], [0, 0], [0, 1]]
        with pytest.warns(mdp.BlankItemsWarning, match="1 item"):
            assert picks(vectors, [3, 2, 1], 2, measure=measure, solver=solver) == [0, 2]

    @pytest.mark.parametrize("solver", ["greedy", "auto"])
    def test_beyond_the_rank_dpp_fills_by_relevance(self, solver):
        angles = np.array([0, 0.1, 0.2, 0.3, 0.4, 0.5, 1.6])
        vectors = np.column_stack([np.cos(angles), np.sin(angles)])
        assert picks(vectors, -angles, 4, measure="log-det", solver=solver) == [0, 6, 1, 2]

    @pytest.mark.parametrize("measure", ["coverage", "herfindahl"])
    def test_mmr_on_categories_is_mmr_on_their_indicators(self, measure):
        rng = np.random.default_rng(0)
        flags, scores = np.eye(8)[rng.integers(8, size=(25, 3))].max(axis=1), rng.random(25)
        options = {"solver": "mmr", "relevance": "raw", "order": "diverse", "measure": measure}
        found = mdp.diversify(scores, 6, categories=flags, **options)
        assert found.selected.tolist() == textbook_mmr(flags, scores, 6, 0.5)

    def test_calibration_is_one_minus_stecks_divergence(self):
        genres, history = ["a", "a|b", "c", "a"], ["a", "a|b", "b|z", None]
        problem = mdp.Reranking([4, 3, 2, 1], 2, categories=genres, history=history, diversity=1)
        taste, shown = np.array([1.5, 1, 0, 0.5]) / 3, np.array([0.25, 0.25, 0.5, 0])
        assert problem.value([1, 2]) == pytest.approx(
            1 - entropy(taste, 0.99 * shown + 0.01 * taste)
        )

    def test_a_calibrated_list_has_the_tastes_proportions(self):
        genres, taste = ["romance"] * 10 + ["action"] * 10, {"romance": 70, "action": 30}
        found = mdp.diversify(-np.arange(20), 10, categories=genres, history=taste, diversity=0.99)
        assert found.selected.tolist() == [*range(7), 10, 11, 12]

    def test_more_than_k_items_have_no_value(self):
        with pytest.raises(ValueError, match="at most k=2 items"):
            mdp.Reranking(k=2, measure="log-det", **F).value([0, 1, 2])

    def test_a_diverse_order_is_the_same_items_with_better_prefixes(self):
        options = {
            "scores": -np.arange(30),
            "k": 4,
            "categories": ["a", "a", "b", "c"] + ["a"] * 26,
        }
        assert mdp.diversify(**options).selected.tolist() == [0, 1, 2, 3]
        assert mdp.diversify(**options, order="diverse").selected.tolist() == [0, 2, 3, 1]
        points = mdp.MaxMin.from_vectors([0, 1, 5, 9], 4)
        assert mdp.solve(points, order="diverse").selected.tolist() == [0, 3, 2, 1]

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"measure": "log-det", "metric": "euclidean"}, "defined on cosines"),
            ({"measure": "calibration", "categories": list("abcd")}, "needs history"),
            ({"history": ["a"]}, "history needs categories"),
            ({"order": "best"}, "unknown order 'best'"),
        ],
    )
    def test_errors_name_the_cause(self, options, message):
        with pytest.raises(ValueError, match=message):
            mdp.diversify(k=2, **F, **options)


def test_the_default_for_max_min_comes_close_to_a_long_search():
    problems = [
        mdp.Reranking(-np.arange(200), 15, vectors=embeddings(x, 200)[0], measure="max-min")
        for x in range(5)
    ]
    greedy, default, long = (
        np.mean([mdp.solve(problem, solver).value for problem in problems])
        for solver in ("greedy", "auto", "tabu")
    )
    assert long - default < (long - greedy) / 4


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("dimension", [4, 12])
def test_the_default_searchs_log_det_ceilings_are_tight_or_safe(dimension):
    rng = np.random.default_rng(0)
    problem = mdp.Reranking(
        -np.arange(15), 5, vectors=rng.normal(0.5, 1, (15, dimension)), measure="log-det"
    )
    state, subset = problem.rough_state(), problem.subset()
    state.begin(subset, 0)
    subset.clear(state)
    for item in 0, 3, 4, 8, 14:
        subset.add(state, item)
    for _ in range(12):
        for entering in subset.others():
            best = max(state.swap_gain(subset, leaving, entering) for leaving in subset.chosen())
            slack = state.swap_ceiling(subset, entering) - best
            assert -1e-9 <= slack < (1e-4 if dimension > 5 else np.inf)
        subset.swap(state, rng.choice(subset.chosen()), rng.choice(subset.others()))
