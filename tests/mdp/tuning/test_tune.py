import itertools
import json
import sys
import time
from dataclasses import dataclass
from types import SimpleNamespace
from typing import ClassVar

import numpy as np
import optuna
import pytest

import mdp
from cases import PAPER
from mdp.synthetic import recommendations
from oracles import coverage_value

CANDIDATES, ITEMS = recommendations(users=60, items=300, length=40)
CANDIDATES["position"] = CANDIDATES.groupby("user").cumcount()
LIKED = CANDIDATES[
    np.random.default_rng(0).random(len(CANDIDATES)) < 0.8 - CANDIDATES["position"] / 50
]


def test_the_study_starts_from_the_paper_and_its_result_can_be_used(tmp_path):
    tuned = mdp.tune(CANDIDATES, ITEMS, trials=15, k=5, diversity=0.7, **PAPER)
    assert list(tuned.study.trials[0].params.values()) == [0.3, 0.3, 0.4, 0.4]
    assert sum(tuned.solver.weights) == pytest.approx(1)
    assert 0 <= tuned.report.loc["tuned", "gap"] < tuned.report.loc["start", "gap"]
    assert tuned.importances().sum() == pytest.approx(1)

    held = np.flatnonzero(np.random.default_rng(0).permutation(60) < 18)
    tuned.save(tmp_path / "tuned.json")
    values = []
    for seed, rows in (0, ~CANDIDATES["user"].isin(held)), (1, CANDIDATES["user"].isin(held)):
        lists = mdp.rerank(CANDIDATES[rows], ITEMS, 5, solver=tmp_path / "tuned.json", seed=seed)
        genres = (
            ITEMS["categories"]
            .str.split("|")
            .map(set)[CANDIDATES["item"]]
            .to_numpy()
            .reshape(60, 40)
        )
        own = lists.groupby("user")["position"]
        values.append(
            np.mean([coverage_value(p.tolist(), genres[user], 0.7, 16) for user, p in own])
        )
    assert values == pytest.approx([tuned.study.best_value, tuned.report.loc["tuned", "score"]])


def test_a_plug_in_is_tuned_on_problems_by_its_own_space():
    @dataclass(frozen=True)
    class Window(mdp.Solver):
        start: int = 0
        stride: int = 1
        space: ClassVar = {"start": mdp.Between(0, 3), "stride": mdp.OneOf((1, 2))}

        def search(self, problem, rng):
            yield self.start + self.stride * np.arange(problem.k)

    problems = [
        mdp.MaxSum(np.abs(x[:, None] - x), 2) for x in (np.arange(6.0) ** p for p in (2, 3, 4))
    ]
    tuned = mdp.tune(problems, solver=Window(), trials=30)
    assert (tuned.solver, tuned.unseen) == (Window(3, 2), "held-out problems")


@pytest.mark.parametrize("max_loss", [0.05, None])
def test_lambda_is_tuned_on_real_precision(max_loss):
    tuned = mdp.tune(CANDIDATES, ITEMS, validation=LIKED, max_loss=max_loss, trials=12)
    trials = {
        t.params["diversity"]: (t.user_attrs["precision"], t.values[-1]) for t in tuned.study.trials
    }
    precision, coverage = trials[tuned.diversity]
    floor = precision if max_loss is None else 0.95 * trials[0][0]
    assert precision >= floor
    assert coverage == max(c for p, c in trials.values() if p >= floor)
    assert len(tuned.study.directions) == (2 if max_loss is None else 1)
    assert tuned.report.loc["change", "coverage"] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_loss": 0.1}, "needs validation"),
        ({"solver": "greedy"}, "no parameters to tune"),
        ({"validation": LIKED, "seconds": 1}, "takes no seconds"),
        ({"workers": 2}, "need a storage"),
        ({"validation": LIKED, "diversity": 0.3}, "what is tuned"),
    ],
)
def test_bad_requests_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        mdp.tune(CANDIDATES, ITEMS, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [("{}", "not a file that"), ("x", "cannot use"), ('{"format": 3}', "newer mdp")],
)
def test_bad_setting_files_are_named(tmp_path, text, message):
    (tmp_path / "t.json").write_text(text)
    with pytest.raises(ValueError, match=message):
        mdp.rerank(CANDIDATES, ITEMS, solver=str(tmp_path / "t.json"))


