"""The default model beside general tools, on the real `curves` and `table` tasks and their fixed folds.

    python benchmarks/accuracy.py [--gp] [TASK ..]

The peers' RMSEs come with the tasks. --gp also fits scikit-learn's Gaussian process, for its interval
score, which takes about twenty minutes.
"""

import argparse
import json
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import inoculum
from inoculum.scoring.metrics import interval_score

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def gaussian_process_band(task, train, test):
    """The peer's 90% interval. The scatter between replicates, which it averages away, is added back."""
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

    columns = task["inputs"] + ([task["time"]] if "time" in task else [])
    replicates = train.groupby(columns)[task["target"]]
    means = replicates.mean().reset_index()
    x = pd.get_dummies(pd.concat([means[columns], test[columns]])).to_numpy(float)
    low, span = x[: len(means)].min(0), np.ptp(x[: len(means)], axis=0)
    x = 2 * (x - low) / np.where(span > 0, span, 1) - 1
    kernel = ConstantKernel() * Matern(np.ones(x.shape[1]), nu=2.5) + WhiteKernel(0.1)
    with warnings.catch_warnings(action="ignore"):
        peer = GaussianProcessRegressor(kernel, normalize_y=True).fit(x[: len(means)], means[task["target"]])
    mean, deviation = peer.predict(x[len(means) :], return_std=True)
    half = 1.645 * np.sqrt(
        deviation**2 + np.mean((train[task["target"]] - replicates.transform("mean")) ** 2)
    )
    return {"gp_low": mean - half, "gp_high": mean + half}


def measure(name, task, model, with_gp):
    table, target = pd.read_csv(DATA / f"{name}.csv"), task["target"]
    roles = {role: task.get(role) for role in ("target", "inputs", "time", "run")}
    folds, promised, began = [], [], time.perf_counter()
    for fold in sorted(set(table["fold"]) - {-1}):
        train, test = table[table["fold"] != fold], table[table["fold"] == fold]
        fitted = inoculum.fit(train, **roles, model=model)
        promised.append(fitted.validation[target]["rmse"])
        folds.append(
            fitted.predict(test).assign(**gaussian_process_band(task, train, test) if with_gp else {})
        )
    pooled = pd.concat(folds)
    observed, predicted, low, high = (
        pooled[target + end].to_numpy() for end in ("", "_pred", "_low", "_high")
    )
    rmse = np.sqrt(np.mean((observed - predicted) ** 2))
    found = {"rmse": rmse, **task["peers"], "ratio": rmse / min(task["peers"].values())}
    found |= {
        "promised": np.mean(promised) / rmse,
        "coverage": np.mean((low <= observed) & (observed <= high)),
    }
    found["interval_score"] = interval_score(observed, low, high)
    if with_gp:
        found["over_gp"] = found["interval_score"] / interval_score(
            observed, pooled["gp_low"], pooled["gp_high"]
        )
    else:
        found["seconds"] = (time.perf_counter() - began) / len(folds)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--gp", action="store_true")
    options = parser.parse_args()
    tasks = json.loads((DATA / "tasks.json").read_text())
    names = options.tasks or [name for name, task in tasks.items() if task["kind"] in ("curves", "table")]
    found = pd.DataFrame({name: measure(name, tasks[name], options.model, options.gp) for name in names}).T
    print(found.to_string(float_format="{:.3g}".format))
    ratios, coverage = found["ratio"], found["coverage"]
    print(f"RMSE / best peer: geometric mean {np.exp(np.log(ratios).mean()):.3f}, worst {ratios.max():.3f}")
    print(f"Coverage of 90% intervals: mean {coverage.mean():.1%}, lowest {coverage.min():.1%}")
    print(f"Mean |log(promised / measured)|: {np.abs(np.log(found['promised'])).mean():.3f}")
    if options.gp:
        print(f"Interval score / the Gaussian process's: {np.exp(np.log(found['over_gp']).mean()):.3f}")


if __name__ == "__main__":
    main()
