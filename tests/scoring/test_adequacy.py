import numpy as np
import pytest
from scipy import stats

from inoculum.scoring.adequacy import adequacy, critical_f, joint_bias


def test_critical_values_are_those_of_the_tables():
    assert critical_f(3, 12) == pytest.approx(3.49, abs=0.005)
    assert critical_f(3, 6) == pytest.approx(4.76, abs=0.005)
    twelve = np.arange(1.0, 13)
    assert np.sqrt(adequacy(twelve, twelve).r2_critical) == pytest.approx(0.576, abs=0.001)


def test_a_case_worked_by_hand():
    found = adequacy(np.array([0.0, 1, 2, 4]), np.array([0.0, 2, 4, 8]))
    assert (found.r2, found.f_e, found.s_l) == pytest.approx((1, 4, np.sqrt(1.5)))
    assert adequacy(np.ones(3), np.arange(3.0)).r2 is None


def test_lambda_of_one_variable_is_students_t_squared():
    residuals = np.random.default_rng(0).normal(0.4, 1, 20)
    value, critical = joint_bias(np.r_[residuals, np.nan][:, None])
    assert value == pytest.approx(stats.ttest_1samp(residuals, 0).statistic ** 2)
    assert critical == pytest.approx(stats.t.ppf(0.975, 19) ** 2)
    assert joint_bias(np.eye(3)) == (None, None)
