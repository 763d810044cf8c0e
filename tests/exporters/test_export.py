"""The command, and the compact network."""

import json

import numpy as np
import pandas as pd
import pytest

import inoculum
from inoculum.api.model import Model
from inoculum.models.process.record import Process


def exported(model, **options):
    made, module = inoculum.export(model, "python", **options), {}
    exec(made.content, module)
    return made, module["predict"]


def test_the_stated_deviation_is_the_one_found_at_other_points(case):
    model, _ = case("auto")
    made, predict = exported(model, compact=True, jobs=1)
    random, (temperature, dose, strain, time) = np.random.default_rng(5), model.record.encoding.inputs
    columns = {each.name: random.uniform(each.low, each.high, 2000) for each in (temperature, time)}
    columns |= {
        dose.name: np.expm1(random.uniform(0, np.log(101), 2000)),
        strain.name: random.choice(strain.levels, 2000),
    }
    (name,), (stated,) = made.summary["outputs"], made.summary["deviation"].values()
    gap = predict(columns)[name] - model.predict(pd.DataFrame(columns))[name]
    assert np.sqrt(np.mean(gap**2)) == pytest.approx(stated["rms"], rel=0.25)
    assert stated["rms"] < 0.1
    assert not made.summary["exact"]
    assert made.notes[0].encode() in made.content


def test_a_compact_classifier_names_the_same_classes(case):
    model, table = case("kit")
    _, predict = exported(model, compact=True, hidden=12, jobs=1)
    assert np.mean(predict(table)["species_pred"] == model.predict(table)["species_pred"]) >= 0.9


def test_a_series_fills_its_gaps_as_predict_does(agree):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"day": np.arange(80.0), "flow": random.normal(5, 1, 80), "ph": random.normal(7, 1, 80)}
    )
    table["cod"] = 3 * table["flow"] + table["ph"] + random.normal(0, 0.1, 80)
    table.loc[::7, "flow"] = np.nan
    model = inoculum.fit(table, "cod", inputs=["flow", "ph"], time="day", model="polynomial", jobs=1)
    assert model.record.encoding.series
    agree(model, table, exported(model)[1](table))


def test_a_process_model_says_that_it_cannot_be_exported():
    with pytest.raises(inoculum.InputError, match=r"process model cannot be exported.*inoculum simulate"):
        inoculum.export(Model(Process.model_construct(data_hash="")), "c")


def test_the_command_writes_the_exact_model(case, command, tmp_path):
    case("auto")[0].save(tmp_path / "model.json")
    ran = command("export", tmp_path, "--to", "equation", "--out", tmp_path / "model.txt", "--json")
    assert json.loads(ran.out)["exact"]
    assert "add --compact" in ran.err
    assert "y1 = " in (tmp_path / "model.txt").read_text(encoding="utf-8")
    assert "def predict" in command("export", tmp_path, "--to", "python").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--to", "excel", "--out", "a.xlsx"], "no format 'excel'"),
        (["--to", "xlsx"], "--out"),
        (["--to", "xlsx", "--out", "a.xls"], "must end in .xlsx"),
        (["--out", "a.pdf"], "--to"),
        (["--to", "c", "--out", "model.json"], "would be overwritten"),
        (["--to", "c", "--hidden", "3"], "--compact"),
        (["--to", "c", "--compact", "--hidden", "0"], "from 1 to"),
    ],
)
def test_bad_options_get_one_message(options, message, case, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case("polynomial")[0].save("model.json")
    ran = command("export", "model.json", *options)
    assert (ran.code, [each.name for each in tmp_path.iterdir()]) == (2, ["model.json"])
    assert message in ran.err


def test_an_ending_of_another_format_is_refused(case, tmp_path):
    with pytest.raises(inoculum.InputError, match="is for --to xlsx, not python"):
        inoculum.export(case("polynomial")[0], "python", tmp_path / "model.xlsx")
