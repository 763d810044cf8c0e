"""A search on a loopback Dask cluster of two worker processes, beside the same search on two threads.

    python benchmarks/cluster.py [--seconds 60]

The search is sized to take about that long on the threads. Times are by the clock, for the whole call.
"""

import argparse
import time

from distributed import LocalCluster

import inoculum
from inoculum.examples.rapeseed import ROLES, simulate

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
}


def timed(restarts, **where):
    started = time.perf_counter()
    model = inoculum.search(simulate(), **ROLES, restarts=restarts, **where)
    return time.perf_counter() - started, model


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=60, help="how long each search is to take")
    seconds = parser.parse_args().seconds
    restarts = round(400 * seconds / timed(400, jobs=2)[1].summary["train_seconds"])
    here, local = timed(restarts, jobs=2)
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
        there, remote = timed(restarts, scheduler=cluster.scheduler_address)
    same = remote.json() == local.json() and remote.result.topologies.equals(local.result.topologies)
    print(
        f"{local.summary['networks']:,} networks: {here:.1f} s on two threads, {there:.1f} s on two workers"
    )
    print(f"Throughput: {here / there:.0%} of the threads' (target: 85% on a search of a minute)")
    print(f"The same model and errors: {'yes' if same else 'NO'}")


if __name__ == "__main__":
    main()
