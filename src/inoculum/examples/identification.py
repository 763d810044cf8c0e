"""The identification paper's 13 species: its own network, and isolates identified by its key.

The reactions are from Cappuccino and Sherman's laboratory manual. The strains and isolates are simulated.
"""

import numpy as np
import pandas as pd

from inoculum.examples.example import Example, Step
from inoculum.models.keys import Key, built_in_table

# The paper gives each distinct entry of its table a bit, ± included.
_MILK = ["acid", "curd±", "reduction±", "gas", "gas±", "alkaline"]
_MILK += ["rapid peptonization", "rapid reduction with curd", "peptonization"]
_SIGNS = {"H2S": "-+", "MR": "-+±", "urease": "-+", "citrate": "-+±"}


def nineteen_bits() -> pd.DataFrame:
    """The paper's encoding of each species."""
    key = built_in_table("teaching")
    reactions = key["litmus milk"].str.split(", ")
    bits = {f"milk {name}": [name in each for each in reactions] for name in _MILK}
    bits |= {f"{test} {sign}": list(key[test] == sign) for test, signs in _SIGNS.items() for sign in signs}
    return pd.concat([key["species"], pd.DataFrame(bits).astype(int)], axis=1)


def simulate(each: int, seed: int, undone: float) -> pd.DataFrame:
    """Strains that vary as the key says, with 1% of results misread and a share of the tests undone."""
    key, random = Key.built_in("teaching"), np.random.default_rng(seed)
    table = pd.DataFrame({"species": np.repeat(key.taxa, each)})
    rates = np.repeat(key.rates, each, axis=0)
    for assay, start in zip(key.assays, key.starts, strict=True):
        own = rates[:, start : start + len(assay.columns)]
        seen = random.random(own.shape) < own
        if assay.reactions:
            # The usual reaction always shows, and a cell has one shape.
            seen = np.where(own == 0.5, seen, own > 0.5)
            cells = [", ".join(np.array(assay.reactions)[row]) for row in seen]
        else:
            cells = ["+" if row[0] else "-" for row in seen]
        table[assay.name] = np.where(random.random(len(table)) < undone, "", cells)
    return table


def _tables() -> dict[str, pd.DataFrame]:
    strains = simulate(12, 0, 0.05)
    isolates = simulate(1, 1, 0.1).drop(columns=["species", "Gram stain", "shape"])
    stranger = {"litmus milk": "peptonization", "H2S": "+", "MR": "-", "urease": "+", "citrate": "-"}
    isolates = pd.concat([isolates, pd.DataFrame([stranger])], ignore_index=True)
    strains.insert(0, "strain", [f"S{each + 1:03}" for each in strains.index])
    isolates.insert(0, "isolate", [f"U{each + 1:02}" for each in isolates.index])
    return {
        "simulated_strains.csv": strains,
        "simulated_isolates.csv": isolates,
        "key.csv": built_in_table("teaching"),
        "nineteen_bits.csv": nineteen_bits(),
    }


_PAPER = {"target": "species", "model": "backprop"}

EXAMPLE = Example(
    "Thirteen species from a laboratory manual, the identification paper's network, and simulated isolates.",
    _tables,
    [
        Step("fit", ["nineteen_bits.csv"], {**_PAPER, "rate": 0.015}),
        Step("fit", ["nineteen_bits.csv"], {**_PAPER, "rate": 0.01, "epochs": 100_000}, "slower"),
        Step("identify", ["simulated_isolates.csv"], {"key": "teaching"}, "identified.csv"),
    ],
)
