"""Time every workflow through its function, its command and the app, at a usual size and ten times that.

    python benchmarks/everything.py [--no-app] [JOB ..]

The inputs are simulated here and used nowhere else. A function is timed on its second call, with reading,
saving and the report. A command is a new process, start-up included, and gives the peak memory. The app
is timed from the first upload until the result is on screen, and needs Playwright and Chromium.
"""

import argparse
import os
import runpy
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, chdir
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from scipy.special import expit

import inoculum
from inoculum.api.commands import command_line
from inoculum.examples import identification, whey

HERE = Path(__file__).resolve().parent


def growth(conditions, points, seed):
    random = np.random.default_rng(seed)
    temperature, ph = (
        random.uniform(*span, conditions).round(2).repeat(points) for span in ((8, 35), (5, 7.5))
    )
    hours = np.tile(np.linspace(0, 96, points).round(2), conditions)
    level = (
        3 + 6 * expit(hours * (temperature / 60) ** 2 * (ph - 4) / 2 - 4) + random.normal(0, 0.15, len(hours))
    )
    runs = [f"R{seed}-{each}" for each in np.arange(conditions).repeat(points)]
    return pd.DataFrame(
        {"run": runs, "temperature": temperature, "pH": ph, "time_h": hours, "log_cfu": level.round(2)}
    )


def write_inputs(size):
    batches = [
        whey.simulate(each).assign(run=lambda t, each=each: t["run"].astype(str) + f"-{each}")
        for each in range(1, size + 1)
    ]
    hours = np.arange(5000 * size) / 6
    tables = {
        "study": growth(20 * size, 15, 1),
        "later": growth(4 * size, 15, 2),
        "new": growth(500 * size, 20, 3),
        "plate": growth(96 * size, 97, 4),
        "log": pd.DataFrame(
            {"time_h": hours.round(3), "temperature": (10 + 2 * np.sin(hours / 3.8)).round(1), "pH": 6}
        ),
        "batches": pd.concat(batches).drop(columns="colour"),
        "strains": identification.simulate(8 * size, 5, 0.05),
        "isolates": identification.simulate(80 * size, 6, 0.2).drop(columns="species"),
    }
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)


def jobs(size):
    """For each: the function, its files and options, where it writes, and the steps in the app."""
    roles = {"target": "log_cfu", "time": "time_h", "run": "run"}
    model, fitted = "fit/model.json", [("upload", "model", "fit/model.json")]
    levels = {
        "temperature": list(range(10, 35, 5)),
        "pH": [round(5 + each / 2.5 / size, 2) for each in range(5 * size)],
    }
    factors = {name: [1, 2, 3] for name in "abcd"}
    typed = [
        ("fill", f"{field} {row}", text)
        for row, name in enumerate("ab")
        for field, text in (("name", name), ("levels", "1, 2, 3"))
    ]

    def on_data(file, page, *steps):
        return [("upload", "data", file), ("go", page), *steps, ("result",)]

    def on_page(page, *steps):
        return [("go", page), *steps]

    return {
        "read": ("read", ["plate.csv"], {}, "tidy.csv", [("upload", "data", "plate.csv")]),
        "fit": ("fit", ["study.csv"], roles, "fit", on_data("study.csv", "Fit")),
        "search": (
            "search",
            ["study.csv"],
            {**roles, "restarts": 50},
            "search",
            on_data(
                "study.csv",
                "Fit",
                ("choose", "model", "search"),
                ("unfold", "Settings of this model"),
                ("fill", "restarts", "50"),
            ),
        ),
        "predict": (
            "predict",
            [model, "new.csv"],
            {},
            "predicted.csv",
            on_page("Predict", *fitted, ("upload", "new", "new.csv"), ("result",)),
        ),
        "update": (
            "update",
            [model, "later.csv"],
            {},
            "updated",
            on_page(
                "Predict", *fitted, ("upload", "new", "later.csv"), ("tick", "update", "on"), ("result",)
            ),
        ),
        "curves": ("curves", ["plate.csv"], roles, "curves.csv", on_data("plate.csv", "Growth curves")),
        "forecast": (
            "forecast",
            [model, "log.csv"],
            {"limit": 7},
            "course.csv",
            on_page(
                "Forecast", *fitted, ("upload", "history", "log.csv"), ("fill", "limit", "7"), ("result",)
            ),
        ),
        "process": (
            "fit",
            ["batches.csv"],
            {"states": list(whey.STATES), "time": "time_h", "run": "run"},
            "process",
            None,
        ),
        "simulate": (
            "simulate",
            ["process/model.json", "batches.csv"],
            {},
            "simulated.csv",
            on_page(
                "Simulate",
                ("upload", "model", "process/model.json"),
                ("upload", "plan", "batches.csv"),
                ("result",),
            ),
        ),
        "classify": (
            "fit",
            ["strains.csv"],
            {"target": "species"},
            "classifier",
            on_data("strains.csv", "Fit"),
        ),
        "identify": (
            "identify",
            ["isolates.csv"],
            {},
            "identified.csv",
            on_page("Identify", ("tick", "isolates", "many"), ("upload", "isolates", "isolates.csv")),
        ),
        "design": (
            "design",
            ["factorial"],
            {"factors": factors, "replicates": size},
            "sheet.csv",
            on_page("Design", *typed, ("fill", "replicates", str(9 * size)), ("result",)),
        ),
        "rank": (
            "rank",
            [model],
            {"factors": levels, "vary": {"time_h": (10, 40)}},
            "ranked.csv",
            on_page("Rank", *fitted, ("fill", "factors:pH", ", ".join(map(str, levels["pH"]))), ("result",)),
        ),
        "export": (
            "export",
            [model],
            {"to": "xlsx"},
            "model.xlsx",
            on_page("Download", *fitted, ("download", "model.xlsx")),
        ),
    }


