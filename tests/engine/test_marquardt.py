import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear

from inoculum.engine.marquardt import Marquardt, covariance, normal_equations


def rosenbrock(points):
    x, y = points.T
    slopes = np.array([[-20 * x, -np.ones_like(x)], [10 + 0 * x, 0 * x]]).transpose(2, 0, 1)
    return normal_equations(np.column_stack([10 * (y - x**2), 1 - x]), slopes)


def test_each_problem_of_a_batch_finds_the_bottom_of_a_curved_valley():
    search = Marquardt(np.array([[-1.2, 1.0], [3.0, -2.0], [1.0, 1.0]]))
    while search.active.size:
        search.advance(*rosenbrock(search.trial))
    assert search.point == pytest.approx(np.ones((3, 2)), abs=1e-6)


@given(st.integers(0, 10_000))
def test_bounded_linear_problems_agree_with_scipy(seed):
    random = np.random.default_rng(seed)
    design, wanted = random.normal(size=(12, 4)), 3 * random.normal(size=12)
    search = Marquardt(np.zeros((1, 4)), -0.5, 0.5, tolerance=1e-13)
    while search.active.size:
        search.advance(*normal_equations(search.trial @ design.T - wanted, design.T[None]))
    assert search.loss[0] == pytest.approx(2 * lsq_linear(design, wanted, (-0.5, 0.5), "bvls").cost, rel=1e-6)


def test_a_start_without_a_finite_loss_fails_alone():
    search = Marquardt(np.array([[np.nan, 0.0], [0.0, 0.0]]))
    while search.active.size:
        search.advance(*rosenbrock(search.trial))
    assert search.loss[0] == np.inf
    assert search.loss[1] < 1e-12


def test_covariance_inverts_over_the_free_parameters_only():
    curvature = np.array([[[4.0, 1.0, 1.0], [1.0, 2.0, 0.5], [1.0, 0.5, 3.0]]])
    found = covariance(curvature, np.array([[True, True, False]]))[0]
    assert found[:2, :2] == pytest.approx(np.linalg.inv(curvature[0, :2, :2]))
    assert not found[2].any()
