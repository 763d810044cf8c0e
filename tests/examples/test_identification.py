import json

import numpy as np
import pandas as pd

from inoculum.examples.identification import nineteen_bits


def test_the_encoding_is_the_papers(shared):
    lines = next(shared.glob("papers/002_*.txt")).read_text("utf-8").splitlines()
    printed = [
        cells[1:] for cells in (line.split("\t") for line in lines) if len(cells) == 20 and cells[1] in "01"
    ]
    np.testing.assert_array_equal(nineteen_bits().iloc[:, 1:], np.array(printed, int))


def test_the_saved_weights_reach_the_papers_error(command, tmp_path):
    done = command("demo", "identification", "--out", tmp_path, "--json")
    assert json.loads(done.out)["validation"]["species"]["optimistic"]
    weights = json.loads((tmp_path / "model.json").read_text("utf-8"))["members"][0]["weights"]
    values = nineteen_bits().iloc[:, 1:].to_numpy()
    for layer in map(np.array, (weights["hidden"], weights["outputs"])):
        assert (layer[:, 0] == 1).all()
        values = 1 / (1 + np.exp(-(values @ layer[:, 1:].T + 1)))
    names = nineteen_bits()["species"].to_numpy()
    assert np.sum((values - (names[:, None] == np.sort(names))) ** 2) <= 0.001165
    assert (np.diff(np.array(weights["curve"])[:, 1]) < 0).all()
    assert set(pd.read_csv(tmp_path / "identified.csv")["verdict"]) == {"identified", "ambiguous", "no match"}
