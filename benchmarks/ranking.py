"""The simulated filter study: how true the ranking is, and what it costs. `python benchmarks/ranking.py`"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import inoculum
from inoculum.api.commands import command_line
from inoculum.examples import filter as example

SEEDS = 10


def cost(model) -> None:
    """The whole command, in a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model.json"))
        words = command_line("rank", ["model.json"], example.RANKING).split()
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", *words], cwd=folder, check=True, capture_output=True)
        wall, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(
        f"Ranking 425,000 simulated days: {wall:.1f} s ({used.ru_utime + used.ru_stime:.1f} s of CPU), "
        f"at most {megabytes:.0f} MB (target: under 5 s and 1 GB)"
    )


def main() -> None:
    flows, rows = np.linspace(*example.FLOWS, 101), []
    for seed in range(SEEDS):
        model = inoculum.fit(example.simulate(seed), **example.ROLES, seed=seed)
        if not seed:
            cost(model)
        table = inoculum.rank(model, **example.RANKING, seed=seed).table
        designs = table[list(example.LEVELS)].to_numpy().T[:, :, None]
        truth = pd.Series(example.true_reduction(*designs, flows, example.MEAN_KELVIN).mean(axis=1))
        rows.append(
            {
                "spearman": table["mean"].rank().corr(truth.rank()),
                "top": table["rank"][truth.idxmax()] <= 5,
                "covered": truth.between(table["low"], table["high"]).mean(),
                "held_out": model.validation["CV_reduction"]["r2"],
                "shuffled": model.result.evidence[0].shuffled_r2,
            }
        )
    found = pd.DataFrame(rows)
    mean = found.mean()
    print(
        f"Spearman with the truth: mean {mean.spearman:.3f}, lowest {found.spearman.min():.3f} (target: 0.9)"
    )
    print(f"True best in the top five: {found.top.sum()} of {SEEDS} (target: at least 8)")
    print(f"90% intervals that hold the truth: {mean.covered:.0%}")
    print(f"R² on held-out experiments {mean.held_out:.2f}, on shuffled rows {mean.shuffled:.2f}")


if __name__ == "__main__":
    main()
