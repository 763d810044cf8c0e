import io
import json
from functools import reduce
from itertools import combinations
from operator import mul

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import inoculum
from inoculum.workflows.design.factors import read_factor
from inoculum.workflows.design.orthogonal import orthogonal_arrays


def settings(kind, counts, **options):
    factors = {f"x{place}": list(range(count)) for place, count in enumerate(counts)}
    return inoculum.design(kind, factors, **options).table[list(factors)].to_numpy()


def assert_orthogonal(array, counts):
    for (a, m), (b, n) in combinations(zip(array.T, counts, strict=True), 2):
        assert set(np.bincount(a * n + b, minlength=m * n)) == {len(array) // (m * n)}


def word_counts(array, longest):
    """By brute force: how many products of 1, 2, .. columns are constant."""
    signs = list(2 * array.T - 1)
    return [
        sum(abs(reduce(mul, each).sum()) == len(array) for each in combinations(signs, length))
        for length in range(1, longest + 1)
    ]


@pytest.mark.parametrize(
    ("counts", "runs"),
    [
        *[([2] * 3, 4), ([2] * 7, 8), ([2] * 11, 12), ([2] * 15, 16), ([2] * 31, 32)],
        *[
            ([3] * 3, 9),
            ([3] * 4, 9),
            ([3] * 5, 18),
            ([3] * 7 + [2], 18),
            ([6] + [3] * 6, 18),
            ([3] * 13, 27),
        ],
        *[([4] + [2] * 4, 8), ([4] * 5, 16), ([4] * 3 + [2] * 6, 16), ([5] * 6, 25), ([2] + [4] * 9, 32)],
        *[
            ([2] * 11 + [3] * 12, 36),
            ([2] + [5] * 11, 50),
            ([2] + [3] * 25, 54),
            ([4] * 21, 64),
            ([3] * 40, 81),
        ],
    ],
)
def test_taguchi_gives_the_published_smallest_array(counts, runs):
    array = settings("taguchi", counts)
    assert len(array) == len(np.unique(array, axis=0)) == runs
    assert_orthogonal(array, counts)


@given(st.lists(st.integers(2, 6), min_size=2, max_size=7))
def test_every_array_offered_is_orthogonal(counts):
    for array in orthogonal_arrays(tuple(counts)):
        assert_orthogonal(array, counts)


def test_full_factorial_has_each_combination_once():
    array = settings("factorial", [2, 3, 4])
    assert len(array) == len(np.unique(array, axis=0)) == 24


@pytest.mark.parametrize(
    ("factors", "resolution", "runs"),
    [(7, 3, 8), (4, 4, 8), (5, 5, 16), (8, 4, 16), (6, 6, 32), (8, 5, 64), (11, 5, 128), (17, 5, 256)],
)
def test_a_fraction_reaches_its_resolution_in_the_fewest_runs(factors, resolution, runs):
    array = settings("fractional", [2] * factors, resolution=resolution)
    assert len(array) == runs
    assert not any(word_counts(array, resolution - 1))


@pytest.mark.parametrize(
    ("factors", "runs", "words"),
    [(5, 16, [0, 0, 1]), (7, 32, [0, 1, 2]), (9, 32, [0, 6, 8]), (9, 16, [4, 14, 8]), (10, 64, [0, 2, 8])],
)
def test_a_fraction_has_the_published_minimum_aberration(factors, runs, words):
    assert word_counts(settings("fractional", [2] * factors, runs=runs), 5) == [0, 0, *words]


def test_aliases_are_those_of_the_runs():
    result = inoculum.design("fractional", dict.fromkeys("ABCD", "-1,1"))
    assert len(result.summary["aliases"]) == 3
    for alias in result.summary["aliases"]:
        one, other = (result.table[each.split("×")].prod(axis=1) for each in alias.split(" = "))
        assert abs(one @ other) == 8


@pytest.mark.parametrize("factors", [3, 7, 8, 11, 19, 23, 27, 35, 51])
def test_plackett_burman_is_orthogonal_in_the_next_multiple_of_four(factors):
    array = settings("plackett-burman", [2] * factors)
    assert len(array) == factors // 4 * 4 + 4
    assert_orthogonal(array, [2] * factors)


def quadratic(x):
    return np.column_stack([np.ones(len(x)), x, x**2, *(a * b for a, b in combinations(x.T, 2))])


@pytest.mark.parametrize(("factors", "runs"), [(3, 15), (4, 27), (5, 46), (6, 54), (7, 62)])
def test_box_behnken_estimates_a_quadratic_and_avoids_corners(factors, runs):
    x = settings("box-behnken", [3] * factors) - 1
    assert len(x) == runs
    assert np.linalg.matrix_rank(quadratic(x)) == quadratic(x).shape[1]
    assert (x == 0).any(axis=1).all()
    assert np.array_equal(x.T @ x, np.eye(factors) * (x[:, 0] @ x[:, 0]))


@pytest.mark.parametrize(("factors", "runs"), [(2, 11), (3, 17), (5, 32)])
def test_central_composite_is_rotatable(factors, runs):
    names = list("ABCDE"[:factors])
    x = inoculum.design("central-composite", dict.fromkeys(names, "9,11")).table[names].to_numpy() - 10
    assert len(x) == runs
    assert np.linalg.matrix_rank(quadratic(x)) == quadratic(x).shape[1]
    assert np.sum(x[:, 0] ** 4) == pytest.approx(3 * np.sum(x[:, 0] ** 2 * x[:, 1] ** 2), rel=1e-3)


def test_central_composite_keeps_to_a_range_and_above_zero():
    table = inoculum.design("central-composite", {"T": (20, 40), "pH": (5, 7)}).table
    assert (table["T"].min(), table["T"].max(), table["T"].nunique()) == (20, 40, 5)
    assert inoculum.design("central-composite", {"salt": [0, 4], "pH": [5, 7]}).table["salt"].min() == 0


@pytest.mark.parametrize("runs", [7, 30])
def test_latin_hypercube_has_one_run_in_each_stratum(runs):
    table = inoculum.design("latin-hypercube", {"T": (20, 40), "Zn": (0, 1e-4), "C": "a,b"}, runs=runs).table
    assert (
        sorted((table["T"] - 20) / 20 * runs // 1) == sorted(table["Zn"] / 1e-4 * runs // 1) == [*range(runs)]
    )
    assert np.ptp(table["C"].value_counts()) <= 1
    assert abs(table["T"].corr(table["Zn"])) < 0.2


def test_the_order_follows_the_seed_and_each_replicate_is_whole():
    factors = {"T": [20, 30, 40], "sugar": ["glucose", "lactose"]}
    one, again, other = (inoculum.design("factorial", factors, replicates=2, seed=s).table for s in (1, 1, 2))
    assert one.equals(again) and not one.equals(other)
    assert list(one) == ["run", "replicate", "T", "sugar", "response"] and one["response"].isna().all()
    assert len(one.drop_duplicates(["replicate", "T", "sugar"])) == 12


@pytest.mark.parametrize(
    ("text", "levels", "continuous"),
    [
        ("1, 2.5,-3", (1, 2.5, -3), False),
        ("0,5;1,5", (0.5, 1.5), False),
        ("-2:4", (-2, 4), True),
        ("1:10,1:100", ("1:10", "1:100"), False),
        ("none,5", ("none", "5"), False),
    ],
)
def test_levels_are_read_as_typed(text, levels, continuous):
    factor = read_factor("x", text)
    assert (factor.levels, factor.continuous) == (levels, continuous)


def test_a_filled_sheet_goes_into_fit(command, tmp_path):
    factors = ["--factor", "T=20,30,40", "--factor", "sugar=glucose,lactose,xylose", "--factor", "time=2,4,8"]
    sheet = pd.read_csv(io.StringIO(command("design", "taguchi", *factors, "--replicates", 2).out))
    sheet["response"] = (
        sheet["T"] + 9 * (sheet["sugar"] == "lactose") + np.random.default_rng(0).normal(size=18)
    )
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    options = ["--target", "response", "--model", "polynomial", "--out", tmp_path, "--json"]
    summary = json.loads(command("fit", tmp_path / "sheet.csv", *options).out)
    assert summary["inputs"] == ["T", "sugar", "time"]
    anova = summary["checks"]["response"]["effects"]["anova"]
    assert [each["source"] for each in anova[:-1] if each["p"] < 0.001] == ["T", "sugar"]
    assert "Main effects and ANOVA" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("box-behnken --factor a=1,2 --factor b=1,2", "central-composite"),
        ("plackett-burman --factor a=1,2,3 --factor b=1,2,3", "taguchi (9 runs)"),
        ("fractional --factor a=1,2 b=1,2 c=1,2 d=1,2 e=1,2 --runs 8 --resolution V", "would fit: 16, 32"),
        ("taguchi --factor a=1,2,3 b=1,2,3 c=1,2,3 --runs 8", "would fit: 9, 18, 27"),
        ("taguchi --factor a=1,2,3,4,5,6,7 b=1,2,3,4,5 c=1,2,3 d=1,2,3,4", "factorial (420 runs)"),
        ("tagushi --factor a=1,2", "Nearest: 'taguchi'"),
        ("factorial --factor a=1,1", "same level twice"),
        ("factorial --factor a=1", "one level"),
        ("factorial --factor a=1,nan", "finite"),
        ("factorial --factor a=1,2 --factor A=3,4", "twice"),
        ("factorial --factor run=1,2", "two columns"),
        ("factorial --factor a", "pairs such as"),
        ("factorial --factor a=1,2 --replicates 0", "--replicates"),
        ("taguchi --factor a=1,2 --alpha 2", "central-composite"),
        ("factorial", "--factor"),
    ],
)
def test_an_impossible_design_says_what_would_fit(command, arguments, said):
    result = command("design", *arguments.split())
    assert (result.code, result.out) == (2, "") and said in result.err


@pytest.mark.parametrize("kind", ["central-composite", "latin-hypercube"])
def test_a_factor_named_time_stays_a_factor(kind):
    sheet = inoculum.design(kind, {"T": (20, 40), "pH": (5, 7), "time": (12, 48)}).table
    sheet["response"] = sheet["T"] + sheet["time"] + np.random.default_rng(0).normal(size=len(sheet))
    model = inoculum.fit(sheet, "response", model="polynomial", degree=1)
    assert model.record.encoding.time is None
    assert "time" in [each["source"] for each in model.summary["checks"]["response"]["effects"]["anova"]]
