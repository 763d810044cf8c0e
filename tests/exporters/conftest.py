"""Models with hostile names, and for each format a way to run its file with no help from Inoculum."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import inoculum
from inoculum.kinetics.primary import baranyi

TEMPERATURE, DOSE, STRAIN, TARGET = "Température (°C)", "=1+1", 'a"b */', "<b>x</b> log"
LEVELS = ["=1+1", "<b>x</b>", 'a"b', "*/ \\", "É. coli ??/", "{=A1}"]
TESTS = ["urease", "*/ indole", "=citrate", "H2S"]


def growth():
    random, runs = np.random.default_rng(0), []
    for run in range(18):
        temperature, dose, level = (10, 20, 30)[run % 3], (0, 1, 10, 100)[run % 4], run // 3
        time, rate = np.linspace(0, 30, 8), (0.03 * temperature) ** 2 * (1 + level / 9) / (1 + dose / 80)
        y = baranyi(time, 7.0, 20.0, rate, 2 / rate) / np.log(10) + random.normal(0, 0.1, 8)
        settings = {"run": run, TEMPERATURE: temperature, DOSE: dose, STRAIN: LEVELS[level]}
        runs.append(pd.DataFrame({**settings, "time": time, TARGET: y, "cfu": 10**y}))
    return pd.concat(runs, ignore_index=True)


def conditions(rows=40):
    """Some lie outside the tested range, or have a gap, a level in another spelling or an unknown one."""
    random = np.random.default_rng(1)
    table = pd.DataFrame({TEMPERATURE: random.uniform(8, 32, rows), DOSE: random.uniform(0, 105, rows)})
    table = table.assign(**{STRAIN: random.choice(LEVELS, rows), "time": random.uniform(0, 31, rows)})
    table.loc[:3, STRAIN] = ["never seen", 'A"B', "*", ""]
    table.loc[4, DOSE] = np.nan
    table.loc[5, ["time", DOSE]] = 0.0
    return table


def strains(rows, seed, results=("-", "+")):
    random = np.random.default_rng(seed)
    taxon = np.arange(rows) % 4
    positive = (np.eye(4)[taxon] > 0) ^ (random.random((rows, 4)) < 0.1)
    cells = np.where(
        random.random((rows, 4)) < 0.15, random.choice(results, (rows, 4)), np.where(positive, "+", "-")
    )
    table = pd.DataFrame(cells, columns=TESTS).assign(size=random.normal(taxon, 0.7).round(2))
    return table.assign(species=np.array(LEVELS)[taxon])


@cache
def _case(name):
    if name == "kit":
        asked = strains(40, 1, ("±", "", "positive", "")).drop(columns="species")
        asked.loc[0, "size"] = np.nan
        return inoculum.fit(strains(80, 0), "species", inputs=[*TESTS, "size"], jobs=1), asked
    table, roles = growth(), {"inputs": [TEMPERATURE, DOSE, STRAIN], "time": "time", "run": "run", "jobs": 1}
    if name == "grows":
        table = table.assign(grows=np.where(table[TARGET] > 5, "=yes", "*/no"))
        return inoculum.fit(table, "grows", **roles), conditions()
    if name == "two targets":
        settings = {
            "model": "mlp",
            "hidden": 3,
            "decay": 1e-3,
            "restarts": 2,
            "activations": "logistic/logistic",
        }
        return inoculum.fit(table, [TARGET, "cfu"], **roles, **settings), conditions()
    return inoculum.fit(table, TARGET, model=name, **roles), conditions()


@pytest.fixture(scope="session")
def case():
    """case(name) is a fitted model and rows to ask it about."""
    return _case


@pytest.fixture(params=["auto", "two targets", "polynomial", "kit", "grows"])
def fitted(request):
    return _case(request.param)


@pytest.fixture(scope="session")
def agree():
    def check(model, table, found):
        """`found` holds columns of `predict`'s, by name."""
        expected = model.predict(table)
        wanted = [name for name in expected.columns[table.shape[1] :] if not name.endswith(("_low", "_high"))]
        assert set(found) == set(wanted)
        for name in wanted:
            if expected[name].dtype.kind == "f":
                np.testing.assert_allclose(
                    np.asarray(found[name], float), expected[name], rtol=1e-8, atol=1e-8
                )
            elif name == "outside_range":
                answered = expected[wanted[0]].notna().to_numpy()
                assert list(np.asarray(found[name], bool)[answered]) == list(expected[name][answered])
            else:
                assert [each or "" for each in found[name]] == list(expected[name].fillna(""))

    return check
