"""How the default `fit` grows with the rows, and how soon small commands answer. The data are simulated.

python benchmarks/fitting.py
"""

import tempfile
from contextlib import chdir

from everything import growth, through_command


def main():
    roles = {"target": "log_cfu", "time": "time_h", "run": "run"}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for conditions, points, target in (
            (20, 15, "5 s"),
            (60, 50, "15 s"),
            (100, 300, "10 times 3,000, 2 GB"),
        ):
            growth(conditions, points, 1).to_csv("study.csv", index=False)
            seconds, memory = through_command("fit", ["study.csv"], {**roles, "out": f"fit{conditions}"})
            print(f"fit, {conditions * points} rows: {seconds:.1f} s, {memory:.0f} MB (target: {target})")
        growth(20, 15, 2).to_csv("new.csv", index=False)
        seconds = through_command("predict", ["fit20", "new.csv"], {"out": "predicted.csv"})[0]
        print(f"predict, 300 rows: {seconds:.2f} s (target: 1 s)")
        for words in (["--help"], ["fit", "--help"]):
            print(f"{' '.join(words)}: {through_command(words[0], words[1:], {})[0]:.2f} s (target: 0.3 s)")


if __name__ == "__main__":
    main()
