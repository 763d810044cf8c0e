"""The main job, on simulated data with known truth."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import inoculum
from inoculum.common.work import Work
from inoculum.examples.rapeseed import HELD_OUT, ROLES, simulate, true_level
from inoculum.models.polynomial import Polynomial
from inoculum.validation.regression import train_members
from inoculum.workflows.explanation import explain


@pytest.fixture(scope="module")
def mould():
    return inoculum.fit(simulate(), **ROLES)


def test_the_promised_error_and_interval_hold_on_new_experiments(mould):
    days, random = np.arange(0.0, 52, 3), np.random.default_rng(5)
    new = pd.concat(
        pd.DataFrame(
            {
                "temperature": t,
                "aw": aw,
                "day": days,
                "log_cfu": true_level(days, t, aw) + random.normal(0, 0.11, len(days)),
            }
        )
        for t, aw in zip(random.uniform(12, 30, 30), random.uniform(0.76, 0.9, 30), strict=True)
    )
    scores = mould.predict(new).attrs["scores"]["log_cfu"]
    assert scores["rmse"] < 0.14 and 0.7 < mould.validation["log_cfu"]["rmse"] / scores["rmse"] < 1.4
    assert 0.85 < scores["coverage"] < 0.99
    assert mould.validation["log_cfu"]["beats_quadratic"]


def test_the_interval_widens_beyond_the_tested_conditions(mould):
    predicted = mould.predict(pd.DataFrame({"temperature": [24, 42], "aw": 0.81, "day": 20}))
    near, far = predicted["log_cfu_high"] - predicted["log_cfu_low"]
    assert far > 1.3 * near and predicted["outside_range"].tolist() == [False, True]


def test_a_seed_gives_the_same_model_on_any_number_of_threads(mould):
    assert inoculum.fit(simulate(), **ROLES, jobs=1).json() == mould.json()


def test_held_out_readings_have_no_part_in_their_own_prediction():
    table = simulate()
    spoilt = table.assign(
        log_cfu=table["log_cfu"].mask(table["experiment"].isin(HELD_OUT), table["log_cfu"][::-1].to_numpy())
    )
    first, second = (
        inoculum.fit(each, **ROLES, hold_out=HELD_OUT).result.evidence[0].held_out for each in (table, spoilt)
    )
    assert set(first["run"]) == set(HELD_OUT)
    np.testing.assert_array_equal(first["predicted"], second["predicted"])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("times", [1, 5])
def test_noise_per_condition_with_tight_replicates_shows_no_skill(seed, times):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        product(range(5), range(4), range(3), range(times)), columns=["a", "b", "rep", "time"]
    )
    table["y"] = random.normal(size=(5, 4))[table["a"], table["b"]] + random.normal(0, 0.01, len(table))
    table["run"] = table.index // times
    model = inoculum.fit(table, "y", inputs=["a", "b"], time="time" if times > 1 else None, run="run")
    assert model.validation["y"]["unit"] == "condition" and not model.validation["y"]["beats_mean"]
    assert "No skill" in model.html()


def test_splitting_by_rows_is_labelled_optimistic():
    model = inoculum.fit(simulate(), **ROLES, model="polynomial", validation="rows")
    assert model.validation["log_cfu"]["optimistic"] and "optimistic" in repr(model)


def test_a_fifteen_run_design_finds_its_quadratic_and_says_it_will_do():
    edges = [np.insert(pair, place, 0) for place in range(3) for pair in product((-1, 1), repeat=2)]
    table, new = (
        pd.DataFrame([*edges, *np.zeros((3, 3))], columns=list("abc")),
        pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (50, 3)), columns=list("abc")),
    )
    law = "20 + 4 * a - 3 * b + c - 3 * a * a - 2 * b * b + 2 * a * b"
    model = inoculum.fit(table.assign(y=table.eval(law) + np.random.default_rng(0).normal(0, 0.2, 15)), "y")
    assert np.sqrt(np.mean((model.predict(new)["y_pred"] - new.eval(law)) ** 2)) < 0.5


def test_raw_counts_are_modelled_as_logs_and_predicted_as_counts():
    table = simulate()
    table["cfu"] = 10 ** table.pop("log_cfu")
    model = inoculum.fit(table, **ROLES | {"target": "cfu"}, model="hybrid")
    predicted = model.predict(table)
    assert model.validation["cfu"]["rmse"] < 0.2 and any("log10" in note for note in model.notes)
    assert (
        np.abs(np.log10(predicted["cfu_pred"] / table["cfu"])).max() < 0.5
        and (predicted["cfu_low"] > 0).all()
    )


def test_several_targets_keep_their_own_gaps():
    table = simulate().assign(acid=lambda t: (t["day"] * t["aw"] / 50).mask(t.index % 7 == 0))
    table.loc[5, "day"] = np.nan
    model = inoculum.fit(table, **ROLES | {"target": ["log_cfu", "acid"]}, model="polynomial")
    assert [each["n"] for each in model.validation.values()] == [295, 252]
    assert "43 row(s) have no &#39;acid&#39;" in model.html()
    predicted = model.predict(table)
    assert (
        predicted["acid_pred"].isna().tolist() == (table.index == 5).tolist()
        and predicted["acid_low"].min() == 0
    )


def test_a_contaminated_run_is_pointed_out_and_can_be_excluded():
    table = pd.concat(
        [
            simulate(seed).assign(experiment=lambda t, seed=seed: t["experiment"] + f"_{seed}")
            for seed in range(3)
        ],
        ignore_index=True,
    )
    table.loc[table["experiment"] == "T18_aw0.80_1", "log_cfu"] += 2
    spoilt = inoculum.fit(table, **ROLES, model="hybrid")
    tables = [
        block
        for section in spoilt.page.sections
        for block in section.blocks
        if "disagrees" in str(getattr(block, "header", ""))
    ]
    assert [row[0] for row in tables[0].rows] == ["T18_aw0.80_1"]
    clean = inoculum.fit(table, **ROLES, model="hybrid", exclude="t18_aw0.80_1")
    assert clean.validation["log_cfu"]["rmse"] < 0.15 < spoilt.validation["log_cfu"]["rmse"]
    assert "Excluded" in clean.html()


def test_importance_finds_the_input_that_matters():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(size=(60, 3)), columns=["strong", "weak", "idle"])
    model = inoculum.fit(
        table.assign(y=3 * table["strong"] + table["weak"] + random.normal(0, 0.05, 60)), "y", model="gp"
    )
    found = explain(model.record.encoding, model.record.responses[0])
    assert list(found.importance.values()) == pytest.approx([0.9, 0.1, 0], abs=0.04)
    assert np.ptp(found.effects[0].mean) == pytest.approx(3 * np.ptp(table["strong"]), 0.05)


@pytest.mark.parametrize("model", ["auto", "mlp"])
def test_counts_below_the_limit_do_not_pull_the_fit_up(model):
    table = pd.DataFrame(
        product((54, 56, 58, 60, 62), range(3), np.linspace(0, 30, 13)),
        columns=["temperature", "rep", "minutes"],
    )
    true = 7 - table["minutes"] * 0.32 * 10 ** ((table["temperature"] - 58) / 20)
    read = true + np.random.default_rng(0).normal(0, 0.4, len(table))
    below, near = read < 1, (true - 1).abs() < 0.75
    assert 0.3 < below.mean() < 0.42

    def bias(data):
        fitted = inoculum.fit(data, "log_n", inputs="temperature", time="minutes", model=model)
        return abs((fitted.predict(table)["log_n_pred"] - true)[near].mean())

    at_limit = table.assign(log_n=read.clip(lower=1))
    honoured = bias(at_limit.assign(log_n_censored=np.where(below, "below", "")))
    assert honoured < bias(at_limit) and honoured < bias(at_limit[~below])


def test_the_real_example_beats_the_mean_and_loads_the_same(shared, tmp_path):
    data = shared / "data" / "paeruginosa_benzoate.csv"
    model = inoculum.fit(data, "od", inputs=["pH", "acid_mM"], time="time", run="experiment")
    model.save(tmp_path / "model.json")
    pd.testing.assert_frame_equal(inoculum.load(tmp_path / "model.json").predict(data), model.predict(data))
    assert model.validation["od"]["rmse"] < 0.15 and model.validation["od"]["beats_mean"]


def test_the_verdict_explains_that_a_lone_category_is_held_out_level_by_level():
    y = np.tile(np.arange(5.0), 4) + np.random.default_rng(0).normal(0, 0.1, 20)
    table = pd.DataFrame({"strain": list("ABCDE") * 4, "y": y})
    said = repr(inoculum.fit(table, "y", model="polynomial"))
    assert "on an untested strain" in said and "--validation rows" in said
    assert inoculum.fit(table, "y", model="polynomial", validation="rows").validation["y"]["r2"] > 0.9


def test_candidates_that_come_to_one_fit_are_one_member():
    study = inoculum.fit(simulate(), **ROLES, model="polynomial", degree=1).result.study
    samples = study.samples(study.readings[0])[0].whole()
    candidates = [Polynomial(1), Polynomial(2), Polynomial(1)]
    members = train_members(samples, candidates, np.array([0.3, 0.4, 0.3]), 0, Work(1))
    assert [(each.settings["degree"], each.share) for each in members] == [(1, 0.6), (2, 0.4)]


def test_one_short_run_is_validated_forward_in_time():
    hours = np.arange(18.0)
    table = pd.DataFrame({"hours": hours, "co2": np.sqrt(hours), "biomass": np.exp(hours / 8)})
    model = inoculum.fit(table, "biomass", inputs="co2", time="hours", model="polynomial")
    assert model.validation["biomass"]["unit"] == "period"
