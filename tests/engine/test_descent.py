import numpy as np
import pytest

from inoculum.engine.activations import LOGISTIC
from inoculum.engine.descent import Schedule, descend, respond
from inoculum.engine.layers import Topology

TOPOLOGY = Topology(3, 10, 2, LOGISTIC, LOGISTIC)


def problem():
    rng = np.random.default_rng(0)
    y = rng.uniform(0.1, 0.9, (7, 2))
    y[2, 1] = np.nan
    return rng.uniform(-1, 1, TOPOLOGY.size), rng.uniform(0, 1, (7, 3)), y


def half_squares(weights, x, y, plan):
    return 0.5 * np.nansum((respond(TOPOLOGY, weights, x, plan) - y) ** 2)


def by_differences(weights, x, y, plan):
    """The same descent with a numerical gradient, which shares no code with backpropagation."""
    learnt = np.ones(TOPOLOGY.size)
    for layer in TOPOLOGY.split(learnt):
        layer[:, 0] = not plan.fixed_bias
    batches = [slice(row, row + 1) for row in range(len(x))] if plan.online else [slice(None)]
    for rate in np.linspace(plan.rate, plan.last_rate, plan.epochs):
        for rows in batches:
            slopes = [
                half_squares(weights + nudge, x[rows], y[rows], plan)
                - half_squares(weights - nudge, x[rows], y[rows], plan)
                for nudge in 1e-5 * np.eye(len(weights))
            ]
            weights = weights - rate * learnt * np.array(slopes) / 2e-5
    return weights


@pytest.mark.parametrize("online", [False, True])
@pytest.mark.parametrize("fixed_bias", [False, True])
def test_steps_follow_the_gradient(online, fixed_bias):
    start, x, y = problem()
    plan = Schedule(4, 0.5, 0.1, online, hidden_gain=2, output_gain=1.5, fixed_bias=fixed_bias)
    found = descend(TOPOLOGY, start, x, y, plan)
    np.testing.assert_allclose(found.weights, by_differences(start, x, y, plan), atol=1e-7)
    assert found.epochs.tolist() == [0, 1, 2, 3, 4]
    assert found.errors[-1] == pytest.approx(2 * half_squares(found.weights, x, y, plan))


@pytest.mark.parametrize("online", [False, True])
def test_stops_at_the_goal(online):
    start, x, y = problem()
    plan = Schedule(100_000, 0.5, 0.5, online, goal=0.01)
    found = descend(TOPOLOGY, start, x, y, plan)
    assert found.epochs[-1] < plan.epochs
    assert 0.008 < 2 * half_squares(found.weights, x, y, plan) <= 0.01
