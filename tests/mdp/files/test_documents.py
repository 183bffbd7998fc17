"""Workbooks, JSON, Feather and standard input give what the CSV gives."""

import io
from pathlib import Path

import pandas as pd
import pytest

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