@pytest.mark.slow
def test_a_killed_study_resumes_with_two_workers(cli, kill_midway, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CANDIDATES.to_csv("c.csv", index=False)
    ITEMS.to_csv("i.csv", index=False)
    command = "tune", "c.csv", "--items", "i.csv"

    def done():
        study = optuna.load_study(study_name="mdp", storage="sqlite:///mdp-study.db")
        return [(t.number, t.params, t.value) for t in study.trials if t.value is not None]

    kill_midway([*command, "--trials", "9999"], "mdp-study.db", "trials WHERE state = 'COMPLETE'")
    before = done()
    code, out, _ = cli(*command, "--trials", len(before) + 5, "--workers", 2)
    after = done()
    assert (code, after[: len(before)], len(after)) == (0, before, len(before) + 5)
    assert len({str(params) for _, params, _ in after}) == len(after)
    assert "Importances" in out
    assert cli("rerank", "c.csv", "i.csv", "--solver", "tuned.json")[0] == 0
    assert "other data or settings" in cli(*command, "-k", 4)[2][0]


VECTORS = np.random.default_rng(0).normal(size=(300, 1024))


@pytest.mark.slow
def test_a_tuned_file_applies_its_whole_objective(tmp_path):
    objective = {"relevance": "score", "measure": "herfindahl", "n_categories": 20}
    tuned = mdp.tune(CANDIDATES, ITEMS, validation=LIKED, trials=5, **objective)
    tuned.save(path := tmp_path / "t.json")
    for diversity in None, 0.9:
        spelt = mdp.rerank(CANDIDATES, ITEMS, diversity=diversity or tuned.diversity, **objective)
        assert mdp.rerank(CANDIDATES, ITEMS, solver=path, diversity=diversity).equals(spelt)
    one = {"scores": [9, 5, 4], "k": 2, "categories": list("aab")}
    spelt = mdp.diversify(**one, diversity=tuned.diversity, **objective)
    assert mdp.diversify(**one, solver=path, relevance="score").value == spelt.value
    for other in {"relevance": "top"}, {"measure": "coverage"}, {"n_categories": "all"}:
        with pytest.raises(ValueError, match=f"was tuned for {next(iter(other))}="):
            mdp.rerank(CANDIDATES, ITEMS, solver=path, **other)
    with pytest.raises(ValueError, match="was tuned for measure="):
        mdp.solve(mdp.Reranking(**one), path)


def test_a_file_tuned_for_a_measure_of_the_users_asks_for_it(tmp_path):
    class Spread(mdp.Measure):
        def diversity(self, rows):
            return np.ptp(rows) / 300

    few = CANDIDATES[:80]
    mdp.tune(few, ITEMS, measure=Spread, trials=1, iterations=1).save(path := tmp_path / "t.json")
    with pytest.raises(ValueError, match="your measure Spread; pass it"):
        mdp.rerank(few, ITEMS, solver=path)
    assert len(mdp.rerank(few, ITEMS, solver=path, measure=Spread, iterations=1)) == 20


def test_lambda_is_scored_by_the_measure_that_it_weighs():
    held = CANDIDATES[np.random.default_rng(0).permutation(60)[CANDIDATES["user"]] < 18]
    report = mdp.tune(CANDIDATES, ITEMS, validation=LIKED, trials=2, measure="herfindahl").report
    audited = mdp.audit(held[held["position"] < 10], ITEMS, samples=0).users["herfindahl"]
    assert report.loc["start", "herfindahl"] == pytest.approx(audited.mean() / 16)

    embedded = ITEMS[["item"]].assign(embedding=list(VECTORS))
    report = mdp.tune(CANDIDATES, embedded, validation=LIKED, trials=2).report
    plain = mdp.evaluate(held, LIKED, embedded, k=10, vectors=VECTORS).mean()
    assert report.loc["start"].to_dict() == pytest.approx(plain[report.columns].to_dict())


@pytest.mark.parametrize("max_loss", [0.05, None])
@pytest.mark.parametrize("scale", [1e-3, 3e3])
def test_a_study_finds_the_narrow_range_in_which_lambda_acts(scale, max_loss):
    candidates = CANDIDATES.assign(score=CANDIDATES["score"] * scale)
    options = {"relevance": "raw", "max_loss": max_loss, "trials": 12}
    tuned = mdp.tune(candidates, ITEMS, validation=LIKED, **options)
    assert 0.01 < tuned.diversity / (1 - tuned.diversity) / scale < 100
    assert tuned.report.loc["change", "coverage"] > 0.05


@pytest.mark.slow
def test_a_stored_study_refuses_any_other_input(tmp_path):
    items = ITEMS[["item"]].assign(embedding=list(VECTORS))
    changed = VECTORS.copy()
    changed[:, 500] += 1
    indexed = CANDIDATES.set_index("user")

    def tune(candidates, items):
        storage = f"sqlite:///{tmp_path}/s.db"
        return mdp.tune(candidates, items, trials=1, iterations=1, storage=storage).study

    tune(indexed, items)
    assert len(tune(indexed.copy(), items.assign(embedding=list(VECTORS.copy()))).trials) == 1
    for other in (
        (indexed, items.assign(embedding=list(changed))),
        (indexed.rename(columns={"score": "position", "position": "score"}), items),
        (indexed.set_axis(indexed.index // 2), items),
    ):
        with pytest.raises(ValueError, match="other data or settings"):
            tune(*other)


@pytest.mark.parametrize("storage", [optuna.storages.InMemoryStorage(), "sqlite:///:memory:"])
def test_workers_cannot_share_a_storage_in_memory(storage):
    with pytest.raises(ValueError, match="would lose their trials"):
        mdp.tune(CANDIDATES, ITEMS, workers=2, storage=storage)


def test_options_on_instances_are_used_or_refused(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("m.txt", 1 - np.eye(6))  # which does not say how many to choose
    assert cli("tune", "m.txt", "-k", 3, "--trials", 1, "--iterations", 5)[0] == 0
    for verb in "tune", "compare":
        for option in "--measure", "--metric", "--relevance":
            assert f"{option} needs a candidates file" in cli(verb, "m.txt", option, "x")[2][-1]


LINES = [mdp.MaxSum.from_vectors(np.arange(6.0) ** power, 2) for power in (2, 3)]


@dataclass(frozen=True)
class Pair(mdp.Solver):
    second: int | None = 1
    delay: float = 0
    hook: object = None
    name = "tabu"  # which must not make it the built-in one
    space: ClassVar = {"second": mdp.Between(1, 5)}

    def search(self, problem, rng):
        time.sleep(self.delay * (self.second == 5))
        yield [0, self.second or 2]


@dataclass
class Duck:
    second: int = 1
    space: ClassVar = Pair.space

    def search(self, problem, rng):
        yield [0, self.second]


@pytest.mark.usefixtures("interpreted")
class TestBudgetsAndOwnSolvers:
    def test_a_minimised_objective_is_tuned_downwards(self):
        problem = SimpleNamespace(n=6, k=2, lower_is_better=True, value=lambda x: 1 + x.sum())
        tuned = mdp.tune([problem], solver=Pair(4), trials=15)
        assert tuned.solver == Pair(1)
        assert tuned.report["score"].tolist() == [-1.5, 0, 0]  # 5, 2 and 2 against greedy's 2

    def test_a_slow_setting_pays_under_seconds(self):
        given = {"solver": Pair(5, delay=0.12), "trials": 4}
        assert mdp.tune(LINES[:1], **given).solver.second == 5
        assert mdp.tune(LINES[:1], seconds=0.05, **given).solver.second < 5

    @pytest.mark.parametrize("limit", [{"evaluations": 7}, {"evaluations": 7, "seconds": 9}])
    @pytest.mark.parametrize("data", [(LINES,), (CANDIDATES[:80], ITEMS)])
    def test_each_run_has_the_budget(self, data, limit):
        counts = []

        class Counting(Pair):
            def search(self, problem, rng):
                for count in itertools.count(1):
                    counts.append(count)
                    yield range(problem.k)

        mdp.tune(*data, solver=Counting(), trials=1, **limit)
        assert max(counts) == 7

    def test_a_stored_study_refuses_another_budget(self, tmp_path):
        given = {"solver": Pair(), "trials": 1, "storage": f"sqlite:///{tmp_path}/s.db"}
        mdp.tune(LINES, evaluations=9, **given)
        for other in {}, {"evaluations": 8}, {"seconds": 9}, {"evaluations": 9, "seconds": 9}:
            with pytest.raises(ValueError, match="other data or settings"):
                mdp.tune(LINES, **other, **given)

    def test_a_parameter_that_starts_as_none_is_tuned_too(self):
        tuned = mdp.tune(LINES, solver=Pair(None), trials=20)
        assert tuned.study.trials[0].user_attrs["solver"] == repr(Pair(None))
        assert (tuned.solver, "second" in tuned.importances()) == (Pair(5), True)
        trials = mdp.tune(LINES, solver="tabu", trials=6, iterations=2).study.trials
        assert any("patience" in trial.params for trial in trials)

    @pytest.mark.parametrize("kind", [Pair, Duck])
    def test_a_solver_without_a_package_is_saved_and_loaded(self, kind, tmp_path):
        mdp.tune(LINES, solver=kind(), trials=15).save(path := tmp_path / "t.json")
        for own in kind, kind():
            assert mdp.solve(LINES[0], mdp.load_tuned(path, own)).selected.tolist() == [0, 5]
        with pytest.raises(ValueError, match=f"your solver '{kind.__name__}'; open it with"):
            mdp.solve(LINES[0], path)
        with pytest.raises(ValueError, match="not for Tabu"):
            mdp.load_tuned(path, mdp.Tabu)

    def test_what_a_file_cannot_hold_is_asked_for(self, tmp_path):
        mdp.tune(LINES, solver=Pair(3, hook=len), trials=1).save(path := tmp_path / "t.json")
        assert mdp.load_tuned(path, Pair(hook=len)).solver == Pair(3, hook=len)
        with pytest.raises(ValueError, match=r"could not hold \['hook'\]"):
            mdp.load_tuned(path, Pair)

    @pytest.mark.parametrize("name", ["planted", "planted:Solver", "planted.Solver", "planted.py"])
    def test_nothing_that_a_file_names_is_imported(self, name, tmp_path, monkeypatch):
        (tmp_path / "planted.py").write_text("raise SystemExit")
        monkeypatch.syspath_prepend(tmp_path)
        (path := tmp_path / "t.json").write_text(
            json.dumps({"format": 1, "solver": name, "parameters": {}, "diversity": None})
        )
        with pytest.raises(ValueError, match="unknown solver"):
            mdp.load_tuned(path)


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("name", ["a%20b.db", "what?.db", "{x}#é.db", "file:a.db"])
def test_a_study_and_a_store_have_the_name_that_was_given(tmp_path, monkeypatch, name):
    if sys.platform == "win32" and set(name) & set("?:"):
        pytest.skip("Windows has no such names")
    monkeypatch.chdir(tmp_path)
    problems = [mdp.MaxSum.from_vectors([0, 1, 5, 9], 2)]
    for trials in 1, 2:
        tuned = mdp.tune(problems, solver="tabu", trials=trials, iterations=2, storage=name)
    mdp.compare(problems, ["tabu"], seeds=1, iterations=2, store=name)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert (len(tuned.study.trials), len(mdp.load_runs(name))) == (2, 1)
