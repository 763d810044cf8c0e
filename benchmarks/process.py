"""Process models: the integrator beside SciPy, the time and memory of `fit`, and errors on held-out runs.

python benchmarks/process.py [--folds [TASK ..]]

Without --folds it takes about a minute. With it, each task's folds are fitted, which takes about three.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp
from sklearn.ensemble import ExtraTreesRegressor

import inoculum
from inoculum.engine.balances import TRACE
from inoculum.models.neurofuzzy import hidden_units, random_layer, solutions

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
TASKS = json.loads((DATA / "tasks.json").read_text())
TARGETS = {"yeast_fedbatch": (0.75, 20), "gut_communities": (0.90, 90), "sugar_range": (0.75, None)}
XSP = {"states": list("XSP"), "scored": list("XSP"), "inputs": [], "time": "time", "run": "experiment"}


def overflow(t, state):
    """A yeast with a lag, overflow to ethanol and two inhibitions. No family has this form."""
    cells, sugar, ethanol = np.maximum(state, 0)
    uptake = 3 * sugar / (0.5 + sugar + sugar**2 / 400) * (1 - ethanol / 100) * -np.expm1(-t / 1.5)
    burnt, regained = (
        min(uptake, 0.6),
        0.02 * ethanol / (ethanol + 0.1) / (0.1 + sugar) * np.exp(-ethanol / 15),
    )
    growth = (0.5 * burnt + 0.06 * (uptake - burnt) + 0.6 * regained) * (1 - cells / 25)
    return [growth * cells, -uptake * cells, (0.46 * (uptake - burnt) - regained) * cells]


def sugar_range():
    """Simulated: twelve batches from 0.5 to 150 g/L of sugar, sampled unevenly, with 4% noise."""
    random, runs = np.random.default_rng(1), []
    for number, sugar in enumerate(np.geomspace(0.5, 150, 12)):
        times = np.sort(np.r_[0, random.random(12)]) * (12 + 0.3 * sugar)
        start = [random.uniform(0.08, 0.15), sugar, 0]
        course = solve_ivp(overflow, (0, times[-1]), start, "LSODA", times, rtol=1e-7, atol=1e-9).y
        measured = dict(zip("XSP", np.maximum(course, 0) * random.normal(1, 0.04, course.shape), strict=True))
        runs.append(pd.DataFrame({"experiment": number, "time": times, "fold": number % 4, **measured}))
    return pd.concat(runs, ignore_index=True)


def error(table, predicted, scored):
    later = table.groupby("experiment").cumcount() > 0
    misses = (table[scored] - predicted)[later]
    return float((np.sqrt((misses**2).mean()) / table.loc[later, scored].std(ddof=0)).mean())


def trees(table, task):
    starts = table.groupby("experiment")[task["states"]].transform("first")
    x, predicted = np.c_[table["time"], starts], table[task["scored"]].copy()
    for fold in table["fold"].unique():
        test = table["fold"] == fold
        for name in task["scored"]:
            predicted.loc[test, name] = (
                ExtraTreesRegressor(200, random_state=0).fit(x[~test], table[name][~test]).predict(x[test])
            )
    return error(table, predicted, task["scored"])


def fold_scores(name):
    task, table = (TASKS[name], pd.read_csv(DATA / f"{name}.csv")) if name in TASKS else (XSP, sugar_range())
    roles, parts = {role: task[role] for role in ("states", "inputs", "time", "run")}, []
    for fold in table["fold"].unique():
        model = inoculum.fit(table[table["fold"] != fold], **roles)
        parts.append(
            inoculum.simulate(model, table[table["fold"] == fold]).table.set_axis(
                table.index[table["fold"] == fold]
            )
        )
    found, scored = pd.concat(parts).sort_index(), task["scored"]
    value, low, high = (
        found[[f"{each}_{end}" for each in scored]].to_numpy() for end in ("pred", "low", "high")
    )
    measured = table[scored].where(table.groupby("experiment").cumcount() > 0).to_numpy()
    covered = ((measured >= low) & (measured <= high)).sum() / np.isfinite(measured).sum()
    own, peer = (
        error(table, value, scored),
        min(task["peers"].values()) if name in TASKS else trees(table, task),
    )
    print(
        f"{name}: {own:.3f}, {own / peer:.2f} of the best peer's {peer:.3f} "
        f"(target {TARGETS[name][0]}); {covered:.0%} in the band"
    )


def integrator():
    def monod(constants):
        def rates(_, state):
            mu = constants["mu_max"] * state[1] / (constants["Ks"] + abs(state[1]))
            upkeep = constants.get("maintenance", 0) * state[1] / (TRACE * 20 + abs(state[1]))
            return [mu * state[0], -(mu / constants["yield"] + upkeep) * state[0]]

        return rates

    def runs(constants, starts, **options):
        return np.array(
            [solve_ivp(monod(constants), (0, 20), each, t_eval=times, **options).y.T for each in starts]
        )

    def table(courses):
        frame = pd.DataFrame(courses.reshape(-1, 2), columns=["X", "S"])
        return frame.assign(run=np.arange(len(courses)).repeat(len(times)), time=np.tile(times, len(courses)))

    times, random, exact = (
        np.linspace(0, 20, 21),
        np.random.default_rng(0),
        {"method": "LSODA", "rtol": 1e-9, "atol": 1e-11},
    )
    truth = {"mu_max": 0.45, "Ks": 0.3, "yield": 0.5}
    measured = runs(truth, [(0.1, 5), (0.2, 10), (0.1, 20)], **exact) * random.normal(1, 0.01, (3, 21, 2))
    model = inoculum.fit(table(measured), states=["X", "S"], time="time", run="run", model="monod")
    constants, starts = model.summary["parameters"], random.uniform([0.05, 2], [0.3, 20], (1000, 2))
    reference = runs(constants, starts, **exact)
    plan, member = table(reference), model.record.members[0]
    arranged, seconds = model.record.setup.arrange(plan).runs, {}
    inoculum.simulate(model, table(measured))  # the first call loads its modules
    for name, job in {
        "compiled": lambda: member.course(arranged),
        "simulate, with bands": lambda: inoculum.simulate(model, plan),
        "solve_ivp": lambda: runs(constants, starts, method="LSODA", rtol=1e-6, atol=1e-8),
    }.items():
        began = time.process_time()
        job()
        seconds[name] = time.process_time() - began
    print(
        f"Integrator, 1,000 runs to exhaustion: "
        f"worst difference {np.abs(member.course(arranged) - reference).max():.1e} g/L (target 1e-4)"
    )
    for name, taken in seconds.items():
        print(
            f"  {name}: {1000 * taken:.0f} ms, {seconds['solve_ivp'] / taken:.0f} times "
            "solve_ivp's speed (target 20 for the first)"
        )


def fuzzy_solve():
    random = np.random.default_rng(0)
    x, y, began = random.random((600, 7)), random.random((600, 3)), time.perf_counter()
    solutions(hidden_units(x, random_layer(7, 55, 0)), y, np.ones(600))
    print(
        f"Neuro-fuzzy solve, 600 rows and 55 units: "
        f"{1000 * (time.perf_counter() - began):.1f} ms (target: milliseconds)"
    )


def timed_fit(name):
    task = TASKS[name]
    inputs = ["--inputs", *task["inputs"]] if task["inputs"] else []
    options = ["--states", *task["states"], *inputs, "--time", "time", "--run", "experiment"]
    with tempfile.TemporaryDirectory() as folder:
        began, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [sys.executable, "-m", "inoculum", "fit", DATA / f"{name}.csv", *options, "--out", folder]
        subprocess.run(command, check=True, capture_output=True)
        wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(
        f"fit, {name}: {wall:.1f} s (target {TARGETS[name][1]}), {cpu:.1f} s of CPU, "
        f"{after.ru_maxrss / 1024:.0f} MB (target 2,000)"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", nargs="*", choices=list(TARGETS))
    folds = parser.parse_args().folds
    if folds is None:
        integrator()
        fuzzy_solve()
        timed_fit("yeast_fedbatch")
        timed_fit("gut_communities")
    for name in () if folds is None else folds or TARGETS:
        fold_scores(name)
