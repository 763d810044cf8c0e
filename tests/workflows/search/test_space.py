import pytest
from hypothesis import given
from hypothesis import strategies as st

from inoculum import InputError
from inoculum.workflows.search.space import Space, parse_pairs, parse_sizes


@pytest.mark.parametrize(
    ("given", "sizes"),
    [
        (9, (9,)),
        ("9:9", (9,)),
        ("2:5", (2, 3, 4, 5)),
        ("2-4", (2, 3, 4)),
        ("2:10:4", (2, 6, 10)),
        (" 16, 2,9,2 ", (2, 9, 16)),
        (range(3, 5), (3, 4)),
        (["2:3", 8], (2, 3, 8)),
        ("NONE", ()),
        (None, ()),
    ],
)
def test_sizes(given, sizes):
    assert parse_sizes(given, "--hidden") == sizes


@pytest.mark.parametrize("given", [0, -3, 2.5, "16:2", "2:", "2:9:0", "many", "1:100000", "9" * 5000, ","])
def test_bad_sizes_name_the_option(given):
    with pytest.raises(InputError, match="--rbf takes"):
        parse_sizes(given, "--rbf")


@given(st.text("0123456789:,- ne", max_size=12))
def test_any_text_gives_sizes_that_read_back_or_one_clear_error(text):
    try:
        sizes = parse_sizes(text, "--hidden")
    except InputError as error:
        assert "--hidden" in str(error)
    else:
        assert parse_sizes(sizes, "--hidden") == sizes
        assert all(1 <= each <= 512 for each in sizes)


def test_pairs_may_be_spelt_as_the_paper_does():
    assert parse_pairs("Tanh/Lin, log/tanh") == parse_pairs(["logistic/tanh", "tanh/linear"])
    with pytest.raises(InputError, match="Nearest: 'tanh/linear'"):
        parse_pairs("tanh/linaer")


def test_the_papers_space_has_184_topologies_and_keeps_100_of_each():
    space = Space(parse_sizes("2:16", ""), parse_pairs("all"), parse_sizes("2:50", ""), 1000, 200, True, 10)
    assert (len(set(space.networks())), space.kept) == (184, 100)
