"""A simulated aerobic batch of yeast on whey, after the design of a published study that gave no data."""

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp

from inoculum.common.arrays import Floats
from inoculum.examples.example import Example, Step

# Hours, g/L, and mg/L for oxygen. mu_max is that of cream-coloured whey.
TRUTH = {
    "mu_max": 0.55,
    "Ks": 9.0,
    "yield": 0.42,
    "kLa": 60.0,
    "oxygen at saturation": 7.5,
    "oxygen used per biomass grown": 60.0,
}
COLOURS = {"pale": 0.92, "cream": 1.0, "yellow": 1.08}  # richer whey is yellower, and grows the yeast faster
RUNS = ((36.0, "cream"), (40.0, "pale"), (42.0, "yellow"), (46.0, "cream"), (48.0, "pale"), (52.0, "yellow"))
STATES = ["biomass", "lactose", "oxygen"]
INOCULUM = 0.3


def true_course(hours: Floats, lactose: float, colour: str) -> Floats:
    """Rows × STATES, without noise."""

    def rates(_: float, state: Floats) -> list[float]:
        cells, sugar, oxygen = state
        growth = COLOURS[colour] * TRUTH["mu_max"] * sugar / (TRUTH["Ks"] + sugar) * cells
        aeration = TRUTH["kLa"] * (TRUTH["oxygen at saturation"] - oxygen)
        return [growth, -growth / TRUTH["yield"], aeration - TRUTH["oxygen used per biomass grown"] * growth]

    start = [INOCULUM, lactose, TRUTH["oxygen at saturation"]]
    return np.asarray(solve_ivp(rates, (0, hours[-1]), start, "LSODA", hours, rtol=1e-8, atol=1e-10).y.T)


def simulate(seed: int = 0) -> pd.DataFrame:
    """Six runs of 13 hourly samples, each with 3% noise."""
    random, hours, runs = np.random.default_rng(seed), np.arange(13.0), []
    for number, (lactose, colour) in enumerate(RUNS, 1):
        measured = true_course(hours, lactose, colour) * random.normal(1, 0.03, (len(hours), len(STATES)))
        columns = dict(zip(STATES, measured.round(3).T, strict=True))
        runs.append(pd.DataFrame({"run": f"W{number}", "time_h": hours, "colour": colour, **columns}))
    return pd.concat(runs, ignore_index=True)


def plan() -> pd.DataFrame:
    start = pd.DataFrame([[INOCULUM, 44.0, TRUTH["oxygen at saturation"]]], columns=STATES)
    return pd.DataFrame({"run": "next", "time_h": np.arange(13.0), "colour": "cream"}).join(start)


ROLES = {"states": STATES, "inputs": ["colour"], "time": "time_h", "run": "run"}
BALANCE = {"biomass": "biomass", "substrate": "lactose", "oxygen": "oxygen", "kla": TRUTH["kLa"]}

EXAMPLE = Example(
    "Simulated data: six batches of yeast on whey, with the whey's colour as a linguistic input.",
    lambda: {"simulated_whey.csv": simulate(), "plan.csv": plan()},
    [
        Step("fit", ["simulated_whey.csv"], {**ROLES, **BALANCE, "terms": [f"colour={','.join(COLOURS)}"]}),
        Step("simulate", ["model.json", "plan.csv"], {"until": {"lactose": 2}}, "course.csv"),
    ],
)
