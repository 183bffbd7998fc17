from dataclasses import dataclass
from typing import ClassVar

import pytest

import mdp
from mdp.cli.options import configured_solver

pytestmark = pytest.mark.usefixtures("interpreted")


class Total(mdp.Problem):
    n, k = 9, 2

    def value(self, selected):
        return float(sum(selected))


@dataclass(frozen=True)
class Own(mdp.Solver):
    share: float = 0.5
    length: int = 3
    space: ClassVar = {"share": mdp.Between(0, 1), "length": mdp.Between(1, 8)}

    def search(self, problem, rng):
        yield [0, self.length]


def tune(solver, **options):
    return mdp.tune([Total()], solver=solver, **{"trials": 2, "evaluations": 40} | options)


@pytest.fixture
def registered(tmp_path, monkeypatch):
    (package := tmp_path / "own-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: own\nVersion: 1\n")
    (package / "entry_points.txt").write_text(f"[mdp.solvers]\nmine = {__name__}:Own\n")
    monkeypatch.syspath_prepend(tmp_path)


def test_a_float_stays_one_between_whole_bounds():
    first, second = (trial.params for trial in tune(Own()).study.trials)
    assert first == {"share": 0.5, "length": 3}
    assert (0 < second["share"] < 1, type(second["length"])) == (True, int)


def test_the_file_of_an_instance_opens_by_its_entry_point(registered, tmp_path):
    (tuned := tune(Own())).save(tmp_path / "own.json")
    assert mdp.load_tuned(tmp_path / "own.json").solver == tuned.solver


def test_a_parameter_must_be_of_its_type(registered):
    assert configured_solver("mine", ["length=4", "share=1"]) == Own(1, 4)
    with pytest.raises(ValueError, match="length must be a whole number, not 'abc'"):
        configured_solver("mine", ["length=abc"])


def test_a_plain_name_is_an_sqlite_file(tmp_path):
    tune(Own(), storage=tmp_path / "plain.db")
    assert len(tune(Own(), storage=str(tmp_path / "plain.db"), trials=1).study.trials) == 2


def test_a_budget_too_small_for_any_subset():
    with pytest.raises(ValueError, match="no first subset within 3 evaluations"):
        tune("tabu", evaluations=3)
    assert tune(Own(), evaluations=3).report["gap"].isna().all()


def test_mistakes_are_named():
    class Paired(Own):
        space: ClassVar = {"share": (0, 1)}

    with pytest.raises(ValueError, match=r"gives 'share' as \(0, 1\); use mdp.Between"):
        tune(Paired())
    for name, value in {"objective": "min-diff", "clock": "processor"}.items():
        with pytest.raises(ValueError, match=f"tune takes no {name}="):
            tune(Own(), **{name: value})
