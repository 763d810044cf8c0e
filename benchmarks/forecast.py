"""Forecasts against a known truth and against real changing-temperature runs, and their speed.

python benchmarks/forecast.py [--studies 6]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp

import inoculum
from inoculum.examples import rapeseed

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
LN10, START, PLATEAU, WORK, LIMIT = np.log(10), 3.0, 9.0, 2.0, 7.0
NOISE, BATCH_RATE = 0.12, 0.03  # log10 scatter of a count; relative scatter of a batch's rate
HOURS = np.arange(0, 400.01, 0.25)
PROFILES = {
    "step up": np.where(HOURS < 60, 10.0, 22.0),
    "step down": np.where(HOURS < 15, 23.0, 11.0),
    "warm spell": np.where((HOURS >= 30) & (HOURS < 42), 24.0, 9.0),
    "daily cycle": 16 + 7 * np.sin(2 * np.pi * HOURS / 24),
}


def rate(temperature):
    return (0.028 * (temperature - 2.0)) ** 2


def true_course(times, temperatures, pace=1.0):
    """Baranyi's differential equations, solved numerically, with each temperature held until the next."""

    def slopes(t, state):
        mu = pace * rate(temperatures[min(int(t / 0.25), len(temperatures) - 1)])
        return [mu / (1 + np.exp(-state[1])) * -np.expm1(state[0] - PLATEAU * LN10), mu]

    first = [START * LN10, -np.log(np.expm1(WORK))]
    return solve_ivp(slopes, (0, times[-1]), first, t_eval=times, max_step=1.0, rtol=1e-5).y[0] / LN10


def study(random):
    """Simulated: two batches at each of five constant temperatures, with 14 counts from each."""
    runs = []
    for temperature in (8, 12, 16, 20, 25):
        for batch in "ab":
            times = np.linspace(0, 22 / rate(temperature), 14).round(1)
            level = true_course(times, [temperature], np.exp(random.normal(0, BATCH_RATE)))
            columns = {
                "hours": times,
                "temperature": temperature,
                "log_cfu": level + random.normal(0, NOISE, 14),
            }
            runs.append(pd.DataFrame({"run": f"{temperature}{batch}", **columns}))
    return pd.concat(runs)


def simulated(studies, jobs):
    print(f"Simulated Baranyi data, {studies} studies x {len(PROFILES)} profiles")
    truths = {name: true_course(HOURS, each) for name, each in PROFILES.items()}
    for model, target in (("baranyi", 5), ("auto", 15)):
        errors, covered, timely = [], [], []
        for seed in range(studies):
            random = np.random.default_rng(seed)
            fitted = inoculum.fit(
                study(random),
                "log_cfu",
                inputs=["temperature"],
                time="hours",
                run="run",
                model=model,
                jobs=jobs,
            )
            for name, temperatures in PROFILES.items():
                made = inoculum.forecast(
                    fitted, pd.DataFrame({"hours": HOURS, "temperature": temperatures}), limit=LIMIT
                )
                true_time = HOURS[np.argmax(truths[name] >= LIMIT)]
                errors.append(100 * abs(made.time_to_limit / true_time - 1))
                batch = true_course(HOURS, temperatures, np.exp(random.normal(0, BATCH_RATE)))
                counts, growing = batch + random.normal(0, NOISE, len(HOURS)), 1.4 * true_time > HOURS
                inside = (counts >= made.course["log_cfu_low"]) & (counts <= made.course["log_cfu_high"])
                covered.append(inside[growing].mean())
                timely.append(made.time_to_limit_early <= HOURS[np.argmax(batch >= LIMIT)])
        print(
            f"  {model:8} time to the limit: mean error {np.mean(errors):.1f}%, worst {max(errors):.1f}% "
            f"(target {target}%); band covers {np.mean(covered):.0%} of a new batch's counts (target 90%); "
            f"early end in time {np.mean(timely):.0%}"
        )


