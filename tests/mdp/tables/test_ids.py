"""One rule matches ids between any two tables."""

import decimal
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mdp
from mdp.tables.ids import KnownIds

pytestmark = pytest.mark.usefixtures("interpreted")


def kept(ids, exclude):
    candidates = pd.DataFrame({"user": 1, "item": ids, "score": 1.0, "category": "x"})
    return mdp.rerank(candidates, exclude=exclude)["item"].tolist()


@pytest.mark.parametrize(
    ("ids", "exclude", "left"),
    [
        ([7, 8], ["7"], [8]),
        (["7", "8"], [7], ["8"]),
        (["7", "8"], [7.0], ["8"]),
        ([7, 8], ["9"], [7, 8]),
        (["007", "07", "7"], [7], ["007", "07"]),
        (["aB1", "x"], ["aB2", "Ab1", "x"], ["aB1"]),
        ([2**63 - 1, 8], [str(2**63 - 1), str(2**63)], [8]),
    ],
)
def test_ids_that_match(ids, exclude, left):
    assert kept(ids, exclude) == left


@pytest.mark.parametrize(
    ("listed", "excluded"),
    [
        *(("7", "7.0"), (7, "7.0"), (770828, "0770828"), ("0770828", 770828), ("1234", "1,234")),
        *(("a", "a "), ("café", "cafe\u0301"), ("5F-AB", "5f-ab")),
    ],
)
def test_a_match_that_spelling_would_spoil_is_refused(listed, excluded):
    with pytest.raises(ValueError, match="so they would not match"):
        kept([listed, type(listed)(1)], [excluded, type(excluded)(1)])


def test_floats_that_have_lost_digits_are_refused():
    with pytest.raises(ValueError, match="lost its last digits"):
        kept([2**60 + 1, 1], [float(2**60 + 1)])


@pytest.mark.parametrize("role", ["user", "item"])
@pytest.mark.parametrize("table", ["test", "train", "history", "exclude", "include"])
def test_the_rule_holds_for_every_table(table, role):
    lists = pd.DataFrame({"user": ["1", "2"], "item": ["1", "2"], "score": 1})
    items = pd.DataFrame({"item": ["1", "2"], "category": "x"})
    given = {table: lists.assign(**{role: ["1", "02"]})}
    call = mdp.evaluate if table in ("test", "train") else mdp.rerank
    others = {"test": lists} if call is mdp.evaluate else {}
    with pytest.raises(ValueError, match=r"so they would not match|is to be included"):
        call(lists, items=items, **others | given)


def test_the_rule_does_not_depend_on_how_a_table_is_cut(monkeypatch):
    monkeypatch.setattr("mdp.reranking.job._PART_ROWS", 1)
    table = pd.DataFrame({"user": ["007", "7"], "item": 1, "score": 1, "category": "x"})
    assert mdp.rerank(table, exclude=table[1:])["user"].tolist() == ["007"]


def test_exclusions_from_files(cli, folder):
    folder("c.csv", "id,score,category\n7,3,x\ncafé,2,y\n€→№,1,z\n")
    assert "'7.0'" in cli("rerank", "c.csv", "--exclude", folder("x.csv", "id\n7.0\n"))[2][0]
    for encoding in "utf-8", "cp1252", "utf-16":
        out = cli("rerank", "c.csv", "--exclude", folder("x.csv", "id\ncafé\n".encode(encoding)))[1]
        assert [line.split(",")[0] for line in out.splitlines()] == ["id", "7", "€→№"]
    assert "Widget™,1" in cli("rerank", "trademark.csv")[1]


UUIDS = [uuid.UUID(int=number) for number in (1, 2, 3)]
KINDS = {
    "uint64": pa.array([2**63 + number for number in (1, 2, 3)], pa.uint64()),
    "string_view": pa.array(["a", "b", "c"], pa.string_view()),
    "uuid": pa.array([x.bytes for x in UUIDS], pa.uuid()),
    "decimal": pa.array(map(decimal.Decimal, (1, 2, 3)), pa.decimal128(38, 0)),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("streams", [True, False])
def test_ids_of_every_parquet_type(cli, folder, kind, streams):
    ids, texts = KINDS[kind], list(map(str, KINDS[kind].to_pylist()))
    users = pa.concat_arrays([ids[:1]] * 3)
    table = pa.table({"user": users, "item": ids, "score": [3, 2, 1], "genre": list("xyz")})
    try:
        pq.write_table(table, "c.parquet")
    except pa.ArrowNotImplementedError:
        pytest.skip("this Arrow cannot write the type")
    pd.DataFrame({"item": texts, "genre": list("xyz")}).to_csv("i.csv", index=False)
    seen = folder("seen.csv", f"user,item\n{texts[0]},{texts[1]}\n")
    code, out, messages = cli("rerank", "c.parquet", *["i.csv"] * streams, "--exclude", seen)
    assert (code, messages) == (0, [])
    assert [line.split(",")[1] for line in out.splitlines()[1:]] == texts[::2]


@pytest.mark.parametrize("users", [["007", "7"], [7, 8]])
@pytest.mark.parametrize("writer", ["arrow", "polars"])
def test_partitions_keep_their_users(cli, folder, writer, users):
    table = pa.table({"user": users, "item": [1, 1], "score": [1, 2], "genre": ["x", "x"]})
    if writer == "arrow":
        pq.write_to_dataset(table, "parts", ["user"])
    else:
        pl.from_arrow(table).write_parquet("parts", partition_by="user")
    for items in [], [folder("i.csv", "item,genre\n1,x\n")]:
        assert cli("rerank", "parts", *items, "-o", "o.parquet")[0] == 0
        assert pq.read_table("o.parquet")["user"].to_pylist() == users


def test_a_delta_table_is_refused(cli, folder):
    Path("delta/_delta_log").mkdir(parents=True)
    pd.read_csv("trademark.csv").to_parquet("delta/part-0.parquet")
    assert "is a Delta Lake table" in cli("rerank", "delta")[2][0]


def test_movietweetings_keeps_its_zeros(tmp_path):
    (tmp_path / "ratings.dat").write_text("1::0770828::9::1365029107\n")
    (tmp_path / "movies.dat").write_bytes("0770828::Léon (2013)::Action\n".encode())
    ratings, items = mdp.load_dataset(tmp_path)
    assert np.append(ratings["item"], items.iloc[0, :2]).tolist() == [
        *["0770828"] * 2,
        "Léon (2013)",
    ]


def test_ids_that_a_spreadsheet_rounded_are_refused():
    with pytest.raises(ValueError, match="a spreadsheet has rounded"):
        kept(["123456789012", "1"], ["1.23457E+11", "1"])


def test_the_command_warns_of_twins_within_a_file(cli, folder):
    folder("c.csv", "user,item,score,genre\nann,1,2,x\nANN,2,1,y\n")
    assert cli("rerank", "c.csv")[2] == [
        "mdp: warning: in c.csv, 'ann' and 'ANN' count as two users"
    ]


def test_threads_may_be_the_first_to_look_ids_up():
    ids = np.random.default_rng(0).permutation(200_000) * 3
    for _ in range(5):
        known = KnownIds("item", "items", pd.Index(ids))
        with ThreadPoolExecutor(4) as threads:
            for positions in threads.map(known.locate, [pd.Series(ids[1000:])] * 4):
                assert (positions == np.arange(1000, len(ids))).all()
