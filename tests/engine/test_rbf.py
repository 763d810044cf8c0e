import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares
from scipy.spatial.distance import cdist

from inoculum.engine.bfgs import CONVERGED, DIVERGED
from inoculum.engine.networks import pack_rows
from inoculum.engine.rbf import radial_errors, train_radial


def design(found, number, x):
    units = np.exp(-found.sharpness[number] * cdist(x, found.centres[number], "sqeuclidean"))
    return np.column_stack([np.ones(len(x)), units])


def surface(count, inputs=2, seed=0):
    random = np.random.default_rng(seed)
    x = random.uniform(-1, 1, (count, inputs))
    return x, np.sin(2 * x.sum(axis=1)) + random.normal(0, 0.05, count), random.uniform(0.5, 2, count)


@given(st.integers(12, 120), st.integers(1, 5), st.integers(1, 12), st.integers(0, 2**32))
def test_output_weights_and_errors_match_a_numpy_solve(count, inputs, size, seed):
    x, y, weight = surface(count, inputs, seed)
    rows, share = pack_rows(x, y[:, None], weight), weight / weight.sum()
    found = train_radial(rows, size, seed, range(2), decay=1e-4)
    for number in range(2):
        units = design(found, number, x)
        ridge = np.diag([0.0] + [1e-4] * size)
        exact = units @ np.linalg.solve(units.T * share @ units + ridge, units.T * share @ y)
        assert units @ found.weights[number] == pytest.approx(exact, abs=1e-3)
        assert radial_errors(found, rows)[number] == pytest.approx(
            share @ (exact - y) ** 2, rel=1e-2, abs=1e-5
        )


def test_centres_are_the_means_of_the_rows_nearest_to_them():
    random = np.random.default_rng(0)
    x = np.repeat([[-0.7, -0.7], [0.7, -0.7], [0.0, 0.7]], 30, axis=0) + random.normal(0, 0.05, (90, 2))
    found = train_radial(pack_rows(x, x[:, :1]), 3, 0, range(20))
    clusters = x.reshape(3, 30, 2).mean(axis=1)
    assert np.mean([cdist(clusters, each).min(axis=1).max() < 1e-6 for each in found.centres]) > 0.5
    for centres in found.centres:
        nearest = cdist(x, centres).argmin(axis=1)
        for each in np.unique(nearest):
            assert centres[each] == pytest.approx(x[nearest == each].mean(axis=0), abs=0.01)


def test_widths_follow_the_three_nearest_centres():
    x, y, _ = surface(100)
    found = train_radial(pack_rows(x, y[:, None]), 9, 0, range(1), spread=2.0)
    nearest = np.sort(cdist(found.centres[0], found.centres[0], "sqeuclidean"))[:, 1:4]
    assert found.sharpness[0] == pytest.approx(1 / (2 * 2.0**2 * nearest.mean(axis=1)), rel=1e-5)


def test_readings_beyond_limits_match_a_one_sided_fit_by_scipy():
    x, y, _ = surface(120)
    side, y = (y > 0.7) * 1 - (y < -0.5), np.clip(y, -0.5, 0.7)
    found = train_radial(pack_rows(x, y[:, None], side=side), 10, 0, range(1), decay=1e-4)
    units = design(found, 0, x)

    def residuals(weights):
        miss = units @ weights - y
        return np.r_[np.where(side * miss > 0, 0, miss) / np.sqrt(120), 1e-2 * weights[1:]]

    assert units @ found.weights[0] == pytest.approx(
        units @ least_squares(residuals, np.zeros(11)).x, abs=2e-3
    )


def test_a_restart_is_the_same_in_any_company():
    x, y, _ = surface(80)
    rows = pack_rows(x, y[:, None])
    together, alone = train_radial(rows, 15, 3, range(6)), train_radial(rows, 15, 3, range(4, 5))
    assert np.array_equal(together.weights[4:5], alone.weights)
    assert len(np.unique(together.weights, axis=0)) == 6


def test_more_centres_than_distinct_settings_still_fit():
    x = np.repeat([[-1.0], [0.0], [1.0]], 5, axis=0)
    rows = pack_rows(x, x**2)
    found = train_radial(rows, 15, 0, range(3))
    assert (found.status == CONVERGED).all()
    assert radial_errors(found, rows).max() < 1e-4


def test_a_system_that_cannot_be_solved_says_so():
    x, y, _ = surface(20)
    found = train_radial(pack_rows(x, y[:, None]), 4, 0, range(2), decay=-1.0)
    assert (found.status == DIVERGED).all()
    assert np.isnan(found.weights).all()


def test_more_centres_than_rows_are_refused():
    x, y, _ = surface(5)
    with pytest.raises(ValueError, match="6 centres"):
        train_radial(pack_rows(x, y[:, None]), 6, 0, range(1))
