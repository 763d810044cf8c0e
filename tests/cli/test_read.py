import io
import json
import sys

import inoculum

MESSY = "Trial 3\n\nday;cfu\n0;1,5E+03\n1;<10\n"
TIDY = "day,cfu,cfu_censored\n0,1500,\n1,10,below\n"


def test_table_goes_to_stdout_and_notes_to_stderr(command, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(MESSY.encode())))
    result = command("read", "-")
    assert (result.code, result.out) == (0, TIDY)
    assert "below 10" in result.err


def test_json_and_out(command, tmp_path):
    (tmp_path / "a.csv").write_text(MESSY)
    assert json.loads(command("read", tmp_path / "a.csv", "--json").out)["table"][1]["cfu"] == 10
    assert command("read", tmp_path / "a.csv", "--out", tmp_path / "b.xlsx").code == 0
    assert inoculum.read(tmp_path / "b.xlsx").equals(inoculum.read(tmp_path / "a.csv"))
    assert command("read", tmp_path / "a.csv", "--out", tmp_path / "a.csv").code == 2
    assert (tmp_path / "a.csv").read_text() == MESSY


def test_typo_stops_the_command_until_it_is_named_a_gap(command, tmp_path):
    (tmp_path / "a.csv").write_text("day,od\n0,0.1\n1,spilt\n2,0.3\n")
    result = command("read", tmp_path / "a.csv")
    assert (result.code, result.out) == (2, "")
    assert "cell B3" in result.err
    assert command("read", "--gaps", "spilt", tmp_path / "a.csv").out == "day,od\n0,0.1\n1,\n2,0.3\n"


def test_missing_file_is_named(command, tmp_path):
    result = command("read", tmp_path / "gone.csv")
    assert result.code == 2
    assert "gone.csv" in result.err
