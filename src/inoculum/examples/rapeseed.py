"""A simulated study of mould in stored rapeseed, at the 16 conditions of the rapeseed paper.

The conditions and the number of cases are the paper's. The growth law and every reading are made up.
"""

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats
from inoculum.examples.example import Example, Step
from inoculum.kinetics.primary import baranyi

# By temperature; the last water activity of each is the one that the paper holds out.
CONDITIONS = {
    12: (0.76, 0.80, 0.90, 0.86),
    18: (0.76, 0.86, 0.90, 0.80),
    24: (0.75, 0.81, 0.90, 0.85),
    30: (0.75, 0.84, 0.90, 0.80),
}
START = 3.6  # log10 CFU/g
LIMIT = 6  # log10 CFU/g
WORK_TO_DO = 2.0  # rate × lag
_LN10 = np.log(10)


def run_name(temperature: float, aw: float) -> str:
    return f"T{temperature:g}_aw{aw:.2f}"


HELD_OUT = tuple(run_name(temperature, levels[-1]) for temperature, levels in CONDITIONS.items())


def growth_rate(temperature: Floats | float, aw: Floats | float) -> Floats:
    """The true specific growth rate, in ln units per day."""
    return np.asarray((np.maximum(temperature + 6.0, 0) / 36) ** 2 * (np.maximum(aw - 0.69, 0) / 0.21) ** 1.5)


def true_level(day: Floats, temperature: float, aw: float) -> Floats:
    """log10 CFU/g without noise."""
    rate, plateau = growth_rate(temperature, aw), 6.6 + 8 * (aw - 0.75)
    return np.asarray(baranyi(day, START * _LN10, plateau * _LN10, rate, WORK_TO_DO / rate) / _LN10)


def simulate(seed: int = 0) -> pd.DataFrame:
    """296 cases. Each run has its own small shift, as a real batch of seed does, and each count its noise."""
    random, runs = np.random.default_rng(seed), []
    for temperature, levels in CONDITIONS.items():
        for aw in sorted(levels):
            day = np.linspace(0, 72, 19) if temperature < 20 else np.linspace(0, 51, 18)
            level = (
                true_level(day, temperature, aw) + random.normal(0, 0.04) + random.normal(0, 0.1, len(day))
            )
            columns = {"temperature": temperature, "aw": aw, "day": day, "log_cfu": level.round(2)}
            runs.append(pd.DataFrame({"experiment": run_name(temperature, aw), **columns}))
    return pd.concat(runs, ignore_index=True)


def store_history(seed: int = 1) -> pd.DataFrame:
    """Five weeks of hourly readings in a silo that cools through autumn, while its seed takes up moisture."""
    random, day = np.random.default_rng(seed), np.arange(35 * 24 + 1) / 24
    temperature = 16 + 8 * np.exp(-day / 14) + 1.5 * np.sin(2 * np.pi * (day - 0.375))
    aw = 0.78 + 0.05 / (1 + np.exp((20 - day) / 3))
    return pd.DataFrame(
        {
            "date": pd.date_range("2025-09-01", periods=len(day), freq="h"),
            "temperature": (temperature + random.normal(0, 0.15, len(day))).round(1),
            "aw": (aw + random.normal(0, 0.001, len(day))).round(3),
        }
    )


ROLES = {"target": "log_cfu", "inputs": ["temperature", "aw"], "time": "day", "run": "experiment"}

EXAMPLE = Example(
    "Simulated data: mould in stored rapeseed at 16 conditions, 4 of them held out, and a silo's log.",
    lambda: {"simulated_rapeseed.csv": simulate(), "simulated_store.csv": store_history()},
    [
        Step("fit", ["simulated_rapeseed.csv"], {**ROLES, "hold_out": HELD_OUT}),
        Step("forecast", ["model.json", "simulated_store.csv"], {"limit": LIMIT}, "forecast.csv"),
    ],
)
