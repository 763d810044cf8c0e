"""Real files, with values read off the raw files."""

import pandas as pd
import pytest

import inoculum


@pytest.fixture
def lab(shared):
    return shared / "lab-files"


@pytest.mark.parametrize(
    ("name", "options", "shape", "row", "values"),
    [
        ("bioscreen_utf16.csv", {}, (97 * 200, 3), -1, [300, 48 + 292 / 3600, 0.121]),
        ("bioscreen_label_rows.csv", {}, (73 * 84, 3), 0, [1, 67 / 3600, 0.079]),
        ("bioscreen_utf16_key.xlsx", {}, (200, 8), 1, [102, "asnC", "A", 1, "CM"]),
        (
            "sheet_per_condition.xlsx",
            {},
            (20 * 6 * 97, 8),
            97 * 7,
            ["pH 7, 5 mM / 2", 7, 5, 2, 0, 7, 5, 0.017],
        ),
        (
            "gen5_synergy_export.xlsx",
            {},
            (86 * 96, 11),
            0,
            ["A1", "BCD1->GFP_unind.", 1, 0, 0.29, 30, 0.084, 1095 / 3600, 30, 61],
        ),
        (
            "semicolon_three_header_rows.csv",
            {},
            (153 * 33, 6),
            153,
            ["1 / 70", "KT2440", 1, 70, 0, 0.064009627],
        ),
        ("semicolon_long.csv", {}, (42, 5), -1, [2, 2, 16, 35, 20.83]),
        ("side_by_side_blocks.xlsx", {"sheet": 1}, (5 * 144, 4), -1, ["COL 4", 30, 48, 98]),
        ("side_by_side_blocks.xlsx", {"sheet": 2, "block": 1}, (112, 7), 0, [5, "1a", 0.6, 0.6, 0.6, 0.4]),
        ("ibutton_logger.csv", {}, (2048, 3), -1, [pd.Timestamp("2017-02-20 04:10"), "C", 15.5]),
        ("yeast_F4_CO2.dat", {}, (1570, 4), 0, [pd.Timestamp("2020-11-24 10:08:21"), 0, 0.067, 1.02]),
        ("yeast_F4_offline.csv", {}, (21, 7), -1, [pd.Timestamp("2020-11-25 12:00"), 25.9, 34.7]),
        ("yeast_F4_online.CSV", {}, (313, 45), 0, [pd.Timestamp("2020-11-24 10:24:14"), 0, 31.995, 32.205]),
    ],
)
def test_lab_file(lab, name, options, shape, row, values):
    table = inoculum.read(lab / name, **options)
    assert table.shape == shape
    expected = [pytest.approx(each) if isinstance(each, float) else each for each in values]
    assert table.iloc[row].tolist()[: len(values)] == expected


def test_key_is_joined(lab):
    table = inoculum.read(lab / "bioscreen_utf16.csv", layout=lab / "bioscreen_utf16_key.xlsx")
    assert table[table["well"] == 102].iloc[0][["Strain", "mM PQ", "value"]].tolist() == ["asnC", 0, 0.091]
    assert table.attrs["units"]["Time"] == "h"


def test_unlike_sheets_need_a_choice(lab):
    with pytest.raises(inoculum.InputError, match=r"Mycelium growth - Raw data.*--sheet"):
        inoculum.read(lab / "side_by_side_blocks.xlsx")


def test_log_is_interpolated_at_the_samples(lab):
    table = inoculum.read(lab / "yeast_F4_offline.csv", join=lab / "yeast_F4_online.CSV")
    # 10:38:00 lies 226 s into the 300 s between two lines of the log.
    assert table["pO2"][2] == pytest.approx(83.695 + (83.27 - 83.695) * 226 / 300)
    assert table["pO2"][:2].isna().all()
    both = inoculum.read(lab / "yeast_F4_online.CSV", join=lab / "yeast_F4_offline.csv")
    assert both["cX"].dropna().tolist() == table["cX"].dropna().tolist()


def test_tidy_files_come_through_unchanged(shared):
    for path in (shared / "data").glob("*.csv"):
        expected = pd.read_csv(
            path, dtype={"profile": str}, parse_dates=["date"] if "uci" in path.name else None
        )
        pd.testing.assert_frame_equal(inoculum.read(path), expected, check_dtype=False)
