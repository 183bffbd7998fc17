import gzip

import numpy as np
import pandas as pd
import pytest

import mdp
from mdp.synthetic import recommendations

CANDIDATES = "user,item,score\nZoë,1,0.9\nZoë,2,0.75\nZoë,3,0.5\n"
ITEMS = "item,categories\n1,Comédie\n2,Comédie\n3,Drama\n"
EXPECTED = "user,item,rank,score\nZoë,1,1,0.9\nZoë,3,2,0.5\n"


@pytest.fixture
def rerank(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*options, candidates=CANDIDATES, items=ITEMS, encoding="utf-8"):
        (tmp_path / "c.csv").write_bytes(candidates.encode(encoding))
        (tmp_path / "i.csv").write_bytes(items.encode(encoding))
        return cli("rerank", "c.csv", "i.csv", "-k", 2, *options)

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t").replace("\n", "\r\n"),
        lambda text: text.replace(",", " , "),
        lambda text: "Export, by user\n\n" + text.replace("\n", "\n\n,\n"),
        lambda text: text.replace("\n", ",\n"),
        lambda text: "Export week 12\n" + text,
    ],
)
def test_files_as_people_save_them(rerank, save, encoding):
    assert rerank(candidates=save(CANDIDATES), items=save(ITEMS), encoding=encoding) == (
        0,
        EXPECTED,
        [],
    )


@pytest.mark.parametrize(
    "items",
    [
        'MovieId,title,GENRES\n1,A,Comédie\n2,"B, the",COMÉDIE\n3,C,Drama\n',
        "item,categories\n1,\"['a', 'b c']\"\n2,['b c']\n3,['d']\n",
    ],
)
def test_spellings_of_items(rerank, items):
    assert rerank(items=items) == (0, EXPECTED, [])


def test_parquet_and_compressed_text_mix(cli, tmp_path):
    candidates, items, lists = (tmp_path / name for name in ("c.parquet", "i.csv.gz", "o.parquet"))
    pd.DataFrame({"user": 5, "item": [1, 2, 3], "score": [3, 2, 1]}).to_parquet(candidates)
    items.write_bytes(gzip.compress((ITEMS + "02,Horror\n").encode()))
    assert cli("rerank", candidates, items, "-k", 2, "-o", lists) == (0, "", [])
    assert pd.read_parquet(lists).values.tolist() == [[5, 1, 1, 3], [5, 3, 2, 1]]


@pytest.mark.usefixtures("interpreted")
def test_vectors_and_solver_parameters(rerank):
    np.save("v.npy", np.eye(2)[[0, 0, 1]])
    options = "--vectors", "v.npy", "--solver", "tabu", "--param", "tenure=2"
    assert rerank(*options, items="item\n1\n2\n3\n") == (0, EXPECTED, [])


@pytest.mark.parametrize(
    ("options", "files", "message"),
    [
        ([], {"candidates": CANDIDATES + "Zoë,4,high\n"}, "line 5: 'high' is not a number"),
        ([], {"candidates": CANDIDATES + "Zoë,4,0,5\n"}, "line 5: more than the header's 3"),
        ([], {"candidates": "user,item,score\nZoë,4,0,5,6\n"}, "line 2"),
        ([], {"candidates": CANDIDATES + ",4,1\n"}, "line 5: no user"),
        ([], {"candidates": "user;item;score\na;1;1.234\na;2;987\n"}, "decimals or thousands"),
        ([], {"candidates": "a,b\n1,2\n"}, "no column 'item'"),
        ([], {"candidates": CANDIDATES + "Total,6,2.15\n"}, "sums up the others"),
        ([], {"candidates": ""}, "is empty"),
        ([], {"items": ITEMS + '4,"Drama, War"\n'}, "--category-separator"),
        (["--diversity", 2], {}, "diversity must be"),
        (["--solver", "tabu", "--param", "tenur=1"], {}, "unknown parameter of tabu"),
        (["--bogus"], {}, "No such option"),
        (["-o", "c.csv"], {}, "also an input"),
        (["-o", "nowhere/o.csv"], {}, "does not exist"),
    ],
)
def test_errors_are_one_line(rerank, options, files, message):
    code, out, (line,) = rerank(*options, **files)
    assert (code != 0, out) == (True, "")
    assert message in line


def test_a_failed_write_leaves_the_earlier_output(rerank, tmp_path, monkeypatch):
    def fill_the_disk(*_):
        raise OSError("No space left on device")

    rerank("-o", "o.csv")
    monkeypatch.setattr("mdp.files.output.delimited_lines", fill_the_disk)
    assert rerank("-o", "o.csv")[0] == 1
    assert (tmp_path / "o.csv").read_text("utf-8") == EXPECTED
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c.csv", "i.csv", "o.csv"]


@pytest.mark.parametrize(
    ("user", "written"),
    [("=1+1", "'=1+1"), ("@SUM(A1)", "'@SUM(A1)"), ("-5", "-5"), ("@ann", "@ann")],
)
def test_formulas_stay_text(rerank, user, written):
    assert rerank(candidates=CANDIDATES.replace("Zoë", user))[1] == EXPECTED.replace("Zoë", written)


@pytest.mark.slow
def test_the_demo_shows_a_list_and_the_solvers(cli):
    code, out, _ = cli("demo")
    assert code == 0
    assert all(word in out for word in ("synthetic", "Re-ranked", "tdi-pso", "100%"))
    candidates, items = recommendations()
    genres = items.set_index("item")["categories"]
    optima = [
        mdp.diversify(own["score"], 10, categories=genres[own["item"]]).value
        for _, own in candidates.groupby("user")
    ]
    assert f"{np.mean(optima):.4f}" in next(line for line in out.splitlines() if "exact" in line)


def test_one_file_with_its_own_categories(cli, tmp_path):
    (path := tmp_path / "films.csv").write_text("id,score,genre\na,3,War\nb,2,war\nc,1,Crime\n")
    assert cli("rerank", path, "-k", 2)[1] == "id,rank,score,genre\na,1,3.0,War\nc,2,1.0,Crime\n"
    path.write_text("who,id,score,genre\n1,a,3,War\n2,a,2,War\n")
    assert "no column 'user'" in cli("rerank", path)[2][0]
    assert len(cli("rerank", path, "--column", "user=who")[1].splitlines()) == 3
    assert "writes no .xlsx" in cli("rerank", path, "-o", tmp_path / "o.xlsx")[2][0]


def test_the_version(cli):
    assert cli("--version")[1].startswith("mdp 0.")


@pytest.mark.parametrize("options", [(), ("--exclude", 3)])
def test_a_misnamed_column_of_categories_is_not_taken_for_none(rerank, options):
    code, _, said = rerank(*options, items=ITEMS.replace("categories", "kind"))
    assert (code, "no column 'categories'" in said[0]) == (1, True)
