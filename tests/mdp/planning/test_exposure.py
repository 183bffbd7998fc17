from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import mdp
from cases import CATEGORY_MEASURES, PAPER, VECTOR_MEASURES
from mdp.synthetic import recommendations
from plan_oracle import best_total, total_value

CANDIDATES, ITEMS = recommendations(users=12, items=30, length=10)
ITEMS = ITEMS.assign(seller=[f"s{x % 4}" for x in range(30)], stock=[2, 3, None] * 10)
CAPPED = {"k": 3, "exposure": mdp.Exposure(at_most=2)}


def random_market(rng):
    """Few users who want the same few items, under limits of which many cannot be met."""
    users, size, k = rng.integers(4, 14), rng.integers(8, 16), int(rng.integers(1, 4))
    appeal = rng.normal(size=size) * rng.choice([0.5, 3, 100])
    wishes = [
        np.argsort(appeal + rng.normal(size=size))[: rng.integers(3, 9)] for _ in range(users)
    ]
    rows = [(user, item, rank) for user, own in enumerate(wishes) for rank, item in enumerate(own)]
    candidates = pd.DataFrame(rows, columns=["user", "item", "rank"])
    supply = np.bincount(candidates["item"], minlength=size)
    items = pd.DataFrame(
        {
            "item": range(size),
            "categories": ["|".join(rng.choice(list("abcde"), 2)) for _ in range(size)],
            "seller": rng.integers(3, size=size),
            "brand": np.arange(size) % 6,
            "floor": np.minimum(supply, rng.integers(3, size=size)),
        }
    )
    cap = int(users * k / np.count_nonzero(supply) + rng.integers(1, 4))
    share = int(users * k * rng.uniform(0.35, 0.6))
    exposure, limits = [mdp.Exposure(at_most=cap)], [("item", 0, cap)]
    if rng.random() < 0.5:
        exposure.append(mdp.Exposure(at_least="floor"))
        limits.append(("item", items["floor"], np.inf))
    if rng.random() < 0.5:
        exposure.append(mdp.Exposure("seller", at_least=1, at_most=share))
        limits.append(("seller", 1, share))
    return candidates, items, k, exposure, limits


def keeps(lists, items, limits):
    for column, least, most in limits:
        counts = lists.merge(items, on="item")[column].value_counts()
        counts = counts.reindex(items[column].unique(), fill_value=0)
        if not ((counts >= least) & (counts <= most)).all():
            return False
    return True


def shortfall(seed, each_list=()):
    """From the MILP's optimum and relative to it, or None if both find no lists."""
    candidates, items, k, exposure, limits = random_market(np.random.default_rng(seed))
    best = best_total(candidates, items, k, limits, each_list)
    quotas = [mdp.Quota(column, at_most=most) for column, most in each_list]
    if best is None:
        with pytest.raises(ValueError, match=r"cannot be|no way to meet"):
            mdp.rerank(candidates, items, k, exposure=exposure, quotas=quotas, **PAPER)
        return None
    lists = mdp.rerank(candidates, items, k, exposure=exposure, quotas=quotas, **PAPER)
    assert keeps(lists, items, limits)
    assert lists.groupby("user").size().equals(candidates.groupby("user").size().clip(upper=k))
    for column, most in each_list:
        assert lists.merge(items, on="item").groupby(["user", column]).size().max() <= most
    total = total_value(lists, candidates, items, k)
    assert total <= best + 1e-6 <= total / (1 - lists.attrs["gap"]) + 2e-6
    return 1 - total / best


@pytest.mark.slow
@pytest.mark.parametrize("each_list", [(), [("brand", 1)]], ids=["plain", "quotas"])
def test_tight_markets_agree_with_a_milp(each_list):
    shortfalls = [shortfall(seed, each_list) for seed in [*range(60), 458]]
    feasible = [x for x in shortfalls if x is not None]
    assert 10 < len(feasible) < 55
    assert np.mean(feasible) < 0.005


