import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp

import inoculum
from inoculum.examples import rapeseed
from inoculum.kinetics.primary import LN10, baranyi

HOURS = np.arange(0, 241.0)
BAND = ["log_cfu_pred", "log_cfu_low", "log_cfu_high"]
PROFILES = {
    "up": np.where(HOURS < 60, 10.0, 22.0),
    "down": np.where(HOURS < 15, 23.0, 11.0),
    "cycle": 16 + 7 * np.sin(2 * np.pi * HOURS / 24),
}


def rate(temperature):
    return (0.028 * (temperature - 2.0)) ** 2


def solved(rates, start=3.0, plateau=9.0, work=2.0):
    """Baranyi's differential equations, by SciPy, with each hour's rate held."""

    def slopes(t, state):
        mu = rates[min(int(t), len(rates) - 1)]
        return [mu / (1 + np.exp(-state[1])) * -np.expm1(state[0] - plateau * LN10), mu]

    first = [start * LN10, -np.log(np.expm1(work))]
    return solve_ivp(slopes, (0, HOURS[-1]), first, t_eval=HOURS, max_step=0.5, rtol=1e-7).y[0] / LN10


def study(time="hours"):
    table = pd.DataFrame({"temperature": [8, 12, 16, 20, 25] * 2, "run": range(10)})
    table = table.merge(pd.DataFrame({time: np.linspace(0, 22, 14)}), how="cross")
    level = baranyi(table[time], 3 * LN10, 9 * LN10, 1, 2) / LN10 + np.random.default_rng(0).normal(
        0, 0.1, len(table)
    )
    return table.assign(log_cfu=level, **{time: table[time] / rate(table["temperature"])})


def fit(table, model, target="log_cfu", time="hours"):
    return inoculum.fit(table, target, inputs=["temperature"], time=time, run="run", model=model)


@pytest.fixture(scope="module")
def models():
    return {name: fit(study(), name) for name in ("baranyi", "auto")}


@pytest.fixture(scope="module")
def kinetic(models):
    return models["baranyi"]


@pytest.fixture(scope="module")
def mould():
    return inoculum.fit(rapeseed.simulate(), **rapeseed.ROLES, model="baranyi", secondary="ratkowsky")


def history(temperature, hours=HOURS, **others):
    return pd.DataFrame({"hours": hours, "temperature": temperature, **others})


@pytest.mark.parametrize("name", ["baranyi", "auto"])
def test_a_constant_history_reproduces_predict(models, name):
    constant = history(14.0)
    course = inoculum.forecast(models[name], constant).table
    assert course[BAND].to_numpy() == pytest.approx(models[name].predict(constant)[BAND].to_numpy(), abs=1e-9)
    nearly = inoculum.forecast(models[name], history(14 + 0.01 * (HOURS % 2))).table
    assert nearly[BAND[0]].to_numpy()[:120] == pytest.approx(course[BAND[0]].to_numpy()[:120], abs=0.06)


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize(("name", "tolerance"), [("baranyi", 0.05), ("auto", 0.15)])
def test_time_to_the_limit_under_changing_temperature(models, name, tolerance, profile):
    truth = solved(rate(PROFILES[profile]))
    made, true_time = (
        inoculum.forecast(models[name], history(PROFILES[profile]), limit=7),
        np.interp(7, truth, HOURS),
    )
    assert made.time_to_limit == pytest.approx(true_time, rel=tolerance)
    assert made.time_to_limit_early < min(true_time, made.time_to_limit)
    assert ((made.table["log_cfu_low"] <= truth) & (truth <= made.table["log_cfu_high"])).mean() > 0.9
    assert (np.diff(made.table["log_cfu_pred"]) >= 0).all()
    assert np.interp(made.time_to_limit, HOURS, made.table["chance_passed"]) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("start", [None, 1.5, 5.0])
def test_a_kinetic_forecast_solves_its_differential_equations(kinetic, start):
    member = kinetic.record.responses[0].members[0]
    own = {each.name: each.value for each in member.parameters}
    rates = member.formula(kinetic.record.encoding.raw(history(PROFILES["cycle"])), "mu_max")[:, 0]
    course = inoculum.forecast(kinetic, history(PROFILES["cycle"]), start=start).table["log_cfu_pred"]
    assert course.to_numpy() == pytest.approx(
        solved(rates, start or own["y0"], own["ymax"], own["h0"]), abs=2e-3
    )


