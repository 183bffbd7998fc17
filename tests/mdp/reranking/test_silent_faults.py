"""Tables and options that could be misread without a word."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array

import mdp

pytestmark = pytest.mark.usefixtures("interpreted")
CANDIDATES = pd.DataFrame({"user": np.repeat(["u1", "u2"], 4), "item": list("abcd") * 2})
CANDIDATES["score"] = [4, 3, 2, 1] * 2
ITEMS = pd.DataFrame({"item": list("abcd"), "genre": "x", "brand": list("AABC"), "price": 1.0})


def lists_of(candidates=CANDIDATES, items=ITEMS, **options):
    lists = mdp.rerank(candidates, items, 2, **options)
    return lists.groupby("user")["item"].sum().to_dict()


def as_option(name, table):
    return {"slots": {1: table}} if name == "slots" else {name: table}


@pytest.mark.parametrize("name", ["exclude", "include", "existing", "slots"])
class TestTablesOfUsers:
    def test_users_that_match_none_are_refused(self, name):
        table = pd.DataFrame({"user": ["user_1", "user_2"], "item": ["a", "b"]})
        with pytest.raises(ValueError, match=r"no user of candidates is in .*'u1'.*'user_1'"):
            lists_of(**as_option(name, table))
        assert lists_of(**as_option(name, table[:0])) == {"u1": "ab", "u2": "ab"}

    def test_users_under_another_name_are_refused(self, name):
        for table in (
            pd.DataFrame({"account": ["U1"], "item": ["c"]}),
            pd.DataFrame({"account": ["u1"], "item": ["c"], "day": 7.0}),
            pd.Series(["c"], pd.Index(["u1"], name="account")),
        ):
            with pytest.raises(ValueError, match="'account' may name users"):
                lists_of(**as_option(name, table))

    def test_a_dict_or_a_series_is_by_user(self, name):
        table = pd.DataFrame({"user": ["u1", "u2"], "item": ["a", "c"]})
        expected = lists_of(**as_option(name, table))
        assert expected != lists_of()
        for given in {"u1": ["a"], "u2": "c"}, table.groupby("user")["item"].agg(list):
            assert lists_of(**as_option(name, given)) == expected


def test_other_columns_leave_a_table_for_everyone():
    table = ITEMS[:1].assign(reason="sold out")
    assert lists_of(exclude=table) == {"u1": "bc", "u2": "bc"}


def test_labels_under_an_unknown_name_are_pointed_out():
    items, rule = ITEMS.rename(columns={"genre": "topic_labels"}), mdp.Quota("brand", at_most=1)
    with pytest.warns(mdp.BlankItemsWarning, match="only relevance counts.*'topic_labels'"):
        assert lists_of(items=items, quotas=rule)["u1"] == "ac"
    assert lists_of(items=items, quotas=rule, diversity=0)["u1"] == "ac"
    assert lists_of(items=items.drop(columns="topic_labels"), quotas=rule)["u1"] == "ac"


def test_a_slots_item_must_be_in_some_table(folder, cli):
    CANDIDATES.to_csv("candidates.csv", index=False)
    ITEMS.to_csv("items.csv", index=False)
    code, out, messages = cli("rerank", "candidates.csv", "items.csv", "--slot", "1=typo")
    assert (code, out) == (1, "")
    assert "'typo' of slot 1 is in no table" in messages[0]
    with pytest.warns(mdp.BlankItemsWarning):
        assert lists_of(items=ITEMS[:3], slots={1: "d"})["u2"] == "da"


class TestSpacingAfterPage1:
    spacing = mdp.Spacing("brand")

    def test_the_last_of_each_users_items_counts(self):
        shown = pd.DataFrame({"user": ["u1", "u1", "u2", "u2"], "item": list("adda")})
        assert lists_of(existing=shown, spacing=self.spacing) == {"u1": "bc", "u2": "cb"}
        shown["rank"] = [2, 1, 2, 1]
        assert lists_of(existing=shown, spacing=self.spacing) == {"u1": "cb", "u2": "bc"}
        shown["rank"] = 1  # as two pages have
        assert lists_of(existing=shown, spacing=self.spacing) == {"u1": "bc", "u2": "cb"}

    def test_the_labels_may_be_the_candidates_own(self):
        own = CANDIDATES.assign(shelf=list("AABC" + "ABCA"))
        found = lists_of(own, existing=["a"], spacing=mdp.Spacing("shelf"))
        assert found == {"u1": "cb", "u2": "bc"}

    @pytest.mark.filterwarnings("ignore::mdp.BlankItemsWarning")
    @pytest.mark.parametrize("items", [None, ITEMS[["item", "genre"]]])
    def test_or_those_of_page_1_alone(self, items):
        own = CANDIDATES.merge(ITEMS)
        is_shown = own["item"] == "a"
        found = lists_of(own[~is_shown], items, existing=own[is_shown], spacing=self.spacing)
        assert found == {"u1": "cb", "u2": "cb"}


def test_a_slot_gives_way_for_the_user_who_has_seen_its_item():
    seen = pd.DataFrame({"user": ["u1"], "item": ["d"]})
    for name in "exclude", "existing":
        with pytest.warns(mdp.RelaxedWarning, match="1 list.*slot 1 is dropped"):
            found = lists_of(slots={1: "d"}, on_infeasible="relax", **{name: seen})
        assert found == {"u1": "ab", "u2": "da"}


@pytest.mark.parametrize("way", ["skip", "relax"])
def test_a_missing_price_affects_its_candidate_alone(way):
    own, budget = CANDIDATES.assign(cost=[None, *[1] * 7]), mdp.Budget("cost", at_most=9)
    with pytest.warns(UserWarning, match="1 candidate.* left out"):
        assert lists_of(own, quotas=budget, on_infeasible=way) == {"u1": "bc", "u2": "ab"}
    with warnings.catch_warnings(action="ignore"):
        assert lists_of(own, quotas=budget, include="a", on_infeasible=way) == {"u2": "ab"}
        own["cost"] = [None] * 4 + [1] * 4
        assert "u1" in mdp.rerank(own, ITEMS, quotas=budget, on_infeasible=way).attrs["infeasible"]


@pytest.mark.parametrize("stored", [np.array, csr_array])
def test_a_masked_item_may_lack_its_vector(stored):
    vectors = stored([[1, 0], [np.nan, 1], [0, 1], [1, 1]])
    assert mdp.diversify([4, -np.inf, 2, 1], 2, vectors=vectors).selected.tolist() == [0, 2]
    masked = CANDIDATES.replace({"score": {3: -np.inf}})
    assert lists_of(masked, ITEMS[["item"]], vectors=vectors)["u1"] == "ac"
    for call in (
        lambda: mdp.diversify([4, 3, 2, 1], 2, vectors=vectors),
        lambda: mdp.diversify([4, 3, 2, 1], 2, vectors=vectors, existing=[1]),
        lambda: lists_of(items=ITEMS[["item"]], vectors=vectors),
    ):
        with pytest.raises(ValueError, match="row 1 has a NaN"):
            call()


def test_a_misspelt_option_names_the_nearest(tmp_path):
    CANDIDATES.to_parquet(path := tmp_path / "candidates.parquet")
    for call in (
        lambda **option: mdp.diversify([2, 1], 1, **option),
        lambda **option: mdp.rerank(CANDIDATES, ITEMS, **option),
        lambda **option: mdp.rerank_file(path, ITEMS, tmp_path / "lists.csv", **option),
    ):
        with pytest.raises(ValueError, match="takes no diversty=; did you mean diversity="):
            call(diversty=0.3)


def test_candidates_without_users_are_one_list(folder, cli):
    hits, items = pd.read_csv("hits.csv"), pd.read_csv("hit-items.csv")
    hits.to_parquet("hits.parquet")
    for name in "hits.csv", "hits.parquet":
        out = cli("rerank", name, "hit-items.csv", "-k", 2)[1]
        assert out.splitlines() == ["id,rank,score", "k1,1,0.9", "k3,2,0.7"]
    for table in hits, pl.read_csv(Path("hits.csv")):
        lists = mdp.rerank(table, items, 2)
        assert (list(lists.columns), list(lists["id"])) == (["id", "rank", "score"], ["k1", "k3"])
    with pytest.raises(ValueError, match="no column 'user', but repeats an item"):
        mdp.rerank(pd.concat([hits, hits.assign(score=0)]), items, 2)
    with pytest.raises(ValueError, match="'shopper' could tell lists apart"):
        mdp.rerank(hits.assign(shopper=list("AAB")), items, 2)


def test_flags_are_read_by_their_names():
    flags = pd.get_dummies(list("aab"))
    for labels in flags, flags.to_dict("records"):
        assert mdp.diversify([3, 2, 1], 2, categories=labels).selected.tolist() == [0, 2]
        quota = mdp.Quota(labels, at_least={"b": 1})
        assert mdp.diversify([3, 2, 1], 1, quotas=quota).selected.tolist() == [2]
    with pytest.raises(ValueError, match="column 'id' has other numbers"):
        mdp.diversify([3, 2, 1], 2, categories=flags.assign(id=range(3)))
