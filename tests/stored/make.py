"""Store a model of each family that has none yet, with what it predicts. The data are simulated.

Existing files are never replaced: they stand for the models that users have saved.
"""

import gzip
from pathlib import Path

import numpy as np

import inoculum
from inoculum.examples import filter, identification, rapeseed, whey
from inoculum.models.classifiers.table import CLASSIFIERS
from inoculum.models.process.family import FAMILIES as PROCESSES
from inoculum.models.table import FAMILIES

HERE = Path(__file__).parent
SMALL = {"deep": {"depth": 2, "width": 8, "epochs": 5}}


def regression(family):
    table, roles = rapeseed.simulate()[::3], rapeseed.ROLES
    if family in ("log-linear", "mafart", "geeraerd"):
        table = table.assign(log_cfu=12 - table["log_cfu"])
    elif family in ("ratkowsky", "cardinal", "gamma", "bigelow"):
        table = table.drop_duplicates("experiment")[["temperature", "aw"]]
        rate = rapeseed.growth_rate(table["temperature"], table["aw"]) * np.random.default_rng(0).normal(
            1, 0.03, 16
        )
        name, values = ("D", 1 / rate) if family == "bigelow" else ("rate", rate)
        table, roles = table.assign(**{name: values}), {"target": name}
    elif family == "ridge":
        table, roles = filter.simulate()[::20], filter.ROLES
    return table, roles | SMALL.get(family, {}), table[::7]


def classifier(_):
    table = identification.simulate(4, 0, 0.05)
    return table, {"target": "species"}, table[::5]


def process(family):
    table = whey.simulate()
    return table, whey.ROLES | (whey.BALANCE if family in ("auto", "mass-balance") else {}), table[:13]


def main():
    for case, families in ((regression, FAMILIES), (classifier, CLASSIFIERS), (process, PROCESSES)):
        for family in ("auto", *families):
            path = HERE / f"{case.__name__}-{family}.json.gz"
            if not path.exists():
                table, options, asked = case(family)
                model = inoculum.fit(table, **options, model=family)
                model.predict(asked).to_csv(
                    HERE / f"{case.__name__}-{family}.csv", index=False, float_format="%.12g"
                )
                path.write_bytes(gzip.compress(model.json().encode(), mtime=0))
                print("Stored", path.name)


if __name__ == "__main__":
    main()
