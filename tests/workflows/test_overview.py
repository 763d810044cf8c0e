import pandas as pd
import pytest

import inoculum
from inoculum.workflows.overview import guess_columns, sketches


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"well": list("AAAABBBB"), "od": range(8), "time": [0, 1, 2, 3] * 2, "pH": [5] * 4 + [6] * 4}, "od"),
        ({"species": list("AAAABBBB"), "indole": [0, 1] * 4}, "species"),
        ({"yield": range(8), "temperature": [20, 25, 30, 35] * 2}, "yield"),
        ({"growth": ["yes", "no"] * 4, "substrate": range(8)}, "growth"),
        ({"a": range(8), "b": range(8, 0, -1)}, "b"),
    ],
)
def test_the_target_is_guessed(columns, expected):
    assert guess_columns(pd.DataFrame(columns)).targets == (expected,)


def test_a_plate_with_two_clocks_has_its_time(shared):
    found = guess_columns(inoculum.read(shared / "lab-files" / "gen5_synergy_export.xlsx"))
    assert (found.time, found.run, found.targets) == ("Time", "well", ("Read 3:630",))


def test_sketches_are_in_order_of_time_and_share_their_scale():
    table = pd.DataFrame({"run": list("AABBC"), "time": [2, 0, 0, 4, 1], "cfu": [1e5, 1e3, 1e3, 1e7, None]})
    found = [(each.run, list(each.x), list(each.y)) for each in sketches(table, "cfu", "time", "run")]
    assert found == [("A", [0, 0.5], [0, 0.5]), ("B", [0, 1], [0, 1]), ("C", [], [])]
