import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import curve_fit

import inoculum
from inoculum.kinetics.primary import LN10, baranyi
from inoculum.kinetics.shapes import SHAPES

HOURS = np.linspace(0, 24, 49)


def plate(readings, column="log_cfu", hours=HOURS, **per_well):
    wells = pd.DataFrame({"well": range(len(readings)), **per_well}).loc[
        np.repeat(range(len(readings)), len(hours))
    ]
    return wells.assign(hours=np.tile(hours, len(readings)), **{column: np.ravel(readings)}).reset_index(
        drop=True
    )


def fit(table, column="log_cfu", **options):
    return inoculum.curves(table, column, time="hours", run="well", jobs=1, **options)


def one(values, column="log_cfu", hours=HOURS, **options):
    return fit(plate([values], column, hours), column, **options).table.iloc[0]


def noise(size, *shape):
    return np.random.default_rng(0).normal(0, size, shape or len(HOURS))


@pytest.mark.parametrize(
    ("run", "model", "expected"),
    [
        ("growthcurve1", "baranyi", {"lag": 3.37135, "mu_max": 1.37722, "y0": 3.60033, "ymax": 8.59070}),
        ("growthcurve1", "gompertz", {"lag": 3.92251, "mu_max": 1.65102, "y0": 3.66157, "ymax": 8.68056}),
        ("survivalcurve2", "mafart", {"p": 2.6690, "delta": 11.2956, "y0": 7.6717}),
        ("survivalcurve2", "mafart", {"p_se": 0.2256, "delta_se": 0.6477, "y0_se": 0.1269}),
    ],
)
def test_published_fits(shared, run, model, expected):
    table = inoculum.curves(shared / "data/nlsmicrobio_curves.csv", model=model).table.set_index("experiment")
    assert table.loc[run, list(expected)].to_dict() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("model", ["baranyi", "gompertz", "logistic", "geeraerd"])
def test_estimates_and_errors_agree_with_scipy(model):
    shape = SHAPES[model]
    truth = (7, 20, 1.1, 4) if shape.direction > 0 else (18, 5, 1.1, 4)
    values = shape.curve(HOURS, *truth) + noise(0.2)
    found, covariance = curve_fit(shape.curve, HOURS, values, truth)
    row = one(values, "ln_count", model=model)
    assert row[list(shape.parameters)].tolist() == pytest.approx(found, rel=1e-3)
    assert row[[f"{name}_se" for name in shape.parameters]].tolist() == pytest.approx(
        np.sqrt(np.diag(covariance)), rel=0.01
    )


@pytest.mark.parametrize("model", ["baranyi", "gompertz", "buchanan", "log-linear", "mafart", "geeraerd"])
def test_aicc_finds_the_model_that_made_the_curve(model):
    truth = {"log-linear": (18, 0.5), "mafart": (18, 10, 2), "geeraerd": (18, 5, 1.1, 4)}.get(
        model, (7, 20, 1.1, 4)
    )
    table = plate(SHAPES[model].curve(HOURS, *truth) + noise(0.03, 20, 49), "ln_count")
    assert (fit(table, "ln_count").table["model"] == model).mean() >= 0.8


def test_counts_under_the_detection_limit_do_not_flatten_a_decline(tmp_path):
    counts = ["1e7", "3.2e5", "1e4", "320", "<10", "<10", "<10"]
    plate([counts], "cfu", np.arange(0, 13, 2)).to_csv(tmp_path / "kill.csv", index=False)
    row = fit(tmp_path / "kill.csv", "cfu").table.iloc[0]
    assert (row["status"], row["model"], row["level_unit"]) == ("decline", "log-linear", "log10")
    assert 1 / row["d_value"] == pytest.approx(0.75, abs=0.005)


@pytest.mark.parametrize("model", ["auto", "baranyi"])
def test_a_reading_at_the_noise_floor_gives_no_absurd_rate(model):
    result = fit(plate([[0.001, 0.012, 0.020, 0.030, 0.045, 0.068]], "od", np.arange(6)), "od", model=model)
    row = result.table.iloc[0]
    assert row["mu_max"] == pytest.approx(0.41, abs=0.02)
    assert row["doubling_time"] == pytest.approx(np.log(2) / row["mu_max"])
    assert (row["status"], row["rate_unit"]) == ("no plateau", "ln/h")
    assert result.rates["rate"].tolist() == pytest.approx(
        [np.nan, *np.diff(np.log([12, 20, 30, 45, 68]))], nan_ok=True
    )


@pytest.mark.parametrize("model", ["gompertz", "logistic"])
def test_growth_is_growth_under_a_model_that_suits_it_badly(model):
    row = one([0.001, 0.012, 0.020, 0.030, 0.045, 0.068], "od", np.arange(6), model=model)
    assert (row["status"], row["mu_max"]) == ("no plateau", pytest.approx(0.41, abs=0.05))


