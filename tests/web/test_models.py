import json
import re
import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect

import inoculum
from inoculum.examples import rapeseed


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    inoculum.fit(rapeseed.simulate(), **rapeseed.ROLES, model="polynomial", degree=3, jobs=1).write(folder)
    return folder


def test_the_command_on_screen_fits_the_same_model(tab, command, tmp_path, monkeypatch, repeats):
    tab.press("Rapeseed")
    tab.tick("exclude", "T12_aw0.80")
    tab.go("Fit")
    tab.choose("model", "polynomial")
    tab.unfold("Settings of this model")
    tab.fill("degree", "many")
    tab.run()
    expect(tab.screen.locator(".field.invalid")).to_contain_text("“Degree” many")
    tab.fill("degree", "3")
    assert "Expect an error" in tab.result()
    tab.stage.locator(".chart.drawn").first.wait_for()
    assert "Excluded: &#39;T12_aw0.80&#39;" in tab.download("report.html").read_text("utf-8")

    downloaded = json.loads(tab.download("model.json").read_text("utf-8"))
    for words in tab.commands():
        assert command(*words).code == 0
    assert json.loads((tmp_path / "result" / "model.json").read_text("utf-8")) == downloaded

    tab.choose("model", "baranyi")
    expect(tab.screen).to_contain_text("from earlier data or settings")
    tab.go("Forecast")
    tab.fill("limit", "1,000")
    expect(tab.alert).to_contain_text("not a plain number")
    tab.fill("limit", "5,5")
    assert "5.5" in tab.result()
    assert len(repeats(tab, "forecast.csv")) == len(rapeseed.store_history())


def test_a_fit_can_be_cancelled_while_the_page_stays_alive(tab):
    tab.press("Rapeseed")
    tab.go("Fit")
    tab.choose("model", "search")
    # So long a search cannot end before it is cancelled.
    tab.unfold("Settings of this model")
    tab.fill("restarts", "10000")
    tab.press("Fit the model")
    tab.screen.get_by_role("button", name="Cancel").dispatch_event("click", {"detail": 2})
    tab.settle()
    expect(tab.screen.locator("progress")).to_be_visible()
    tab.go("Data")
    tab.tick("exclude", "T12_aw0.80")
    expect(tab.stage).to_contain_text("1 left out")
    tab.go("Fit")
    tab.press("Cancel")
    expect(tab.screen.get_by_role("button", name="Fit the model")).to_be_enabled()
    expect(tab.stage).to_contain_text("Ready to fit")


def test_the_profiler_follows_its_sliders(tab, saved, tmp_path):
    tab.go("Profiler")
    tab.upload("model", saved / "model.json")
    answer, slider = tab.stage.locator(".answer"), tab.stage.get_by_role("slider", name="temperature")
    expect(tab.stage.locator(".chart.drawn")).to_have_count(3)
    expect(answer).to_contain_text("within its tested range")
    slider.press("End")
    expect(answer).to_contain_text("Outside the tested range of temperature")
    expect(tab.stage.locator(".sweep.outside")).to_have_count(1)

    tab.fill("input 0", "21,5")
    expect(slider).to_have_attribute("aria-valuetext", "21.5")
    predicted = inoculum.predict(saved, tab.download("settings.csv")).iloc[0]
    assert predicted["temperature"] == 21.5
    shown = [float(each) for each in re.findall(r"\d+\.\d+", answer.inner_text())]
    assert shown == pytest.approx(list(predicted[["log_cfu_pred", "log_cfu_low", "log_cfu_high"]]), abs=0.005)

    (tmp_path / "broken.json").write_text("{")
    tab.upload("model", tmp_path / "broken.json")
    expect(tab.alert).to_contain_text("'broken.json' is damaged")
    expect(answer).to_contain_text(f"{shown[0]:.2f}")


def test_a_saved_model_is_exported_used_and_updated(tab, saved, tmp_path, repeats):
    rapeseed.simulate(1).query("temperature == 24").to_csv(tmp_path / "later.csv", index=False)
    tab.go("Download")
    tab.upload("model", saved / "model.json")
    assert tab.download("model.json").read_bytes() == (saved / "model.json").read_bytes()
    assert "xl/workbook.xml" in zipfile.ZipFile(tab.download("model.xlsx")).namelist()
    for to, file in (
        ("c", "model.c"),
        ("python", "model.py"),
        ("equation", "model.txt"),
        ("onnx", "model.onnx"),
    ):
        assert tab.download(file).read_bytes() == inoculum.export(saved, to).content

    tab.go("Predict")
    tab.paste("new", "temperature\taw\tday\n20\t0,8\t10\n45\t0,8\t10\n")
    assert "1 of them lies outside" in tab.result()
    assert list(pd.read_excel(tab.download("predictions.xlsx"), engine="calamine").outside_range) == [
        False,
        True,
    ]

    tab.upload("new", tmp_path / "later.csv")
    tab.tick("update", "on")
    tab.result()
    assert inoculum.load(tab.download("model.json")).record.data_hash != inoculum.load(saved).record.data_hash
    expect(tab.screen.get_by_role("button", name="Train further")).to_be_disabled()

    tab.go("Forecast")
    tab.fill("limit", "5")
    tab.result()
    assert {"temperature", "aw"} <= set(repeats(tab, "forecast.csv"))
    tab.paste("history")
    tab.result()
    expect(tab.stage).to_contain_text("Forecast of log_cfu")


def test_a_run_is_simulated(tab, repeats):
    tab.press("Whey")
    tab.go("Fit")
    tab.choose("model", "neuro-fuzzy")
    tab.result()
    tab.download("model.json")
    tab.follow("Simulate a run")
    assert "lactose" in tab.result()
    assert len(repeats(tab, "simulate.csv")) == 13
    tab.paste("plan")
    tab.result()
    tab.download("pasted-plan.txt")
    assert repeats(tab, "simulate.csv")["biomass_pred"].notna().sum() == 5


def test_charts_are_saved_from_the_app_and_the_offline_report(tab, new_page, saved):
    tab.go("Profiler")
    tab.upload("model", saved / "model.json")
    for page in (tab.page, new_page((saved / "report.html").as_uri())):
        chart = page.locator(".chart.drawn").first
        for button, start in (("Save as SVG", b"<svg"), ("Save as PNG", b"\x89PNG")):
            chart.hover()
            with page.expect_download() as coming:
                chart.locator(f'[data-title="{button}"]').click()
            assert coming.value.path().read_bytes().startswith(start)
