from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inoculum import InputError
from inoculum.tables.encoding import Encoding, describe_input
from inoculum.tables.roles import assign_roles, condition_codes, exclude_runs
from inoculum.tables.targets import describe_scale, describe_target, read_target


@pytest.fixture
def sheet():
    rows = [
        (f"{t}-{ph}-{rep}", rep, t, ph, hour)
        for t in (10, 20)
        for ph in (5, 7)
        for rep in (1, 2)
        for hour in range(6)
    ]
    table = pd.DataFrame(rows, columns=["Run", "Replicate", "T", "pH", "hours"])
    od = np.random.default_rng(0).uniform(size=(2, 48))
    return table.assign(
        sample_id=range(100, 148),
        fold=table.index // 12,
        buffer="MOPS",
        od=od[0],
        acid=od[1],
        od_x10=10 * od[0],
    )


def test_left_to_itself_it_takes_the_settings_and_nothing_else(sheet):
    roles = assign_roles(sheet, " OD ")
    assert (roles.targets, roles.inputs, roles.time, roles.run) == (("od",), ("T", "pH"), "hours", "Run")
    assert all(name in roles.notes[-1] for name in ("Replicate", "sample_id", "buffer", "acid", "od_x10"))


def test_time_listed_among_the_inputs_is_still_the_time(sheet):
    assert assign_roles(sheet, "od", ["T", "pH", "hours"]).time == "hours"


def test_a_trial_that_repeats_every_condition_is_no_run(sheet):
    roles = assign_roles(sheet.drop(columns="Run").rename(columns={"Replicate": "trial"}), "od")
    assert (roles.run, roles.inputs[:2]) == (None, ("T", "pH"))


def test_without_run_names_a_second_reading_is_no_input_and_splits_no_curve(sheet):
    table = sheet[["T", "pH", "hours", "od"]].assign(acid=sheet["hours"] + sheet["acid"])
    assert assign_roles(table, "od").inputs == ("T", "pH")
    for inputs, curves in ((["T", "pH", "acid"], 4), (["acid"], 8)):
        assert len(set(condition_codes(table, assign_roles(table, "od", inputs, "hours")))) == curves


def test_a_factor_set_afresh_for_every_row_stays_an_input(sheet):
    assert assign_roles(sheet[["T", "hours", "od", "acid"]], "od").inputs == ("T", "acid")


def test_a_setting_written_once_for_each_run_is_found(sheet):
    roles = assign_roles(sheet.assign(T=sheet["T"].where(sheet["hours"] == 0)), "od")
    assert (roles.inputs, roles.time, roles.run) == (("T", "pH"), "hours", "Run")


def test_a_designs_other_response_is_no_input_but_its_covariate_is():
    table = pd.DataFrame(product([-1, 0, 1], repeat=3), columns=["a", "b", "c"])
    noise = np.random.default_rng(0).normal(size=(3, 27))
    biomass = table["a"] - table["b"] ** 2 + 0.2 * noise[0]
    table = table.assign(biomass=biomass, humidity=noise[1], titre=biomass + noise[2])
    assert assign_roles(table, "titre").inputs == ("a", "b", "c", "humidity")


