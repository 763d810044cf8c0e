import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inoculum.kinetics.carrying import FURTHER, Carrier, extend, first_passing, moved_start
from inoculum.kinetics.primary import baranyi

TIMES = 200 * np.linspace(0, 1, 400) ** 2
RATES = np.array([0.0, 0.1, 0.35, 1.0])


def level(work, start=7.0):
    return baranyi(work, start, 21.0, 1.0, 3.0)


def random_history(seed):
    random = np.random.default_rng(seed)
    return random.integers(0, len(RATES), 60), random.exponential(1.0, 60)


@given(st.integers(0, 10_000))
def test_curves_that_differ_in_speed_follow_the_integral_of_the_rate(seed):
    conditions, steps = random_history(seed)
    carried, _ = Carrier(TIMES, level(RATES[:, None] * TIMES), 7.0, 14.0).follow(conditions, steps)
    assert carried == pytest.approx(level(np.r_[0, np.cumsum(RATES[conditions] * steps)]), abs=0.03)


@given(st.integers(0, 10_000))
def test_ripples_and_shifted_starts_neither_undo_growth_nor_stall_it(seed):
    conditions, steps = random_history(seed)
    ripples = 0.15 * np.sin(TIMES * (RATES[:, None] + 0.02) * 2 + np.arange(4)[:, None])
    curves = np.maximum.accumulate(level(RATES[:, None] * TIMES) + ripples, axis=1)
    carried, _ = Carrier(TIMES, curves, curves[conditions[0], 0], 14.0).follow(conditions, steps)
    assert (np.diff(carried) >= 0).all()
    assert carried[30] == pytest.approx(level(RATES[conditions[:30]] @ steps[:30]), abs=1.0)


@pytest.mark.parametrize("shift", [-4.0, 3.0])
def test_another_start_keeps_the_lag_the_rate_and_the_plateau(shift):
    assert moved_start(TIMES, level(0.35 * TIMES), shift) == pytest.approx(
        level(0.35 * TIMES, 7 + shift), abs=0.08
    )


def test_a_curve_goes_on_at_its_last_slope_but_not_past_the_top():
    times = np.linspace(0, 10, 21)
    extended = extend(times, np.array([0.1 * times, np.minimum(times, 3)]), np.array([[8.0], [8.0]]))
    assert extended[0, len(times)] == pytest.approx(FURTHER[0], abs=1e-3)
    assert extended[0].max() <= 8
    assert extended[1, -1] == 3


def test_first_passing():
    times, levels = np.arange(3.0), np.array([1.0, 2.0, 6.0])
    assert [first_passing(times, levels, limit) for limit in (0, 3, 7)] == [0, 1.25, None]