@pytest.mark.parametrize("later", [(0.15, 0.12, 0.1), (0.39, 0.06, 0.05), (0.27, 0.85, 0.66)])
def test_a_culture_that_is_grown_by_its_second_reading_did_grow(later):
    assert one([0.001, *later], "od", [0, 16, 32, 48])["status"] == "rate not resolved"


@pytest.mark.parametrize(("rise", "status"), [(0.035, "no growth"), (0.09, "ok")])
def test_a_blank_may_drift_but_a_baseline_hides_no_growth(rise, status):
    row = one(0.25 + rise / (1 + np.exp(5 - HOURS / 2)) + noise(0.001), "od")
    assert row["status"] == status
    assert ("rose a little" in row["note"]) == (status == "no growth")


def test_a_curve_first_read_at_its_plateau_is_not_called_flat():
    hours = HOURS[8:]
    readings = baranyi(hours, 7, 20, np.array([[1.2], [9.0], [1e-3]]), 0.1) / LN10 + noise(0.05, 3, 41)
    assert fit(plate(readings, hours=hours)).table["status"].tolist() == [
        "ok",
        "rate not resolved",
        "no growth",
    ]


def test_a_plate_readers_bare_values_are_densities():
    density = np.exp(baranyi(HOURS, -4, 0, 0.9, 1))
    assert one(density, "value")["mu_max"] == pytest.approx(0.9, rel=1e-3)
    assert one(density, "value", scale="linear")["rate_unit"] == "value/h"
    assert one(5 + 80 * density, "value")["rate_unit"] == "value/h"


def test_a_colony_first_seen_late_has_a_lag_and_no_negative_start():
    days = np.arange(3.0, 10.0)
    row = one(6 * (days - 2), "diameter (mm)", days, model="buchanan")
    assert row["mu_max"] == pytest.approx(6, rel=0.01)
    assert row["y0"] >= 0


@pytest.mark.parametrize(
    ("values", "model", "status", "empty"),
    [
        (np.full(49, 4.0), "auto", "no growth", "mu_max"),
        (np.full(49, 4.0), "mafart", "no decline", "delta"),
        (7 - HOURS / 6, "baranyi", "decline", "mu_max"),
        (3 + HOURS / 6, "mafart", "grows", "delta"),
        (3 + HOURS / 6, "baranyi", "no plateau", "ymax"),
        (3 + HOURS / 6, "gompertz", "no plateau", "ymax"),
        (np.where(HOURS > 10, 8.0, 3.0), "auto", "rate not resolved", "mu_max"),
        (3 + abs(HOURS - 12) / 4, "auto", "irregular", "mu_max"),
        (np.r_[3, 5, np.full(47, np.nan)], "auto", "too few points", "mu_max"),
    ],
)
def test_what_was_not_measured_has_a_status_and_no_number(values, model, status, empty):
    row = one(values + noise(0.05), model=model)
    assert row["status"] == status
    assert np.isnan(row[empty])


def test_noise_alone_is_seldom_taken_for_growth():
    statuses = fit(plate(4 + noise(0.2, 200, 10), hours=np.arange(10))).table["status"]
    assert (statuses == "no growth").mean() > 0.97


def test_a_death_phase_does_not_lower_the_plateau():
    row = one(np.exp(baranyi(HOURS, -4, 0, 0.9, 1) - 0.15 * np.maximum(HOURS - 14, 0)) + noise(0.003), "od")
    assert (row["ymax"], row["mu_max"]) == pytest.approx((1, 0.9), rel=0.06)
    assert "peak" in row["note"]


def test_a_second_phase_does_not_hide_the_first_phases_rate():
    truth = np.exp(baranyi(HOURS, -4.6, -1, 0.8, 2)) + 0.012 * np.maximum(HOURS - 9, 0)
    steepest = np.gradient(np.log(truth), HOURS).max()
    assert one(truth + noise(0.001), "od", model="baranyi")["mu_max"] == pytest.approx(steepest, rel=0.1)


def test_a_colony_has_the_same_lag_in_any_unit():
    diameter = 4 + 3 * np.maximum(HOURS - 5, 0) + noise(0.4)
    mm, cm = one(diameter, "diameter (mm)"), one(diameter / 10, "diameter (cm)")
    assert (mm["mu_max"], mm["lag"]) == pytest.approx((3, 5), rel=0.05)
    assert (cm["mu_max"], cm["lag"], cm["rate_unit"]) == (
        pytest.approx(mm["mu_max"] / 10),
        pytest.approx(mm["lag"]),
        "cm/h",
    )


@given(
    st.lists(st.tuples(st.floats(0, 100), st.floats(-1, 12)), min_size=1, max_size=14),
    st.sampled_from(["log10", "od", "linear"]),
)
@pytest.mark.filterwarnings("error")
def test_any_readings_end_with_a_status_and_no_impossible_number(readings, scale):
    hours, values = np.round(readings, 3).T
    row = one(values, hours=hours, scale=scale)
    assert row["status"]
    assert not (row["lag"] < 0 or row["mu_max"] <= 0)
    assert not np.isinf(row[["y0", "ymax", "mu_max", "lag"]].astype(float)).any()


