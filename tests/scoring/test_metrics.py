import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from inoculum.scoring.metrics import censored_as_met, clearly_better, interval_score, score, student_quantile


def test_ross_factors_match_the_worked_values():
    found = score(np.array([0.1, 0.4, 0.125]), np.array([0.2, 0.4, 0.1]))
    assert (found.bias_factor, found.accuracy_factor) == pytest.approx((1.16961, 1.35721), abs=1e-5)
    assert found.mrpe == pytest.approx((-100 + 0 + 20) / 3)


@given(st.integers(0, 1000))
def test_metrics_agree_with_scikit_learn_and_scipy(seed):
    observed, predicted = np.random.default_rng(seed).uniform(1, 9, (2, 20))
    found = score(observed, predicted)
    assert found.r2 == pytest.approx(metrics.r2_score(observed, predicted))
    assert found.rmse == pytest.approx(metrics.root_mean_squared_error(observed, predicted))
    assert found.mae == pytest.approx(metrics.mean_absolute_error(observed, predicted))
    assert found.mape == pytest.approx(100 * metrics.mean_absolute_percentage_error(observed, predicted))
    assert found.slope == pytest.approx(stats.linregress(observed, predicted).slope)


def test_undefined_metrics_are_none():
    zero, flat = score(np.array([0.0, 1.0]), np.ones(2)), score(np.ones(2), np.array([1.0, 2.0]))
    assert [zero.mape, zero.bias_factor, zero.acceptable_zone, flat.r2, flat.slope] == [None] * 5


def test_the_acceptable_zone_forgives_predicting_too_many():
    observed = np.full(4, 5.0)
    assert (
        score(observed, observed + np.array([0.9, 1.1, -0.4, -0.6]), log10_per_unit=1.0).acceptable_zone
        == 0.5
    )


def test_only_the_wrong_side_of_a_limit_is_an_error():
    met = censored_as_met(np.ones(4), np.array([0.0, 2.0, 0.0, 2.0]), np.array([-1, -1, 1, 1]))
    assert met.tolist() == [1, 2, 0, 1]


def test_the_interval_score_charges_twenty_times_a_miss():
    assert interval_score(np.array([0.5, 2.0]), np.zeros(2), np.ones(2)) == pytest.approx(11)


@given(st.integers(1, 3000))
def test_students_t_agrees_with_scipy(freedom):
    assert student_quantile(0.95, freedom) == pytest.approx(stats.t.ppf(0.95, freedom), 1e-4)


def test_one_lucky_group_is_not_a_clear_win():
    group, rival = np.arange(8), np.ones(8)
    assert clearly_better(np.linspace(0.4, 0.6, 8), rival, group)
    assert not clearly_better(rival, np.r_[30.0, np.full(7, 0.9)], group)
