"""A damaged file is read or refused with a ValueError, and raises nothing else."""

import gzip
import io
import os
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

import mdp
from mdp.cli.point_inputs import read_points
from mdp.data.urls import keywords_in
from mdp.files.tables import read_table
from mdp.tables.columns import Table
from mdp.tables.items import Items
from mdp.tables.points import PointFormat


def saved(save):
    save(buffer := io.BytesIO())
    return buffer.getvalue()


def instance(path):
    return mdp.load_instance(path, k=2).n


def table(path, *roles):
    return read_table(path, roles, {})[0].frame


def candidates(path):
    return len(table(path, "user", "item", ("score", "rank")))


def items(path):
    return len(Items(table(path, "item"), None).ids)


def keywords(path):
    return len(keywords_in(Table("keywords", table(path, "categories", "keyword"), None)))


def points(path):
    return len(read_points(path, PointFormat(), False, [])[0].array)


def dataset(path):
    (path.parent / "movies.dat").write_text("7::Film::Drama\n")
    return len(mdp.load_dataset(path.parent).interactions)


def split(path):
    return sum(map(len, mdp.split_by_time(table(path, "user", "item", "time"))))


TABLE = pd.DataFrame({"user": "a", "item": [1, 2, 3], "score": 0.5})
PAIRS = b"3 2\n0 1 1.5\n0 2 2\n1 2 3e1\n"
SAMPLES = {  # each has three rows or items
    "pairs.txt": (instance, PAIRS),
    "pairs.txt.gz": (instance, gzip.compress(PAIRS, mtime=0)),
    "sparse.txt": (instance, b"3 4\n1 1 5\n1 2 -1\n2 3 4\n1 3 1\n"),
    "geo.txt": (instance, b"3\n2\n0 1 1\n1 2 5\n2 0 3\n"),
    "square.txt": (instance, b"0 1 2\n1 0 3\n2 3 0\n"),
    "points.csv": (
        points,
        b"id;x;y\na;1,5;2\nb;0;3\nc;4;4\n",
    ),
    "matrix.csv": (points, b"1,2,3\n0,1.5,2\n1.5,0,4\n2,4,0\n"),
    "pairs.csv": (points, b"a,b,distance\np,q,1\np,r,2\nq,r,3\n"),
    "lower.phy": (points, b"3\np\nq 1\nr 2 3\n"),
    "vectors.csv": (items, b'id,vector\n1,"[1, 0]"\n2,"[0, 1]"\n3,"[2, 1]"\n'),
    "table.jsonl": (candidates, TABLE.to_json(orient="records", lines=True).encode()),
    "table.feather": (candidates, saved(TABLE.to_feather)),
    "table.csv": (candidates, TABLE.to_csv(index=False).encode()),
    "table.parquet": (candidates, saved(TABLE.to_parquet)),
    "arrays.npz": (candidates, saved(lambda to: np.savez(to, ids=[[1, 2, 3]], scores=[[3, 2, 1]]))),
    "trec.run": (candidates, b"q Q0 a 1 0.9 x\nq Q0 b 2 0.8 x\nq Q0 c 3 0.7 x\n"),
    "mymedialite.txt": (candidates, b"1\t[1:0.9,2:0.8]\n2\t[1:0.5]\n"),
    "items.csv": (items, b"id,tags\n1,a|b\n2,\n3,c\n"),
    "keywords.csv": (keywords, b"category,keyword\na,x|y\nb,z\nc,w\n"),
    "log.csv": (split, b"user,item,date\n1,1,13/01/2024\n1,2,14/01/2024 9:30\n1,3,2 Feb 2024\n"),
    "ratings.dat": (dataset, b"1::7::5::978300760\n2::7::3::978302109\n3::7::1::978302110\n"),
    "sogou.log": (dataset, b"00:00:01\tu\t[q]\t1 1\tx.cn/a\n" * 3),
}
JUNK = [b"\n", b"\r", b"\t", b" ", b",", b";", b'"', b":", b"-", b"\0", b"nan", b"1e999", b"9" * 25]
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(JUNK) | st.binary(max_size=2)),
    min_size=1,
    max_size=3,
)


@pytest.mark.parametrize("name", SAMPLES)
@settings(
    max_examples=int(os.environ.get("MDP_FUZZ_EXAMPLES", 30)),
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(edits=EDITS)
def test_damaged_files(name, edits, tmp_path):
    (read, content), path = SAMPLES[name], tmp_path / name
    path.write_bytes(content)
    assert read(path) == 3
    for where, removed, inserted in edits:
        at = int(where * len(content))
        content = content[:at] + inserted + content[at + removed :]
    path.write_bytes(content)
    with suppress(ValueError):
        read(path)