def test_a_curve_is_fitted_alike_alone_and_in_a_shuffled_ragged_plate():
    table = plate(baranyi(HOURS, 7, 20, np.array([[0.8], [1.1], [1.6]]), 3) / LN10 + noise(0.1, 3, 49))
    table = table[(table["well"] != 1) | (table["hours"] < 18)]
    together = fit(table.sample(frac=1, random_state=0)).table.set_index("well")
    alone = fit(table[table["well"] == 1]).table.iloc[0]
    assert together.loc[1, ["mu_max", "lag"]].tolist() == pytest.approx(alone[["mu_max", "lag"]].tolist())


def test_groups_are_compared_with_students_and_welchs_intervals():
    rates = np.r_[1.0, 1.05, 0.97, 1.02, 1.4, 1.5, 1.33, 1.45][:, None]
    table = plate(
        baranyi(HOURS, 7, 20, rates, 3) / LN10 + noise(0.05, 8, 49), strain=["wild"] * 4 + ["mutant"] * 4
    )
    result = fit(table, by="strain")
    wild, mutant = result.table["mu_max"].to_numpy().reshape(2, 4)
    row = result.groups.set_index(["strain", "measure"]).loc["mutant", "mu_max"]
    assert (row["low"], row["high"]) == pytest.approx(
        stats.ttest_1samp(mutant, 0).confidence_interval(), rel=1e-3
    )
    welch = stats.ttest_ind(mutant, wild, equal_var=False).confidence_interval()
    assert (row["difference_low"], row["difference_high"]) == pytest.approx(welch, rel=0.05)
    assert "Difference from wild" in result.html()


def test_a_dose_series_gives_ec50_and_mic():
    dose = np.repeat([0, 0.5, 1, 2, 4, 8, 16, 32], 3)
    rate = 0.8 / (1 + (dose[:, None] / 3) ** 2.5)
    table = plate(np.exp(baranyi(HOURS, -4, 0, rate, 1 / rate)) + noise(0.003, 24, 49), "od", drug=dose)
    result = fit(table, "od", by="drug", model="baranyi")
    row = result.doses.set_index("measure").loc["mu_max"]
    assert row["ec50"] == pytest.approx(3, rel=0.05)
    assert row["mic"] == 16
    assert "EC50" in result.html()


def test_every_real_curve_ends_with_a_fit_or_a_true_status(shared):
    for name, task in json.loads((shared / "data/tasks.json").read_text()).items():
        if task["kind"] != "curves":
            continue
        data, target = pd.read_csv(shared / f"data/{name}.csv"), task["target"]
        table = inoculum.curves(data, target, time="time", run="experiment").table.set_index("experiment")
        assert set(table["status"]) <= {"ok", "no plateau", "rate not resolved", "no growth", "decline"}
        assert (table.loc[table["status"].isin(["ok", "no plateau"]), "mu_max"] > 0).all()
        spans = data.groupby(["experiment", "time"])[target].median().groupby("experiment").agg(np.ptp)
        assert not (spans[table["status"] == "no growth"] > 0.5 * spans.max()).any(), name


def test_the_command_writes_each_file_that_it_is_asked_for(command, tmp_path):
    table = plate(baranyi(HOURS, 7, 20, 1, 3) / LN10 + noise(0.1, 4, 49), strain=list("aabb"), note="mine")
    table.to_csv(data := tmp_path / "plate.csv", index=False)
    files = {
        name: tmp_path / f"{name}.{'html' if name == 'report' else 'csv'}"
        for name in ("rates", "groups", "report")
    }
    ran = command(
        "curves",
        data,
        "--by",
        "strain",
        "--exclude",
        "3",
        "--json",
        *(f"--{k}={v}" for k, v in files.items()),
    )
    rows = json.loads(ran.out)["table"]
    assert [(row["well"], row["status"], row["note (data)"]) for row in rows] == [
        (well, "ok", "mine") for well in range(3)
    ]
    assert (len(pd.read_csv(files["rates"])), len(pd.read_csv(files["groups"]))) == (3 * 48, 2 * 3)
    assert files["report"].exists()
    assert command("curves", data, "--rates", data).code == 2
    assert "gompertz" in command("curves", data, "--model", "gomperz").err


def test_a_blank_that_reads_too_high_gives_no_rate():
    density = 0.02 + 0.8 / (1 + np.exp(4 - 0.4 * HOURS)) + noise(0.002)
    assert one(density, "od")["status"] == "ok"
    sunken = one(density - 0.1, "od")
    assert sunken["status"] == "rate not resolved" and np.isnan(sunken["mu_max"])
