import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import squareform

import mdp
from oracles import pair_optimum

DISTANCES = np.random.default_rng(0).random((3, 45))
NASTY = "<script>$\\x{_&</script>"


class Broken(mdp.Solver):
    def search(self, problem, rng):
        raise RuntimeError(NASTY)


class First(mdp.Solver):
    def search(self, problem, rng):
        yield range(problem.k)


@pytest.fixture(scope="module")
def runs():
    solvers = {"exact": "exact", NASTY: First(), "broken": Broken(), "tabu": "tabu"}
    return mdp.compare([mdp.MaxSum(d, 4) for d in DISTANCES], solvers, seeds=2, iterations=500)


def test_gaps_are_to_the_optimum_and_a_failure_ends_nothing(runs):
    optima = np.repeat([pair_optimum(squareform(d), 4) for d in DISTANCES], 2)
    first = runs[runs["solver"] == NASTY]
    assert first["gap"].tolist() == pytest.approx(1 - first["value"] / optima)
    summary = mdp.summarize(runs)
    assert summary["success_rate"].to_dict() == {"exact": 1, "tabu": 1, NASTY: 0, "broken": 0}
    assert summary.loc["broken", "failed"] == 6


def test_expected_time_counts_the_runs_that_missed():
    table = pd.DataFrame(
        {"seconds": [9, 9, 9], "time_to_target": [1, 2, np.nan], "success": [True, True, False]}
    )
    table = table.assign(problem="p", solver="s", gap=0.0, error="")
    assert mdp.summarize(table).loc["s", "expected_seconds"] == pytest.approx(6)


def test_friedman_and_holm():
    gaps = pd.DataFrame(
        np.random.default_rng(0).random((12, 3)) + np.array([0, 0.1, 1]), columns=list("abc")
    )
    table = gaps.reset_index(names="problem").melt("problem", var_name="solver", value_name="gap")
    tests = mdp.significance(table)
    assert tests.friedman_p == pytest.approx(stats.friedmanchisquare(*gaps.values.T).pvalue)
    # c loses all twelve: p = 2/2¹², tripled for the first pair and carried over to the second.
    assert tests.pairs["holm_p"].tolist() == pytest.approx(
        [6 / 4096] * 2 + [stats.wilcoxon(gaps.a, gaps.b).pvalue]
    )
    assert tests.pairs["better"].tolist()[:2] == ["a", "b"]


def test_reports_keep_text_as_text(runs, tmp_path):
    for name in "r.html", "r.tex":
        mdp.write_report(runs, tmp_path / name)
    page, latex = ((tmp_path / name).read_text("utf-8") for name in ("r.html", "r.tex"))
    assert ("<script>" in page, "&lt;script&gt;" in page, page.count('src="data:')) == (
        False,
        True,
        2,
    )
    assert r"\$\textbackslash x\{\_\&" in latex


def test_a_store_is_not_mistaken_for_other_data_or_parameters(tmp_path):
    changed = DISTANCES[0].copy()
    changed[7] += 9
    for distances, solver in (DISTANCES[0], "tabu"), (changed, "tabu"), (changed, mdp.Tabu(3)):
        table = mdp.compare(
            {"p": mdp.MaxSum(distances, 2)},
            [solver],
            seeds=1,
            iterations=50,
            store=tmp_path / "s.db",
        )
        assert table["value"][0] == distances.max()
    assert "tenure=3" in table["parameters"][0]


def test_a_killed_comparison_resumes(cli, kill_midway, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("m.txt", squareform(DISTANCES[0]))
    command = ["compare", "m.txt", "-k", "3", "--solvers", "tabu", "--seconds", "0.05"]

    def stored():
        with closing(sqlite3.connect("mdp-runs.db")) as database:
            return set(database.execute("SELECT * FROM runs"))

    kill_midway([*command, "--seeds", "9999"], "mdp-runs.db", "runs")
    before = stored()
    assert cli(*command, "--seeds", len(before) + 2, "-o", "runs.csv", "--report", "r.html")[0] == 0
    assert before < stored()
    assert len(stored()) == len(pd.read_csv("runs.csv")) == len(before) + 2
