"""Budgets, spacing, slots and relaxing in a batch, in a stream and on the command line."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import mdp
from mdp.synthetic import recommendations

pytestmark = [
    pytest.mark.usefixtures("interpreted"),
    pytest.mark.filterwarnings("ignore:only relevance counts"),
]

CANDIDATES = pd.DataFrame(
    {
        "user": ["ann"] * 4 + ["bob"] * 3,
        "item": [1, 2, 3, 4, 1, 2, 5],
        "rank": [1, 2, 3, 4, 1, 2, 3],
        "source": ["ads", "ads", "feed", "feed", "feed", "ads", "ads"],
        "bid": [0.2, 0.2, 0.1, 0.3, 0.1, 0.2, 0.1],
    }
)
ITEMS = pd.DataFrame(
    {"item": [1, 2, 3, 4, 5, 9], "Brand": list("AABCAD"), "price": [6, 5, 4, 1, 1, 2]}
)


def lists_of(table):
    return table.groupby("user", sort=False)["item"].agg(list).to_dict()


@pytest.fixture(params=["whole", "stream"])
def rerank(request, tmp_path, monkeypatch):
    """With each user in a part of their own."""
    monkeypatch.setattr("mdp.reranking.job._PART_ROWS", 1)

    def run(candidates=CANDIDATES, items=ITEMS, k=2, **options):
        if request.param == "whole":
            return mdp.rerank(candidates, items, k, threads=1, **options)
        candidates.to_parquet(source := tmp_path / "c.parquet")
        skipped = mdp.rerank_file(source, items, tmp_path / "o.parquet", k, threads=1, **options)
        lists = pd.read_parquet(tmp_path / "o.parquet")
        lists.attrs = skipped.attrs
        return lists

    return run


@pytest.mark.parametrize("parts", [1, 10**6])
def test_each_user_gets_what_a_single_call_gives(parts, monkeypatch):
    monkeypatch.setattr("mdp.reranking.job._PART_ROWS", parts)
    candidates, items = recommendations(users=10, items=60, length=10)
    candidates = candidates.sample(frac=0.9, random_state=0)
    candidates["price"] = np.random.default_rng(0).integers(1, 20, size=len(candidates)) / 10
    items["brand"] = np.arange(60) % 4
    pins = candidates.drop_duplicates("user")[::2]

    def options(brands, prices, slot):
        quotas = [mdp.Quota(brands, at_most=2, at_least={0: 2}), mdp.Budget(prices, at_most=4)]
        rules = {"quotas": quotas, "spacing": mdp.Spacing(brands, 3), "slots": slot}
        return rules | {"on_infeasible": "relax", "order": "diverse"}

    with warnings.catch_warnings(action="ignore", category=mdp.RelaxedWarning):
        lists = mdp.rerank(candidates, items, 5, threads=1, **options("brand", "price", {2: pins}))
        assert 0 < len(lists.attrs["relaxed"]) < 10
        for user, own in candidates.groupby("user"):
            slot = dict(zip([2], np.flatnonzero(own.index.isin(pins.index)), strict=False))
            given = options(own["item"] % 4, own["price"], slot)
            alone = mdp.diversify(
                own["score"], 5, categories=items["categories"][own["item"]], **given
            )
            assert lists_of(lists)[user] == own["item"].iloc[alone.selected].tolist()


@pytest.mark.parametrize("items", [ITEMS, None])
@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({"quotas": mdp.Quota("source", at_most=1)}, {"ann": [1, 3], "bob": [1, 2]}),
        ({"quotas": mdp.Budget("bid", at_most=0.3)}, {"ann": [1, 3], "bob": [1, 2]}),
        ({"spacing": mdp.Spacing("source"), "k": 3}, {"ann": [1, 3, 2], "bob": [2, 1, 5]}),
    ],
)
def test_a_column_of_the_candidates(rerank, items, rules, expected):
    assert lists_of(rerank(items=items, **rules)) == expected


def test_every_label_means_those_of_all_users(rerank):
    candidates = CANDIDATES.assign(source=["a", "a", "a", "b", "a", "a", "a"])
    with pytest.warns(mdp.SkippedUsersWarning, match="'bob'.* 0 of the candidates .* 'b'"):
        lists = rerank(candidates, quotas=mdp.Quota("source", at_least=1), on_infeasible="skip")
    assert lists_of(lists) == {"ann": [1, 4]}


@pytest.mark.parametrize("spelt", [int, str])
def test_a_slot_takes_an_item_that_is_no_candidate(rerank, spelt):
    lists = rerank(slots={1: spelt(4)}, quotas=mdp.Budget("price", at_most=6))
    assert lists_of(lists) == {"ann": [4, 2], "bob": [4, 2]}
    assert lists["rank"].tolist() == [1, 2, 1, 2]
    assert lists["item"].dtype == np.int64
    assert lists[["original_rank", "source", "bid"]].isna().sum(axis=1).tolist() == [0, 0, 3, 0]


def test_slots_by_user_beside_labels_that_differ_by_user():
    sponsored = pd.DataFrame({"user": ["ann", "bob"], "item": [2, 77]})
    with pytest.warns(mdp.BlankItemsWarning, match="1 not in the items table"):
        lists = mdp.rerank(CANDIDATES, k=3, slots={1: sponsored}, spacing=mdp.Spacing("source"))
    assert lists_of(lists) == {"ann": [2, 3, 1], "bob": [77, 1, 2]}


@pytest.mark.parametrize(
    "kind", [pl.from_pandas, pa.table, lambda x: x.astype({"item": "category"})]
)
def test_an_added_row_in_other_kinds_of_table(kind):
    given = kind(CANDIDATES.assign(item=CANDIDATES["item"].astype(str)))
    lists = mdp.rerank(given, ITEMS, 2, slots={2: 9})
    assert type(lists) is type(given)
    assert pa.table(lists)["item"].to_pylist() == ["1", "9", "1", "9"]
    assert pa.table(lists)["original_rank"].to_pylist() == [1, None, 1, None]


def test_relaxing_reports_its_users_and_keeps_the_pins(rerank):
    with pytest.warns(mdp.RelaxedWarning, match="1 list.* 'bob'"):
        lists = rerank(quotas=mdp.Quota("brand", at_most=1), on_infeasible="relax")
    assert lists_of(lists) == {"ann": [1, 3], "bob": [1, 2]}
    assert lists.attrs["relaxed"] == {"bob": "quota 'brand' (at most 1) is missed by 1 item(s)"}
    with pytest.warns(mdp.SkippedUsersWarning):
        lists = rerank(include=[4], diversity=0, on_infeasible="relax")
    assert lists_of(lists) == {"ann": [1, 4]}
    assert list(lists.attrs["infeasible"]) == ["bob"]


def test_a_label_that_the_candidates_lack_today_only_warns(rerank):
    with pytest.warns(UserWarning, match="no item has the label 'add'"):
        lists = rerank(quotas=mdp.Quota("source", at_most={"add": 1}))
    assert lists_of(lists) == {"ann": [1, 2], "bob": [1, 2]}


def test_slots_and_spacing_hold_under_limits_on_exposure(rerank):
    rules = {"slots": {2: 9}, "spacing": mdp.Spacing("brand", 3), "k": 3}
    candidates = pd.concat([CANDIDATES[:4], CANDIDATES[:4].assign(user="bob")])
    exposure = mdp.Exposure(at_most="stock")
    lists = rerank(candidates, ITEMS.assign(stock=[1, 1, 2, 2, 2, 2]), exposure=exposure, **rules)
    assert sorted(lists_of(lists).values()) == [[1, 9, 3], [2, 9, 3]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quotas": mdp.Budget("cost", at_most=1)}, "no column 'cost'.* of the candidates"),
        ({"quotas": mdp.Budget("brand", at_most=1)}, "Brand of item 1: 'A' is not a number"),
        ({"quotas": mdp.Budget("price", at_most=3)}, r"user 'ann': budget 'price' \(at most 3\)"),
        (
            {"quotas": mdp.Budget("price", at_most=9), "items": ITEMS[ITEMS["item"] != 5]},
            "budget 'price' has no finite value for item 5 of user 'bob'",
        ),
        (
            {
                "quotas": mdp.Budget("price", at_most=9),
                "items": pd.concat([ITEMS, ITEMS[:1].assign(price=7)]),
            },
            "price of item 1 differs between its rows",
        ),
        ({"slots": {1: [1, 2]}}, "slot 1 has several items"),
        (
            {"slots": {1: pd.DataFrame({"item": ["sale"]})}},
            "slot 1 has the item 'sale', but the candidates' are numbers",
        ),
        ({"slots": {1: 9, 2: 9}}, "user 'ann': item 9 is for slot 2, but"),
        ({"slots": {1: 9}, "exclude": [9]}, "item 9 is for slot 1, but is also in exclude="),
        ({"slots": {5: 9}, "k": 5}, "user 'bob': there is a slot at place 5, but only 4"),
    ],
)
def test_errors_name_the_cause(rerank, options, message):
    with pytest.raises(ValueError, match=message):
        rerank(**options)


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CANDIDATES.to_csv("c.csv", index=False)
    CANDIDATES.to_parquet("c.parquet")
    ITEMS.to_csv("i.csv", index=False)

    def lists(arguments):
        code, _, messages = cli("rerank", *arguments.split(), "-o", "o.csv")
        return messages[0] if code else lists_of(pd.read_csv("o.csv"))

    return lists


@pytest.mark.parametrize("files", ["c.csv i.csv", "c.parquet i.csv"])
def test_a_page_on_the_command_line(run, files):
    options = "--spacing brand=2 --slot 2=9 --budget price=12 -k 3"
    assert run(f"{files} {options}") == {"ann": [1, 9, 3], "bob": [1, 9, 5]}
    assert run(f"{files} -k 2 --at-least source:feed=2 --relax --infeasible why.csv") == {
        "ann": [3, 4],
        "bob": [1, 2],
    }
    assert pd.read_csv("why.csv")["user"].tolist() == ["bob"]
    CANDIDATES[3:4].to_csv("ads.csv")
    assert run(f"{files} -k 2 --slot 1=ads.csv") == {"ann": [4, 1], "bob": [1, 2]}
    for option in "--budget price", "--budget price=..", "--spacing brand", "--slot top=9":
        assert f"{option.split()[0]} takes" in run(f"{files} {option}")


def test_candidates_alone_on_the_command_line(run):
    assert run("c.csv -k 2 --budget bid=0.3..0.3") == {"ann": [1, 3], "bob": [1, 2]}


def test_prices_as_a_spreadsheet_saves_them(run, folder):
    folder("german.csv", "item;price\n1;1.200,50\n2;900\n3;99,5\n4;1\n5;1\n9;\n")
    assert run("c.csv german.csv -k 2 --budget price=1300") == {"ann": [1, 3], "bob": [1, 5]}
    folder("unclear.csv", "item;price\n1;1.200\n2;900\n")
    assert "could have decimals or thousands" in run("c.csv unclear.csv --budget price=1300")


def test_a_budget_for_solve(cli, folder):
    folder("shops.csv", "id;x;rent\np;0;1,5\nq;2;0,5\nr;5;2\ns;9;4\n")
    _, out, _ = cli("solve", "shops.csv", "-k", 2, "--budget", "rent=3.5")
    assert out.splitlines()[-1].split() == ["ids", "p,", "r"]