@pytest.mark.parametrize("start", [1.5, 5.0])
def test_any_model_can_begin_at_a_measured_level(models, start):
    made = inoculum.forecast(models["auto"], history(PROFILES["cycle"]), start=start, limit=7)
    assert made.table["log_cfu_pred"][0] == pytest.approx(start)
    assert made.time_to_limit == pytest.approx(
        np.interp(7, solved(rate(PROFILES["cycle"]), start), HOURS), rel=0.15
    )


def test_a_long_history_of_few_rows_gives_the_time_as_exactly(kinetic):
    short, long = (inoculum.forecast(kinetic, history([22, 12], [0, end]), limit=7) for end in (100, 50_000))
    assert long.time_to_limit == pytest.approx(short.time_to_limit, rel=1e-3)


def test_what_lies_ahead_goes_on_from_a_constant_historys_last_level(models):
    cold = history(4.0, [0, 2000])
    level = models["auto"].predict(cold)["log_cfu_pred"].iloc[-1]
    assert inoculum.forecast(models["auto"], cold, limit=level + 0.2).summary["time_left"] > 24


def test_nothing_grows_in_a_freezer(models):
    thawed = inoculum.forecast(models["auto"], history([20, -18, 20, 20], [0, 20, 9020, 9100]), limit=7)
    never_frozen = inoculum.forecast(models["auto"], history(20, [0, 100]), limit=7)
    assert thawed.time_to_limit - 9000 == pytest.approx(never_frozen.time_to_limit, rel=0.01)
    frozen = inoculum.forecast(models["auto"], limit=3.3, map={"temperature": [-18]})
    assert frozen.table["time_to_limit"].isna().all()


