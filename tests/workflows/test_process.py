"""`fit --states`, on simulations whose truth is known and on real runs."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp

import inoculum
from inoculum.examples import whey

XS = {"states": ["X", "S"], "time": "time", "run": "run", "jobs": 1}


def monod(name, start, times, dilution=lambda t: 0.0, fed=0.0, noise=0.01, **columns):
    """mu_max 0.5, Ks 0.8 and yield 0.4."""

    def rates(t, y):
        mu = 0.5 * y[1] / (0.8 + y[1])
        return [(mu - dilution(t)) * y[0], dilution(t) * (fed - y[1]) - mu * y[0] / 0.4]

    x, s = solve_ivp(rates, (0, times[-1]), start, "LSODA", times, rtol=1e-8, atol=1e-10, max_step=0.5).y
    scatter = np.random.default_rng(len(name) + int(10 * sum(start))).normal(1, noise, (2, len(times)))
    return pd.DataFrame({"run": name, "time": times, "X": x * scatter[0], "S": s * scatter[1], **columns})


@pytest.fixture(scope="module")
def batches():
    return pd.concat(
        [monod(f"B{sugar}", [0.1, sugar], np.arange(13.0)) for sugar in (3, 6, 10)], ignore_index=True
    )


@pytest.fixture(scope="module")
def chemostats():
    return pd.concat(
        monod(f"D{d}", [0.3 + d, 8], np.arange(0, 41.0, 2), lambda t, d=d: d, 10, D=d, F=2 * d)
        for d in (0.05, 0.15, 0.25, 0.35)
    )


def test_the_whey_example_recovers_its_constants_beside_neuro_fuzzy(command, tmp_path):
    whey.simulate().to_csv(tmp_path / "whey.csv", index=False)
    roles = [word for name, value in whey.BALANCE.items() for word in (f"--{name}", value)]
    options = "--time time_h --run run --inputs colour --terms colour=pale,cream,yellow "
    options += "--model monod --json --jobs 1"
    done = command(
        "fit", tmp_path / "whey.csv", "--states", *whey.STATES, *roles, *options.split(), "--out", tmp_path
    )
    found = json.loads(done.out)
    assert {name: found["parameters"][name] for name in whey.TRUTH} == pytest.approx(whey.TRUTH, rel=0.1)
    assert found["validation"]["lactose"]["r2"] > 0.98
    assert found["validation"]["lactose"]["one_step_rmse"] < found["validation"]["lactose"]["rmse"]
    assert found["adequacy"]["neuro-fuzzy"]["states"]["biomass"]["r2"] > 0.8
    assert all(
        word in (tmp_path / "report.html").read_text() for word in ("Neuro-fuzzy", "Critical λ", "Yield of")
    )


def test_a_chemostat_settles_and_washes_out(chemostats):
    model = inoculum.fit(
        chemostats.drop(columns="F"), **XS, dilution="D", feed_concentration=10, model="monod"
    )
    plan = pd.DataFrame(
        {"run": list("aabb"), "time": [0, 400] * 2, "D": [0.3, 0.3, 0.5, 0.5], "X": 1.0, "S": 5.0}
    )
    steady, washed = inoculum.simulate(model, plan).table.loc[[1, 3], ["X_pred", "S_pred"]].to_numpy()
    sugar = 0.8 * 0.3 / (0.5 - 0.3)
    assert steady == pytest.approx([0.4 * (10 - sugar), sugar], rel=0.03)
    assert washed == pytest.approx([0, 10], abs=1e-3)


def test_a_fed_batch_with_its_feed_in_other_units():
    def run(flow):
        times = np.arange(0, 25.0, 2)
        columns = {
            "feed (mL/h)": np.where(times >= 8, 1000 * flow, 0),
            "volume (L)": 2 + flow * np.maximum(times - 8, 0),
        }
        return monod(
            f"F{flow}", [0.2, 5], times, lambda t: (t >= 8) * flow / (2 + flow * (t - 8)), 100, **columns
        )

    roles = {"feed": "feed", "volume": "volume", "feed_concentration": 100, "time_unit": "h"}
    model = inoculum.fit(
        pd.concat(map(run, (0.02, 0.05, 0.1))),
        **XS | {"states": ["X", "S", "volume"]},
        **roles,
        model="monod",
    )
    found = model.summary["parameters"]
    assert (found["mu_max"], found["yield"]) == pytest.approx((0.5, 0.4), rel=0.04)
    new = run(0.07)
    predicted = model.predict(new.assign(**{"volume (L)": new["volume (L)"].iloc[:1]}))
    assert predicted["volume (L)_pred"].to_numpy() == pytest.approx(new["volume (L)"])
    assert predicted["X_pred"].to_numpy() == pytest.approx(new["X"], rel=0.06)


def test_no_roles_are_needed_from_dilute_to_rich_runs():
    runs = [
        monod(f"B{sugar}", [0.1, sugar], np.arange(0, 19.0, 1.5), noise=0.02) for sugar in (0.5, 5, 40, 150)
    ]
    names = {"X": "second", "S": "first"}
    model = inoculum.fit(pd.concat(runs).rename(columns=names), **XS | {"states": ["first", "second"]})
    assert (model.summary["roles"]["biomass"], model.summary["roles"]["substrate"]) == (["second"], ["first"])
    for sugar in (1.0, 90.0):
        new = monod("new", [0.1, sugar], np.arange(19.0), noise=0)
        assert model.predict(new.rename(columns=names))["second_pred"].to_numpy() == pytest.approx(
            new["X"], rel=0.15
        )


def test_gauses_yeasts_hinder_each_other_and_an_absent_one_stays_absent(shared):
    long = pd.read_csv(shared / "data" / "gause_yeast.csv")
    first, second = species = list(long["species"].unique())
    wide = long.pivot_table("volume", ["experiment", "time_h"], "species").fillna(0).reset_index()
    roles = {"time": "time_h", "run": "experiment", "model": "lotka-volterra", "jobs": 1}
    model = inoculum.fit(long, states="volume", **roles)
    effects = model.summary["interactions"]
    assert effects[first][second] < 0 and effects[second][first] < 0
    assert all(each["rmse"] < 0.7 * each["mean_rmse"] for each in model.validation.values())
    assert model.validation[second]["n"] == (long["species"] == second).sum() - 4  # the runs that have it
    assert (model.predict(wide).loc[wide[second] == 0, f"{second}_high"] == 0).all()
    assert "Who helps or hinders whom" in model.html()
    for table in (long, wide):
        same = inoculum.fit(table, states=species, **roles).summary["interactions"]
        assert same[first] == pytest.approx(effects[first], rel=0.01)


def test_a_long_table_is_predicted_row_by_row(batches):
    long = batches.melt(["run", "time"], var_name="analyte")
    model = inoculum.fit(long, **XS, model="monod")
    wide = model.predict(batches)
    assert model.predict(long)["value_pred"].to_numpy() == pytest.approx(
        np.r_[wide["X_pred"], wide["S_pred"]]
    )
    with pytest.raises(inoculum.InputError, match="no analyte 'Z'"):
        model.predict(long.replace("S", "Z"))
    with pytest.raises(inoculum.InputError, match="'S' is never measured in run 'B3'"):
        model.predict(long[(long["run"] != "B3") | (long["analyte"] == "X")])
    with pytest.raises(inoculum.InputError, match="times start over"):
        model.predict(long.drop(columns="run"))


@pytest.mark.parametrize("names", [("S. cerevisiae", "P. putida"), ("S1", "S2"), ("isolate_1", "isolate_2")])
def test_a_species_named_like_a_chemical_stays_absent(names):
    times = np.arange(8.0)
    logistic = 1 / (1 + 30 * np.exp(-times))
    table = pd.concat(
        pd.DataFrame({"run": run, "time": times, names[0]: a * logistic, names[1]: b * logistic})
        for run, (a, b) in enumerate([(1, 0), (0, 2), (0.5, 1), (0.7, 0.6)])
    )
    model = inoculum.fit(table, **XS | {"states": names}, model="neuro-fuzzy")
    assert model.summary["roles"]["biomass"] == list(names)
    assert not model.predict(table[table["run"] == 0])[f"{names[1]}_high"].any()


def test_a_feed_that_would_overfill_the_vessel_is_continuous(chemostats):
    model = inoculum.fit(
        chemostats, **XS, inputs="F", feed="F", volume=2, feed_concentration=10, model="monod"
    )
    found = {name: model.summary["parameters"][name] for name in ("mu_max", "Ks", "yield")}
    assert found == pytest.approx({"mu_max": 0.5, "Ks": 0.8, "yield": 0.4}, rel=0.05)


def test_the_hybrid_settles_and_washes_out(chemostats):
    options = {"inputs": "D", "dilution": "D", "feed_concentration": 10, "hold_out": "D0.25"}
    model = inoculum.fit(chemostats, **XS, **options, model="hybrid", hidden=2, decay=4)
    plan = pd.DataFrame(
        {"run": list("aabb"), "time": [0, 300] * 2, "D": [0.2, 0.2, 0.8, 0.8], "X": 1, "S": 5}
    )
    settled, washed = model.predict(plan)["X_pred"][[1, 3]]
    assert settled == pytest.approx(0.4 * (10 - 0.8 * 0.2 / 0.3), rel=0.03)
    assert washed < 0.01


def test_a_volume_among_the_states_is_given_only_once(batches):
    table = batches.assign(F=0.01, V=1 + 0.01 * batches["time"])
    options = {"states": ["X", "S", "V"], "feed": "F", "volume": "V", "model": "monod"}
    model = inoculum.fit(table, **XS | options)
    drained = model.predict(table.assign(V=table["V"].where(table["time"] == 0, 0.1)))
    assert drained["V_pred"].to_numpy() == pytest.approx(table["V"])
    assert np.array_equal(drained["X_pred"], model.predict(table)["X_pred"])


def test_a_state_in_another_unit_is_refused(batches):
    named = batches.rename(columns={"S": "S (g/L)"})
    model = inoculum.fit(named, **XS, model="monod", hold_out="B6")
    plan = batches.copy()
    plan.attrs["units"] = {"S": "mg/L"}
    with pytest.raises(inoculum.InputError, match="is in mg/L here"):
        model.predict(plan)


def test_real_fed_batches_beat_the_general_tools(shared):
    task = json.loads((shared / "data" / "tasks.json").read_text())["yeast_fedbatch"]
    roles = {name: task[name] for name in ("states", "inputs", "time", "run")}
    model = inoculum.fit(
        shared / "data" / "yeast_fedbatch.csv", **roles, hold_out="F6", model="hybrid", jobs=1
    )
    assert model.summary["families"]["model"] < 0.75 * min(task["peers"].values())


@pytest.mark.parametrize("family", ["mass-balance", "hybrid", "lotka-volterra", "neuro-fuzzy", "lstm"])
def test_every_family_learns_stays_bounded_and_survives_saving(family, batches, tmp_path):
    model = inoculum.fit(batches, **XS, model=family, hold_out="B6")
    assert model.validation["S"]["r2"] > 0.6
    model.save(tmp_path / "model.json")
    plan = pd.DataFrame({"run": np.repeat(list("abc"), 40), "time": np.tile(np.linspace(0, 300, 40), 3)})
    plan = plan.assign(X=np.repeat([0.0, 5, 1e-4], 40), S=np.repeat([5.0, 0, 40], 40))
    predicted = inoculum.simulate(tmp_path / "model.json", plan).table
    pd.testing.assert_frame_equal(predicted, model.predict(plan))
    assert predicted[["X_low", "S_low", "X_pred", "S_pred"]].stack().between(0, 2000).all()
    assert (predicted["X_pred"][:40] == 0).all()
    assert predicted["outside_range"].all()


def test_a_held_out_run_has_no_part_in_its_own_prediction(batches):
    spoilt = batches.copy()
    spoilt.loc[(spoilt["run"] == "B6") & (spoilt["time"] > 0), ["X", "S"]] *= 7
    first, second = (inoculum.fit(each, **XS).result.curves[0] for each in (batches, spoilt))
    assert np.array_equal(first[1], second[1])
    assert not np.allclose(first[0], second[0])


def test_a_state_that_is_always_zero_stays_so(batches):
    model = inoculum.fit(batches.assign(Z=0.0), **XS | {"states": ["Z", "X", "S"]}, hold_out="B6")
    assert model.summary["roles"]["biomass"] == ["X"]
    assert model.validation["X"]["r2"] > 0.95
    assert not model.predict(batches.assign(Z=0.0))["Z_high"].any()


def test_order_replicates_and_threads_change_nothing(batches):
    doubled = pd.concat([batches.assign(S=batches["S"] * factor) for factor in (0.9, 1.1)]).sort_values(
        ["run", "time"], ascending=[True, False]
    )
    clean = inoculum.fit(batches.sort_values("run", kind="stable"), **XS, model="monod")
    messy = inoculum.fit(doubled, **XS | {"jobs": 2}, model="monod")
    assert messy.summary["parameters"] == pytest.approx(clean.summary["parameters"], rel=1e-4)


def test_one_long_run_is_split_forward_in_time():
    times, steps = np.arange(0, 96.0, 2), np.array([0.1, 0.3, 0.2, 0.4, 0.15, 0.35])
    table = monod(
        "one", [0.5, 8], times, lambda t: steps[int(t // 16)], 10, D=steps[(times // 16).astype(int)]
    )
    model = inoculum.fit(table.drop(columns="run"), states=["X", "S"], model="monod", jobs=1)
    assert model.validation["S"]["unit"] == "period"
    assert model.summary["parameters"]["feed concentration"] == pytest.approx(10, rel=0.05)


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda t: t[(t["run"] != "B6") | (t["time"] == 0)], {}, "Run 'B6' has only one time point"),
        (lambda t: t.assign(S=t["S"].mask(t["run"] == "B3")), {}, "'S' is never measured in run 'B3'"),
        (
            lambda t: t.assign(pH=t["time"].mask(t["run"] == "B3")),
            {"inputs": "pH"},
            "'B3' has no value for the input 'pH'",
        ),
        (lambda t: t.drop(columns="run"), {"run": None}, "times start over"),
        (lambda t: t.assign(F=-1.0), {"feed": "F"}, "'F' cannot be -1"),
        (lambda t: t, {"biomass": "Y"}, "no state 'Y'"),
        (lambda t: t, {"biomass": "X", "substrate": "X"}, "two roles"),
        (lambda t: t, {"volume": -2}, "--volume must be"),
        (lambda t: t, {"model": "mlp"}, "no process model 'mlp'"),
        (lambda t: t, {"hidden": 3}, "--hidden is no option"),
        (lambda t: t, {"states": ["X"], "model": "monod"}, "needs a biomass and a substrate"),
    ],
)
def test_bad_input_is_named(batches, spoil, options, message):
    with pytest.raises(inoculum.InputError, match=message):
        inoculum.fit(spoil(batches), **XS | options)


def test_the_usual_symbols_give_roles_where_the_first_stretches_do_not():
    table = monod("one", [0.02, 20], np.arange(0, 14.0, 0.5)).rename(columns={"X": "cX", "S": "cS"})
    model = inoculum.fit(table.drop(columns="run"), states=["cS", "cX"], model="monod", jobs=1)
    assert model.summary["parameters"]["mu_max"] == pytest.approx(0.5, rel=0.1)
