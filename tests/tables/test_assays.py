import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inoculum import InputError
from inoculum.tables.assays import Assay, decode_profiles, describe_assay
from inoculum.tables.reactions import API_20E, pair_names, reactions_of, result_of

MILK = Assay(name="litmus milk", reactions=("acid", "curd", "reduction", "alkaline"))


@pytest.mark.parametrize(
    ("value", "spellings"),
    [
        (
            1,
            [
                "+",
                "++",
                "＋",
                "pos",
                "Pos.",
                "POSITIVE",
                "1",
                "1.0",
                "w",
                "weak",
                "(+)",
                "+ve",
                "yes",
                "Gram-positive",
                "gram +",
            ],
        ),
        (
            0,
            ["-", "–", "−", "neg", "Negative", "0", "no", "-ve", "False", "Gram-negative", "gram-", "Gram -"],
        ),
        (0.5, ["±", "+/-", "+/−", "-/+", "v", "d"]),
        (np.nan, ["", " ", "ND", "n.d.", "NT", "n/a", "?", "not done"]),
        (None, ["posx", "2", "rod", "10"]),
    ],
)
def test_spellings(value, spellings):
    np.testing.assert_equal({each: result_of(each) for each in spellings}, dict.fromkeys(spellings, value))


@given(st.text(max_size=30))
def test_any_cell_is_read_or_named(text):
    try:
        values = MILK.read(text)
    except InputError as error:
        assert "litmus milk" in str(error)
    else:
        assert len(values) == 4
        assert np.isnan(values).all() or set(values) <= {0, 0.5, 1}


@pytest.mark.parametrize(
    "cell",
    [
        "Acid, rapid reduction with curd",
        "acid; clot; reduced",
        "acid+curd+reduction",
        "acid curd reduction",
        "acid/curd/reduction",
    ],
)
def test_several_reactions_in_a_cell(cell):
    assert MILK.read(cell) == [1, 1, 1, 0]


def test_variable_and_absent_reactions():
    assert reactions_of("Acid, curd±, reduction +/-") == {"acid": 1, "curd": 0.5, "reduction": 0.5}
    assert reactions_of("rod/coccus") == {"rod": 0.5, "coccus": 0.5}
    assert MILK.read("no change") == MILK.read("-") == [0, 0, 0, 0]
    assert MILK.read("acid, no curd") == [1, 0, 0, 0]
    with pytest.raises(InputError, match="Choose from: 'acid'"):
        MILK.read("+")


def test_names_pair_by_spelling_before_synonym():
    offered = ["H₂S Production", "Methyl red", "glucose", "GLU", "Urease activity"]
    assert pair_names(["H2S", "MR", "GLU", "URE", "CIT"], offered) == {
        "H2S": "H₂S Production",
        "MR": "Methyl red",
        "GLU": "GLU",
        "URE": "Urease activity",
    }
    assert pair_names(["NaCl 6.5%"], ["NaCl 65%"]) == {}


def test_a_category_with_a_plus_is_no_test():
    table = pd.DataFrame({"sugar": ["glucose", "glucose+xylose"], "milk": ["acid, curd", "alkaline"]})
    assert describe_assay(table, "sugar") is None
    assert describe_assay(table, "milk").reactions == ("acid", "alkaline", "curd")


@given(st.lists(st.booleans(), min_size=21, max_size=21))
def test_profile_numbers_give_back_their_strip(strip):
    number = "".join(str(a + 2 * b + 4 * c) for a, b, c in zip(*[iter(strip)] * 3, strict=True))
    for cell in (number, int(number)):
        signs = decode_profiles(pd.DataFrame({"profile": [cell]}), "profile")
        assert signs.iloc[0].to_dict() == {name: "-+"[bit] for name, bit in zip(API_20E, strip, strict=True)}


def test_profile_numbers_agree_with_the_real_strips(shared):
    numbers = pd.read_csv(shared / "data/api20e_profiles.csv", dtype=str)
    strips = pd.read_csv(shared / "data/bacdive_api20e.csv")
    decoded = decode_profiles(numbers, "profile").assign(strain=numbers["strain"])
    clear = strips[strips[list(API_20E)].isin(["+", "-"]).all(axis=1)]
    assert len(clear) > 200
    assert len(clear.merge(decoded.drop_duplicates())) == len(clear)


@pytest.mark.parametrize("number", ["514457", "5144578", "abc", "51445721"])
def test_a_bad_profile_is_named(number):
    with pytest.raises(InputError, match=f"'{number}' is no API 20E profile"):
        decode_profiles(pd.DataFrame({"profile": [number]}), "profile")
