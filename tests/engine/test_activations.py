import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from inoculum.engine import activations, lanes
from inoculum.engine.jit import kernel
from inoculum.engine.lanes import BLOCK, SUM, aligned, in_blocks, load, store

NAMES = ("tanh", "logistic", "exp", "log", "tanh slope", "logistic slope", "sqrt")


def apply_all(x, out):
    for at in range(0, len(x), BLOCK):
        z, count = load(x, at), len(x)
        store(out, at, activations.tanh(z))
        store(out, count + at, activations.logistic(z))
        store(out, 2 * count + at, activations.exp(z))
        store(out, 3 * count + at, activations.log(z))
        store(out, 4 * count + at, activations.slope(activations.TANH, activations.tanh(z)))
        store(out, 5 * count + at, activations.slope(activations.LOGISTIC, activations.logistic(z)))
        store(out, 6 * count + at, lanes.sqrt(z))


def add_up(left, right, sums, out):
    for each in range(SUM):
        lanes.add_products(sums, each * SUM, load(left, each * BLOCK), load(right, each * BLOCK))
    store(out, 0, lanes.totals(sums, 0))
    out[SUM] = lanes.total(load(left, 0))


def uncached(function):
    """A cached kernel would go on testing the old code after a change to the engine."""
    compiled = kernel(function)
    return numba.njit(**{name: compiled.targetoptions[name] for name in ("fastmath", "error_model")})(
        function
    )


apply_all, add_up = uncached(apply_all), uncached(add_up)


def fast(name, values):
    x = in_blocks(np.asarray(values, np.float32)[:, None])
    out = aligned(len(NAMES) * len(x))
    apply_all(x, out)
    return out.reshape(len(NAMES), -1)[NAMES.index(name), : len(values)].astype(float)


def grid(low, high):
    return np.linspace(low, high, 200_001).astype(np.float32).astype(float)


@pytest.mark.parametrize(
    ("name", "exact", "within"),
    [
        ("tanh", np.tanh, 1.5e-5),
        ("logistic", expit, 1e-5),
        ("tanh slope", lambda z: np.cosh(z) ** -2.0, 3e-5),
        ("logistic slope", lambda z: expit(z) * expit(-z), 1e-5),
    ],
)
def test_activations_are_close_to_the_exact_ones(name, exact, within):
    z = grid(-30, 30)
    assert np.abs(fast(name, z) - exact(z)).max() < within


def test_exp_is_close_in_ratio_and_levels_off():
    z = grid(-40, 40)
    assert np.abs(fast("exp", z) / np.exp(z) - 1).max() < 1e-5
    assert fast("exp", [-np.inf, -1e3, 1e3, np.inf]) == pytest.approx(np.exp([-40, -40, 40, 40]), rel=1e-5)


def test_log_and_sqrt_are_close_over_all_magnitudes():
    x = np.exp(grid(-80, 80)).astype(np.float32).astype(float)
    assert np.abs(fast("log", x) - np.log(x)).max() < 1e-5
    assert np.abs(fast("sqrt", x) / np.sqrt(x) - 1).max() < 1e-6


@given(st.floats(allow_nan=False, width=32))
def test_any_number_gives_an_odd_tanh_close_to_the_exact_one(z):
    value, mirrored = fast("tanh", [z, -z])
    assert value == -mirrored
    assert value == pytest.approx(np.tanh(z), abs=1.5e-5)


@pytest.mark.parametrize("name", ["tanh", "logistic", "exp"])
def test_nan_comes_through_so_that_divergence_is_seen(name):
    assert np.isnan(fast(name, [1.0, np.nan, 2.0])).tolist() == [False, True, False]


@given(st.integers(0, 2**32))
def test_sums_of_vectors_match_numpy(seed):
    left, right = np.random.default_rng(seed).normal(size=(2, SUM, BLOCK)).astype(np.float32)
    out = aligned(2 * SUM)
    add_up(left.ravel(), right.ravel(), aligned(SUM * SUM), out)
    assert out[: SUM + 1] == pytest.approx([*(left * right).sum(axis=1), left[0].sum()], abs=1e-4)


@given(st.integers(1, 100), st.integers(1, 5))
def test_blocks_hold_every_row_aligned_and_padded_with_zeros(rows, width):
    columns = 1.0 + np.arange(rows * width).reshape(rows, width)
    blocks = in_blocks(columns)
    unpacked = blocks.reshape(-1, width, BLOCK).transpose(0, 2, 1).reshape(-1, width)
    assert blocks.ctypes.data % 64 == 0
    assert np.array_equal(unpacked[:rows], columns)
    assert not unpacked[rows:].any()
