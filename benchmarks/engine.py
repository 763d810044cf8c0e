"""The training engine beside R's nnet and scikit-learn's MLP, on the same simulated rows.

    python benchmarks/engine.py [--avx2] [--activation tanh]

Each trains one-hidden-layer networks for 200 quasi-Newton iterations without weight decay, on one core.
Times are CPU time. It needs Rscript with the nnet package, and takes under a minute.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

import inoculum
from inoculum.common.work import cores
from inoculum.engine.activations import ACTIVATIONS, LINEAR
from inoculum.engine.layers import Topology
from inoculum.engine.networks import mean_squared_errors, pack_rows, starting_weights, train_networks
from inoculum.examples.rapeseed import true_level

ITERATIONS = 200
HIDDEN = (2, 9, 16)
PEER_NETWORKS = {153: 101, 3000: 15}  # by the number of rows; the engine trains 20 times as many
AVX2_ALONE = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}

# nnet does not return its iterations. Those that ended early are run again, untimed, to read its trace,
# which has a line for every tenth.
NNET = """
library(nnet)
given <- commandArgs(TRUE); rows <- as.matrix(read.csv(given[1])); n <- as.integer(given[-1])
x <- rows[, -ncol(rows)]; y <- rows[, ncol(rows)]
train <- function(seed, trace = FALSE) {
  set.seed(seed)
  nnet(x, y, size = n[1], linout = TRUE, maxit = n[3], reltol = 0, abstol = 0, trace = trace)
}
invisible(train(0))
spent <- system.time(fits <- lapply(seq_len(n[2]), train))
iterations <- sapply(seq_len(n[2]), function(seed) if (fits[[seed]]$convergence) n[3] else
  5 + 10 * sum(startsWith(capture.output(invisible(train(seed, TRUE))), "iter")))
cat(sum(spent[1:2]) / n[2], median(sapply(fits, function(f) sqrt(f$value / length(y)))), mean(iterations))
"""


class Timing(NamedTuple):
    seconds: float  # for each network
    rmse: float  # the median, on the standardised target
    iterations: float  # the mean


def simulate(count):
    """Mould counts at `count` distinct settings: inputs on [-1, 1], and a standardised target."""
    random = np.random.default_rng(count)
    x = random.uniform(-1, 1, (count, 3))
    y = true_level(30 + 30 * x[:, 0], 21 + 9 * x[:, 1], 0.825 + 0.075 * x[:, 2]) + random.normal(
        0, 0.1, count
    )
    return x, (y - y.mean()) / y.std()


def engine(x, y, hidden, networks, activation):
    topology = Topology(x.shape[1], hidden, 1, ACTIVATIONS.index(activation), LINEAR)

    def train(count):
        rows, starts = pack_rows(x, y[:, None]), starting_weights(topology, 0, range(count))
        trained = train_networks(topology, starts, rows, iterations=ITERATIONS)
        return np.sqrt(mean_squared_errors(topology, trained.weights, rows)), trained.iterations

    train(1)
    started = time.process_time()
    errors, iterations = train(networks)
    return Timing((time.process_time() - started) / networks, np.median(errors), iterations.mean())


def nnet(x, y, hidden, networks):
    with tempfile.TemporaryDirectory() as folder:
        script, rows = Path(folder, "nnet.R"), Path(folder, "rows.csv")
        script.write_text(NNET)
        pd.DataFrame(np.column_stack([x, y])).to_csv(rows, index=False)
        command = ["Rscript", script, rows, *map(str, (hidden, networks, ITERATIONS))]
        return Timing(*map(float, subprocess.check_output(command, text=True).split()))


def scikit_learn(x, y, hidden, networks, activation):
    options = {"activation": activation, "solver": "lbfgs", "alpha": 0, "max_iter": ITERATIONS, "tol": 0}
    started = time.process_time()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), threadpool_limits(1):
        fits = [
            MLPRegressor(hidden_layer_sizes=hidden, random_state=seed, **options).fit(x, y)
            for seed in range(networks)
        ]
    seconds = (time.process_time() - started) / networks
    errors = [np.sqrt(np.mean((each.predict(x) - y) ** 2)) for each in fits]
    return Timing(seconds, np.median(errors), np.mean([each.n_iter_ for each in fits]))


def beside_peers(activation):
    print(" rows hidden  trainer        ms each  × engine  median RMSE  iterations")
    cases = []
    for count, networks in PEER_NETWORKS.items():
        x, y = simulate(count)
        for hidden in HIDDEN:
            case = {
                "Inoculum": engine(x, y, hidden, 20 * networks, activation),
                "nnet": nnet(x, y, hidden, networks),
                "scikit-learn": scikit_learn(x, y, hidden, networks // 2, activation),
            }
            for name, each in case.items():
                ratio = each.seconds / case["Inoculum"].seconds
                figures = f"{1e3 * each.seconds:9.3f}{ratio:10.1f}{each.rmse:13.4f}{each.iterations:12.0f}"
                print(f"{count:5} {hidden:6}  {name:13}{figures}", flush=True)
            cases.append(case)
    compare(cases, "nnet", " (target 35, aim 50)", " (target 1 or less)")
    compare(cases, "scikit-learn")


def compare(cases, peer, speed_target="", error_target=""):
    """Geometric means over the cases."""
    ratios = np.array([np.divide(case[peer], case["Inoculum"]) for case in cases])
    speed, error, iterations = (geometric_mean(each) for each in ratios.T)
    print(f"\nPer core, times as fast as {peer}: {speed:.1f}{speed_target}")
    print(f"  for each iteration actually run: {speed / iterations:.1f}")
    print(f"Median training error over {peer}'s: {1 / error:.3f}{error_target}")
    print(f"  in the worst case: {1 / ratios[:, 1].min():.3f}")


def two_threads():
    """By the clock, through `search`. The best of three turns, since anything else running slows it."""
    if cores() < 2:
        return print("\nTwo threads against one: not measured, since this computer has one core")
    x, y = simulate(153)
    table, seconds = pd.DataFrame(x, columns=["a", "b", "c"]).assign(y=y), {1: [], 2: []}
    space = {
        "hidden": HIDDEN,
        "activations": "tanh/linear",
        "rbf": None,
        "restarts": 3000,
        "early_stop": False,
    }
    for jobs in (1, 2) * 3:
        seconds[jobs].append(inoculum.search(table, "y", jobs=jobs, **space).summary["train_seconds"])
    return print(f"\nTwo threads against one: {min(seconds[1]) / min(seconds[2]):.2f} (target 1.8)")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--avx2", action="store_true", help="compile for AVX2 alone, as most laptops have")
    parser.add_argument(
        "--activation", choices=["logistic", "tanh"], default="logistic", help="nnet's is logistic"
    )
    options = parser.parse_args()
    if options.avx2:
        # numba reads these when it is imported, so they take a new process.
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, __file__, "--activation", options.activation]
            sys.exit(subprocess.call(command, env=os.environ | AVX2_ALONE | {"NUMBA_CACHE_DIR": cache}))
    print(f"Compiled for: {os.environ.get('NUMBA_CPU_NAME', 'this computer')}")
    beside_peers(options.activation)
    two_threads()


if __name__ == "__main__":
    main()
