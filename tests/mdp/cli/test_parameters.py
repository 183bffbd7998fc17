import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pytest
import typer
from typer.testing import CliRunner

import mdp.cli
from mdp.cli.parameters import as_command

VERBS = list(typer.main.get_command(mdp.cli.app).commands)


@dataclass
class Inner:
    dry_run: Annotated[bool, "Change nothing."] = False


@dataclass(kw_only=True)
class Outer:
    panel = "Sizes"

    width: Annotated[int, typer.Option("-w"), "How wide."] = 1
    inner: Inner


def test_a_verb_gets_its_groups_of_options_as_dataclasses():
    calls = []

    def verb(*, outer: Outer, name: str = "a"):
        calls.append((outer, name))

    app, runner = typer.Typer(add_completion=False), CliRunner()
    app.command()(as_command(verb))
    runner.invoke(app, ["-w", "3", "--dry-run"])
    assert calls == [(Outer(width=3, inner=Inner(True)), "a")]
    shown = runner.invoke(app, ["--help"]).output
    assert all(text in shown for text in ("Sizes", "How wide.", "Change nothing."))
    assert runner.invoke(app, ["--no-dry-run"]).exit_code == 2


@pytest.mark.parametrize("verb", [[], *([verb] for verb in VERBS)], ids=["mdp", *VERBS])
def test_help_shows_no_type_for_flags(cli, verb):
    code, out, _ = cli(*verb, "--help")
    assert (code, "Usage" in out, "<bool>" in out) == (0, True, False)


def test_help_does_not_wait_for_pandas():
    script = "import sys, mdp.cli; mdp.cli.main(['--help']); sys.exit('pandas' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_only_one_file_of_the_command_knows_spacing():
    files = Path(mdp.cli.__file__).parent.glob("*.py")
    assert [x.name for x in files if "spacing" in x.read_text("utf-8").lower()] == [
        "constraints.py"
    ]
