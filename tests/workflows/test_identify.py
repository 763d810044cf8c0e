import io
import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

import inoculum
from inoculum import InputError
from inoculum.models.keys import built_in_table

FIVE = ["litmus milk", "H2S", "MR", "urease", "citrate"]
ALKALINE = dict(zip(FIVE, ["alkaline", *"----"], strict=True))


def resolutions(row):
    milk = [(each[:-1], "") if each.endswith("±") else (each,) for each in row["litmus milk"].split(", ")]
    signs = ["+-" if row[test] == "±" else row[test] for test in FIVE[1:]]
    return [[", ".join(filter(None, parts)), *rest] for parts in product(*milk) for rest in product(*signs)]


def test_every_profile_of_every_species_is_found():
    rows = [
        [row["species"], *each]
        for _, row in built_in_table("teaching").iterrows()
        for each in resolutions(row)
    ]
    found = inoculum.identify(pd.DataFrame(rows, columns=["species", *FIVE])).table
    assert len(found) == 26
    for row in found.itertuples():
        assert row.verdict != "no match"
        assert row.species in (
            row.candidates.split("; ") if row.verdict == "ambiguous" else [row.identification]
        )


def test_the_gram_stain_settles_the_alkaline_tie():
    row = inoculum.identify(results=ALKALINE).table.iloc[0]
    assert (row["verdict"], row["next_test"]) == ("ambiguous", "Gram stain")
    assert set(row["candidates"].split("; ")) == {"Alcaligenes faecalis", "Corynebacterium xerosis"}
    for gram, species in (("neg", "Alcaligenes faecalis"), ("Gram-positive", "Corynebacterium xerosis")):
        row = inoculum.identify(results=ALKALINE | {"gram": gram}).table.iloc[0]
        assert (row["verdict"], row["identification"], row["next_test"]) == ("identified", species, "")


def test_a_stranger_is_no_match():
    row = inoculum.identify(results=dict(zip(FIVE, ["peptonisation", *"+-+-"], strict=True))).table.iloc[0]
    assert (row["verdict"], row["identification"], row["against"]) == (
        "no match",
        "Bacillus cereus",
        "H2S; urease",
    )


def test_the_command_for_one_isolate(command, tmp_path):
    report = tmp_path / "one.html"
    words = ["--result", "litmus_milk=Acid, gas", "urease=pos", "--result", "citrate=w", "h2s=-"]
    done = command("identify", *words, "--json", "--report", report)
    found = json.loads(done.out)
    assert (found["identification"], found["verdict"]) == ("Klebsiella pneumoniae", "identified")
    assert found["ranking"][0]["probability"] == pytest.approx(found["probability"], abs=1e-6)
    assert done.err.count("clinical diagnostic") == 1
    assert "Identified: Klebsiella pneumoniae" in report.read_text("utf-8")


def test_a_sheet_keeps_its_columns_and_rows(command, tmp_path):
    sheet = tmp_path / "isolates.csv"
    sheet.write_text(
        "id,Litmus Milk Reaction,H₂S,methyl red,URE,citrate,oxidase,identification\n"
        "007,alkaline,1,1,0,1,+,mine\n008,,,,,,-,\n009,alkaline,1,1,1,ND,-,\n010,alkaline,1,1,neg,1,-,\n",
        "utf-8",
    )
    done = command("identify", sheet, "--report", tmp_path / "sheet.html")
    found = pd.read_csv(io.StringIO(done.out), dtype=str, keep_default_na=False)
    assert found["id"].tolist() == ["007", "008", "009", "010"]
    salmonella = "Salmonella typhimurium"
    assert found["identification"].tolist() == [salmonella, "", "Proteus vulgaris", salmonella]
    assert found["verdict"].tolist() == ["identified", "no results", "identified", "identified"]
    assert found["identification_given"][0] == "mine"
    assert "not used: 'oxidase'" in done.err


def test_a_profile_number_by_a_key_with_other_names(command, shared, tmp_path):
    key = shared / "data/enterobacteriaceae_bands.csv"
    assert (
        json.loads(command("identify", "--profile", "5144572", "--key", key, "--json").out)["identification"]
        == "Escherichia coli"
    )
    (tmp_path / "profiles.csv").write_text("isolate,API 20E\na,0104140\nb,104140\n")
    first, second = inoculum.identify(tmp_path / "profiles.csv", key=key).table["probability"]
    assert first == second == inoculum.identify(profile="0104140", key=key).table["probability"][0]


def test_a_long_sheet_gives_what_its_rows_give_alone():
    random = np.random.default_rng(0)
    tests = [f"t{each}" for each in range(12)]
    key = pd.DataFrame(random.integers(0, 101, (9, 12)), columns=tests).assign(taxon=list("abcdefghi"))
    sheet = pd.DataFrame(random.choice(["+", "-", "nd"], (6000, 12)), columns=tests)
    whole = inoculum.identify(sheet, key=key, jobs=2).table
    pd.testing.assert_frame_equal(whole.tail(50), inoculum.identify(sheet.tail(50), key=key).table)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "no results"),
        (["--result", "urease=nd"], "no results"),
        (["--result", "ureese=+"], "no test 'ureese'. Nearest: 'urease'"),
        (["--result", "urease=positve"], "Nearest: 'positive'"),
        (["--result", "litmus milk=alkalin"], "Nearest: 'alkaline'"),
        (["--result", "urease=+", "URE=-"], "two results for 'urease'"),
        (["--result", "urease"], "urease=+"),
        (["--result", "urease=+", "--key", "techng"], "built-in key: 'teaching'"),
        (["--profile", "5144579"], "no API 20E profile"),
        (["--profile", "abc", "--result", "urease=+"], "no API 20E profile"),
    ],
)
def test_bad_input(command, words, message):
    done = command("identify", *words)
    assert (done.code, done.out) == (2, "")
    assert message in done.err


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"ureese": ["+", "-"], "MR": ["+", "-"]}, "no test 'ureese'. Nearest: 'urease'"),
        ({"urease": ["+", "maybe"]}, "Data row 2: There is no urease result 'maybe'"),
        ({"urease": []}, "no results"),
    ],
)
def test_a_bad_sheet(columns, message):
    with pytest.raises(InputError, match=message):
        inoculum.identify(pd.DataFrame(columns))