def test_batches_stay_whole_without_a_time():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=["x", "y"])
    assert assign_roles(table.assign(batch=table.index // 5), "y").run == "batch"


def test_numbered_strains_are_categories_and_case_makes_no_new_level():
    table = pd.DataFrame({"strain": [1, 25922, 3], "sugar": ["Glucose", "glucose ", "xylose"]})
    assert [each.levels for each in encoding_of(table).inputs] == [("1", "25922", "3"), ("Glucose", "xylose")]
    assert len(set(condition_codes(table, assign_roles(table, "strain", "sugar")))) == 2


def test_a_column_in_another_unit_is_refused():
    def dosed(unit):
        table = pd.DataFrame({"dose": [1.0, 2.0]})
        table.attrs["units"] = {"dose": unit}
        return table

    encoding = encoding_of(dosed("µM"))
    assert encoding.raw(dosed("uM")).tolist() == [[1.0], [2.0]]
    with pytest.raises(InputError, match="in mM here"):
        encoding.raw(dosed("mM"))


def test_a_capital_t_is_a_temperature():
    table = pd.DataFrame(
        [(t, aw, t * aw) for t in range(5, 40, 5) for aw in (0.9, 0.95, 1)], columns=["T", "aw", "rate"]
    )
    assert assign_roles(table, "rate").time is None


def test_unknown_names_list_the_nearest(sheet):
    with pytest.raises(InputError, match=r"no column 'hour'. Nearest: 'hours'"):
        assign_roles(sheet, "od", time="hour")
    with pytest.raises(InputError, match=r"no run '10-5-3'. Nearest"):
        exclude_runs(sheet, "Run", ["10-5-3"])


@pytest.mark.parametrize(
    ("name", "values", "scale"),
    [
        ("log10_count", [2, 8], "log10"),
        ("logCFU", [2, 8], "log10"),
        ("lnN", [2, 18], "ln"),
        ("OD600", [0.001, 2], "od"),
        ("CFU/g", [30, 4e7], "count"),
        ("count", [3, 90], "linear"),
        ("N", np.logspace(2, 9, 12), "count"),
        ("biogas", [1.5, *range(9000, 30000, 1000)], "linear"),
        ("Log phase (h)", [2, 8], "linear"),
        ("titre (mg/L)", [0, 20, 3000], "linear"),
        ("titre", [20, 3e6], "count"),
        ("Read 3:630", [0.1, 1], "od"),
        ("rheology", [1, 2], "linear"),
    ],
)
def test_the_scale_is_read_from_header_and_values(name, values, scale):
    assert describe_scale(name, np.array(values, float), None).scale == scale


@pytest.mark.parametrize(
    ("name", "values", "highest"),
    [
        ("removal (%)", [5, 97], 100),
        ("germinated", [0, 100, 100, 100], 100),
        ("growth (% of control)", [5, 97], 120),
        ("recovery (%)", [80, 104], 120),
        ("diameter", [5, 100], 120),
    ],
)
def test_only_a_part_of_a_whole_stops_at_100(name, values, highest):
    assert describe_scale(name, np.array(values, float), None).restored(120.0) == highest


def test_a_plate_keys_id_is_an_input_and_a_twin_is_not(sheet):
    table = sheet[["Run", "T", "hours", "od"]].assign(ID="p" + sheet["pH"].astype(str), heat=sheet["T"])
    assert assign_roles(table, "od").inputs == ("T", "ID")


@pytest.mark.parametrize("header", ["Bio", "Tech", "biol_rep", "Technical no"])
def test_a_replicate_number_is_no_input(sheet, header):
    assert assign_roles(sheet.rename(columns={"Replicate": header}), "od").inputs == ("T", "pH")


def test_a_label_that_is_blank_for_controls_gives_way_to_the_dose(sheet):
    labelled = sheet.assign(dose=sheet["T"] * sheet["pH"]).drop(columns=["T", "pH"])
    labelled["label"] = labelled["dose"].map({70: "a", 100: "b", 140: "c"})
    assert assign_roles(labelled, "od").inputs == ("dose",)


def test_the_dates_of_a_designs_runs_are_no_time():
    table = pd.DataFrame(product([-1, 0, 1], repeat=3), columns=["a", "b", "c"])
    roles = assign_roles(table.assign(done=pd.date_range("2024-01-01", periods=27), y=np.sin(range(27))), "y")
    assert (roles.time, roles.inputs) == (None, ("a", "b", "c"))


def test_dates_along_runs_are_the_time(sheet):
    dated = sheet.assign(sampled=pd.Timestamp("2024-01-01") + pd.to_timedelta(sheet["hours"], "D"))
    assert assign_roles(dated.drop(columns="hours"), "od").time == "sampled"


def test_a_zero_count_is_below_the_limit():
    table = pd.DataFrame({"cfu": [1e6, 1e3, 20.0, 0.0]})
    table.attrs["detection_limit"] = 10
    readings = read_target(table, describe_target(table, "cfu"))
    assert (readings.values[-1], readings.side.tolist()) == (1.0, [0, 0, 0, -1])


def encoding_of(table):
    blank = Encoding(inputs=tuple(describe_input(table, name) for name in table))
    return blank.fitted_to(blank.raw(table))


@given(
    st.lists(st.floats(-1e12, 1e12).map(lambda each: round(each, 12)), min_size=2, max_size=30, unique=True)
)
def test_scaling_keeps_order_and_fills_minus_one_to_one(values):
    table = pd.DataFrame({"x": sorted(values)})
    encoding = encoding_of(table)
    scaled = encoding.scaled(encoding.raw(table))[:, 0]
    assert (np.diff(scaled) >= 0).all() and scaled[-1] - scaled[0] == pytest.approx(2)
    assert not encoding.outside(encoding.raw(table)).any()


def test_only_a_dilution_series_is_logged():
    encoding = encoding_of(pd.DataFrame({"dose": [0, 0.01, 0.1, 1, 10], "temperature": [0, 2, 10, 20, 37]}))
    assert [each.log_offset for each in encoding.inputs] == [0.01, None]


def test_a_new_level_is_the_average_of_the_known_ones():
    encoding = encoding_of(pd.DataFrame({"strain": ["a", "b", "c"]}))
    raw = encoding.raw(pd.DataFrame({"Strain": ["A ", "b", "c", "new"]}))
    np.testing.assert_allclose(encoding.scaled(raw)[3], encoding.scaled(raw)[:3].mean(axis=0), atol=1e-15)
    assert encoding.outside(raw).tolist() == [False, False, False, True]
