import json
import signal
from itertools import combinations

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


@pytest.fixture
def chosen(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text, *options, k=2):
        (tmp_path / "t.csv").write_text(text)
        code, out, messages = cli("solve", "t.csv", "-k", k, "--json", *options)
        return messages[-1] if code else (json.loads(out)["ids"], json.loads(out)["value"])

    return run


@pytest.mark.usefixtures("interpreted")
class TestKindsOfPoints:
    def test_places_are_on_a_sphere(self, chosen):
        cities = "city,Long,Latitude\nSuva,178.44,-18.14\nApia,-171.77,-13.83\nPerth,115.86,-31.95"
        assert chosen(cities) == (["Apia", "Perth"], pytest.approx(7510, rel=0.01))
        assert chosen(cities, "--metric", "euclidean")[0] == ["Suva", "Apia"]
        assert "--coordinates lat --coordinates lng" in chosen("lat,lng,size\n1,2,3\n4,5,7\n")

    def test_mixed_columns_ask_for_gower(self, chosen):
        table = "id,price,colour\na,10,red\nb,20,Red\nc,18,blue\nd,12,red\n"
        assert "--metric gower" in chosen(table)
        assert chosen(table, "--metric", "gower") == (["a", "c"], pytest.approx(0.9))
        assert chosen(table, "--ignore", "colour") == (["a", "b"], 10)

    def test_gower_measures_dates_by_their_range(self, chosen):
        table = "name,area,opened\na,10,2001-01-01\nb,20,2001-01-02\nc,19,2024-01-01\n"
        assert chosen(table, "--metric", "gower") == (["a", "c"], pytest.approx(0.95))
        assert "write it like" in chosen(
            "n,x,day\na,1,1/2/2001\nb,2,3/4/2001\n", "--metric", "gower"
        )

    def test_places_are_not_standardized_unasked(self, chosen):
        assert "great-circle" in chosen(
            "name,lat,lon\na,0,179\nb,0,-179\nc,0,90\n", "--standardize"
        )

    def test_bytes_in_doubt_are_refused(self, cli, tmp_path):
        np.save(path := tmp_path / "bits.npy", np.array([[0xF0], [0xE0], [0x1F]], np.uint8))
        assert (
            "--packed or --no-packed" in cli("solve", path, "-k", 2, "--metric", "tanimoto")[2][0]
        )

    def test_standardized_columns(self, chosen):
        table = "id,x,y\na,0,1\nb,900,1\nc,800,2\nd,100,1\n"
        assert (chosen(table)[0], chosen(table, "--standardize")[0]) == (["a", "b"], ["a", "c"])

    def test_existing_items_by_id_or_from_a_file(self, chosen, tmp_path):
        table, options = "id,x,y\na,0,9\nb,9,0\nc,1,8\n", ("--objective", "max-min", "--existing")
        assert chosen(table, *options, "b", k=1) == (["a"], pytest.approx(9 * 2**0.5))
        (tmp_path / "owned.csv").write_text("y,note,x\n9,old,0\n")
        assert chosen(table, *options, "owned.csv", k=1) == (["b"], pytest.approx(9 * 2**0.5))

    def test_packed_bytes(self, cli, tmp_path):
        np.save(path := tmp_path / "bits.npy", np.array([[0xF0], [0xE0], [0x1F]], np.uint8))
        out = cli("solve", path, "-k", 2, "--packed", "--metric", "hamming", "--json")[1]
        assert (json.loads(out)["selected"], json.loads(out)["value"]) == ([1, 2], 1)


@pytest.mark.usefixtures("interpreted")
class TestStartsAndBudgets:
    @pytest.fixture
    def solve(self, cli, folder):
        NAMED.to_csv("points.csv")
        return lambda *options: cli("solve", "points.csv", "-k", 3, "--solver", "tabu", *options)

    @pytest.mark.parametrize(
        ("name", "text"),
        [
            ("start.txt", "a\nb\n\nd\n"),
            ("start.csv", '\ufeffid\r\n"d"\r\na\r\nb\r\n'),
            ("start.csv", "a, b, d"),
            ("start.txt", "a b d\n"),
            ("start.json", '["a", "b", "d"]'),
        ],
    )
    def test_a_start_from_a_file(self, solve, folder, name, text):
        assert "ids        a, b, d" in solve("--initial", folder(name, text), "--iterations", 0)[1]

    def test_a_start_between_commas(self, solve):
        assert "ids        a, b, d" in solve("--initial", "a,b,d", "--iterations", 0)[1]

    def test_one_run_goes_on_from_another(self, solve, folder):
        starts = [word for item in "abd" for word in ("--initial", item)]
        folder("first.json", solve(*starts, "--iterations", 0, "--json")[1])
        options = "--initial", "first.json", "--evaluations", 15, "--keep", 2
        report = json.loads(solve(*options, "--json")[1])
        assert (report["evaluations"], report["runners_up"][0]["ids"]) == (1 + 3 * 4, list("abd"))
        assert ": a, b, d" in solve(*options)[1].splitlines()[-1]

    @pytest.mark.parametrize(
        ("objective", "best", "rate"), [("min-diff", min, np.ptp), ("max-min-sum", max, min)]
    )
    def test_the_objectives_on_sums(self, solve, objective, best, rate):
        subsets = map(list, combinations("abcdefg", 3))
        optimum = best(rate(MATRIX.loc[x, x].sum().to_numpy()) for x in subsets)
        report = json.loads(solve("--objective", objective, "--iterations", 50, "--json")[1])
        assert report["value"] == pytest.approx(optimum)
        assert (report["lower_is_better"], report["gap"]) == (best is min, None)

    def test_a_start_of_the_wrong_size_is_refused(self, solve):
        assert "initial has 1 items, but k is 3" in solve("--initial", "a")[2][0]
