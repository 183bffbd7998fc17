import numpy as np
import pandas as pd
import pytest

import mdp
from cases import PAPER
from mdp.synthetic import recommendations
from oracles import coverage_optimum, coverage_value

ITEMS = pd.DataFrame({"item": ["007", "07", "7", "x"], "categories": ["a", "a", "b", "c"]})


def table(items, **columns):
    return pd.DataFrame({"user": 1, "item": items, "score": -np.arange(len(items)), **columns})


@pytest.fixture(scope="module")
def ragged():
    candidates, items = recommendations(users=60, items=300, length=40)
    rng = np.random.default_rng(0)
    keep = rng.random(len(candidates)) < rng.random(60)[candidates["user"]]
    return candidates[keep].sample(frac=1, random_state=0), items


@pytest.mark.parametrize("solver", ["auto", "tabu", "tdi-pso"])
def test_each_interleaved_user_gets_what_it_would_alone(ragged, solver):
    candidates, items = ragged
    lists = mdp.rerank(candidates, items, 5, solver=solver, seed=3, threads=2)
    assert lists["user"].unique().tolist() == candidates["user"].unique().tolist()
    for user, own in candidates.groupby("user"):
        options = {"categories": items["categories"][own["item"]]}
        alone = mdp.diversify(own["score"], 5, solver=solver, seed=3, **options).selected
        found = lists[lists["user"] == user]
        assert found["item"].tolist() == own["item"].iloc[alone].tolist()
        assert found["rank"].tolist() == list(range(1, len(alone) + 1))


def test_vectors_in_a_batch_equal_single_lists(ragged):
    candidates, items = ragged
    vectors = np.random.default_rng(0).normal(size=(300, 8))
    lists = mdp.rerank(candidates, items[["item"]], 5, vectors=vectors)
    for user, own in candidates.groupby("user"):
        alone = mdp.diversify(own["score"], 5, vectors=vectors[own["item"]]).selected
        assert lists["item"][lists["user"] == user].tolist() == own["item"].iloc[alone].tolist()


def test_threads_change_nothing(ragged):
    one, many = (mdp.rerank(*ragged, solver="tabu", threads=threads) for threads in (1, 7))
    pd.testing.assert_frame_equal(one, many)


@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_ids_and_other_columns_come_back_as_given(dtype):
    candidates = table(["007", "07", "7"], note=list("pqr")).astype({"item": dtype, "user": dtype})
    expected = candidates.iloc[[0, 2]].reset_index(drop=True)
    expected.insert(2, "rank", [1, 2])
    pd.testing.assert_frame_equal(mdp.rerank(candidates, ITEMS, 2), expected)


def test_ranks_stand_in_for_scores():
    candidates = pd.DataFrame({"user": 1, "item": ["7", "07", "007"], "rank": [3, 2, 1]})
    lists = mdp.rerank(candidates, ITEMS, 2)
    assert lists[["item", "rank", "original_rank"]].values.tolist() == [["007", 1, 1], ["7", 2, 3]]


def test_other_column_names():
    candidates = table(["007", "07", "7"]).set_axis(["account", "movieId", "p"], axis=1)
    items = ITEMS.set_axis(["Movie ID", "genres"], axis=1).set_index("Movie ID")
    lists = mdp.rerank(candidates, items, 2, columns={"user": "account", "score": "p"})
    assert lists["movieId"].tolist() == ["007", "7"]


def test_an_item_on_several_rows_has_all_their_categories():
    items = pd.DataFrame({"item": [1, 2, 3, 3], "categories": [["a"], ["b"], ["b"], ["c"]]})
    assert mdp.rerank(table([1, 2, 3]), items, 2)["item"].tolist() == [1, 3]


def test_repeated_and_masked_candidates_are_left_out():
    candidates = table(
        ["7", "7", "x", "07", "07"], score=[1, 5, -np.inf, 2, -np.inf], user=[1] * 4 + [2]
    )
    assert mdp.rerank(candidates, ITEMS)[["item", "score"]].values.tolist() == [["7", 5], ["07", 2]]


def test_unknown_items_stay_eligible_with_one_warning():
    with pytest.warns(mdp.BlankItemsWarning, match="2 item") as warnings:
        lists = mdp.rerank(table(["new", "newer", "new", "7"]), ITEMS, 3)
    assert (lists["item"].tolist(), len(warnings)) == (["new", "newer", "7"], 1)


def test_no_candidates_give_no_lists():
    assert mdp.rerank(table(["7"])[:0], ITEMS).shape == (0, 4)


@pytest.mark.parametrize(
    ("candidates", "options", "message"),
    [
        (table([8, 9]), {}, r"int64, such as \[8, 9\].* str, such as \['007'"),
        (table(["7", "x"], score=[1, np.nan], user="ann"), {}, "user 'ann' for item 'x' is nan"),
        (table(["7", "x"], score=["1", "high"]), {}, "item 'x': 'high' is not a number"),
        (table(["7", None]), {}, "no item in row 1"),
        (table(["7"]).drop(columns="score"), {}, "no column 'score' or 'rank'"),
        (table(["7"]), {"columns": {"usr": "user"}}, "unknown column role"),
        (table(["7"]).rename(columns={"score": "rank"}), {"relevance": "raw"}, "needs a score"),
        ([], {}, "must be a pandas DataFrame"),
    ],
)
def test_bad_tables_are_named(candidates, options, message):
    with pytest.raises(ValueError, match=message):
        mdp.rerank(candidates, ITEMS, **options)


@pytest.fixture(scope="module")
def movielens(data):
    folder = data / "ml-1m-userknn"
    candidates, items = (
        pd.read_parquet(folder / "candidates.parquet"),
        pd.read_csv(folder / "items.csv"),
    )
    candidates["position"] = candidates.groupby("user").cumcount()
    genres = items.set_index("item")["categories"].str.split("|").map(set)
    by_user = genres[candidates["item"]].to_numpy().reshape(-1, 100)

    def values(solver):
        lists = mdp.rerank(candidates, items, solver=solver, **PAPER)
        positions = lists["position"].to_numpy().reshape(-1, 10)
        return np.array(
            [coverage_value(*pair, 0.5, 18) for pair in zip(positions, by_user, strict=True)]
        )

    return values, by_user


def test_movielens_lists_are_optimal(movielens):
    values, by_user = movielens
    found = values("auto")
    assert found.mean() == pytest.approx(0.863758, abs=5e-7)
    assert found[::20] == pytest.approx([coverage_optimum(c, 10, 0.5, 18) for c in by_user[::20]])


def test_movielens_heuristics_reach_their_known_values(movielens):
    values, _ = movielens
    best = values("exact")
    assert values("greedy").mean() == pytest.approx(0.8525, abs=1e-4)
    assert values("tdi-pso").mean() == pytest.approx(0.827, abs=0.004)
    assert np.isclose(values("tabu"), best).mean() >= 0.99
    assert np.isclose(values("grasp"), best).mean() >= 0.95
