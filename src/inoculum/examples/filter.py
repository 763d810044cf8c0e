"""A simulated study of an anaerobic filter, after the filter paper's plan of nine experiments.

The L9, the 170 days, the flows, the surrogate law and the 125 designs are the paper's. The factors' effects,
the temperatures and every reading are made up.
"""

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats
from inoculum.examples.example import Example, Step

DAYS = 170
FLOWS = (127, 516)  # L/d
NOISE = 0.15
PVC, WOOD, FOAM = 1.0, 2.7, 11.0  # the packing material as a number, from smooth to rough
# The packing's diameter in mm (ESD), its material (MAT), and the bed's height over its diameter (HDR).
PLAN = (
    *((4, PVC, 0.5), (12, WOOD, 1.8), (36, FOAM, 3.6)),
    *((4, WOOD, 3.6), (12, FOAM, 0.5), (36, PVC, 1.8)),
    *((4, FOAM, 1.8), (12, PVC, 3.6), (36, WOOD, 0.5)),
)
LEVELS = {"ESD": [4, 8, 12, 24, 36], "MAT": [1, 1.85, 2.7, 6.85, 11], "HDR": [0.5, 1.15, 1.8, 2.9, 4]}
MEAN_KELVIN = 291.0


def true_reduction(esd: Floats, mat: Floats, hdr: Floats, flow: Floats, kelvin: Floats | float) -> Floats:
    """The calorific value removed in kJ/d, without noise: the flow times what each litre loses.

    Each effect is 1 for the paper's real reactor. Coarser packing clogs less, a smoother one sheds
    its dead biofilm, and the bed is best at a ratio of 1.8.
    """
    per_litre = 65.5 * kelvin / flow + 178.4  # J/L
    effects = (esd / 12) ** 0.18 * (mat / WOOD) ** -0.10 * np.exp(-0.10 * (hdr - 1.8) ** 2)
    return np.asarray(flow * per_litre / 1000 * effects)


def simulate(seed: int = 0) -> pd.DataFrame:
    """All nine experiments get the same flows and temperatures, and each day's reading has 15% noise."""
    random, day = np.random.default_rng(seed), np.arange(1, DAYS + 1)
    setting = random.permutation(np.linspace(*FLOWS, DAYS // 5)).repeat(
        5
    )  # the pump is reset every five days
    flow = np.clip(setting + random.normal(0, 12, DAYS), *FLOWS).round()
    flow[[flow.argmin(), flow.argmax()]] = FLOWS
    kelvin = MEAN_KELVIN + 4 * np.sin(2 * np.pi * day / DAYS)
    runs = []
    for number, design in enumerate(PLAN, 1):
        esd, mat, hdr = np.array(design)[:, None]
        removed = true_reduction(esd, mat, hdr, flow, kelvin) * (1 + NOISE * random.standard_normal(DAYS))
        columns = {**dict(zip(LEVELS, design, strict=True)), "flow": flow, "CV_reduction": removed.round(1)}
        runs.append(pd.DataFrame({"experiment": f"E{number}", "day": day, **columns}))
    return pd.concat(runs, ignore_index=True)


ROLES = {"target": "CV_reduction", "inputs": [*LEVELS, "flow"], "run": "experiment"}
RANKING = {"factors": LEVELS, "vary": {"flow": FLOWS}, "days": DAYS, "profiles": 20}

EXAMPLE = Example(
    "Simulated data: nine experiments of 170 days on an anaerobic filter, and 125 designs ranked from them.",
    lambda: {"simulated_filter.csv": simulate()},
    [Step("fit", ["simulated_filter.csv"], ROLES), Step("rank", ["model.json"], RANKING, "ranking.csv")],
)
