"""How closely each export of the default model matches `predict` on real data, and the time to write it.

    python benchmarks/exports.py [TASK ..] [--model NAME]

The workbook's figure comes from its check rows, worked out afresh by LibreOffice.
"""

import argparse
import io
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd

import inoculum

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
TASKS = ("pputida_tetracycline", "colletotrichum_diameter", "flaviolin_media")


def random_rows(table, names):
    """Each input drawn by itself: uniformly over a number's range, and among a text's values."""
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            name: random.uniform(table[name].min(), table[name].max(), 100)
            if table[name].dtype.kind in "if" and table[name].nunique() > 2
            else random.choice(table[name].dropna(), 100)
            for name in names
        }
    )


def by_python(made, rows, folder):
    module = {}
    exec(made.content, module)
    return module["predict"](rows)


def by_onnx(made, rows, folder):
    session = onnxruntime.InferenceSession(made.content, providers=["CPUExecutionProvider"])
    kinds = {each.name: str if "string" in each.type else float for each in session.get_inputs()}
    given = {name: rows[name].to_numpy(kind) for name, kind in kinds.items()}
    return dict(zip(made.summary["outputs"], session.run(made.summary["outputs"], given), strict=True))


def by_gcc(made, rows, folder):
    (folder / "model.c").write_bytes(made.content)
    subprocess.run(
        ["gcc", "-std=c99", "-DINOCULUM_MAIN", "model.c", "-o", "model", "-lm"], cwd=folder, check=True
    )
    texts = rows[made.summary["inputs"]].astype(str).to_numpy()
    printed = [subprocess.check_output([folder / "model", *row], encoding="utf-8") for row in texts]
    return pd.DataFrame([dict(line.split("\t") for line in each.splitlines()) for each in printed]).astype(
        float
    )


def by_libreoffice(made, folder):
    """The check rows' inputs and live results."""
    openpyxl.load_workbook(io.BytesIO(made.content)).save(folder / "model.xlsx")  # drops the stored results
    options = [f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless", "--convert-to", "xlsx"]
    subprocess.run(["soffice", *options, "--outdir", "out", "model.xlsx"], cwd=folder, capture_output=True)
    checks = pd.read_excel(folder / "out" / "model.xlsx", "Check", header=2, engine="calamine")
    return checks[made.summary["inputs"]], checks.rename(columns=lambda name: name.removesuffix(": workbook"))


def measure(name, task, family, folder):
    table, roles = (
        pd.read_csv(DATA / f"{name}.csv"),
        {key: task.get(key) for key in ("inputs", "time", "run")},
    )
    model = inoculum.fit(table, task["target"], **roles, model=family)
    for to, run in {"python": by_python, "onnx": by_onnx, "c": by_gcc, "xlsx": None}.items():
        started = time.process_time()
        made = inoculum.export(model, to)
        seconds, rows = time.process_time() - started, random_rows(table, made.summary["inputs"])
        rows, found = (rows, run(made, rows, folder)) if run else by_libreoffice(made, folder)
        expected = model.predict(rows)
        gap = np.max(
            [np.abs(np.asarray(found[each]) - expected[each].to_numpy()) for each in made.summary["outputs"]]
        )
        print(f"{name:28}{to:8}{gap:9.1e} (target 1e-6){seconds:7.2f} s{len(made.content) / 1000:8.0f} kB")
    print(" " * 27, inoculum.export(model, "equation", compact=True).notes[0], flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS)
    parser.add_argument("--model", default="auto")
    options, tasks = parser.parse_args(), json.loads((DATA / "tasks.json").read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as folder:
        for name in options.tasks:
            measure(name, tasks[name], options.model, Path(folder))


if __name__ == "__main__":
    main()
