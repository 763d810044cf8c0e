"""How fast simulated files are read, in CPU time: `python benchmarks/reading.py`."""

import contextlib
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter

import inoculum

RANDOM = np.random.default_rng(0)


def seconds(job: Callable[[], object]) -> float:
    best = np.inf
    for _ in range(2):
        start = time.process_time()
        job()
        best = min(best, time.process_time() - start)
    return best


def clean(folder: Path) -> None:
    rows = 1_000_000
    table = pd.DataFrame({"run": [f"run_{row // 500}" for row in range(rows)], "time": np.arange(rows) % 500})
    table[["temperature", "ph", "od"]] = RANDOM.uniform(0, 40, (rows, 3)).round(4)
    path = folder / "clean.csv"
    table.to_csv(path, index=False)
    ours, peer = seconds(lambda: inoculum.read(path)), seconds(lambda: pd.read_csv(path))
    print(f"Clean CSV, a million rows: {ours:.2f} s, {ours / peer:.2f} times pandas (target: at most 2)")


def messy_text(folder: Path) -> None:
    lines = ["Plate reader export", "Operator:;JS", "", "Time;" + ";".join(map(str, range(101, 301)))]
    for row, readings in enumerate(RANDOM.uniform(0, 2, (1000, 200))):
        clock = f"{row // 48:02} {row // 2 % 24:02}:{row % 2 * 30:02}:00"
        lines.append(";".join([clock, *(f"{each:.3f}".replace(".", ",") for each in readings)]))
    path = folder / "messy.csv"
    path.write_text("\r\n".join(lines), "utf-16")
    report("Wide UTF-16 export with decimal commas", path)


def messy_workbook(folder: Path) -> None:
    path = folder / "messy.xlsx"
    with xlsxwriter.Workbook(path) as book:
        for number in range(200):
            sheet = book.add_worksheet(f"pH {4 + number // 20 / 2}, {number % 20} mM")
            sheet.write_row(0, 0, ["Time (h)", *(f"Rep{each}" for each in range(1, 7)), "", "Mean", "StDev"])
            for row, readings in enumerate(RANDOM.uniform(0, 2, (97, 6)).round(3)):
                sheet.write_row(row + 1, 0, [row / 4, *readings, "", readings.mean(), readings.std()])
    report("Workbook of 200 sheets", path)


def report(name: str, path: Path) -> None:
    taken = seconds(lambda: inoculum.read(path))
    print(f"{name}, {path.stat().st_size / 1e6:.1f} MB: {taken:.2f} s (target: under 1 s)")


def too_long(folder: Path) -> None:
    path = folder / "long.csv"
    path.write_bytes(b"time,od,note\n" + (b"1,0.5," + b"x" * 80 + b"\n") * 2_100_000)

    def refuse() -> None:
        with contextlib.suppress(inoculum.InputError):
            inoculum.read(path)
            raise AssertionError("The file was not refused.")

    print(f"Refusing 2.1 million rows in 183 MB: {seconds(refuse):.2f} s (target: under 2 s)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for case in (clean, messy_text, messy_workbook, too_long):
            case(Path(scratch))
