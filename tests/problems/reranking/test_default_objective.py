"""The default objective depends on neither the depth of a list nor the rest of the catalogue."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import mdp
from cases import CATEGORY_MEASURES, PAPER, VECTOR_MEASURES
from oracles import default_diversity, default_relevance


def items_for(measure, n, seed=0):
    rng = np.random.default_rng(seed)
    if measure in VECTOR_MEASURES:
        return {"vectors": rng.normal(1, 1, (n, 8)) * rng.random((n, 8)) ** 3}
    labels = [set(rng.integers(5 + item // 2, size=3).tolist()) for item in range(n)]
    return {"categories": labels, "history": labels[:9] if measure == "calibration" else None}


@pytest.mark.usefixtures("interpreted")
class TestDefinition:
    @pytest.mark.parametrize("measure", ["coverage", "herfindahl", *VECTOR_MEASURES])
    def test_values_equal_the_manuals_formula(self, measure):
        given = items_for(measure, 30)
        problem = mdp.Reranking(-np.arange(30), 4, measure=measure, **given)
        for subset in [0, 1, 2, 3], [0, 5, 17, 29], [2, 3, 8, 11]:
            variety = default_diversity(measure, next(iter(given.values())), subset)
            expected = (default_relevance(subset, 4) + variety) / 2
            assert problem.value(subset) == pytest.approx(expected)

    @pytest.mark.parametrize("measure", [*CATEGORY_MEASURES, *VECTOR_MEASURES])
    def test_a_deeper_list_changes_no_value(self, measure):
        deep = items_for(measure, 200)
        shallow = {name: own if own is None else own[:20] for name, own in deep.items()}
        values = [
            mdp.Reranking(-np.arange(n), 4, measure=measure, **given).value([0, 3, 9, 19])
            for n, given in ((20, shallow), (200, deep))
        ]
        assert values[0] == pytest.approx(values[1])

    @pytest.mark.parametrize("metric", ["cosine", "euclidean"])
    @pytest.mark.parametrize("noise", [0, 1e-4])
    def test_a_top_of_duplicates_gives_way_to_the_next_items(self, metric, noise):
        vectors = np.eye(40)[[0] * 6 + list(range(1, 35))]
        vectors += noise * np.random.default_rng(0).random(vectors.shape)
        found = mdp.diversify(-np.arange(40), 3, vectors=vectors, metric=metric)
        assert {0, 6} < set(found.selected) <= set(range(8))

    @pytest.mark.parametrize("metric", ["cosine", "euclidean"])
    @pytest.mark.parametrize("noise", [0, 1e-3])
    def test_copies_in_the_top_are_replaced(self, metric, noise):
        rng = np.random.default_rng(0)
        vectors = rng.normal(size=(20, 16)).repeat(3, axis=0) + noise * rng.normal(size=(60, 16))
        found = mdp.diversify(-np.arange(60), 10, vectors=vectors, metric=metric)
        assert found.selected[0] == 0
        assert len(set(found.selected // 3)) == 10

    def test_a_pair_of_copies_costs_what_the_manual_says(self):
        vectors = np.eye(5)[[0, 0, 1, 2, 3]]
        problem = mdp.Reranking(-np.arange(5), 3, vectors=vectors, diversity=1)
        assert problem.value([0, 1, 2]) == pytest.approx(2 * 0.75 / 3 - 3 / 3)

    def test_an_item_without_a_direction_is_no_copy(self):
        vectors = np.vstack([np.zeros(30), np.eye(30)[[0, *range(30)]]])
        with pytest.warns(mdp.BlankItemsWarning):
            found = mdp.diversify(-np.arange(32), 5, vectors=vectors)
        assert found.selected.tolist() == [0, 1, 3, 4, 5]

    def test_a_copy_of_an_existing_item_is_replaced(self):
        vectors = np.eye(20)[[0, 1, 0, *range(2, 20)]]
        found = mdp.diversify(-np.arange(21), 4, vectors=vectors, existing=[0])
        assert found.selected.tolist() == [1, 3, 4, 5]

    def test_page_2_does_not_open_with_a_copy_of_page_1(self):
        vectors, first_page = np.eye(20).repeat(2, axis=0), [0, 2, 4, 6, 8]
        found = mdp.diversify(-np.arange(40), 5, vectors=vectors, existing=first_page)
        assert found.selected.tolist() == [10, 12, 14, 16, 18]


@pytest.mark.parametrize("seed", range(10))
def test_coverage_is_proved_and_equals_brute_force(seed):
    labels = items_for("coverage", 14, seed)["categories"]
    best = max(
        default_relevance(own, 4) * 0.3 + default_diversity("coverage", labels, own) * 0.7
        for own in combinations(range(14), 4)
    )
    result = mdp.diversify(-np.arange(14), 4, categories=labels, diversity=0.7)
    assert (result.optimal, result.value) == (True, pytest.approx(best))


def test_ten_milks_do_not_stay_ten_milks_in_a_large_catalogue():
    items = pd.DataFrame(
        {"item": range(2400), "category": ["milk"] * 10 + [*map(str, range(2390))]}
    )
    candidates = pd.DataFrame({"user": 1, "item": range(100), "rank": range(100)})
    chosen = mdp.rerank(candidates, items)["item"]
    assert chosen[0] == 0
    assert (chosen < 10).sum() <= 5
    assert mdp.rerank(candidates, items, **PAPER)["item"].tolist() == list(range(10))
    alone = mdp.diversify(-np.arange(100), 10, categories=items["category"][:100])
    assert alone.selected.tolist() == chosen.tolist()


@pytest.mark.parametrize(
    ("metric", "message"), [("nonsense", "unknown metric"), ("euclidean", "is for vectors")]
)
def test_a_metric_without_vectors_is_refused(metric, message):
    with pytest.raises(ValueError, match=message):
        mdp.diversify([2, 1], 1, categories=["a", "b"], metric=metric)


@pytest.mark.filterwarnings("ignore::mdp.BlankItemsWarning")
def test_on_movielens_the_default_is_worth_shipping(data):
    ratings, items = mdp.load_dataset(data / "ml-latest-small")
    train, _, test = mdp.split_by_time(ratings)
    deep, changes = mdp.recommend(train, n=500), []
    for candidates in deep, deep.groupby("user").head(100):
        lists = mdp.rerank(candidates, items)
        before, after = (
            mdp.evaluate(own, test, items, k=10, metrics=["precision", "coverage"]).mean()
            for own in (candidates, lists)
        )
        changes.append(after / before - 1)
        assert changes[-1]["precision"] > -0.15
        assert changes[-1]["coverage"] > 0.1
        assert lists["item"][::10].tolist() == deep["item"][::500].tolist()
    assert changes[0].tolist() == pytest.approx(changes[1].tolist(), abs=0.02)
