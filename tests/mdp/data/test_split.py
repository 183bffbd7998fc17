import json

import numpy as np
import pandas as pd
import pytest

import mdp
from mdp.synthetic import recommendations


def order_of(times, **options):
    log = pd.DataFrame({"user": 1, "item": range(len(times)), "date": times})
    return pd.concat(mdp.split_by_time(log, **options))["item"].tolist()


@pytest.mark.parametrize(
    ("name", "trained"),
    [("date-and-time.csv", ["old"]), ("recbole.inter", [102, 104]), ("ratings.dat", [8])],
)
def test_logs_in_other_layouts(cli, folder, name, trained):
    folder("ratings.dat", "1::7::5::978300760\n1::8::3::978300000\n")
    assert cli("split", name, "-o", "parts")[0] == 0
    assert pd.read_csv("parts/train.csv").iloc[:, 1].tolist() == trained


@pytest.mark.parametrize("clock", [["11:00 PM", "9:00 AM", "8:00 AM"], [230000, 90000, 80000]])
def test_a_time_of_day_goes_with_its_date(clock):
    dates = ["2024-01-01", "2024-01-01", "2024-06-01"]
    log = pd.DataFrame({"user": 1, "item": range(3), "date": dates, "time": clock})
    assert pd.concat(mdp.split_by_time(log))["item"].tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("times", "message", "answer"),
    [
        (["24-01-15", "23-12-20"], "year first or last", {"time_format": "%y-%m-%d"}),
        (["24/02/03", "24/01/15"], "year first or last", {"time_format": "%y/%m/%d"}),
        (["01022024", "02012024"], "day or its month first", {"day_first": True}),
        ([1022024, 2012024], "day or its month first", {"day_first": True}),
        (["010224", "150124"], "any order", {"time_format": "%d%m%y"}),
    ],
)
def test_dates_in_doubt_are_refused_until_explained(times, message, answer):
    with pytest.raises(ValueError, match=message):
        order_of(times)
    assert order_of(times, **answer) == [1, 0]


def test_dates_without_marks_that_show_their_order():
    assert order_of(["01022024", "25122023"]) == order_of([20240201, 20231225]) == [1, 0]


@pytest.mark.parametrize("as_seconds", [False, True])
def test_one_cut_for_all_users(as_seconds):
    times = pd.to_datetime([f"2024-0{month}-01" for month in (1, 2, 3, 1, 4)])
    seconds = (times - pd.Timestamp(0)).total_seconds()
    log = pd.DataFrame(
        {"user": list("aaabc"), "item": range(5), "time": seconds if as_seconds else times}
    )
    parts = mdp.split_by_time(log, at=["2024-02-01", "2024-03-01"])
    assert [part["item"].tolist() for part in parts] == [[0, 3], [1], [2]]
    with pytest.raises(ValueError, match="leaves a part empty"):
        mdp.split_by_time(log, at="2030-01-01")


def test_a_random_split_is_by_user_and_seed():
    log = pd.DataFrame({"user": np.arange(200) % 10, "item": range(200)})
    one, same, other = (mdp.split_at_random(log, seed=seed) for seed in (0, 0, 1))
    assert (one.train["user"].value_counts() == 14).all()
    assert sorted(pd.concat(one)["item"]) == list(range(200))
    assert one.test.equals(same.test)
    assert not one.test.equals(other.test)


def test_from_a_raw_log_to_evaluated_lists(cli, folder):
    log, items = recommendations(users=30, items=60, length=15)
    log[["user", "item"]].to_csv("log.csv", index=False)
    items.to_csv("items.csv", index=False)
    assert "--random" in cli("split", "log.csv", "-o", ".")[2][0]
    for command in (
        "split log.csv -o . --random",
        "recommend train.csv -n 20 -o candidates.csv",
        "rerank candidates.csv items.csv -k 5 -o lists.csv",
        "audit lists.csv items.csv --samples 0",
        "evaluate lists.csv test.csv items.csv --before candidates.csv --json",
    ):
        code, out, (line,) = cli(*command.split(), with_notices=True)
        assert (code, line.startswith("mdp: read "), "rows, user=user" in line) == (0, True, True)
    train, _, test = mdp.split_at_random(log[["user", "item"]])
    expected = mdp.evaluate(mdp.rerank(mdp.recommend(train, n=20), items, 5), test, items).mean()
    assert json.loads(out)["metrics"]["ndcg"]["after"] == pytest.approx(expected["ndcg"])


@pytest.mark.parametrize("per_second", [1, 10**3, 10**9])
def test_a_date_cuts_unix_times_of_any_unit(per_second):
    times = [1_700_000_000 * per_second, 1_710_000_000 * per_second]
    log = pd.DataFrame({"user": "ann", "item": ["a", "b"], "time": times})
    assert mdp.split_by_time(log, at="2024-01-01").test["item"].tolist() == ["b"]
