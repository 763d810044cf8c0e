import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError
from scipy.spatial.distance import cdist
from scipy.special import expit

from inoculum.models.formula import OUTPUT, Formula, distances, logistic
from inoculum.models.tracing import trace

CENTRES = np.arange(12.0).reshape(4, 3) / 7


def everything(x):
    a, b = x[:, [0]], x[:, 1:]
    near = np.exp(-distances(x, CENTRES)) @ np.array([[1.0], [2.0], [-1.0], [0.5]])
    bent = np.where((a > 0) & (a <= 1), np.sqrt(np.abs(b)), np.log1p(b**2)) + np.clip(b, -0.5, 0.5)
    soft = np.logaddexp(a, 1.0) / (2.0 + np.tanh(a)) - np.expm1(-a) * logistic(a) + np.log10(a * a + 1)
    return np.hstack([near, np.sum(bent, axis=1, keepdims=True), soft])


@given(st.integers(0, 10_000), st.integers(1, 50))
def test_a_traced_function_gives_what_numpy_gives(seed, rows):
    x = np.random.default_rng(seed).normal(size=(rows, 3))
    np.testing.assert_allclose(trace(everything, 3)(x), everything(x), rtol=1e-12, atol=1e-12)


def test_helpers_agree_with_scipy():
    x = np.random.default_rng(0).normal(size=(9, 3)) * 20
    np.testing.assert_allclose(distances(x, CENTRES), cdist(x, CENTRES, "sqeuclidean"))
    np.testing.assert_allclose(logistic(x), expit(x), atol=1e-15)


def test_a_long_table_is_evaluated_in_parts_to_the_same_result():
    x = np.random.default_rng(0).normal(size=(70_001, 3))
    np.testing.assert_allclose(trace(everything, 3)(x), everything(x), rtol=1e-12, atol=1e-12)


def test_formulas_nest_and_survive_json():
    inner = trace(everything, 3)
    outer = trace(lambda x: {OUTPUT: inner(x * 2.0)[:, 2], "half": x / 2.0}, 3)
    adapter, x = TypeAdapter(Formula), np.random.default_rng(1).normal(size=(5, 3))
    stored = adapter.validate_json(adapter.dump_json(outer))
    np.testing.assert_allclose(stored(x)[:, 0], everything(2 * x)[:, 2])
    np.testing.assert_array_equal(stored(x, "half"), x / 2)


def test_numbers_that_are_not_finite_fail_the_fit():
    with pytest.raises(FloatingPointError):
        trace(lambda x: x * np.nan, 1)


@pytest.mark.parametrize(
    "step",
    [
        {"op": "eval", "args": [0]},
        {"op": "tanh", "args": [5]},
        {"op": "tanh", "args": [0, 0]},
        {"op": "matmul", "args": [0], "values": [[1.0]]},
        {"op": "columns", "args": [0], "values": [7]},
        {"op": "hstack", "args": [0] * 60_000},
    ],
)
def test_an_impossible_step_is_refused(step):
    with pytest.raises(ValidationError):
        TypeAdapter(Formula).validate_python({"width": 2, "steps": [step], "outputs": {OUTPUT: 1}})
