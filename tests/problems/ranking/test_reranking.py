import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import mdp
from cases import PAPER
from mdp.testing import check_problem, sample_problems

VECTORS = np.eye(3)[[0, 0, 1, 2]]
SCORES = np.array([1, 0.9, 0.8, 0.5])


def chosen(scores, k, **options):
    return mdp.diversify(scores, k, **options).selected.tolist()


@pytest.mark.slow
@pytest.mark.parametrize("problem", sample_problems(), ids=repr)
def test_built_in_problems_conform(problem):
    check_problem(problem)


def test_coverage_of_more_than_a_word_of_categories_conforms():
    categories = np.random.default_rng(0).integers(300, size=(10, 40)).tolist()
    check_problem(mdp.Reranking(np.arange(10), 4, categories=categories, diversity=0.9))


@pytest.mark.parametrize("relevance", ["rank", "score"])
@pytest.mark.parametrize("scores", [SCORES, SCORES * 100, SCORES - 5])
def test_a_duplicate_gives_way_whatever_the_scale_of_scores(scores, relevance):
    assert chosen(scores, 3, vectors=VECTORS, relevance=relevance) == [0, 2, 3]


def test_the_result_is_in_rank_order():
    assert chosen([0.5, 0.4, 0.9, 0.7], 3, vectors=VECTORS) == [2, 3, 0]


def test_equal_scores_keep_their_order():
    assert chosen([1, 2, 2, 2], 2, categories=list("aaaa")) == [1, 2]


@pytest.mark.parametrize(
    ("relevance", "mean"), [("rank", (1 + 1 / 3) / 2), ("score", 0.5), ("raw", 6.0)]
)
def test_the_value_follows_its_definition(relevance, mean):
    options = {"diversity": 0.25, "relevance": relevance, "n_categories": 10}
    problem = mdp.Reranking([10, 4, 2], 2, categories=["a|b", "a", "b|c"], **options)
    assert problem.value([2, 0]) == pytest.approx(0.75 * mean + 0.25 * 3 / 10)


def test_with_vectors_diversity_is_the_mean_cosine_distance():
    vectors = np.random.default_rng(1).normal(size=(12, 5))
    best = max(
        np.mean([1 - i / 12 for i in s]) / 2 + pdist(vectors[list(s)], "cosine").mean() / 2
        for s in combinations(range(12), 4)
    )
    assert mdp.diversify(-np.arange(12), 4, vectors=vectors, **PAPER).value == pytest.approx(best)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("scale", [1e-200, 1e-3, 1e200])
def test_rescaling_the_vectors_changes_nothing(metric, scale):
    vectors = np.random.default_rng(2).normal(size=(30, 4))
    plain, scaled = (
        mdp.diversify(-np.arange(30), 5, vectors=v, metric=metric)
        for v in (vectors, vectors * scale)
    )
    assert scaled.selected.tolist() == plain.selected.tolist()
    assert scaled.value == pytest.approx(plain.value)


@pytest.mark.parametrize(
    ("scores", "k", "expected"),
    [
        ([1, 3, 2], 5, [1, 2, 0]),
        ([1, 3, 2], 1, [1]),
        ([7], 1, [0]),
        ([], 3, []),
        ([-np.inf], 1, []),
    ],
)
def test_short_lists(scores, k, expected):
    assert chosen(scores, k, categories=["a"] * len(scores)) == expected


def test_minus_infinity_masks_an_item():
    problem = mdp.Reranking([3, -np.inf, 2, 1], 2, categories=["a", "b|c|d", "a", "a"])
    assert mdp.solve(problem).selected.tolist() == [0, 2]
    assert problem.value([0, 1]) == -np.inf


@pytest.mark.parametrize(
    "categories",
    [
        [{"a"}, {"a"}, {"b", "c"}],
        ["a", " a", "b | c"],
        [[1], (1, 1), np.array([2, 3])],
        pd.Series(["a", "a", "b|c"], index=[7, 8, 9]),
        np.array([[1, 0, 0], [1, 0, 0], [0, 1, 1]]),
    ],
)
def test_spellings_of_categories(categories):
    result = mdp.diversify([3, 2, 1], 2, categories=categories, **PAPER)
    assert (result.selected.tolist(), result.value) == ([0, 2], pytest.approx(5 / 6))


@pytest.mark.parametrize("blank", [None, np.nan, pd.NA, "", set(), "(no genres listed)", "unknown"])
def test_an_item_without_category_is_eligible_and_adds_nothing(blank):
    with pytest.warns(mdp.BlankItemsWarning, match="1 item"):
        result = mdp.diversify([3, 2, 1], 2, categories=[blank, "a", "a"], **PAPER)
    assert (result.selected.tolist(), result.value) == ([0, 1], pytest.approx(5 / 12 + 1 / 2))


def test_a_zero_vector_adds_no_diversity():
    with pytest.warns(mdp.BlankItemsWarning, match="1 item"):
        assert chosen([3, 2, 1], 2, vectors=[[1, 0], [0, 0], [0, 1]]) == [0, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must be"),
        ({"k": 2.5}, "k must be"),
        ({"diversity": 1.1}, "diversity must be"),
        ({"diversity": np.nan}, "diversity must be"),
        ({"scores": [1, np.nan, 2, 3]}, "row 1 is nan"),
        ({"scores": [1, 2, np.inf, 3]}, "row 2 is inf"),
        ({"scores": list("abcd")}, "real numbers"),
        ({"vectors": VECTORS * [[1], [1], [1], [np.nan]]}, "row 3"),
        ({"vectors": VECTORS[:3]}, "4 items, but vectors has 3"),
        ({"vectors": None}, "categories or vectors"),
        ({"measure": "coverage"}, "needs categories"),
        ({"measure": "cover"}, "unknown measure 'cover'; choose from coverage"),
        ({"relevance": "ranks"}, "unknown relevance"),
        ({"categories": list("abcd"), "n_categories": 3}, "n_categories is 3"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        mdp.Reranking(**{"scores": SCORES, "k": 2, "vectors": VECTORS, **options})


def test_a_misspelt_parameter_is_an_error():
    with pytest.raises(ValueError, match="diversty"):
        mdp.diversify(SCORES, 2, vectors=VECTORS, diversty=0.1)


@pytest.mark.slow
def test_problems_solvers_and_results_pickle():
    for problem in sample_problems()[:3]:
        result = mdp.solve(problem, mdp.Tabu(tenure=3))
        problem.value(result.selected)
        copies = pickle.loads(pickle.dumps((problem, mdp.Tabu(tenure=3), result)))
        assert mdp.solve(*copies[:2]).value == copies[2].history[-1].value == result.value
