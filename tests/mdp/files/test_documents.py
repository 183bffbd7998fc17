"""Workbooks, JSON, Feather and standard input give what the CSV gives."""

import io
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

import mdp
from mdp.files.parquet import read_parquet

TABLE = pd.DataFrame(
    {"user": 5, "item": ["007", "7", "é"], "score": [0.9, 0.75, 0.5], "genre": list("xxy")}
)
EXPECTED = "user,item,rank,score,genre\n5,007,1,0.9,x\n5,é,2,0.5,y\n"
FILES = {
    "t.csv": lambda name: TABLE.to_csv(name, index=False),
    "t.xlsx": lambda name: TABLE.to_excel(name, index=False, startrow=2),
    "records.json": lambda name: TABLE.to_json(name, orient="records", indent=1),
    "columns.json": TABLE.to_json,
    "split.json": lambda name: TABLE.to_json(name, orient="split"),
    "t.jsonl": lambda name: TABLE.to_json(name, orient="records", lines=True),
    "t.feather": TABLE.to_feather,
    "t.parquet": TABLE.to_parquet,
}


@pytest.mark.parametrize("name", FILES)
def test_formats_as_files_and_from_a_pipe(cli, folder, monkeypatch, name):
    FILES[name](name)
    assert cli("rerank", name, "-k", 2) == (0, EXPECTED, [])
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path(name).read_bytes())))
    assert cli("rerank", "-", "-k", 2) == (0, EXPECTED, [])
    assert "007, é" in cli("solve", name, "-k", 2, "--coordinates", "score")[1]


def test_of_several_sheets_only_a_clear_one_is_read(cli, folder):
    for name, other in ("clear.xlsx", TABLE[["genre"]]), ("unclear.xlsx", TABLE):
        with pd.ExcelWriter(name) as workbook:
            other.to_excel(workbook, sheet_name="first", index=False)
            TABLE.to_excel(workbook, sheet_name="second", index=False)
    assert cli("rerank", "clear.xlsx", "-k", 2)[1] == EXPECTED
    assert "['first', 'second']" in cli("rerank", "unclear.xlsx")[2][0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('id,score,genre\na,2,"x\nb,1,y\n', "line 2: a quotation mark is never closed"),
        ('{"id": 1}\n{"id": 2\n', "line 2: it is not JSON"),
        ("id,score\n".encode("utf-16-le"), "is not text in"),
    ],
)
def test_damage_is_named(cli, folder, text, message):
    assert message in cli("rerank", folder("t.txt", text))[2][0]


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
def test_arrow_as_polars_writes_it(cli, folder, kind):
    columns = {"user": ["u"] * 3, "item": list("abc"), "score": [3.0, 2.0, 1.0]}
    frame = pl.DataFrame(columns | {"tags": [["x"], ["x"], ["y"]], "more": [{"a": "b"}] * 3})
    frame = frame.cast({"item": kind, "tags": pl.List(kind)})
    assert mdp.rerank(pa.table(frame), k=2)["item"].to_pylist() == ["a", "c"]
    frame.write_ipc("t.feather")
    out = cli("rerank", "t.feather", "-k", 2)[1]
    assert [line[:3] for line in out.splitlines()[1:]] == ["u,a", "u,c"]


def test_the_files_of_a_parquet_folder_may_differ_in_types(cli, folder):
    Path("parts").mkdir()
    first = {"user": [1], "item": ["a"], "score": [3], "note": [None]}
    second = {"user": [2], "item": ["b"], "score": [0.5], "note": ["n"], "late": ["l"]}
    for number, part in enumerate([first, second]):
        parquet.write_table(pa.table(part), f"parts/{number}.parquet")
    expected = "user,item,rank,score,note,late\n1,a,1,3.0,,\n2,b,1,0.5,n,l\n"
    items = folder("i.csv", "item,genre\na,x\nb,y\n")
    assert cli("rerank", "parts", items, "-k", 1)[1] == expected
    assert read_parquet(Path("parts"))["score"].tolist() == [3, 0.5]


def test_a_dask_frame_is_computed():
    import dask.dataframe as dd

    for table in TABLE, TABLE.set_index("user"):
        lazy = dd.from_pandas(table, npartitions=2, sort=False)
        assert mdp.rerank(lazy, k=2)["item"].tolist() == ["007", "é"]
    items = dd.from_pandas(TABLE[["item", "genre"]], npartitions=2)
    assert mdp.rerank(TABLE.drop(columns="genre"), items, k=2)["item"].tolist() == ["007", "é"]
