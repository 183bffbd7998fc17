"""What users stored with each release still opens, whole."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest

import mdp
from mdp.comparison.identity import fingerprint

LISTS = "candidates.csv", "--items", "items.csv"
LAMBDA = "--validation", "validation.csv", "--max-loss", 0.1, "--name", "lambda"


@pytest.fixture(autouse=True)
def format_1(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("released") / "format-1", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def trials_of(name):
    study = optuna.load_study(study_name=name, storage="sqlite:///mdp-study.db")
    return [(trial.params, trial.values, trial.user_attrs) for trial in study.trials]


def test_a_tuned_lambda_gives_the_lists_that_it_gave(cli):
    arguments = "rerank", "candidates.csv", "items.csv", "--solver", "tuned-lambda.json"
    assert cli(*arguments)[1] == Path("lists.csv").read_text()
    code, otherwise, _ = cli(*arguments, "--relevance", "top", "--n-categories", "top")
    assert (code, otherwise != Path("lists.csv").read_text()) == (0, True)


def test_a_tuned_solver_means_the_papers_objective():
    tables = pd.read_csv("candidates.csv"), pd.read_csv("items.csv")
    weights = 0.40827433989268325, 0.3210494286788025, 0.2706762314285144
    solver = mdp.TdiPso(weights, 0.21024109986253192)
    expected = mdp.rerank(*tables, solver=solver, relevance="rank", n_categories="all")
    assert mdp.rerank(*tables, solver="tuned-solver.json").equals(expected)


@pytest.mark.parametrize(
    ("name", "options"), [("mdp", ("--solver", "tdi-pso")), ("lambda", LAMBDA)]
)
def test_a_study_goes_on_with_its_own_data_and_with_no_other(cli, name, options):
    before, command = trials_of(name), ("tune", *LISTS, *options, "--trials")
    for other in ("-k", 5), ("--relevance", "top"):
        assert "other data or settings" in cli(*command, 12, *other)[2][-1]
    for trials in 10, 12:
        assert cli(*command, trials, "-o", f"{trials}.json")[0] == 0
    after = trials_of(name)
    assert (after[: len(before)], len(after)) == (before, 12)


def test_old_runs_stay_in_their_store(cli):
    def rows():
        with closing(sqlite3.connect("mdp-runs.db")) as database:
            return set(database.execute("SELECT * FROM runs"))

    before = rows()
    assert cli("compare", *LISTS, "--users", 1, "--solvers", "greedy", "--seeds", 1)[0] == 0
    assert len(before) == 16
    assert before < rows()


def test_an_old_store_opens_whole():
    runs = mdp.load_runs("mdp-runs.db")
    assert runs.groupby("problem").size().to_dict() == dict.fromkeys(
        ["MDG-a_1", "user 0", "user 1", "user 2"], 4
    )
    assert runs["selected"][0] == [0, 1, 2, 3, 4, 11, 17, 24, 26, 28]


def test_old_runs_on_an_instance_resume_under_their_own_terms_only():
    old = mdp.load_runs("mdp-runs.db").query("problem == 'MDG-a_1' and solver == 'greedy'")

    def reused(problem, **options):
        runs = mdp.compare([problem], ["greedy"], seeds=3, store="mdp-runs.db", **options)
        mdp.write_report(runs, "report.tex")
        return runs["seconds"].isin(old["seconds"]).tolist()

    assert reused("MDG-a_1", iterations=500) == [True, True, False]
    assert "Machine: not recorded; " in Path("report.tex").read_text("utf-8")
    others = {"evaluations": 10**6}, {"references": {"MDG-a_1": 1}}, {"clock": "processor"}
    for other in *others, {"iterations": 501}:
        assert not any(reused("MDG-a_1", **{"iterations": 500} | other))
    assert not any(reused(mdp.load_instance("MDG-a_1", 49), iterations=500))


@pytest.mark.usefixtures("interpreted")
class TestAStudyOfASolverThatHasChanged:
    def test_it_goes_on_with_its_own_problems(self):
        """The release made its first four trials by this call."""
        problems = [mdp.MaxSum(x, 12) for x in np.random.default_rng(0).random((3, 1770))]
        given = {"solver": "tabu", "iterations": 100, "storage": "sqlite:///tabu.db", "name": "t"}
        with pytest.raises(ValueError, match="other data or settings"):
            mdp.tune(problems[::-1], trials=4, **given)
        assert mdp.tune(problems, trials=4, **given).solver == mdp.Tabu(87)
        assert len(mdp.tune(problems, trials=5, **given).study.trials) == 5


def test_an_old_study_refuses_a_budget_that_it_could_not_have_had(cli):
    assert "has another budget" in cli("tune", *LISTS, "--evaluations", 10**9)[2][-1]


def test_the_identities_of_format_2_do_not_drift():
    """A study that was stored with these would be refused if they did."""
    table = pd.DataFrame({"user": ["a", "b"], "score": [0.5, 1.0], "tags": [{"x", "y"}, set()]})
    problems = (
        mdp.MaxSum.from_vectors([0.5, 1, 4], 2),
        mdp.Reranking([2, 1], 1, categories=["a", "b"]),
    )
    assert fingerprint(table, mdp.TdiPso(), mdp.Memetic(), problems) == "dda57ec3e9253b81e51b02cd"


class Spread(mdp.Problem):
    n, k = 15, 4

    def __init__(self, seed):
        self.weights = np.random.default_rng(seed).normal(size=(self.n, self.n))

    def value(self, selected):
        return float(self.weights[np.ix_(selected, selected)].sum())


def test_a_study_of_a_users_code_goes_on_under_another_python():
    given = {"solver": "tabu", "iterations": 5, "storage": "sqlite:///own.db"}
    own, others = ([Spread(seed) for seed in range(first, first + 5)] for first in (5, 0))
    study = mdp.tune(own, trials=3, **given).study
    assert study.best_value > 0  # so that other problems score otherwise
    older = {"python": "3.11.7", "identity": "the hash of that Python's bytecode"}
    study.set_user_attr("mdp", study.user_attrs["mdp"] | older)
    with pytest.raises(ValueError, match="other data or settings"):
        mdp.tune(others, trials=4, **given)
    for trials in 4, 5:
        assert len(mdp.tune(own, trials=trials, **given).study.trials) == trials


@pytest.mark.usefixtures("interpreted")
def test_using_a_budget_does_not_change_its_identity():
    budget = mdp.Budget([1, 2, 3], at_most=4)
    before = fingerprint(budget)
    mdp.diversify([3, 2, 1], 2, quotas=[budget])
    assert fingerprint(budget) == before
