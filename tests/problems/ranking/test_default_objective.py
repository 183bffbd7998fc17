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
        assert problem.value([0, 1, 2]) == pytest.approx(2 * 0.75 / 3 - 4 / 3)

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


@pytest.mark.usefixtures("interpreted")
class TestTies:
    def test_equal_scores_leave_the_choice_to_diversity(self):
        labels = ["a"] * 50 + list("bcdefghijk") * 5
        for measure in "coverage", "herfindahl":
            found = mdp.diversify([1] * 100, 10, categories=labels, measure=measure)
            assert len({labels[item] for item in found.selected}) == 10

    @pytest.mark.parametrize("measure", VECTOR_MEASURES)
    def test_the_same_for_vectors(self, measure):
        directions = np.array([0] * 24 + [1, 2, 3] * 4)
        found = mdp.diversify([1] * 36, 4, vectors=np.eye(4)[directions], measure=measure)
        assert sorted(directions[found.selected]) == [0, 1, 2, 3]

    def test_a_tie_counts_as_its_first_position(self):
        problem = mdp.Reranking([9, 5, 5, 5, 1], 2, diversity=0)
        expected = [2, 0.5, 0.5, 0.5, 0]
        assert [2 * problem.value([item]) for item in range(5)] == pytest.approx(expected)

    def test_the_papers_relevance_keeps_the_input_order(self):
        problem = mdp.Reranking([5, 5, 5, 5], 1, diversity=0, relevance="rank")
        assert [problem.value([item]) for item in range(4)] == [1, 0.75, 0.5, 0.25]

    @pytest.mark.parametrize("solver", ["auto", "mmr"])
    @pytest.mark.parametrize("measure", VECTOR_MEASURES)
    def test_a_copy_of_the_best_item_is_not_kept_for_its_score(self, measure, solver):
        rows = [0, *range(12)]
        scores = -np.array(rows)
        found = mdp.diversify(scores, 4, vectors=np.eye(12)[rows], measure=measure, solver=solver)
        assert sorted(scores[found.selected]) == [-3, -2, -1, 0]

    def test_one_copy_of_the_best_hit_stays(self):
        hits = np.vstack([np.ones((2, 4)), 1 + 1.5 * np.eye(4)])
        assert (mdp.diversify(query=hits[0], vectors=hits, k=4).selected < 2).sum() == 1

    @pytest.mark.parametrize("solver", ["auto", "mmr"])
    @pytest.mark.parametrize("measure", [*VECTOR_MEASURES, "coverage + max-sum"])
    def test_no_copy_of_page_1_leads_page_2(self, measure, solver):
        rows = np.array([0, *range(29)])
        given = {"vectors": np.random.default_rng(0).normal(size=(29, 32))[rows], "existing": [0]}
        found = mdp.diversify(
            -np.arange(30), 10, categories=rows % 7, measure=measure, solver=solver, **given
        )
        assert 1 not in found.selected


@pytest.mark.usefixtures("interpreted")
class TestUnrelatedHits:
    @pytest.mark.parametrize("measure", VECTOR_MEASURES)
    @pytest.mark.parametrize("stray", [[-1, 0, 0], [0, 0, -1], [0.1, 0, -1]])
    @pytest.mark.parametrize("step", [0, 0.01])
    def test_they_are_not_promoted(self, measure, stray, step):
        hits = [[1, 0.2, 0], [1, -0.2 - step, 0], [1, 0, 0.2 + 2 * step], stray]
        found = mdp.diversify(query=[1, 0, 0], vectors=hits, k=3, measure=measure)
        assert found.selected.tolist() == [0, 1, 2]

    def test_not_even_over_copies(self):
        hits = [[1, 0.1]] * 3 + [[0, -1]]
        assert mdp.diversify(query=[1, 0], vectors=hits, k=3).selected.tolist() == [0, 1, 2]
        table = pd.DataFrame({"user": 1, "item": range(4)})
        assert mdp.rerank(table, k=3, vectors=hits, query=[1, 0])["item"].tolist() == [0, 1, 2]

    def test_they_still_fill_a_list(self):
        hits = [[1, 0.1], [1, 0.2], [-1, 0]]
        found = mdp.diversify(query=[1, 0], vectors=hits, k=2, exclude=[0])
        assert found.selected.tolist() == [1, 2]


@pytest.mark.usefixtures("interpreted")
class TestMaxMin:
    @pytest.mark.parametrize(("copies", "k"), [(2, 3), (4, 4), (3, 2)])
    @pytest.mark.parametrize("metric", ["cosine", "euclidean"])
    def test_page_2_has_new_directions(self, copies, k, metric):
        given = {"vectors": np.eye(8).repeat(copies, 0), "measure": "max-min", "metric": metric}
        scores = -np.arange(8 * copies)
        first = mdp.diversify(scores, k, **given).selected
        second = mdp.diversify(scores, k, existing=first, **given).selected
        assert sorted(np.append(first, second) // copies) == list(range(2 * k))

    @pytest.mark.parametrize("offset", [0, 1e-9])
    def test_lengths_are_scaled_by_the_existing_items_too(self, offset):
        vectors = [[0, 0], [3, 4], [3, 4 + offset]]
        given = {"vectors": vectors, "metric": "euclidean", "relevance": "rank"}
        assert mdp.diversify([3, 2, 1], 2, existing=[0], **given).value == pytest.approx(
            (0.75 + 2 / 3) / 2
        )

    def test_nothing_but_copies_has_no_diversity(self):
        given = {"vectors": [[3, 4]] * 3, "metric": "euclidean", "relevance": "rank"}
        assert mdp.diversify([3, 2, 1], 2, diversity=1, **given).value == pytest.approx(0)


def test_max_mins_default_is_never_below_greedy():
    rng = np.random.default_rng(0)
    for _ in range(1500):
        n = rng.choice([12, 40, 100, 250])
        problem = mdp.Reranking(
            rng.random(n),
            rng.integers(2, 11),
            vectors=rng.normal(rng.choice([0, 1]), 1, (n, rng.choice([3, 8, 32]))),
            measure="max-min",
            diversity=rng.choice([0.3, 0.5, 0.9]),
            relevance=str(rng.choice(["top", "rank", "score"])),
        )
        assert mdp.solve(problem).value >= mdp.solve(problem, "greedy").value - 1e-12


@pytest.mark.usefixtures("interpreted")
def test_a_later_page_stays_varied_once_all_categories_were_shown():
    found = mdp.diversify(-np.arange(7), 2, categories=list("abaaabb"), existing=[0, 1])
    assert found.selected.tolist() == [2, 5]


@pytest.mark.filterwarnings("ignore::mdp.BlankItemsWarning")
def test_max_sums_default_finds_a_pick_far_below_a_top_with_blank_items():
    vectors = np.zeros((100, 3))
    vectors[[0, 2, 12, 20]] = *np.eye(3), [-1, -1, 0]
    assert mdp.diversify(-np.arange(100), 3, vectors=vectors).selected.tolist() == [0, 2, 20]
