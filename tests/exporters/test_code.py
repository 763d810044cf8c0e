"""The Python, C and ONNX files, each run by its own tool."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import inoculum

_BARE = """
import json, sys
sys.path[:0] = sys.argv[1:]
import exported
found = exported.predict(json.load(sys.stdin))
assert not {"inoculum", "pandas", "scipy"} & set(sys.modules)
json.dump({name: values.tolist() for name, values in found.items()}, sys.stdout)
"""


def test_python_needs_only_numpy(fitted, agree, tmp_path):
    model, table = fitted
    inoculum.export(model, "python", tmp_path / "exported.py")
    command = [sys.executable, "-S", "-W", "error", "-c", _BARE, tmp_path, Path(np.__file__).parents[1]]
    ran = subprocess.run(command, input=json.dumps(table.to_dict("list")), capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    agree(model, table, json.loads(ran.stdout))


def test_python_takes_keywords_and_names_what_is_missing(case):
    model, _ = case("kit")
    module = {}
    exec(inoculum.export(model, "python").content, module)
    assert module["predict"](UREASE=" Positive", H2S="-")["species_pred"].tolist() == ["=1+1"]
    assert np.isnan(module["predict"](urease="purple")["species_p_=1+1"]).all()
    exec(inoculum.export(case("polynomial")[0], "python").content, module)
    with pytest.raises(KeyError, match="Température"):
        module["predict"](time=3)


def test_c_compiles_cleanly_and_agrees(fitted, agree, program, tmp_path):
    model, table = fitted
    made = inoculum.export(model, "c", tmp_path / "2 silo.c")
    assert b"alloc(" not in made.content
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-DINOCULUM_MAIN"]
    subprocess.run(
        [program("gcc"), *strict, tmp_path / "2 silo.c", "-o", tmp_path / "silo", "-lm"], check=True
    )
    found = {}
    for row in table[made.summary["inputs"]].to_dict("records"):
        printed = subprocess.check_output([tmp_path / "silo", *map(str, row.values())], encoding="utf-8")
        for name, value in (line.split("\t") for line in printed.splitlines()):
            found.setdefault(name, []).append(float(value))
    if model.record.kind == "classifier":
        chances = np.array([found[name] for name in made.summary["outputs"]]).T
        names = [None if np.isnan(row[0]) else model.record.classes[row.argmax()] for row in chances]
        found[f"{model.record.target}_pred"] = names
    agree(model, table, found)


def test_onnx_agrees(fitted, agree, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    model, table = fitted
    content = inoculum.export(model, "onnx").content
    graph = onnx.load_from_string(content)
    onnx.checker.check_model(graph, full_check=True)
    assert (graph.ir_version, graph.opset_import[0].version) == (8, 17)
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    found = session.run(None, {each.name: table[each.name].to_numpy() for each in session.get_inputs()})
    agree(model, table, dict(zip([each.name for each in session.get_outputs()], found, strict=True)))


def test_python_runs_its_own_example_takes_a_matrix_and_refuses_a_slip(case):
    model, table = case("polynomial")
    made, module = inoculum.export(model, "python"), {}
    exec(made.content, module)
    example = made.content.decode().split("# For example: ")[1].splitlines()[0]
    assert np.isfinite(eval(example, module)).all()
    (name,), matrix = made.summary["outputs"], table[made.summary["inputs"]].to_numpy()
    np.testing.assert_allclose(module["predict"](matrix)[name], model.predict(table)[name])
    exec(inoculum.export(case("kit")[0], "python").content, module)
    with pytest.raises(KeyError, match="ureaze"):
        module["predict"](ureaze="+", H2S="-")
