"""The manual's examples run, and its plug-ins work by entry-point name too."""

import re
import sys
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

import mdp

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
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


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_examples_run_and_their_assertions_hold(page, tmp_path, monkeypatch):
    (tmp_path / f"{page.stem}.py").write_text(examples(page), "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert import_module(page.stem).mdp is mdp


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
