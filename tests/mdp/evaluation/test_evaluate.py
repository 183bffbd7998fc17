import json

import ir_measures
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

import mdp
from mdp.synthetic import recommendations

ITEMS = pd.DataFrame({"item": list("pqrst"), "categories": ["a|b", "b", "c", "d", "a|e"]})
LISTS = pd.DataFrame({"user": [1, 1, 1, 2], "item": list("rqps"), "rank": [3, 2, 1, 1]})
TEST = pd.DataFrame({"user": 1, "item": list("qrt"), "rating": [4, 1, 5]})
TRAIN = pd.DataFrame({"user": [1, 1, 3, 3, 4], "item": list("stqsq"), "rating": [3, 5, 1, 1, 1]})


def test_a_worked_example():
    per_user = mdp.evaluate(LISTS, TEST, ITEMS, train=TRAIN)
    second = 1 / np.log2(3)
    assert per_user.loc[1].to_dict() == pytest.approx(
        {
            "precision": 2 / 3,
            "relevant_precision": 1 / 3,
            "recall": 2 / 3,
            "ndcg": (second + 0.5) / (1 + second + 0.5),
            "alpha_ndcg": (second + 0.5) / (2 + second + 0.5),
            "coverage": 3 / 5,
            "relevant_coverage": 1 / 5,
            "test_coverage": 3 / 4,
            "relevant_test_coverage": 2 / 3,
            "intra_list_distance": (0.5 + 1 + 1) / 3,
            "novelty": np.log2([3, 1.5, 3]).mean(),
            "serendipity": 1 / 3,
        }
    )
    assert np.isnan(per_user.loc[2, "precision"])
    assert per_user.loc[2, "coverage"] == 1 / 5


def test_ranking_metrics_agree_with_trec_tools():
    lists, items = recommendations(users=40, items=60, length=20)
    rng = np.random.default_rng(0)
    test = pd.DataFrame(
        rng.integers([40, 60], size=(500, 2)), columns=["user", "item"]
    ).drop_duplicates()
    ours = mdp.evaluate(lists.sample(frac=1, random_state=0), test, items, k=10)
    # ndeval gives a tie in its ideal list to the last name, and we to the first row.
    run = [
        ir_measures.ScoredDoc(str(u), str(999 - i), s) for u, i, s in lists.itertuples(index=False)
    ]
    topics = test.merge(items.assign(topic=items["categories"].str.split("|")).explode("topic"))
    qrels = [
        ir_measures.Qrel(str(x.user), str(999 - x.item), 1, x.topic) for x in topics.itertuples()
    ]
    names = {
        ir_measures.P @ 10: "precision",
        ir_measures.R @ 10: "recall",
        ir_measures.nDCG @ 10: "ndcg",
        ir_measures.alpha_nDCG @ 10: "alpha_ndcg",
    }
    theirs = list(ir_measures.iter_calc(names, qrels, run))
    assert len(theirs) == 160
    for user, measure, value in theirs:
        assert ours.loc[int(user), names[measure]] == pytest.approx(value)


def test_intra_list_distance_from_vectors():
    vectors = np.random.default_rng(0).normal(size=(5, 4))
    distances = mdp.evaluate(LISTS, TEST, ITEMS[["item"]], vectors=vectors)["intra_list_distance"]
    assert distances.tolist() == pytest.approx([pdist(vectors[:3], "cosine").mean(), 0])


def test_items_outside_the_catalogue_can_be_hits_but_cover_nothing():
    lists = pd.DataFrame({"user": 1, "item": ["p", "new", "newer"]})
    with pytest.warns(mdp.BlankItemsWarning, match="2 listed item"):
        row = mdp.evaluate(lists, pd.concat([lists[1:2]] * 2), ITEMS).loc[1]
    assert (row["precision"], row["recall"], row["coverage"]) == (1 / 3, 1, 2 / 5)
    assert mdp.exposure(lists, ITEMS[:1])["catalogue_coverage"] == 1


@pytest.mark.parametrize(("shown", "gini"), [([7] * 50, 0.999), (range(1000), 0)])
def test_gini_counts_items_never_shown(shown, gini):
    lists = pd.DataFrame({"user": range(len(shown)), "item": shown})
    assert mdp.exposure(lists, pd.DataFrame({"item": range(1000)}))["gini"] == pytest.approx(gini)


def test_the_paired_test_sees_what_the_chi_square_misses():
    rng = np.random.default_rng(0)
    before = pd.DataFrame({"m": rng.random(300)})
    after = before + rng.normal(0.005, 0.01, (300, 1))
    row = mdp.before_after(before, after[::-1]).loc["m"]
    assert (row["low"], row["high"]) == pytest.approx(
        stats.ttest_rel(after["m"], before["m"]).confidence_interval()
    )
    assert row["wilcoxon_p"] < 1e-6 < 0.5 < row["chi_square_p"]
    assert mdp.before_after(before, before).loc["m", "wilcoxon_p"] == 1
    with pytest.raises(ValueError, match="one side only"):
        mdp.before_after(before, after[1:])


@pytest.mark.parametrize(
    ("lists", "options", "message"),
    [
        (LISTS.assign(item="p"), {}, "user 1 has item 'p' twice"),
        (LISTS.assign(user=list("aaab")), {}, "no user of test is in lists"),
        (LISTS, {"metrics": ["novelty"]}, "give train"),
        (LISTS, {"metrics": ["map"]}, "unknown metric"),
        (LISTS[:0], {}, "no rows"),
    ],
)
def test_bad_input_is_named(lists, options, message):
    with pytest.raises(ValueError, match=message):
        mdp.evaluate(lists, TEST, ITEMS, **options)


def test_the_command_compares_files_of_mixed_kinds(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LISTS.to_parquet("after.parquet")
    LISTS.assign(rank=-LISTS["rank"]).to_csv("before.csv", index=False)
    TEST.to_csv("test.csv", sep=";", index=False)
    ITEMS.to_csv("items.csv", index=False)
    files = "after.parquet", "test.csv", "items.csv"
    code, out, _ = cli(
        "evaluate", *files, "--before", "before.csv", "-k", 2, "--json", "-o", "users.csv"
    )
    metrics = json.loads(out)["metrics"]
    assert (code, metrics["precision"]["before"], metrics["precision"]["after"]) == (0, 1, 0.5)
    assert metrics["catalogue_coverage"]["after"] == 0.6
    assert pd.read_csv("users.csv")["user"].tolist() == [1, 2]
    assert "Top 3 of 2 users, 1 with test items" in cli("evaluate", *files)[1]
