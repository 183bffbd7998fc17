import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import settings

from mdp_problems.compiling.pointers import type_of

os.environ.setdefault("MDP_INTERPRET_SECONDS", "0")  # so that the tests run compiled code
settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which the repository may not carry."""
    if "MDP_DATA" not in os.environ:
        pytest.skip("set MDP_DATA to the folder of public data sets")
    return Path(os.environ["MDP_DATA"])


@pytest.fixture(scope="class")
def interpreted():
    """Run the kernels as plain Python: there is nothing to compile, and a wrong index raises."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "mdp_problems.compiling.Kernel.version_for", lambda self, *_, **__: self.function
        )
        yield


@pytest.fixture
def cli(capsys):
    """Run `mdp` in this process, and return its exit code, output and messages.

    The line on what was read is left out, unless `with_notices` is true.
    """
    from mdp.cli import main

    def run(*arguments, with_notices=False):
        notices = () if with_notices else ("mdp: read ",)
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return code, out, [line for line in err.splitlines() if not line.startswith(notices)]

    return run


@pytest.fixture
def kill_midway():
    """Run `mdp` in a process, and kill it once an SQLite file has three of some rows."""

    def count(database, rows):
        with suppress(sqlite3.Error), closing(sqlite3.connect(database)) as connection:
            return connection.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]
        return 0

    def run(arguments, database, rows):
        with subprocess.Popen([sys.executable, "-m", "mdp", *arguments]) as process:
            try:
                while count(database, rows) < 3:
                    assert process.poll() is None
                    time.sleep(0.05)
            finally:
                process.kill()

    return run


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Work in a new folder that has the sample files. Call it to write a file there."""
    shutil.copytree(Path(__file__).with_name("inputs"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
        return name

    return write


@pytest.fixture(autouse=True, scope="session")
def _hear_ctrl_c():
    """A shell starts a background job with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def kernel_calls(monkeypatch):
    """A set of each kernel's name with the types that it is called with. Nothing compiles."""
    calls = set()

    def note(kernel, *arguments, **_):
        calls.add((kernel.function.__name__, *map(type_of, arguments)))
        return kernel.function

    monkeypatch.setattr("mdp_problems.compiling.Kernel.version_for", note)
    for module in "mdp.warming", "mdp.reranking.rehearsal":
        monkeypatch.setattr(f"{module}.stop_interpreting", lambda: None)
    return calls
