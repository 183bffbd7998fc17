"""`mdp solve` without a fixed k, and the files that it writes."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import mdp

pytestmark = pytest.mark.usefixtures("interpreted", "sites")

SITES = """id,x,worth,note
007,0.0,1,"a, b"
07,1.0,5,=1+1
gap,,9,none
7,2.0,1,c
far away,9.5,2,d
"""
LINE = np.array([[0.0], [1.0], [2.0], [9.5]])
MATRIX = squareform(pdist(LINE))
SITE = "sites.csv", "--skip-incomplete", "--coordinates", "x"


@pytest.fixture
def sites(folder):
    folder("sites.csv", SITES)
    np.save("line.npy", LINE)


@pytest.fixture
def solved(cli):
    def run(*arguments):
        code, out, errors = cli("solve", *arguments, "--iterations", 30, "--json")
        assert (code, errors) == (0, [])
        return json.loads(out)

    return run


def cells(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False).to_numpy().tolist()


@pytest.mark.parametrize(
    ("options", "ids", "value"),
    [
        ("--radius 1.5", ["007", "7", "far away"], 3),
        ("--radius 0", ["007", "07", "7", "far away"], 4),
        ("--radius 1.5 --weight worth", ["07", "far away"], 7),
        ("--radius 1.5 --weight worth -k 1", ["07"], 5),
        ("--radius 1.5 --include 07", ["07", "far away"], 2),
        ("--radius 1.5 --weight worth --exclude 07", ["007", "7", "far away"], 4),
        ("--radius 1.5 --existing 007", ["7", "far away"], 2),
        ("--radius 1.5 --existing owned.csv", ["007", "7"], 2),
        ("--objective covering --radius 1", ["07", "far away"], 2),
        ("--objective covering --radius 1 --exclude 07", ["007", "7", "far away"], 3),
        ("--objective covering --radius 1 --existing owned.csv", ["07"], 1),
        ("--objective max-min --budget worth=7..", ["07", "far away"], 8.5),
        ("--objective max-min --at-least note:c=1", ["7", "far away"], 7.5),
        ("--objective max-mean", ["007", "07", "7", "far away"], 29.5 / 4),
    ],
)
def test_objectives(solved, folder, options, ids, value):
    folder("owned.csv", "x\n9\n")
    report = solved(*SITE, *options.split())
    assert (report["ids"], report["value"], report["best_known"]) == (ids, value, None)


def test_a_trivial_bound_gives_no_gap(solved):
    assert solved(*SITE, "--objective", "covering", "--radius", 1)["gap"] is None


def test_the_weight_is_no_coordinate(cli, folder):
    folder("t.csv", "id,x,w\na,0.5,1\nb,1,50\n")
    _, out, (notice,) = cli(
        "solve", "t.csv", "--radius", 2, "--weight", "W", "--solver", "greedy", with_notices=True
    )
    assert "coordinates=x, weight=w" in notice
    assert "chosen     1 of 2\nselected   1\nids        b" in out


@pytest.mark.parametrize(("header", "base"), [("6\n", 0), ("6\n", 1), ("6 2\n", 0), ("", 1)])
def test_max_mean_on_triples(solved, folder, header, base):
    pairs = dict(zip(combinations(range(6), 2), np.sin(np.arange(15.0) ** 2).round(2), strict=True))
    lines = (f"{i + base} {j + base} {d}\n" for (i, j), d in pairs.items())
    subsets = (own for size in range(2, 7) for own in combinations(range(6), size))
    best = max(sum(pairs[pair] for pair in combinations(own, 2)) / len(own) for own in subsets)
    options = ["--objective", "max-mean"] + ["--pairs"] * (not header)
    report = solved(folder("signed.txt", header + "".join(lines)), *options)
    assert report["value"] == pytest.approx(best)


def test_an_instances_k_is_no_cap(solved, folder):
    folder("three.txt", "3 2\n0 1 4\n0 2 4\n1 2 4\n")
    assert solved("three.txt", "--radius", 4)["value"] == 3
    assert solved("three.txt", "--radius", 4, "-k", 1)["value"] == 1


def test_a_published_value_is_not_for_a_free_size():
    problem = mdp.MaxSum.from_vectors(np.arange(500), 50)
    problem.name = "MDG-a_1"
    assert mdp.best_known(problem)
    problem.min_k = 2
    assert mdp.best_known(problem) is None


def test_problems_by_name():
    assert repr(mdp.make_problem("thinning", MATRIX, 2)) == "Thinning(n=4, radius=2)"
    assert type(mdp.make_problem("covering", MATRIX, radius=2)) is mdp.Covering
    assert type(mdp.make_problem("max-mean", MATRIX)) is mdp.MaxMean


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--radius -1", "radius must be a number from 0"),
        ("--radius nan", "radius must be a number from 0"),
        ("--radius wide", "Invalid value for '--radius'"),
        ("--objective covering", "'covering' needs a radius"),
        ("--objective max-min -k 2 --radius 1", "no radius; that is for thinning, covering"),
        ("--objective covering --radius 1 -k 2", "'covering' takes no k"),
        ("--objective max-mean -k 2", "'max-mean' takes no k"),
        ("--objective max-mean --existing 7", "takes no existing items"),
        ("-k 2 --weight worth", "'max-sum' takes no weights; that is for medoids, thinning"),
        ("--radius 1 --weight note", "column 'note', line 2"),
        ("--radius 1 --weight x", "'x' cannot be one of the --coordinates"),
        ("--radius 1 --budget worth=3", "no quotas"),
        ("--radius 1 --solver exact", "needs a fixed k"),
        ("--objective max-min --budget worth=3", "give -k, or a lower limit"),
        ("", "give -k, or --radius"),
        ("--radius 1.5 --initial 007,07", "initial breaks"),
        ("-k 2 -o sites.csv", "is also an input"),
        ("-k 2 --existing owned.csv --nearest owned.csv", "is also an input"),
        ("-k 2 --initial start.txt -o start.txt", "is also an input"),
        ("-k 2 --nearest nowhere/a.csv", "does not exist"),
        ("-k 2 -o a.xlsx", "writes no .xlsx"),
        ("-k 2 -o a.trec", "would be a TREC run"),
        ("-k 2 -o a.csv --nearest ./a.csv", "cannot both be"),
        ("-k 2 -o - --json", "cannot both go"),
    ],
)
def test_errors(cli, options, message):
    code, out, (error,) = cli("solve", *SITE, *options.split())
    assert (bool(code), out) == (True, "")
    assert message in error


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,x,w\na,0.5,1\nb,1,-2\n", "line 3: a weight must be a number from 0, not '-2'"),
        ("id,x,w\na,0.5,\nb,1,2\n", "line 2: a weight must be"),
        ("from,to,distance,w\na,b,1,1\na,c,2,1\nb,c,3,1\n", "'w' describes no items"),
    ],
)
def test_bad_weights(cli, folder, text, message):
    assert message in cli("solve", folder("t.csv", text), "--radius", 1, "--weight", "w")[2][0]


@pytest.mark.parametrize(
    ("initial", "text"),
    [
        ("07,far away", None),
        ("far away", None),
        ("start.txt", "id\n07\nfar away\n"),
        ("start.json", '{"ids": ["07", "far away"]}'),
    ],
)
def test_a_start_of_any_size(cli, folder, initial, text):
    if text:
        folder(initial, text)
    options = "--radius", 1.5, "--weight", "worth", "--evaluations", 1, "--initial", initial
    report = json.loads(cli("solve", *SITE, *options, "--json")[1])
    assert report["value"] >= (7 if "07" in (text or initial) else 2)
    assert "far away" in report["ids"]


def test_the_chosen_rows_and_the_nearest_picks(solved):
    solved(*SITE, "--objective", "covering", "--radius", 1, "-o", "a.csv", "--nearest", "b.csv")
    assert Path("a.csv").read_text() == "id,x,worth,note\n07,1.0,5,'=1+1\nfar away,9.5,2,d\n"
    assert Path("b.csv").read_text().splitlines() == [
        "index,id,nearest_index,nearest_id,distance",
        "0,007,1,07,1.0",
        "1,07,1,07,0.0",
        "2,gap,,,",
        "3,7,1,07,1.0",
        "4,far away,4,far away,0.0",
    ]


@pytest.mark.parametrize("objective", ["max-sum", "max-min", "max-min-sum", "min-diff", "own"])
def test_every_objective_writes(solved, monkeypatch, tmp_path, objective):
    (package := tmp_path / "own-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: own\nVersion: 1\n")
    (package / "entry_points.txt").write_text(f"[mdp.problems]\nown = {__name__}:Own\n")
    monkeypatch.syspath_prepend(tmp_path)
    files = "-o", "a.csv", "--nearest", "b.parquet"
    picks = solved("line.npy", "-k", 2, "--objective", objective, *files)["selected"]
    assert cells("a.csv") == [[str(pick), str(LINE[pick, 0])] for pick in picks]
    nearest = pd.read_parquet("b.parquet")
    assert list(nearest) == ["index", "nearest_index", "distance"]
    assert nearest["distance"].tolist() == MATRIX[picks].min(axis=0).tolist()


class Own(mdp.Problem):
    def __init__(self, distances, k):
        self.distances, self.n, self.k = distances, len(distances), k

    def value(self, selected):
        return float(self.distances[selected].sum())


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        (",a,b,c\na,0,1,5\nb,1,0,4\nc,5,4,0\n", "", [["a", "0", "1", "5"], ["c", "5", "4", "0"]]),
        ("from,to,distance\na,b,1\na,c,5\nb,c,4\n", "", [["0", "a"], ["2", "c"]]),
        ("1\n5\n4\n", "--lower-triangle", [["0"], ["2"]]),
        ("3 2\n0 1 1\n0 2 5\n1 2 4\n", "", [["0"], ["2"]]),
    ],
)
def test_distances_are_written_by_item(solved, folder, text, options, rows):
    files = "-o", "a.csv", "--nearest", "b.csv"
    solved(folder("distances.txt", text), "-k", 2, *options.split(), *files)
    assert cells("a.csv") == rows
    assert pd.read_csv("b.csv")["distance"].tolist() == [0, 1, 0]


def test_an_array_with_a_skipped_row(solved):
    np.save("gaps.npy", [[0.0, 0], [np.nan, 0], [1, 0], [9, 0]])
    solved("gaps.npy", "--skip-incomplete", "-k", 2, "-o", "a.csv", "--nearest", "b.csv")
    assert cells("a.csv") == [["0", "0.0", "0.0"], ["3", "9.0", "0.0"]]
    assert [row[1] for row in cells("b.csv")] == ["0", "", "0", "3"]


def test_no_picks(solved):
    files = "-o", "a.csv", "--nearest", "b.csv"
    assert solved(*SITE, "--radius", 99, "--existing", "7", *files)["selected"] == []
    assert cells("a.csv") == []
    assert [row[2:5] for row in cells("b.csv")] == [["", "", ""]] * 5
    assert cells("b.csv")[0][5] == "2.0"  # to the existing item


def test_a_table_on_standard_output_moves_the_report(cli):
    _, out, errors = cli("solve", *SITE, "--radius", 9, "--solver", "greedy", "-o", "-")
    assert out == 'id,x,worth,note\n007,0.0,1,"a, b"\nfar away,9.5,2,d\n'
    assert "ids        007, far away" in errors


def test_a_long_list_is_shortened_only_beside_its_file(cli, monkeypatch):
    monkeypatch.setattr("mdp.cli.solve_report._FEW", 2)
    monkeypatch.setattr("mdp.cli.solve_report._MANY", 3)
    command = "solve", "line.npy", "--radius", 1, "--solver", "greedy"
    lines = cli(*command)[1].splitlines()
    assert (lines[0], lines[-1]) == ("selected   0 1 2 3", "chosen     4 of 4")
    assert cli(*command, "-o", "a.csv")[1].endswith("4 of 4, in a.csv\nselected   0 1 ...\n")

    def fail(*_):
        raise OSError("the disk is full")

    monkeypatch.setattr("mdp.files.output.write_table", fail)
    code, out, _ = cli(*command, "-o", "a.csv")
    assert (code, "selected   0 1 2 3" in out) == (1, True)
