"""A Dask cluster that fails ends the study with a message."""

import socket
import subprocess
import sys

import pytest
from distributed import LocalCluster

from evenhand_curator.study import workers
from evenhand_shared.errors import BadInput


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(workers, "_POLLING_SECONDS", 0.1)
    monkeypatch.setattr(workers, "run_task", lambda material, task: (task, material / task))


@pytest.fixture
def cluster():
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with LocalCluster(n_workers=0, threads_per_worker=1, processes=False, **options) as own:
        yield own


def results(address, tasks=(1, 2)):
    return dict(workers.run_tasks(6, tasks, address, None))


def test_no_workers(cluster, monkeypatch):
    monkeypatch.setattr(workers, "_WORKERLESS_SECONDS", 0.3)
    with pytest.raises(BadInput, match="has no workers"):
        results(cluster.scheduler_address)


def test_a_worker_that_comes_late(cluster, monkeypatch):
    monkeypatch.setattr(workers, "notice", lambda _: cluster.scale(1))
    assert results(cluster.scheduler_address) == {1: 6, 2: 3}


def test_a_tasks_own_error_is_not_blamed_on_the_cluster(cluster):
    cluster.scale(1)
    with pytest.raises(ZeroDivisionError):
        results(cluster.scheduler_address, [0])


def test_a_scheduler_that_is_killed(monkeypatch):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen([*command, "--dashboard-address", "127.0.0.1:0"], stderr=subprocess.DEVNULL) as scheduler:
        monkeypatch.setattr(workers, "_require_a_worker", lambda _: scheduler.kill())
        try:
            with pytest.raises(BadInput, match="was lost"):
                results(f"tcp://127.0.0.1:{port}")
        finally:
            scheduler.kill()
