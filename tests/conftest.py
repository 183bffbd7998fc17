import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which the repository may not carry."""
    if "MDP_DATA" not in os.environ:
        pytest.skip("set MDP_DATA to the folder of public data sets")
    return Path(os.environ["MDP_DATA"])


@pytest.fixture
def cli(capsys):
    """Run `mdp` in this process, and return its exit code, output and messages."""
    from mdp.cli import main

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return code, out, [line for line in err.splitlines() if "compiling" not in line]

    return run
