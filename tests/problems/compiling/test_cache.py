"""The compile cache, through real processes and a plug-in whose files change."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from mdp_problems.compiling import cache
from mdp_problems.compiling.digest import digest

pytestmark = pytest.mark.slow

PLUG_IN = """
import mdp, numpy as np, helper

@mdp.compiled
class Weights(mdp.State):
    weights: np.ndarray
    def value(self, items):
        return helper.scaled(self.weights[items].sum())

class Heaviest(mdp.CompiledProblem):
    n, k = 3, 2
    def state(self):
        return Weights(np.array([1.0, 2.0, 4.0]))
"""
HELPER = "import numba\nFACTOR = {}\n@numba.njit\ndef scaled(x):\n    return FACTOR * x\n"
# Root may write anywhere. As on Windows, nothing but a failed write shows that it may not.
REFUSE_WRITES = """
import os, pathlib
def write_bytes(path, content, write=pathlib.Path.write_bytes):
    if path.is_relative_to(os.environ["NUMBA_CACHE_DIR"]):
        raise PermissionError(13, "Access is denied")
    return write(path, content)
pathlib.Path.write_bytes = write_bytes
"""
REPORT = """
from numba.core import event
with event.install_recorder("numba:compile") as compiles:
    print(Heaviest().value([1, 2]), "compiled" if compiles.buffer else "cached")
"""


@pytest.fixture
def python(tmp_path):
    (tmp_path / "helper.py").write_text(HELPER.format(1))
    (tmp_path / "plug.py").write_text(PLUG_IN)

    def run(code, **variables):
        folders = {"NUMBA_CACHE_DIR": tmp_path / "cache", "XDG_CACHE_HOME": tmp_path / "own"}
        variables = os.environ | folders | variables
        command = [sys.executable, "-B", "-c", code]
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


@pytest.fixture(params=["", "1"], ids=["private", "public"])
def both_ways(request, monkeypatch):
    monkeypatch.setenv("MDP_PUBLIC_NUMBA", request.param)


def test_an_edit_in_another_file_is_noticed_and_a_deleted_plug_in_does_no_harm(python, tmp_path):
    assert python("from plug import *" + REPORT) == "6.0 compiled"
    assert python("from plug import *" + REPORT) == "6.0 cached"
    (tmp_path / "helper.py").write_text(HELPER.format(5))
    assert python("from plug import *" + REPORT) == "30.0 compiled"
    (tmp_path / "plug.py").rename(tmp_path / "other.py")
    assert python("from other import *" + REPORT) == "30.0 compiled"


def test_classes_of_the_same_name_do_not_share_code(python):
    second = PLUG_IN.replace("return helper", "return -helper")
    assert python(PLUG_IN + REPORT + second + REPORT).split() == [
        "6.0",
        "compiled",
        "-6.0",
        "compiled",
    ]


def test_with_no_writable_folder_it_compiles_each_time(python):
    # Root may write anywhere but below a file.
    nowhere = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], f"{os.devnull}/cache")
    for _ in range(2):
        assert python("from plug import *" + REPORT, **nowhere) == "6.0 compiled"


@pytest.mark.usefixtures("both_ways")
def test_a_read_only_cache_is_used_and_a_damaged_entry_heals_elsewhere(python, tmp_path):
    assert python("from plug import *" + REPORT) == "6.0 compiled"
    (tmp_path / "cache/mdp").chmod(0o555)
    read_only = REFUSE_WRITES + "from plug import *" + REPORT
    assert python(read_only) == "6.0 cached"
    for path in tmp_path.glob("cache/mdp/*"):
        path.write_bytes(path.read_bytes()[:-1])
    assert [python(read_only), python(read_only)] == ["6.0 compiled", "6.0 cached"]
    assert list(tmp_path.glob("own/mdp/kernels/*"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: b"",
        lambda stored: stored[: len(stored) // 2],
        lambda stored: stored[:500] + bytes([stored[500] ^ 1]) + stored[501:],
        lambda stored: b"garbage" + stored[7:],
    ],
    ids=["empty", "truncated", "bit flipped", "overwritten"],
)
def test_a_damaged_entry_is_a_miss_until_it_is_written_again(damage, tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    entry, path = bytes(range(256)) * 4, tmp_path / "mdp/kernel"
    cache.write("kernel", entry)
    path.write_bytes(damage(path.read_bytes()))
    assert cache.read("kernel") is None
    cache.write("kernel", entry)
    assert cache.read("kernel") == entry


def test_a_user_without_a_home_just_misses(monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", f"{os.devnull}/cache")
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.delenv(name, raising=False)
    cache.write("kernel", b"entry")
    assert cache.read("kernel") is None


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("llvmlite.binding.get_host_cpu_name", lambda: "another"),
        ("numba.config.CPU_FEATURES", "-another"),
        ("numba.config.BOUNDSCHECK", 2),
        ("numba.__version__", "0.1"),
    ],
)
def test_another_processor_or_compiler_has_entries_of_its_own(setting, value, monkeypatch):
    usual = digest(len)
    monkeypatch.setattr(setting, value)
    assert digest(len) != usual


def test_an_untested_numba_takes_the_public_way(python):
    newer = "import numba, sys; numba.version_info = numba.version_info._replace(short=(0, 99))\n"
    private = "print('mdp_problems.compiling.numba_private' in sys.modules)"
    assert python(newer + "from plug import *" + REPORT + private) == "6.0 compiled\nFalse"


def test_first_use_from_threads_and_across_a_fork(python):
    code = """
import multiprocessing, time
from concurrent.futures import ThreadPoolExecutor
from plug import *
def best(_):
    return mdp.solve(Heaviest(), "greedy", seconds=30).value
with ThreadPoolExecutor(3) as threads:
    in_threads = threads.map(best, range(3))
    time.sleep(0.2)
    with multiprocessing.get_context("fork").Pool(2) as forks:
        print(*forks.map_async(best, range(2)).get(60), *in_threads)
"""
    assert python(code).split() == ["6.0"] * 5


def test_processes_that_compile_at_once_leave_a_cache_that_works(python):
    with ThreadPoolExecutor(3) as pool:
        first = list(pool.map(python, ["from plug import *" + REPORT] * 3))
    assert {report.split()[0] for report in first} == {"6.0"}
    assert python("from plug import *" + REPORT) == "6.0 cached"


@pytest.mark.usefixtures("both_ways")
def test_a_full_disk_costs_only_the_cache(python):
    full = "import resource as r, plug; r.setrlimit(r.RLIMIT_FSIZE, (500, 500)); from plug import *"
    assert python(full + REPORT) == "6.0 compiled"
    assert python("from plug import *" + REPORT) == "6.0 compiled"


def test_a_plug_in_can_compile_while_its_module_is_imported(python, tmp_path):
    (tmp_path / "eager.py").write_text(PLUG_IN + REPORT)
    assert python("import eager") == "6.0 compiled"


def test_without_the_compiler_everything_runs_as_plain_python(python):
    code = """
import mdp, mdp.synthetic
print(mdp.diversify([3, 2, 1], 2, categories=list("aab"), seconds=9).selected)
print(len(mdp.rerank(*mdp.synthetic.recommendations(users=3))))
print(mdp.solve(mdp.MaxSum.from_vectors([0, 1, 5, 9], 2)).value)
"""
    assert python(code, NUMBA_DISABLE_JIT="1").splitlines() == ["[0 2]", "30", "9.0"]
