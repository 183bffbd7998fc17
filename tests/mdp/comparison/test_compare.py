import itertools
import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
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
    assert runs["selected"].tolist() == [None, None, [0, 1]]  # not the subset that came too late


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


class Cheapest(mdp.Problem):
    n, k, lower_is_better = 4, 2, True

    def value(self, selected):
        return float(np.array([1, 2, 4, 8])[selected].sum())


class Sampling(mdp.Solver):
    def search(self, problem, rng):
        while True:
            yield rng.choice(problem.n, problem.k, replace=False)


LINE = mdp.MaxSum.from_vectors([0, 1, 5, 9], 2)
THREE = {"dear": Fixed([2, 3]), "cheap": Fixed([0, 1]), "fair": Fixed([0, 2])}


@pytest.mark.usefixtures("interpreted")
class TestBudgetsAndReferences:
    def test_a_minimised_objective_keeps_its_sign(self):
        runs = mdp.compare([Cheapest()], THREE, seeds=1, iterations=1)
        assert runs["value"].tolist() == [12, 3, 5]
        assert runs["gap"].tolist() == pytest.approx([3, 0, 2 / 3])
        assert (runs["reference"][0], runs["success"].tolist()) == (3, [False, True, False])
        assert mdp.summarize(runs).index.tolist() == ["cheap", "fair", "dear"]
        curves = mdp.convergence_plot(runs).axes[0].lines
        assert [line.get_ydata()[-1] for line in curves] == pytest.approx([300, 0, 200 / 3])

    @pytest.mark.parametrize(
        ("problem", "gaps"), [(Cheapest(), [1.4, -0.4, 0]), (LINE, [0.2, 0.8, 0])]
    )
    def test_gaps_are_to_the_users_reference_even_if_it_is_beaten(self, problem, gaps):
        runs = mdp.compare({"p": problem}, THREE, seeds=1, iterations=1, references={"p": 5})
        assert runs["gap"].tolist() == pytest.approx(gaps)
        assert runs["success"].tolist() == [gap <= 0 for gap in gaps]

    def test_evaluations_are_limited_and_counted_and_seeds_are_as_given(self):
        priced = []
        problem = SimpleNamespace(n=30, k=3, value=lambda x: priced.append(1) or x.sum())
        runs = mdp.compare([problem], [Sampling()], seeds=np.array([7, 3]), evaluations=25)
        assert (runs["seed"].tolist(), runs["evaluations"].tolist()) == ([7, 3], [25, 25])
        assert 50 <= len(priced) <= 60  # with the warm-ups and final checks
        alone = [mdp.solve(problem, Sampling(), seed=seed, evaluations=25) for seed in (7, 3)]
        assert runs["selected"].tolist() == [result.selected.tolist() for result in alone]
        assert mdp.convergence_plot(runs).axes[0].get_xlabel() == "Evaluations"

    def test_too_few_evaluations_for_a_subset_are_a_failure(self):
        runs = mdp.compare([LINE], ["greedy", First()], seeds=1, evaluations=1)
        assert runs["error"].tolist() == ["it had no subset within its budget", ""]

    def test_waiting_costs_no_processor_time(self):
        class Waiting(mdp.Solver):
            def search(self, problem, rng):
                time.sleep(0.25)
                yield [0, 3]

        wall, processor = (
            mdp.compare([LINE], [Waiting()], seeds=1, seconds=0.1, clock=clock).iloc[0]
            for clock in ("wall", "processor")
        )
        assert (wall["success"], processor["value"]) == (False, 9)
        assert processor["time_to_target"] <= processor["seconds"] < 0.1

    def test_a_run_is_stored_for_its_own_budget_and_target(self, tmp_path):
        instance, store = mdp.MaxSum.from_vectors(np.linspace(0, 1, 500), 50), tmp_path / "s.db"
        instance.name = "MDG-a_1"
        budgets = [
            {"iterations": 2},
            {"evaluations": 2},
            {"evaluations": 3},
            {"evaluations": 3, "seconds": 9},
            {"evaluations": 3, "seconds": 9, "clock": "processor"},
            {"iterations": 2, "references": {"MDG-a_1": 1}},  # no published value stops it
        ]
        for count, budget in itertools.chain(enumerate(budgets, 1), [(6, x) for x in budgets]):
            mdp.compare([instance], [Sampling()], seeds=1, store=store, **budget)
            assert len(mdp.load_runs(store)) == count
        options = {"seeds": 1, "iterations": 2, "store": store, "references": {"mdg-a 1": 1e4}}
        run = mdp.compare([instance], [Sampling()], **options).iloc[0]
        assert run["gap"] == pytest.approx(1 - run["value"] / 1e4)

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"seeds": []}, "at least one seed"),
            ({"seeds": [1, 2, 1]}, "seed 1 is given twice"),
            ({"seeds": [0.5]}, "a seed must be a whole number"),
            ({"clock": "cpu"}, "choose from wall, processor"),
            ({"evaluations": 0}, "evaluations must be"),
            ({"references": {"q": 1}}, "'q' names no problem, and the problem 'p' has none"),
            ({"references": {"p": np.inf}}, "reference for 'p' is inf"),
            ({"references": {"p": "9"}}, "reference for 'p' must be a number"),
            ({"references": [9]}, "must map"),
        ],
    )
    def test_bad_requests_are_named(self, options, message):
        with pytest.raises(ValueError, match=message):
            mdp.compare({"p": LINE}, [First()], **options)

    def test_the_command(self, cli, folder):
        np.savetxt("m.txt", squareform(DISTANCES[0]))
        folder("best.csv", "\ufeffProblem;Reference\r\nm;0,5\r\nanother;7\r\n")
        command = "compare", "m.txt", "-k", 2, "--solvers", "tabu", "--evaluations", 500
        assert cli(*command, "--seeds", "8,5", "--references", "best.csv", "-o", "r.csv")[0] == 0
        runs = pd.read_csv("r.csv")
        assert (runs["seed"].tolist(), runs["reference"].tolist()) == ([8, 5], [0.5, 0.5])
        assert squareform(DISTANCES[0])[*json.loads(runs["selected"][0])] == DISTANCES[0].max()
        assert mdp.summarize(runs).loc["tabu", "failed"] == 0
        message = cli(*command, "--references", folder("b.csv", "problem,best\nm,1\n"))[2][-1]
        assert message.endswith("no column 'reference'; its columns are ['problem', 'best']")
        assert "--seeds takes a count" in cli(*command, "--seeds", "1-5")[2][-1]

    def test_the_command_names_a_lists_items_by_id(self, cli, folder):
        folder("c.csv", "user,item,score\nu,x,1\nu,y,3\nu,z,2\n")
        folder("i.csv", "item,categories\nx,a\ny,a\nz,a\n")
        options = "-k", 2, "--solvers", "greedy", "--seeds", "4,", "--iterations", 1, "-o", "r.csv"
        assert cli("compare", "c.csv", "--items", "i.csv", *options)[0] == 0
        assert json.loads(pd.read_csv(Path("r.csv"))["selected"][0]) == ["y", "z"]


@pytest.mark.usefixtures("interpreted")
class TestIdentityOfAList:
    def test_every_rule_and_term_counts(self):
        options = [
            {},
            *({"quotas": [mdp.Budget([1, 2, 3, 4], at_most=most)]} for most in (5, 6)),
            *({"spacing": [mdp.Spacing(list("abac"), apart)]} for apart in (2, 3)),
            *({"slots": {place: 3}} for place in (1, 2)),
            *({"prices": [0, 0, 0, price]} for price in (0.1, 0.2)),
            *({"measure": mdp.Blend(mdp.Term("coverage", of=list(x)))} for x in ("aabb", "abab")),
        ]
        problems = [mdp.Reranking([4, 3, 2, 1], 2, categories=list("aabc"), **x) for x in options]
        assert len(set(map(fingerprint, problems))) == len(options)
