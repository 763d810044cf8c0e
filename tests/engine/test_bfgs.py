import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize
from scipy.special import expit

from inoculum.engine import bfgs

DENSE, LIMITED = 20, 400
precisions = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def minimise(objective, start, dtype=np.float64, iterations=2000, tolerance=0.0, search=None):
    """The point reached, the status, and the loss after each iteration."""
    size, losses = len(start), []
    search = search or bfgs.new_search(size, dtype, tolerance)
    bfgs.restart(search, np.asarray(start, dtype))
    status = bfgs.TRYING
    while status < bfgs.CONVERGED:
        loss, search.gradient[:size] = objective(search.trial[:size].astype(float))
        status = bfgs.advance(search, float(loss), iterations)
        if status != bfgs.TRYING:
            losses.append(search.numbers[bfgs.LOSS])
    return search.point[:size].astype(float), status, losses


def rosenbrock(x):
    return optimize.rosen(x), optimize.rosen_der(x)


def bowl(size, seed, condition=100.0):
    random = np.random.default_rng(seed)
    axes, lowest = np.linalg.qr(random.normal(size=(size, size)))[0], random.normal(size=size)
    hessian = axes * np.geomspace(1 / condition, 1, size) @ axes.T
    return lambda x: ((x - lowest) @ hessian @ (x - lowest) / 2, hessian @ (x - lowest)), lowest


@precisions
@pytest.mark.parametrize("size", [1, 2, 15, 16, 17, 33, 320, 321, LIMITED])
def test_the_bottom_of_a_bowl_is_found(size, dtype):
    objective, lowest = bowl(size, size)
    point, status, _ = minimise(objective, np.zeros(size), dtype)
    assert status == bfgs.CONVERGED
    assert point == pytest.approx(lowest, abs=1e-4 if dtype is np.float32 else 1e-9)


@precisions
@pytest.mark.parametrize("size", [2, 9, 330])
def test_rosenbrocks_valley_is_followed_to_its_end(size, dtype):
    start = np.array([-1.2, 1.0]) if size == 2 else np.zeros(size)
    point, _, _ = minimise(rosenbrock, start, dtype, 10_000)
    assert point == pytest.approx(1.0, abs=1e-3 if dtype is np.float32 else 1e-7)


@precisions
@pytest.mark.parametrize("size", [DENSE, LIMITED])
def test_logistic_regression_agrees_with_scipy_in_as_few_iterations(size, dtype):
    random = np.random.default_rng(0)
    x = random.normal(size=(600, size)) * np.geomspace(0.2, 1, size)
    y = random.random(600) < expit(x[:, :5].sum(axis=1))

    def objective(w):
        z = x @ w
        return np.mean(np.logaddexp(0, z) - y * z) + 0.005 * w @ w, x.T @ (expit(z) - y) / 600 + 0.01 * w

    options = {"gtol": 1e-8, "ftol": 0}
    theirs = optimize.minimize(objective, np.zeros(size), jac=True, method="L-BFGS-B", options=options)
    point, _, _ = minimise(objective, np.zeros(size), dtype, theirs.nit)
    assert point == pytest.approx(theirs.x, abs=5e-3 if dtype is np.float32 else 1e-4)


@given(st.integers(1, 40), st.integers(0, 2**32), st.sampled_from([1.0, 1e2, 1e4]))
def test_every_iteration_goes_downhill_to_the_minimum(size, seed, condition):
    objective, lowest = bowl(size, seed, condition)
    point, _, losses = minimise(objective, np.zeros(size))
    assert (np.diff(losses) <= 0).all()
    assert point == pytest.approx(lowest, abs=1e-6)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
@pytest.mark.parametrize("size", [DENSE, LIMITED])
def test_a_badly_scaled_loss_is_still_minimised(size, scale):
    objective, lowest = bowl(size, 0)
    point, _, _ = minimise(lambda x: tuple(scale * each for each in objective(x)), np.zeros(size))
    assert point == pytest.approx(lowest, abs=1e-6)


def test_iterations_are_counted_and_capped():
    _, status, losses = minimise(rosenbrock, [-1.2, 1.0], iterations=7)
    assert (status, len(losses)) == (bfgs.ITERATIONS_SPENT, 1 + 7)


def test_a_tolerance_ends_the_search_sooner_near_the_same_loss():
    objective, _ = bowl(DENSE, 0)

    def raised(x):
        return objective(x)[0] + 1, objective(x)[1]

    full, short = (minimise(raised, np.zeros(DENSE), tolerance=each)[2] for each in (0.0, 1e-5))
    assert len(short) < len(full)
    assert short[-1] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("wall", [np.nan, np.inf, -np.inf])
def test_a_trial_where_the_loss_is_undefined_only_shortens_the_step(wall):
    def objective(x):
        return (np.sum(x - 0.1 * np.log(x)), 1 - 0.1 / x) if (x > 0).all() else (wall, np.full(3, np.nan))

    assert minimise(objective, [0.5, 1.0, 2.0])[0] == pytest.approx(0.1, abs=1e-6)


def test_a_start_that_is_already_the_minimum_stays():
    point, status, _ = minimise(rosenbrock, np.ones(4))
    assert (status, point.tolist()) == (bfgs.CONVERGED, [1.0] * 4)


@pytest.mark.parametrize("size", [DENSE + 1, LIMITED])
@pytest.mark.parametrize("loss", [np.nan, 1.0])
def test_memory_that_met_nan_serves_the_next_search_as_new(size, loss):
    objective, search = bowl(size, 0)[0], bfgs.new_search(size, np.float64)
    status = minimise(lambda x: (loss, np.full(size, np.nan)), np.zeros(size), search=search)[1]
    assert status == bfgs.DIVERGED
    reused = minimise(objective, np.zeros(size), iterations=30, search=search)[0]
    assert np.array_equal(reused, minimise(objective, np.zeros(size), iterations=30)[0])
