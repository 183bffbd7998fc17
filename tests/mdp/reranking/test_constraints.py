"""Constraints, histories and embeddings in a batch, from Python and from the command line."""

import numpy as np
import pandas as pd
import pytest

import mdp
from cases import PAPER
from mdp.synthetic import recommendations

CANDIDATES = pd.DataFrame(
    {"user": ["ann"] * 4 + ["bob"] * 2, "item": [1, 2, 3, 4, 1, 2], "score": [9.0, 8, 7, 6, 5, 4]}
)
ITEMS = pd.DataFrame(
    {"item": [1, 2, 3, 4], "categories": ["x", "y", "x", "y"], "Brand": ["A", "A", "B", None]}
)
ONE_A_BRAND = [mdp.Quota("brand", at_most=1)]


def lists_of(table):
    return table.groupby("user", sort=False)["item"].agg(list).to_dict()


def rerank(**options):
    return lists_of(mdp.rerank(CANDIDATES, ITEMS, 2, **options))


def test_each_user_gets_what_a_single_call_gives():
    candidates, items = recommendations(users=40, items=200, length=30)
    candidates = candidates.sample(frac=0.8, random_state=0)
    items["brand"] = np.arange(200) % 9
    pins = candidates.drop_duplicates("user")[::2]
    banned = sorted(set(range(0, 200, 7)) - set(pins["item"]))
    options = {"include": pins, "exclude": banned, "quotas": [mdp.Quota("brand", at_most=1)]}
    found = lists_of(mdp.rerank(candidates, items, 5, order="diverse", **options))
    for user, own in candidates.groupby("user"):
        alone = mdp.diversify(
            own["score"],
            5,
            categories=items["categories"][own["item"]],
            order="diverse",
            include=np.flatnonzero(own.index.isin(pins.index)),
            exclude=np.flatnonzero(own["item"].isin(banned)),
            quotas=[mdp.Quota(own["item"] % 9, at_most=1)],
        )
        assert found[user] == own["item"].iloc[alone.selected].tolist()


def test_an_infeasible_user_is_named_or_skipped():
    with pytest.raises(mdp.InfeasibleError, match=r"user 'bob': quota 'brand' \(at most 1\)"):
        rerank(quotas=ONE_A_BRAND)
    with pytest.warns(mdp.SkippedUsersWarning, match="1 user.* first 'bob'"):
        lists = mdp.rerank(CANDIDATES, ITEMS, 2, quotas=ONE_A_BRAND, on_infeasible="skip")
    assert lists_of(lists) == {"ann": [1, 4]}
    assert list(lists.attrs["infeasible"]) == ["bob"]


def test_exclusions_shorten_a_list_or_empty_it():
    assert rerank(exclude=[1]) == {"ann": [2, 3], "bob": [2]}
    assert rerank(exclude=CANDIDATES[4:]) == {"ann": [1, 2]}
    assert rerank(exclude=[1, 2, 3, 4]) == {}
    assert rerank(exclude=[]) == rerank()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"include": [4]}, "user 'bob': item 4 is to be included"),
        ({"exclude": ["one"]}, "ids given are int64.* those in exclude are str"),
        (
            {"exclude": pd.DataFrame({"user": [7], "item": [1]})},
            "no user of candidates is in exclude",
        ),
        ({"exclude": CANDIDATES.rename(columns={"user": "who"})}, "exclude has no column 'user'"),
        ({"quotas": [mdp.Quota("maker", 1)]}, "items has no column 'maker'"),
        ({"quotas": [mdp.Quota("brand", at_most={"c": 0})]}, "no item has the label 'c'"),
        ({"history": CANDIDATES.assign(user=1)}, "no user of candidates is in history"),
        ({"include": [1], "solver": "genetic"}, "genetic does not take constraints"),
    ],
)
def test_errors_name_the_cause(options, message):
    with pytest.raises(ValueError, match=message):
        rerank(**options)


@pytest.mark.usefixtures("interpreted")
class TestOtherMeasures:
    def test_each_user_is_calibrated_to_their_own_history(self):
        history = pd.DataFrame({"user": "ann", "item": [2, 1], "weight": [99, 1]})
        with pytest.warns(mdp.BlankItemsWarning, match="1 user.* no history"):
            assert rerank(history=history, **PAPER) == {"ann": [2, 4], "bob": [1, 2]}

    def test_vectors_from_an_array_a_column_or_without_items(self):
        vectors, expected = np.eye(3)[[2, 0, 0, 1, 1]], {"ann": [1, 3], "bob": [1, 2]}
        assert rerank(vectors=vectors[1:], measure="max-sum") == expected
        assert lists_of(mdp.rerank(CANDIDATES, k=2, vectors=vectors)) == expected
        items = ITEMS[["item"]].assign(embedding=list(vectors[1:]))
        assert lists_of(mdp.rerank(CANDIDATES, items, 2)) == expected

    @pytest.mark.parametrize(
        "arguments",
        [
            ["v.npy"],
            ["printed.csv"],
            ["i.csv", "--vectors", "wide.csv"],
            ["both.parquet", "--vectors", "e"],
        ],
    )
    def test_vectors_from_files(self, run, arguments):
        vectors = np.eye(3)[[2, 0, 0, 1, 1]]
        np.save("v.npy", vectors)
        ITEMS[["item"]].assign(vector=list(vectors[1:])).to_csv("printed.csv", index=False)
        pd.DataFrame(vectors, columns=list("xyz")).rename_axis("id")[::-1].to_csv("wide.csv")
        ITEMS.assign(e=list(vectors[1:])).to_parquet("both.parquet")
        assert run("--measure", "log-det", items=arguments)["ann"] == [1, 3]


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CANDIDATES.to_csv("c.csv", index=False)
    CANDIDATES.to_parquet("c.parquet")
    ITEMS.to_csv("i.csv", index=False)

    def lists(*options, candidates="c.csv", items=("i.csv",)):
        code, _, messages = cli("rerank", candidates, *items, "-k", 2, "-o", "o.csv", *options)
        return messages[0] if code else lists_of(pd.read_csv("o.csv"))

    return lists


@pytest.mark.parametrize("candidates", ["c.csv", "c.parquet"])
def test_constraints_on_the_command_line(run, candidates):
    assert "user 'bob': quota 'brand'" in run("--at-most", "brand=1", candidates=candidates)
    options = "--at-least", "BRAND:b=1", "--include", 2, "--infeasible", "skipped.csv"
    assert run(*options, candidates=candidates) == {"ann": [2, 3]}
    assert pd.read_csv("skipped.csv")["user"].tolist() == ["bob"]
    CANDIDATES[:2].to_csv("seen.csv")
    assert run("--exclude", "seen.csv", candidates=candidates) == {"ann": [3, 4], "bob": [1, 2]}
    assert "does not exist" in run("--exclude", "sen.csv", candidates=candidates)
    assert "'1,2' is no item" in run("--exclude", "1,2", candidates=candidates)


@pytest.mark.usefixtures("interpreted")
def test_constraints_for_solve(run, cli):
    points = pd.DataFrame({"id": list("pqrs"), "x": [0, 1.5, 5, 9], "shop": [1, 2, 2, 1]})
    points.to_csv("points.csv", index=False)
    _, out, _ = cli("solve", "points.csv", "-k", 2, "--at-most", "shop=1", "--exclude", "q")
    assert out.splitlines()[-1].split() == ["ids", "p,", "r"]
