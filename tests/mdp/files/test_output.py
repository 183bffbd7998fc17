"""What we write reads back the same, and damages nothing."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, example, given, settings, strategies as st

from mdp.files.output import replacing, write_table
from mdp.files.tables import read_table

AWKWARD = st.sampled_from(
    [*"=+-@'\",;|\t\r\n \x1b\0\\#[{1e.", "\u00a0", "\u2028", "\ufeff", "\x85", "NA", "é"]
)
TEXTS = st.lists(AWKWARD | st.characters(codec="utf-8"), max_size=6).map("".join)
IDS = TEXTS.filter(bool)
ROWS = st.lists(st.tuples(IDS, IDS, st.floats(allow_nan=False), TEXTS), min_size=1, max_size=5)
MDP = [sys.executable, "-m", "mdp"]
on_posix = pytest.mark.skipif(os.name != "posix", reason="it needs signals and /dev/stdout")


@pytest.mark.parametrize("name", ["o.csv", "o.tsv", "o.csv.gz", "o.tsv.zip", "o.parquet"])
@settings(
    max_examples=int(os.environ.get("MDP_FUZZ_EXAMPLES", 60)),
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(rows=ROWS, note=TEXTS)
@example(rows=[("+Ab=", "@x", 0.1, "a\r=1+1"), ("'=1", " a ", -1e300, "'-1e+5")], note="=")
def test_every_output_reads_back_as_the_same_table(name, rows, note, tmp_path):
    table = pd.DataFrame(rows, columns=["user", "item", "score", f"{note}note"])
    write_table(table, tmp_path / name)
    found = read_table(tmp_path / name, ("user", "item", "score"), {})[0].frame
    assert (list(found), found.to_numpy().tolist()) == (list(table), table.to_numpy().tolist())


def test_guarded_ids_match_again(cli, folder):
    folder("c.csv", "user,item,score,genre\nu,+Ab=,3,x\nu,@x,2,y\nu,c,1,z\n")
    cli("rerank", "c.csv", "-k", 2, "-o", "o.csv")
    assert "'+Ab=" in Path("o.csv").read_text()
    assert (
        "precision 1.0000"
        in cli("evaluate", "o.csv", folder("t.csv", "user,item\nu,+Ab=\nu,@x\n"))[1]
    )
    assert cli("rerank", "c.csv", "--exclude", "o.csv")[1].splitlines()[1:] == ["u,c,1,1.0,z"]


def test_control_characters_are_quoted_or_spelt_out(cli, folder, monkeypatch):
    folder("c.csv", 'id,score,genre\n"a\r=1+1",2,x\n\x1b[2Jb,1,y\n')
    assert '"a\r=1+1",1' in cli("rerank", "c.csv")[1]
    assert "\\x1b[2Jb" in cli("solve", "c.csv", "-k", 2, "--ignore", "genre")[1]
    monkeypatch.setattr(sys.stdout.buffer, "isatty", lambda: True)
    assert '"\\x1b[2Jb",2' in cli("rerank", "c.csv")[1]


def test_a_second_split_leaves_nothing_of_the_first(cli, folder):
    cli("split", "recbole.inter", "-o", "parts", "--train", 0.5, "--validation", 0.25)
    assert len(list(Path("parts").iterdir())) == 3
    cli("split", "recbole.inter", "-o", "parts")
    assert sorted(path.name for path in Path("parts").iterdir()) == ["test.csv", "train.csv"]


def test_an_output_is_never_an_input_even_on_the_first_run(cli, folder):
    assert "also an input" in cli("compare", "MDG-a_1", "-o", "mdp-runs.db")[2][0]
    Path("parts").mkdir()
    pd.read_csv("two-sessions.csv").to_parquet("parts/0.parquet")
    assert "inside the input" in cli("rerank", "parts", "-o", "parts/x.parquet")[2][0]


def test_a_second_study_keeps_the_first_result(cli, folder):
    study = "tune", "two-sessions.csv", "--items", "two-sessions.csv", "-k", 1, "--trials", 1
    assert cli(*study)[1].endswith("--solver tuned.json\n")
    first = Path("tuned.json").read_text()
    for _ in range(2):
        assert cli(*study, "--name", "b", "--diversity", 0.9)[1].endswith("--solver tuned-2.json\n")
    assert Path("tuned.json").read_text() == first
    assert cli(*study, "--trials", 2)[1].endswith("--solver tuned.json\n")


@on_posix
def test_standard_streams_in_an_ascii_locale(folder):
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    table = "id,score,genre\ncafé,2,x\nthé,1,y\n".encode()
    with Path(folder("log", "earlier\n")).open("ab") as log:
        arguments = "rerank", "-", "--exclude", "café", "-o", "/dev/stdout"
        subprocess.run([*MDP, *arguments], input=table, stdout=log, env=plain, check=True)
    assert Path("log").read_text("utf-8") == "earlier\nid,rank,score,genre\nthé,1,1.0,y\n"


def test_help_in_a_windows_code_page():
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert b"--trials" in subprocess.check_output([*MDP, "tune", "--help"], env=narrow)


@on_posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_nothing_is_left_after_a_signal(folder, name):
    pd.read_csv("two-sessions.csv").to_parquet("c.parquet")
    before = set(Path().iterdir())
    endless = "--solver", "tdi-pso", "--iterations", str(10**12), "-k", "1", "-o", "o.csv"
    command = [*MDP, "rerank", "c.parquet", "two-sessions.csv", *endless]
    usual = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup
    with subprocess.Popen(command) as process:
        signal.signal(signal.SIGHUP, usual)
        try:
            while set(Path().iterdir()) == before:
                assert process.poll() is None
                time.sleep(0.02)
            time.sleep(0.1)
            process.send_signal(signal.Signals[name])
            assert process.wait(60) == 128 + signal.Signals[name]
        finally:
            process.kill()
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize(("name", "separator"), [("o.csv", ","), ("o.tsv", "\t")])
def test_a_cell_that_looks_like_rows_reads_back(tmp_path, name, separator):
    note = "a\nv,j,2,b".replace(",", separator)
    table = pd.DataFrame({"user": ["u"], "item": "i", "score": 1.0, "note": note})
    write_table(table, tmp_path / name)
    assert read_table(tmp_path / name, ("item",), {})[0].frame["note"].tolist() == [note]


@on_posix
def test_a_later_run_removes_the_drafts_of_a_killed_one_only(tmp_path):
    script = (
        "import pathlib, sys; from mdp.files.output import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as draft:\n"
        "    draft.write_text('half'); print(draft, flush=True); input()"
    )
    command, table = [sys.executable, "-c", script, tmp_path / "a.csv"], pd.DataFrame({"x": [1]})
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        draft = Path(process.stdout.readline().decode().strip())
        write_table(table, tmp_path / "b.csv")
        assert draft.read_text() == "half"
        process.kill()
    write_table(table, tmp_path / "b.csv")
    assert list(tmp_path.iterdir()) == [tmp_path / "b.csv"]


@on_posix
def test_a_draft_has_the_rights_of_its_folder_or_of_the_file_it_replaces(tmp_path):
    (plain := tmp_path / "plain").mkdir()
    (private := tmp_path / "private.csv").touch(0o600)
    with replacing(private) as draft:
        assert draft.parent.stat().st_mode == plain.stat().st_mode
        assert draft.stat().st_mode == private.stat().st_mode
