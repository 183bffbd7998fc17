import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import squareform

import mdp
from mdp.comparison.identity import fingerprint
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


def table_of(gaps):
    table = pd.DataFrame(gaps).reset_index(names="problem")
    table = table.melt("problem", var_name="solver", value_name="gap")
    errors = np.where(table["gap"].isna(), "crashed", "")
    return table.assign(error=errors, success=table["gap"] == 0, seconds=1.0, time_to_target=np.nan)


def test_one_bad_loss_does_not_make_the_winner_the_loser():
    table = table_of({"B": [*np.linspace(0.001, 0.002, 19), 0], "A": [0] * 19 + [0.9]})
    pair = mdp.significance(table).pairs.iloc[0]
    assert (pair["better"], pair["p"] < 0.001) == ("A", True)
    assert mdp.summarize(table).index.tolist() == ["A", "B"]


def test_a_solver_that_mostly_crashes_ranks_last():
    table = table_of({"crash": [0] + [np.nan] * 4, "good": [0.1] * 5, "poor": [0.5] * 5})
    assert mdp.summarize(table).index.tolist() == ["good", "poor", "crash"]
    assert "crash" not in mdp.significance(table).pairs["better"].tolist()


def test_a_run_is_judged_by_its_best_at_the_deadline():
    class Late(mdp.Solver):
        def __init__(self, early):
            self.early = early

        def search(self, problem, rng):
            yield from self.early
            time.sleep(0.6)
            yield [0, 3]

    solvers = {"late": Late([[0, 1]]), "never": Late([]), "first": First()}
    problem = mdp.MaxSum.from_vectors([0, 1, 5, 9], 2)
    runs = mdp.compare([problem], solvers, seeds=1, seconds=0.3).set_index("solver")
    assert runs["value"].tolist() == pytest.approx([1, np.nan, 1], nan_ok=True)
    assert (runs["reference"].tolist(), runs["success"].tolist()) == ([1] * 3, [True, False, True])


class Fixed(mdp.Solver):
    def __init__(self, picks):
        self.picks = picks

    def search(self, problem, rng):
        yield self.picks


@pytest.mark.parametrize("stores", [False, True])
@pytest.mark.parametrize("kind", [list, np.array])
def test_plug_ins_that_differ_only_in_an_attribute_are_two_solvers(kind, stores, tmp_path):
    solvers, store = [Fixed(kind([0, 1])), Fixed(kind([0, 2]))], tmp_path / "s.db"
    problem = mdp.MaxSum.from_vectors([0, 1, 5], 2)
    runs = mdp.compare([problem], solvers, seeds=1, iterations=1, store=store if stores else None)
    assert runs["value"].tolist() == [1, 5]


def test_any_change_to_a_problem_or_to_its_code_means_new_runs(tmp_path):
    def run(problem):
        options = {"seeds": 1, "iterations": 1000, "store": tmp_path / "s.db"}
        return mdp.compare([problem], ["auto"], **options).iloc[0]

    def listed(last):
        return mdp.Reranking(-np.arange(1000), 2, categories=["a"] * 999 + [last], diversity=1)

    def plain(rate):
        return SimpleNamespace(n=4, k=2, value=rate)

    first = run(listed("a"))
    assert run(listed("a"))["seconds"] == first["seconds"]
    assert run(listed("b"))["value"] == 2 * first["value"]
    rates = lambda chosen: chosen.max(), lambda chosen: chosen.sum()
    assert [run(plain(rate))["value"] for rate in rates] == [3, 5]


def test_an_identity_is_the_same_in_another_process(tmp_path):
    (tmp_path / "script.py").write_text("""
import dataclasses, functools, numpy as np, mdp
from mdp.comparison.identity import fingerprint
WEIGHTS = {"a", "b", "c"}

@dataclasses.dataclass(frozen=True)
class Mine(mdp.Solver):
    depth: int = 3
    space = {"depth": mdp.Between(1, 5)}
    def search(self, problem, rng):
        yield np.arange(len(WEIGHTS))

@mdp.compiled
class Sums(mdp.State):
    weights: np.ndarray
    def value(self, items):
        return self.weights[items].sum()

class Heaviest(mdp.CompiledProblem):
    n, k, pick = 3, 2, staticmethod(functools.partial(np.sort, axis=0))
    def state(self):
        return Sums(np.ones(3))

print(fingerprint(Mine(), Heaviest(), mdp.Reranking([2, 1], 1, categories=[WEIGHTS, "d"])))
""")
    command = [sys.executable, tmp_path / "script.py"]
    printed = {
        subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": x}) for x in "12"
    }
    assert len(printed) == 1


@pytest.mark.usefixtures("interpreted")
class TestIdentityOfASubclass:
    @pytest.mark.parametrize("solver", ["greedy", "memetic"])
    @pytest.mark.parametrize("base", [mdp.MaxSum, mdp.MaxMin])
    def test_solving_it_changes_nothing(self, base, solver):
        problem = type("Mine", (base,), {"__module__": __name__}).from_vectors([0, 1, 5, 9], 2)
        before = fingerprint(problem)
        mdp.solve(problem, solver, iterations=2)
        assert fingerprint(problem) == before
