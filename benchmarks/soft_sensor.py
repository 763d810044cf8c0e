"""Outlet COD on the last 30% of a real plant's days: `python benchmarks/soft_sensor.py`."""

import json
import time
from pathlib import Path

import numpy as np
import pandas as pd

import inoculum

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

if __name__ == "__main__":
    task = json.loads((DATA / "tasks.json").read_text())["uci_water_treatment"]
    table, target = pd.read_csv(DATA / "uci_water_treatment.csv"), task["target"]
    earlier, later, errors = table[table["fold"] < 0], table[table["fold"] >= 0], []
    for seed in range(3):
        start = time.process_time()
        model = inoculum.fit(earlier, target, inputs=task["inputs"], time=task["time"], seed=seed)
        taken = time.process_time() - start
        predicted = model.predict(later.drop(columns=target))[f"{target}_pred"].to_numpy()
        errors.append(np.sqrt(np.mean((predicted - later[target].to_numpy()) ** 2)))
    peers = ", ".join(f"{name} {error}" for name, error in task["peers"].items())
    print(f"RMSE {errors[0]:.2f} (target: at most {min(task['peers'].values())}; {peers})")
    print(f"Over three seeds: {min(errors):.2f} to {max(errors):.2f}. A fit takes {taken:.1f} s of CPU.")
