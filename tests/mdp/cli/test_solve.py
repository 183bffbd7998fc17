import json
import signal

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from oracles import pair_optimum

POINTS = pd.DataFrame(np.random.default_rng(0).normal(size=(7, 3)).round(4), list("abcdefg"))
MATRIX = pd.DataFrame(squareform(pdist(POINTS)), POINTS.index, POINTS.index)
NAMED = POINTS.set_axis(list("xyz"), axis=1)
FILES = {
    "vectors.npy": lambda path: np.save(path, POINTS),
    "matrix.npy": lambda path: np.save(path, MATRIX),
    "bare.csv": lambda path: POINTS.to_csv(path, header=False, index=False),
    "numbered.csv": lambda path: POINTS.to_csv(path, index=False),
    "indexed.csv": lambda path: POINTS.reset_index(drop=True).to_csv(path),
    "labels.tsv": lambda path: POINTS.to_csv(path, header=False, sep="\t"),
    "ids.csv": lambda path: NAMED.assign(ID=range(100, 800, 100)).to_csv(path, index=False),
    "german.csv": lambda path: path.write_text(
        "Punkte;;;\n\n" + NAMED.to_csv(sep=";", decimal=",")
    ),
    "bare-german.csv": lambda path: POINTS.to_csv(
        path, sep=";", decimal=",", header=False, index=False
    ),
    "matrix.csv": MATRIX.to_csv,
    "numbered-matrix.csv": lambda path: pd.DataFrame(MATRIX.values).to_csv(path, index=False),
    "columns.parquet": NAMED.to_parquet,
    "lists.parquet": pd.DataFrame({"title": POINTS.index, "v": POINTS.values.tolist()}).to_parquet,
}


@pytest.mark.parametrize("name", FILES)
def test_tables_of_all_kinds_give_one_answer(cli, tmp_path, name):
    FILES[name](tmp_path / name)
    code, out, _ = cli("solve", tmp_path / name, "-k", 3, "--objective", "max-min", "--json")
    report = json.loads(out)
    assert (code, report["optimal"], report["problem"]) == (0, True, "MaxMin(n=7, k=3)")
    assert report["value"] == pytest.approx(pair_optimum(MATRIX.values, 3, min))


def test_ids_are_reported(cli, tmp_path):
    (tmp_path / "t.csv").write_text("id,x\n007,0.5\n07,1\n7,9\n")
    assert "ids        007, 7" in cli("solve", tmp_path / "t.csv", "-k", 2)[1]


def test_an_instance_shows_its_gap(cli):
    report = json.loads(cli("solve", "MDG-a_1", "--iterations", 0, "--json")[1])
    assert report["gap"] == pytest.approx(1 - report["value"] / 7833.83)
    assert "best known 7833.83 (MDPLIB 2010)" in cli("solve", "MDG-a_1", "--iterations", 0)[1]


def test_ctrl_c_prints_the_best_so_far(cli, monkeypatch):
    monkeypatch.setattr(
        "mdp_solvers.running.threads.wait", lambda *_: signal.raise_signal(signal.SIGINT)
    )
    code, out, _ = cli("solve", "MDG-a_1", "--seconds", 100, "--json")
    report = json.loads(out)
    assert (code, report["interrupted"], len(set(report["selected"]))) == (130, True, 50)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2\n3,4\n", "--matrix, or --metric"),
        ("0,2\n3,0\n", "asymmetric"),
        ("x,y\n1,2\n3,oops\n5,6\n", "line 3: 'oops' is not a number"),
        ("1.5,2\n3,\n5,6\n", "line 2: '' is not a number"),
        ("1,5.5\n2,6\n3,1\n4,2\n", "could be ids or a coordinate"),
        ("words\nonly\n", "no numbers"),
    ],
)
def test_doubtful_tables_are_named(cli, tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    code, _, (line,) = cli("solve", tmp_path / "t.csv", "-k", 2)
    assert (code, message in line) == (1, True)
