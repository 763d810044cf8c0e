import io
import json
import subprocess
import sys

import pandas as pd
import pytest

import inoculum
from inoculum.cli.output import output_folder
from inoculum.examples.rapeseed import ROLES, simulate

COLUMNS = ["--target", "log_cfu", "--inputs", "temperature", "aw", "--time", "day", "--run", "experiment"]
QUICK = [*COLUMNS, "--model", "polynomial", "--degree", "2"]


@pytest.fixture(autouse=True)
def in_a_folder_with_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulate().to_csv("data.csv", index=False)


def refusal(ran):
    """The one message of a command that was turned down."""
    assert (ran.code, ran.out, ran.err.count("inoculum: ")) == (2, "", 1) and "Traceback" not in ran.err
    return ran.err


def test_fit_then_predict(command, tmp_path):
    summary = json.loads(command("fit", "data.csv", *QUICK, "--out", "é result", "--json").out)
    assert 0.8 < summary["validation"]["log_cfu"]["r2"] < 1 and (tmp_path / summary["report"]).is_file()
    ran = command("predict", "é result/model.json", "data.csv")
    added = ["log_cfu_pred", "log_cfu_low", "log_cfu_high", "outside_range"]
    assert list(pd.read_csv(io.StringIO(ran.out))) == [*simulate(), *added] and "rmse" in ran.err


def test_a_default_folder_never_replaces_an_earlier_result(command, tmp_path):
    assert [command("fit", "data.csv", *QUICK).code for _ in range(2)] == [0, 0]
    assert sorted(each.parent.name for each in tmp_path.glob("*/model.json")) == ["result", "result-2"]


def test_a_demo_never_replaces_somebodys_result(command, tmp_path):
    (tmp_path / "model.json").write_text("mine")
    assert "overwritten" in refusal(command("demo", "--out", "."))
    assert (tmp_path / "model.json").read_text() == "mine"


def test_two_commands_at_once_get_a_folder_each():
    with output_folder(None, "result") as first, output_folder(None, "result") as second:
        assert first != second
    assert not first.exists()


def test_predicting_keeps_the_users_columns_and_needs_no_readings():
    model = inoculum.fit("data.csv", **ROLES, model="polynomial", degree=1)
    predicted = model.predict(simulate().assign(log_cfu="pending", log_cfu_low=-7))
    assert (predicted["log_cfu_low_given"] == -7).all() and (predicted["log_cfu_low"] > -7).all()
    assert not predicted.attrs["scores"] and "Not scored" in predicted.attrs["notes"][-1]


def test_a_search_of_a_text_target_points_to_fit(command):
    assert "inoculum fit" in refusal(command("search", "data.csv", "--target", "experiment"))


@pytest.mark.parametrize("out", ["data.csv", "result/model.json"])
def test_an_input_is_never_overwritten(command, tmp_path, out):
    command("fit", "data.csv", *QUICK)
    before = (tmp_path / out).read_bytes()
    refusal(command("predict", "result", "data.csv", "--out", out))
    assert (tmp_path / out).read_bytes() == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: table.iloc[:0, :0], "empty"),
        (lambda table: table.rename(columns={"aw": "a_w"}), "Nearest: 'a_w'"),
        (lambda table: table.assign(log_cfu=3.0), "constant"),
        (
            lambda table: table.assign(log_cfu=table["log_cfu"].astype(object).mask(table.index == 3, "3.x")),
            "3.x",
        ),
        (lambda table: table.assign(aw=table["aw"].astype(object).mask(table.index == 3, "O.76")), "O.76"),
        (lambda table: table.assign(aw=table["aw"].mask(table.index == 3, float("inf"))), "inf"),
        (lambda table: table.assign(aw=table["log_cfu"]), "copy of the target"),
        (lambda table: table[:19], "too few experiments"),
        (lambda table: table[:2], "too few experiments"),
    ],
)
def test_bad_data_get_one_message(command, tmp_path, change, cause):
    change(simulate()).to_csv("bad.csv", index=False)
    assert cause in refusal(command("fit", "bad.csv", *QUICK))
    assert not (tmp_path / "result").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", "mpl"], "'mlp'"),
        (["--model", "polynomial", "--degree", "5"], "--degree 5"),
        (["--hiden", "5"], "--hiden"),
        (["--jobs", "0"], "--jobs"),
        (["--seed", "x"], "seed"),
    ],
)
def test_bad_options_get_one_message(command, options, cause):
    assert cause in refusal(command("fit", "data.csv", *COLUMNS, *options))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: text.replace('"format":1', '"format":99'), "newer"),
        (lambda text: text.replace('"width":3', '"width":3000000000000'), "damaged"),
        (lambda text: text.replace('"matmul"', '"__import__"'), "damaged"),
        (lambda text: text.replace('"share":1.0', '"share":NaN'), "damaged"),
    ],
)
def test_a_bad_model_file_gets_one_message(command, tmp_path, change, cause):
    (tmp_path / "model.json").write_text(change(inoculum.fit("data.csv", **ROLES, model="polynomial").json()))
    assert cause in refusal(command("predict", "model.json", "data.csv"))


def test_a_new_isolate_is_named_marked_and_typical(command):
    table = pd.concat(
        [
            simulate().assign(isolate=name, log_cfu=lambda t, up=up: t["log_cfu"] + up)
            for name, up in (("A", 0), ("B", 1))
        ]
    )
    inoculum.fit(
        table, "log_cfu", inputs=["temperature", "aw", "isolate"], time="day", model="polynomial"
    ).save("m.json")
    pd.DataFrame({"temperature": 24, "aw": 0.81, "day": 9, "isolate": ["A", "B", "C"]}).to_csv(
        "new.csv", index=False
    )
    ran = command("predict", "m.json", "new.csv")
    predicted = pd.read_csv(io.StringIO(ran.out))
    assert "'C'" in ran.err and predicted["outside_range"].tolist() == [False, False, True]
    assert predicted["log_cfu_pred"][2] == pytest.approx(predicted["log_cfu_pred"][:2].mean())


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], "pandas numpy"),
        (["fit", "--help"], "pandas"),
        (["predict", "m.json", "data.csv"], "numba sklearn jax scipy"),
    ],
)
def test_quick_commands_leave_heavy_libraries_unloaded(arguments, unwanted):
    inoculum.fit("data.csv", **ROLES, model="hybrid").save("m.json")
    program = "import sys; from inoculum.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    ran = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, check=True)
    loaded = ran.stdout.decode().splitlines()[-1].split()
    assert "cyclopts" in loaded and not set(unwanted.split()) & set(loaded)
