"""Simulated curves with known truth. Each condition asked about is left out of training."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import inoculum

SHARES = np.linspace(0, 1, 16)


def study(truth, levels, end=lambda _: 24.0, noise=0.01):
    table = pd.DataFrame(
        [(level, share * end(level)) for level in levels for share in SHARES], columns=["x", "time"]
    )
    true = truth(table["x"].to_numpy(), table["time"].to_numpy())
    return table.assign(true=true, y=true + np.random.default_rng(0).normal(0, noise, len(table)))


CASES = {
    "two phases": (
        study(lambda x, t: 0.5 * expit(t * x - 5) + 0.5 * expit(t * x - 17), np.linspace(0.8, 1.4, 7)),
        3,
        0.04,
    ),
    "decline after a peak": (
        study(lambda x, t: expit(t * x - 5) - 0.6 * expit(0.5 * t * x - 8), np.linspace(0.8, 1.4, 7)),
        3,
        0.04,
    ),
    "no growth at the last dose": (
        study(lambda x, t: expit(0.6 * t / (1 + x**2) - 5), [0, 1 / 64, 1 / 16, 1 / 4, 0.5, 1, 2, 4, 16]),
        8,
        0.04,
    ),
    "a dilution series with a zero dose": (
        study(
            lambda x, t: expit(0.6 * t - 5) / (1 + x / 0.01), [0, 1e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1, 1, 10]
        ),
        4,
        0.06,
    ),
    "a hundredfold in time, one step beyond": (
        study(
            lambda x, t: 7 - t * 10 ** ((x - 60) / 5),
            [52.5, 55, 57.5, 60, 62.5],
            lambda x: 5 * 10 ** ((60 - x) / 5),
            0.1,
        ),
        4,
        0.4,
    ),
}


@pytest.mark.parametrize("model", ["hybrid", "auto"])
@pytest.mark.parametrize("case", CASES)
def test_an_unseen_condition_is_predicted(case, model):
    table, place, tolerance = CASES[case]
    unseen = table["x"] == table["x"].unique()[place]
    predicted = inoculum.fit(table[~unseen], "y", inputs="x", time="time", model=model).predict(table[unseen])
    assert np.sqrt(np.mean((predicted["y_pred"] - predicted["true"]) ** 2)) < tolerance


def test_a_strain_tested_at_one_temperature_borrows_the_others_response():
    def truth(table):
        return expit(table["time"] * table["x"] / 40 - 5) * table["strain"].map(
            {"a": 1, "b": 0.9, "c": 1.1, "d": 0.7}
        )

    grid = pd.DataFrame(
        [(s, x, t) for s in "abcd" for x in (15, 20, 25, 30) for t in 24 * SHARES],
        columns=["strain", "x", "time"],
    )
    grid["y"], unseen = truth(grid), (grid["strain"] == "d") & (grid["x"] != 25)
    predicted = inoculum.fit(grid[~unseen], "y", inputs=["strain", "x"], time="time").predict(grid[unseen])
    assert np.sqrt(np.mean((predicted["y_pred"] - predicted["y"]) ** 2)) < 0.06


def test_without_a_time_column_it_says_so():
    table = pd.DataFrame({"x": range(10), "y": np.sin(range(10))})
    with pytest.raises(inoculum.InputError, match="--time"):
        inoculum.fit(table, "y", inputs="x", model="hybrid")
