"""Identification on the three real test kits, with their fixed folds, and the speed of each step.

python benchmarks/identify.py
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import inoculum
from inoculum.examples.identification import nineteen_bits
from inoculum.models.keys import Key
from inoculum.models.verdicts import judge
from inoculum.scoring.classes import calibration_error
from inoculum.tables.keys import tally_key
from inoculum.workflows.identify import identify_isolates, one_isolate

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
TASKS = {n: t for n, t in json.loads((DATA / "tasks.json").read_text()).items() if t["kind"] == "identify"}
RANDOM = np.random.default_rng(0)


def fit(table, task):
    return inoculum.fit(table, task["target"], inputs=task["inputs"], run=task["run"])


def blanked(table, task, share):
    tests = table[task["inputs"]]
    return table.assign(**tests.mask(RANDOM.random(tests.shape) < share))


def tests_needed(key, results, suggested, model=None):
    """Tests done until the verdict is no longer ambiguous, or none is left. The first is always random."""
    known = (results == 0) | (results == 1)
    order = np.where(known, RANDOM.random(results.shape), -1.0)
    done, going, rows = np.zeros(results.shape, bool), known.any(axis=1), np.arange(len(results))
    test = order.argmax(axis=1)
    while going.any():
        done[rows[going], test[going]] = True
        order[done] = -1.0
        seen = np.where(done, results, np.nan)
        found = judge(key, seen, model.formula()(seen) if model else None)
        going &= (found.verdict == "ambiguous") & (order.max(axis=1) >= 0)
        follow = suggested & (found.next_test >= 0) & known[rows, found.next_test]
        test = np.where(follow, found.next_test, order.argmax(axis=1))
    return done.sum(axis=1)


def kit(name, task):
    table, whole, partial, needed = inoculum.read(DATA / f"{name}.csv"), [], [], []
    for fold in range(5):
        model, test = fit(table[table["fold"] != fold], task), table[table["fold"] == fold]
        whole.append(inoculum.identify(test, key=model).table)
        partial.append(inoculum.identify(blanked(test, task, 0.3), key=model).table)
        record, raw = model.record, model.record.locate(test)[0]
        needed.append(
            np.column_stack([tests_needed(record.key, raw, each, record) for each in (True, False)])
        )
    found, partial = pd.concat(whole), pd.concat(partial)
    found["right"] = found["identification"] == found["genus"]
    found[["suggested", "random"]] = np.vstack(needed)
    # A quarter of the genera at a time are kept out of training.
    part = pd.factorize(table["genus"])[0] % 4
    strangers = pd.concat(
        inoculum.identify(table[part == each], key=fit(table[part != each], task)).table for each in range(4)
    )
    sure, peer = found["verdict"] == "identified", max(task["peers"].values())
    print(
        f"{name}: accuracy {found['right'].mean():.1%} (best peer {peer:.1%}); "
        f"30% blanked {(partial['identification'] == partial['genus']).mean():.1%}; "
        f"identified {sure.mean():.0%}, of which right {found['right'][sure].mean():.1%}; "
        f"an unknown genus identified {(strangers['verdict'] == 'identified').mean():.0%}, "
        f"no match {(strangers['verdict'] == 'no match').mean():.0%}; "
        f"tests needed {found['suggested'].mean():.1f} suggested, {found['random'].mean():.1f} at random"
    )
    return found, 100 * (found["right"].mean() - peer)


def accuracy():
    tables, leads = zip(*(kit(name, task) for name, task in TASKS.items()), strict=True)
    found = pd.concat(tables)
    sure = found[found["verdict"] == "identified"]
    error = calibration_error(found["probability"].to_numpy(), found["right"])
    print(f"Points ahead of the best peer: mean {np.mean(leads):+.1f} (target +2)", end=", ")
    print(f"least {min(leads):+.1f} (target -1); calibration error {error:.3f} (target 0.05)")
    print(f"Identified {len(sure) / len(found):.0%} (target 25%)", end=", ")
    print(f"of which right {sure['right'].mean():.1%} (target 90%)")
    saved("strips that the whole kit identifies", sure["suggested"], sure["random"])
    saved("all strips, most of which no order settles", found["suggested"], found["random"])


def saved(title, suggested, random):
    counts = f"{suggested.mean():.1f} suggested, {random.mean():.1f} at random"
    print(f"Tests for {title}: {counts}, {1 - suggested.sum() / random.sum():.0%} fewer (target 30%)")


def key_suggestions():
    key = Key.of(tally_key(inoculum.read(DATA / "enterobacteriaceae_bands.csv")))
    simulated = 1.0 * (RANDOM.random((20, *key.rates.shape)) < key.rates).reshape(-1, key.rates.shape[1])
    saved(
        "simulated strains of a 66-taxon key", *(tests_needed(key, simulated, way) for way in (True, False))
    )


def timed(title, target, action):
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    result = action()
    wall, cpu = time.perf_counter() - wall, sum(os.times()[:4]) - cpu
    print(f"{title}: {wall:.2f} s (target {target} s); {cpu:.2f} s of CPU")
    return result


def command(*words):
    subprocess.run([sys.executable, "-m", "inoculum", *map(str, words)], check=True, capture_output=True)


def speed(folder):
    paper = timed(
        "The paper's network", 5, lambda: inoculum.fit(nineteen_bits(), "species", model="backprop")
    )
    print(f"  sum of squared errors {paper.summary['sse']:.7f} (target 0.001165)")
    task, table = TASKS["bacdive_api20ne"], pd.read_csv(DATA / "bacdive_api20ne.csv")
    table.sample(1000, replace=True, random_state=0).to_csv(folder / "strips.csv", index=False)
    # Blanking makes nearly every row distinct, so that no work is saved on repeats.
    isolates = blanked(table.sample(100_000, replace=True, random_state=0, ignore_index=True), task, 0.25)
    isolates.to_csv(folder / "isolates.csv", index=False)
    timed(
        "fit command, 1,000 strips",
        20,
        lambda: command("fit", folder / "strips.csv", "--target", "genus", "--out", folder),
    )
    model = inoculum.load(folder)
    timed("identify, 100,000 isolates", 5, lambda: inoculum.identify(isolates, key=model))
    for title, key in (("a model", folder), ("a table", folder / "strips.csv")):
        words = "identify", folder / "isolates.csv", "--key", key, "--out", folder / "found.csv"
        timed(f"identify command, 100,000 isolates by {title}", 5, lambda words=words: command(*words))
    for title, source in (("a model", model.record), ("a key", Key.built_in("teaching"))):
        start = time.process_time()
        for _ in range(20):
            identify_isolates(source, one_isolate(source, {"urease": "+", "citrate": "-"}))
        print(f"One isolate by {title}: {(time.process_time() - start) * 50:.1f} ms of CPU")


if __name__ == "__main__":
    accuracy()
    key_suggestions()
    with tempfile.TemporaryDirectory() as scratch:
        speed(Path(scratch))
