"""The formats that recommenders write, and dates."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mdp

EXPECTED = [[0, 1, 1], [0, 3, 2], [1, 2, 1]]
IDS, SCORES = np.array([[1, 2, 3], [2, -1, -1]]), np.array([[0.9, 0.8, 0.7], [0.5, 0, 0]])
TREC = "0 Q0 1 1 0.9 x\n0\tQ0\t2\t2\t0.8\tx\n\n0 Q0 3 3 0.7 x\n1 Q0 2 1 5e-1 x\n"


@pytest.fixture
def rerank(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("i.csv").write_text("item,genres\n1,a\n2,a\n3,b\n")

    def run(*arguments):
        code, out, messages = cli("rerank", arguments[0], "i.csv", "-k", 2, *arguments[1:])
        rows = [line.split(",")[:3] for line in out.splitlines()[1:]]
        return messages[0] if code else np.array(rows, int).tolist()

    return run


@pytest.mark.parametrize(
    "text",
    [
        "0\t[1:0.9,2:0.8,3:0.7]\r\n1\t[2:5E-01]\r\n2\t[]\r\n",
        TREC,
        "0\t1\t0.9\n0\t2\t0.8\n0\t3\t0.7\n1\t2\t1\n",
        "0;1;0,9\n0;2;0,8\n0;3;0,7\n1;2;1\n",
    ],
    ids=["mymedialite", "trec", "triples", "triples-with-commas"],
)
def test_runs_without_a_header(rerank, text):
    Path("run.txt").write_text(text)
    assert rerank("run.txt") == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TREC + "1 Q0 3 2\n", "line 6: it is not of the form `query Q0"),
        ("0\t[1:0.9]\n1\t[1:0.8]\n2\t[1:0.9,2:0.", "line 3"),
        ("0\t[1:high]\n", "line 1: 'high' is not a number"),
        ("7,1,1\n7,2,2\n", "has no header"),
    ],
)
def test_damaged_and_ambiguous_runs(rerank, text, message):
    Path("run.txt").write_text(text)
    assert message in rerank("run.txt")


def test_arrays_in_files(rerank):
    np.savez("both.npz", ids=IDS, scores=SCORES)
    np.savez("faiss.npz", I=IDS, D=1 - SCORES)
    np.save("ids.npy", IDS)
    np.save("scores.npy", SCORES)
    for arguments in (
        ["both.npz"],
        ["faiss.npz"],
        ["ids.npy"],
        ["ids.npy", "--scores", "scores.npy"],
    ):
        assert rerank(*arguments) == EXPECTED


def test_distances_are_not_mistaken_for_scores():
    with pytest.raises(ValueError, match="worst first; are they distances"):
        mdp.from_arrays(IDS, 1 - SCORES)


def test_the_arrays_of_implicit_lose_their_padding():
    als = pytest.importorskip("implicit.cpu.als")
    from scipy.sparse import csr_matrix
    from threadpoolctl import threadpool_limits

    seen = csr_matrix([[1.0, 1, 0], [0, 0, 1]])
    with threadpool_limits(1):
        model = als.AlternatingLeastSquares(2, random_state=0)
        model.fit(seen, show_progress=False)
    table = mdp.from_arrays(
        *model.recommend([0, 1], seen, N=3), users=["a", "b"], items=list("xyz")
    )
    assert sorted(table["user"] + table["item"]) == ["az", "bx", "by"]


def test_a_trec_run_comes_out_as_ir_measures_reads_it(rerank, cli):
    import ir_measures

    Path("in.run").write_text(TREC)
    Path("qrels").write_text("0 0 3 1\n0 0 1 0\n1 0 2 2\n")
    rerank("in.run", "-o", "out.trec")
    run, qrels = ir_measures.read_trec_run("out.trec"), ir_measures.read_trec_qrels("qrels")
    assert ir_measures.RR.calc_aggregate(qrels, run) == 0.75
    rerank("in.run", "-o", "second.run.csv")
    assert pd.read_csv("second.run.csv")["rank"].tolist() == [1, 2, 1]
    assert cli("evaluate", "out.trec", "qrels", "i.csv", "-o", "users.csv")[0] == 0
    assert pd.read_csv("users.csv")["precision"].tolist() == [0.5, 0.5]


def order_of(times, **options):
    log = pd.DataFrame({"user": 1, "item": range(len(times)), "Date": times})
    return pd.concat(mdp.split_by_time(log, **options))["item"].tolist()


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %H:%M", "%Y%m%d", "%s"),
        *("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y %I:%M %p", "%-m/%-d/%y", "%d-%m-%Y"),
        *("%d %b %Y", "%B %-d, %Y", "%d-%b-%y", "%a, %d %b %Y %H:%M:%S GMT"),
    ],
)
def test_dates_in_their_usual_spellings(spelling):
    days = pd.to_datetime(["2024-02-01", "2024-01-02", "2023-12-25", "2024-01-13"])
    assert order_of([day.to_pydatetime().strftime(spelling) for day in days]) == [2, 1, 3, 0]


def test_time_zones_and_mixed_spellings():
    assert order_of(["2024-01-01T09:00-05:00", "2024-01-01T13:00+00:00"]) == [1, 0]
    assert order_of(["2024/02/01", "13/01/2024", "2 Jan 2024"]) == [2, 1, 0]


def test_an_ambiguous_date_is_never_guessed(cli, tmp_path):
    times = ["01/02/2024", "02/01/2024"]
    assert order_of(times, day_first=True) == [1, 0]
    for wrong, message in (
        (["13/01/2024", "01/13/2024"], "disagree"),
        ([*times[:1], "13/1/24", "soon"], "'soon'"),
    ):
        with pytest.raises(ValueError, match=message):
            order_of(wrong)
    pd.DataFrame({"user": 1, "item": [5, 6], "date": times}).to_csv(log := tmp_path / "log.csv")
    assert (
        "'01/02/2024' could have its day or its month first"
        in cli("split", log, "-o", tmp_path)[2][0]
    )
    assert cli("split", log, "-o", tmp_path, "--month-first")[0] == 0
    assert pd.read_csv(tmp_path / "train.csv")["item"].tolist() == [5]


def test_recboles_quoted_labels_keep_their_spaces(cli, folder):
    folder("c.csv", "user,item,score\nu,d1,3\nu,d2,2\nu,d3,1\n")
    limit = "--at-most", "categories:Science Fiction=1"
    out = cli("rerank", "c.csv", "quoted.item", "-k", 2, "--diversity", 0, *limit)[1]
    assert [line.split(",")[1] for line in out.splitlines()[1:]] == ["d1", "d3"]
