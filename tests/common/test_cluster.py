"""On a real cluster of two worker processes, on loopback."""

import os
import socket
import time
from functools import partial
from unittest import mock

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_info

import inoculum
from inoculum import InputError
from inoculum.common import cluster as clusters
from inoculum.common.work import WAITING, Work, cores
from inoculum.examples.rapeseed import ROLES, simulate

SEARCH = {**ROLES, "hidden": (3, 9), "rbf": (10, 30), "restarts": 100}
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
}


@pytest.fixture(scope="module")
def client():
    with (
        mock.patch.dict(os.environ, OPENBLAS_NUM_THREADS="2"),  # which the workers inherit
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as joined,
    ):
        yield joined


@pytest.fixture(scope="module")
def searched_here():
    return inoculum.search(simulate(), **SEARCH)


def test_a_search_is_the_same_as_here(client, searched_here):
    there = inoculum.search(simulate(), **SEARCH, scheduler=client.scheduler.address)
    assert there.json() == searched_here.json()
    assert there.result.topologies.equals(searched_here.result.topologies)


def test_a_fit_is_the_same_as_here_and_the_users_client_stays_open(client):
    table = simulate().query("temperature > 20")
    here, there = (inoculum.fit(table, **ROLES, scheduler=each) for each in (None, client))
    assert there.json() == here.json()
    assert client.submit(abs, -1).result() == 1


def test_curves_are_the_same_as_here_through_the_command(client, command, tmp_path):
    simulate().to_csv(data := tmp_path / "mould.csv", index=False)
    words = ["curves", data, "--time", "day", "--target", "log_cfu", "--run", "experiment"]
    here, there = command(*words), command(*words, "--scheduler", client.scheduler.address)
    assert (there.code, there.out) == (0, here.out)
    assert len(there.out.splitlines()) == 17


def test_both_workers_take_pieces_and_a_shared_argument_reaches_each_once(client):
    def piece(rows, number, *, pause):
        time.sleep(pause)
        return os.getpid(), id(rows), rows.flags.writeable, rows[number]

    rows = np.arange(100_000.0)
    with Work(scheduler=client) as work:
        results = work.run("Looking", [partial(piece, rows, each, pause=0.05) for each in range(40)])
    assert [each[3] for each in results] == list(range(40))
    copies = {each[:3] for each in results}
    assert sorted((pid, writeable) for pid, _, writeable in copies) == [
        (pid, True) for pid in sorted(client.run(os.getpid).values())
    ]


def test_a_workers_blas_has_one_thread_for_our_pieces_alone(client):
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with Work(scheduler=client) as work:
        assert work.run("Asking", [threads] * 4) == [{1}] * 4
    assert [max(each) for each in client.run(threads).values()] == [min(cores(), 2)] * 2


def test_an_input_error_on_a_worker_reaches_the_user_as_one(client):
    with Work(scheduler=client) as work, pytest.raises(InputError, match="--jobs must be"):
        work.run("Failing", [partial(Work, 0)])


def test_workers_with_another_version_are_refused(client, monkeypatch):
    monkeypatch.setattr(clusters, "__version__", "99")
    with pytest.raises(InputError, match="Install Inoculum 99"):
        inoculum.search(simulate(), **SEARCH, scheduler=client)


def test_a_worker_killed_midway_changes_nothing(client, searched_here):
    living = [psutil.Process(each) for each in client.run(os.getpid).values()]

    def kill_one(stage, done, total):
        if stage.startswith("Training") and done >= 3 and len(living) == 2:
            living.pop().kill()

    there = inoculum.search(simulate(), **SEARCH, scheduler=client, progress=kill_one)
    assert len(living) == 1
    assert there.json() == searched_here.json()
    assert there.result.topologies.equals(searched_here.result.topologies)


def test_a_cluster_without_workers_is_waited_for_until_it_goes_away():
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:

        def close(stage, done, total):
            if stage == WAITING:
                cluster.close()

        work = Work(progress=close, scheduler=cluster.scheduler_address)
        with work, pytest.raises(InputError, match="cluster went away"):
            work.run("Waiting", [os.getpid])


@pytest.mark.parametrize("listening", [False, True])
def test_an_unreachable_scheduler_is_one_clear_error(command, tmp_path, monkeypatch, listening):
    monkeypatch.setattr(clusters, "_CONNECT_SECONDS", 0.5)
    simulate().to_csv(data := tmp_path / "mould.csv", index=False)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
        own.listen() if listening else own.close()
        done = command(
            "search", data, "--target", "log_cfu", "--scheduler", address, "--out", tmp_path / "out"
        )
    assert done.code == 2
    assert done.err.splitlines()[-1].startswith(f"inoculum: No Dask scheduler answers at '{address}'")
    assert "Traceback" not in done.err
    assert not (tmp_path / "out").exists()


def test_a_workers_port_the_dashboards_and_a_misspelt_protocol_are_no_schedulers(client, monkeypatch):
    monkeypatch.setattr(clusters, "_CONNECT_SECONDS", 0.5)
    dashboard = f"tcp://127.0.0.1:{client.cluster.scheduler.http_server.port}"
    misspelt = client.scheduler.address.replace("tcp", "tpc")
    for address in (next(iter(client.nthreads())), dashboard, misspelt):
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            inoculum.search(simulate(), **SEARCH, scheduler=address)
