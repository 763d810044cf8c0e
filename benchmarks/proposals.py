"""Proposed experiments, replayed on 80 real media: `python benchmarks/proposals.py [SEEDS]`.

Each replay starts from five random media, then fits the default model and runs the one medium that `rank`
proposes, until it has one of the five best. The starters count. 100 seeds take about ten minutes.
"""

import json
import sys
from math import comb
from pathlib import Path

import numpy as np
import pandas as pd

import inoculum

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
STARTERS, BEST = 5, 5


def replay(table: pd.DataFrame, task: dict, seed: int) -> int:
    media = table.groupby("medium")[task["inputs"]].first().reset_index()
    best = set(table.groupby("medium")[task["target"]].mean().nlargest(BEST).index)
    tried = list(np.random.default_rng(seed).permutation(len(media))[:STARTERS])
    while not best & set(tried):
        model = inoculum.fit(
            table[table["medium"].isin(tried)], task["target"], inputs=task["inputs"], seed=seed
        )
        tried.append(inoculum.rank(model, candidates=media, propose=1, seed=seed).table["medium"].iloc[0])
    return len(tried)


def main(seeds: int) -> None:
    task = json.loads((DATA / "tasks.json").read_text())["flaviolin_media"]
    table = pd.read_csv(DATA / "flaviolin_media.csv")
    table["medium"] = table.groupby(task["inputs"]).ngroup()
    media = table["medium"].nunique()
    # The expected number of draws without replacement, with all the starters counted here too.
    chance = STARTERS + sum(comb(media - drawn, BEST) for drawn in range(STARTERS, media)) / comb(media, BEST)
    counts = np.array([replay(table, task, seed) for seed in range(seeds)])
    print(
        f"Experiments to a top-{BEST} medium, over {seeds} seeds: {counts.mean():.2f} ± "
        f"{counts.std() / seeds**0.5:.2f}, and {chance:.2f} at random: {counts.mean() / chance:.2f} of that "
        "(target: at most 0.7 over 100 seeds)"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
