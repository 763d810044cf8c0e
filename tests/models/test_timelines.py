import numpy as np
import pytest

from inoculum.models.formula import distances
from inoculum.models.timelines import at_times
from inoculum.models.tracing import trace


def mixed(raw):
    scaled = (raw - np.array([1.0, 2.0, 3.0])) / 2.0
    rate = np.exp(-distances(scaled[:, [0, 2]], np.eye(2))) @ np.array([[1.0], [2.0]])
    return np.tanh(rate * scaled[:, [1]]) + np.sum(np.hstack([scaled, rate]), axis=1, keepdims=True)


@pytest.mark.parametrize(
    "function", [mixed, lambda raw: raw @ np.ones((3, 1)), lambda raw: raw[:, [0]] * 2.0]
)
@pytest.mark.parametrize("rows", [5, 20_000])
def test_sharing_the_work_between_times_changes_nothing(function, rows):
    random = np.random.default_rng(0)
    conditions, number, times = (
        random.normal(size=(300, 3)),
        random.integers(300, size=rows),
        random.normal(size=rows),
    )
    raw = conditions[number]
    raw[:, 1] = times
    np.testing.assert_allclose(
        at_times(trace(function, 3), 1, conditions, number, times), np.ravel(function(raw)), atol=1e-12
    )