def test_runs_at_changing_conditions_are_no_basis_for_kinetics_or_a_forecast():
    table = study()
    wobbling = table.assign(temperature=table["temperature"] + np.resize([0.3, -0.4, 0.1], len(table)))
    for steady in (wobbling, table.assign(run=table["run"] // 5)):
        made = inoculum.forecast(fit(steady, "baranyi"), history(16.0), limit=7)
        assert made.time_to_limit == pytest.approx(np.interp(7, solved([rate(16)]), HOURS), rel=0.06)
    table.loc[(table["run"] == 0) & (table["hours"] > 300), "temperature"] = 20
    with pytest.raises(inoculum.InputError, match="'temperature' changes during a run"):
        fit(table, "baranyi")
    blend = fit(table, "auto")
    assert "kinetic" not in {each.family for each in blend.record.responses[0].members}
    with pytest.raises(inoculum.InputError, match="constant conditions"):
        inoculum.forecast(blend, history(16.0))


def test_neither_the_order_nor_the_number_of_rows_matters(kinetic):
    dense = history(PROFILES["up"])
    shuffled = pd.concat([dense, dense.iloc[:20]]).sample(frac=1, random_state=0)
    made = [
        inoculum.forecast(kinetic, each, limit=7)
        for each in (dense, shuffled, dense.iloc[[0, 60, 240]], dense.iloc[:62])
    ]
    assert [each.time_to_limit for each in made] == pytest.approx([made[0].time_to_limit] * 4, rel=1e-3)
    assert made[1].table["hours"].tolist() == HOURS.tolist()
    assert "sorted" in made[1].notes[0]
    assert [each.summary["status"] for each in made[2:]] == ["passed", "ahead"]
    assert made[3].summary["days_left"] == pytest.approx((made[3].time_to_limit - 61) / 24)


@pytest.mark.parametrize("name", ["baranyi", "auto"])
def test_a_limit_that_is_never_reached_says_so(models, name):
    made = inoculum.forecast(models[name], history(PROFILES["cycle"]), limit=12)
    assert (made.time_to_limit, made.time_to_limit_early, made.summary["status"]) == (
        None,
        None,
        "never reached",
    )
    assert "never reached" in made.verdict.headline


def test_gaps_blanks_and_stretches_outside_the_range_are_named(kinetic):
    table = history(np.where((HOURS >= 10) & (HOURS < 14), 33.0, 12.0)).drop(range(51, 90))
    table.loc[5, "temperature"] = np.nan
    made = inoculum.forecast(kinetic, table, limit=7)
    assert made.table.loc[made.table["outside_range"], "hours"].tolist() == [10, 11, 12, 13]
    for words in (
        "gap from 50 h to 90 h",
        "from 10 h to 14 h",
        "temperature runs from 12 to 33",
        "blank in 1 row",
    ):
        assert words in " ".join(made.notes)


def test_dates_minutes_and_fahrenheit_give_the_same_answer(kinetic):
    plain, dates = history(PROFILES["cycle"]), pd.date_range("2026-03-01", periods=len(HOURS), freq="h")
    expected = inoculum.forecast(kinetic, plain, limit=7, chance_by=72).summary
    logger = pd.DataFrame({"Date/Time": dates, "Value (°F)": plain["temperature"] * 1.8 + 32})
    dated = inoculum.forecast(
        kinetic, logger, limit=7, columns={"temperature": "Value"}, chance_by="2026-03-04"
    ).summary
    minutes = inoculum.forecast(kinetic, plain.assign(minutes=60 * HOURS).drop(columns="hours"), limit=7)
    assert [dated["time_to_limit"], minutes.time_to_limit] == pytest.approx([expected["time_to_limit"]] * 2)
    assert dated["chance_passed_by"] == pytest.approx(expected["chance_passed_by"])
    assert pd.Timestamp(dated["limit_date"]) == (dates[0] + pd.Timedelta(hours=dated["time_to_limit"])).round(
        "min"
    )


def test_a_logger_with_a_date_a_time_of_day_and_a_failed_reading(kinetic, tmp_path):
    rows = ["2026-03-28,22:00,10", "2026-03-29,10:00,20", "2026-03-29,22:00,-9999", "2026-03-30,10:00,20"]
    (log := tmp_path / "log.csv").write_text("\n".join(["Date,Time,Temperature", *rows]), encoding="utf-8")
    made, plain = (inoculum.forecast(kinetic, each, limit=7) for each in (log, history([10, 20], [0, 12])))
    assert made.time_to_limit == pytest.approx(plain.time_to_limit, rel=1e-3)
    assert "-9999" in " ".join(made.notes)


def test_celsius_is_not_taken_for_kelvin():
    table = study()
    fitted = fit(table.assign(temperature=table["temperature"] + 273.15), "baranyi")
    with pytest.raises(inoculum.InputError, match="same unit"):
        inoculum.forecast(fitted, history(20.0), limit=7)


def test_the_band_is_the_same_in_any_unit():
    sizes = [study().assign(size=lambda table, unit=unit: table["log_cfu"] * unit) for unit in (1, 1e-12)]
    early = [
        inoculum.forecast(fit(each, "baranyi", "size"), history(PROFILES["up"]), limit=7 * unit)
        for each, unit in zip(sizes, (1, 1e-12), strict=True)
    ]
    assert early[1].time_to_limit_early == pytest.approx(early[0].time_to_limit_early, rel=1e-3)


def test_an_unknown_unit_is_asked_for_and_never_guessed(kinetic):
    unitless = fit(study("time"), "baranyi", time="time")
    logger = pd.DataFrame({"date": pd.date_range("2026-03-01", periods=9, freq="D"), "temperature": 15})
    with pytest.raises(inoculum.InputError, match="--time-unit"):
        inoculum.forecast(unitless, logger)
    with pytest.raises(inoculum.InputError, match="--time-unit"):
        inoculum.forecast(kinetic, pd.DataFrame({"time": [0, 9], "temperature": 15}))
    with pytest.raises(inoculum.InputError, match="model's time is in h"):
        inoculum.forecast(kinetic, logger, time_unit="d")
    declared = inoculum.forecast(unitless, logger, limit=7, time_unit="h")
    assert declared.time_to_limit == pytest.approx(inoculum.forecast(kinetic, logger, limit=7).time_to_limit)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "lacks the model's input 'aw'"),
        ({"set": {"aw": "dry"}}, "must be a number"),
        ({"set": {"aw": 85}}, "same unit"),
        ({"set": {"ph": 7}}, "no input of the model 'ph'"),
        ({"set": {"aw": 0.8}, "limit": 1e6}, "6 for 1e"),
        ({"set": {"aw": 0.8}, "limit": 6, "chance_by": "soon"}, "must be a number"),
    ],
)
def test_bad_input_is_named(mould, options, message):
    with pytest.raises(inoculum.InputError, match=message):
        inoculum.forecast(mould, pd.DataFrame({"day": [0, 9], "temperature": 15}), **options)


