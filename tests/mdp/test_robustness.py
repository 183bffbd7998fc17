"""Other processes, Ctrl-C, a full disk, and input past the limits."""

import gzip
import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pytest

import mdp
from cases import KINDS, random_builder
from mdp.synthetic import recommendations
from mdp_solvers.registry import SOLVERS

CANDIDATES, ITEMS = recommendations(users=200, items=300, length=50)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's resource limits")


def copied(thing):
    return pickle.loads(pickle.dumps(thing))


def python(code, folder):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.usefixtures("interpreted")
class TestPickling:
    @pytest.mark.parametrize("kind", KINDS)
    def test_problems_and_results(self, kind):
        problem = random_builder(kind, 7, 3, np.random.default_rng(0))(exclude=[0])
        result = mdp.solve(problem, "greedy")
        assert problem.value(result.selected) == pytest.approx(result.value)
        assert mdp.solve(copied(problem), "greedy").selected.tolist() == result.selected.tolist()
        assert (repr(copied(result)), copied(result).history) == (repr(result), result.history)
        assert copied(mdp.Interrupted(result)).result.value == result.value

    def test_solvers(self):
        solvers = [*SOLVERS.values(), mdp.Tabu(tenure=3)]
        assert copied(solvers) == solvers


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_pools_after_threads_were_used(method):
    rerank = partial(mdp.rerank, items=ITEMS, threads=2)
    expected = rerank(CANDIDATES)
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        assert pool.submit(rerank, CANDIDATES).result(60).equals(expected)


def test_ctrl_c_stops_a_batch_and_its_threads():
    mdp.rerank(CANDIDATES[:50], ITEMS, solver="tabu")
    before = threading.active_count()
    timer = threading.Timer(0.3, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        mdp.rerank(CANDIDATES, ITEMS, solver="tabu", iterations=10**15)
    timer.join()
    assert threading.active_count() == before


@on_linux
@pytest.mark.parametrize("output", ["o.csv", "o.parquet"])
def test_a_full_disk_leaves_the_earlier_output(output, tmp_path):
    CANDIDATES.to_parquet(tmp_path / "c.parquet")
    ITEMS.to_csv(tmp_path / "i.csv")
    (tmp_path / output).write_text("earlier")
    code = f"""
import resource, sys, mdp.cli
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
sys.exit(mdp.cli.main(["rerank", "c.parquet", "i.csv", "-o", "{output}"]))
"""
    mdp.rerank(CANDIDATES, ITEMS)  # so that the process finds it compiled
    status, _, errors = python(code, tmp_path)
    assert (status, errors.splitlines()[-1]) == (1, "mdp: error: [Errno 27] File too large")
    assert (tmp_path / output).read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 3


@on_linux
def test_input_past_the_limits_is_refused_under_a_memory_cap(tmp_path):
    (tmp_path / "sparse.txt").write_text("20000 1\n1 2 5\n")
    (tmp_path / "bomb.txt.gz").write_bytes(gzip.compress(b"1 " * 2**22) * 500)
    code = """
import resource, types
import numpy as np, pandas, psutil, mdp
mdp.load_instance
cap = psutil.Process().memory_info().vms + 2**30
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
lists = dict(scores=np.zeros(20_000), vectors=np.ones((20_000, 2)))
for job in [
    lambda: mdp.MaxSum(np.broadcast_to(1.0, (20_000, 20_000)), 5),
    lambda: mdp.MaxMin.from_vectors(np.broadcast_to(1.0, (10**6, 500)), 5),
    lambda: mdp.load_instance("sparse.txt", 2),
    lambda: mdp.load_instance("bomb.txt.gz", 2),
    lambda: mdp.diversify(k=5, measure="facility-location", **lists),
    lambda: mdp.diversify(k=10_000, measure="log-det", **lists),
    lambda: mdp.diversify(k=5, solver=mdp.TdiPso(particles=10**9), **lists),
    lambda: mdp.diversify(k=5, solver=mdp.Memetic(population=10**9), **lists),
    lambda: mdp.diversify(k=5, solver=mdp.Genetic(population=10**9), **lists),
    lambda: mdp.solve(types.SimpleNamespace(n=10**9, k=2, value=sum)),
    lambda: mdp.solve(types.SimpleNamespace(n=2**31, k=2, value=sum)),
]:
    try:
        job()
    except mdp.TooLargeError:
        print("refused")
"""
    assert python(code, tmp_path) == (0, "refused\n" * 11, "")
