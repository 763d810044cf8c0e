"""`update` beside fitting all the data again, on real experiments that neither has seen.

    python benchmarks/updating.py [TASK ..]

Of a task's folds, the first is the test, the second and third are the new experiments, and the rest the old.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import inoculum

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
TASKS = ("colletotrichum_diameter", "colletotrichum_germination", "lactic_bacteria_mrs", "ross_ecoli_rates")


def timed(function, *arguments, **options):
    started = time.process_time()
    return function(*arguments, **options), time.process_time() - started


def measure(name, task):
    table, roles = (
        pd.read_csv(DATA / f"{name}.csv"),
        {key: task.get(key) for key in ("inputs", "time", "run")},
    )
    fold = pd.factorize(table["fold"], sort=True)[0]
    old = inoculum.fit(table[fold > 2], task["target"], **roles)
    updated, updating = timed(inoculum.update, old, table[(fold == 1) | (fold == 2)])
    again, fitting = timed(inoculum.fit, table[fold > 0], task["target"], **roles)
    before, after, refit = (
        each.predict(table[fold == 0]).attrs["scores"][task["target"]] for each in (old, updated, again)
    )
    figures = (
        after["rmse"] / before["rmse"],
        after["rmse"] / refit["rmse"],
        updating / fitting,
        after["coverage"],
    )
    print(f"{name:28}" + "".join(f"{each:14.2f}" for each in figures), flush=True)
    return figures


if __name__ == "__main__":
    tasks = json.loads((DATA / "tasks.json").read_text(encoding="utf-8"))
    print(
        " " * 28
        + "".join(f"{each:>14}" for each in ("RMSE / old", "RMSE / refit", "time / refit", "coverage"))
    )
    found = [measure(name, tasks[name]) for name in sys.argv[1:] or TASKS]
    print(f"{'geometric mean':28}" + "".join(f"{each:14.2f}" for each in np.exp(np.log(found).mean(axis=0))))
