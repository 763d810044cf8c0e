"""The workbook, worked out afresh by LibreOffice."""

import io
import re
import subprocess
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import inoculum
from inoculum.exporters import cells
from inoculum.exporters.xlsx import CHECKS

NAMES = ("auto", "two targets", "kit", "grows")


@pytest.fixture(scope="module")
def recalculated(case, program, tmp_path_factory):
    """Each model's workbook with other inputs typed in. Saving with openpyxl drops the stored results."""
    folder = tmp_path_factory.mktemp("workbooks")
    for name in NAMES:
        model, table = case(name)
        made = inoculum.export(model, "xlsx")
        book = openpyxl.load_workbook(io.BytesIO(made.content))
        for column, heading in enumerate(made.summary["inputs"]):
            places = [book["Check"].cell(4 + row, 1 + column) for row in range(CHECKS)]
            for cell, value in zip(
                [*places, book["Predict"].cell(5 + column, 2)], table[heading], strict=False
            ):
                cell.value = None if value != value or value == "" else value
                cell.data_type = "s" if isinstance(cell.value, str) else "n"
        book.save(folder / f"{name}.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    options = [profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out"]
    subprocess.run([program("soffice"), *options, *folder.glob("*.xlsx")], check=True, capture_output=True)
    return {name: openpyxl.load_workbook(folder / "out" / f"{name}.xlsx", data_only=True) for name in NAMES}


@pytest.mark.parametrize("name", NAMES)
def test_typed_conditions_give_the_prediction(name, case, recalculated, agree):
    model, table = case(name)
    shown = {row[0]: row[1] for row in recalculated[name]["Predict"].values}
    found = {key: [value] for key, value in shown.items() if re.search("_pred$|_p_|^outside_range", str(key))}
    agree(model, table.iloc[[CHECKS]], found)


@pytest.mark.parametrize("name", NAMES)
def test_gaps_and_unknown_levels_are_as_in_predict(name, case, recalculated):
    model, table = case(name)
    expected, (header, *rows) = model.predict(table[:CHECKS]), list(recalculated[name]["Check"].values)[2:]
    live = [place for place, heading in enumerate(header) if heading.endswith(": workbook")]
    assert live
    for place in live:
        found = [np.nan if row[place] in ("", None) else row[place] for row in rows]
        np.testing.assert_allclose(found, expected[header[place].removesuffix(": workbook")], 1e-8, 1e-8)


def test_the_chart_follows_the_typed_conditions(case, recalculated):
    model, table = case("auto")
    header, *rows = (row[:2] for row in recalculated["auto"]["Chart"].values)
    times, levels = np.array(rows).T
    assert (header[0], times[0], times[-1]) == ("time", 0, 30)
    expected = model.predict(table.iloc[[CHECKS] * len(times)].assign(time=times))[header[1]]
    np.testing.assert_allclose(levels, expected, rtol=1e-8)


def test_names_stay_text_and_results_are_stored(case):
    content = inoculum.export(case("two targets")[0], "xlsx").content
    book = openpyxl.load_workbook(io.BytesIO(content))
    typed = [cell for sheet in book for row in sheet for cell in row if cell.value in ("=1+1", "{=A1}")]
    assert len(typed) > 5
    assert {cell.data_type for cell in typed} == {"s"}
    stored = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    assert all(row[4] == pytest.approx(row[5]) and row[5] for row in list(stored["Check"].values)[3:])
    files = zipfile.ZipFile(io.BytesIO(content)).namelist()
    assert "xl/charts/chart2.xml" in files
    assert not any("vba" in each for each in files)


def test_a_model_too_large_is_refused_and_never_swapped(case, monkeypatch):
    monkeypatch.setattr(cells, "MOST_CELLS", 150)
    with pytest.raises(inoculum.InputError, match=r"too large for a sheet.*--compact"):
        inoculum.export(case("auto")[0], "xlsx")
    made = inoculum.export(case("auto")[0], "xlsx", compact=True, hidden=3)
    texts = [row[0] for row in openpyxl.load_workbook(io.BytesIO(made.content))["Predict"].values]
    assert made.notes[0] in texts


def test_a_tiny_prediction_is_not_shown_as_zero():
    table = pd.DataFrame({"x": np.arange(20.0), "y": 1e-7 * np.arange(20.0)})
    content = inoculum.export(
        inoculum.fit(table, "y", inputs=["x"], model="polynomial", jobs=1), "xlsx"
    ).content
    rows = openpyxl.load_workbook(io.BytesIO(content))["Predict"]
    assert [row[1].number_format for row in rows if row[0].value == "y_pred"] == ["0.000E+00"]


@pytest.mark.parametrize("name", ["auto", "kit"])
def test_formulas_keep_to_what_excel_2007_accepts(name, case):
    book = openpyxl.load_workbook(io.BytesIO(inoculum.export(case(name)[0], "xlsx").content))
    formulas = {cell.value for sheet in book for row in sheet for cell in row if cell.data_type == "f"}
    old = "ABS AND EXACT EXP IF INDEX ISNUMBER LN LOWER MATCH MAX MEDIAN MIN POWER SQRT SUM SUMPRODUCT"
    used = set(re.findall(r"(\w+)\(", " ".join(formulas)))
    assert used <= {*old.split(), "SUMXMY2", "TANH", "TRIM"}
    assert max(map(len, formulas)) <= 8192
    steps = [(each == "(") - (each == ")") for each in "".join(formulas)]
    assert np.cumsum(steps).max() <= 64