def heating(jobs):
    constant, changing = (
        pd.read_csv(DATA / f"laterosporus_{each}.csv") for each in ("isothermal", "dynamic")
    )
    print("laterosporus, RMSE in log10, from each run's first count")
    for model in ("log-linear", "mafart", "geeraerd", "auto"):
        roles = {"inputs": ["temperature_C"], "time": "time", "run": "experiment"}
        fitted = inoculum.fit(constant, "log10_ratio", **roles, model=model, jobs=jobs)
        course = inoculum.forecast(fitted, changing, run="experiment", start="log10_count", ramp=True).course
        report(model, course, "log10_count", "log10_ratio")


def algae(jobs):
    constant, changing = (
        pd.read_csv(DATA / f"tetraselmis_{each}.csv") for each in ("constant", "fluctuating")
    )
    print("tetraselmis, RMSE in log10; the swing is +-5 C, 12 h each way, and both phases are averaged")
    roles, target = {"inputs": ["temperature_C"], "time": "time", "run": "experiment"}, "log10_cells_ml"
    for model in ("baranyi", "auto"):
        fitted = inoculum.fit(constant, target, **roles, time_unit="h", model=model, jobs=jobs)
        parts = []
        for _, run in changing.groupby("experiment"):
            hours = np.arange(0, run["time"].max() + 1.0)
            swing = np.where(hours % 24 < 12, 5.0, -5.0)
            histories = [
                pd.DataFrame({"time": hours, "temperature_C": run["temperature_C"].iloc[0] + each})
                for each in (swing, -swing)
            ]
            courses = [inoculum.forecast(fitted, each).course for each in histories]
            names = [f"{target}_{end}" for end in ("pred", "low", "high")]
            parts.append(
                run.assign(
                    **{
                        name: np.interp(run["time"], hours, sum(each[name] for each in courses) / 2)
                        for name in names
                    }
                )
            )
        report(model, pd.concat(parts), target, target)
        report("  at the mean temperature instead", fitted.predict(changing), target, target)


def report(name, course, observed, target):
    rmse = np.sqrt(np.mean((course[observed] - course[f"{target}_pred"]) ** 2))
    inside = course[observed].between(course[f"{target}_low"], course[f"{target}_high"]).mean()
    print(f"  {name:34} {rmse:.2f}   band covers {inside:.0%}")


def clocks():
    """Wall time, and the CPU time of this process and its children."""
    return np.array([time.perf_counter(), sum(os.times()[:4])])


def speed(jobs):
    random, day = np.random.default_rng(0), np.arange(365 * 144) / 144
    log = pd.DataFrame(
        {
            "date": pd.date_range("2025-01-01", periods=len(day), freq="10min"),
            "temperature": (
                18 - 5 * np.cos(day / 58) + np.sin(2 * np.pi * day) + random.normal(0, 0.3, len(day))
            ).round(2),
            "aw": (0.79 + 0.03 * np.sin(day / 40) + random.normal(0, 0.003, len(day))).round(4),
        }
    )
    print(f"A year of ten-minute readings of two conditions ({len(log):,} rows); target 2 s")
    with tempfile.TemporaryDirectory() as folder:
        log.to_csv(Path(folder, "log.csv"), index=False)
        for model in ("baranyi", "auto"):
            fitted = inoculum.fit(rapeseed.simulate(), **rapeseed.ROLES, model=model, jobs=jobs)
            fitted.save(Path(folder, "model.json"))
            began = clocks()
            inoculum.forecast(fitted, log, limit=6)
            between = clocks()
            command = [sys.executable, "-m", "inoculum", "forecast", "model.json", "log.csv", "--limit", "6"]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            spent = (*(between - began), *(clocks() - between))
            print(
                "  {:8} function {:.2f} s ({:.2f} s CPU), command {:.2f} s ({:.2f} s CPU)".format(
                    model, *spent
                )
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=6)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    simulated(arguments.studies, arguments.jobs)
    heating(arguments.jobs)
    algae(arguments.jobs)
    speed(arguments.jobs)