@pytest.mark.slow
def test_movielens_is_within_the_published_bound(data):
    candidates = pd.read_parquet(data / "ml-1m-userknn/candidates.parquet")[:60_000]
    items = pd.read_csv(data / "ml-1m-userknn/items.csv")
    lists = mdp.rerank(candidates, items, exposure=mdp.Exposure(at_most=60), **PAPER)
    assert lists["item"].value_counts().max() == 60
    assert lists.attrs["gap"] < 5e-4
    assert total_value(lists, candidates, items, 10) / 600 == pytest.approx(0.848987, rel=5e-4)


@pytest.mark.slow
def test_users_with_the_same_candidates_share_them():
    own = recommendations(users=1, items=60, length=40)
    candidates = pd.concat([own[0].assign(user=user) for user in range(80)], ignore_index=True)
    lists = mdp.rerank(candidates, own[1], 4, exposure=mdp.Exposure(at_most=12), **PAPER)
    best = best_total(candidates, own[1], 4, [("item", 0, 12)], gap=1e-3)
    assert lists["item"].value_counts().max() == 12
    assert total_value(lists, candidates, own[1], 4) > 0.99 * best


@pytest.mark.usefixtures("interpreted")
class TestSmall:
    @pytest.mark.parametrize("seed", range(4))
    def test_a_market_agrees_with_a_milp(self, seed):
        assert (shortfall(seed) or 0) < 0.02

    @pytest.mark.parametrize("measure", [*CATEGORY_MEASURES[1:], *VECTOR_MEASURES, None])
    def test_every_measure_keeps_the_caps(self, measure):
        given = {"measure": measure, "vectors": np.random.default_rng(0).normal(size=(30, 4))}
        few = CANDIDATES[:40]
        given["history"] = few[::3] if measure == "calibration" else None
        assert mdp.rerank(few, ITEMS, 3, **given)["item"].value_counts().max() > 1
        lists = mdp.rerank(few, ITEMS, 3, exposure=mdp.Exposure(at_most=1), iterations=1, **given)
        assert lists["item"].is_unique
        assert len(lists) == 12
        assert "gap" not in lists.attrs

    def test_limits_that_do_not_bind_change_nothing(self):
        lists = mdp.rerank(CANDIDATES, ITEMS, 3, exposure=mdp.Exposure(at_most="100%"))
        assert lists.attrs == {"gap": 0, "prices": {}}
        pd.testing.assert_frame_equal(lists, mdp.rerank(CANDIDATES, ITEMS, 3))

    def test_a_share_a_dict_and_a_column(self):
        def counts(column="item", **limit):
            exposure = mdp.Exposure(None if column == "item" else column, **limit)
            lists = mdp.rerank(CANDIDATES, ITEMS, 3, exposure=exposure)
            return lists.merge(ITEMS, on="item")[column].value_counts()

        plain = counts(at_most=99)
        assert plain.max() > 3 == counts(at_most=0.3).max()
        assert plain.index[0] not in counts(at_most={plain.index[0]: 0})
        assert not (
            counts(at_most="stock").reindex(ITEMS["item"]).to_numpy() > ITEMS["stock"]
        ).any()
        stock = ITEMS.set_index("item")["stock"]
        assert counts(at_most=stock).equals(counts(at_most="stock"))
        assert counts("seller", at_least={"S1": 15})["s1"] == 15

    def test_items_that_the_table_lacks_are_limited_too(self):
        lacking = ITEMS[ITEMS["item"] != CANDIDATES["item"].mode()[0]]
        with pytest.warns(mdp.BlankItemsWarning):
            lists = mdp.rerank(CANDIDATES, lacking, diversity=0, **CAPPED)
        assert lists["item"].value_counts().max() == 2

    def test_pins_count(self):
        pins = CANDIDATES[CANDIDATES["item"] == CANDIDATES["item"].mode()[0]]
        lists = mdp.rerank(CANDIDATES, ITEMS, include=pins[-2:], **CAPPED)
        assert set(lists["user"][lists["item"] == pins["item"].iloc[0]]) == set(pins["user"][-2:])
        with pytest.raises(mdp.InfeasibleError, match=rf"item {pins['item'].iloc[0]} \(at most 2"):
            mdp.rerank(CANDIDATES, ITEMS, include=pins[-3:], **CAPPED)

    def test_files_parts_and_polars_give_the_same_lists(self, tmp_path, monkeypatch):
        expected = mdp.rerank(CANDIDATES, ITEMS, threads=1, **CAPPED)
        monkeypatch.setattr("mdp.reranking.job._PART_ROWS", 25)
        CANDIDATES.to_parquet(path := tmp_path / "c.parquet")
        skipped = mdp.rerank_file(path, ITEMS, tmp_path / "lists.parquet", **CAPPED)
        pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "lists.parquet"), expected)
        assert skipped == {}
        assert skipped.attrs["prices"] == expected.attrs["prices"]
        lists = mdp.rerank(pl.from_pandas(CANDIDATES), ITEMS, **CAPPED)
        assert lists["item"].to_list() == expected["item"].tolist()

    def test_saved_prices_steer_a_batch_and_a_single_list_alike(self, tmp_path):
        plan = mdp.rerank(CANDIDATES, ITEMS, save_prices=tmp_path / "p.csv", **CAPPED)
        saved = pd.read_csv(tmp_path / "p.csv")
        later = mdp.rerank(CANDIDATES, ITEMS, 3, prices=saved)
        assert later.equals(mdp.rerank(CANDIDATES, ITEMS, 3, prices=plan.attrs["prices"]))
        most = [x["item"].value_counts().max() for x in (later, mdp.rerank(CANDIDATES, ITEMS, 3))]
        assert most[0] < most[1]
        for user, own in CANDIDATES.merge(ITEMS).groupby("user"):
            prices = own["item"].map(plan.attrs["prices"]).fillna(0)
            result = mdp.diversify(own["score"], 3, categories=own["categories"], prices=prices)
            assert own["item"].iloc[result.selected].tolist() == [
                *later["item"][later.user == user]
            ]

    def test_the_rules_of_a_page_hold_too(self, tmp_path):
        advert = ITEMS["item"][~ITEMS["item"].isin(CANDIDATES["item"][:10])].iloc[0]
        rules = {
            "spacing": mdp.Spacing("seller"),
            "slots": {2: pd.DataFrame({"user": [0], "item": advert})},
        }
        lists = mdp.rerank(CANDIDATES, ITEMS, **rules, **CAPPED)
        sellers = lists.merge(ITEMS, how="left", on="item")["seller"].to_numpy().reshape(-1, 3)
        assert (sellers[:, 1:] != sellers[:, :-1]).all()
        assert (lists["item"][1], lists["item"].value_counts().max()) == (advert, 2)
        CANDIDATES.to_parquet(path := tmp_path / "c.parquet")
        mdp.rerank_file(path, ITEMS, tmp_path / "lists.csv", **rules, **CAPPED)
        assert pd.read_csv(tmp_path / "lists.csv")["item"].tolist() == lists["item"].tolist()

    def test_prices_replace_no_other_file(self, tmp_path):
        CANDIDATES.to_parquet(path := tmp_path / "c.parquet")
        for taken in path, tmp_path / "lists.csv":
            with pytest.raises(ValueError, match="would be lost"):
                mdp.rerank_file(path, ITEMS, tmp_path / "lists.csv", save_prices=taken, **CAPPED)

    def test_a_study_does_not_ignore_them(self):
        with pytest.raises(ValueError, match="takes prices= but no exposure"):
            mdp.tune(CANDIDATES, ITEMS, trials=1, **CAPPED)

    def test_a_share_is_of_the_users_who_get_a_list(self):
        same = pd.DataFrame(
            {"user": np.arange(30) // 3, "item": [0, 1, 2] * 10, "rank": [1, 2, 3] * 10}
        )
        given = {"exclude": same[same["user"] >= 4], "k": 1}
        for limit in {"at_most": 0.5}, {"at_least": {1: "50%"}}:
            lists = mdp.rerank(same, exposure=mdp.Exposure(**limit), **given)
            assert sorted(lists["item"]) == [0, 0, 1, 1]
        assert mdp.rerank(same, exclude=same, **CAPPED).empty

    def test_the_command_reads_empty_cells_and_its_own_prices(self, cli, folder):
        folder("c.csv", "user,sku,score\nu,007,2\nu,b,1\nv,007,2\nv,b,1\n")
        folder("i.csv", "sku;genre;stock\n007;x;1,0\nb;y;\n")
        start = "rerank", "c.csv", "i.csv", "-k", 1, "--column", "item=sku"
        capped = "--exposure-at-most", "stock", "--save-prices", "p.csv"
        _, out, said = cli(*start, *capped, with_notices=True)
        assert (out.count("007"), "rules=stock" in "".join(said)) == (1, True)
        assert cli(*start, "--prices", "p.csv")[0] == 0

    def test_no_candidates(self):
        assert mdp.rerank(CANDIDATES[:0], ITEMS, **CAPPED).empty

    @pytest.mark.parametrize(
        ("limit", "message"),
        [
            ({"at_most": 1}, r"exposure of item \d+ \(at most 1\).* cannot be met"),
            ({"at_least": 9}, r"cannot be met: item \d+ is among the eligible candidates \d time"),
            ({"at_least": 3, "at_most": 2}, "cannot be at least 3 and at most 2"),
            ({"groups": "seller", "at_least": 10}, r"seller 's\d' \(at least 10\).* cannot be met"),
            ({"groups": "seller", "at_most": "stock"}, "seller 's.' has several values of 'stock'"),
            ({"groups": "shop", "at_most": 2}, "no column 'shop'"),
            ({"at_most": {-7: 1}}, "a limit for item -7, which items lacks"),
            ({"at_most": 2.5}, "a whole number, a share"),
            ({"at_most": "seller"}, r"the seller of item \d+"),
            ({"at_most": {0: 1.0}}, "could mean one user or all"),
            ({}, "needs at_least=, at_most= or both"),
        ],
    )
    def test_errors_name_the_limits(self, limit, message):
        with pytest.raises(ValueError, match=message):
            mdp.rerank(CANDIDATES, ITEMS, 3, exposure=mdp.Exposure(**limit))

    def test_the_command(self, cli, folder):
        CANDIDATES.to_csv("c.csv", index=False)
        ITEMS.to_csv("i.csv", index=False)
        start = "rerank", "c.csv", "i.csv", "-k", 3
        limits = "--exposure-at-most", "25%", "--exposure-at-least", "seller:s1=12"
        code, out, said = cli(*start, *limits, "--save-prices", "p.csv")
        exposure = [mdp.Exposure("seller", at_least={"s1": 12}), mdp.Exposure(at_most=3)]
        lists = mdp.rerank(CANDIDATES, ITEMS, 3, exposure=exposure)
        assert (code, out) == (0, lists.to_csv(index=False))
        assert "within 0." in said[0]
        later = mdp.rerank(CANDIDATES, ITEMS, 3, prices=lists.attrs["prices"])
        assert cli(*start, "--prices", "p.csv")[1] == later.to_csv(index=False)
        unbound = cli(*start, "--exposure-at-most", 99, "--save-prices", "none.csv")
        assert cli(*start, "--prices", "none.csv")[:2] == unbound[:2]
        code, _, said = cli(*start, "--exposure-at-most", 1, "-o", "lists.csv")
        assert code
        assert "cannot be met" in said[0]
        assert not Path("lists.csv").exists()
