"""The full search of 184,000 networks on the simulated rapeseed example, through the command.

    python benchmarks/search.py

It also times the first run's compilation, and Ctrl-C. It needs Linux or macOS, for a process's peak memory.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from inoculum.examples.rapeseed import simulate

COLUMNS = ["--target", "log_cfu", "--inputs", "temperature", "aw", "--time", "day", "--run", "experiment"]
TINY = ["--hidden", "2", "--rbf", "2", "--restarts", "1"]
_MEGABYTE = 1e6 if sys.platform == "darwin" else 1e6 / 1024  # in ru_maxrss's unit


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float


def start(folder, data, *options):
    command = [sys.executable, "-m", "inoculum", "search", data, *COLUMNS, "--jobs", "2", "--json", *options]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    with (folder / "summary.json").open("w") as summary:
        return subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdout=summary,
            stderr=subprocess.PIPE,
            text=True,
            # A process that a script starts in the background would inherit a deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )


def cost(folder, *options):
    started, process = time.perf_counter(), start(folder, "example.csv", *options)
    said = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(said)
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / _MEGABYTE)


def seconds_to_stop(folder, data, *options):
    process = start(folder, data, *options)
    next(line for line in process.stderr if line.startswith("Training"))
    time.sleep(1)
    started = time.perf_counter()
    process.send_signal(signal.SIGINT)
    process.communicate()
    if process.returncode != 130:
        sys.exit(f"The search ended with {process.returncode}, and not by Ctrl-C.")
    return time.perf_counter() - started


def main(folder):
    simulate().to_csv(folder / "example.csv", index=False)
    first, again = cost(folder, *TINY), cost(folder, *TINY)
    print(
        f"Compiling on the first run: {first.seconds - again.seconds:.1f} s (target: under 40), "
        f"{first.cpu - again.cpu:.1f} s of CPU, {first.megabytes:.0f} MB at the peak"
    )
    for options in ([], ["--no-early-stop"]):
        full, summary = cost(folder, *options), json.loads((folder / "summary.json").read_text())
        targets = ("", "") if options else (" (target: under 20)", " (target: under 500)")
        print(
            f"{summary['networks']:,} networks{' with --no-early-stop' * len(options)}: "
            f"{full.seconds:.1f} s{targets[0]}, of which training {summary['train_seconds']:.1f} s; "
            f"{full.cpu:.1f} s of CPU; {full.megabytes:.0f} MB at the peak{targets[1]}"
        )
    large = pd.concat(
        [simulate(seed).assign(day=lambda each, seed=seed: each["day"] + seed / 100) for seed in range(102)]
    )
    large.to_csv(folder / "large.csv", index=False)
    cases = [
        ("example.csv",),
        ("large.csv", "--hidden", "16", "--activations", "tanh/tanh", "--no-early-stop"),
    ]
    small, big = (seconds_to_stop(folder, *each) for each in cases)
    print(f"From Ctrl-C to exit: {small:.2f} s, and {big:.2f} s with {len(large):,} rows (target: under 1)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