def test_raw_counts_take_their_limit_and_start_as_counts(kinetic):
    counted = fit(study().assign(cfu=lambda table: 10 ** table["log_cfu"]), "baranyi", "cfu")
    made = inoculum.forecast(counted, history(PROFILES["up"]), limit=1e7, start=100)
    assert made.table["cfu_pred"][0] == pytest.approx(100)
    assert made.time_to_limit == pytest.approx(
        inoculum.forecast(kinetic, history(PROFILES["up"]), limit=7, start=2).time_to_limit
    )


def test_real_heating_runs_from_constant_ones(shared):
    roles = {"inputs": ["temperature_C"], "time": "time", "run": "experiment"}
    fitted = inoculum.fit(
        shared / "data/laterosporus_isothermal.csv", "log10_ratio", **roles, model="log-linear"
    )
    made = inoculum.forecast(
        fitted, shared / "data/laterosporus_dynamic.csv", start="log10_count", ramp=True, limit=3
    )
    assert np.sqrt(np.mean((made.course["log10_count"] - made.course["log10_ratio_pred"]) ** 2)) < 0.3
    assert (made.stores["time_to_limit_early"] < made.stores["time_to_limit"]).all()
    late = made.stores["time_to_limit_late"][made.details.most_urgent]
    assert f"cautious end of the band, it is passed after {late:.1f}" in " ".join(made.verdict.sentences)
    assert made.stores["time_to_limit"].between(22, 24.46).all()


def test_a_real_logger_file(command, kinetic, shared, tmp_path):
    kinetic.save(model := tmp_path / "model.json")
    ran = command(
        "forecast",
        model,
        shared / "lab-files/ibutton_logger.csv",
        "--column",
        "temperature=Value",
        "--limit",
        7,
        "--json",
        f"--report={tmp_path / 'report.html'}",
    )
    assert "2017-02-18T18:03" in (tmp_path / "report.html").read_text(encoding="utf-8")
    found = json.loads(ran.out)
    assert 0 < found["time_to_limit_early"] < found["time_to_limit"]


def test_many_stores_give_a_row_each_and_an_exit_status(command, kinetic, tmp_path):
    kinetic.save(model := tmp_path / "model.json")
    stores = [
        history(temperature, HOURS[:25], store=name) for name, temperature in (("cold", 8), ("warm", 20))
    ]
    pd.concat(stores).sort_values("hours").to_csv(log := tmp_path / "log.csv", index=False)
    ran = command(
        "forecast", model, log, "--limit", 7, "--alert-within", 2, "--report", tmp_path / "report.html"
    )
    rows = pd.read_csv(io.StringIO(ran.out), index_col="store")
    alone = [inoculum.forecast(kinetic, each, limit=7).time_to_limit for each in stores]
    assert rows.loc[["cold", "warm"], "time_to_limit"].tolist() == pytest.approx(alone)
    assert ran.code == 3
    assert "Most urgent of 2 stores: warm" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert command("forecast", model, log, "--limit", 7, "--alert-within", 0.1).code == 0


def test_a_store_among_many_gets_the_answer_that_it_gets_alone(models):
    random = np.random.default_rng(0)
    stores = [history(random.normal(10 + name / 8, 1.5, 61), HOURS[:61], store=name) for name in range(70)]
    together = inoculum.forecast(models["auto"], pd.concat(stores), limit=7).stores["time_to_limit"]
    alone = [inoculum.forecast(models["auto"], each, limit=7).time_to_limit for each in stores[::23]]
    assert together[::23].tolist() == pytest.approx(alone, rel=0.01)


def test_the_map_agrees_with_constant_forecasts_and_with_the_truth(mould):
    made = inoculum.forecast(mould, limit=6, map={"temperature": [15, 25], "aw": "0.82,0.88"})
    for row in made.table.itertuples():
        constant = pd.DataFrame({"day": [0, 200], "temperature": row.temperature, "aw": row.aw})
        assert row.time_to_limit == pytest.approx(
            inoculum.forecast(mould, constant, limit=6).time_to_limit, rel=0.01
        )
        assert rapeseed.true_level(row.time_to_limit, row.temperature, row.aw) == pytest.approx(6, abs=0.2)
    assert len(made.table) == 4
    assert "Safe-storage map" in made.html()
