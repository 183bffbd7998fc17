"""A real Dask cluster of separate processes, on the loopback interface."""

import os
import signal
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import mdp
from mdp.synthetic import recommendations
from mdp.workers import open_workers

CANDIDATES, ITEMS = recommendations(users=300, items=200, length=30)
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::ResourceWarning")]


@pytest.fixture(scope="module")
def client():
    mdp.rerank(CANDIDATES, ITEMS)  # so that the workers find it compiled
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster, set_as_default=False) as own,
    ):
        yield own


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr("mdp.reranking.job._CLUSTER_PART_ROWS", 1000)


def test_the_command_gives_the_local_lists(client, cli, tmp_path):
    CANDIDATES.to_parquet(candidates := tmp_path / "c.parquet")
    ITEMS.to_csv(items := tmp_path / "i.csv")
    remote = cli("rerank", candidates, items, "--scheduler", client.scheduler.address)
    assert remote[:2] == (0, mdp.rerank(CANDIDATES, ITEMS).to_csv(index=False))


def test_limits_on_exposure_give_the_local_lists(client):
    capped = mdp.rerank(CANDIDATES, ITEMS, exposure=(cap := mdp.Exposure(at_most=40)))
    remote = mdp.rerank(CANDIDATES, ITEMS, exposure=cap, scheduler=client)
    pd.testing.assert_frame_equal(remote, capped)
    assert (remote["item"].value_counts().max(), remote.attrs) == (40, capped.attrs)


def test_a_worker_is_killed_midway(client, tmp_path):
    @dataclass(frozen=True)
    class Fatal(mdp.Auto):
        """The default solver, but the process that prepares the fifth search dies."""

        log: Path

        def chosen_for(self, problem):
            with self.log.open("a") as file:
                print(os.getpid(), file=file)
            if self.log.read_text().split()[4:5] == [str(os.getpid())]:
                os.kill(os.getpid(), signal.SIGKILL)
            return super().chosen_for(problem)

    lists = mdp.rerank(CANDIDATES, ITEMS, solver=Fatal(tmp_path / "log"), scheduler=client)
    pd.testing.assert_frame_equal(lists, mdp.rerank(CANDIDATES, ITEMS))
    processes = set(map(int, (tmp_path / "log").read_text().split()))
    assert processes - set(client.run(os.getpid).values()), "no worker died"


def test_a_comparison_equals_the_local_one(client):
    problems = [
        mdp.Reranking(range(12), 4, categories=ITEMS["categories"][x : x + 12]) for x in (0, 50)
    ]
    columns = ["problem", "solver", "seed", "value", "error"]
    remote, local = (
        mdp.compare(problems, ["exact", "tdi-pso"], seeds=3, iterations=2, scheduler=where)[columns]
        for where in (client, None)
    )
    assert remote.equals(local)
    assert not remote["error"].any()


@pytest.mark.parametrize("options", [{"iterations": 3}, {"validation": CANDIDATES[::7]}])
def test_a_study_equals_the_local_one(client, options):
    remote, local = (
        mdp.tune(CANDIDATES, ITEMS, trials=3, scheduler=where, **options)
        for where in (client, None)
    )
    assert [t.values for t in remote.study.trials] == [t.values for t in local.study.trials]
    assert (remote.solver, remote.diversity) == (local.solver, local.diversity)


def test_workers_that_join_later_are_used():
    def overlap(_, task):
        started = time.time()
        time.sleep(0.3)
        return started, time.time()

    options = {
        "threads_per_worker": 8,
        "protocol": "tcp",
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with (
        LocalCluster(n_workers=0, processes=False, **options) as cluster,
        Client(cluster, set_as_default=False) as own,
        open_workers(own) as workers,
    ):
        threading.Timer(0.2, cluster.scale, [1]).start()
        spans = list(workers.map(overlap, None, range(16)))
    assert max(sum(start <= now < end for start, end in spans) for now, _ in spans) > 2