def through_function(name, files, options, out):
    for _ in range(2):
        began = time.perf_counter()
        result = getattr(inoculum, name)(*files, **options, **{"out": out} if name == "export" else {})
        if hasattr(result, "write"):
            result.write(out)
        elif hasattr(result, "page"):
            result.save(out)
            result.html()
    return time.perf_counter() - began


def through_command(name, files, options):
    words = [sys.executable, "-m", *shlex.split(command_line(name, files, options))]
    began, peak = time.perf_counter(), 0
    with psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    assert process.returncode == 0, words
    return time.perf_counter() - began, peak / 1e6


def open_app(stack):
    """A function that times steps in a new tab of one server."""
    from playwright.sync_api import sync_playwright

    browser = stack.enter_context(sync_playwright()).chromium.launch(executable_path=shutil.which("chromium"))
    first, _ = stack.enter_context(runpy.run_path(HERE / "app.py")["opened"](browser))
    tab_of = runpy.run_path(HERE.parent / "tests" / "web" / "conftest.py")["Tab"]

    def through_app(steps):
        with browser.new_page(viewport={"width": 1280, "height": 720}) as page:
            page.goto(first.url)
            page.wait_for_selector(".landing")
            tab, began = tab_of(page, Path.cwd()), time.perf_counter()
            for action, *arguments in steps:
                getattr(tab, action)(*arguments)
            return time.perf_counter() - began

    return through_app


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help="a job that uses a model needs `fit` or `process` before it")
    parser.add_argument("--no-app", action="store_true")
    chosen = parser.parse_args()
    print(f"{os.cpu_count()} cores. Seconds, and the command's peak memory.")
    print(f"{'job':10}{'size':>5}{'function':>10}{'command':>10}{'app':>8}{'MB':>7}")
    with ExitStack() as stack:
        through_app = None if chosen.no_app else open_app(stack)
        for size in (1, 10):
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                write_inputs(size)
                for job, (name, files, options, out, steps) in jobs(size).items():
                    if job in chosen.jobs or not chosen.jobs:
                        function = through_function(name, files, options, out)
                        command, memory = through_command(name, files, {**options, "out": out})
                        app = f"{through_app(steps):.2f}" if through_app and steps else "–"
                        print(
                            f"{job:10}{size:>4}×{function:10.2f}{command:10.2f}{app:>8}{memory:7.0f}",
                            flush=True,
                        )


if __name__ == "__main__":
    main()
