import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inoculum.kinetics import primary, secondary
from inoculum.kinetics.primary import LN10
from inoculum.kinetics.shapes import SHAPES


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("baranyi", [3, 3.0908, 3.4003, 4.3212, 6.4732, 8.9934]),
        ("gompertz", [3.1068, 3.2192, 3.5108, 4.3302, 6.4162, 8.5457]),
        ("logistic", [3.4230, 3.5520, 3.8116, 4.4634, 6.4704, 8.7676]),
        ("buchanan", [3, 3, 3.2171, 4.3029, 6.4744, 9]),
    ],
)
def test_growth_check_values(name, expected):
    levels = SHAPES[name].curve(np.array([0, 2, 5, 10, 20, 40]), 3 * LN10, 9 * LN10, 0.5, 4) / LN10
    assert levels == pytest.approx(expected, abs=5e-5)


def test_geeraerd_check_values():
    levels = primary.geeraerd(np.array([0, 2, 5, 10, 20]), 7 * LN10, 2 * LN10, 1, 3) / LN10
    assert levels == pytest.approx([7, 6.8801, 6.0789, 3.9643, 2.0018], abs=5e-5)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [((20, 5, 37, 45, 2), 0.332919), ((5.5, 4, 7, 9.5, 1), 0.727273), ((0.95, 0.92, 0.997, 1, 2), 0.163794)],
)
def test_cardinal_check_values(arguments, expected):
    assert secondary.cardinal(*arguments) == pytest.approx(expected, abs=1e-6)


def test_secondary_models_are_zero_where_nothing_grows():
    outside = np.array([-5.0, 5.0, 45.0, 80.0])
    assert not secondary.cardinal(outside, 5, 37, 45, 2).any()
    assert not secondary.ratkowsky(outside, 0.03, 5, 0.2, 45).any()
    assert secondary.inhibition(np.array([0.0, 1.0, 4.0, 9.0]), 4, 0.5).tolist() == [1, 0.5, 0, 0]


@given(st.sampled_from(list(SHAPES)), st.floats(1e-4, 1e3), st.floats(0, 140), st.floats(0.1, 50))
def test_curves_stay_finite_and_never_turn_back(name, rate, work_to_do, change):
    shape = SHAPES[name]
    bend = work_to_do if shape.wait else 0.2 + work_to_do / 50
    levels = shape.after(
        rate * np.r_[0, np.geomspace(1e-3, 1e7, 60)], bend, 5.0, 5.0 + shape.direction * change
    )
    assert np.isfinite(levels).all()
    assert (shape.direction * np.diff(levels) >= -1e-9).all()
