"""The manual's examples run, and its plug-ins work by entry-point name too."""

import doctest
import re
import sys
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

import mdp
from mdp.synthetic import recommendations
from mdp.testing import check_problem, check_solver

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
IN_MODULES = {own.__name__: own for own in (check_problem, check_solver, recommendations)}
ENTRY_POINTS = """
[mdp.solvers]
random = extending:RandomSearch
[mdp.problems]
variance = extending:Variance
[mdp.measures]
rarest = extending:Rarity
"""


def examples(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_examples_run_and_their_assertions_hold(page, tmp_path, monkeypatch):
    assert "assert " in examples(page)
    (tmp_path / f"{page.stem}.py").write_text(examples(page), "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    import_module(page.stem)


def test_a_whole_study_takes_under_40_lines():
    study = examples(ROOT / "docs/studies.md").partition("mdp.write_report(")[0]
    assert [step for step in ("mdp.Solver", "mdp.tune(", "mdp.compare(") if step not in study] == []
    assert len(study.splitlines()) + 1 < 40


def test_plug_ins_by_name(tmp_path, monkeypatch, cli):
    if "extending" not in sys.modules:
        (tmp_path / "extending.py").write_text(examples(ROOT / "docs/extending.md"), "utf-8")
    (package := tmp_path / "mine-1.0.dist-info").mkdir()
    (package / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text(ENTRY_POINTS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)

    problem = mdp.make_problem("variance", [4, 0, 5, 9], 2)
    assert mdp.solve(problem, "random").selected.tolist() == [1, 3]

    pd.DataFrame({"user": 1, "item": range(4), "rank": range(4)}).to_csv("c.csv", index=False)
    pd.DataFrame({"item": range(4), "categories": list("aaab")}).to_csv("i.csv", index=False)
    options = "-k", 1, "--diversity", 0.9, "--solver", "random", "--measure", "rarest"
    assert cli("rerank", "c.csv", "i.csv", *options)[1].splitlines()[1] == "1,3,1,3"


@pytest.mark.slow
@pytest.mark.parametrize("name", [*mdp.__all__, *IN_MODULES])
def test_each_public_name_has_an_example_that_holds(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    docstring = (IN_MODULES.get(name) or getattr(mdp, name)).__doc__
    test = doctest.DocTestParser().get_doctest(docstring, {"__name__": "example"}, name, None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    failed, attempted = runner.run(test)
    assert (failed, attempted > 0) == (0, True)
