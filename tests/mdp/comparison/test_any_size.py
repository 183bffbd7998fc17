"""`compare` and `tune` on problems whose size is free."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mdp
from mdp.comparison.format_1 import study_key
from mdp.comparison.identity import fingerprint
from mdp_problems.distances.proximity import Proximity
from mdp_problems.problem import as_problem

pytestmark = pytest.mark.usefixtures("interpreted", "folder")

LINE = [1, 0, 2, 9]
WORTHS = np.array([3.0, -1, 4, -2])


@pytest.fixture(autouse=True)
def _keep_interpreting(monkeypatch):
    for module in "mdp.comparison.runs", "mdp.tuning.objectives":
        monkeypatch.setattr(f"{module}.stop_interpreting", lambda: None)


class Plain(mdp.Problem):
    n = 4

    def __init__(self, k=None, min_k=None):
        self.k, self.min_k = k, min_k

    def value(self, selected):
        return float(WORTHS[selected].sum())


@mdp.compiled
class Worths(mdp.State):
    worths: np.ndarray

    def value(self, items):
        return self.worths[items].sum()


class Compiled(mdp.CompiledProblem):
    n, k, min_k = 4, None, 3

    def state(self):
        return Worths(WORTHS)


def problems():
    return [
        mdp.Thinning.from_vectors(LINE, 2),
        mdp.Covering.from_vectors(LINE, 1),
        mdp.MaxMean([6, -5, 1]),
        mdp.MaxMin.from_vectors(LINE, None, quotas=[mdp.Budget([1, 1, 1, 1], at_least=3)]),
        Plain(),
        Compiled(),
    ]


def test_a_comparison_resumes_and_reports(monkeypatch):
    settings = {"seeds": 1, "iterations": 20, "store": "runs.db"}
    runs = mdp.compare(problems(), ["greedy", "tabu"], **settings)
    assert set(runs["error"]) == {""}
    assert runs.query("solver == 'tabu'")["value"].tolist() == [3, 2, 3, 2, 7, 6]
    monkeypatch.setattr("mdp.comparison.compare.make_run", None)
    pd.testing.assert_frame_equal(mdp.compare(problems(), ["greedy", "tabu"], **settings), runs)
    mdp.write_report(runs, "report.tex")
    assert "tabu" in Path("report.tex").read_text()


def test_a_study_resumes():
    settings = {"solver": "tabu", "iterations": 5, "storage": "study.db"}
    mdp.tune(problems(), trials=1, **settings)
    tuned = mdp.tune(problems(), trials=2, **settings)
    assert len(tuned.study.trials) == 2
    assert np.isfinite(tuned.report["score"]).all()


def test_identities_differ_by_all_that_defines_a_problem():
    def variants():
        return [
            *problems(),
            mdp.Thinning.from_vectors(LINE, 1),
            mdp.Thinning.from_vectors(LINE, 2, k=2),
            mdp.Thinning.from_vectors(LINE, 2, weights=[1, 1, 1, 2]),
            mdp.Thinning.from_vectors(LINE, 2, weights=[1, 1, 2, 1]),
            mdp.Thinning.from_vectors(LINE, 2, existing=[5]),
            mdp.Thinning.from_vectors(LINE, 2, exclude=[0]),
            mdp.MaxMin.from_vectors(LINE, None, quotas=[mdp.Budget([1, 1, 1, 1], at_least=2)]),
            *(Plain(3, least) for least in (None, 1, 2)),
        ]

    used = variants()
    keys = [fingerprint(as_problem(problem)) for problem in used]
    assert len(set(keys)) == len(keys)
    for problem in used:
        mdp.solve(problem, "tabu", iterations=1)
    assert [fingerprint(as_problem(problem)) for problem in used] == keys


def test_format_1_had_no_free_sizes():
    assert study_key([mdp.Thinning.from_vectors(LINE, 2)], mdp.Tabu(), 5, 0) is None


def test_a_solver_for_a_fixed_k_is_refused_before_any_run():
    mixed = [mdp.MaxSum.from_vectors(LINE, 2), Plain()]
    with pytest.raises(ValueError, match="genetic needs a fixed k"):
        mdp.compare(mixed, ["greedy", "genetic"], store="runs.db")
    with pytest.raises(ValueError, match="genetic needs a fixed k"):
        mdp.tune(mixed, solver="genetic", storage="study.db")
    assert not Path("runs.db").exists()


def test_each_run_lists_the_close_pairs_that_it_needs(monkeypatch):
    listings, listed = [], Proximity.listed
    monkeypatch.setattr(Proximity, "listed", lambda *given: listings.append(1) or listed(*given))
    problem = mdp.Thinning.from_vectors(LINE, 2)
    mdp.solve(problem, "sweep", iterations=1)
    for solver, count in ("sweep", 4), ("greedy", 0), ("tabu", 4):  # with the warm-ups
        listings.clear()
        mdp.compare([problem], [solver], seeds=2, iterations=1)
        assert len(listings) == count


def test_the_commands_take_a_radius(cli, folder):
    given = folder("three.txt", "3 2\n0 1 1\n0 2 4\n1 2 4\n"), "--radius", 4, "--iterations", 5
    covering = "--objective", "covering", "--solvers", "sweep", "--seeds", 1
    assert cli("compare", *given, *covering, "-o", "runs.csv")[0] == 0
    assert pd.read_csv("runs.csv")["value"].tolist() == [1]
    assert cli("tune", *given, "--solver", "sweep", "--trials", 1)[0] == 0
    assert "--radius is for instances" in cli("compare", *given, "--items", "hit-items.csv")[2][0]
