import numpy as np
import pandas as pd
import pytest

import inoculum

LINEAR = {"target": "cod", "time": "date", "model": "polynomial", "degree": 1}


def plant(seed, delayed=2.0, days=300):
    """A simulated log in which the outlet follows the load of three days before."""
    random = np.random.default_rng(seed)
    load, flow, heat = random.normal(size=(3, days)) + random.normal(0, 0.2, (3, days)).cumsum(axis=1)
    cod = (
        50
        + flow
        + delayed * np.roll(load, 3)
        + random.normal(0, 0.3, days)
        + random.normal(0, 0.05, days).cumsum()
    )
    load[random.random(days) < 0.03] = np.nan
    columns = {"load": load, "flow": flow, "heat": heat, "cod": cod}
    return pd.DataFrame({"date": pd.date_range("2024-01-01", periods=days), **columns})


def lags(model):
    return [(each.name, each.lag) for each in model.record.encoding.inputs if each.lag]


def test_a_real_delay_is_found_and_helps():
    table = plant(0)
    model, without = (inoculum.fit(table[:240], **LINEAR, lags=each) for each in (None, 0))
    assert lags(model) == [("load", 3)] and lags(without) == []
    errors = [each.predict(table[240:]).attrs["scores"]["cod"]["rmse"] for each in (model, without)]
    assert errors[0] < errors[1] / 2
    assert model.validation["cod"]["unit"] == "period" and "date" not in model.summary["inputs"]


def test_drifting_series_without_a_delay_get_no_lags():
    assert sum(bool(lags(inoculum.fit(plant(seed, 0.0), **LINEAR))) for seed in range(10)) <= 1


def test_nothing_later_changes_a_held_out_prediction():
    table, changed = plant(1), plant(1)
    changed.loc[175:, ["load", "flow"]] *= 5
    changed.loc[150:, "cod"] = 50 + 9 * changed["heat"].shift(2)
    first = [
        inoculum.fit(each, **LINEAR).result.evidence[0].held_out.query("fold == 0")
        for each in (table, changed)
    ]
    assert first[0]["row"].tolist() == list(range(150, 175))
    assert first[0]["predicted"].tolist() == pytest.approx(first[1]["predicted"].tolist())


def test_predictions_use_no_later_row_and_any_order_of_rows():
    table = plant(2)
    model = inoculum.fit(table[::-1], **LINEAR)
    whole = model.predict(table)["cod_pred"].to_numpy()
    assert lags(model) == [("load", 3)] and np.isfinite(whole).all()
    assert model.predict(table[:100])["cod_pred"].to_numpy() == pytest.approx(whole[:100])
    assert model.predict(table[::-1])["cod_pred"].to_numpy()[::-1] == pytest.approx(whole)


def test_a_plant_at_a_few_set_points_is_still_a_log():
    table = plant(3).assign(pump=lambda each: np.sign(each["flow"]))
    assert inoculum.fit(table, inputs=["pump"], **LINEAR).validation["cod"]["unit"] == "period"


def test_lags_need_a_log():
    with pytest.raises(inoculum.InputError, match="--lags"):
        inoculum.fit(plant(0).drop(columns="date"), "cod", lags=3)


@pytest.mark.parametrize("dated", [True, False])
def test_the_days_after_the_log_take_their_past_from_the_model(dated, tmp_path):
    table = plant(0) if dated else plant(0).assign(date=np.arange(300))
    table.loc[238, "load"] = np.nan
    inoculum.fit(table[:240], **LINEAR).save(tmp_path / "model.json")
    model = inoculum.load(tmp_path / "model.json")
    whole, following, later = (model.predict(table[start:]) for start in (0, 240, 245))
    assert following["cod_pred"].tolist() == pytest.approx(whole["cod_pred"][240:].tolist())
    assert following["outside_range"].tolist() == whole["outside_range"][240:].tolist()
    assert later["outside_range"][:3].all() and not whole["outside_range"][245:248].any()
    assert "earliest 3 row(s)" in str(later.attrs["notes"]) and "earliest" not in str(
        following.attrs["notes"]
    )
