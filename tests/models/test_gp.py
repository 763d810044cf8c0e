import numpy as np
import pytest
from sklearn.gaussian_process.kernels import Matern

from inoculum.models import GaussianProcessRegressor
from inoculum.models.kernels import Kernel, fit_kernel
from inoculum.models.splines import smooth_curves, spline_basis


@pytest.mark.parametrize(("rough", "nu"), [(True, 1.5), (False, 2.5)])
def test_the_joint_part_is_scikit_learns_matern(rough, nu):
    x, lengths = np.random.default_rng(0).normal(size=(9, 3)), np.array([0.5, 1.0, 3.0])
    own = Kernel(lengths, np.eye(8)[0], rough)(x, None, x[:4], None)
    np.testing.assert_allclose(own, Matern(lengths, nu=nu)(x, x[:4]), atol=1e-7)


def test_an_idle_input_gets_a_long_length():
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (80, 2))
    y = np.sin(4 * x[:, :1]) + random.normal(0, 0.05, (80, 1))
    lengths = fit_kernel(x, None, y, np.ones(80), False).lengths
    assert lengths[1] > 8 * lengths[0]


def test_many_rows_go_through_a_few_centres_and_still_average_the_noise():
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (3000, 2))
    true = np.sin(3 * x[:, 0]) * x[:, 1]
    fitted = GaussianProcessRegressor().fit(x, true + random.normal(0, 0.3, 3000))
    assert np.std(fitted.predict(x) - true) < 0.05


def test_splines_follow_a_curve_and_carry_a_short_one_on():
    times = np.r_[np.linspace(0, 10, 40), np.linspace(0, 5, 20)]
    condition, basis = np.repeat([0, 1], [40, 20]), spline_basis(times)
    design = basis(times[:, None])
    np.testing.assert_allclose(design.sum(axis=1), 1)
    curves = smooth_curves(design, np.tanh(times / 4) + condition, np.ones(60), condition, fade=False)
    np.testing.assert_allclose(
        (basis(np.array([[3.0], [9.0]])) @ curves.T).ravel(),
        np.tanh([0.75, 0.75, 2.25, 2.25]) + np.tile([0, 1], 2),
        atol=0.05,
    )
