"""`curves` on a simulated 1,536-well plate beside a loop over SciPy, and on every real curve.

python benchmarks/curves.py
"""

import json
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit

import inoculum

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
WELLS, HOURS, LN10 = 1536, np.linspace(0, 24, 97), np.log(10)


def baranyi(t, y0, ymax, mu, lag):
    """The peer's own copy, in natural logs."""
    return ymax - np.log1p(np.expm1(ymax - y0) / (np.exp(mu * (t - lag)) - np.expm1(-mu * lag)))


def plates():
    """Each with its column, the curve in that column's units, the true parameters and the noise."""
    random = np.random.default_rng(0)
    kinds = {
        "log_cfu": (lambda t, *p: baranyi(t, *p) / LN10, (4.6, 9.2), (18.4, 21.9), (0.9, 2.0), 0.1),
        "od": (lambda t, *p: np.exp(baranyi(t, *p)), (-4.6, -3.0), (-0.7, 0.4), (0.45, 1.2), 0.005),
    }
    for column, (curve, *ranges, noise) in kinds.items():
        truth = np.column_stack([random.uniform(*each, WELLS) for each in (*ranges, (0.5, 5))])
        yield (
            column,
            curve,
            truth,
            curve(HOURS, *truth.T[:, :, None]) + random.normal(0, noise, (WELLS, len(HOURS))),
        )


def peer(curve, truth, readings):
    """Started at the true parameters, which no real start can beat."""
    errors = []
    for start, values in zip(truth, readings, strict=True):
        found = curve_fit(curve, HOURS, values, start, bounds=([-12, -12, 0, 0], [30, 30, 10, 24]))[0]
        errors.append(np.sqrt(np.mean((curve(HOURS, *found) - values) ** 2)))
    return np.array(errors)


def timed(job, *arguments, **options):
    began = time.process_time()
    return job(*arguments, **options), time.process_time() - began


def simulated():
    for column, curve, truth, readings in plates():
        table = pd.DataFrame({"well": np.repeat([f"W{each}" for each in range(WELLS)], len(HOURS))})
        table = table.assign(hours=np.tile(HOURS, WELLS), **{column: readings.ravel()})
        theirs, slow = timed(peer, curve, truth, readings)
        print(f"{column}, simulated: SciPy takes {1000 * slow / WELLS:.2f} ms a well for one model")
        for model in ("baranyi", "auto"):
            fitted, fast = timed(
                inoculum.curves, table, column, time="hours", run="well", model=model, jobs=1
            )
            no_worse = np.mean(fitted.table["rmse"] <= theirs * 1.001)
            error = np.abs(fitted.table["mu_max"] / truth[:, 2] - 1)
            print(
                f"  {model:8} {1000 * fast / WELLS:.3f} ms, {slow / fast:.1f} times as fast (target 5); "
                f"RMSE within 0.1% of SciPy's or under it on {no_worse:.1%} (target 99%); "
                f"median error of the rate {error.median():.1%}"
            )


def real():
    tasks = json.loads((DATA / "tasks.json").read_text())
    targets = {name: task["target"] for name, task in tasks.items() if task["kind"] == "curves"}
    targets |= {"nlsmicrobio_curves": "log10_count", "tetraselmis_fluctuating": "log10_cells_ml"}
    targets |= dict.fromkeys(("laterosporus_isothermal", "bioinactivation_isothermal"), "log10_ratio")
    for name, target in targets.items():
        fitted, seconds = timed(
            inoculum.curves, DATA / f"{name}.csv", target, time="time", run="experiment", jobs=1
        )
        print(f"{name:30} {seconds:.2f} s  {fitted.details.tally()}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    inoculum.curves(pd.DataFrame({"hours": HOURS, "log_cfu": np.minimum(HOURS, 9)}))  # the imports
    simulated()
    real()
