"""A simulated chemostat study of bifidobacteria on oligofructose, and the chemostat paper's printed network.

The inputs, the four feeds, the dilution rate and the network are the paper's. The growth law and every
reading are made up.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats
from inoculum.engine.descent import Schedule, respond
from inoculum.engine.layers import Topology
from inoculum.examples.example import Example, Step

# Table 2 of the paper: for each unit, its bias and then its weights.
PRINTED_HIDDEN = (
    (0.134, 17.311, -1.473, -0.065, 0.314, 0.395),
    (2.936, 9.487, -3.458, 3.448, 5.705, -8.559),
    (4.432, 0.449, -2.244, -1.796, -0.867, 0.626),
)
PRINTED_OUTPUT = (1.802, 2.226, -0.660, -3.191)

FEEDS = (2.0, 5.0, 10.0, 15.0)  # g/L
HOURS = (0, 2, 4, 6, 8, 10, 12, 16, 20, 24, 30, 36, 48, 60, 72)
DILUTION = 0.04  # per hour
_STEPS_PER_HOUR = 20


def printed_network(scaled: Floats) -> Floats:
    """The paper's 5-3-1 network, on rows of time, oligofructose, lactic acid, acetic acid and first count.

    Inputs and output are on 0 to 1: the paper does not give the ranges that it scaled by.
    """
    weights = np.array([*np.ravel(PRINTED_HIDDEN), *PRINTED_OUTPUT])
    units = Schedule(0, 0.0, 0.0, hidden_gain=2.0, output_gain=2.0)
    return respond(Topology(5, 3, 1, 1, 1), weights, np.atleast_2d(scaled), units)[:, 0]


def true_course(feed: float, lactic: float, acetic: float, start: float) -> Floats:
    """log10 CFU/mL at HOURS: Monod growth, slowed by the acids that it makes, against washout and death."""
    cells, sugar, course = 10.0 ** (start - 9), feed, []  # cells in 1e9 per mL
    for _ in range(HOURS[-1] * _STEPS_PER_HOUR + 1):
        course.append(cells)
        rate = 0.75 * sugar / (0.8 + sugar) * max(1 - lactic / 9, 0) * max(1 - acetic / 12, 0)
        eaten = rate * cells / 0.2
        cells += (rate - DILUTION - 0.02) * cells / _STEPS_PER_HOUR
        sugar += (DILUTION * (feed - sugar) - eaten) / _STEPS_PER_HOUR
        lactic += (0.3 * eaten - DILUTION * lactic) / _STEPS_PER_HOUR
        acetic += (0.45 * eaten - DILUTION * acetic) / _STEPS_PER_HOUR
    return np.asarray(9 + np.log10(np.array(course)[np.array(HOURS) * _STEPS_PER_HOUR]))


def simulate(feeds: Sequence[float] = FEEDS, seed: int = 0) -> pd.DataFrame:
    """Two runs at each feed, each from its own inoculum and the acids carried in with it."""
    random, runs = np.random.default_rng(seed), []
    for feed in feeds:
        for repeat in "ab":
            lactic, acetic, start = random.uniform([0.1, 0.2, 6.6], [0.6, 0.9, 7.6]).round(2)
            level = true_course(feed, lactic, acetic, start) + random.normal(0, 0.07, len(HOURS))
            columns = {"oligofructose": feed, "lactic_acid": lactic, "acetic_acid": acetic}
            readings = {"start_count": start, "hours": HOURS, "log_cfu": level.round(2)}
            runs.append(pd.DataFrame({"run": f"OF{feed:g}{repeat}", **columns, **readings}))
    return pd.concat(runs, ignore_index=True)


ROLES = {
    "target": "log_cfu",
    "inputs": ["oligofructose", "lactic_acid", "acetic_acid", "start_count"],
    "time": "hours",
    "run": "run",
}
_FIRST, _LATER = "simulated_chemostat.csv", "simulated_new_runs.csv"

EXAMPLE = Example(
    "Simulated data: bifidobacteria in a chemostat at four oligofructose feeds, then four further runs.",
    lambda: {_FIRST: simulate(), _LATER: simulate((3.0, 20.0), seed=1)},
    [
        Step("fit", [_FIRST], {**ROLES, "model": "mlp", "trainer": "backprop", "hidden": 3}),
        Step("update", ["model.json", _LATER], out="updated"),
    ],
)
